import pytest
from PIL import ImageOps

from sceneprobe.errors import SceneprobeError
from sceneprobe.generators import build
from sceneprobe.generators.building.selection import allowed_images
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.importing import import_scenes
from tests.generators.made_up import MIDDLE, load, rows_of, scene
from tests.scenes.samples import blotches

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


def photographed(workspace, folder, pictures):
    """Imports the pictures by file name, and gives a function from options to the names that an exam may show."""
    folder.mkdir(exist_ok=True)
    for name, picture in pictures.items():
        (folder / name).parent.mkdir(exist_ok=True)
        picture.save(folder / name)
    import_scenes(folder, workspace=workspace)

    def allowed(split=None, listing=None):
        if listing is not None:
            (folder.parent / "seen.txt").write_text(listing, encoding="utf-8")
        with open_graph(workspace) as graph:
            return set(allowed_images(graph, split, None, listing and folder.parent / "seen.txt")[0]["name"])

    return allowed


def test_the_test_split_loses_what_has_a_copy_in_training_and_nothing_else_moves(workspace, tmp_path):
    allowed = photographed(workspace, tmp_path / "a", {f"{n}.png": blotches(n) for n in range(60)})
    train, test = allowed("train"), allowed("test")
    mirrored, augmented, same = sorted(test)[:3]
    first, second = sorted(train)[:2]
    copies = {
        f"{first}.jpg": ImageOps.mirror(blotches(int(mirrored))).resize((90, 70)),
        f"{second}.png": blotches(int(same)),
    } | {f"{augmented}_png.rf.{n:032x}.png": blotches(100 + n) for n in range(4)}
    photographed(workspace, tmp_path / "b", copies)
    assert allowed("test") == test - {mirrored, augmented, same}
    assert allowed("train") >= train


@pytest.mark.parametrize(
    ("listing", "gone"),
    [
        ("COCO_val2014_000000000025.jpg", {"25"}),
        ("image_id,label\n25.0,dog\n", {"25"}),
        ("https://example.org/cafe%CC%81%201.JPG?size=2", {"caf\xe9 1"}),
        ("D:\\work\\left\\1.png 25", {"left/1"}),
        ("1.png", {"left/1", "right/1"}),
        ('["25.png", "d/right/1"]', {"25", "right/1"}),
        ("# partial\n25\nelsewhere.jpg", {"25"}),
        ("outside.jpg", {"25"}),
    ],
)
def test_listed_names_are_understood_as_people_write_them(workspace, tmp_path, listing, gone):
    names = ["25", "caf\xe9 1", "left/1", "right/1"]
    allowed = photographed(workspace, tmp_path / "d", {f"{name}.png": blotches(n) for n, name in enumerate(names)})
    blotches(0).resize((80, 80)).save(tmp_path / "outside.jpg")
    assert allowed(listing=listing) == set(names) - gone


def test_a_listed_name_that_fits_no_image_is_refused(workspace, tmp_path):
    allowed = photographed(workspace, tmp_path / "d", {"a.png": blotches(1), "b.png": blotches(2)})
    with pytest.raises(SceneprobeError, match=r"seen\.txt, line 2: 'bb\.png' names no image"):
        allowed(listing="a.png\nbb.png")


def test_a_videos_frames_all_go_to_one_side_of_the_split(workspace, tmp_path):
    frames = {f"{video}.mp4/{frame}.png": blotches(10 * video + frame) for video in range(12) for frame in range(3)}
    allowed = photographed(workspace, tmp_path / "d", frames)
    train, test = ({name.partition("/")[0] for name in allowed(side)} for side in ("train", "test"))
    assert len(allowed("train")) + len(allowed("test")) == 36
    assert test and not train & test


def test_a_name_that_is_no_exam_and_no_file_is_refused(workspace):
    load(workspace, SCENES)
    build("first", size=8, workspace=workspace)
    with pytest.raises(SceneprobeError, match="'frist' is neither a file nor an exam"):
        images(workspace, exclude_images="first,frist")
