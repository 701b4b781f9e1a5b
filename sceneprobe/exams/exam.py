"""Reads and writes an exam, which is one Parquet file in the workspace: `exams/NAME.parquet`.

Its rows are `Statement`s. Its *manifest*, a dict that describes the exam, is stored in the file's metadata.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import xxhash

from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.parquet import read_manifest, reading, write_with_manifest
from sceneprobe.exams.statement import SCHEMA, with_all_columns
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.storage import checked_name, sole_writer
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

# Version 2 has `edits` in a row's view. A release that ignored them would show the wrong pixels.
FORMAT_VERSION = 2


class Exam:
    """A stored exam, opened by its name. The rows of each group (a quartet) are next to each other in the file.

    Its `manifest` has these entries:

    - `kind`: capabilities, complexity, clean, chains, hard, or external for statements that came from a file.
    - `options`: the arguments of `build`.
    - `graph`: a fingerprint of the graph that it was built from.
    - `datasets`: for each data set's name, its format and its image folder.
    - `dropped`: for each category, how often each rule of `build` dropped a possible statement.
    - `statements`, `images` and `categories`: counts of what it holds.
    - `rules`: the version of the rules that built it.
    - `rows_hash`: a hash of its rows' ids and labels.
    - `pictures_hash`: a hash of its rows' ids and the digests of their image files.
    - `received`: present only if it was built from another workspace's export. It then keeps the sender's `rows_hash`,
      even if rejected rows were left out.

    In an exam of an earlier release, newer columns are null and newer entries are absent.
    """

    def __init__(self, name: str, workspace: Workspace | None = None) -> None:
        self.name = name
        self.workspace = workspace = workspace or Workspace()
        self.path = _path(name, workspace)
        if not self.path.exists():
            names = exam_names(workspace)
            advice = f"Found: {', '.join(names)}." if names else f"Make it with: sceneprobe build {name}"
            raise SceneprobeError(f'No exam "{name}" in {workspace.folder}. {advice}')
        self.manifest = read_manifest(self.path, FORMAT_VERSION)

    def __repr__(self) -> str:
        return f"<Exam {self.name!r}: {self.manifest['statements']:,} statements, {self.manifest['kind']}>"

    @property
    def is_from_graph(self) -> bool:
        """False for an exam that `build --from` made, whose images and annotations the graph may know nothing of."""
        return self.manifest["kind"] != "external" and "received" not in self.manifest

    def frame(self) -> "pd.DataFrame":
        """All rows as a pandas DataFrame, rejected ones included. docs/exports.md describes the columns."""
        return self.table().to_pandas()

    def table(self, columns: Sequence[str] = SCHEMA.names) -> pa.Table:
        """The rows, rejected ones included, with `image_path` made absolute."""
        with reading(self.path):
            if "image_path" not in columns:
                return pq.read_table(self.path, columns=list(columns), schema=SCHEMA)
            table = pq.read_table(self.path, columns=list({*columns, "dataset"}), schema=SCHEMA)
            return self.located(table).select(columns)

    def scan(self) -> "pl.LazyFrame":
        """A lazy polars query over the rows as they are stored, for work that should not load them all."""
        import polars as pl

        schema = pl.DataFrame(SCHEMA.empty_table()).schema
        older_views = pl.ScanCastOptions(missing_struct_fields="insert")
        return pl.scan_parquet(self.path, glob=False, schema=schema, missing_columns="insert", cast_options=older_views)

    def batches(self) -> Iterable[pa.Table]:
        """`table()` in pieces, for exams that don't fit in memory."""
        with reading(self.path), pq.ParquetFile(self.path) as file:
            for batch in file.iter_batches():
                yield self.located(with_all_columns(pa.Table.from_batches([batch])))

    def datasets(self) -> dict[str, Any]:
        """The manifest's entries for the data sets that the rows really use. The manifest lists all in the graph."""
        shown = set(self.scan().select("dataset").unique().collect()["dataset"])
        return {name: dataset for name, dataset in self.manifest["datasets"].items() if name in shown}

    def located(self, table: pa.Table) -> pa.Table:
        return located(table, self.manifest["datasets"], self.workspace)


def located(table: pa.Table, datasets: dict[str, Any], workspace: Workspace) -> pa.Table:
    """The rows with `image_path` made absolute. `datasets` is a manifest's entry of that name."""
    paths = table["image_path"]
    for name, dataset in datasets.items():
        if dataset["images"] is not None:
            joined = pc.binary_join_element_wise(str(workspace.folder / dataset["images"]), paths, "/")
            paths = pc.if_else(pc.equal(table["dataset"], name), joined, paths)
    return table.set_column(table.schema.get_field_index("image_path"), "image_path", paths)


def write_exam(
    name: str, tables: Iterable[pa.Table], manifest: dict[str, Any], workspace: Workspace, replace: bool = True
) -> Exam:
    """Writes the rows in `tables` as the exam `name`, adds their counts and hashes to `manifest`, and opens the exam.

    Each row's `image_path` must be relative to its data set's image folder, if the manifest gives it one. If `replace`
    is false, an existing exam that has runs is replaced only by the same statements on the same images.
    """
    manifest["version"] = FORMAT_VERSION
    tables = _counted(tables, manifest)
    if not replace:
        tables = _fitting_its_runs(tables, name, workspace)
    with sole_writer(_path(name, workspace), f'the exam "{name}"'):
        write_with_manifest(_path(name, workspace), SCHEMA, tables, manifest)
        return Exam(name, workspace)


def _fitting_its_runs(tables: Iterable[pa.Table], name: str, workspace: Workspace) -> Iterator[pa.Table]:
    """Passes the tables through, and raises at the end if the stored exam has runs and its rows differ from these."""
    runs = sorted(path.stem for path in (workspace.folder / "runs" / name).glob("*.parquet"))
    columns = ["id", "label", "digest"]
    try:
        old = Exam(name, workspace).table(columns) if runs else None
    except SceneprobeError:
        old = None  # The old exam is damaged or missing, so replacing it loses nothing.
    new = []
    for table in tables:
        new += [table.select(columns)] * (old is not None)
        yield table
    if old is not None and not pa.concat_tables(new).sort_by("id").equals(old.sort_by("id")):
        raise SceneprobeError(
            f'The exam "{name}" has runs ({", ".join(runs)}) that would not fit its new statements or pictures, so it '
            "is kept. Build under another name, or add --replace and score again: what is unchanged is not paid twice."
        )


def _counted(tables: Iterable[pa.Table], manifest: dict[str, Any]) -> Iterator[pa.Table]:
    """Passes the tables through, and after the last one adds their counts and hashes to `manifest`."""
    counts = Counter(dict.fromkeys(CATEGORIES, 0))
    images = set()
    digest, pictures = xxhash.xxh3_64(), xxhash.xxh3_64()
    for table in tables:
        lines = pc.binary_join_element_wise(table["id"], table["label"].cast(pa.string()), "")
        digest.update("".join(lines.to_pylist()).encode())
        files = pc.binary_join_element_wise(table["id"], table["digest"].fill_null(""), "")
        pictures.update("".join(files.to_pylist()).encode())
        counts.update({each["values"]: each["counts"] for each in table["category"].value_counts().to_pylist()})
        images.update(table["image"].unique().to_pylist())
        yield table
    manifest |= {"statements": counts.total(), "images": len(images), "categories": dict(+counts)}
    manifest |= {
        "rows_hash": manifest.get("received", {}).get("rows_hash") or digest.hexdigest(),
        "pictures_hash": pictures.hexdigest(),
    }


def open_exams(names: Names, workspace: Workspace) -> list[Exam]:
    if not names:
        raise SceneprobeError("Name at least one exam.")
    return [Exam(name, workspace) for name in dict.fromkeys(listed(names))]


def exam_names(workspace: Workspace) -> list[str]:
    return sorted(path.stem for path in (workspace.folder / "exams").glob("*.parquet"))


def _path(name: str, workspace: Workspace) -> Path:
    return workspace.folder / "exams" / f"{checked_name(name, 'an exam')}.parquet"
