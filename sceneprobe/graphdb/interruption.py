"""Cancels a user's query on the database when the user presses Ctrl-C, or Stop in the dashboard."""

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
    """Within this block, call `check` several times a second while a user's query runs.

    If `check` raises, the query is cancelled. The dashboard passes a function that raises once Stop has been pressed.
    """
    token = _CHECK.set(check)
    try:
        yield
    finally:
        _CHECK.reset(token)


def run_interruptibly(query: Callable[[], Result], stop: Callable[[], object]) -> Result:
    """Run `query` on another thread, and return its result.

    `stop` must cancel the query. On Ctrl-C, or if the check of `interrupted_by` raises, it is called repeatedly until
    `query` has ended, and the exception then reaches the caller.
    """
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(query)
        try:
            while not wait([running], SECONDS_BETWEEN_CHECKS).done:
                _CHECK.get()()
        finally:
            while not running.done():  # The first `stop` may come before the query has reached the database.
                stop()
                wait([running], SECONDS_BETWEEN_CHECKS)
        return running.result()
