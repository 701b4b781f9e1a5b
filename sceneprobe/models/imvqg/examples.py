"""What the model learns from, and its split by photograph."""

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
    """A file, and the part of it that is looked at."""

    path: str
    crop: tuple[int, int, int, int] | None = None
    size: tuple[int, int] | None = None  # that the crop refers to: the file may be a scaled copy

    def load(self) -> Image:
        return load_view(self.path, View(self.crop), self.size)


class Example(NamedTuple):
    photo: str  # the same for every crop and copy of a photograph
    shown: Shown
    question: str
    answer: str  # empty where nobody knows it yet: such a question is learned from, and never evaluated on
    category: str
    things: tuple[str, ...] = ()  # the nouns that are marked in the photograph

    @property
    def expected(self) -> str:
        """The answer, or else its category's name: with nothing in its place, z could not tell categories apart."""
        return self.answer or self.category


_SHOWN = pa.struct([("path", pa.string()), ("crop", pa.list_(pa.int32())), ("size", pa.list_(pa.int32()))])
_TYPES = {"shown": _SHOWN, "things": pa.list_(pa.string())}
_SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in Example._fields])


def split_of(photo: str) -> str:
    """A fifth for testing, and the rest 80 to 20 as in the paper. No seed: a photograph never changes sides."""
    place = xxhash.xxh3_64_intdigest(f"vqg {photo}".encode()) % 100
    return "test" if place < 20 else "validation" if place < 36 else "train"


def rows_in(split: str, examples: Iterable[Example]) -> list[int]:
    return [row for row, example in enumerate(examples) if split_of(example.photo) == split]


def write_examples(path: Path, examples: list[Example], features: np.ndarray) -> None:
    """With their images' features, so that a model can be evaluated wherever the images have gone."""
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
