"""Backs up a whole graph into one zip file of Parquet tables, and restores it. Both work on either engine."""

import zipfile
from dataclasses import replace
from pathlib import Path

import msgspec
import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import ADDED_COLUMNS, DECISIONS, FORMAT_VERSION, HYPERNYMS, TABLES, Dataset, Load
from sceneprobe.graphdb.dump import dump_all
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.graphdb.scratch import scratch_folder
from sceneprobe.storage import check_version, replacing, sole_writer
from sceneprobe.workspace import Workspace

MANIFEST = "sceneprobe-backup.json"
# A backup that unpacks to more than this many times its size is refused. Parquet is compressed already, so a real
# backup hardly grows when it is unpacked.
MAX_EXPANSION = 50


class Version(msgspec.Struct):
    """The one field of a manifest that is read first, since a newer format may have changed the others."""

    version: int


class Manifest(Version):
    workspace: str  # the folder of the workspace that made the backup; the data sets' relative paths start from there
    datasets: list[Dataset]  # the first data set's tables are in the folder "0" of the archive, and so on


def backup(path: str | Path, *, workspace: Workspace | None = None) -> list[Dataset]:
    """Write the graph to `path`, with all that people and models have added. Images and exams are not included."""
    workspace, path = workspace or Workspace(), Path(path).expanduser()
    if path.exists() and not _is_backup(path):
        raise SceneprobeError(f"{path} exists and is not a backup. Name a new file.")
    with open_graph(workspace) as graph, sole_writer(path), scratch_folder() as folder:
        datasets = [load.dataset for load in dump_all(graph, graph.datasets(), folder)]
        graph.read("graph/decisions").sort("id").write_parquet(folder / "decisions.parquet")
        hypernyms = graph.read("graph/hypernyms").filter(pl.col("datasets").is_null())
        hypernyms.sort("subject", "object").write_parquet(folder / "hypernyms.parquet")
        with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(MANIFEST, msgspec.json.encode(Manifest(FORMAT_VERSION, str(workspace.folder), datasets)))
            for name in _members(len(datasets)):
                archive.write(folder / name, name)
    return datasets


def restore(path: str | Path, *, replace: bool = False, workspace: Workspace | None = None) -> list[Dataset]:
    """Replace the graph's content with a backup's, in one commit, and return the restored data sets.

    A graph that is not empty is only overwritten with `replace`. Decisions that were made after the backup are kept,
    and applied to the restored data.
    """
    workspace, path = workspace or Workspace(), Path(path).expanduser()
    with open_graph(workspace, write=True) as graph, scratch_folder() as folder:
        if (stored := graph.datasets()) and not replace:
            names = ", ".join(dataset.name for dataset in stored)
            raise SceneprobeError(f"The graph is not empty: it has {names}. To lose those, add --replace.")
        manifest = _unpack(path, folder)
        datasets = [_located(dataset, Path(manifest.workspace), workspace) for dataset in manifest.datasets]
        saved = pl.read_parquet(folder / "decisions.parquet")
        later = graph.read("graph/decisions").join(saved, on="id", how="anti").with_columns(applied=pl.lit(""))
        loads = [Load(dataset, folder / str(number)) for number, dataset in enumerate(datasets)]
        graph.change(stored, loads, pl.read_parquet(folder / "hypernyms.parquet"), pl.concat([saved, later]))
    sync_decisions(workspace)
    return datasets


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


def _members(datasets: int) -> dict[str, pl.Schema]:
    """The names of the tables in a backup of this many data sets, each with its schema."""
    tables = {f"{number}/{table}.parquet": schema for number in range(datasets) for table, schema in TABLES.items()}
    return tables | {"decisions.parquet": DECISIONS, "hypernyms.parquet": HYPERNYMS}


def _unpack(path: Path, folder: Path) -> Manifest:
    """Extract and validate a backup's tables. Those of an older format get the newer columns, filled with nulls."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_EXPANSION * path.stat().st_size:
                raise ValueError(f"it unpacks to more than {MAX_EXPANSION} times its size")
            check_version(msgspec.json.decode(archive.read(MANIFEST), type=Version).version, FORMAT_VERSION, path)
            manifest = msgspec.json.decode(archive.read(MANIFEST), type=Manifest)
            for name, schema in _members(len(manifest.datasets)).items():
                file = Path(archive.extract(name, folder))
                if manifest.version < FORMAT_VERSION and (added := ADDED_COLUMNS.get(file.stem)):
                    nulls = {column: pl.lit(None, kind) for column, kind in added.items()}
                    pl.read_parquet(file, glob=False).with_columns(**nulls).write_parquet(file)
                if pl.read_parquet_schema(file) != schema:
                    raise ValueError(f"{name} has other columns")
    except (zipfile.BadZipFile, KeyError, ValueError, pl.exceptions.PolarsError, msgspec.DecodeError) as error:
        raise SceneprobeError(f"{path} is damaged, or is not a Sceneprobe backup: {error}.") from error
    return manifest


def _located(dataset: Dataset, old: Path, workspace: Workspace) -> Dataset:
    """Point the data set at its image folder, which may be relative to the `old` workspace that made the backup.

    The path is changed only if it leads nowhere from the present workspace, and the folder exists in the old one.
    """
    if dataset.images is None or (workspace.folder / dataset.images).exists() or not (old / dataset.images).exists():
        return dataset
    return replace(dataset, images=workspace.portable(old / dataset.images))
