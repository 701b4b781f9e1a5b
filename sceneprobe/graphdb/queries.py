"""Runs users' own Cypher queries, read-only and with limits on time and rows, and lists the example queries."""

import os
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.graph import Graph, Rows
from sceneprobe.graphdb.guard import MAX_CHARACTERS, guarded
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd

SECONDS = 30.0  # a query's default time limit
ROWS = 100_000  # the default limit on the rows that a query may return


class Recipe(NamedTuple):
    """An example query from cypher/recipes/."""

    title: str
    cypher: str


def query(
    cypher: str | Path, *, seconds: float = SECONDS, limit: int = ROWS, workspace: Workspace | None = None
) -> "pd.DataFrame":
    """Run a read-only Cypher query, which is given as text or as a file's path.

    It fails if it takes longer than `seconds` or returns more than `limit` rows. A node or a relationship comes back as
    a dict of its properties, with its label under `_label`.
    """
    import pandas as pd

    rows = query_rows(cypher, seconds=seconds, limit=limit, workspace=workspace)
    # Left to pandas, a null among integers would turn them into floats.
    frame = pd.DataFrame(rows.values, columns=rows.columns, dtype=object)
    return frame.convert_dtypes()


def query_rows(cypher: str | Path, *, seconds: float, limit: int, workspace: Workspace | None) -> Rows:
    text = guarded(query_source(cypher))
    with open_graph(workspace) as graph:
        return run_limited(graph, text, seconds, limit)


def run_limited(graph: Graph, guarded_text: str, seconds: float, limit: int, only: Sequence[str] = ()) -> Rows:
    """Run a query that `guarded` has accepted. Exceeding a limit is an error, so no result is cut short unnoticed."""
    if not seconds > 0 or limit < 1:
        raise SceneprobeError("A query's limits of time and rows must be above zero.")
    try:
        rows = graph.run_guarded(guarded_text, seconds, limit + 1, only)
    except TimeoutError:
        raise SceneprobeError(f"The query passed its time limit of {seconds:g} s. Narrow it.") from None
    if len(rows.values) > limit:
        raise SceneprobeError(f"The query passed its limit of {limit:,} rows. Add a LIMIT, or narrow it.")
    return rows


def query_source(cypher: str | Path) -> str:
    """The text of a query that was given either as text or as the name of a file."""
    # A single word can't be a query, so it must be a file. os.path.isfile is used because Path.is_file raises an error
    # for a text that is too long to be a file name.
    is_one_word = len(str(cypher).split()) == 1 and "(" not in str(cypher)
    if isinstance(cypher, str) and not is_one_word and not os.path.isfile(cypher):  # noqa: PTH113
        return cypher
    try:
        with Path(cypher).expanduser().open(encoding="utf-8-sig") as file:
            return file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise SceneprobeError(f"{cypher} is not UTF-8 text. Save it as that.") from None
    except OSError as error:
        raise SceneprobeError(f"{cypher} is neither a query nor a file that can be read: {error.strerror}.") from None


def leaf_values(value: Any) -> Iterator[Any]:
    """Flatten the lists, maps and paths in a query's result into nodes, edges and plain values. Nulls are dropped."""
    if isinstance(value, list):
        for item in value:
            yield from leaf_values(item)
    elif isinstance(value, dict) and "_label" not in value:
        yield from leaf_values(list(value.values()))
    elif value is not None:
        yield value


def recipes() -> list[Recipe]:
    """Example queries, each of which can also slice an exam."""
    paths = sorted((files("sceneprobe.cypher") / "recipes").iterdir(), key=lambda path: path.name)
    parts = (path.read_text(encoding="utf-8").partition("\n") for path in paths)
    return [Recipe(title.removeprefix("// "), cypher.strip()) for title, _, cypher in parts]
