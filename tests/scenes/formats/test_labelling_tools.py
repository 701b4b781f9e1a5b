"""What data.yaml, CVAT, Label Studio and labelme say beyond their boxes."""

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.image_files.videos import video_of
from tests.scenes.samples import blotches, encoded, read, things, write, zipped

BOX = "0 0.5 0.5 0.2 0.4\n"


def picture(seed):
    return b"P6 40 30 255\n" + blotches(seed).resize((40, 30)).tobytes()


def yolo(*images):
    """A label and a photograph of its own for each path, which has `{}` in place of `images` and `labels`."""
    labels = {f"{image.format('labels')}.txt": BOX for image in images}
    return labels | {f"{image.format('images')}.ppm": picture(seed) for seed, image in enumerate(images)}


def stems(path, subset, **options):
    return sorted(name.rpartition("/")[2] for name in read(path, subset=subset, **options)[1])


PARTS = yolo("train/{}/a", "valid/{}/b", "test/{}/c")
FLAT = yolo("{}/a", "{}/b", "{}/c")
TRAINS_ON_A_AND_B = {
    "a list of folders": ("train: [train/images, valid/images]\nval: test/images", PARTS),
    "Roboflow's paths": ("train:\n- ../train/images\n- ../valid/images\nval: ../test/images\ntest: ../x/images", PARTS),
    "dead paths": ("path: D:\\pets\ntrain: [train, valid]\nval: /gone/pets/test/images/\ntest:", PARTS),
    "folders of any name": ("train: images/old\nval: images/new", yolo("{}/old/a", "{}/old/x/b", "{}/new/c")),
    "a path to a subfolder": (
        "path: sets/v2\ntrain: [one, two]\nvalidation: three",
        yolo("sets/v2/one/{}/a", "sets/v2/two/{}/b", "sets/v2/three/{}/c"),
    ),
    "text files": (
        "train: fold1.txt\nval: lists/rest.txt",
        FLAT | {"fold1.txt": "./images/a.ppm\r\n/gone/images/b.ppm\r\n", "lists/rest.txt": "../images/c.ppm"},
    ),
    "text files against the folders": (
        "train: [train.txt, valid/images]\nval: val.txt",
        PARTS | {"train.txt": "./train/images/a.ppm", "val.txt": "test/images/c.ppm\nvalid/images/b.ppm"},
    ),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("way", TRAINS_ON_A_AND_B)
def test_data_yaml_says_which_images_are_trained_on(tmp_path, workspace, way, packed):
    settings, files = TRAINS_ON_A_AND_B[way]
    files = files | {"data.yaml": f"{settings}\nnames: [dog]"}
    path = write(tmp_path, {"d.zip": zipped(files)}) / "d.zip" if packed else write(tmp_path / "d", files)
    found = [stems(path, subset, workspace=workspace, dataset="d") for subset in ("train", "val")]
    assert found == [["a", "b"], ["c"]]


def test_a_named_data_yaml_leads_to_its_path_and_overrules_the_others(tmp_path):
    write(tmp_path / "pets", PARTS | {"data.yaml": "train: train\nval: valid\nnames: [dog]"})
    write(tmp_path, {"config/final.yaml": "path: ../pets\ntrain: [train, valid]\nval: test\nnames: [dog]"})
    assert stems(tmp_path / "config/final.yaml", "val") == ["c"]


def test_darknets_settings_overrule_the_folder_and_a_missing_list_is_refused(tmp_path):
    files = yolo("obj_train_data/a", "obj_train_data/b") | {"obj.names": "dog", "train.txt": "data/obj/a.ppm"}
    write(tmp_path, files | {"obj.data": "train = data/train.txt\nvalid = data/test.txt\nnames = data/obj.names"})
    with pytest.raises(SceneprobeError, match=r"obj\.data: its valid images are listed in data/test\.txt, which is"):
        read(tmp_path, subset="valid")
    assert stems(write(tmp_path, {"test.txt": "data/obj/b.ppm"}), "valid") == ["b"]


def test_label_studios_labels_are_numbered_by_its_notes(tmp_path):
    notes = {"categories": [{"id": "1", "name": "cat"}, {"id": 0, "name": "dog"}], "info": {"by": "Label Studio"}}
    write(tmp_path, yolo("{}/a") | {"classes.txt": "cat\ndog\n", "notes.json": notes})
    assert things(read(tmp_path)[1]["a"])[0][0] == "dog"
    with pytest.raises(SceneprobeError, match=r"notes\.json: names other classes than .*data\.yaml"):
        read(write(tmp_path, {"data.yaml": "names: [cat, dog]"}))


@pytest.mark.parametrize(
    ("folder", "settings", "kept"),
    [
        ("obj_train_data", {"obj.names": "dog"}, ["a"]),
        ("{}/Train", {"data.yaml": "names: [dog]\nTrain: Train.txt", "Train.txt": "data/images/Train/a.ppm"}, ["a"]),
        ("{}/train", {"data.yaml": "names: [dog]\ntrain: images/train"}, ["a", "b"]),
    ],
)
def test_an_empty_label_file_is_an_unlabelled_frame_only_from_cvat(tmp_path, folder, settings, kept):
    files = yolo(f"{folder}/a", f"{folder}/b") | settings | {f"{folder.format('labels')}/b.txt": ""}
    source, scenes = read(write(tmp_path, files))
    assert (list(scenes), sum(source.notes.values())) == (kept, 2 - len(kept))


def test_track_ids_follow_boxes_and_outlines_and_make_the_images_one_video(tmp_path):
    labels = {"labels/1.txt": "0 .5 .5 .2 .4 0\n0 .1 .1 .2 .1 .2 .3 17", "labels/2.txt": "0 .5 .5 .2 .4 1"}
    scenes = read(write(tmp_path / "walk", yolo("{}/1", "{}/2") | labels | {"classes.txt": "dog"}))[1]
    boxes = [entity.box for scene in scenes.values() for entity in scene.entities]
    assert boxes == [pytest.approx(box) for box in ((16, 9, 8, 12), (4, 3, 4, 6), (16, 9, 8, 12))]
    assert [video_of(name) for name in scenes] == ["walk.video"] * 2


def cvat_xml(images):
    tasks = "".join(f"<task><id>{n}</id><mode>interpolation</mode></task>" for n in {task for _, _, task in images})
    box = '<box label="dog" xtl="1" ytl="2" xbr="30" ybr="20"/>'
    rows = "".join(
        f'<image name="{name}" subset="{part}" task_id="{task}">{box}</image>' for name, part, task in images
    )
    return f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{rows}</annotations>"


@pytest.mark.parametrize("subsets", [("Train", "Validation"), ("day", "night")])
@pytest.mark.parametrize("export", ["yolo", "xml", "coco"])
def test_subsets_that_repeat_a_frames_name_are_different_videos(tmp_path, export, subsets):
    frames = [(f"frame_00000{n}", subset, task) for task, subset in enumerate(subsets) for n in range(task + 1)]
    folder = "obj_{}_data" if export == "yolo" else "images/{}"
    paths = [f"{folder.format(subset)}/{name}" for name, subset, _ in frames]
    files = {f"{path}.ppm": picture(seed) for seed, path in enumerate(paths)}
    if export == "yolo":
        files |= yolo(*paths) | {"obj.names": "dog"}
    elif export == "xml":
        files["annotations.xml"] = cvat_xml(frames)
    for subset in subsets if export == "coco" else ():
        names = [name for name, own, _ in frames if own == subset]
        mark = {"category_id": 1, "bbox": [1, 2, 29, 18], "attributes": {"occluded": False}}
        files[f"annotations/instances_{subset}.json"] = {
            "info": {"url": "", "contributor": ""},
            "images": [{"id": name, "file_name": f"{name}.ppm"} for name in names],
            "categories": [{"id": 1, "name": "dog"}],
            "annotations": [mark | {"image_id": name} for name in names],
        }
    source, scenes = read(write(tmp_path, files), dataset="d")
    assert [source.images / scene.path for scene in scenes.values()] == [tmp_path / f"{path}.ppm" for path in paths]
    first, second, third = map(video_of, scenes)
    assert first and first != second == third


def test_cvats_tasks_in_one_subset_are_different_videos(tmp_path):
    frames = [("frame_000000", "default", 7), ("frame_000000_1", "default", 8), ("frame_000001", "default", 8)]
    scenes = read(write(tmp_path, {"a.xml": encoded(cvat_xml(frames))}))[1]
    assert list(map(video_of, scenes)) == ["task-7.video", "task-8.video", "task-8.video"]


@pytest.mark.parametrize(
    ("name", "video"),
    [
        ("frame_000012", "frame"),
        ("gate/Frame12~2", "gate/Frame"),
        (f"train/IMG_8331_MOV-3_jpg.rf.{'a1' * 16}", "IMG_8331_MOV"),
        ("walk.mp4/0012", "walk.mp4"),
        ("MOT17-02/img1/000012", "MOT17-02/img1"),
        *((name, None) for name in ("IMG_0012", "000012", "doorframe_12", "frame", "remove-12")),
    ],
)
def test_a_frames_name_says_its_video(name, video):
    assert video_of(name) == video


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        ([["cow-1", "cow-1", "cow-2"], ["cow-1"]], [["cow", "cow"], ["cow"]]),
        ([["cow1", "dog2"], ["dog1", "dog3"]], [["cow", "dog"], ["dog", "dog"]]),
        ([["grade-1"], ["grade-2", "grade-2"]], None),
        ([["cow-1", "cow-2"], ["cow-1", "dog0"]], [["cow", "cow"], ["cow", "dog"]]),
        ([["crack_1"] * 3 + ["crack_2"] * 3], None),
        ([["D10", "D00"]], None),
    ],
)
def test_labelme_numbers_instances_unless_the_numbers_are_classes(tmp_path, labels, names):
    for image, own in enumerate(labels):
        shapes = [{"label": label, "points": [[10 * n, 5], [10 * n + 8, 20]]} for n, label in enumerate(own)]
        write(tmp_path, {f"{image}.json": {"imagePath": f"{image}.jpg", "shapes": shapes}})
    assert [[each.name for each in scene.entities] for scene in read(tmp_path)[1].values()] == (names or labels)
