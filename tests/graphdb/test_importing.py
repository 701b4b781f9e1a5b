import json

import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.maintenance import remove_dataset
from sceneprobe.graphdb.statistics import stats
from sceneprobe.workspace import Workspace
from tests.graphdb.sample import content, files_in, write_scenes
from tests.scenes.formats.test_detection import coco
from tests.scenes.formats.test_vqa import vqa
from tests.scenes.samples import write as write_files


@pytest.fixture
def fresh(tmp_path):
    """The content of a new graph with just these folders."""

    def imported(*folders):
        workspace = Workspace(tmp_path / "fresh" / "-".join(folder.name for folder in folders), "embedded")
        import_scenes(folders, workspace=workspace)
        return content(workspace)

    return imported


def test_importing_again_changes_nothing_even_in_another_order(graph_workspace, farm):
    (first,) = import_scenes(farm)
    file = farm / "sceneGraphs.json"
    file.write_text(json.dumps(dict(reversed(json.loads(file.read_text()).items()))))
    before = files_in(graph_workspace.folder)
    (second,) = import_scenes(farm)
    assert (first.outcome, second.outcome) == ("added", "unchanged")
    assert second.dataset.loaded == first.dataset.loaded
    assert files_in(graph_workspace.folder) == before


@pytest.mark.slow
def test_a_changed_file_replaces_its_data_set_and_leaves_no_trace_of_the_old(graph_workspace, farm, town, fresh):
    import_scenes([farm, town])
    write_scenes(farm, images=4, seed=3, nouns=["zebra", "man"])
    assert [result.outcome for result in import_scenes([farm, town])] == ["replaced", "unchanged"]
    assert content(graph_workspace) == fresh(farm, town)


@pytest.mark.slow
def test_removing_leaves_what_the_others_alone_would_give(graph_workspace, farm, town, fresh):
    import_scenes([farm, town])
    assert remove_dataset("farm").image_count == 12
    assert content(graph_workspace) == fresh(town)
    with pytest.raises(SceneprobeError, match=r"no data set 'farm'\. Found: town"):
        remove_dataset("farm")
    remove_dataset("town")
    with pytest.raises(SceneprobeError, match="is empty"):
        stats()
    with open_graph(write=True) as graph:
        assert graph.read("graph/concepts").is_empty()


def test_another_file_does_not_take_a_data_sets_name_unasked(workspace, farm, tmp_path, cli):
    import_scenes(farm)
    other = write_scenes(tmp_path / "elsewhere" / "farm", images=3, seed=5)
    with pytest.raises(SceneprobeError, match=r'another data set called "farm", from .*--dataset farm'):
        import_scenes(other)
    assert stats()["images"] == 12
    printed = cli("import", other, "--dataset", "farm").stdout
    assert "farm: replaced (gqa; 3 images" in printed
    assert f"from {farm / 'sceneGraphs.json'}" in printed
    assert json.loads(cli("stats", "--json").stdout)["images"] == 3


def test_a_moved_file_is_the_same_data_set_and_can_then_change(workspace, farm, tmp_path):
    import_scenes(farm)
    (tmp_path / "moved").mkdir()
    moved = farm.rename(tmp_path / "moved" / "farm")
    assert import_scenes(moved)[0].outcome == "unchanged"
    assert import_scenes(write_scenes(moved, seed=7))[0].outcome == "replaced"


def test_declaring_a_data_set_exhaustive_replaces_it(workspace, town):
    import_scenes(town)
    assert import_scenes(town, exhaustive=True)[0].outcome == "replaced"
    assert stats()["datasets"]["town"]["exhaustive"]


def test_one_bad_source_stops_all_of_an_import(graph_workspace, farm, town, tmp_path):
    broken = write_scenes(tmp_path / "broken")
    scenes = json.loads((broken / "sceneGraphs.json").read_text())
    (broken / "sceneGraphs.json").write_text(json.dumps(scenes | {"last": {"objects": {"1": {"name": ["a"]}}}}))
    with pytest.raises(SceneprobeError, match="broken"):
        import_scenes([town, broken])
    assert not graph_workspace.folder.exists()
    import_scenes(farm)
    before = files_in(graph_workspace.folder)
    with pytest.raises(SceneprobeError, match="broken"):
        import_scenes([town, broken])
    assert list(stats()["datasets"]) == ["farm"]
    assert files_in(graph_workspace.folder) == before


def test_images_without_any_entity_import(graph_workspace, tmp_path):
    (tmp_path / "bare.json").write_text(json.dumps({"1": {"width": 4, "height": 3, "objects": {}}}))
    import_scenes(tmp_path / "bare.json")
    assert [stats()[name] for name in ("images", "entities", "phrases")] == [1, 0, 0]


def test_a_workspace_may_have_any_name_and_may_move(town, tmp_path):
    folder = tmp_path / "it's [a] *folder* $first é"
    import_scenes(town, workspace=Workspace(folder))
    moved = Workspace(folder.rename(tmp_path / "moved?"))
    assert sum(content(moved)["Image"].values()) == 5


def test_stats_prints_the_four_distributions(workspace, farm, cli):
    import_scenes(farm)
    printed, counts = cli("stats").stdout, stats()
    assert printed.startswith(f"12 images, {counts['entities']} entities, {counts['phrases']:,} phrases")
    for heading in ("Category", "Static or dynamic", "Global or local", "Entity combination"):
        assert f"\n{heading}\n" in printed
    assert f"{counts['levels']['global'] / counts['phrases']:.1%}" in printed


def test_the_public_graphs_import_together(graph_workspace, shared_data):
    results = import_scenes([shared_data / "gqa", shared_data / "visual-genome"])
    assert [(each.dataset.name, each.dataset.image_count) for each in results] == [("gqa", 300), ("visual-genome", 986)]
    assert results[0].dataset.entity_count == 6458
    with open_graph() as graph:
        text = "MATCH ()-[r:RELATION|ATTRIBUTE|SCENE]->() RETURN count(*)"
        assert graph.run_guarded(text, 60, 1).values == [[stats()["phrases"]]]


def test_bare_photographs_are_not_exhaustive(cli, tmp_path, workspace):
    (tmp_path / "trip").mkdir()
    Image.new("RGB", (8, 8)).save(tmp_path / "trip" / "a.png")
    assert "drop --exhaustive" in cli("import", "trip", "--exhaustive", fails=True).stderr
    assert not workspace.folder.exists()


def test_answers_and_lists_of_checked_classes_reach_both_engines(tmp_path, graph_workspace):
    lvis = coco(("1.jpg", [("dog", (1, 2, 30, 40))]))
    lvis["images"][0]["neg_category_ids"] = []
    write_files(tmp_path / "lvis", {"a.json": lvis})
    write_files(tmp_path / "asked", vqa((1, "Is there a cat?", ["no"] * 10), (1, "How many dogs?", ["2"] * 10)))
    import_scenes([tmp_path / "lvis", tmp_path / "asked"], workspace=graph_workspace)
    with open_graph(graph_workspace) as graph:
        images = read_images(graph, ["lvis/1", "asked/000000000001"])
    assert images["lvis/1"].complete == {"dog"}
    assert {(p.predicate, p.object, p.status, p.amount) for p in images["asked/000000000001"].phrases.values()} == {
        ("contains", "cat", "denied", None),
        ("contains", "dog", "accepted", None),
        ("counts", "dog", "accepted", 2),
    }
