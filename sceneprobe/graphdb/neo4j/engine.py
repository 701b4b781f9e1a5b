"""`Graph` for a Neo4j server.

Neo4j gives a series of reads no consistent snapshot. So every write increments a counter on the server, the
*generation*. A reader notes it when it opens the graph, and raises `GraphBusy` if it has changed by the end of a read.
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import islice
from typing import Any

import polars as pl
from neo4j.exceptions import DriverError, Neo4jError
from neo4j.graph import Node, Path, Relationship

from sceneprobe.cypher import query_text
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import FORMAT_VERSION, Change
from sceneprobe.graphdb.graph import Graph, GraphBusy, Rows, Step
from sceneprobe.graphdb.interruption import run_interruptibly
from sceneprobe.graphdb.ladybug.store import Store
from sceneprobe.graphdb.neo4j.connection import Connection, cause_of, connect
from sceneprobe.graphdb.neo4j.loader import load_change
from sceneprobe.graphdb.neo4j.writer import Writer, timed_out, writing
from sceneprobe.storage import check_version
from sceneprobe.workspace import Workspace


@contextmanager
def open_neo4j(workspace: Workspace, write: bool) -> Iterator[Graph]:
    with connect(workspace.graph) as connection, ExitStack() as stack:
        state = connection.state()
        check_version(state.get("version", 0), FORMAT_VERSION, f"The graph at {connection.address}")
        if write:
            yield Neo4jGraph(connection, stack.enter_context(writing(connection)), None)
            return
        if state.get("pending"):
            # A load is unfinished. If its writer is still alive, this raises GraphBusy. If it died, becoming the writer
            # cleans up what it left.
            with writing(connection):
                state = connection.state()
        yield Neo4jGraph(connection, None, state.get("generation"))


class Neo4jGraph(Graph):
    def __init__(self, connection: Connection, writer: Writer | None, generation: int | None) -> None:
        self._connection = connection
        self._writer = writer
        self._generation = generation
        self._schemas: dict[str, pl.Schema] = {}

    def read(self, name: str, /, **parameters: Any) -> pl.DataFrame:
        text = query_text(name)
        if name not in self._schemas:
            # Neo4j's results have no column types. To get the same types as on the embedded engine, the query is first
            # run on an empty Ladybug graph in memory.
            self._schemas[name] = _empty_store().frame(text, parameters).schema
        schema = self._schemas[name]
        rows = self._rows(text, parameters, schema.names())
        columns = zip(*rows, strict=True) if rows else [()] * len(schema)
        return pl.DataFrame(
            [pl.Series(key, list(column), kind) for (key, kind), column in zip(schema.items(), columns, strict=True)]
        )

    def run_guarded(self, text: str, seconds: float, limit: int, only: Sequence[str] = ()) -> Rows:
        mark = uuid.uuid4().hex

        def run() -> Rows:
            with (
                self._connection.session() as session,
                session.begin_transaction(timeout=seconds, metadata={"query": mark}) as transaction,
            ):
                result = transaction.run(text)
                rows = Rows(list(result.keys()), [_plain(list(row), only) for row in islice(result, limit)])
                transaction.rollback()
            return rows

        def terminate() -> None:
            for (id,) in self._connection.values(query_text("neo4j/user_query"), {"mark": mark}):
                self._connection.values(query_text("neo4j/terminate"), {"id": id})

        with self._unchanged():
            try:
                return run_interruptibly(run, terminate)
            except Neo4jError as error:
                if timed_out(error):
                    raise TimeoutError from None
                raise SceneprobeError(f"The query failed: {cause_of(error)}") from None

    @contextmanager
    def ignoring_edits(self) -> Iterator[None]:
        self._generation = None
        try:
            yield
        finally:
            self._generation = self._connection.state().get("generation")

    def _rows(self, text: str, parameters: dict[str, Any], columns: list[str]) -> list[list[Any]]:
        """Run one of our own read queries, and check that the graph has not changed since it was opened."""
        if all(column.isidentifier() for column in columns):
            # The Python driver is slow for each record, so the query is wrapped in one that returns all rows as a
            # single record. If that fails, as it does when they don't fit in the server's memory, the plain query is
            # run.
            row = ", ".join(f"`{column}`" for column in columns)
            gathered = (
                query_text("neo4j/rows_as_one_record").replace("$row", row).replace("$query", text.rstrip().rstrip(";"))
            )
            with suppress(Neo4jError, DriverError):
                ((rows, generation),) = self._connection.reader.run(gathered, parameters).values()
                self._check(generation)
                return list(rows)
        with self._unchanged():
            return self._connection.values(text, parameters)

    @contextmanager
    def _unchanged(self) -> Iterator[None]:
        """After the block, raise `GraphBusy` if the graph has changed, in place of any error from the block."""
        try:
            yield
        finally:
            self._check(self._connection.state().get("generation"))

    def _check(self, generation: int | None) -> None:
        """Raise `GraphBusy` if someone has written since this reader opened the graph."""
        if self._writer is None and self._generation not in (None, generation):
            raise GraphBusy("The graph changed while it was being read. Run the command again.")

    def _write(self, steps: list[Step]) -> None:
        self._checked_writer().commit(steps)

    def _apply(self, change: Change) -> None:
        writer = self._checked_writer()
        try:
            load_change(writer, change, self.read("graph/hypernyms"))
        except (Neo4jError, OSError):
            # Remove the partly loaded data. If that fails too, the next command to open the graph does it.
            with suppress(Neo4jError, DriverError):
                writer.delete_drafts()
            raise

    def _checked_writer(self) -> Writer:
        if self._writer is None:
            raise ValueError("The graph was opened for reading.")
        return self._writer


@cache
def _empty_store() -> Store:
    return Store()


def _plain(value: Any, only: Sequence[str]) -> Any:
    """Convert the driver's nodes, relationships and paths to the dicts of `graph.Rows`."""
    if isinstance(value, list):
        return [_plain(item, only) for item in value]
    if isinstance(value, dict):
        return {name: _plain(item, only) for name, item in value.items()}
    if isinstance(value, Path):
        return {"nodes": _plain(list(value.nodes), only), "relationships": _plain(list(value.relationships), only)}
    if isinstance(value, Node | Relationship):
        label = min(value.labels, default="") if isinstance(value, Node) else value.type
        return {"_label": label} | {name: value[name] for name in only or sorted(value) if name in value}
    return value
