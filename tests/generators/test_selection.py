import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.generators import build
from tests.generators.made_up import MIDDLE, load, rows_of, scene

NOUNS, COLORS = ("couch", "laptop", "vase"), ("red", "blue")
SCENES = [scene(f"Photo {n}", (NOUNS[n % 3], MIDDLE, COLORS[n % 2])) for n in range(60)]


def images(workspace, **options):
    return {row["photo"] for row in rows_of(build("e", workspace=workspace, **options))}


def test_the_splits_share_no_image_whatever_the_seeds(workspace):
    load(workspace, SCENES)
    load(workspace, SCENES, "copy")
    train, test = (
        images(workspace, split=split, seed=1) | images(workspace, split=split) for split in ("train", "test")
    )
    assert not train & test
    assert len(train) > 2 * len(test) > 0


@pytest.mark.parametrize(
    "listing",
    [
        "Photo 1\nPhoto 2\n",
        "\ufeffSeen in training\r\n\r\nphoto 1.JPG\r\nC:\\data\\Photo 2.jpg",
        'image;n\n"made-up/Photo 1";x\nPhoto 2;y',
    ],
)
def test_listed_images_are_left_out(workspace, tmp_path, listing):
    load(workspace, SCENES)
    (tmp_path / "seen.txt").write_text(listing, encoding="utf-8")
    used = images(workspace, exclude_images=tmp_path / "seen.txt")
    assert not used & {"Photo 1", "Photo 2"}
    assert len(used) > 50


def test_a_list_that_names_no_image_is_refused(workspace, tmp_path):
    load(workspace, SCENES)
    (tmp_path / "seen.txt").write_text("other.jpg")
    with pytest.raises(SceneprobeError, match=r"seen\.txt names no image"):
        images(workspace, exclude_images=tmp_path / "seen.txt")


def test_a_slice_of_images_holds_both_twins_and_a_slice_of_phrases_holds_the_focus(graph_workspace):
    load(graph_workspace, SCENES)
    query = "MATCH (i:Image)-[:DEPICTS]->(e:Entity) WHERE e.name <> 'vase' RETURN i"
    assert {int(name[6:]) % 3 for name in images(graph_workspace, slice=query)} == {0, 1}
    query = "MATCH (e:Entity {name: 'couch'})-[p:ATTRIBUTE]->(:Concept {name: 'red'}) RETURN p"
    rows = rows_of(build("e", slice=query, workspace=graph_workspace))
    assert {tuple(row["phrases"][0]) for row in rows} == {("couch", "is", "red"), ("couch", "is", "blue")}
    rows = rows_of(build("e", slice="MATCH (e:Entity {name: 'laptop'}) RETURN e", workspace=graph_workspace))
    assert {row["group"] for row in rows if row["concept"] == "laptop"} == {row["group"] for row in rows}
