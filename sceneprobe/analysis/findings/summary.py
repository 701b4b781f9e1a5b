"""A report's opening, in plain words: what each model sees, what it doesn't, what changed, and what can't be said."""

from collections.abc import Iterator
from contextlib import suppress

import polars as pl

from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.results import OVERALL, Results
from sceneprobe.analysis.findings.classes import COMMON, classes_in
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.findings.leaderboard import SATURATED, leaderboard, saturated
from sceneprobe.analysis.findings.notes import absent_categories, in_words
from sceneprobe.analysis.findings.trend import series_in
from sceneprobe.errors import SceneprobeError

CHANCE = 0.5
# A model sees a category well when its figure is at least the first, and its whole interval lies above the second.
WELL, SURELY_ABOVE = 0.8, 0.7
# An interval that holds chance says "no better than guessing" only if it also rules this out.
USEFUL = 0.65
# How far from half a run's share of yeses is worth a sentence, and what share of errors on a class is "nearly always".
LEAN, ALWAYS = 0.25, 0.9
_ONE_ANSWER = (
    ("misses", "miss_rate", "true_statements"),
    ("wrongly accepts", "false_alarm_rate", "false_statements"),
)
MOST_RUNS, MOST_CLASSES = 4, 3
UNSORTED = "other"  # the category of a statement from a file that gave it none


def summary_of(results: Results, figures: pl.DataFrame, limits: pl.DataFrame) -> list[str]:
    """A few short paragraphs. `figures` hold the headline metric overall and by category."""
    figures = figures.filter(exam=results.exam.name, metric=results.headline)
    board = leaderboard(results, figures)
    ranked = board.filter(pl.col("rank").is_not_null())["run"].to_list()
    if not ranked:
        return ["No run has answered enough of these statements to say anything about it."]
    models = _best_of_each_model(results, ranked)
    leanings = dict(_leanings(results.of([run for run in models[:MOST_RUNS] if results.runs[run].manifest["decides"]])))
    described = [
        " ".join(filter(None, [_abilities(run, figures.filter(run=run, by="category")), leanings.get(run)]))
        for run in models[:MOST_RUNS]
    ]
    if more := models[MOST_RUNS:]:
        described.append(f"The tables below also hold {in_words(more)}.")
    changes = [*training_changes(results), *_shots(results, ranked), *_limits(limits, ranked, results.exam.name)]
    paragraphs = [
        " ".join(_ranking(results, board)),
        *described,
        " ".join(changes),
        " ".join(_unsaid(results, figures)),
    ]
    return [paragraph for paragraph in paragraphs if paragraph]


def _best_of_each_model(results: Results, ranked: list[str]) -> list[str]:
    """The checkpoints of a training count as one model, and so do a run and its repeats with shots."""
    trainings = {run: name for name, runs in series_in(results).items() for run in runs}
    best: dict[object, str] = {}
    for run in ranked:
        manifest = results.runs[run].manifest
        plain = (other for other in ranked if _is_without_shots(results.runs[other].manifest, manifest))
        best.setdefault(trainings.get(run) or (next(plain, run) if manifest["shots"] else run), run)
    return list(best.values())


def _is_without_shots(plain: dict, manifest: dict) -> bool:
    return not plain["shots"] and all(plain.get(key) == manifest.get(key) for key in ("model", "blind", "step"))


def _ranking(results: Results, board: pl.DataFrame) -> Iterator[str]:
    ranked = board.filter(pl.col("rank").is_not_null()).to_dicts()
    best = ranked[0]
    if results.headline == "paired_accuracy":
        task = "Shown a true and a false statement about an image, {} prefers the true one"
    else:
        task = "Asked whether a statement about an image is true, {} is right"
    subject = f"the best run, {best['run']}," if len(ranked) > 1 else best["run"]
    yield f"{task.format(subject)} {best['value']:.0%} of the time. Guessing gives 50%."
    if best["answered"] < 0.95:
        yield f"That is on the {best['answered']:.0%} of the statements that it answered."
    if len(ranked) > 1:
        second = ranked[1]
        verdict, better, worse = _verdicts(results, second["run"], best["run"])
        lead = "It is clearly ahead of" if verdict == "better" else "This exam can't tell it apart overall from"
        yield f"{lead} the next, {second['run']} ({second['value']:.0%}){_where(better, worse)}."
    for run in board.filter(pl.col("rank").is_null()).iter_rows(named=True):
        yield f"{run['run']} is not ranked: it answered {run['answered']:.0%} of the statements."


def _abilities(run: str, figures: pl.DataFrame) -> str:
    low, high = pl.col("low"), pl.col("high")
    well = (pl.col("value") >= WELL) & (low > SURELY_ABOVE)
    enough = figures.filter(pl.col("statements") >= ENOUGH_STATEMENTS).sort("value", descending=True)
    kinds = {
        "does well on": well,
        "seems to do well, though the figure is rough, on": (pl.col("value") >= WELL) & ~well & (low > CHANCE),
        "beats guessing, with many mistakes, on": (pl.col("value") < WELL) & (low > CHANCE),
        "is no better than guessing on": (low <= CHANCE) & (high >= CHANCE) & (high < USEFUL),
        "is worse than guessing on": high < CHANCE,
        "would need more statements to be judged on": (low <= CHANCE) & (high >= USEFUL),
    }
    found = {words: enough.filter(condition).select("slice", "value").rows() for words, condition in kinds.items()}
    sentences = [f"{words} {_with_figures(rows)}." for words, rows in found.items() if rows]
    return f"{run} {' It '.join(sentences)}" if sentences else ""


def _leanings(results: Results) -> Iterator[tuple[str, str]]:
    """A run can put every pair in order, and still give one answer to everything, or to all of one class."""
    if not results.runs:
        return
    classes = classes_in(results, common=True)
    for run, yes in results.table(OVERALL, ["yes_rate"]).select("run", "value").rows():
        if abs(yes - CHANCE) >= LEAN:
            answer = f"yes to {yes:.0%}" if yes > CHANCE else f"no to {1 - yes:.0%}"
            yield run, f"Asked outright, {run} says {answer} of all statements, true or false."
            continue
        parts = [
            f"{verb} {in_words(names[:MOST_CLASSES])}" + ", among others" * (len(names) > MOST_CLASSES)
            for verb, rate, count in _ONE_ANSWER
            if (names := classes.filter(pl.col(rate) >= ALWAYS, pl.col(count) >= COMMON, run=run)["class"].to_list())
        ]
        if parts:
            yield run, f"Asked outright, {run} nearly always {'; and '.join(parts)}."


def _with_figures(categories: list[tuple[str, float]]) -> str:
    """They are in falling order. Many figures in one sentence are hard to read, so those get their range."""
    if [name for name, _ in categories] == [UNSORTED]:
        return f"the statements that have no category ({categories[0][1]:.0%})"
    if len(categories) <= 3:
        return in_words([f"{name} ({value:.0%})" for name, value in categories])
    span = dict.fromkeys(f"{categories[end][1]:.0%}" for end in (-1, 0))
    return f"{in_words([name for name, _ in categories])} ({' to '.join(span)})"


def _verdicts(results: Results, before: str, after: str, tried: int = 1) -> tuple[str, list[str], list[str]]:
    """The overall verdict on `after`, and the categories where it is clearly better and clearly worse."""
    with suppress(SceneprobeError):
        changes = compare_runs(results, before, after, baselines_tried=tried, gate=False)
        better, worse = (changes.filter(by="category", verdict=side)["slice"].to_list() for side in ("better", "worse"))
        return changes["verdict"][0], better, worse
    return "unclear", [], []


def _where(better: list[str], worse: list[str]) -> str:
    parts = [f"{side} on {in_words(names)}" for side, names in (("better", better), ("worse", worse)) if names]
    return f"; it is {', and '.join(parts)}" if parts else ""


def _change(results: Results, before: str, after: str) -> str:
    verdict, better, worse = _verdicts(results, before, after)
    words = {"better": "got clearly better", "worse": "got clearly worse", "unclear": "did not clearly change"}
    return f"{words[verdict]} overall{_where(better, worse)}."


def training_changes(results: Results) -> Iterator[str]:
    for runs in series_in(results).values():
        first, last = (f"step {results.runs[run].manifest['step']:,} ({run})" for run in (runs[0], runs[-1]))
        yield f"From {first} to {last}, the model {_change(results, runs[0], runs[-1])}"
        between = results.of(runs[:-1])
        peak = leaderboard(between, between.table(OVERALL, [results.headline]))["run"][0]
        if peak != runs[0] and _verdicts(results, peak, runs[-1], len(runs) - 1)[0] == "worse":
            yield f"It was clearly better at step {results.runs[peak].manifest['step']:,} ({peak}) than it is now."


def _shots(results: Results, ranked: list[str]) -> Iterator[str]:
    manifests = {run: results.runs[run].manifest for run in ranked}
    for plain, settings in manifests.items():
        shot = (
            run for run, manifest in manifests.items() if manifest["shots"] and _is_without_shots(settings, manifest)
        )
        if run := next(shot, None):
            examples = f"{manifests[run]['shots']} answered example{'s' * (manifests[run]['shots'] > 1)}"
            yield f"Shown {examples} first ({run}), {plain} {_change(results, plain, run)}"


def _limits(limits: pl.DataFrame, ranked: list[str], exam: str) -> Iterator[str]:
    """Of the best run that has any. Another exam may be of other images, so a figure from one names it."""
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


def _unsaid(results: Results, figures: pl.DataFrame) -> Iterator[str]:
    sizes = figures.filter(by="category").group_by("slice", maintain_order=True).agg(pl.col("statements").max())
    if thin := sizes.filter(pl.col("statements") < ENOUGH_STATEMENTS)["slice"].to_list():
        yield f"There are too few statements to judge {in_words(thin)}."
    if absent := absent_categories(results.exam):
        yield f"This exam has no statements on {in_words(absent)}."
    if easy := saturated(results, figures)["slice"].to_list():
        yield f"On {in_words(easy)} the best run passes {SATURATED:.0%}, too high to tell good models apart."
