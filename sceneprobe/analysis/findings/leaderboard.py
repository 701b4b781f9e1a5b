"""Ranks an exam's runs fairly: on the same statements and categories, whatever each run left unanswered."""

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.figures.results import OVERALL, Results, joined

# The columns for what a run cost, from its manifest. Only an endpoint's run has tokens, and it has a cost only
# if it was scored with --price.
USAGE = {"prompt_tokens": pl.Int64(), "reply_tokens": pl.Int64(), "cost": pl.Float64(), "seconds": pl.Float64()}
LEADERBOARD = pl.Schema(
    {
        "exam": pl.String(),
        "rank": pl.Int64(),
        **dict.fromkeys(("run", "metric"), pl.String()),
        **dict.fromkeys(("value", "low", "high", "chance", "answered", "ranked_by"), pl.Float64()),
        **USAGE,
    }
)
# A category on which some run scores above this is *saturated*: too easy to tell good models apart.
SATURATED = 0.95


def leaderboard(results: Results, figures: pl.DataFrame, metric: str | None = None) -> pl.DataFrame:
    """One row for each run, best first. `figures` is a table from `Results.table` that holds the overall figures.

    Runs with the same figure share a rank. A run that has no overall figure comes last, without a rank.

    `answered` is the share of the chosen statements that the run answered. `ranked_by` is the figure that decides the
    order. In it, each statement that the run left unanswered and another run answered counts as a guess, so a model
    gains nothing by declining the hard ones.
    """
    metric = metric or results.headline
    overall = figures.filter(exam=results.exam.name, by=OVERALL, metric=metric)
    found = {row["run"]: row for row in overall.iter_rows(named=True)}
    rows, chance = results.rows(), METRICS[metric].chance
    answered = {
        name: 1 - np.isnan(run.margin[due]).mean() if run.has_gaps and (due := rows[~run.unsampled[rows]]).size else 1.0
        for name, run in results.runs.items()
    }
    ranked_by = {name: row["value"] for name, row in found.items()}
    if chance is not None and metric != "yes_rate" and any(answered[name] < 1 for name in found):
        ranked_by = _with_guesses(results, list(found), metric, chance)

    def merit(name: str) -> float:
        value = ranked_by.get(name)
        if value is None:
            return -np.inf
        return -value if metric == "neither" else -abs(value - 0.5) if metric == "yes_rate" else value

    merits = {name: round(merit(name), 6) for name in results.runs}
    board = [
        found.get(name, {})
        | {"exam": results.exam.name, "run": name, "metric": metric, "chance": chance, "answered": answered[name]}
        | {"rank": 1 + sum(other > merits[name] for other in merits.values()) if name in found else None}
        | {"ranked_by": ranked_by.get(name)}
        | {column: (results.runs[name].manifest.get("usage") or {}).get(column) for column in USAGE}
        for name in sorted(merits, key=lambda name: -merits[name])
    ]
    return pl.DataFrame(board, LEADERBOARD)


def _with_guesses(results: Results, runs: list[str], metric: str, chance: float) -> dict[str, float]:
    """Each run's overall figure, with `chance` filled in for the statements that only other runs answered."""
    rows = results.answered_rows()
    slicing, _ = results.slicing(OVERALL, rows)
    measure = results.measure(metric)
    values = {run: results.values(run, measure, rows, slicing) for run in runs}
    anyone = np.any([~np.isnan(each) for each in values.values()], axis=0)
    excused = {run: (results.runs[run].own | results.runs[run].unsampled)[rows] for run in runs}
    return {
        run: float(slicing.estimate(np.where(np.isnan(each) & anyone & ~excused[run], chance, each))[0][0])
        for run, each in values.items()
    }


def saturated(results: Results, figures: pl.DataFrame) -> pl.DataFrame:
    """For each category on which some run passes 95%, the best run's figure. `figures` must hold just one metric."""
    counted = np.array(results.items.labels(results.averaged_over).names, object)[results.counted_in_overall()]
    high = figures.filter(exam=results.exam.name, by="category").filter(
        pl.col("slice").is_in(list(counted)), ~pl.col("run").is_in(results.partial_runs()), pl.col("value") > SATURATED
    )
    highest = high.filter(pl.col("value") == pl.col("value").max().over("slice"))
    return joined([highest.unique("slice", keep="first", maintain_order=True)])
