"""The masks that annotations have reach the scene, on the pixels that were marked."""

import base64
import io
from itertools import groupby

import numpy as np
import pytest
from PIL import Image, ImageOps

from sceneprobe.scenes.masks import mask_pixels
from tests.scenes.formats.test_detection import CVAT, coco, labelme
from tests.scenes.samples import photograph, read, write, zipped

BOX = (10, 20, 30, 40)
CORNERS = [(10, 20), (20, 20), (20, 50), (40, 50), (40, 60), (10, 60)]  # of a letter L
FLAT = [number for corner in CORNERS for number in corner]
PIXELS = np.zeros((100, 200), bool)
PIXELS[20:60, 10:20] = PIXELS[50:60, 10:40] = True


def runs(pixels):
    return [0] * int(pixels.flat[0]) + [len(list(run)) for _, run in groupby(pixels.flat)]


def png(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


def outlined(segmentation, box=BOX, **options):
    return {"a.json": coco(("1.jpg", [("dog", box, {"segmentation": segmentation})]), **options)}


SEGMENTS = png(np.where(PIXELS[..., None], [1, 2, 3], [9, 0, 0]).astype(np.uint8))
SEGMENT = {"id": 1 + 2 * 256 + 3 * 256**2, "category_id": 0, "bbox": BOX}
PANOPTIC = coco(("1.jpg", [("dog", BOX)])) | {
    "annotations": [{"image_id": 0, "file_name": "1.png", "segments_info": [SEGMENT]}]
}
PSG_IMAGE = {"file_name": "images/1.jpg", "pan_seg_file_name": "panoptic/1.png", "segments_info": [SEGMENT]}
PSG = {"thing_classes": ["dog"], "stuff_classes": [], "predicate_classes": []}
CVAT_RUNS = ", ".join(map(str, runs(PIXELS[20:60, 10:40])))
ONE_OUTLINE = {
    "coco": outlined([FLAT]),
    "coco without the outer list": outlined(FLAT),
    "coco without sizes": outlined([FLAT], size=(0, 0)),
    "coco of a wrong size": outlined([FLAT], size=(20, 20)),
    "coco runs without a box": outlined({"size": [100, 200], "counts": runs(PIXELS.T)}, None),
    "coco-panoptic": {"panoptic.json": PANOPTIC, "panoptic/1.png": SEGMENTS},
    "coco-panoptic in another folder": {"panoptic.json": PANOPTIC, "colors/1.png": SEGMENTS},
    "psg": {
        "psg.json": PSG | {"data": [PSG_IMAGE | {"annotations": [{"category_id": 0, "bbox": [10, 20, 40, 60]}]}]},
        "panoptic/1.png": SEGMENTS,
    },
    "yolo": {"classes.txt": "dog", "labels/1.txt": "0 " + " ".join(f"{x / 200} {y / 100}" for x, y in CORNERS)},
    "labelme": {"1.json": labelme({"points": CORNERS})},
    "labelme pieces": {
        "1.json": labelme(*({"points": p, "group_id": 1} for p in ([*CORNERS[:3], CORNERS[5]], CORNERS[2:])))
    },
    "labelme bitmap": {
        "1.json": labelme(
            {
                "shape_type": "mask",
                "points": [[10, 20], [40, 60]],
                "mask": base64.b64encode(png(PIXELS[20:60, 10:40])).decode(),
            }
        )
    },
    "cvat": {"a.xml": CVAT.format(f'<polygon label="dog" points="{";".join(f"{x},{y}" for x, y in CORNERS)}"/>')},
    "cvat bitmap": {
        "a.xml": CVAT.format(f'<mask label="dog" rle="{CVAT_RUNS}" left="10" top="20" width="30" height="40"/>')
    },
}


@pytest.mark.parametrize("kind", ONE_OUTLINE)
def test_every_tool_gives_the_same_mask(tmp_path, workspace, kind):
    files = ONE_OUTLINE[kind] | {"images/1.jpg": photograph(tmp_path / "1.jpg").read_bytes()}
    for path in (write(tmp_path / "d", files), write(tmp_path, {"d.zip": zipped(files)}) / "d.zip"):
        source, scenes = read(path, workspace=workspace)
        ((scene, dog),) = ((scene, entity) for scene in scenes.values() for entity in scene.entities)
        assert (source.format, scene.path, dog.box) == (kind.split()[0], "1.jpg", pytest.approx(BOX))
        assert np.array_equal(np.asarray(mask_pixels(dog.mask, (200, 100))) > 0, PIXELS)


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_a_mask_on_a_photograph_lying_on_its_side_is_turned_upright(tmp_path, orientation):
    with Image.open(photograph(tmp_path / "1.png", color="black", orientation=orientation)) as image:
        image.paste("white", mask=Image.fromarray(PIXELS))
        upright = ImageOps.exif_transpose(image).convert("L")
    (dog,) = read(write(tmp_path, outlined([FLAT])))[1]["1"].entities
    assert np.array_equal(mask_pixels(dog.mask, (100, 200)), upright)


@pytest.mark.parametrize(
    ("segmentation", "damaged"),
    [
        ([[10, 20, 40, 20, 40, 60, 10, 60]], 0),
        ([], 0),
        ([FLAT[1:]], 1),
        ({"size": [9, 9], "counts": [1]}, 1),
        ("none", 1),
    ],
)
def test_a_box_written_as_a_polygon_or_a_damaged_outline_leaves_only_the_box(tmp_path, segmentation, damaged):
    source, scenes = read(write(tmp_path, outlined(segmentation)))
    assert [(each.box, each.mask) for each in scenes["1"].entities] == [(BOX, None)]
    assert source.notes["skipped masks that are damaged, and kept their boxes"] == damaged


def test_a_panoptic_png_is_never_taken_for_a_missing_photograph(tmp_path):
    assert read(write(tmp_path, ONE_OUTLINE["coco-panoptic"]))[1]["1"].path is None


def test_panoptic_segments_beside_instances_are_read_only_when_named(tmp_path):
    write(tmp_path, ONE_OUTLINE["coco"] | ONE_OUTLINE["coco-panoptic"])
    assert read(tmp_path)[0].format == "coco"
    assert read(tmp_path / "panoptic.json")[1]["1"].entities[0].mask
