"""Builds a training exam for the weak spots of a test, from photographs that no test shows.

Its quartets are picked from *drafts*, which are temporary exams built with `build`. Most quartets are of the weak
spots, and `tune` teaches their labels. The *others* are of everything else, and `tune` trains the model to keep its
present answers to them.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from more_itertools import roundrobin

from sceneprobe.analysis.build_commands import commands_for_test_split, draft_exam, indented, unsplit
from sceneprobe.analysis.figures.dimensions import CLOSE_UP
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.weakness.slice_queries import fresh_exam_command, fresh_options, selectable
from sceneprobe.analysis.weakness.slices import Conditions, slice_name
from sceneprobe.analysis.weakness.spots import weak_spots_in
from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam, write_exam
from sceneprobe.exams.roles import held_out_exams
from sceneprobe.exams.runs.references import resolve_runs
from sceneprobe.exams.runs.run import Run, run_names
from sceneprobe.exams.statement import SCHEMA, short_hash
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.models.notes import note
from sceneprobe.storage import checked_name, sole_writer
from sceneprobe.workspace import Workspace

DEFAULT_SIZE, DEFAULT_OTHERS = 4000, 0.3
# A draft is this many times as large as the part that is wanted from it. Its query can't select the weak spot exactly:
# for a weak spot of one wording, say, it selects every wording.
OVERDRAW = 4
# Each seed paints things in other colors and picks other twins and close-ups. Seeds are tried until there are enough
# quartets, or a seed adds less than this share of what the first one gave.
MOST_SEEDS, LEAST_NEW = 20, 0.1
Group = list[dict[str, Any]]  # the rows of one quartet or half quartet


def build_training(
    name: str,
    test: str,
    run: str | None = None,
    *,
    on: Names = (),
    size: int = DEFAULT_SIZE,
    others: float = DEFAULT_OTHERS,
    unconfirmed: bool = False,
    replace: bool = False,
    workspace: Workspace | None = None,
) -> Exam:
    """Builds the exam `name` for the weak spots that `run`, a score or a probe, has on the exam `test`.

    The weak spots get equal parts. The share `others` is of everything else, so that a model doesn't forget it: in
    equal parts for each data set, and within it for each category. With `unconfirmed`, a probe that confirmed
    nothing gives its likeliest suspect. `on` names weak spots in place of a run's, such as "class=no_helmet".
    """
    exam = Exam(test, workspace or Workspace())
    if checked_name(name, "an exam") == test:
        raise SceneprobeError(f'"{test}" is the test. Give the training exam another name.')
    if not 0 <= others < 1:
        raise SceneprobeError(f"The share of other statements is {others}, and must be from 0 to below 1.")
    if size < 4:
        raise SceneprobeError(f"The size is {size}, and a quartet alone has 4 statements.")
    if on and (run is not None or unconfirmed):
        raise SceneprobeError("--on names the weak spots itself, so it takes neither --run nor --unconfirmed.")
    source: dict[str, Any]
    if on:
        spots, source = _named_spots(listed(on), exam), {"run": None, "on": list(listed(on))}
    else:
        scored = _only_run(exam) if run is None else Run(resolve_runs(exam, [run])[0], exam)
        spots, source = _weak_spots(scored, unconfirmed), {"run": scored.name}
    # The drafts are named after the exam, so a second command that builds it at the same time would overwrite them.
    with sole_writer(exam.path.with_name(f"{name}.trials"), f'the exam "{name}"'):
        table, manifest = _drawn(name, exam, spots, size, others)
        manifest["training"] |= source | {"share_of_others": others}
        return write_exam(name, [table], manifest, exam.workspace, replace)


def _drawn(
    name: str, exam: Exam, spots: list[dict[str, Any]], size: int, others: float
) -> tuple[pa.Table, dict[str, Any]]:
    """The training exam's rows and manifest."""
    items, wanted = Items(exam), round(size * (1 - others))
    supplies = {}
    for spot in spots:
        try:
            supplies[spot["slice"]], manifest = _supply(name, items, spot["conditions"], wanted)
        except SceneprobeError as error:
            note(f"Nothing for {spot['slice']}: {error}")
    taken: set[str] = set()
    weak = _in_turn(supplies, wanted, taken)
    if not (count := len(taken)):
        raise _nothing_left(name, exam)
    rest = dict(_others(name, exam, manifest["datasets"], spots, size))
    other = _in_turn(rest, min(size - count, round(count * others / (1 - others))), taken)
    counts = {spot["slice"]: sum(map(len, weak.get(spot["slice"], ()))) for spot in spots}
    manifest["options"] |= {"size": size, "slice": None, "categories": list(CATEGORIES)}
    manifest["training"] = {"test": exam.name, "weak_spots": counts, "others": len(taken) - count}
    # `tune` teaches the labels of the weak spots alone, and keeps the model's answers to these groups unchanged.
    manifest["training"]["held"] = [group[0]["group"] for groups in other.values() for group in groups]
    manifest["training"]["untaught_classes"] = _untaught_classes(weak, rest)
    # The groups are shuffled, since a trainer may take only the first rows.
    groups = [group for part in (weak, other) for groups in part.values() for group in groups]
    groups.sort(key=lambda group: short_hash(group[0]["id"]))
    return pa.Table.from_pylist([row for group in groups for row in group], SCHEMA), manifest


def _untaught_classes(taught: dict[str, list[Group]], others: dict[str, list[Group]]) -> dict[str, list[list[str]]]:
    """For each data set with a taught class, the sentence and the context of each of its other classes.

    Teaching "no helmet" also moves a model's answers about "helmet", and few of the other quartets are about that. So
    `tune` asks these sentences about all of the data set's views, and keeps the model's answers unchanged.
    """
    classes = {(group[0]["dataset"], group[0]["class_name"]) for groups in taught.values() for group in groups}
    found = {}
    for dataset in sorted({dataset for dataset, name in classes if name}):
        rows = (group[0] for group in others.get(dataset, ()))
        untaught = (row for row in rows if row["class_name"] and (dataset, row["class_name"]) not in classes)
        found[dataset] = list(map(list, dict.fromkeys((row["text"], row["context"]) for row in untaught)))
    return found


def _supply(name: str, test: Items, conditions: Conditions, wanted: int) -> tuple[list[Group], dict[str, Any]]:
    """Collects up to `wanted` statements of one weak spot, from drafts that are built with one seed after another.

    Returns their groups, and the manifest of the first draft.
    """
    selected, categories = selectable(conditions, test)
    options = fresh_options(selected, test.exam, categories)
    # A data set's classes take turns in a build, so the draft must be larger to hold enough of one class.
    classes = test.select("class_name").to_series().drop_nulls().n_unique() if "class" in conditions else 0
    groups: list[Group] = []
    taken: set[str] = set()
    manifests, yields = [], []
    for seed in range(options["seed"], options["seed"] + MOST_SEEDS):
        with _draft(name, test.exam, options | {"seed": seed}, max(OVERDRAW, 2 * classes) * wanted) as draft:
            manifests.append(draft.exam.manifest)
            found = _groups(draft, _rows_of_spot(draft, conditions))
        new = _in_turn({"": found}, wanted - len(taken), taken)[""]
        groups += new
        yields.append(len(new))
        if wanted - len(taken) < 4 or len(new) <= LEAST_NEW * yields[0]:
            break
    return groups, manifests[0]


def _rows_of_spot(items: Items, conditions: Conditions) -> np.ndarray:
    """A mask of the weak spot's rows. A class includes its close-ups, which show most plainly what it looks like."""
    rows = items.rows_with(conditions)
    return (
        rows | items.rows_with(conditions | {"class": conditions["class"] + CLOSE_UP})
        if "class" in conditions
        else rows
    )


def _named_spots(texts: Sequence[str], test: Exam) -> list[dict[str, Any]]:
    """Parses the values of --on, such as "class=no_helmet" or "category=color,size=small"."""
    items, spots = Items(test), []
    for text in dict.fromkeys(texts):
        parts = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", text)]
        conditions = {dimension.strip(): label.strip() for dimension, _, label in parts}
        if not all(conditions.values()):
            raise SceneprobeError(
                f"--on takes a split and its value, such as class=dog or category=color, not {text!r}."
            )
        for dimension, label in conditions.items():
            if not items.rows_with({dimension: label}).any():
                found = ", ".join(items.labels(dimension).names[:30])
                raise SceneprobeError(f'The exam "{test.name}" has no {dimension} "{label}". Found: {found}.')
        spots.append({"slice": slice_name(conditions), "conditions": conditions})
    return spots


def _only_run(exam: Exam) -> Run:
    if len(names := run_names(exam)) == 1:
        return Run(names[0], exam)
    advice = (
        f"Choose one with --run: {', '.join(names)}." if names else f"Run: sceneprobe probe {exam.name} --model NAME"
    )
    raise SceneprobeError(f'The exam "{exam.name}" has {len(names)} runs. {advice}')


def _weak_spots(run: Run, unconfirmed: bool) -> list[dict[str, Any]]:
    exam = run.exam
    spots = run.manifest["weak_spots"] if run.manifest.get("probe") else weak_spots_in(Results(exam, [run.name]))
    if spots:
        return spots
    advice = "A probe with a larger --budget may find one. " if run.manifest.get("probe") else ""
    if suspect := run.manifest.get("suspect"):
        if unconfirmed:
            return [{"slice": f"{slice_name(suspect)} (not confirmed)", "conditions": suspect}]
        advice += f"To train on its likeliest suspect, {slice_name(suspect)}, add --unconfirmed. "
    command = fresh_exam_command({}, exam, name="training")
    raise SceneprobeError(
        f'"{run.name}" has no confirmed weak spot on "{exam.name}". {advice}To name one yourself, add --on '
        f"class=NAME or --on category=NAME. To train on everything: {command}"
    )


def _others(
    name: str, test: Exam, datasets: dict[str, Any], spots: list[dict[str, Any]], size: int
) -> Iterator[tuple[str, list[Group]]]:
    """For each data set with images, its quartets outside the weak spots, with the categories taking turns.

    Every data set is drawn from, since a model forgets kinds of image as well as categories: tuned on drawings alone,
    it changes its answers on photographs.
    """
    shown = [dataset for dataset, stored in datasets.items() if stored["images"]]
    for dataset in shown:
        options = fresh_options({"dataset": dataset} if len(datasets) > 1 else {}, test)
        try:
            with _draft(name, test, options, OVERDRAW * size // len(shown)) as draft:
                outside = ~draft.whole_groups(
                    np.any([_rows_of_spot(draft, spot["conditions"]) for spot in spots], axis=0)
                )
                categories = draft.labels("category").names
                supplies = [_groups(draft, outside & draft.rows_with({"category": each})) for each in categories]
        except SceneprobeError as error:
            note(f"Nothing from {dataset}: {error}")
        else:
            yield dataset, list(roundrobin(*supplies))


@contextmanager
def _draft(name: str, test: Exam, options: dict[str, Any], size: int) -> Iterator[Items]:
    """A temporary exam built with these options, on photographs that neither `test` nor any other test shows."""
    excluded = dict.fromkeys([test.name, *(other.name for other in _other_tests(name, test))])
    options = options | {"exclude_images": ",".join(excluded), "size": max(size, 4)}
    with draft_exam(name, test.workspace, **options) as draft:
        yield Items(draft)


def _other_tests(name: str, test: Exam) -> list[Exam]:
    return [other for other in held_out_exams(test.workspace) if other.name not in (name, test.name)]


def _nothing_left(name: str, test: Exam) -> SceneprobeError:
    tests = [test, *_other_tests(name, test)]
    names = ", ".join(f'"{each.name}"' for each in tests)
    cause = f"Outside the tests ({names}), no photograph supports a statement on these weak spots."
    if not (whole := unsplit(tests)):
        return SceneprobeError(f"{cause} Import more photographs.")
    again = f'score or probe "{test.name}" again, and repeat' if test in whole else "repeat"
    return SceneprobeError(
        f"{cause} Move the tests to a fifth of the photographs, which leaves the rest for training. Then {again} "
        f"this command.{indented(commands_for_test_split(whole))}"
    )


def _groups(items: Items, marked: np.ndarray) -> list[Group]:
    """The quartets that have a row in the mask `marked` and an image file for every row, in a fixed random order."""
    rows = pq.read_table(items.exam.path).filter(items.whole_groups(marked)).to_pylist()
    groups = [list(group) for _, group in groupby(rows, lambda row: row["group"])]
    with_images = (group for group in groups if all(row["image_path"] for row in group))
    return sorted(with_images, key=lambda group: short_hash(group[0]["group"]))


def _in_turn(supplies: dict[str, list[Group]], room: int, taken: set[str]) -> dict[str, list[Group]]:
    """Takes one group from each supply in turn, up to `room` statements in all.

    `taken` has the ids of the statements chosen so far. A group with one of them is skipped, and new ids are added.
    """
    chosen: dict[str, list[Group]] = {name: [] for name in supplies}
    for name, group in roundrobin(*([(name, group) for group in groups] for name, groups in supplies.items())):
        if len(group) <= room and taken.isdisjoint(ids := [row["id"] for row in group]):
            chosen[name].append(group)
            taken.update(ids)
            room -= len(group)
    return chosen
