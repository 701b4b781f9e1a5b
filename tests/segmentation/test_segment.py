import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

import sceneprobe
from sceneprobe import SceneprobeError, Workspace, import_scenes
from sceneprobe.cli.main import sceneprobe as main
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.backups import backup, restore
from sceneprobe.graphdb.graph import GraphBusy
from sceneprobe.graphdb.segments import boxes_to_segment
from sceneprobe.models.detection import quick_size
from sceneprobe.scenes.masks import mask_pixels
from sceneprobe.segmentation import Segmented, run
from tests.graphdb.sample import content
from tests.segmentation.patches import fingerprint, nodes, thing, write_patches

SCENES = {
    "street": [thing("shirt", 10, "red"), thing("man", 60, "white"), thing("car", 110, "blue", outlined=True)],
    "yard": [thing("dog", 10, "black", attributes=["black"]), thing("pony", 60, "white"), thing("hat", 110, "red", 4)],
    "room": [thing("chair", 10, "green"), thing("cups", 60, "white")],
    "field": [thing("tree", 10, "green")],
}


@pytest.fixture
def patches(tmp_path):
    return write_patches(tmp_path / "set", SCENES, scale=2)


def waiting(workspace):
    with open_graph(workspace) as graph:
        return boxes_to_segment(graph)


def test_only_single_visible_things_whose_color_matters_are_outlined(graph_workspace, patches, models):
    import_scenes(patches)
    before = fingerprint(graph_workspace)
    assert waiting(graph_workspace) == 3
    assert models.segment() == [Segmented("set", photographs=3, masks=3, searched=1)]
    entities, images = nodes(graph_workspace, "Entity"), nodes(graph_workspace, "Image")
    fields = ("mask_source", "mask_quality", "mask_area", "colors")
    assert {name: tuple(map(each.get, fields)) for name, each in entities.items() if "mask" in each} == {
        "shirt": (models.names["model"], 0.9, 1600, {"red": 1}),
        "dog": (models.names["model"], 0.9, 1600, {"black": 1}),
        "chair": (models.names["model"], 0.9, 1600, {"green": 1}),
        "car": ("annotated", 1, 1600, {"blue": 1}),
    }
    seen = {name: json.loads(each["detections"]) for name, each in images.items() if "detections" in each}
    assert seen == {"yard": [["television", 1, 2, 30, 40, 0.75]]}
    assert images["room"]["colors"] == {"gray": 0.84, "green": 0.08, "white": 0.08}
    assert waiting(graph_workspace) == 0
    assert (after := fingerprint(graph_workspace)) != before
    assert models.segment() == [Segmented("set")]
    assert fingerprint(graph_workspace) == after


def test_the_detector_is_spared_where_all_is_marked(tmp_path, models):
    import_scenes(write_patches(tmp_path / "set", SCENES, exhaustive=True))
    assert (models.segment()[0].masks, models.searched) == (3, 0)


@pytest.mark.slow
def test_findings_outlast_a_backup_and_a_new_import_without_the_cache(graph_workspace, patches, models, tmp_path):
    import_scenes(patches)
    models.segment()
    shutil.rmtree(graph_workspace.folder / "cache")
    backup(tmp_path / "graph.zip")
    restore(tmp_path / "graph.zip", workspace=(copy := Workspace(tmp_path / "copy", "embedded")))
    assert (content(copy), fingerprint(copy)) == (content(graph_workspace), fingerprint(graph_workspace))

    moved_box = [thing("chair", 10, "green") | {"x": 12, "w": 38}, SCENES["room"][1]]
    other_pixels = [thing("shirt", 10, "purple"), *SCENES["street"][1:]]
    write_patches(patches, SCENES | {"room": moved_box, "street": other_pixels}, scale=2)
    assert import_scenes(patches)[0].outcome == "replaced"
    assert {name for name, each in nodes(graph_workspace, "Entity").items() if "mask" in each} == {"dog", "car"}
    assert models.segment() == [Segmented("set", photographs=2, masks=2)]
    import_scenes(patches, workspace=(fresh := Workspace(tmp_path / "fresh", "embedded")))
    models.segment(workspace=fresh)
    assert (content(fresh), fingerprint(fresh)) == (content(graph_workspace), fingerprint(graph_workspace))


def test_a_stopped_run_resumes_and_a_cache_fills_another_workspace(workspace, patches, models, tmp_path, monkeypatch):
    import_scenes(patches)
    models.fails_after = 2
    with pytest.raises(KeyboardInterrupt):
        models.segment()
    models.fails_after = None
    monkeypatch.setattr(run, "PHOTOGRAPHS_A_COMMIT", 1)
    models.segment()
    assert (models.outlined, models.searched, waiting(workspace)) == (3, 1, 0)

    import_scenes(patches, workspace=(other := Workspace(tmp_path / "other")))
    shutil.copytree(workspace.folder / "cache", other.folder / "cache", dirs_exist_ok=True)
    monkeypatch.setattr(run, "PHOTOGRAPHS_A_COMMIT", 100)
    assert models.segment(workspace=other)[0].cached == 3
    assert (models.outlined, fingerprint(other)) == (3, fingerprint(workspace))


@pytest.mark.slow
def test_only_replace_changes_a_models_masks_and_never_annotated_ones(workspace, patches, models):
    import_scenes(patches)
    models.segment()
    first = fingerprint(workspace)
    assert models.segment(model="other")[0].masks == 0
    models.segment(model="other", replace=True)
    sources = {name: each.get("mask_source") for name, each in nodes(workspace, "Entity").items()}
    assert (sources["shirt"], sources["car"]) == (models.names["other"], "annotated")
    assert fingerprint(workspace) != first
    models.segment(replace=True)
    assert (fingerprint(workspace), models.outlined) == (first, 6)


def test_a_box_in_which_the_model_finds_nothing_is_not_tried_again(graph_workspace, patches, models, monkeypatch):
    import_scenes(patches)
    monkeypatch.setattr(models, "_filled", lambda box, size: (None, 0.0))
    assert (models.segment()[0].masks, waiting(graph_workspace)) == (0, 0)
    assert "mask" not in nodes(graph_workspace, "Entity")["shirt"]


def test_findings_for_a_picture_that_was_replaced_during_the_run_are_dropped(workspace, patches, models, monkeypatch):
    def import_first(*arguments):
        import_scenes(write_patches(patches, SCENES | {"room": [thing("chair", 10, "pink")]}, scale=2))
        store(*arguments)

    import_scenes(patches)
    store = run._store
    monkeypatch.setattr(run, "_store", import_first)
    models.segment()
    assert {name for name, each in nodes(workspace, "Entity").items() if "mask" in each} == {"shirt", "dog", "car"}


def test_another_writer_only_delays_the_findings(workspace, patches, models, monkeypatch):
    def busy_at_first(*arguments):
        monkeypatch.setattr(run, "_store", store)
        raise GraphBusy

    import_scenes(patches)
    store = run._store
    monkeypatch.setattr(run, "_store", busy_at_first)
    monkeypatch.setattr(run, "PHOTOGRAPHS_A_COMMIT", 2)
    assert (models.segment()[0].masks, waiting(workspace)) == (3, 0)


def test_a_batch_that_is_too_large_for_the_device_is_split(patches, models, monkeypatch):
    import_scenes(patches)
    monkeypatch.setattr(run, "_batch_size", lambda device: 16)
    models.largest_batch = 0
    with pytest.raises(SceneprobeError, match="too little memory for one photograph"):
        models.segment()
    models.largest_batch = 1
    assert models.segment()[0].masks == 3


def test_import_suggests_the_command_which_names_the_photographs_that_it_skips(patches, models):
    def command(*arguments):
        return CliRunner().invoke(main, list(map(str, arguments)))

    assert "About 3 boxes have no mask" in command("import", patches).stderr
    (patches / "images/room.png").unlink()
    shutil.copy(patches / "images/field.png", patches / "images/yard.png")
    segment = ("segment", "--model", models.names["model"], "--detector", models.names["detector"])
    output = command(*segment).stdout
    assert "set: 1 photographs; 1 masks made" in output
    assert "room.png: No such file" in output and "yard.png has changed since it was imported" in output
    assert "graph relink set" in str(command(*segment).exception)
    assert "no data set 'sets'. Found: set" in str(command(*segment, "sets").exception)


@pytest.mark.model
def test_sam_outlines_rendered_things_as_they_were_drawn(workspace, tmp_path, monkeypatch):
    path = sceneprobe.render(tmp_path / "scenes", 2)
    import_scenes(path, workspace=(exact := Workspace(tmp_path / "exact")))
    graphs = json.loads(path.read_text())
    for each in (each for graph in graphs.values() for each in graph["objects"].values()):
        del each["segmentation"]
    path.write_text(json.dumps(graphs))
    import_scenes(path)
    monkeypatch.setattr(run, "_batch_size", lambda device: 2)
    sceneprobe.segment()

    def masks(workspace):
        rows = sceneprobe.query("MATCH (e:Entity) RETURN e.mask AS mask ORDER BY e.key", workspace=workspace)
        return np.array([np.asarray(mask_pixels(mask, (640, 480))) > 0 for mask in rows["mask"]])

    made, drawn = masks(workspace), masks(exact)
    overlaps = (made & drawn).sum(axis=(1, 2)) / (made | drawn).sum(axis=(1, 2))
    assert len(overlaps) > 8 and np.median(overlaps) > 0.9 and overlaps.min() > 0.5


def test_the_detector_sees_few_shapes_so_that_its_memory_does_not_grow():
    assert [quick_size(size) for size in ((640, 480), (333, 500), (4000, 100))] == [(800, 600), (600, 900), (1000, 300)]
    assert len({quick_size((width, height)) for width in range(50, 900, 7) for height in range(50, 900, 7)}) <= 15
