"""Prints messages and progress bars to standard error while a model works."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from sceneprobe.terminal import printable

SECONDS_PER_LOG_LINE = 30

# Paths and statements may hold square brackets, which must not be read as markup.
console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def note(text: str) -> None:
    console.print(printable(text), soft_wrap=True)


@contextmanager
def progress(label: str, total: int | None, unit: str = "statements") -> Iterator[Callable[[int], None]]:
    """Yields a function that advances the progress by a count. `total` is None if the end is not known.

    A terminal shows a bar. A log gets one line every SECONDS_PER_LOG_LINE instead.
    """
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal, refresh_per_second=2)
    task = bar.add_task(printable(label), total=total)
    logged_at = time.monotonic()

    def advance(count: int) -> None:
        nonlocal logged_at
        bar.advance(task, count)
        if bar.disable and time.monotonic() - logged_at >= SECONDS_PER_LOG_LINE:
            logged_at = time.monotonic()
            note(f"{label}: {bar.tasks[0].completed:,} {'' if total is None else f'of {total:,} '}{unit}")

    with bar:
        yield advance
