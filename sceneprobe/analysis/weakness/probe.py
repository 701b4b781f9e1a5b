"""`probe`: finds a model's weak spots on a budget of statements, without scoring the whole exam.

This module connects the search in `search.py` to a real model, and stores the answers as a run.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sceneprobe.analysis.figures.sampling import PairSample, paired_items
from sceneprobe.analysis.weakness.always_denied import denied_classes
from sceneprobe.analysis.weakness.search import BudgetedSearch
from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.analysis.weakness.spots import WEAK_SPOT_COLUMNS, described
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.run import Run
from sceneprobe.models.loading import Model
from sceneprobe.models.notes import progress
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run.pending import pending_runs
from sceneprobe.workspace import Workspace

LEAST_BUDGET = 100  # in statements


class Probed(NamedTuple):
    """The result of `probe`."""

    run: Run  # the answers, marked as a probe, since its sample leans towards mistakes and is no fair score
    statements: int  # how many statements the search used
    asked: int  # how many statements the model was asked; the margins of the others were stored already
    tokens: dict[str, int] | None  # "prompt" and "reply" tokens, if the model is an endpoint that counts them
    weak_spots: pd.DataFrame


def probe(
    exam: str,
    model: Model,
    budget: int = 2000,
    *,
    name: str | None = None,
    shots: int = 0,
    shots_from: str = RunOptions.shots_from,
    seed: int = 0,
    replace: bool = False,
    ray: str | None = None,
    workspace: Workspace | None = None,
    **options: Any,
) -> Probed:
    """Has the model judge at most `budget` statements, which are chosen to find and confirm its weak spots.

    The other options are those of `score`. The same call chooses the same statements, so a probe that was stopped
    resumes from the margins that it had stored.
    """
    if budget < LEAST_BUDGET:
        raise SceneprobeError(f"A budget of {budget} statements can confirm nothing. Give at least {LEAST_BUDGET}.")
    opened = Exam(exam, workspace or Workspace())
    items = paired_items(opened)
    asking = RunOptions(shots, shots_from=shots_from, seed=seed)
    with pending_runs(
        [opened], model, asking, options, name=name, replace=replace, ray=ray, marks={"probe": True}
    ) as pending:
        items.check_unchanged()
        (planned,), margins = pending.plans, pending.margins
        apart = items.fallback | items.from_vqa | items.proposed_by(margins.model.identity["model"])
        rows = np.flatnonzero(items.kept() & ~apart & ~items.whole_groups(planned["problem"].is_not_null().to_numpy()))
        if not len(rows):
            raise SceneprobeError(f'"{exam}" has no statement that counts. See: sceneprobe audit {exam}')
        with progress(margins.model.label, budget) as advance:

            def judge(chosen: np.ndarray) -> np.ndarray:
                wanted = planned[chosen]
                # Statements that were asked again, to check stored margins, count against the budget too.
                margins.fetch(margins.missing(wanted).head(max(0, budget - margins.asked)), lambda _: None)
                advance(len(chosen))
                return margins.of(wanted)

            sample = PairSample(items, judge, seed, across_views=True)
            search = BudgetedSearch(sample, SliceTable(items, rows))
            spots = search.run(budget)
        scored = np.flatnonzero(sample.is_scored)
        if not len(scored):
            raise SceneprobeError(f'"{exam}" is too small to search. Score it whole: sceneprobe score {exam}')
        if np.isnan(sample.margin[scored]).all():
            raise SceneprobeError(f"No reply on {exam} was a yes or a no. Try another --prompt.")
        if margins.model.decides:
            spots += denied_classes(items, spots, scored, np.heaviside(sample.margin[scored], 0))
        chosen = planned[scored]
        unasked = set(margins.missing(chosen)["key"]) - margins.problems.keys()
        results = {"budget": budget, "weak_spots": spots, "suspect": None if spots else search.likeliest}
        (run,) = pending.write([chosen.filter([key not in unasked for key in chosen["key"]])], results)
    found = [described(spot, items, run.name, None, int(search.eligible.sum())) for spot in spots]
    used = margins.model.meter.total if margins.model.meter else None
    tokens = {"prompt": used.prompt_tokens, "reply": used.reply_tokens} if used and used.prompt_tokens else None
    return Probed(run, sample.statements, margins.asked, tokens, pd.DataFrame(found, columns=WEAK_SPOT_COLUMNS))
