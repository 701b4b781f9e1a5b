"""Parquet and Arrow files as Hugging Face's `datasets` writes them. They are read a few rows at a time.

A row's image is given as a name, under which `embedded_images_in` yields its bytes.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.image_files.folders import folded, is_image, split_of

ROWS_AT_ONCE = 32
BUFFER_BYTES = 1 << 20
UNSAFE = re.compile(r"[^\w .,()+@-]|^\.|^$")  # in a file's name
EmbeddedImage = tuple[str, bytes]  # a relative path, and the content of the file


def is_columnar(file: InputFile) -> bool:
    return file.path.suffix.lower() in (".parquet", ".arrow")


def headings_in(file: InputFile) -> list[str]:
    with _opened(file) as (schema, _):
        return list(_headings(schema).values())


def records_in(file: InputFile) -> Iterator[dict[str, Any]]:
    return (record for record, _ in _rows(file))


def embedded_images_in(file: InputFile) -> Iterator[EmbeddedImage]:
    """Each different picture once."""
    return (picture for _, embedded_images in _rows(file) for picture in embedded_images)


def has_embedded_images(file: InputFile) -> bool:
    return is_columnar(file) and next(embedded_images_in(file), None) is not None


def name_by_content(content: bytes) -> str:
    """A file name for a picture that has none."""
    return xxhash.xxh3_64_hexdigest(content) + (".png" if content.startswith(b"\x89PNG") else ".jpg")


def _rows(file: InputFile) -> Iterator[tuple[dict[str, Any], list[EmbeddedImage]]]:
    """Each row, with those of its pictures that no earlier row had."""
    names = EmbeddedImageNames(file)
    with _opened(file) as (schema, batches):
        headings, features = _headings(schema), _features(schema)
        labelled = [column for column in headings if '"ClassLabel"' in json.dumps(features.get(column))]
        pictured = next((field.name for field in schema if _is_picture(field.type) and field.name in headings), None)
        for batch in batches:
            for row in batch.select(list(headings)).to_pylist():
                new: list[EmbeddedImage] = []
                for column in labelled:
                    row[column] = _with_class_names(row[column], features[column])
                if pictured:
                    row[pictured] = names.of(row[pictured], new)
                yield dict(zip(headings.values(), row.values(), strict=True)), new


class EmbeddedImageNames:
    """Names a file's pictures after their original paths, which need be neither present nor distinct."""

    def __init__(self, file: InputFile) -> None:
        stem, parent = file.path.stem, file.path.absolute().parent.name
        self._folder = f"{parent}-{stem}" if split_of(parent) and not split_of(stem) else stem
        self._contents: dict[str, str] = {}

    def of(self, cell: Any, new: list[EmbeddedImage]) -> str | list[Any] | None:
        """Adds to `new` the pictures that are named for the first time."""
        if isinstance(cell, list):
            return [self.of(each, new) for each in cell]
        content, path = (cell["bytes"], cell.get("path")) if isinstance(cell, dict) else (cell, None)
        if not content:
            return path
        by_content = name_by_content(content)
        name = UNSAFE.sub("_", path.replace("\\", "/").rpartition("/")[2][-80:]) if path else by_content
        name += "" if is_image(name) else by_content[-4:]
        if self._contents.get(key := folded(name), by_content) != by_content:
            stem, _, suffix = name.rpartition(".")
            key = folded(name := f"{stem}~{by_content[:-4]}.{suffix}")
        if key not in self._contents:
            self._contents[key] = by_content
            new.append((f"{self._folder}/{name}", content))
        return f"{self._folder}/{name}"


@contextmanager
def _opened(file: InputFile) -> Iterator[tuple[pa.Schema, Iterator[pa.RecordBatch]]]:
    try:
        with pa.BufferReader(file.content()) if file.archive else pa.OSFile(str(file.path)) as stream:
            if file.path.suffix.lower() == ".arrow":
                reader = pa.ipc.open_stream(stream)
                yield reader.schema, iter(reader)
            else:
                parquet = pq.ParquetFile(stream, buffer_size=BUFFER_BYTES, pre_buffer=False)
                groups = ([number] for number in range(parquet.num_row_groups))
                batches = (parquet.iter_batches(ROWS_AT_ONCE, group, use_threads=False) for group in groups)
                yield parquet.schema_arrow, (batch for own in batches for batch in own)
    except (pa.ArrowException, OSError) as error:
        if file.head().startswith("version https://git-lfs"):
            raise file.error("only a Git LFS pointer to the data. Fetch it with: git lfs pull") from None
        raise file.error(f"cut short or damaged ({' '.join(str(error).split())[:200]}).") from None


def _is_picture(kind: pa.DataType) -> bool:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _is_picture(kind.value_type)
    return kind in (pa.binary(), pa.large_binary()) or (pa.types.is_struct(kind) and "bytes" in kind.names)


def _headings(schema: pa.Schema) -> dict[str, str]:
    """By column. One column of pictures is called "image", and any others, such as masks, are not read."""
    pictured = [field.name for field in schema if _is_picture(field.type)]
    if not pictured:
        return {name: name for name in schema.names}
    shown = min(pictured, key=lambda name: name.lower() not in ("image", "images", "img"))
    return {shown: "image"} | {name: name for name in schema.names if name not in pictured and name.lower() != "image"}


def _features(schema: pa.Schema) -> dict[str, Any]:
    try:
        return dict(json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}


def _with_class_names(value: Any, feature: Any) -> Any:
    """`datasets` describes a list as `[feature]` or as `{"feature": feature}`, and writes -1 for no label."""
    if isinstance(feature, list) and feature:
        return _with_class_names(value, feature[0])
    if not isinstance(feature, dict):
        return value
    if "_type" in feature and "feature" in feature:
        return _with_class_names(value, feature["feature"])
    if isinstance(value, list):
        return [_with_class_names(each, feature) for each in value]
    if isinstance(value, dict):
        return {key: _with_class_names(each, feature.get(key)) for key, each in value.items()}
    if feature.get("_type") == "ClassLabel" and isinstance(value, int) and (names := feature.get("names")):
        return names[value] if 0 <= value < len(names) else None
    return value
