"""Reads captions: COCO's, Visual Genome's region descriptions, or a table with the columns image and caption.

The texts are only collected here. sources/captions.py parses them into phrases.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import msgspec
from msgspec import Raw

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import header_of, rows_of
from sceneprobe.scenes.formats.detection import coco
from sceneprobe.scenes.formats.format import DraftScene, Format, Id, ImageEntry
from sceneprobe.scenes.formats.graphs import visual_genome
from sceneprobe.scenes.scene import Source


class Caption(msgspec.Struct, gc=False):
    image_id: Id
    caption: str


class Region(msgspec.Struct, gc=False):
    phrase: str


class Regions(msgspec.Struct, gc=False):
    regions: list[Region]


def recognises(file: InputFile) -> bool:
    return coco.has_captions(file) or _has_regions(file) or {"image", "caption"} <= set(header_of(file).columns)


def _has_regions(file: InputFile) -> bool:
    return "phrase" in visual_genome.first_region(file)


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    for file in files:
        if coco.has_captions(file):
            yield from _coco_entries(file, source)
        elif _has_regions(file):
            for image, _, item in visual_genome.headings(file):
                yield ImageEntry(image, file, partial(_regions, file, item, image))
        else:
            yield from _table_entries(file)


def _draft(captions: list[str], width: int | None = None, height: int | None = None) -> DraftScene:
    return DraftScene("", [], [], width, height, captions=captions)


def _regions(file: InputFile, item: Raw, image: str) -> DraftScene:
    return _draft([region.phrase for region in file.record(item, Regions, f"image {image}").regions])


def _coco_entries(file: InputFile, source: Source) -> Iterator[ImageEntry]:
    captions = defaultdict(list)
    for each in file.member("annotations", list[Caption]):
        captions[str(each.image_id)].append(each.caption)
    for id, image in coco.by_id(file, "images", coco.CocoImage).items():
        yield ImageEntry(image.reference, file, partial(_draft, captions.pop(id, []), *image.size))
    if captions:
        source.notes["skipped captions of an image that is not listed"] += sum(map(len, captions.values()))


def _table_entries(file: InputFile) -> Iterator[ImageEntry]:
    captions: dict[str, list[str]] = defaultdict(list)
    for row in rows_of(file):
        if row["caption"] and not row["image"]:
            raise row.error("no image. Name it in every row.")
        if row["caption"]:
            captions[row["image"]] += row["caption"].splitlines()
    return (ImageEntry(image, file, partial(_draft, texts)) for image, texts in captions.items())


CAPTIONS = Format("captions", recognises, read, is_secondary=True)
