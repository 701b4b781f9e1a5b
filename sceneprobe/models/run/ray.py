"""Spreads a run over a Ray cluster.

This process, the *driver*, reads the images and writes the scores. Workers get images as bytes, so they need no shared
disk.
"""

import logging
import socket
import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.loading import Model, is_endpoint, load_scorer
from sceneprobe.models.notes import note
from sceneprobe.models.run.batches import Job, JobResult, run_jobs
from sceneprobe.models.scorer import ModelInfo, Scorer
from sceneprobe.terminal import first_line

# A chunk is the jobs that are sent in one call. It is sized to take about this long, as a lost worker's is done again.
SECONDS_PER_CHUNK = 4.0
MAX_CHUNK = 512  # the most jobs in a chunk
SECONDS_TO_GET_A_WORKER = 60.0  # Loading the model comes after this, and may take as long as it needs.
MOST_STARTS = 3  # A GPU or machine gets no new worker once this many have died there.


class Worker:
    """The Ray actor that holds one copy of the model."""

    def start(self, model: Model, options: dict[str, Any]) -> ModelInfo:
        # Not in __init__, where an error would reach the driver as a dead actor, without its message.
        self.scorer = load_scorer(model, **options)
        description = ModelInfo()
        for name in ModelInfo.__annotations__:
            setattr(description, name, getattr(self.scorer, name))
        return description

    def run(self, jobs: list[Job]) -> list[JobResult]:
        return list(run_jobs(self.scorer, jobs))


@dataclass
class WorkerState:
    """The driver's record of a worker: its actor, and the call that it has not answered yet."""

    place: tuple[str, int]  # the id of the worker's node, and its number on that node
    actor: Any
    placed: Any  # a Ray reference that resolves once the actor has its CPU or GPU
    call: Any
    jobs: list[Job] | None = None  # the jobs of `call`, or None while the worker starts
    since: float = 0.0  # when those jobs were sent, on the monotonic clock
    chunk: int = 1  # how many jobs its next call gets


@contextmanager
def open_cluster(address: str, model: Model, options: dict[str, Any]) -> Iterator["Cluster"]:
    """Connects to Ray, and yields the `Cluster` once its first worker is ready. It stops the workers afterwards."""
    if isinstance(model, Scorer) or is_endpoint(model):
        raise SceneprobeError("Ray's workers load a model by its name or folder. For an endpoint, raise --concurrency.")
    if not callable(model) and (".py:" in str(model) or Path(model).exists()):
        model = Path(model).expanduser().absolute()  # Workers start in another folder.
    ours = not ray.is_initialized()
    if ours:
        _connect(address)
    cluster = Cluster(model, options)
    try:
        cluster.wait_for_first_worker()
        yield cluster
    finally:
        for worker in cluster.workers.values():
            ray.kill(worker.actor)
        if ours:
            ray.shutdown()


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep trying for minutes.
            where = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((where.hostname, where.port or 0), timeout=5).close()
        ray.init(address, logging_level=logging.ERROR)
    except RuntimeError as error:  # The cluster has another version of Ray or Python.
        raise SceneprobeError(f"Can't join the Ray cluster at {address}: {' '.join(str(error).split())}") from error
    except (OSError, ValueError) as error:
        raise SceneprobeError(f"No Ray cluster at {address}: {first_line(error)}") from error


class Cluster:
    """Hands jobs out to workers: one for each GPU, or one for each machine if there are no GPUs.

    Machines may join or leave while it runs. The jobs of a lost worker go to the others.
    """

    scorer: ModelInfo

    def __init__(self, model: Model, options: dict[str, Any]) -> None:
        self.model, self.options = model, options
        self.workers: dict[tuple[str, int], WorkerState] = {}
        self._deaths: Counter[tuple[str, int]] = Counter()
        self._returned: deque[Job] = deque()
        self._last_loss = "it has no node with a CPU"
        self._had_worker_at = time.monotonic()

    def wait_for_first_worker(self) -> None:
        while not hasattr(self, "scorer"):
            self._start_missing()
            self._collect()

    def run_jobs(self, jobs: Iterable[Job]) -> Generator[JobResult, None, None]:
        """Sends the jobs to idle workers in chunks, and yields the results as they come back, in any order."""
        waiting = iter(jobs)
        while True:
            self._start_missing()
            for worker in self.workers.values():
                if worker.call is None:
                    again = [self._returned.popleft() for _ in range(min(worker.chunk, len(self._returned)))]
                    yield from self._send(worker, again or list(islice(waiting, worker.chunk)))
            if not self._returned and not any(worker.jobs for worker in self.workers.values()):
                if (job := next(waiting, None)) is None:
                    return
                self._returned.append(job)
            yield from self._collect()

    def _start_missing(self) -> None:
        """Starts a worker on each GPU or machine that has none, unless workers have died there too often."""
        nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
        gpus = self.options.get("device") != "cpu" and any(resources.get("GPU") for resources in nodes.values())
        for node, resources in nodes.items():
            count = int(resources.get("GPU", 0)) if gpus else int(resources.get("CPU", 0) > 0)
            for place in ((node, number) for number in range(count)):
                if place not in self.workers and self._deaths[place] < MOST_STARTS:
                    actor = (
                        ray.remote(Worker)
                        .options(
                            num_cpus=0 if gpus else 1,
                            num_gpus=int(gpus),
                            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
                            runtime_env={
                                "env_vars": {"OMP_NUM_THREADS": str(max(1, int(resources.get("CPU", 1)) // count))}
                            },
                        )
                        .remote()
                    )
                    self.workers[place] = WorkerState(
                        place, actor, actor.__ray_ready__.remote(), actor.start.remote(self.model, self.options)
                    )
        if not self.workers:
            raise SceneprobeError(f"The cluster has no worker left: {self._last_loss}. Run again to resume.")

    def _send(self, worker: WorkerState, jobs: list[Job]) -> Iterator[JobResult]:
        worker.jobs = []
        read = cache(lambda path: Path(path).read_bytes())  # so a file is sent once for all its crops
        for job in jobs:
            try:
                worker.jobs.append(job.with_file_contents(read))
            except OSError as error:
                yield JobResult(job.keys, problem=f"{error.filename}: {error.strerror}.")
        if worker.jobs:
            worker.call, worker.since = worker.actor.run.remote(worker.jobs), time.monotonic()

    def _refuse_if_cluster_is_busy(self) -> None:
        """Raises an error if no worker gets its resources in time. Ray itself would wait for ever while other work
        holds them.
        """
        if ray.wait([worker.placed for worker in self.workers.values()], timeout=0)[0]:
            self._had_worker_at = time.monotonic()
        elif time.monotonic() - self._had_worker_at > SECONDS_TO_GET_A_WORKER:
            raise SceneprobeError(
                f"The Ray cluster gave no worker in {SECONDS_TO_GET_A_WORKER:.0f} s: other work holds its CPUs or GPUs."
                " See what with `ray status`, and run again when one is free."
            )

    def _collect(self) -> list[JobResult]:
        self._refuse_if_cluster_is_busy()
        busy = {worker.call: worker for worker in self.workers.values() if worker.call is not None}
        done, _ = ray.wait(list(busy), timeout=2)
        return [result for call in done for result in self._receive(busy[call])]

    def _receive(self, worker: WorkerState) -> list[JobResult]:
        """Takes a worker's finished call, and sizes its next chunk by how long this one took."""
        try:
            answer = ray.get(worker.call)
        except RayTaskError as error:
            raise SceneprobeError(f"On a Ray worker: {first_line(error.cause)}") from error
        except RayError as error:
            self._requeue_lost(worker, first_line(error))
            return []
        jobs, worker.jobs, worker.call = worker.jobs, [], None
        if jobs is None:
            self._check_same_model(answer)
            return []
        fitting = int(len(jobs) * SECONDS_PER_CHUNK / (time.monotonic() - worker.since))
        worker.chunk = max(1, min(fitting, 4 * worker.chunk, MAX_CHUNK))
        return answer

    def _check_same_model(self, description: ModelInfo) -> None:
        self.scorer = getattr(self, "scorer", description)
        for setting, value in self.scorer.identity.items():
            if description.identity.get(setting) != value:
                raise SceneprobeError(
                    f"The cluster's workers differ in their {setting}. Give all the same files and options."
                )

    def _requeue_lost(self, worker: WorkerState, cause: str) -> None:
        note(f"Lost a worker. Its {len(worker.jobs or ())} unfinished images go to the others.")
        self._returned += worker.jobs or ()
        self._deaths[worker.place] += 1
        self._last_loss = cause.rstrip(".")
        ray.kill(self.workers.pop(worker.place).actor)
