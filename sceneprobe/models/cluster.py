"""Spreading a run over a Ray cluster. Only this process reads images and writes scores, so no disk need be shared."""

import logging
import socket
import time
from collections import Counter, deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.models.loading import Model, is_endpoint
from sceneprobe.models.notes import note
from sceneprobe.models.running import Job, Result
from sceneprobe.models.scorer import Description, Scorer
from sceneprobe.models.worker import Worker
from sceneprobe.terminal import first_line

SECONDS_A_CHUNK = 4.0  # what a lost worker costs
MAX_CHUNK = 512
LIVES = 3


@dataclass
class Seat:
    """A worker, and the one call that it is busy with."""

    place: tuple[str, int]  # its node, and its number there
    actor: Any
    call: Any
    jobs: list[Job] | None = None  # None while it starts
    since: float = 0.0
    chunk: int = 1


@contextmanager
def open_cluster(address: str, model: Model, options: dict[str, Any]) -> Iterator["Cluster"]:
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
        for seat in cluster.seats.values():
            ray.kill(seat.actor)
        if ours:
            ray.shutdown()


def _connect(address: str) -> None:
    try:
        if address != "auto":  # Ray itself would keep trying for minutes.
            where = urlsplit(address if "://" in address else f"//{address}")
            socket.create_connection((where.hostname, where.port or 0), timeout=5).close()
        ray.init(address, logging_level=logging.ERROR)
    except (OSError, ValueError) as error:
        raise SceneprobeError(f"No Ray cluster at {address}: {first_line(error)}") from error


class Cluster:
    """One worker a GPU, or one a machine where there are no GPUs. Machines may come and go while it runs."""

    scorer: Description

    def __init__(self, model: Model, options: dict[str, Any]) -> None:
        self.model, self.options = model, options
        self.seats: dict[tuple[str, int], Seat] = {}
        self._deaths: Counter[tuple[str, int]] = Counter()
        self._returned: deque[Job] = deque()
        self._last_loss = "it has no node with a CPU"

    def wait_for_first_worker(self) -> None:
        while not hasattr(self, "scorer"):
            self._hire()
            self._collect()

    def run_jobs(self, jobs: Iterable[Job]) -> Generator[Result, None, None]:
        waiting = iter(jobs)
        while True:
            self._hire()
            for seat in self.seats.values():
                if seat.call is None:
                    again = [self._returned.popleft() for _ in range(min(seat.chunk, len(self._returned)))]
                    yield from self._send(seat, again or list(islice(waiting, seat.chunk)))
            if not self._returned and not any(seat.jobs for seat in self.seats.values()):
                if (job := next(waiting, None)) is None:
                    return
                self._returned.append(job)
            yield from self._collect()

    def _hire(self) -> None:
        nodes = {node["NodeID"]: node["Resources"] for node in ray.nodes() if node["Alive"]}
        gpus = self.options.get("device") != "cpu" and any(resources.get("GPU") for resources in nodes.values())
        for node, resources in nodes.items():
            workers = int(resources.get("GPU", 0)) if gpus else int(resources.get("CPU", 0) > 0)
            for place in ((node, number) for number in range(workers)):
                if place not in self.seats and self._deaths[place] < LIVES:
                    actor = (
                        ray.remote(Worker)
                        .options(
                            num_cpus=0 if gpus else 1,
                            num_gpus=int(gpus),
                            scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False),
                            runtime_env={
                                "env_vars": {"OMP_NUM_THREADS": str(max(1, int(resources.get("CPU", 1)) // workers))}
                            },
                        )
                        .remote()
                    )
                    self.seats[place] = Seat(place, actor, actor.start.remote(self.model, self.options))
        if not self.seats:
            raise SceneprobeError(f"The cluster has no worker left: {self._last_loss}. Run again to resume.")

    def _send(self, seat: Seat, jobs: list[Job]) -> Iterator[Result]:
        seat.jobs = []
        for job in jobs:
            try:
                seat.jobs.append(job.carried())
            except UnreadableImage as error:
                yield Result(job.keys, unreadable=str(error))
        if seat.jobs:
            seat.call, seat.since = seat.actor.run.remote(seat.jobs), time.monotonic()

    def _collect(self) -> list[Result]:
        busy = {seat.call: seat for seat in self.seats.values() if seat.call is not None}
        return [result for call in ray.wait(list(busy), timeout=2)[0] for result in self._receive(busy[call])]

    def _receive(self, seat: Seat) -> list[Result]:
        try:
            answer = ray.get(seat.call)
        except RayTaskError as error:
            raise SceneprobeError(f"On a Ray worker: {first_line(error.cause)}") from error
        except RayError as error:
            self._bury(seat, first_line(error))
            return []
        jobs, seat.jobs, seat.call = seat.jobs, [], None
        if jobs is None:
            self._welcome(answer)
            return []
        fitting = int(len(jobs) * SECONDS_A_CHUNK / (time.monotonic() - seat.since))
        seat.chunk = max(1, min(fitting, 4 * seat.chunk, MAX_CHUNK))
        return answer

    def _welcome(self, description: Description) -> None:
        self.scorer = getattr(self, "scorer", description)
        for setting, value in self.scorer.identity.items():
            if description.identity.get(setting) != value:
                raise SceneprobeError(
                    f"The cluster's workers differ in their {setting}. Give all the same files and options."
                )

    def _bury(self, seat: Seat, cause: str) -> None:
        note(f"Lost a worker. Its {len(seat.jobs or ())} unfinished images go to the others.")
        self._returned += seat.jobs or ()
        self._deaths[seat.place] += 1
        self._last_loss = cause.rstrip(".")
        ray.kill(self.seats.pop(seat.place).actor)
