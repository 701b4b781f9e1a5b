"""Writes a report's summary in plain English: which run is best, what each one sees, what changed, and the caveats.

Every sentence is made from the same `Standings` as the report's tables, so the two can't disagree.
"""

from collections.abc import Iterator, Sequence

import polars as pl

from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.analysis.findings.breaking_points import MEANING, Ladders
from sceneprobe.analysis.findings.leaderboard import SATURATED, saturated
from sceneprobe.analysis.findings.notes import absent_categories, answers_note, close_ups_note, in_words
from sceneprobe.analysis.findings.standings import Standings
from sceneprobe.analysis.findings.summary.abilities import abilities, class_findings, leanings
from sceneprobe.analysis.findings.summary.changes import (
    is_without_shots,
    limit_changes,
    shot_changes,
    training_changes,
    verdicts,
)
from sceneprobe.analysis.findings.trend import series_in

# The most models that get a paragraph each. The limit is higher for the user's own classes, where the paragraphs are
# short and matter most.
MOST_MODELS, MOST_MODELS_ON_CLASSES = 4, 12
# For these metrics a higher figure is not a better one, so the summary lists them without naming a best run.
METRICS_WITHOUT_A_VERDICT = ("yes_rate", "neither")
# What each metric counts, as the start of a sentence that goes on with "80% of the time".
_TASKS = {
    "paired_accuracy": "Shown a true and a false statement about an image, {} prefers the true one",
    "calibrated_accuracy": "With its lean to yes or no taken out, {} is right about a statement",
    "accuracy": "Asked whether a statement about an image is true, {} is right",
    "quartet_accuracy": "Asked two statements about each of two images, {} is right on all four",
    "auc": "Given any true statement and any false one, {} prefers the true one",
}
_ACROSS_VIEWS_TASK = "Asked one statement about two images, {} prefers the image that it is true of"
_CLASS_TASK = "Given a frame with a class and one without it, {} picks the right one"


def summary_of(standings: Sequence[Standings], limits: pl.DataFrame) -> list[str]:
    """The summary of one exam, with a few short paragraphs for each of its rankings.

    `limits` has the changes with longer statements and tight crops to mention, as `limits.limits` returns them.
    """
    ladders = Ladders(standings[0].results)
    if is_hard(ladders.results.items):
        return _of_hard_exam(ladders)
    paragraphs = []
    for each in standings:
        ranked = each.ranked["run"].to_list()
        if not ranked:
            paragraphs.append(
                " ".join([f"{_scope(each)}No run has a figure for {_metric_name(each)}.", *_unranked(each)])
            )
        elif each.metric in METRICS_WITHOUT_A_VERDICT:
            paragraphs.append(_scope(each) + _rates(each))
        else:
            paragraphs += [" ".join(_ranking(each)), *_descriptions(each, ranked)]
            changes = [*training_changes(each), *shot_changes(each, ranked)]
            caveats = list(_caveats(each))
            if each is standings[-1]:
                changes += [*limit_changes(limits, ranked, each.results.exam.name), *ladders.sentences()]
                caveats += _harder_exam(standings)
            paragraphs += [" ".join(changes), " ".join(caveats)]
    paragraphs[1:1] = answers_note(standings[0].results)
    return [paragraph for paragraph in paragraphs if paragraph]


def _of_hard_exam(ladders: Ladders) -> list[str]:
    scope = "On the chosen statements only. " * ladders.results.is_filtered
    found = list(ladders.sentences()) or ["No run has answers at two levels of a ladder, so none has a breaking point."]
    return [*found, " ".join([scope + MEANING, *ladders.leads()]), *answers_note(ladders.results)]


def _harder_exam(standings: Sequence[Standings]) -> list[str]:
    """A sentence with the command that builds a hard exam, if some run passes 95% overall or on a category."""
    exam = standings[0].results.exam
    passes = any(
        (each.board["value"] > SATURATED).any() or len(saturated(each.results, each.split))
        for each in standings
        if each.metric not in METRICS_WITHOUT_A_VERDICT
    )
    if not (passes and exam.is_from_graph):
        return []
    split = exam.manifest["options"].get("split")
    command = f"sceneprobe build {exam.name[:90]}-hard --kind hard" + (f" --split {split}" if split else "")
    return [exam.workspace.advice(f"To find where a model that passes {SATURATED:.0%} breaks, run: {command}")]


def _scope(standings: Standings) -> str:
    """The words that start a ranking's paragraph if it covers only a part of the exam, such as "Your classes: "."""
    part = "Your classes" if standings.is_of_classes else "General skills" if standings.follows_classes else ""
    if standings.results.is_filtered:
        return f"{part}, on the chosen statements only: " if part else "On the chosen statements only: "
    return part and f"{part}: "


def _metric_name(standings: Standings) -> str:
    return standings.metric.replace("_", " ")


def _rates(standings: Standings) -> str:
    rates = [f"{run} {value:.0%}" for run, value in standings.ranked.select("run", "value").rows()]
    return f"How often each run {METRICS[standings.metric].meaning}: {in_words(rates)}."


def _ranking(standings: Standings) -> Iterator[str]:
    """The sentences on which run leads. A run is called the best only if it is clearly ahead of every other."""
    first, *others = standings.ranked.to_dicts()
    against = {run["run"]: verdicts(standings, run["run"], first["run"], split=run is others[0]) for run in others}
    level = [run for run in others if against[run["run"]].overall != "better"]
    subject = f"the best run, {first['run']}," if others and not level else first["run"]
    task = _task(standings).format(subject)
    figure = f"{first['value']:.0%} of the time{' (AUC)' * (standings.metric == 'auc')}"
    yield f"{_scope(standings)}{task} {figure}. Guessing gives {first['chance']:.0%}."
    if first["answered"] < 0.95:
        yield f"That is on the {first['answered']:.0%} of the statements that it answered."
    if level:
        names = in_words([f"{run['run']} ({run['value']:.0%})" for run in level])
        yield f"No run is clearly the best: these statements can't tell {first['run']} apart from {names}."
        if differences := against[others[0]["run"]].differences():
            yield f"Against {others[0]['run']}, {first['run']} is {differences}."
    elif others:
        second, differences = others[0], against[others[0]["run"]].differences()
        where = differences and f"; it is {differences}"
        yield f"It is clearly ahead of the next, {second['run']} ({second['value']:.0%}){where}."
    yield from _unranked(standings)


def _task(standings: Standings) -> str:
    if standings.is_of_classes and standings.metric in ("auc", "paired_accuracy"):
        return _CLASS_TASK
    is_across_views = standings.metric == "paired_accuracy" and standings.results.compares_across_views()
    return _ACROSS_VIEWS_TASK if is_across_views else _TASKS[standings.metric]


def _unranked(standings: Standings) -> Iterator[str]:
    for run in standings.board.filter(pl.col("rank").is_null()).iter_rows(named=True):
        name = run["run"]
        if standings.metric in ("accuracy", "yes_rate") and not standings.results.runs[name].manifest["decides"]:
            yield f"{name} is not ranked: it gives no yes or no."
        elif run["answered"] < 1:
            yield f"{name} is not ranked: it answered {run['answered']:.0%} of the statements."
        else:
            yield f"{name} is not ranked: it has no {_metric_name(standings)} on these statements."


def _descriptions(standings: Standings, ranked: list[str]) -> Iterator[str]:
    """A paragraph on each model."""
    models = _best_of_each_model(standings, ranked)
    most = MOST_MODELS_ON_CLASSES if standings.is_of_classes else MOST_MODELS
    if standings.is_of_classes:
        yield from (class_findings(standings, run) for run in models[:most])
    else:
        leans = dict(leanings(standings, models[:most]))
        yield from (" ".join(filter(None, [abilities(standings, run), leans.get(run)])) for run in models[:most])
    if more := models[most:]:
        yield f"The tables below also hold {in_words(more)}."


def _best_of_each_model(standings: Standings, ranked: list[str]) -> list[str]:
    """The best run of each model. A training's checkpoints count as one model, as do runs with and without shots."""
    results = standings.results
    trainings = {run: name for name, runs in series_in(results).items() for run in runs}
    best: dict[object, str] = {}
    for run in ranked:
        manifest = results.runs[run].manifest
        plain = (other for other in ranked if is_without_shots(results.runs[other].manifest, manifest))
        best.setdefault(trainings.get(run) or (next(plain, run) if manifest["shots"] else run), run)
    return list(best.values())


def _caveats(standings: Standings) -> Iterator[str]:
    """Sentences on what the exam can't tell, because a part of it is too small, missing or too easy."""
    sizes = standings.split.group_by("slice", maintain_order=True).agg(pl.col("statements").max())
    thin = sizes.filter(pl.col("statements") < ENOUGH_STATEMENTS)["slice"].to_list()
    if standings.is_of_classes:
        yield from close_ups_note(standings.results)
        if thin:
            yield f"There are few frames of {in_words(thin)}, so those figures are rough."
        return
    if thin:
        yield f"There are too few statements to judge {in_words(thin)}."
    if not standings.results.is_filtered and (absent := absent_categories(standings.results.exam)):
        yield f"This exam has no statements on {in_words(absent)}."
    easy = saturated(standings.results, standings.split).group_by("run", maintain_order=True).agg("slice").rows()
    if passes := [f"{run} passes {SATURATED:.0%} on {in_words(names)}" for run, names in easy]:
        yield f"Too easy to tell good models apart: {'; '.join(passes)}."
