"""Ends a user's query on the database when the code that waits for it is interrupted."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

Result = TypeVar("Result")
SECONDS_BETWEEN_CHECKS = 0.2

_CHECK: ContextVar[Callable[[], object]] = ContextVar("check", default=lambda: None)


@contextmanager
def interrupted_by(check: Callable[[], object]) -> Iterator[None]:
    """Call `check` several times a second while a user's query runs. If it raises, the query is ended."""
    token = _CHECK.set(check)
    try:
        yield
    finally:
        _CHECK.reset(token)


def run_interruptibly(query: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """The result of `query`, which runs on another thread. On Ctrl-C or a failed check, `stop` must make it return."""
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(query)
        try:
            while not wait([running], SECONDS_BETWEEN_CHECKS).done:
                _CHECK.get()()
        finally:
            while not running.done():  # The query may not have reached the database at the first attempt.
                stop()
                wait([running], SECONDS_BETWEEN_CHECKS)
        return running.result()
