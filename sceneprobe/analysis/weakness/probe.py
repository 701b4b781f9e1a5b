"""Finding a model's weak spots without scoring the whole exam."""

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

LEAST_BUDGET = 100


class Probed(NamedTuple):
    run: Run  # marked as a probe, so that no report takes its sample for a score
    statements: int  # that the search rests on
    asked: int  # of the model; the others were stored
    tokens: dict[str, int] | None  # as an endpoint counted them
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
    """Has the model judge at most `budget` statements, chosen to find and confirm its weak spots.

    The options are those of `score`. The same call takes the same path, so it resumes from the stored margins.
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
                # Checking stored margins is paid for too.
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
