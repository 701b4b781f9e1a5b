"""Counts the tokens that an endpoint uses, works out their cost, and enforces `--max-cost`."""

import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.terminal import dollars


class Usage(NamedTuple):
    """The tokens of some requests, as the server counted them. The fields match `score_store.TOKEN_COLUMNS`."""

    requests: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0  # the part of the prompts that the server had cached
    reply_tokens: int = 0  # the tokens of the replies, with those of any reasoning
    guessed_tokens: int = 0  # our own estimate of `prompt_tokens`. A dry run corrects its estimates by their ratio.

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))

    def minus(self, other: "Usage") -> "Usage":
        return Usage(*(mine - theirs for mine, theirs in zip(self, other, strict=True)))


class Price(NamedTuple):
    """Dollars for a million tokens."""

    prompt: float
    reply: float
    cached: float

    def of(self, usage: Usage) -> float:
        uncached = usage.prompt_tokens - usage.cached_tokens
        return (uncached * self.prompt + usage.cached_tokens * self.cached + usage.reply_tokens * self.reply) / 1e6


def parse_price(price: str | Sequence[float]) -> Price:
    """Parses "1.25,10" or (1.25, 10). A third number is the price of cached tokens, which otherwise cost as prompts
    do.
    """
    parts = re.split("[,/]", price.replace("$", "")) if isinstance(price, str) else price
    try:
        numbers = [float(part) for part in parts]
    except (TypeError, ValueError):
        numbers = []
    if len(numbers) not in (2, 3) or not all(0 <= number < math.inf for number in numbers):
        raise SceneprobeError(
            f"{price!r} is no price. Give the dollars for a million tokens of prompts and of replies, like 1.25,10."
        )
    return Price(*[*numbers, numbers[0]][:3])


class Meter:
    """Adds up the requests of all threads, and holds back those that might take the cost past `max_cost`."""

    def __init__(self, price: Price | None, max_cost: float | None) -> None:
        self.price, self.max_cost = price, max_cost
        self.total = Usage()
        self._dearest: float | None = None  # the cost of the dearest request so far
        self._in_flight = 0
        self._changed = threading.Condition()
        self._thread = threading.local()

    @property
    def of_this_thread(self) -> Usage:
        """The usage of the calling thread's requests so far. The difference around a call is what that call used."""
        return getattr(self._thread, "usage", Usage())

    @contextmanager
    def request(self) -> Iterator[None]:
        """Hold this around one request and its call of `add`. It first waits until the budget has room for the
        request.
        """
        with self._changed:
            while not self._has_room():
                self._changed.wait()
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def affordable(self, usage: Usage, count: int) -> float:
        """How many statements `max_cost` pays for, if `count` of them took `usage`."""
        cost = self.price.of(usage) if self.price else 0
        return self.max_cost * count / cost if self.max_cost and cost else math.inf

    def add(self, usage: Usage) -> None:
        self._thread.usage = self.of_this_thread.plus(usage)
        with self._changed:
            self.total = self.total.plus(usage)
            self._dearest = max(self._dearest or 0, self.price.of(usage) if self.price else 0)

    def _has_room(self) -> bool:
        """Whether another request may start now. Raises an error if the budget is used up.

        Each request in flight is assumed to cost as much as the most expensive one so far. So the first request runs
        alone.
        """
        if self.max_cost is None or self.price is None:
            return True
        if self._dearest is None:
            return not self._in_flight
        if not self.total.prompt_tokens:
            raise SceneprobeError("The server does not count tokens, so --max-cost can't be kept. Use --limit instead.")
        spent = self.price.of(self.total)
        if spent + (self._in_flight + 1) * self._dearest <= self.max_cost:
            return True
        if self._in_flight:
            return False
        raise SceneprobeError(
            f"Stopped after spending {dollars(spent)}, since another request could pass the --max-cost of "
            f"{dollars(self.max_cost)}. The answers are kept: run the command again to resume."
        )
