"""Exports the graph as CSV files for `neo4j-admin database import`, which fills a new server faster than queries do."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import ENDS, FORMAT_VERSION, ID_RANGE, PHRASE_TABLES, Change, Load, id_columns
from sceneprobe.graphdb.dump import dump_all
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.graphdb.scratch import scratch_folder
from sceneprobe.scenes.tables import SLOTS
from sceneprobe.storage import scratch_in
from sceneprobe.workspace import Workspace

ARGUMENTS = "arguments.txt"

_TYPES = {pl.Int64: "long", pl.Float64: "double", pl.Boolean: "boolean", pl.List: "string[]"}

Table = tuple[str, pl.LazyFrame]  # the importer's option, such as "nodes=Image", and the rows


def write_bulk_files(folder: str | Path, *, workspace: Workspace | None = None) -> Path:
    """Write the whole graph into a new folder, and return the file of arguments for `neo4j-admin`."""
    folder = Path(folder).expanduser().resolve()
    if folder.exists() and any(folder.iterdir()):
        raise SceneprobeError(f"{folder} is not empty. Name a new folder.")
    with open_graph(workspace) as graph, scratch_folder() as scratch:
        loads = dump_all(graph, graph.datasets(), scratch)
        change = Change([], loads, graph.read("graph/hypernyms"), graph.read("graph/decisions"))
        folder.parent.mkdir(parents=True, exist_ok=True)
        with scratch_in(folder.parent) as drafts:
            _write(change, drafts / folder.name).replace(folder)
    return folder / ARGUMENTS


def _write(change: Change, folder: Path) -> Path:
    folder.mkdir()
    arguments = ["neo4j", "--id-type=integer", "--multiline-fields=true", "--array-delimiter=;"]
    for number, (option, rows) in enumerate(_tables(change)):
        name = f"{number}-{option.split('=')[1].split(':')[0].lower()}.csv"
        _typed(rows).sink_csv(folder / name)
        arguments.append(f"--{option}={name}")
    (folder / ARGUMENTS).write_text("\n".join(arguments) + "\n")
    return folder


def _tables(change: Change) -> Iterator[Table]:
    """Every table of nodes and edges. The importer needs an integer id for each node, so concepts are numbered."""
    concepts = change.concepts()
    # `pending` makes the first command that opens the graph build its indexes.
    yield "nodes=Sceneprobe", pl.LazyFrame({"version": [FORMAT_VERSION], "generation": [0], "pending": [True]})
    yield "nodes=Decision", change.decisions.lazy().rename({"id": "uuid"})
    yield "nodes=Concept:SceneprobeOwned", _nodes(concepts.to_frame().lazy(), "Concept", pl.int_range(pl.len()))
    yield _edges("IS_A", change.hypernyms.lazy(), ("Concept", "Concept"), concepts)
    for load in change.loads:
        yield from _dataset_tables(load, concepts)


def _dataset_tables(load: Load, concepts: pl.Series) -> Iterator[Table]:
    def scan(table: str) -> pl.LazyFrame:
        return load.scan(table).with_columns(pl.col(id_columns(table)) + load.dataset.first_id)

    own = pl.lit(load.dataset.first_id // ID_RANGE)
    image = pl.col("id") - pl.col("id") % SLOTS
    yield "nodes=Dataset", _nodes(pl.LazyFrame([asdict(load.dataset)]), "Dataset", own)
    yield "nodes=Image", _nodes(scan("images"), "Image", pl.col("id"))
    yield "nodes=Entity", _nodes(scan("entities"), "Entity", pl.col("id"))
    yield _edges("CONTAINS", scan("images").select(subject=own, object="id"), ("Dataset", "Image"), concepts)
    yield _edges("DEPICTS", scan("entities").select(subject=image, object="id"), ("Image", "Entity"), concepts)
    yield _edges("INSTANCE_OF", scan("entities").select(subject="id", object="name"), ("Entity", "Concept"), concepts)
    yield _edges("COMPLETE_FOR", scan("complete").with_columns(subject=own), ("Dataset", "Concept"), concepts)
    yield _edges("COMPLETE_FOR", scan("declared"), ("Image", "Concept"), concepts)
    for table, label in PHRASE_TABLES.items():
        yield _edges(label, scan(table), ENDS[table], concepts)


def _nodes(rows: pl.LazyFrame, label: str, number: pl.Expr) -> pl.LazyFrame:
    return rows.with_columns(number.alias(f":ID({label})"))


def _edges(label: str, rows: pl.LazyFrame, ends: tuple[str, str], concepts: pl.Series) -> Table:
    """Replace the columns `subject` and `object` by the importer's start and end ids. `ends` are their node labels."""
    for column, role, end in zip(("subject", "object"), ("START", "END"), ends, strict=True):
        number = pl.col(column).cast(pl.Enum(concepts)).to_physical() if end == "Concept" else pl.col(column)
        rows = rows.with_columns(number.alias(f":{role}_ID({end})")).drop(column)
    return f"relationships={label}", rows


def _typed(rows: pl.LazyFrame) -> pl.LazyFrame:
    """Add each column's type to its name, as in `width:long`, which is how the importer learns the types."""
    columns = []
    for name, kind in rows.collect_schema().items():
        column = pl.col(name).list.join(";") if isinstance(kind, pl.List) else pl.col(name)
        columns.append(column if name[0] == ":" else column.alias(f"{name}:{_TYPES.get(type(kind), 'string')}"))
    return rows.select(columns)
