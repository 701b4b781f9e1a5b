"""Measures a run's *limits*: how its paired accuracy changes with longer statements, and with tighter crops.

The lower limit is the change from statements of one phrase to the longest statements of a complexity exam. The upper
limit is the change from the usual view to the tight crop of a clean exam. Each change is measured on the quartets that
both sides have, so it does not come from different content. A *hop* is one phrase of a statement.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.dimensions import in_order
from sceneprobe.analysis.figures.metrics import RunValues
from sceneprobe.analysis.figures.results import OVERALL, Results, joined
from sceneprobe.analysis.findings.comparison import CHANGE, change_of

LIMITS = pl.Schema(
    {
        **dict.fromkeys(("limit", "base", "exam"), pl.String()),
        "hops": pl.Int64(),
        "run": pl.String(),
        **CHANGE,
        "quartets": pl.Int64(),
    }
)
CATEGORY_AND_HOPS = "category and hops"


def has_hop_counts(results: Results) -> bool:
    """Whether the exam repeats its quartets with more phrases. In a chains exam, each length has its own quartets."""
    return len(results.items.labels("hops").names) > 1 and results.exam.manifest["kind"] != "chains"


def at_every_hop_count(results: Results) -> tuple[Results, int]:
    """The results narrowed to the quartets that exist at every hop count, and the number of those quartets.

    If there are none, the results are returned unchanged.
    """
    rows = results.rows()
    hops = results.items.labels("hops").codes[rows]
    quartet = results.items.quartet[rows]
    seen = np.zeros((quartet.max(initial=0) + 1, int(hops.max(initial=0)) + 1), bool)
    seen[quartet, hops] = True
    shared = seen.sum(1) == max(seen.any(0).sum(), 1)
    marked = np.zeros(len(results.items), bool)
    marked[rows] = shared[quartet]
    return results.where(marked) if shared.any() else results, int(shared.sum())


def hop_curve(results: Results, metrics: Sequence[str]) -> tuple[pl.DataFrame, str]:
    """The figures by hop count, and a note that says which quartets they are measured on."""
    shared, count = at_every_hop_count(results)
    note = f"Hop counts are compared on the {count:,} quartets that have them all."
    uneven = "No quartet has every hop count, so each holds different statements."
    return shared.table("hops", metrics), note if count else uneven


def hop_curves_by_category(results: Results, metrics: Sequence[str]) -> pl.DataFrame:
    """The figures by category, with the column `hops`, on the quartets of `hop_curve`."""
    shared, _ = at_every_hop_count(results)
    table = pl.concat(
        shared.having(hops=name).table("category", metrics).with_columns(hops=pl.lit(int(name)))
        for name in results.items.labels("hops").names
    )
    order = pl.Enum(in_order(table["slice"].unique().to_list(), "category"))
    return table.sort(pl.col("slice").cast(order), maintain_order=True)


def limits(exams: Sequence[Results], by: str = OVERALL) -> pl.DataFrame:
    """One row for each run, slice of `by`, and change: from one phrase to each higher hop count, and to tight crops.

    The column `limit` is "lower" for the highest hop count, "context" for the counts below it, and "upper" for crops.
    """
    of_kind = {
        kind: [results for results in exams if results.exam.manifest["kind"] == kind and results.rows().size]
        for kind in ("capabilities", "complexity", "clean")
    }
    pieces = []
    for results in of_kind["complexity"]:
        steps = {int(name): results.having(hops=name) for name in results.items.labels("hops").names}
        steps = {hops: step for hops, step in steps.items() if step.rows().size}
        for base in [steps.pop(1)] if 1 in steps else _closest(of_kind["capabilities"], results):
            for hops, step in steps.items():
                pieces += _changes(base, step, by, "lower" if hops == max(steps) else "context", hops)
    for results in of_kind["clean"]:
        for base in _closest(of_kind["capabilities"], results):
            pieces += _changes(base, results, by, "upper", 1)
    return joined(pieces, LIMITS)


def limits_by_category(exams: Sequence[Results]) -> pl.DataFrame:
    """The lower and the upper limit of each category."""
    return limits(exams, "category").filter(pl.col("limit") != "context")


def _closest(bases: list[Results], other: Results) -> list[Results]:
    """A list with the one exam among `bases` that shares the most quartets with `other`. Empty if there are no
    bases.
    """
    return sorted(bases, key=lambda base: -np.isin(base.items.quartet_keys, other.items.quartet_keys).sum())[:1]


def _changes(base: Results, other: Results, by: str, limit: str, hops: int) -> list[pl.DataFrame]:
    """For each run on both sides, its change in paired accuracy from `base` to `other`, on the quartets that they
    share.
    """
    if yes_no_runs := base.yes_no_runs + other.yes_no_runs:
        base, other = base.reduced_to_yes_and_no(yes_no_runs), other.reduced_to_yes_and_no(yes_no_runs)
    rows, other_rows = base.rows(), other.rows()
    _, here, there = np.intersect1d(base.items.quartet_keys, other.items.quartet_keys, True, True)
    in_other = np.full(len(base.items.quartet_keys), -1)
    in_other[here] = there
    there = in_other[base.items.quartet[rows]]
    rows, there = rows[there >= 0], there[there >= 0]
    # Pooled: few quartets may be shared, and an average over categories would leave out most of them.
    slicing, names = base.slicing(by, rows, pooled=True)
    pieces = []
    for base_run, run in _counterparts(base, other):
        before, after = _quartet_means(base, base_run, rows), _quartet_means(other, run, other_rows)
        before, after = before[base.items.quartet[rows]], after[there]
        columns, change = change_of(before, after, slicing, 4)
        weight = ~np.isnan(before + after) / np.bincount(there)[there]
        quartets = np.bincount(slicing.stratum, weight, len(names)).round().astype(int)
        what = {"limit": limit, "base": base.exam.name, "exam": other.exam.name, "hops": hops, "run": run, "by": by}
        table = pl.DataFrame(what | {"slice": names, "quartets": quartets} | columns, nan_to_null=True)
        pieces.append(table.filter(change.statements > 0))
    return pieces


def _counterparts(base: Results, other: Results) -> Iterator[tuple[str, str]]:
    """Pairs each run of `base` with the same model's run in `other`.

    That is the run of the same name, or else the one that differs only by `--within`, which adds a suffix to the name.
    """

    def unmarked(run: RunValues) -> tuple:
        name = run.name.replace(f"-within{run.manifest.get('within') or 0:g}", "")
        return name, *(run.manifest.get(setting) for setting in ("model", "weights", "prompt", "precision", "tiling"))

    for name, run in base.runs.items():
        alike = (each.name for each in other.runs.values() if unmarked(each) == unmarked(run))
        if found := name if name in other.runs else next((each for each in alike if each not in base.runs), None):
            yield name, found


def _quartet_means(results: Results, run: str, rows: np.ndarray) -> np.ndarray:
    """The run's paired accuracy on each quartet. NaN for one that has none of `rows`, or has an unscored row."""
    quartet, count = results.items.quartet[rows], len(results.items.quartet_keys)
    with np.errstate(invalid="ignore"):
        sums = np.bincount(quartet, results.row_values(run, results.measure("paired_accuracy"), rows), count)
        return sums / np.bincount(quartet, minlength=count)
