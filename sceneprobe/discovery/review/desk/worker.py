"""Does the desk's slow work in the background, so that a reviewer never waits for it.

One *cycle* applies the journal's new decisions to the graph, and then counts how many statements a default exam would
now have. The worker also builds an exam when the person asks for one.
"""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count
from threading import Lock

from sceneprobe import generators
from sceneprobe.discovery import statement_counts
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import standing
from sceneprobe.exams.exam import exam_names
from sceneprobe.graphdb import Graph, GraphBusy, has_graph, open_graph, retry_while_busy
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.scenes.tables import image_keys_in
from sceneprobe.workspace import Workspace

SECONDS_BETWEEN_CYCLES = 1
SECONDS_FOR_A_COUNT = 10  # how long new decisions are held back so that a count can finish
BUILDING = "Building."


class BackgroundWorker:
    """Runs one workspace's cycles and builds. The desk reads the latest results from its public attributes."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.statements: dict[str, int] | None = None  # how many a default exam would have, by category
        self.counts_all = True  # false if the graph is so large that only the reviewed images are counted
        self.gain = ""  # how the count has changed since the first one, in words
        self.problem = ""  # why the last cycle failed
        self.built = ""  # a message on the last build
        self._thread, self._counter = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._counting: Future[float] | None = None
        self._lock = Lock()
        self._cycle: Future | None = None
        self._counted = ""  # the graph's fingerprint at the last count
        # The first count, to compare later ones with. It is keyed by the data sets' `loaded` tokens, so that what an
        # import adds is not credited to the reviewers.
        self._first_counts: dict[tuple[str, ...], statement_counts.Counts] = {}
        self._next_cycle = self._next_count = 0.0

    def start_if_due(self) -> None:
        """Start a cycle, unless one is running or has just ended. A cycle also fetches teammates' decisions."""
        with self._lock:
            if self._cycle and self._cycle.done():
                finished, self._cycle = self._cycle, None
                finished.result()
            if self._cycle is None and time.monotonic() >= self._next_cycle and has_graph(self.workspace):
                self._cycle = self._thread.submit(self._run_cycle)

    def build(self) -> None:
        """Start building a default exam. It gets a new name, so that no exam is replaced."""
        if self.built != BUILDING:
            self.built = BUILDING
            self._thread.submit(self._build)

    def _run_cycle(self) -> None:
        try:
            self._next_cycle = _run_then_rest(lambda: sync_decisions(self.workspace))
            if self._counting is None and time.monotonic() >= self._next_count:
                self._counting = self._counter.submit(_run_then_rest, self.count)
                # On Neo4j, applying a decision makes a running count fail. So the cycle waits for the count, but only
                # for a limited time.
                wait([self._counting], SECONDS_FOR_A_COUNT)
            if self._counting and self._counting.done():
                counted, self._counting = self._counting, None
                with suppress(GraphBusy):
                    self._next_count = counted.result()
            self.problem = ""
        except (SceneprobeError, OSError) as error:
            self._next_cycle = time.monotonic() + SECONDS_BETWEEN_CYCLES
            self.problem = f"Decisions are safe in the journal, but the graph and the count lag behind. {error}"

    def count(self) -> None:
        """Update `statements` and `gain`, if the graph has changed since the last count."""
        with open_graph(self.workspace) as graph:
            if (fingerprint := graph.fingerprint()) == self._counted:
                return
            counts_all = graph.image_count() <= statement_counts.MOST_IMAGES_COUNTED
            images = None if counts_all else _decided_images(graph)
            imports = tuple(each.loaded for each in graph.datasets())
        self.statements = generators.count_statements(images, workspace=self.workspace) if counts_all or images else {}
        first = self._first_counts.setdefault(imports, self.statements)
        self.gain = (
            statement_counts.gain_in_words("Since the desk was opened, decisions have", first, self.statements)
            * counts_all
        )
        self.counts_all, self._counted = counts_all, fingerprint

    def _build(self) -> None:
        taken = exam_names(self.workspace)
        name = next(name for number in count(1) if (name := f"reviewed-{number}") not in taken)
        outcome = "The build failed."
        try:
            size = retry_while_busy(lambda: generators.build(name, workspace=self.workspace)).manifest["statements"]
            outcome = f'Built "{name}", with {size:,} statements. Score it with: sceneprobe score {name} --model NAME'
        except (SceneprobeError, OSError) as error:
            outcome = str(error)
        finally:
            self.built = outcome


def _decided_images(graph: Graph) -> set[str]:
    starts = {start for each in standing(graph.workspace) for start in image_keys_in(each.key)}
    return set(graph.read("slices/keys", values=list(starts)).filter(kind="images")["key"]) if starts else set()


def _run_then_rest(work: Callable[[], object]) -> float:
    """Run `work`, and return the earliest time to run it again.

    The pause is at least as long as the work took, so that other commands get the graph and the CPU half of the time.
    """
    started = time.monotonic()
    retry_while_busy(work)
    return time.monotonic() + max(SECONDS_BETWEEN_CYCLES, time.monotonic() - started)
