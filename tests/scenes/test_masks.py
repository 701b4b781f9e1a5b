import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.masks import (
    mask_area,
    mask_bounds,
    mask_from_array,
    mask_from_polygons,
    mask_from_rle,
    mask_pixels,
    measure_masks,
)

quick = settings(max_examples=40, derandomize=True, deadline=None)
bitmaps = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)).filter(np.any)


def covered(mask, size):
    return np.asarray(mask_pixels(mask, size)) == 255


@quick
@given(bitmaps)
def test_a_bitmap_keeps_its_pixels_bounds_and_area(pixels):
    size, mask = pixels.shape[::-1], mask_from_array(pixels)
    rows, columns = np.nonzero(pixels)
    assert (covered(mask, size) == pixels).all()
    assert mask_area(mask, size) == pixels.sum()
    assert mask_bounds(mask, size) == (columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)


def test_a_patch_is_placed_at_its_corner_and_cut_at_the_edge():
    expected = np.zeros((5, 6), bool)
    expected[3:, :2] = True
    assert (covered(mask_from_array(np.ones((4, 3)), (6, 5), (-1, 3)), (6, 5)) == expected).all()


def is_inside(x, y, corners):
    edges = zip(corners, [*corners[1:], corners[0]], strict=True)
    return sum((b > y) != (d > y) and x < a + (y - b) * (c - a) / (d - b) for (a, b), (c, d) in edges) % 2 == 1


@quick
@given(st.integers(0, 10_000))
def test_a_polygon_covers_the_pixels_whose_centers_are_inside_it(seed):
    corners = (np.random.default_rng(seed).integers(-4000, 20000, (6, 2)) / [1024, 2048]).tolist()
    expected = [[is_inside(x + 0.5, y + 0.5, corners) for x in range(16)] for y in range(8)]
    assert covered(mask_from_polygons([corners], (16, 8)), (16, 8)).tolist() == expected


@pytest.mark.parametrize(
    "mask",
    [
        mask_from_polygons([[10, 20, 30, 20, 30, 50, 10, 50]], (100, 60)),
        mask_from_polygons([[(0.1, 1 / 3), (0.3, 1 / 3), (0.3, 5 / 6), (0.1, 5 / 6)]], (1, 1)),
        mask_from_array(np.ones((30, 20)), (100, 60), (10, 20)),
    ],
)
def test_a_mask_fits_its_picture_at_any_size(mask):
    assert mask_pixels(mask, (50, 30)).getbbox() == (5, 10, 15, 25)
    assert mask_pixels(mask, (80, 48)).getbbox() == (8, 16, 24, 40)
    assert mask_pixels(mask, (200, 120)).getbbox() == (20, 40, 60, 100)
    assert mask_bounds(mask, (200, 120)) == pytest.approx((20, 40, 40, 60), abs=0.02)
    assert mask_area(mask, (50, 30)) == 150


def test_masks_of_both_forms_are_measured_together():
    two_triangles = mask_from_polygons([[0, 0, 2, 0, 0, 2], [8, 4, 8, 8, 4, 8]], (8, 8))
    bitmap, one_triangle = mask_from_array([[0, 1], [0, 0]]), mask_from_polygons([[4, 2, 8, 2, 8, 6]], (8, 8))
    assert measure_masks([two_triangles, bitmap, one_triangle]).tolist() == [
        [0, 0, 1, 1, 10 / 64],
        [0.5, 0, 1, 0.5, 0.25],
        [0.5, 0.25, 1, 0.75, 8 / 64],
    ]


def test_coco_counts_run_down_the_columns_compressed_or_not():
    # 40 takes two characters, and the last two numbers are the differences -1 and +9.
    mask = mask_from_rle([40, 3, 2, 2, 11], (2, 29))
    assert mask_from_rle("X132O9", (2, 29)) == mask
    assert np.argwhere(covered(mask, (2, 29))).tolist() == [[row, 1] for row in (11, 12, 13, 16, 17)]


def test_a_mask_that_covers_nothing_is_none():
    assert mask_from_polygons([[1, 1, 2, 2]], (4, 4)) is None
    assert mask_from_rle([16], (4, 4)) is None
    assert mask_from_array(np.zeros((4, 4))) is None


@pytest.mark.parametrize(
    ("make", "given_input", "message"),
    [
        (mask_from_polygons, [[1, 2, 3, 4, 5, 6, 7]], "not a list of x and y"),
        (mask_from_polygons, [[1, 2, 3, 4, 5, None]], "not a finite number"),
        (mask_from_rle, [3, 4], "don't add up to 4 x 4"),
        (mask_from_rle, "4~", "can't be read"),
    ],
)
def test_malformed_masks_are_refused(make, given_input, message):
    with pytest.raises(ValueError, match=message):
        make(given_input, (4, 4))


def test_only_things_that_are_the_same_in_any_color_may_be_repainted():
    noun = Lexicon().noun
    allowed = "shirt, t-shirt, sneaker, cap, backpack, umbrella, suv, couch, mug, kite, surfboard, towel, running shirt"
    refused = (
        "man, hand, horse, tree, pizza, sky, television, wine glass, sunglasses, chess piece, reflective vest, taxi, "
        "safety vest, school bus, fire truck, stop sign, traffic light, jeans, flag, tennis ball, hearse, man in shirt"
    )
    assert [name for name in allowed.split(", ") if not noun(name).any_color] == []
    assert [name for name in refused.split(", ") if noun(name).any_color] == []
