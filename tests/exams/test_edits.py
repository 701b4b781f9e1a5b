import colorsys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sceneprobe.exams.edits import PAINTS, Repaint
from sceneprobe.exams.statement import Statement, View, statement_id, to_table
from sceneprobe.exams.views import apply_view, view_of
from sceneprobe.scenes.masks import mask_from_polygons

# The left quarter of any picture.
STRIP = mask_from_polygons([[0, 0, 0.25, 0, 0.25, 1, 0, 1]], (1, 1))


@given(st.sampled_from(sorted(PAINTS)), st.tuples(*[st.integers(0, 255)] * 3))
def test_a_thing_of_any_color_takes_the_paint_and_nothing_else_changes(color, before):
    image = Image.new("RGB", (80, 40), before)
    after = np.asarray(Repaint(color, STRIP).applied_to(image))
    assert (after[:, :18] == PAINTS[color]).all()
    assert (after[:, 22:] == before).all()
    assert image.getpixel((0, 0)) == before


def test_folds_stay_darker_and_keep_the_hue():
    image = Image.new("RGB", (80, 40), (200, 200, 200))
    image.paste((110, 110, 110), (0, 0, 80, 8))
    after = Repaint("blue", STRIP).applied_to(image)
    fold, cloth = (colorsys.rgb_to_hsv(*after.getpixel((5, y))) for y in (3, 20))
    assert fold[2] < 0.7 * cloth[2]
    assert fold[0] == pytest.approx(cloth[0], abs=0.01)


@pytest.mark.parametrize("scale", [1, 3])
def test_a_view_is_repainted_before_it_is_cropped_and_mirrored(scale):
    view = View((10, 0, 20, 40), True, (Repaint("red", STRIP),))
    shown = apply_view(Image.new("RGB", (80 * scale, 40 * scale), "white"), view, (80, 40))
    assert (shown.getpixel((2, 5)), shown.getpixel((shown.width - 2, 5))) == ((255, 255, 255), PAINTS["red"])


def test_a_view_without_edits_keeps_the_key_that_stored_margins_have():
    assert View((1, 2, 3, 4), True).key == "((1, 2, 3, 4), True)"
    views = [View(), View(edits=(Repaint("red", STRIP),)), View(edits=(Repaint("blue", STRIP),))]
    assert len({statement_id("image", view, "text") for view in views}) == 3


def test_a_row_stores_its_edits():
    view = View(None, True, (Repaint("red", STRIP), Repaint("green", STRIP)))
    (row,) = to_table([Statement("id", "g", "p", "q", "image", None, view, "Text.", True, "color")]).to_pylist()
    assert view_of(row["view"]) == view
