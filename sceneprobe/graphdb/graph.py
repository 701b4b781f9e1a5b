"""`Graph`, the interface that both engines implement. `opening.py` chooses the engine."""

import json
import random
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple, TypeVar

import polars as pl
import xxhash

from sceneprobe.cypher import query_text
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import DECISIONS, HYPERNYMS, ID_RANGE, Change, Dataset, Load
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.workspace import Workspace

Step = tuple[str, dict[str, Any]]  # a query (its name for `Graph.edit`, its text for `_write`) and its parameters
Result = TypeVar("Result")

BUSY_SECONDS = 20
EMBEDDED_FILE = "graph.lbug"
_UNWOUND = re.compile(r"(?:\s|//.*\n)*UNWIND \$(\w+)")


class GraphBusy(SceneprobeError):
    """Another command is writing, or wrote during a read. The same call may succeed a moment later."""


def retry_while_busy(work: Callable[[], Result]) -> Result:
    """Call `work`, and try again for up to `BUSY_SECONDS` while it raises `GraphBusy`."""
    deadline = time.monotonic() + BUSY_SECONDS
    while time.monotonic() < deadline:
        with suppress(GraphBusy):
            return work()
        time.sleep(random.uniform(0.05, 0.3))
    return work()


class Rows(NamedTuple):
    """The result of a user's query. A node or an edge is a dict of its properties, with its label under `_label`."""

    columns: list[str]
    values: list[list[Any]]


class Graph(ABC):
    """An open graph. An engine implements the four abstract methods, and the rest is shared."""

    workspace: Workspace  # the workspace that the graph was opened from

    @abstractmethod
    def read(self, name: str, /, **parameters: Any) -> pl.DataFrame:
        """Run the query in `cypher/<name>.cypher`. The result has the same columns and types on both engines."""

    @abstractmethod
    def run_guarded(self, text: str, seconds: float, limit: int, only: Sequence[str] = ()) -> Rows:
        """Run a user's query that `guard.guarded` has accepted, and return at most `limit` rows.

        It raises TimeoutError after `seconds`. If `only` is given, nodes and edges have only those properties.
        """

    @abstractmethod
    def _write(self, steps: list[Step]) -> None:
        """Run the query texts in one transaction."""

    @abstractmethod
    def _apply(self, change: Change) -> None:
        """Carry out the change, so that readers see all of it or none."""

    @contextmanager
    def ignoring_edits(self) -> Iterator[None]:
        """Within this block, a read does not fail because someone else has written to the graph meanwhile.

        Use it for long searches whose reads need not be consistent with each other. It matters only on Neo4j, since an
        embedded reader keeps the file that it opened.
        """
        yield

    def edit(self, steps: Sequence[Step]) -> None:
        """Run named queries with their parameters in one transaction."""
        texts = [(query_text(name), parameters) for name, parameters in steps]
        if texts := [step for step in texts if not _unwinds_nothing(*step)]:
            self._write(texts)

    def change(
        self,
        dropped: Sequence[Dataset] = (),
        loads: Sequence[Load] = (),
        hypernyms: pl.DataFrame | None = None,
        decisions: pl.DataFrame | None = None,
    ) -> None:
        """Drop and load whole data sets in one commit. Each loaded one gets a free block of ids.

        A restore also passes the `hypernyms` and `decisions` that belong to no data set.
        """
        taken = {dataset.first_id for dataset in self.datasets()}
        free = (first_id for first_id in count(0, ID_RANGE) if first_id not in taken)
        placed = [Load(replace(load.dataset, first_id=next(free)), load.folder) for load in loads]
        given = HYPERNYMS.to_frame() if hypernyms is None else hypernyms
        hypernyms = _hypernyms_after(pl.concat([self.read("graph/hypernyms"), given]), dropped, loads)
        decisions = DECISIONS.to_frame() if decisions is None else decisions
        self._apply(Change(list(dropped), placed, hypernyms, decisions))

    def datasets(self) -> list[Dataset]:
        """The stored data sets, in order of name."""
        return [Dataset(**row) for row in self.read("graph/datasets").sort("name").iter_rows(named=True)]

    def image_count(self) -> int:
        return sum(dataset.image_count for dataset in self.datasets())

    def lexicon(self) -> Lexicon:
        """The shipped lexicon plus the words that each import added.

        Those words are stored in the graph, so everyone who shares it gets the same lexicon.
        """
        extensions = (extension for dataset in self.datasets() for extension in json.loads(dataset.extension))
        return Lexicon(list({json.dumps(extension): extension for extension in extensions}.values()))

    def fingerprint(self) -> str:
        """A hash of the data sets and the decisions. It does not depend on the engine or on the order of imports.

        Proposals on which nobody has decided do not change it.
        """
        content = [
            (each.name, each.fingerprint + each.segmented, each.lexicon, each.exhaustive) for each in self.datasets()
        ]
        decisions = sorted(self.read("graph/decisions").select("id", "body").rows())
        return xxhash.xxh3_64_hexdigest(json.dumps([content, decisions]).encode())


def _unwinds_nothing(text: str, parameters: dict[str, Any]) -> bool:
    """True if the query starts with `UNWIND $rows` and that list is empty.

    Such a step must be skipped: it would do nothing, and Ladybug refuses it, since it can't infer the rows' fields.
    """
    unwound = _UNWOUND.match(text)
    return unwound is not None and not parameters[unwound[1]]


def _hypernyms_after(stored: pl.DataFrame, dropped: Sequence[Dataset], loads: Sequence[Load]) -> pl.DataFrame:
    """The IS_A edges after a change: the stored ones, less those that only dropped data sets had, plus the new ones."""
    gone = [dataset.name for dataset in dropped]
    kept = stored.explode("datasets").filter(~pl.col("datasets").is_in(gone).fill_null(False))
    added = [load.scan("hypernyms").with_columns(datasets=pl.lit(load.dataset.name)).collect() for load in loads]
    edges = pl.concat([kept, *added]).group_by("subject", "object").agg(pl.col("datasets").drop_nulls().unique().sort())
    owners = pl.when(pl.col("datasets").list.len() > 0).then("datasets")
    return edges.with_columns(owners).sort("subject", "object")
