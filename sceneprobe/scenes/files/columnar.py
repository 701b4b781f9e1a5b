"""Reads Parquet and Arrow files as Hugging Face's `datasets` writes them, a few rows at a time.

Such files often hold the images themselves. In the rows that `records_in` yields, an image is replaced by a file name,
and `embedded_images_in` yields its bytes under that name. A `ClassLabel` number is replaced by its class's name.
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
UNSAFE = re.compile(r"[^\w .,()+@-]|^\.|^$")  # matches what must not be in a file's name
# An image that is stored inside an annotation file: the relative path that it will be written to, and its bytes.
EmbeddedImage = tuple[str, bytes]


def is_columnar(file: InputFile) -> bool:
    return file.path.suffix.lower() in (".parquet", ".arrow")


def headings_in(file: InputFile) -> list[str]:
    with _opened(file) as (schema, _):
        return list(_headings(schema).values())


def records_in(file: InputFile) -> Iterator[dict[str, Any]]:
    return (record for record, _ in _rows(file))


def embedded_images_in(file: InputFile) -> Iterator[EmbeddedImage]:
    """Yields the images that the file holds. One that is in several rows is yielded once."""
    return (picture for _, embedded_images in _rows(file) for picture in embedded_images)


def has_embedded_images(file: InputFile) -> bool:
    return is_columnar(file) and next(embedded_images_in(file), None) is not None


def name_by_content(content: bytes) -> str:
    """A file name for an image that has none, made from a hash of its bytes."""
    return xxhash.xxh3_64_hexdigest(content) + (".png" if content.startswith(b"\x89PNG") else ".jpg")


def _rows(file: InputFile) -> Iterator[tuple[dict[str, Any], list[EmbeddedImage]]]:
    """Yields each row, with those of its images that no earlier row had."""
    names = EmbeddedImageNames(file)
    with _opened(file) as (schema, batches):
        headings, features = _headings(schema), _features(schema)
        labelled = [column for column in headings if '"ClassLabel"' in json.dumps(features.get(column))]
        image_fields = (field for field in schema if _is_image_type(field.type))
        image_column = next((field.name for field in image_fields if field.name in headings), None)
        for batch in batches:
            for row in batch.select(list(headings)).to_pylist():
                new: list[EmbeddedImage] = []
                for column in labelled:
                    row[column] = _with_class_names(row[column], features[column])
                if image_column:
                    row[image_column] = names.of(row[image_column], new)
                yield dict(zip(headings.values(), row.values(), strict=True)), new


class EmbeddedImageNames:
    """Gives a file's images distinct names. Each keeps its original name, if it has one that no other has taken."""

    def __init__(self, file: InputFile) -> None:
        stem, parent = file.path.stem, file.path.absolute().parent.name
        self._folder = f"{parent}-{stem}" if split_of(parent) and not split_of(stem) else stem
        self._contents: dict[str, str] = {}

    def of(self, cell: Any, new: list[EmbeddedImage]) -> str | list[Any] | None:
        """The name of the image in a cell, or the names if it holds a list.

        Images not seen before are added to `new`.
        """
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
    """Opens the file as its schema and its batches of rows, and turns Arrow's errors into errors for the user."""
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


def _is_image_type(kind: pa.DataType) -> bool:
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return _is_image_type(kind.value_type)
    return kind in (pa.binary(), pa.large_binary()) or (pa.types.is_struct(kind) and "bytes" in kind.names)


def _headings(schema: pa.Schema) -> dict[str, str]:
    """Maps the columns that are read to their headings.

    One column of images gets the heading "image". Any other columns of images, such as masks, are not read.
    """
    image_columns = [field.name for field in schema if _is_image_type(field.type)]
    if not image_columns:
        return {name: name for name in schema.names}
    shown = min(image_columns, key=lambda name: name.lower() not in ("image", "images", "img"))
    others = [name for name in schema.names if name not in image_columns and name.lower() != "image"]
    return {shown: "image"} | {name: name for name in others}


def _features(schema: pa.Schema) -> dict[str, Any]:
    """The description of each column that `datasets` stores in the schema. Empty for a file from another program."""
    try:
        return dict(json.loads((schema.metadata or {})[b"huggingface"])["info"]["features"])
    except (KeyError, TypeError, ValueError):
        return {}


def _with_class_names(value: Any, feature: Any) -> Any:
    """Replaces the `ClassLabel` numbers in a cell with their names, also inside lists and records.

    `datasets` describes a list as `[feature]` or as `{"feature": feature}`, and writes -1 for no label.
    """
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
