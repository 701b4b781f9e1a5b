"""Merges the questions about a user's own classes (see `by_class`) with the statements on general skills.

The classes come first, since they are what such a user came to ask about. They also replace the general statements on
presence in their data sets.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from sceneprobe.exams.statement import Statement
from sceneprobe.generators.building.rows import Groups
from sceneprobe.generators.building.task import BuildTask
from sceneprobe.generators.by_class import ContextTexts, class_lists, class_questions
from sceneprobe.scenes.geometry import VISIBLE_SHARE

# The classes get this many statements before the general skills get any. After that, the two get equally many.
CLASSES_ALONE = 2000


def with_class_questions(task: BuildTask, quartets: Callable[[BuildTask], Iterator[Groups]]) -> Iterator[Groups]:
    """The exam's groups of rows, with their column `context` filled in. `quartets` gives those on general skills."""
    lists = class_lists(task.reader.graph)
    options, contexts = task.options, ContextTexts(lists)
    asks_classes = options.kind in ("capabilities", "clean") and options.negatives == "twins"
    if lists and asks_classes and not task.reader.with_candidates:
        found = _merged(of_classes(task), _of_skills(task, quartets, set(lists)))
    else:
        found = quartets(task)
    return ([contexts.added_to(rows) for rows in groups] for groups in found) if lists else found


def of_classes(task: BuildTask) -> Iterator[Groups]:
    """The questions about classes that the exam's slice and options allow, without their column `context`."""
    options, scope, chosen = task.options, task.scope, task.chosen
    for true, false in class_questions(
        task.reader,
        options.seed,
        scope.allowed,
        starting=scope.starting,
        categories=options.categories,
        rejected=task.rejected,
        whole_frames=options.kind != "clean",
    ):
        if chosen and chosen.phrases and chosen.phrases.isdisjoint(true.phrase_keys):
            continue
        if chosen and chosen.entities and chosen.entities.isdisjoint(true.entity_keys):
            continue
        # A class is asked about at every size at which it was marked, unless the user has raised --min-share.
        if options.min_share <= VISIBLE_SHARE or _share(true) >= options.min_share:
            yield [[true, false]]


def _share(row: Statement) -> float:
    """The share of the view that the class's largest instance fills, or 1 if that is not known."""
    width, height = row.view.crop[2:] if row.view and row.view.crop else (row.width, row.height)
    return row.class_size**2 / (width * height) if row.class_size and width and height else 1


def _of_skills(
    task: BuildTask, quartets: Callable[[BuildTask], Iterator[Groups]], with_classes: set[str]
) -> Iterator[Groups]:
    """The groups on general skills, without those on presence in the data sets that are named in `with_classes`."""
    if with_classes.issuperset(each.name for each in task.reader.graph.datasets()):
        if not (categories := tuple(each for each in task.options.categories if each != "presence")):
            return
        task = replace(task, options=replace(task.options, categories=categories))
    for groups in quartets(task):
        if not any(row.category == "presence" and row.label and row.dataset in with_classes for row in groups[0]):
            yield groups


def _merged(classes: Iterator[Groups], skills: Iterator[Groups]) -> Iterator[Groups]:
    yield from islice(classes, CLASSES_ALONE // 2)
    for groups in skills:
        yield groups
        yield from islice(classes, len(groups[0]) // 2)
    yield from classes
