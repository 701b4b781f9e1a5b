"""Lets an exam be built again from its export, on a machine that has no graph and no annotations.

A Parquet export holds the exam's rows with their images, and an `ExportManifest` in the file's metadata. An export to a
folder has the same in the file `EXAM_FILE`, with each image's path in the folder in place of its bytes. The exporters
call `export_metadata`, and `build --from` calls `build_from_export`.
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import FORMAT_VERSION as EXAM_VERSION
from sceneprobe.exams.exam import Exam, write_exam
from sceneprobe.exams.statement import SCHEMA, short_hash, with_all_columns
from sceneprobe.storage import check_version, digest_file, scratch_in
from sceneprobe.terminal import first_line
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 1
EXAM_FILE = "sceneprobe-exam.parquet"
EXPORT_MANIFEST_KEY = b"sceneprobe-passport"
ROWS_AT_ONCE = 100  # rows are read in small batches, since each holds its image
LISTINGS = (".jsonl", ".tsv")  # the files in which a folder lists its statements for another tool


class ExportManifest(msgspec.Struct):
    """What an export records about its exam, so that the receiver can check it and build the same exam."""

    version: int
    exam: str  # the exam's name in the sender's workspace
    manifest: dict[str, Any]  # the exam's own manifest, without the paths of the sender's image folders
    statements_hash: str  # a hash of the exported rows, to tell whether someone has changed them since
    files: dict[str, str]  # for an export to a folder: the hash of each of its files, by relative path


def export_metadata(exam: Exam, rows: Iterable[pl.DataFrame], folder: Path | None = None) -> dict[bytes, bytes]:
    """The Parquet metadata for an export of `rows`. `folder` holds the export's other files, if it has any."""
    datasets = {name: dataset | {"images": None} for name, dataset in exam.datasets().items()}
    manifest = {key: value for key, value in exam.manifest.items() if key != "holds_file"} | {"datasets": datasets}
    paths = sorted(path for path in folder.rglob("*") if path.is_file()) if folder else []
    files = {path.relative_to(folder or "").as_posix(): digest_file(path) for path in paths}
    export_manifest = ExportManifest(FORMAT_VERSION, exam.name, manifest, _statements_hash(rows), files)
    return {EXPORT_MANIFEST_KEY: msgspec.json.encode(export_manifest)}


def exam_file_of(path: Path) -> Path | None:
    """The Parquet file that holds the exported exam, or None if `path` is not part of an export.

    `path` may be a Parquet export, an export's folder, one of its subfolders, or an unchanged JSON Lines or TSV file in
    it.
    """
    if path.is_file():
        with path.open("rb") as file:
            if file.read(4) == b"PAR1":
                return path
    for folder in (path, *path.parents[:3]):
        if (found := folder / EXAM_FILE).is_file():
            inside, export_manifest = path.relative_to(folder).as_posix(), _export_manifest(found)
            files = export_manifest.files if export_manifest else {}
            is_part = path.is_dir() and any(name.startswith(f"{inside}/") for name in files)
            # A file of statements that someone has edited no longer counts as the export, so that their edits are read.
            is_listing = path.suffix in LISTINGS and inside in files and files[inside] == digest_file(path)
            return found if folder == path or is_part or is_listing else None
    return None


def build_from_export(name: str, file: Path, workspace: Workspace, replace: bool) -> Exam:
    """Makes an exam from the export in `file`, and copies its images into the workspace.

    The result is the same exam as the sender's, with the same kind and hash. If the rows were changed on the way, or
    the export has no `ExportManifest`, the result is an exam of the kind "external" instead.
    """
    export_manifest, home = _export_manifest(file), workspace.folder / "images"
    home.mkdir(parents=True, exist_ok=True)
    with scratch_in(home) as scratch:
        (pictures := scratch / "pictures").mkdir()
        rows = pl.concat(_unpacked(file, export_manifest, pictures))
        folder = home / short_hash(" ".join(sorted(path.name for path in pictures.iterdir())))
        folder.mkdir(exist_ok=True)
        for picture in pictures.iterdir():
            picture.replace(folder / picture.name)
    manifest: dict[str, Any] = {"kind": "external", "options": {"from": file.name}, "graph": None, "dropped": {}}
    datasets = {}
    if export_manifest and export_manifest.statements_hash == _statements_hash([rows]):
        received = {"exam": export_manifest.exam, "rows_hash": export_manifest.manifest.get("rows_hash")}
        manifest = export_manifest.manifest | {"received": received}
        datasets = {key: each | {"images": workspace.portable(folder)} for key, each in manifest["datasets"].items()}
    has_folder = pl.col("dataset").is_in(list(datasets)).fill_null(False)
    path = pl.when(has_folder).then("image_path").otherwise(pl.lit(f"{folder}/") + pl.col("image_path"))
    table = rows.with_columns(image_path=path).to_arrow().cast(SCHEMA)
    return write_exam(name, [table], manifest | {"datasets": datasets}, workspace, replace)


def _unpacked(file: Path, export_manifest: ExportManifest | None, pictures: Path) -> Iterator[pl.DataFrame]:
    """Yields the rows in batches, and writes their images to the folder `pictures`.

    Each row's `image_path` becomes the name of its file there. That file is already edited, cropped and mirrored, so
    the row's view is marked as `applied`.
    """
    copied: dict[str, str] = {}
    for batch in _batches(file):
        names = []
        for image in batch["image"].to_pylist():
            if image and image["bytes"] is None and image["path"] not in copied:
                copied[image["path"]] = _stored(_checked_content(file.parent, image["path"], export_manifest), pictures)
            names.append(
                image and (copied[image["path"]] if image["bytes"] is None else _stored(image["bytes"], pictures))
            )
        table = batch.drop_columns("image").rename_columns({"image_key": "image"})
        table = table.select([name for name in table.column_names if name in SCHEMA.names and name != "image_path"])
        rows = pl.DataFrame(with_all_columns(table)).with_columns(image_path=pl.Series(names, dtype=pl.String))
        view = pl.col("view").struct
        applied = pl.struct(view["crop"], view["mirror"].fill_null(False), view["edits"], applied=pl.lit("all"))
        is_original = pl.col("view").is_null() & (pl.col("image_path").str.split(".").list.first() == pl.col("digest"))
        yield rows.with_columns(
            view=pl.when(is_original | pl.col("image_path").is_null()).then("view").otherwise(applied)
        )


def _batches(file: Path) -> Iterator[pa.Table]:
    """Yields the rows of an exported Parquet file, after checking that it has an export's columns."""
    try:
        with pq.ParquetFile(file) as parquet:
            if missing := {"image", "image_key", "id", "group", "text", "label"} - set(parquet.schema_arrow.names):
                raise SceneprobeError(
                    f'{file} has no column "{min(missing)}", so it is not an export of Sceneprobe. Give other '
                    "statements as JSON Lines, with image_path, text and label."
                )
            if not parquet.metadata.num_rows:
                raise SceneprobeError(f"{file} holds no statement.")
            yield from (pa.Table.from_batches([batch]) for batch in parquet.iter_batches(ROWS_AT_ONCE))
    except (pa.ArrowException, OSError) as error:
        raise _damaged(file, error) from error


def _checked_content(folder: Path, path: str, export_manifest: ExportManifest | None) -> bytes:
    """The bytes of an image in an export's folder. Raises an error if the file is missing or was changed."""
    image = folder / path
    if not (image.is_file() and image.resolve().is_relative_to(folder.resolve())):
        raise SceneprobeError(f"{image} is missing from the export. Copy the whole folder again.")
    content = image.read_bytes()
    if export_manifest and export_manifest.files.get(path) != xxhash.xxh3_128_hexdigest(content):
        raise SceneprobeError(f"{image} was changed since it was exported. Copy the whole folder again.")
    return content


def _stored(content: bytes, pictures: Path) -> str:
    """Writes the image to `pictures` with the hash of its content as its name, and returns that file name."""
    name = xxhash.xxh3_128_hexdigest(content) + (".png" if content.startswith(b"\x89PNG") else ".jpg")
    if not (pictures / name).exists():
        (pictures / name).write_bytes(content)
    return name


def _export_manifest(file: Path) -> ExportManifest | None:
    """The file's `ExportManifest`. None if an earlier release wrote the file, or another tool has rewritten it."""
    try:
        if (stored := (pq.read_metadata(file).metadata or {}).get(EXPORT_MANIFEST_KEY)) is None:
            return None
        check_version(json.loads(stored)["version"], FORMAT_VERSION, file)
        export_manifest = msgspec.json.decode(stored, type=ExportManifest)
        check_version(export_manifest.manifest["version"], EXAM_VERSION, file)
    except (pa.ArrowException, OSError, ValueError, KeyError, msgspec.DecodeError) as error:
        raise _damaged(file, error) from error
    return export_manifest


def _damaged(file: Path, error: Exception) -> SceneprobeError:
    return SceneprobeError(f"{file} is damaged or cut short: {first_line(error)} Copy it again.")


def _statements_hash(parts: Iterable[pl.DataFrame]) -> str:
    digest = xxhash.xxh3_64()
    for rows in parts:
        lines = rows.select(pl.concat_str("id", "group", "label", "text", pl.lit("\n"), ignore_nulls=True))
        digest.update("".join(lines.to_series()).encode())
    return digest.hexdigest()
