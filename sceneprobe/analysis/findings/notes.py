"""What a reader must know before trusting a report's figures."""

import re
from collections.abc import Sequence

import numpy as np

from sceneprobe.analysis.figures.intervals import ENOUGH_STATEMENTS
from sceneprobe.analysis.figures.margins import NEITHER, UNTRIED
from sceneprobe.analysis.figures.results import Results
from sceneprobe.exams.exam import Exam
from sceneprobe.language.categories import CATEGORIES

_PUBLIC = re.compile(r"visual.?genome|gqa|coco|(?<![a-z])vg(?![a-z])|psg", re.IGNORECASE)
_TRAINED = "BLIP and many other models were trained on"


def notes_on(results: Results) -> list[str]:
    exam, items = results.exam, results.items
    notes = [note for run in results.runs for note in _run_notes(results, run)]
    notes += [
        f"{run} has no overall figure: it answered under half of a category that the others are averaged over."
        for run in results.partial_runs()
    ]
    notes += [f"{run} is left out. {reason}" for run, reason in sorted(results.left_out.items())]
    if rejected := int((~items.kept()).sum()):
        notes.append(f"{rejected:,} statements are left out because a label in their quartet was rejected.")
    if from_vqa := int((items.from_vqa & results.chosen).sum()):
        notes.append(f"{from_vqa:,} statements are reported apart: they rest on VQA's answers, which {_TRAINED}.")
    elif items.all_from_vqa:
        notes.append(f"Every statement rests on VQA's answers, which {_TRAINED}.")
    if thin := thin_categories(results):
        notes.append(
            f"Under {ENOUGH_STATEMENTS} statements, so not in the overall average: {', '.join(thin)}. "
            + exam.workspace.advice(f"To see why they are thin, run: sceneprobe audit {exam.name}")
        )
    if results.headline != "paired_accuracy":
        notes.append("This exam has no pairs, so runs are ranked by calibrated accuracy.")
    return notes + training_note(exam) + identity_note(exam)


def thin_categories(results: Results) -> list[str]:
    """Those left out of the overall average. When all are thin, all are pooled."""
    codes, names = results.items.labels("category")
    sizes, counted = np.bincount(codes[results.answered_rows()], minlength=len(names)), results.counted_categories()
    return [names[code] for code in np.flatnonzero((sizes > 0) & ~counted)] if counted.any() else []


def absent_categories(exam: Exam) -> list[str]:
    """Those that the exam was built for, and has no statement of."""
    if exam.manifest["kind"] == "external":
        return []
    wanted = exam.manifest["options"].get("categories") or CATEGORIES
    return [name for name in CATEGORIES if name in wanted and name not in exam.manifest["categories"]]


def training_note(exam: Exam) -> list[str]:
    # By name and not by format: users' own images come in GQA's and COCO's layouts too.
    if not any(map(_PUBLIC.search, exam.manifest["datasets"])):
        return []  # without reading the rows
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
    scored = results.runs[run]
    findings = {
        "were not scored; to add them, run score again": (scored.outcome == UNTRIED)
        & ~scored.unreadable
        & ~scored.unsampled,
        "were left out by lot, since each category was scored only until it was known to "
        f"±{scored.manifest.get('within') or 0:g} points": scored.unsampled,
        "are left out because an image of their quartet would not open": scored.unreadable,
        "got a reply that was neither yes nor no, and are in no accuracy": scored.outcome == NEITHER,
    }
    counts = {finding: int((rows & results.chosen).sum()) for finding, rows in findings.items()}
    total = int(results.chosen.sum())
    return [f"{run}: {count:,} of {total:,} statements {finding}." for finding, count in counts.items() if count]


def in_words(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
