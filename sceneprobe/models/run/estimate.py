"""`score --dry-run`: estimates a run's requests, tokens and cost without asking the model anything."""

from contextlib import suppress
from dataclasses import fields
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from sceneprobe.arguments import Names
from sceneprobe.exams.exam import open_exams
from sceneprobe.exams.runs.run import stored_runs
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.models.loading import Model
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run.pending import PendingRuns, pending_runs
from sceneprobe.models.run.plan import jobs_for
from sceneprobe.models.scorer import Scorer
from sceneprobe.models.spending import Price, Usage
from sceneprobe.terminal import dollars
from sceneprobe.workspace import Workspace

# The prompts of this many statements, drawn at random, are measured. Each costs the decoding of a picture.
MEASURED_PROMPTS = 200
TOKENS_PER_PLAIN_REPLY = 2
# A typical length of reasoning, used to show what it would add to the cost before any reply has been seen.
TOKENS_OF_A_THOUGHT = 1000


class Estimate(NamedTuple):
    """The result of `dry_run`. Requests and tokens are None unless the model is an endpoint, and the cost needs a
    price.
    """

    statements: int  # how many statements have no stored margin yet
    requests: int | None = None
    prompt_tokens: int | None = None
    reply_tokens: int | None = None
    cost: float | None = None
    measured_on: int = 0  # how many earlier statements the token counts are based on; with 0, they are a guess
    price: Price | None = None
    stops_early: bool = False  # With --within, the figures are for the whole exam, which the run may not need.

    def sentences(self) -> list[str]:
        """The estimate as the lines that `score --dry-run` prints."""
        bound = "at most " * self.stops_early
        if not self.requests:
            return [f"The run would score {bound}{self.statements:,} statements. Nothing was asked."]
        lines = [
            f"The run needs {bound}{self.requests:,} requests, with about {self.prompt_tokens:,} tokens of prompts and "
            f"{self.reply_tokens:,} of replies. Nothing was asked."
        ]
        if self.price is None or self.cost is None:
            lines.append(
                "For the cost, add --price IN,OUT: the dollars for a million tokens of prompts and of replies."
            )
        else:
            lines.append(f"That costs about {dollars(self.cost)}.")
        if self.measured_on:
            return [*lines, f"The tokens follow the server's own count for {self.measured_on:,} earlier statements."]
        thoughts = Usage(reply_tokens=TOKENS_OF_A_THOUGHT * self.requests)
        more = (
            f" ({dollars(self.price.of(thoughts))} more at {TOKENS_OF_A_THOUGHT:,} tokens a reply)"
            if self.price
            else ""
        )
        return [
            *lines,
            f"This is a rough guess. An image's tokens differ severalfold by model, and reasoning is left out{more}.",
            "For measured figures, run the command with --limit 20 in place of --dry-run, and then ask again.",
        ]


def dry_run(
    exams: Names, model: Model, *, within: float | None = None, workspace: Workspace | None = None, **options: Any
) -> Estimate:
    """Estimates what `score` would take with the same options. An endpoint is asked only for its list of models.

    With `within`, the estimate is an upper limit for `score_within`.
    """
    opened = open_exams(exams, workspace or Workspace())
    asking = RunOptions(**{each.name: options.pop(each.name) for each in fields(RunOptions) if each.name in options})
    others = {name: options.pop(name, None) for name in ("name", "replace", "training", "step", "ray")}
    with pending_runs(opened, model, asking, options, marks={"within": within}, dry=True, **others) as pending:
        scorer, rows = pending.margins.model, pl.concat(pending.plans)
        missing = pending.margins.missing(rows)
        if not isinstance(scorer, Scorer) or scorer.meter is None:
            return Estimate(len(missing), stops_early=bool(within))
        scorer.load()
        asked = pl.concat([pending.margins.sample_to_check(rows), missing])
        usage, measured_on = _expected_usage(scorer, asked, pending)
    price = scorer.meter.price
    counts = usage.requests, usage.prompt_tokens, usage.reply_tokens
    return Estimate(len(missing), *counts, price and price.of(usage), measured_on, price, bool(within))


def _expected_usage(scorer: Scorer, asked: pl.DataFrame, pending: PendingRuns) -> tuple[Usage, int]:
    """The tokens that the `asked` rows are expected to take, and the number of earlier statements behind that figure.

    A rule of thumb guesses the prompts' tokens. If the server has counted earlier statements, the guess is scaled by
    how far off it was for those.
    """
    guessed = _guessed_tokens(scorer, asked)
    earlier, statements = _earlier_usage(pending)
    if not earlier.guessed_tokens:
        return Usage(len(asked), round(guessed), 0, TOKENS_PER_PLAIN_REPLY * len(asked)), 0
    prompt, cached = (round(guessed * count / earlier.guessed_tokens) for count in earlier[1:3])
    return Usage(len(asked), prompt, cached, round(len(asked) * earlier.reply_tokens / statements)), statements


def _guessed_tokens(scorer: Scorer, rows: pl.DataFrame) -> float:
    tokens = measured = 0
    for job in jobs_for(rows[np.random.default_rng(0).permutation(len(rows))[:MEASURED_PROMPTS]]):
        with suppress(UnreadableImage):
            tokens += scorer.guessed_tokens(
                scorer.prepare(job.file_view.load() if job.file_view else None, job.queries)
            )
            measured += len(job.queries)
    return tokens * len(rows) / max(measured, 1)


def _earlier_usage(pending: PendingRuns) -> tuple[Usage, int]:
    """The server's token counts for earlier statements, and the number of those statements.

    They come from this run's stored margins, or from a finished run of the same model and request fields, whichever has
    more.
    """
    stored = pending.margins.stored(pl.concat(pending.plans))
    found = [(spent[0], len(stored))] if (spent := pending.margins.spent_on(stored)) else []
    for run in stored_runs(pending.exams[0].workspace):
        usage = run.manifest.get("usage") or {}
        is_alike = all(run.manifest.get(key) == pending.manifest[key] for key in ("model", "request", "blind"))
        if is_alike and "prompt_tokens" in usage:
            found.append((Usage(*(usage[name] for name in Usage._fields)), usage["statements"]))
    return max((each for each in found if each[0].prompt_tokens), key=lambda each: each[1], default=(Usage(), 0))
