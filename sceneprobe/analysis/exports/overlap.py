"""Stops an exam from being used as training data if it shows a photograph that a test shows, or a copy of one.

`tune` and the training exports both call `tests_apart_from`. Its error message gives the commands that build training
data without the overlap. `exams/roles.py` decides which exams are *tests*.
"""

import shlex
from collections.abc import Callable
from itertools import compress
from pathlib import Path

import polars as pl

from sceneprobe.analysis.build_commands import (
    build_command,
    commands_for_test_split,
    draft_exam,
    indented,
    options_of,
    unsplit,
)
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.exams.roles import built_as, held_out_exams, role_of
from sceneprobe.exams.runs.run import run_names
from sceneprobe.scenes.image_files.copies import ComparedImage, have_copies

# If leaving out the tests' photographs would keep less than this share of the exam's statements, the advice is to
# rebuild both sides with --split.
LEAST_KEPT = 0.25


def tests_apart_from(exam: Exam, command_for: Callable[[str], str]) -> list[str]:
    """Checks that the exam may be trained on, and returns the names of the tests that it was checked against.

    Raises an error if the exam is a test or overlaps one. The message lists the commands that build other training
    data. It ends with `command_for(name)`, which must return the refused command for the exam called `name`.
    """
    tests = [test for test in _tests_for(exam) if test.name != exam.name]
    own = _photographs(exam)
    overlapping, causes = [], []
    if role_of(exam) == "test":
        overlapping.append(exam)
        causes.append(f'"{exam.name}" is a test, since {_why_a_test(exam)}, so it must not be trained on.')
    for test in tests:
        copied = have_copies(list(own), list(_photographs(test)), exam.workspace.folder / "cache")
        if shared := sorted(set(compress(own.values(), copied))):
            overlapping.append(test)
            causes.append(
                f'"{exam.name}" shows {len(shared):,} photographs that the test "{test.name}" shows too, such as '
                f'{shared[0]}. "{test.name}" is a test since {_why_a_test(test)}.'
            )
    if overlapping:
        raise SceneprobeError("\n".join([*causes, _advice(exam, overlapping, tests, command_for)]))
    return [test.name for test in tests]


def _tests_for(exam: Exam) -> list[Exam]:
    """The exams that this one must not overlap: the workspace's tests, and those that it named in --exclude-images.

    A training exam that was named there does not count.
    """
    tests = {test.name: test for test in held_out_exams(exam.workspace)}
    named = set(_excluded_by(exam)) & set(exam_names(exam.workspace)) - tests.keys()
    others = (Exam(name, exam.workspace) for name in sorted(named))
    return [*tests.values(), *(other for other in others if role_of(other) != "training")]


def _excluded_by(exam: Exam) -> list[str]:
    return list(filter(None, (exam.manifest["options"].get("exclude_images") or "").split(",")))


def _why_a_test(exam: Exam) -> str:
    if built_as(exam):
        return "it was built on test images"
    if runs := run_names(exam):
        return f"it has the run {runs[0]}"
    return "it was exported for a harness" if role_of(exam) else "it was named in --exclude-images"


def _advice(exam: Exam, overlapping: list[Exam], tests: list[Exam], command_for: Callable[[str], str]) -> str:
    """The part of the error message that says how to get training data without the overlap, with the commands."""
    if not exam.is_from_graph:
        return "Its statements came from a file. Take those photographs out of that file, and build it again."
    is_test = exam in overlapping
    name = _free_name(exam) if is_test else exam.name
    excluded = dict.fromkeys([*_excluded_by(exam), *(test.name for test in (*overlapping, *tests))])
    options = options_of(exam) | {"exclude_images": ",".join(excluded)}
    if options.get("split"):
        options["split"] = "train"
    statements, whole = _statements_with(name, options, exam), unsplit(overlapping)
    if statements >= LEAST_KEPT * exam.manifest["statements"] or (statements and not whole):
        advice, commands = "To train on other photographs:", []
    elif whole:
        options["split"], commands = "train", commands_for_test_split(whole)
        advice = (
            "That leaves too few photographs to train on. These commands move the test to a fifth of the photographs, "
            "and train on the rest. Score your models on the new test afterwards: what is unchanged is not paid twice."
        )
    else:
        advice, commands = (
            "No other photograph is left. Import more, such as a data set's --subset train, and then:",
            [],
        )
    if training := exam.manifest.get("training"):
        size = str(exam.manifest["options"]["size"])
        named = [word for spot in training.get("on", ()) for word in ("--on", spot)]
        arguments = [
            name,
            "--for",
            training["test"],
            *(named or ["--run", training["run"], "--unconfirmed"]),
            "--size",
            size,
            *(["--others", str(training["share_of_others"])] if "share_of_others" in training else []),
        ]
        commands.append(shlex.join(["sceneprobe", "training-data", *arguments, "--replace"]))
    else:
        commands.append(build_command(name, options | ({} if is_test else {"replace": True})))
    return advice + indented([*commands, command_for(name)])


def _free_name(exam: Exam) -> str:
    taken = exam_names(exam.workspace)
    names = ("training", *(f"training-{number}" for number in range(2, len(taken) + 3)))
    return next(name for name in names if name not in taken)


def _statements_with(name: str, options: dict, exam: Exam) -> int:
    """How many statements a build with these options would have, or 0 if it fails.

    That depends on which twins are left, so a temporary exam is built to find out.
    """
    try:
        with draft_exam(name, exam.workspace, **options) as draft:
            return int(draft.manifest["statements"])
    except SceneprobeError:
        return 0


def _photographs(exam: Exam) -> dict[ComparedImage, str]:
    """The exam's photographs, in the form that the search for copies takes, each with its image's key.

    In an exam of someone else's statements the key is a path, and the path's folder is used as the data set.
    """
    rows = pl.DataFrame(exam.table(["image", "image_path", "digest", "dataset", "view"]))
    rows = rows.with_columns(view=pl.col("view").struct["applied"]).unique(maintain_order=True)
    found: dict[ComparedImage, str] = {}
    for image, path, digest, dataset, applied in rows.iter_rows():
        name = image.removeprefix(f"{dataset}/") if dataset else Path(image).stem
        file = Path(path) if path and Path(path).is_file() else None
        photograph = ComparedImage(name, file, digest, dataset or str(Path(path or image).parent))
        # If the file came with an export, it is an edited or cropped view, while the digest is the original's. A test
        # may hold a copy of either, so both are listed.
        both = [photograph._replace(file=None), photograph._replace(digest=None)] if applied and file else [photograph]
        found |= dict.fromkeys(both, image)
    return found
