"""Runs jobs through a scorer in batches. Threads decode and preprocess the next images while the model works."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.file_view import FileView
from sceneprobe.exams.views import UnreadableImage, apply_view
from sceneprobe.models.notes import note
from sceneprobe.models.scorer import Prepared, Query, Scorer, Served
from sceneprobe.models.spending import Usage
from sceneprobe.terminal import first_line

JOBS_AHEAD_PER_THREAD = 16


class Job(NamedTuple):
    """The queries about one view of an image, or about none in a blind run. `keys` has the key under which each
    query's margin is stored.
    """

    file_view: FileView | None
    queries: Sequence[Query]
    keys: Sequence[int]

    def with_file_contents(self, read: Callable[[str], bytes]) -> "Job":
        """A copy that holds the bytes of all its images, to send to a machine that can't open their files."""

        def with_content(file_view: FileView | None) -> FileView | None:
            return file_view and replace(file_view, content=read(file_view.path))

        queries = [
            query._replace(shots=tuple(shot._replace(file_view=with_content(shot.file_view)) for shot in query.shots))
            for query in self.queries
        ]
        return Job(with_content(self.file_view), queries, self.keys)


Ready = tuple[Job, Prepared | UnreadableImage]


class JobResult(NamedTuple):
    """The margins of some queries, with their keys."""

    keys: Sequence[int]
    margins: Sequence[float] = ()
    problem: str | None = None  # the reason why these queries got no margins, if they got none
    usage: Usage = Usage()
    served: Served | None = None


def run_jobs(scorer: Scorer, jobs: Iterable[Job], cache: Path | None = None) -> Generator[JobResult, None, None]:
    """Loads the model, and yields results as they are computed. `cache` is the folder for encoded images."""
    scorer.load()
    scorer.cache_in(cache)
    with scorer.running(), closing(_prepared(scorer, jobs)) as ready:
        yield from _batched(scorer, ready)


def _batched(scorer: Scorer, ready: Iterable[Ready]) -> Iterator[JobResult]:
    """Collects prepared jobs into batches of at most the scorer's `batch_tokens`, and scores each batch."""
    batch: list[tuple[Job, Prepared]] = []
    tokens = 0
    for job, prepared in ready:
        if isinstance(prepared, UnreadableImage):
            yield JobResult(job.keys, problem=str(prepared))
            continue
        if batch and tokens + prepared.tokens > scorer.batch_tokens:
            yield from _scored(scorer, batch)
            batch, tokens = [], 0
        batch.append((job, prepared))
        tokens += prepared.tokens
    if batch:
        yield from _scored(scorer, batch)


def _scored(scorer: Scorer, batch: list[tuple[Job, Prepared]]) -> Iterator[JobResult]:
    """Scores one batch. If memory runs out, it halves the scorer's batch size and scores the batch in two halves."""
    # Retry outside this block: the error holds on to the failed batch's memory.
    with suppress(MemoryError):
        for answers in scorer.stream([prepared for _, prepared in batch]):
            keys = [batch[item][0].keys[query] for item, query in answers.places]
            file_view = batch[answers.places[0][0]][0].file_view
            problem = f"{file_view.path}: {answers.problem}" if answers.problem and file_view else answers.problem
            yield JobResult(keys, answers.margins, problem, answers.usage, answers.served)
        return
    if len(batch) == 1 and scorer.batch_tokens == 1:
        raise SceneprobeError(f"{scorer.label} runs out of memory on one statement. Try --no-tiling or fewer shots.")
    scorer.batch_tokens = max(1, min(scorer.batch_tokens, sum(prepared.tokens for _, prepared in batch)) // 2)
    note(f"Out of memory. Going on with batches of {scorer.batch_tokens:,} tokens.")
    for half in batch[: len(batch) // 2], batch[len(batch) // 2 :]:
        if half:
            yield from _scored(scorer, half)


def _prepared(scorer: Scorer, jobs: Iterable[Job]) -> Generator[Ready, None, None]:
    """Yields each job with its model input, in order, while threads prepare a limited number of later jobs.

    A file is decoded once for all of the consecutive jobs that show it.
    """
    threads = max(1, min(scorer.most_threads, (os.cpu_count() or 2) // 2))
    pool = ThreadPoolExecutor(threads)
    ahead: deque[Future] = deque()
    try:
        for _, on_one_file in groupby(jobs, lambda job: job.file_view and job.file_view.digest):
            whole = None
            for job in on_one_file:
                if job.file_view is not None and whole is None:
                    whole = pool.submit(job.file_view.whole)
                ahead.append(pool.submit(_prepare, scorer, job, whole))
                if len(ahead) > JOBS_AHEAD_PER_THREAD * threads:
                    yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare(scorer: Scorer, job: Job, whole: Future | None) -> Ready:
    if job.file_view is None or whole is None:
        return job, scorer.prepare(None, job.queries)
    try:
        return job, scorer.prepare(apply_view(whole.result(), job.file_view.view, job.file_view.size), job.queries)
    except (UnreadableImage, ValueError, RuntimeError, ZeroDivisionError) as error:
        # Once the file has opened, the fault is a crop's, or a shape that the model's processor can't take.
        return job, UnreadableImage(str(error) if whole.exception() else f"{job.file_view.path}: {first_line(error)}")
