"""The bookkeeping of a round of discovery: its number, its log of questions, and its proposals until they are saved."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from filelock import FileLock

from sceneprobe.exams.decisions import journal
from sceneprobe.exams.parquet import read_manifest, write_with_manifest
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import Graph, open_graph
from sceneprobe.graphdb.edits import write_back
from sceneprobe.graphdb.image_graph import Stored
from sceneprobe.graphdb.reservations import reserve
from sceneprobe.models.notes import note
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 1
KEPT = "kept"  # the outcome of an answer that was stored. Any other outcome is the reason why it was not.
SAVE_EVERY = 60  # seconds between saves, and so the most work that is lost if a round is killed
_TEXTS = ("gap", "topic", "question", "wording", "answerer", "answer", "outcome", "key")
_LOG = pa.schema([*((name, pa.string()) for name in _TEXTS), ("confidence", pa.float64())])


class Round:
    """One run of `discover`. Its log is saved as `rounds/<number>.parquet` in the workspace.

    `new_concepts` lists the concepts that the graph did not have when the round began. `unread` counts unreadable
    images.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        with open_graph(workspace) as graph:
            self.number = next_round(graph, workspace)
            self._old_concepts = set(graph.read("graph/concepts")["name"])
        self.new_concepts: list[str] = []
        self.unread = 0
        self._has_claimed = False
        self._lines: list[dict[str, Any]] = []
        self._unsaved: list[Stored] = []
        self._saved_at = time.monotonic()

    @property
    def log(self) -> pd.DataFrame:
        """A row for each question and each detection: what was asked, by what wording, and what came of it."""
        return pa.Table.from_pylist(self._lines, _LOG).to_pandas()

    def summary(self) -> pd.DataFrame:
        """A table of how often each outcome occurred, with a row for each topic."""
        counts = pd.crosstab(self.log["topic"], self.log["outcome"])
        order = sorted(counts.columns, key=lambda outcome: outcome != KEPT)
        return counts[order].rename_axis(columns=None).reset_index()

    def claim_number(self) -> None:
        """Make the round's number final, by creating its log file under a lock.

        Another round may have started with the same number. This is put off until there is something to log, so that an
        empty round uses up no number.
        """
        if not self._has_claimed:
            with FileLock(log_path(0, self.workspace).with_name(".lock")), open_graph(self.workspace) as graph:
                self.number = next_round(graph, self.workspace)
                self._write_log()
            self._has_claimed = True

    def add(self, line: dict[str, Any], proposals: Sequence[Stored] = ()) -> None:
        """Log one `line`, and queue the `proposals` that came of it for the next `save`."""
        self.claim_number()
        self._lines.append(line | {"key": proposals[-1].key if proposals else None})
        self._unsaved += (each._replace(origin="proposed", status="pending", round=self.number) for each in proposals)

    def unreadable(self, error: UnreadableImage) -> None:
        """Count an unreadable image, and report the first few. It is not logged, so a later round tries it again."""
        self.unread += 1
        if self.unread <= 3:
            note(f"Skipped {error}")

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SAVE_EVERY:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            with open_graph(self.workspace, write=True) as graph:
                write_back(graph, self.workspace, self._unsaved)
        if self._lines:
            with open_graph(self.workspace) as graph:
                self.new_concepts = sorted(set(graph.read("graph/concepts")["name"]) - self._old_concepts)
            self._write_log()
        self._unsaved, self._saved_at = [], time.monotonic()

    def _write_log(self) -> None:
        table = pa.Table.from_pylist(self._lines, _LOG)
        write_with_manifest(log_path(self.number, self.workspace), _LOG, [table], {"version": FORMAT_VERSION})


def log_path(number: int, workspace: Workspace) -> Path:
    return workspace.folder / "rounds" / f"{number}.parquet"


def next_round(graph: Graph, workspace: Workspace) -> int:
    """The number for a new round: one more than the highest that is in use.

    The graph has teammates' rounds. The journal and the logs also have those whose proposals a re-import removed.
    """
    return 1 + max([_last_known(workspace), *graph.read("discovery/added")["round"]])


def claim_round(least: int, holder: str, workspace: Workspace) -> int:
    """Reserve a round number of at least `least` for a person at the desk, whose answers have no log file."""
    first = max(least, 1 + _last_known(workspace))
    (name,) = reserve((f"round {number}" for number in range(first, first + 1000)), 1, holder, workspace)
    return int(name.removeprefix("round "))


def _last_known(workspace: Workspace) -> int:
    return max([0, *(int(path.stem) for path in _logs(workspace)), *(each.round or 0 for each in journal(workspace))])


def unanswered_gaps(answerer: str, workspace: Workspace) -> list[str]:
    """The keys of the gaps on which this answerer gave nothing to keep in an earlier round, for a new round to skip."""
    gaps: list[str] = []
    for path in _logs(workspace):
        read_manifest(path, FORMAT_VERSION)
        log = pq.read_table(path).to_pandas()
        gaps += log["gap"][(log["answerer"] == answerer) & (log["outcome"] != KEPT)].to_list()
    return gaps


def _logs(workspace: Workspace) -> list[Path]:
    return [path for path in log_path(0, workspace).parent.glob("*.parquet") if path.stem.isdecimal()]
