"""The examples that a question generator learns from, their split into train, validation and test, and their file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash
from PIL.Image import Image

from sceneprobe.exams.parquet import read_manifest, reading, write_with_manifest
from sceneprobe.exams.statement import View
from sceneprobe.exams.views import load_view

FORMAT_VERSION = 1


class Shown(NamedTuple):
    """An image file, and the crop of it that the generator sees."""

    path: str
    crop: tuple[int, int, int, int] | None = None
    size: tuple[int, int] | None = None  # the image size that the crop refers to, as the file may be a scaled copy

    def load(self) -> Image:
        return load_view(self.path, View(self.crop), self.size)


class Example(NamedTuple):
    """One question about an image, with its answer and the answer's category."""

    photo: str  # the photograph's name, which all of its crops and copies share
    shown: Shown
    question: str
    answer: str  # "" if nobody knows it yet: such a question is trained on, but never evaluated on
    category: str
    things: tuple[str, ...] = ()  # the nouns that are marked in the photograph

    @property
    def expected(self) -> str:
        """What the generator is given as the wanted answer: the answer, or the category's name if there is none."""
        return self.answer or self.category


_SHOWN = pa.struct([("path", pa.string()), ("crop", pa.list_(pa.int32())), ("size", pa.list_(pa.int32()))])
_TYPES = {"shown": _SHOWN, "things": pa.list_(pa.string())}
_SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in Example._fields])


def split_of(photo: str) -> str:
    """The split of a photograph: 20% "test", 16% "validation" and 64% "train", as in the paper.

    It depends only on the photograph's name, so a photograph never moves to another split.
    """
    place = xxhash.xxh3_64_intdigest(f"vqg {photo}".encode()) % 100
    return "test" if place < 20 else "validation" if place < 36 else "train"


def rows_in(split: str, examples: Iterable[Example]) -> list[int]:
    return [row for row, example in enumerate(examples) if split_of(example.photo) == split]


def write_examples(path: Path, examples: list[Example], features: np.ndarray) -> None:
    """Saves the examples with their image features, so that the model can be evaluated even if the images have
    moved.
    """
    table = pa.Table.from_pylist([example._asdict() for example in examples], _SCHEMA)
    table = table.append_column("features", pa.array(map(bytes, features.astype("<f2")), pa.binary()))
    write_with_manifest(path, table.schema, [table], {"version": FORMAT_VERSION})


def read_examples(path: Path) -> tuple[list[Example], np.ndarray]:
    read_manifest(path, FORMAT_VERSION)
    with reading(path):
        table = pq.read_table(path)
        features = np.frombuffer(b"".join(table["features"].to_pylist()), "<f2").reshape(len(table), -1)
    return [_example(**row) for row in table.drop_columns("features").to_pylist()], features.astype(np.float32)


def _example(shown: dict[str, Any], things: list[str], **texts: str) -> Example:
    crop, size = (shown[name] and tuple(shown[name]) for name in ("crop", "size"))
    return Example(shown=Shown(shown["path"], crop, size), things=tuple(things), **texts)
