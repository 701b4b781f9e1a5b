"""What `import` stores of masks that come with the annotations."""

import json

import pytest

from sceneprobe import import_scenes
from sceneprobe.scenes.masks import mask_pixels
from tests.running import run
from tests.segmentation.patches import nodes, thing, write_patches


def test_every_mask_is_kept_and_colors_are_found_where_they_matter(graph_workspace, tmp_path):
    scenes = {
        "street": [thing("shirt", 10, "red", outlined=True), thing("horse", 100, "black", outlined=True)],
        "yard": [thing("dog", 10, "#c68c64", outlined=True, attributes=["brown"])],
        "field": [thing("cow", 10, "white", outlined=True)],
    }
    import_scenes(write_patches(tmp_path / "set", scenes, scale=3))
    entities, images = nodes(graph_workspace, "Entity"), nodes(graph_workspace, "Image")
    stored = {(each["mask_source"], each["mask_quality"], each["mask_area"]) for each in entities.values()}
    assert stored == {("annotated", 1, 1600)}
    assert mask_pixels(entities["horse"]["mask"], (200, 100)).getbbox() == (100, 20, 140, 60)
    found = {name: (each["colors"], each["skin"]) for name, each in entities.items() if "colors" in each}
    assert found == {"shirt": ({"red": 1}, 0), "dog": ({"brown": 1}, 1)}
    assert images["street"]["colors"] == {"gray": 0.84, "red": 0.08, "black": 0.08}
    assert "colors" not in images["field"]
    assert not any("detections" in image for image in images.values())


def test_a_changed_mask_replaces_its_data_set(tmp_path):
    def outcome(**fields):
        return import_scenes(write_patches(tmp_path / "set", {"a": [thing("cow", 10, "red", **fields)]}))[0].outcome

    outcomes = [outcome(), outcome(outlined=True), outcome(outlined=True)]
    assert outcomes == ["added", "replaced", "unchanged"]
    assert outcome(segmentation=[[10, 20, 50, 20, 30, 60]]) == "replaced"


def test_a_thing_boxed_twice_keeps_the_mask_of_either_box(workspace, tmp_path):
    scenes = {"a": [thing("shirt", 10, "red"), thing("shirt", 11, "red", outlined=True), thing("cow", 100, "red")]}
    import_scenes(write_patches(tmp_path / "set", scenes))
    entities = nodes(workspace, "Entity")
    assert (entities["shirt"]["x"], entities["shirt"]["mask_area"], "mask" in entities["cow"]) == (10, 1600, False)


@pytest.mark.parametrize(
    ("segmentation", "note"),
    [
        ([[100, 20, 140, 20, 120, 60]], "skipped masks that lie off their box (the entities stay)"),
        ({"size": [100, 200], "counts": [5, 5]}, "skipped masks that are damaged, and kept their boxes"),
        ({"size": [10**5, 10**5], "counts": [0, 10**10]}, "skipped masks that are damaged, and kept their boxes"),
    ],
)
def test_a_mask_that_cannot_be_right_is_left_out_with_a_note(workspace, tmp_path, segmentation, note):
    folder = write_patches(tmp_path / "set", {"a": [thing("shirt", 10, "red", segmentation=segmentation)]})
    assert import_scenes(folder)[0].notes == {note: 1}
    assert {"mask", "mask_source", "mask_area"}.isdisjoint(nodes(workspace, "Entity")["shirt"])


def test_a_damaged_photograph_keeps_its_mask_and_gets_no_colors(workspace, tmp_path):
    folder = write_patches(tmp_path / "set", {"a": [thing("shirt", 10, "red", outlined=True)]})
    (folder / "images/a.png").write_bytes((folder / "images/a.png").read_bytes()[:100])
    assert "skipped the colors of photographs that can't be read (their masks stay)" in import_scenes(folder)[0].notes
    assert nodes(workspace, "Entity")["shirt"].keys() & {"mask", "colors"} == {"mask"}


def test_masks_are_kept_without_photographs(workspace, tmp_path):
    graph = {"width": 200, "height": 100, "objects": {"0": thing("shirt", 10, "red", outlined=True)}}
    (tmp_path / "graphs.json").write_text(json.dumps({"a": graph}))
    run("import", tmp_path / "graphs.json")
    assert nodes(workspace, "Entity")["shirt"]["mask_area"] == 1600
