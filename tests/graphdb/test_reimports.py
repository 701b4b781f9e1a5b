import pytest

import sceneprobe
from sceneprobe.discovery import review
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.importing import import_scenes
from tests.pets import write_pets
from tests.running import run
from tests.scenes.samples import COCO, photograph, write


def imported(path, workspace, **options):
    return [(each.dataset.name, each.outcome) for each in import_scenes(path, workspace=workspace, **options)]


def project(folder, color="grey"):
    return photograph(write(folder, {"a.json": COCO}) / "1.jpg", color=color).parent


@pytest.mark.slow
def test_a_data_set_keeps_its_name_when_its_folder_is_renamed(tmp_path, workspace):
    assert imported(project(tmp_path / "old/data"), workspace) == [("old-data", "added")]
    (tmp_path / "old").rename(tmp_path / "new")
    assert imported(project(tmp_path / "other/data", "red"), workspace) == [("other-data", "added")]
    assert imported(tmp_path / "new/data", workspace) == [("old-data", "unchanged")]
    assert imported(tmp_path / "new/data", workspace, exhaustive=True) == [("old-data", "replaced")]


def test_parts_that_were_imported_one_by_one_keep_their_names(tmp_path, workspace):
    for part in ("test", "train"):
        imported(project(tmp_path / "set" / part), workspace)
    assert imported(tmp_path / "set", workspace) == [("set-test", "unchanged"), ("set-train", "unchanged")]


def held(workspace):
    with open_graph(workspace) as graph:
        return {each.name: each.image_count for each in graph.datasets()}


@pytest.mark.slow
def test_a_subset_takes_the_place_of_the_whole_and_the_whole_that_of_its_subsets(tmp_path, workspace):
    pets = write_pets(tmp_path / "pets", train=4, test=2)
    imported(pets, workspace)
    assert 'images of "pets" were removed' in run("import", pets, "--subset", "test")
    assert held(workspace) == {"pets-test": 2}
    imported(pets, workspace, subset="train")
    assert held(workspace) == {"pets-test": 2, "pets-train": 4}
    imported(pets, workspace)
    assert held(workspace) == {"pets": 6}
    imported(pets, workspace, subset="test", dataset="held")
    assert held(workspace) == {"held": 2}


def test_a_subset_does_not_take_the_place_of_a_whole_on_which_people_have_decided(tmp_path, workspace):
    pets = write_pets(tmp_path / "pets", train=4, test=2)
    imported(pets, workspace)
    keys = sceneprobe.query("MATCH (e:Entity) RETURN e.key AS key", workspace=workspace)["key"]
    review.reject(next(key for key in keys if "test0" in key), workspace=workspace)
    with pytest.raises(sceneprobe.SceneprobeError, match="import again with --dataset pets"):
        imported(pets, workspace, subset="test")
    assert held(workspace) == {"pets": 6}
    imported(pets, workspace, subset="test", dataset="pets")
    statuses = sceneprobe.query("MATCH (e:Entity) RETURN e.status AS status", workspace=workspace)["status"]
    assert sorted(statuses) == ["accepted", "rejected"]
