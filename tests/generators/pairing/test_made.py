"""Twins that are made by repainting. Labels are checked against the pixels that the views really show."""

import colorsys
import json
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest
from PIL import Image

from sceneprobe import Exam, audit
from sceneprobe.discovery.review import reject_row
from sceneprobe.exams.decisions import rejected_groups
from sceneprobe.exams.statement import View
from sceneprobe.exams.views import load_view, view_of
from sceneprobe.generators import build
from sceneprobe.generators.building import schedule
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.scenes.masks import mask_from_rle, mask_pixels
from sceneprobe.scenes.rendering import render
from sceneprobe.workspace import Workspace
from testbed.rendered_checker import verdict
from tests.generators.made_up import rows_of
from tests.running import run

HUES = {"red": 358, "orange": 28, "yellow": 52, "green": 130, "blue": 220, "purple": 278, "pink": 331}
EXAMS = {
    "capabilities": {},
    "clean": {"kind": "clean", "size": 200},
    "long": {"hops": "3", "size": 100},
    "chains": {"kind": "chains", "size": 100},
}


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    files = render(folder / "scenes", 24), render(folder / "chains", 12, chains=True)
    workspace = Workspace(folder / "workspace", "embedded")
    import_scenes(files, workspace=workspace)
    graphs = {name: graph for file in files for name, graph in json.loads(file.read_text()).items()}
    return workspace, graphs, cache(lambda name: rows_of(build(name, workspace=workspace, **EXAMS[name])))


def as_repainted(graph, path, edits):
    """The graph with the colors that the edited pixels have. Of a repainted thing, no other value is known."""
    before, after = (np.asarray(load_view(path, view)).astype(int) for view in (None, View(edits=edits)))
    objects = {}
    for number, thing in graph["objects"].items():
        size = graph["width"], graph["height"]
        inside = np.asarray(mask_pixels(mask_from_rle(thing["segmentation"]["counts"], size), size)) > 0
        if (before[inside] != after[inside]).any(axis=1).mean() > 0.5:
            hue = 360 * colorsys.rgb_to_hsv(*np.median(after[inside], axis=0))[0]
            color = min(HUES, key=lambda name: abs((HUES[name] - hue + 180) % 360 - 180))
            shapes = [value for value in thing["attributes"] if value in ("round", "square", "triangular")]
            thing = thing | {"attributes": [color, *shapes]}
        objects[number] = thing
    return graph | {"objects": objects}


@pytest.mark.parametrize("exam", EXAMS)
@pytest.mark.slow
def test_every_label_holds_of_the_repainted_pixels(rendered, exam):
    _, graphs, rows = rendered
    edited = [row for row in rows(exam) if row["edit"]][:240]
    seen = cache(lambda name, path, edits: as_repainted(graphs[name], path, edits))
    assert len(edited) >= 12
    for row in edited:
        graph = seen(row["image"].rpartition("/")[2], row["image_path"], view_of(row["view"]).edits)
        assert verdict(row["text"], graph, row["view"]) is row["label"], row["text"]


def test_both_views_of_a_quartet_are_edited_alike_and_rows_say_how(rendered):
    quartets = defaultdict(dict)
    for row in rendered[2]("capabilities"):
        edits = view_of(row["view"]).edits if row["view"] else ()
        assert bool(edits) == bool(row["edit"])
        quartets[row["quartet"], row["edit"]][row["pair"]] = row["image"], edits
    assert {edit for _, edit in quartets} == {None, "repaint", "swap"}
    for (_, edit), sides in quartets.items():
        (image, first), (twin, second) = sides.values()
        if image == twin:
            assert [each.mask for each in first] == [each.mask for each in second]
        if edit == "swap":
            assert first != second
            assert sorted(each.color for each in first) == sorted(each.color for each in second)


def test_a_pair_of_views_is_asked_about_several_categories(rendered):
    categories = defaultdict(set)
    for row in rendered[2]("capabilities"):
        categories[row["image"], str(row["view"])].add(row["category"])
    with_swaps = {(row["image"], str(row["view"])) for row in rendered[2]("capabilities") if row["edit"] == "swap"}
    assert np.mean([len(categories[view]) for view in with_swaps]) >= 2


def test_a_histogram_passes_single_colors_and_not_swaps(rendered):
    workspace, _, rows = rendered
    rows("capabilities")
    figures = audit("capabilities", workspace=workspace).blind.query("rule == 'histogram'").set_index("slice")
    assert figures.loc["color", "accuracy"] > 0.7
    assert figures.loc["swapped colors", "accuracy"] < 0.6


def test_no_edits_leaves_all_paint_out(rendered):
    run("build", "plain", "--no-edits", "--size", 200, "--workspace", rendered[0].folder)
    rows = rows_of(Exam("plain", rendered[0]))
    assert len(rows) == 200
    assert not any(row["edit"] or (row["view"] or {}).get("edits") for row in rows)


def thing(name, box, fill="gray", **fields):
    """A thing with an annotated mask. A fifth corner keeps the mask from being taken for a box."""
    x, y, w, h = box
    outline = [x, y, x + w / 2, y, x + w, y, x + w, y + h, x, y + h]
    return {"name": name, "x": x, "y": y, "w": w, "h": h, "fill": fill, "segmentation": [outline]} | fields


def load(workspace, folder, *scenes, background="white"):
    (folder / "images").mkdir(parents=True)
    graphs = {}
    for number, things in enumerate(scenes):
        picture = Image.new("RGB", (500, 400), background)
        for each in things:
            picture.paste(each["fill"], (each["x"], each["y"], each["x"] + each["w"], each["y"] + each["h"]))
        picture.save(folder / "images" / f"{number}.png")
        graphs[str(number)] = {"width": 500, "height": 400, "objects": {str(n): e for n, e in enumerate(things)}}
    (folder / "sceneGraphs.json").write_text(json.dumps(graphs))
    import_scenes([folder], workspace=workspace)


LEFT, RIGHT, SHIRT, PANTS = (30, 60, 150, 300), (300, 60, 150, 300), (50, 100, 110, 110), (50, 220, 110, 130)
WEARING = [{"name": "wearing", "object": "1"}, {"name": "wearing", "object": "2"}]
DRESSED = [thing("man", LEFT, "silver", relations=WEARING), thing("shirt", SHIRT), thing("pants", PANTS, "black")]
DOG = thing("dog", RIGHT, "silver")


def test_one_photograph_gives_color_possession_and_position_on_one_pair_of_views(graph_workspace, tmp_path):
    load(graph_workspace, tmp_path / "own", [*DRESSED, DOG])
    rows = rows_of(build("e", workspace=graph_workspace))
    assert {(row["category"], row["edit"]) for row in rows} == {
        ("color", "swap"),
        ("possession", "swap"),
        ("spatial", "repaint"),
    }
    assert len({str(row["view"]) for row in rows}) == 2


@pytest.mark.parametrize(
    ("why", "things"),
    [
        ("an animal", [thing("cat", LEFT)]),
        ("its name tells its color", [thing("jeans", LEFT)]),
        ("the mask holds skin", [thing("shirt", LEFT, (224, 172, 140))]),
        ("the box holds its wearer", [thing("jacket", LEFT), thing("woman", LEFT)]),
        ("food lies on it", [thing("plate", LEFT), thing("pizza", SHIRT)]),
        ("most of it is outside the picture", [thing("couch", (0, 100, 90, 120))]),
    ],
)
def test_what_must_keep_its_color_is_not_repainted(workspace, tmp_path, why, things):
    load(workspace, tmp_path / "own", [*things, DOG], [thing("couch", LEFT), DOG])
    assert {row["image"] for row in rows_of(build("e", workspace=workspace)) if row["edit"]} == {"own/1"}


def test_a_color_that_the_picture_has_elsewhere_names_nothing(workspace, tmp_path):
    stripes = [thing("wall", (60 * n, 0, 60, 30), color) for n, color in enumerate(("red", "blue", "green"))]
    chairs = [thing("chair", (40, 100, 100, 100)), thing("chair", (300, 100, 100, 100))]
    load(workspace, tmp_path / "own", chairs + stripes)
    rows = rows_of(build("e", workspace=workspace))
    assert {row["category"] for row in rows} == {"color", "spatial", "counting"}
    assert not {word for row in rows for word in row["text"].strip(".").split()} & {"red", "blue", "green"}


def test_an_annotated_color_that_the_mask_does_not_show_is_left_out(workspace, tmp_path):
    def couch(said, shown):
        return [thing("couch", (50, 50, 400, 300), shown, attributes=[said])]

    scenes = couch("red", "red"), couch("blue", "blue"), couch("red", "gray"), couch("blue", "blue")
    load(workspace, tmp_path / "own", *scenes)
    images = Counter(row["image"] for row in rows_of(build("e", edits=False, workspace=workspace)))
    assert (images["own/0"], images["own/2"], images.total()) == (2, 0, 4)


def test_rejecting_a_repainted_row_rejects_its_masks(workspace, tmp_path):
    load(workspace, tmp_path / "own", [*DRESSED, DOG], [thing("couch", LEFT), DOG])
    exam = build("e", workspace=workspace)
    dressed = [row for row in rows_of(exam) if row["image"] == "own/0"]
    reject_row("e", next(row["id"] for row in dressed if row["category"] == "color"), workspace=workspace)
    assert rejected_groups(exam) == {row["group"] for row in dressed}
    later = {(row["image"], bool(row["edit"])) for row in rows_of(build("later", workspace=workspace))}
    assert later == {("own/0", False), ("own/1", True)}


def test_two_repainted_things_side_by_side_make_a_long_statement(graph_workspace, tmp_path):
    load(graph_workspace, tmp_path / "own", [thing("shirt", SHIRT), thing("umbrella", (300, 100, 100, 100))])
    rows = rows_of(build("e", hops=3, categories="color", workspace=graph_workspace))
    assert len(rows) == 4
    for row in rows:
        pixels = np.asarray(load_view(row["image_path"], view_of(row["view"])))
        hues = {"shirt": pixels[150, 100], "umbrella": pixels[150, 350]}
        hues = {noun: 360 * colorsys.rgb_to_hsv(*pixel.astype(float))[0] for noun, pixel in hues.items()}
        colors = [abs(hues[noun] - HUES[value]) < 10 for noun, predicate, value in row["phrases"] if predicate == "is"]
        assert colors == [row["label"], True]
        assert ["shirt", "to the left of", "umbrella"] in map(list, row["phrases"])


def test_single_repaints_fill_at_most_half_of_a_large_color_category(workspace, tmp_path, monkeypatch):
    monkeypatch.setitem(schedule.SINGLE_REPAINTS, "color", schedule.Limit(0.5, ("color",), allowance=8))
    load(workspace, tmp_path / "own", *[DRESSED] * 3, *[[thing("umbrella", LEFT)]] * 20)
    edits = Counter(row["edit"] for row in rows_of(build("e", categories="color", workspace=workspace)))
    assert edits["swap"] == 24
    assert 8 <= edits["repaint"] <= 24
