"""Labels of whole images: class folders and tables."""

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.sources import open_sources
from tests.scenes.samples import COCO, pictures, read, write, zipped


def labels_of(path, **options):
    """By the bare name of each image, whose file must have been found."""
    source, scenes = read(path, **options)
    assert source.whole_images and all(scene.path for scene in scenes.values())
    return {name.rpartition("/")[2]: list(scene.labels) for name, scene in scenes.items()}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize(
    ("paths", "classes"),
    [
        (["cat/a", "rolled-in_scale/b"], ["cat", "rolled-in_scale"]),
        (["pets/train/Cat/a", "pets/val/cat/c", "pets/val/dog/b", "pets/test/unknown"], ["Cat", "dog"]),
        (["seg_train/seg_train/bus/images/a", "seg_train/seg_train/train/b"], ["bus", "train"]),
        (["mask/a", "no_mask/b", "preview"], ["mask", "no_mask"]),
        (["001.Albatross/a", "COVID-19/b"], ["001.Albatross", "COVID-19"]),
    ],
)
def test_each_folder_is_a_class(tmp_path, workspace, paths, classes, packed):
    files = pictures(*paths)
    path = write(tmp_path, {"d.zip": zipped(files)}) / "d.zip" if packed else write(tmp_path / "d", files)
    source, scenes = read(path, workspace=workspace)
    assert (source.name, source.format, source.exhaustive) == ("d", "class-folders", True)
    found = {name[-1]: list(scene.labels) for name, scene in scenes.items() if scene.path}
    assert [found["a"][0].lower(), found["b"][0]] == [classes[0].lower(), classes[1]]
    assert (len(source.classes), set(found) - {"c"}) == (2, {"a", "b"})


def test_class_folders_have_subsets(tmp_path):
    write(tmp_path, pictures("train/cat/a", "train/train/b", "test_set/cat/c", "test_set/train/d"))
    assert labels_of(tmp_path, subset="test") == {"c": ["cat"], "d": ["train"]}


@pytest.mark.parametrize(
    "folders",
    [
        ("2023", "2024"),
        ("camera1", "camera2"),
        ("site_a", "site_b"),
        ("farm1", "farm2"),
        ("cat", "2023-05 Paris"),
        ("raw", "edited"),
        ("0", "1"),
        ("fruit/apple", "herb/mint"),
    ],
)
def test_folders_that_may_be_no_classes_are_none_until_the_user_says_so(tmp_path, folders):
    write(tmp_path, pictures(*(f"{folder}/{name}" for folder, name in zip(folders, "ab", strict=True))))
    source, _ = read(tmp_path)
    assert (source.format, ["--format class-folders" in note for note in source.notes]) == ("photographs", [True])
    tops = [[folder.split("/")[0]] for folder in folders]
    assert labels_of(tmp_path, format="class-folders") == dict(zip("ab", tops, strict=True))


@pytest.mark.parametrize("folders", [("images", "photos"), ("train", "test"), ("train/cat", "test/cat")])
def test_subsets_and_plain_folders_are_no_classes(tmp_path, folders):
    source, _ = read(write(tmp_path, pictures(*(f"{folder}/a" for folder in folders))))
    assert (source.format, source.notes) == ("photographs", {})


def test_one_file_in_two_classes_is_left_out(tmp_path):
    files = pictures("cat/a", "dog/b", "dog/c")
    assert list(labels_of(write(tmp_path, files | {"dog/b.jpg": files["cat/a.jpg"]}))) == ["c"]


ONE = {"a": ["cat"], "b": ["hot dog"], "c": ["cat"]}
SEVERAL = {"a": ["cat", "dog"], "b": ["dog"], "c": ["cat"]}
TABLES = {
    "one a row": ("Photo;Label\na.jpg;cat\nb.jpg;hot dog\nc.jpg;Cat\n", ONE),
    "unseen differences": ("image,label\na,cat\nb,hot\xa0dog\u200b\nc, cat\nTotal,3\n", ONE),
    "by id": ("id,breed\na,cat\nb,hot dog\nc,cat\n", ONE),
    "without headings": ("a.jpg,cat\nb.jpg,hot dog\nc.jpg,cat\n", ONE),
    "a number and a name": ("image,label,class\na,0,cat\nb,1,hot dog\nc,0,cat\n", ONE),
    "names with spaces": ("image,labels\na,cat\nb,hot dog\nc,cat\n", ONE),
    "beside a remark": ("image,label,description\na,cat,asleep\nb,hot dog,\nc,cat,\n", ONE),
    "several rows": ("image,label\na,cat\nb,dog\nc,cat\na,dog\n", SEVERAL),
    "bars": ("image,label\na,cat|dog\nb,dog\nc,cat\n", SEVERAL),
    "commas": ('image,label\na,"cat, dog"\nb,dog\nc,cat\n', SEVERAL),
    "spaces": ("image,tags\na,cat dog\nb,dog\nc,cat\n", SEVERAL),
    "printed lists": ("image,labels\na,\"['cat', 'dog']\"\nb,['dog']\nc,[]\n", SEVERAL | {"c": []}),
    "json": ([{"file_name": name, "labels": labels} for name, labels in SEVERAL.items()], SEVERAL),
    "a column for each": ("filename, cat, dog,width\na.jpg, 1, 1,64\nb.jpg, 0, 1.0,64\nc.jpg,TRUE,no,64\n", SEVERAL),
    "minus one for no": ("image,cat,dog\na,1,1\nb,-1,1\nc,1,-1\n", SEVERAL),
    "two questions": ("image,weather,room\na,sunny,hall\n", {"a": ["hall", "sunny"]}),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_labels_whole_images(tmp_path, kind):
    table, expected = TABLES[kind]
    write(tmp_path, pictures("images/a", "images/b", "images/c") | {"labels.csv": table})
    assert labels_of(tmp_path) == expected
    source, _ = read(tmp_path / "labels.csv")
    assert (source.format, source.exhaustive) == ("label-table", True)
    assert source.classes == sorted({label for labels in expected.values() for label in labels})


def test_an_empty_or_unsure_cell_denies_nothing(tmp_path):
    source, scenes = read(write(tmp_path, {"t.csv": "image,cat,dog\na.jpg,1,\nb.jpg,0,1\nc.jpg,-1,0\nd.jpg,,\n"}))
    assert {name: each.complete for name, each in scenes.items()} == {"a": ["cat"], "b": ["cat", "dog"], "c": ["dog"]}
    assert not source.exhaustive


@pytest.mark.parametrize(
    ("numbers", "lists"),
    [
        ((0, 1), {"classes.txt": "cat\ndog\n"}),
        ((1, 2), {"classes.txt": "cat\ndog\n"}),
        ((7, 3), {"id2label.json": {"3": "dog", "7": "cat"}}),
        ((7, 3), {"classes.csv": "id,name\n3,dog\n7,cat\n"}),
        ((0, 1), {"README.md": "---\ndataset_info:\n- dtype:\n    class_label:\n      names: [cat, dog]\n---\n"}),
    ],
)
def test_a_list_names_the_classes_that_a_table_numbers(tmp_path, numbers, lists):
    table = "file_name,label\na.jpg,{}\nb.jpg,{}\n".format(*numbers)
    write(tmp_path, pictures("train/a", "train/b") | lists | {"train/metadata.csv": table})
    assert labels_of(tmp_path) == labels_of(tmp_path / "train/metadata.csv") == {"a": ["cat"], "b": ["dog"]}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"t.csv": "image,label,score\na,cat,0.9"}, "row 2: .* prediction"),
        ({"t.csv": "image,label\na,cat\n,dog"}, "row 3: no image"),
        ({"t.csv": "image,class,label\na,cat,1\nb,cat,0"}, 'may say whether "class" holds'),
        ({"t.csv": "image,cat\na,1\nb,#REF!\nc,0"}, 'row 3: "#REF!" under "cat" is no 1, 0'),
        ({"t.csv": "image,label\na,0", "classes.csv": "id,name\n0,cat\nx,dog\n2,owl"}, "class 'dog': 'x' is no whole"),
        ({"t.csv": "image,kind\na,cat"}, 'columns are: image, kind. .* "label"'),
        ({"t.json": [{"image": "a", "labels": [0, 1, 0]}]}, "row 1: .* list of 0 and 1"),
        ({"t.csv": "image,label\na,1", "classes.txt": "cat\ndog\nowl"}, "numbered from 0 or from 1"),
        ({"t.csv": "image,label\na,0\nb,5", "classes.txt": "cat\ndog"}, "class 5 is not among the 2"),
    ],
)
def test_a_table_that_could_mean_two_things_is_refused(tmp_path, files, message):
    with pytest.raises(SceneprobeError, match=message):
        read(write(tmp_path, files))


def test_a_table_takes_no_class_names_from_another_data_set(tmp_path):
    write(tmp_path, {"a/t.csv": "image,label\nx,0", "b/classes.txt": "cat", "b/1.txt": "0 .5 .5 .1 .1"})
    assert {source.name: source.classes for source in open_sources(tmp_path)} == {"a": ["0"], "b": ["cat"]}


def test_a_table_overrules_folders_and_yields_to_boxes(tmp_path):
    write(tmp_path, pictures("red/a", "blue/b") | {"t.csv": "image,label\nred/a.jpg,cat\nblue/b.jpg,dog"})
    assert labels_of(tmp_path) == {"a": ["cat"], "b": ["dog"]}
    assert [source.format for source in open_sources(write(tmp_path, {"a.json": COCO}))] == ["coco"]


def test_a_column_of_ids_names_the_images_of_a_table_with_a_column_for_each_class(tmp_path):
    source, scenes = read(write(tmp_path, {"train.csv": "id,Healthy,Leaf Rust\n7,1,0\n8,0,1\n"}))
    assert source.format == "label-table"
    assert {name: list(scene.labels) for name, scene in scenes.items()} == {"7": ["Healthy"], "8": ["Leaf Rust"]}


def test_a_table_of_ids_with_other_facts_beside_its_flags_is_not_taken_for_labels(tmp_path):
    with pytest.raises(SceneprobeError, match="not in any known format"):
        read(write(tmp_path, {"cameras.csv": "id,owner,active\n7,Ann,1\n8,Bob,0\n"}))
