"""Writes a report's notes: the caveats that a reader must know before trusting its figures."""

import re
from collections.abc import Sequence

import numpy as np

from sceneprobe.analysis.figures.aligned_scores import NEITHER, UNTRIED
from sceneprobe.analysis.figures.dimensions import CLOSE_UP, NONE
from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.runs.endpoint_record import served_remarks
from sceneprobe.exams.runs.trainings import runs_on
from sceneprobe.language.categories import CATEGORIES

_PUBLIC = re.compile(r"visual.?genome|gqa|coco|(?<![a-z])vg(?![a-z])|psg", re.IGNORECASE)
_TRAINED = "answers from VQA or from conversations, which BLIP and many other models may have been trained on"
ACROSS_VIEWS_NOTE = (
    "Paired accuracy here is how often a sentence scores higher on the view that it is true of than on the other view, "
    "so a liking for its words earns nothing."
)


def notes_on(results: Results) -> list[str]:
    """All notes on one exam and its runs, as sentences."""
    exam, items = results.exam, results.items
    notes = answers_note(results) + [note for run in results.runs for note in _run_notes(results, run)]
    notes += [
        f"{run} has no overall figure: it answered under half of a {results.averaged_over} "
        "that the others are averaged over."
        for run in results.partial_runs()
    ]
    notes += _origin_notes(results)
    notes += [f"{run} is left out. {reason}" for run, reason in sorted(results.left_out.items())]
    if rejected := int((~items.kept()).sum()):
        notes.append(f"{rejected:,} statements are left out because a label in their quartet was rejected.")
    if from_vqa := int((items.from_vqa & results.chosen).sum()):
        notes.append(f"{from_vqa:,} statements are reported apart: they rest on {_TRAINED}.")
    elif items.all_from_vqa:
        notes.append(f"Every statement rests on {_TRAINED}.")
    thin = thin_slices(results) + (thin_slices(results.general()) if results.has_class_questions else [])
    if thin and not is_hard(items):
        notes.append(
            f"Under {ENOUGH_STATEMENTS} statements, so not in the overall average: {', '.join(thin)}. "
            + exam.workspace.advice(f"To see why they are thin, run: sceneprobe audit {exam.name}")
        )
    if results.compares_across_views():
        notes.append(ACROSS_VIEWS_NOTE)
    if results.headline == "calibrated_accuracy":
        notes.append("This exam has no pairs, so runs are ranked by calibrated accuracy.")
    return notes + training_note(exam) + identity_note(exam)


def _origin_notes(results: Results) -> list[str]:
    """Notes on which model really answered each endpoint's run, and on each run's training if there are several."""
    notes = [f"{run}: {remark}" for run, scored in results.runs.items() for remark in served_remarks(scored.manifest)]
    stored = runs_on(results.exam)
    trainings: dict[str, list[str]] = {}
    for run in results.runs:
        if run in stored and (training := stored[run].manifest.get("training")):
            trainings.setdefault(training, []).append(run)
    if len(trainings) > 1:
        notes += [
            f"The training {name} has the run{'s' * (len(runs) > 1)} {in_words(runs)}."
            for name, runs in trainings.items()
        ]
    return notes


def answers_note(results: Results) -> list[str]:
    """A note, if runs that have margins are judged by their yes and no because another run has no margins."""
    reduced = [run for run in results.runs if run not in results.yes_no_runs]
    if not (results.yes_no_runs and reduced):
        return []
    gives = "gives" if len(results.yes_no_runs) == 1 else "give"
    note = f"{in_words(results.yes_no_runs)} {gives} only yes or no, so every run is judged here by its yes or no alone"
    if duals := [run for run in reduced if not results.runs[run].manifest["decides"]]:
        note += f" ({in_words(duals)} by a threshold fitted on other photographs)"
    return [f"{note}. Margins usually score higher: to use them, choose only the runs that have them."]


def close_ups_note(results: Results) -> list[str]:
    """A note that names the user's classes whose figures come from close-ups alone, if there are any."""
    if not results.has_class_questions:
        return []
    rows, (codes, names) = results.rows_split_by("class"), results.items.labels("class")
    is_whole = ~results.items.labels("view_kind").rows_of("close-up")[rows]
    asked, whole = (
        {names[code].removesuffix(CLOSE_UP) for code in np.unique(codes[part])} for part in (rows, rows[is_whole])
    )
    if not (only := sorted(asked - whole)):
        return []
    which = f"The figures for {in_words(only)}" if whole else "All these figures"
    return [f"{which} are from close-ups, so they don't tell whether a run would find the class in a whole frame."]


def thin_slices(results: Results) -> list[str]:
    """The categories or classes that have too few statements to count in the overall average.

    If all have too few, the list is empty, since all are then used.
    """
    codes, names = results.items.labels(results.averaged_over)
    sizes, counted = np.bincount(codes[results.answered_rows()], minlength=len(names)), results.counted_in_overall()
    left_out = [names[code] for code in np.flatnonzero((sizes > 0) & ~counted)] if counted.any() else []
    return [name for name in left_out if name != NONE and not name.endswith(CLOSE_UP)]


def absent_categories(exam: Exam) -> list[str]:
    """The categories that `build` was asked for, but that the exam has no statement of."""
    if exam.manifest["kind"] in ("external", "hard"):
        return []
    wanted = exam.manifest["options"].get("categories") or CATEGORIES
    return [name for name in CATEGORIES if name in wanted and name not in exam.manifest["categories"]]


def training_note(exam: Exam) -> list[str]:
    """A warning, if the exam shows a public data set that many models were trained on."""
    # Data sets are recognised by name and not by format, since users' own images come in GQA's and COCO's formats too.
    if not any(map(_PUBLIC.search, exam.manifest["datasets"])):
        return []  # The manifest settles it, so the rows need not be read.
    public = sorted(name for name in exam.datasets() if _PUBLIC.search(name))
    return [f"Many models were trained on the images of {in_words(public)}."] if public else []


def identity_note(exam: Exam) -> list[str]:
    rules, rows = exam.manifest.get("rules"), exam.manifest.get("rows_hash")
    parts = [f"rules are of version {rules}"] * (rules is not None) + [f"rows have the hash {rows}"] * (
        rows is not None
    )
    return (
        [f"This exam's {', and its '.join(parts)}. Figures of other rows can't be set beside these."] if parts else []
    )


def _run_notes(results: Results, run: str) -> list[str]:
    """Notes that count the statements for which this run has no margin, by cause."""
    scored = results.runs[run]
    unsampled = (
        "were left out, since it was asked near its own breaking points. So it has no figure over all levels"
        if run in results.staircase_runs
        else "were left out by lot, since each category was scored only until it was known to "
        f"±{scored.manifest.get('within') or 0:g} points"
    )
    findings = {
        "were not scored; to add them, run score again": (scored.outcome == UNTRIED)
        & ~scored.unreadable
        & ~scored.unsampled,
        unsampled: scored.unsampled,
        "are left out because an image of their quartet would not open": scored.unreadable,
        "got a reply that was neither yes nor no, and are in no accuracy": scored.outcome == NEITHER,
    }
    counts = {finding: int((rows & results.chosen).sum()) for finding, rows in findings.items()}
    total = int(results.chosen.sum())
    return [f"{run}: {count:,} of {total:,} statements {finding}." for finding, count in counts.items() if count]


def in_words(names: Sequence[str]) -> str:
    """Joins names as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
