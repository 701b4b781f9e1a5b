"""Indexes a downloaded data set's annotations by image, so that a sample can be written in the original format."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import BinaryIO

import msgspec
from msgspec import Raw

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.graphs import visual_genome
from sceneprobe.scenes.image_files.folders import path_parts

VQA_LISTS = ("questions", "annotations")


@dataclass
class Document:
    """One JSON file that is to be written, with its records still undecoded."""

    opening: bytes = b"["  # the text before the records
    closing: bytes = b"]"
    keyed: bool = False  # the records are the values of a JSON object, under their images' ids
    records: dict[str, list[Raw]] = field(default_factory=lambda: defaultdict(list))

    def write(self, images: Iterable[str], target: BinaryIO) -> None:
        """Writes the file with the records of these images only."""
        target.write(self.opening)
        chosen = ((image, record) for image in images for record in self.records.get(image, ()))
        for number, (image, record) in enumerate(chosen):
            target.write((b",\n" if number else b"") + (msgspec.json.encode(image) + b":" if self.keyed else b""))
            target.write(record)
        target.write(self.closing)


@dataclass
class Contents:
    """What a data set's archives hold."""

    documents: dict[str, Document]  # by file name
    image_paths: dict[str, PurePosixPath]  # each image's path on the server, by the image's id


class ImageAddress(msgspec.Struct):
    url: str


class AboutImage(msgspec.Struct, gc=False):
    image_id: int


def _image_paths(files: list[InputFile]) -> dict[str, PurePosixPath]:
    """The path of each image, from Visual Genome's image_data.json."""
    # Only the folder's and the file's name are taken, so that a list can't send us to another host.
    return {
        image: PurePosixPath(*path_parts(file.record(item, ImageAddress, f"image {image}").url)[-2:])
        for file in filter(visual_genome.is_lookup, files)
        for image, _, item in visual_genome.headings(file)
    }


def _gqa(files: list[InputFile]) -> Contents:
    graphs = Document(b"{", b"}", keyed=True)
    graphs.records = {image: [graph] for file in files for image, graph in file.members.items()}
    listed = _image_paths(files)
    return Contents({"sceneGraphs.json": graphs}, {image: listed[image] for image in graphs.records if image in listed})


def _visual_genome(files: list[InputFile]) -> Contents:
    documents: dict[str, Document] = defaultdict(Document)
    for file in files:
        for image, _, item in visual_genome.headings(file):
            documents[file.path.name].records[image].append(item)
    return Contents(documents, _image_paths(files))


def _vqa(files: list[InputFile]) -> Contents:
    documents = {key: Document(b'{"%s":[' % key.encode(), b"]}") for key in VQA_LISTS}
    image_paths = {}
    for file, key in ((file, key) for file in files for key in VQA_LISTS if key in file.members):
        split = "".join(filter(str.isalnum, file.member("data_subtype", str)))
        for item in file.member(key, list[Raw]):
            image = str(file.decode(item, AboutImage, key).image_id)
            documents[key].records[image].append(item)
            if image not in image_paths:
                image_paths[image] = PurePosixPath(split, f"COCO_{split}_{image.zfill(12)}.jpg")
    return Contents({f"{key}.json": document for key, document in documents.items()}, image_paths)


CONTENTS: dict[str, Callable[[list[InputFile]], Contents]] = {"gqa": _gqa, "visual-genome": _visual_genome, "vqa": _vqa}
