import io

import numpy as np
import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.masks import mask_pixels
from tests.scenes.samples import pictures, read, things, write, zipped

NUMBERS = np.zeros((48, 64), np.uint8)
NUMBERS[5:15, 10:30], NUMBERS[30:40, 2:12], NUMBERS[20:45, 40:60] = 1, 1, 2
COLORS = np.array([(0, 0, 0), (128, 0, 0), (0, 128, 64)], np.uint8)
CATS = [("cat", (10, 5, 20, 10), []), ("cat", (2, 30, 10, 10), [])]
DOG = [("dog", (40, 20, 20, 25), [])]
PHOTO = pictures("images/a")


def png(pixels, palette=None):
    image, content = Image.fromarray(pixels), io.BytesIO()
    if palette is not None:
        image.putpalette(palette.tobytes())
    image.save(content, "PNG")
    return content.getvalue()


def white(number):
    return png((number == NUMBERS).astype(np.uint8) * 255)


GRAY, COLORED, INDEXED = png(NUMBERS), png(COLORS[NUMBERS]), png(NUMBERS, COLORS)
WITH_VOID = png(np.where(np.arange(64) == 63, 255, NUMBERS).astype(np.uint8))
LAYOUTS = {
    "numbers": {"masks/a.png": WITH_VOID, "classes.txt": "background\ncat\ndog\n"},
    "numbers from one": {"annotations/a.png": GRAY, "classes.txt": "cat\ndog\n"},
    "sixteen bits": {"labels/a.png": png(NUMBERS.astype(np.uint16) * 300), "classes.txt": "300 cat\n600 dog"},
    "indexed": {"masks/a.png": INDEXED, "id2label.json": {"0": "unlabeled", "1": "cat", "2": "dog"}},
    "roboflow": {"images/a_mask.png": GRAY, "images/_classes.csv": "Pixel Value, Class\n0, background\n1, cat\n2, dog"},
    "cvat": {
        "SegmentationClass/a.png": INDEXED,
        "SegmentationObject/a.png": GRAY,
        "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\ndog:0,128,64::\ncat:128,0,0::\n",
    },
    "colors": {"train_labels/a_L.png": COLORED, "class_dict.csv": "name,r,g,b\ncat,128,0,0\ndog,0,128,64\n"},
    "colors in hex": {"masks/a.png": COLORED, "classes.json": {"cat": "#800000", "dog": [0, 128, 64]}},
    "colors before names": {"masks/a.png": COLORED, "label_colors.txt": "128 0 0\tcat\n0 128 64\tdog\n"},
    "a folder for each class": {"masks/cat/a.png": white(1), "masks/dog/a.png": white(2)},
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("kind", LAYOUTS)
def test_every_kind_of_mask_gives_the_same_regions(tmp_path, workspace, kind, packed):
    files = PHOTO | LAYOUTS[kind]
    path = write(tmp_path, {"d.zip": zipped(files)}) / "d.zip" if packed else write(tmp_path / "d", files)
    source, scenes = read(path, workspace=workspace)
    (scene,) = scenes.values()
    assert (source.format, sorted(source.classes), scene.path) == ("png-masks", ["cat", "dog"], "a.jpg")
    assert sorted(things(scene)) == sorted(CATS + DOG)
    assert all(entity.group for entity in scene.entities)
    (dog,) = (entity for entity in scene.entities if entity.name == "dog")
    assert np.array_equal(np.asarray(mask_pixels(dog.mask, (64, 48))) > 0, NUMBERS == 2)


@pytest.mark.parametrize("mask", [white(1), png(NUMBERS == 1), png((NUMBERS == 1).astype(np.uint8))])
@pytest.mark.parametrize("classes", ["cat", "background\ncat"])
def test_black_and_white_masks_show_the_one_class(tmp_path, mask, classes):
    write(tmp_path, pictures("images/a", "images/b", "images/c") | {"classes.txt": classes})
    source, scenes = read(write(tmp_path, {"masks/a.png": mask, "masks/b.png": png(0 * NUMBERS)}))
    assert list(map(things, scenes.values())) == [CATS, []]
    assert list(source.notes.values()) == [1]


def test_a_folder_of_masks_finds_its_photographs_and_is_never_taken_for_them(tmp_path):
    write(tmp_path, {"shots/a.jpg": PHOTO["images/a.jpg"]} | LAYOUTS["numbers"])
    masks, shots = tmp_path / "masks", tmp_path / "shots"
    found = [read(shots, masks), read(masks, images=shots), read(masks)]
    assert [(scenes["a"].path, len(scenes["a"].entities)) for _, scenes in found] == [("a.jpg", 3)] * 2 + [(None, 3)]


def test_subsets_that_repeat_a_name_keep_their_own_masks(tmp_path):
    masks = {"train/masks/a.png": white(1), "val/masks/a.png": white(2), "classes.txt": "dog"}
    (scene,) = read(write(tmp_path, pictures("train/images/a", "val/images/a") | masks), subset="val")[1].values()
    assert (scene.path, things(scene)) == ("val/images/a.jpg", DOG)


def test_photographs_of_masked_faces_are_no_masks(tmp_path):
    assert read(write(tmp_path, pictures("mask/1", "bare/1")))[0].format == "class-folders"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"masks/a.png": white(1)}, r"a\.png: a mask, but nothing names its classes\. Put classes\.txt"),
        ({"masks/a.png": GRAY, "classes.txt": "background\ncat"}, "the number 2 is not among"),
        ({"masks/a.png": GRAY, "classes.txt": "road\ncat\ndog"}, '"road" could be 0 or 1'),
        ({"masks/a.png": COLORED, "classes.txt": "background\ncat\ndog"}, r"the color \(0, 128, 64\) is not among"),
        ({"masks/a.png": white(1), "classes.txt": "background\ncat\ndog"}, "the number 255 is not among"),
        ({"masks/a.png": GRAY[:60], "classes.txt": "background\ncat"}, "damaged"),
    ],
)
def test_masks_whose_classes_are_in_doubt_are_refused(tmp_path, files, message):
    with pytest.raises(SceneprobeError, match=message):
        read(write(tmp_path, PHOTO | files))
