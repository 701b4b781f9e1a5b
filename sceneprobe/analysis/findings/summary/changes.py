"""The summary's sentences on what changed a model's figures: training, shots, longer statements and tighter crops."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.findings.comparison import NothingInCommon, compare_runs
from sceneprobe.analysis.findings.notes import in_words
from sceneprobe.analysis.findings.standings import Standings
from sceneprobe.analysis.findings.trend import series_in

_CHANGES = {"better": "got clearly better", "worse": "got clearly worse", "unclear": "did not clearly change"}


class Verdicts(NamedTuple):
    """How one run did against another."""

    overall: str  # better, worse or unclear
    better: list[str]  # the categories or classes on which it is clearly better
    worse: list[str]

    def differences(self) -> str:
        """The slices that changed, as "better on color, and worse on counting". Empty if none did."""
        sides = (("better", self.better), ("worse", self.worse))
        return ", and ".join(f"{side} on {in_words(names)}" for side, names in sides if names)


def verdicts(standings: Standings, before: str, after: str, tried: int = 1, split: bool = True) -> Verdicts:
    """Compares the run `after` with the run `before`, by the standings' metric.

    If `before` was picked as the best of several runs, `tried` is their number, and the test is corrected for it.
    Without `split`, only the overall verdict is computed.
    """
    by = standings.results.averaged_over
    try:
        changes = compare_runs(standings.results, before, after, standings.metric, [by] * split, 0, tried, gate=False)
    except NothingInCommon:
        return Verdicts("unclear", [], [])
    listed = changes.filter(pl.col("slice").is_in(standings.split["slice"].implode()), by=by)
    better, worse = (listed.filter(verdict=side)["slice"].to_list() for side in ("better", "worse"))
    return Verdicts(changes["verdict"][0], better, worse)


def training_changes(standings: Standings) -> Iterator[str]:
    """Sentences on each training: the change from its first checkpoint to its last, and whether it peaked in between.

    If the latest checkpoint is only partly scored, they say so, and give what its answers show so far.
    """
    results = standings.results
    ranked = standings.ranked["run"].to_list()

    def step(run: str) -> str:
        return f"step {results.runs[run].manifest['step']:,} ({run})"

    for every in series_in(results).values():
        runs = [run for run in every if run in ranked]
        if len(runs) > 1:
            yield f"From {step(runs[0])} to {step(runs[-1])}, the model {_change(standings, runs[0], runs[-1])}"
            peak = min(runs[:-1], key=ranked.index)
            if peak != runs[0]:
                since = verdicts(standings, peak, runs[-1], len(runs) - 1)
                if since.overall == "worse":
                    yield f"It was clearly better at {step(peak)} than at {step(runs[-1])}."
                elif since.worse:
                    yield f"On {in_words(since.worse)}, it was clearly better at {step(peak)}."
        if runs and every[-1] != runs[-1] and every[-1] in results.partial_runs():
            yield f"The latest checkpoint, {step(every[-1])}, is only partly scored, so it has no verdict."
            if differences := verdicts(standings, runs[-1], every[-1]).differences():
                yield f"On what it answered, against {step(runs[-1])}, it is {differences}."


def shot_changes(standings: Standings, ranked: list[str]) -> Iterator[str]:
    """For each model that was scored both with and without shots, a sentence on what the shots changed."""
    manifests = {run: standings.results.runs[run].manifest for run in ranked}
    for plain, settings in manifests.items():
        shot = (
            run for run, manifest in manifests.items() if manifest["shots"] and is_without_shots(settings, manifest)
        )
        if run := next(shot, None):
            examples = f"{manifests[run]['shots']} answered example{'s' * (manifests[run]['shots'] > 1)}"
            yield f"Shown {examples} first ({run}), {plain} {_change(standings, plain, run)}"


def is_without_shots(plain: dict, manifest: dict) -> bool:
    """Whether the manifest `plain` is of a run without shots, of the same model and settings as `manifest`."""
    alike = ("model", "weights", "request", "blind", "step")
    return not plain["shots"] and all(plain.get(key) == manifest.get(key) for key in alike)


def limit_changes(limits: pl.DataFrame, ranked: list[str], exam: str) -> Iterator[str]:
    """Sentences on what longer statements and tight crops do to the best-ranked run that has such figures.

    A figure that comes from another exam than `exam` names that exam, since it may show other images.
    """
    limits = limits.filter(
        pl.col("limit") != "context", pl.col("low").is_not_null(), pl.col("statements") >= ENOUGH_STATEMENTS
    )
    for row in limits.filter(run=next((run for run in ranked if run in limits["run"]), "")).iter_rows(named=True):
        setting = f"With {row['hops']} phrases in a statement instead of one"
        setting = "On a tight crop of what is asked about" if row["limit"] == "upper" else setting
        setting += f" (in {row['exam']})" * (row["exam"] != exam)
        span = f"from {row['before']:.0%} to {row['after']:.0%}"
        moved = "falls" if row["high"] < 0 else "rises" if row["low"] > 0 else None
        yield f"{setting}, {row['run']} {f'{moved} {span}' if moved else f'does not clearly change ({span})'}."


def _change(standings: Standings, before: str, after: str) -> str:
    found = verdicts(standings, before, after)
    scope = "on your classes" if standings.is_of_classes else "on general skills" if standings.follows_classes else ""
    scope = "on the chosen statements" if standings.results.is_filtered else scope or "overall"
    return f"{_CHANGES[found.overall]} {scope}{found.differences() and f'; it is {found.differences()}'}."
