"""The slow work behind the desk, on threads of its own: applying decisions, counting statements and building."""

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
SECONDS_FOR_A_COUNT = 10
BUILDING = "Building."


class BackgroundWorker:
    """One for each workspace. Its attributes say what the last turn found."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.statements: dict[str, int] | None = None  # by category, in a default exam
        self.counts_all = True  # or else only the images that people have decided on
        self.gain = ""  # how the count has changed since the first one, in words
        self.problem = ""
        self.built = ""  # what became of the last build
        self._thread, self._counter = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._counting: Future[float] | None = None
        self._lock = Lock()
        self._cycle: Future | None = None
        self._counted = ""  # the graph's fingerprint then
        self._first_counts: dict[tuple[str, ...], statement_counts.Counts] = {}  # by the imports that the graph held
        self._next_cycle = self._next_count = 0.0

    def start_if_due(self) -> None:
        """Start a turn if one is due. A turn also fetches teammates' decisions."""
        with self._lock:
            if self._cycle and self._cycle.done():
                finished, self._cycle = self._cycle, None
                finished.result()
            if self._cycle is None and time.monotonic() >= self._next_cycle and has_graph(self.workspace):
                self._cycle = self._thread.submit(self._run_cycle)

    def build(self) -> None:
        """Under a new name, so that no exam is replaced."""
        if self.built != BUILDING:
            self.built = BUILDING
            self._thread.submit(self._build)

    def _run_cycle(self) -> None:
        try:
            self._next_cycle = _run_then_rest(lambda: sync_decisions(self.workspace))
            if self._counting is None and time.monotonic() >= self._next_count:
                self._counting = self._counter.submit(_run_then_rest, self.count)
                # On Neo4j a write spoils a count, but decisions can't wait for that of a large graph.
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
    """Do the work, and return the time until which to leave the machine and the graph to others."""
    started = time.monotonic()
    retry_while_busy(work)
    return time.monotonic() + max(SECONDS_BETWEEN_CYCLES, time.monotonic() - started)
