"""Where the questions about a user's own classes stand in an exam, and what they take the place of."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

from sceneprobe.exams.statement import Statement
from sceneprobe.generators.building.rows import Groups
from sceneprobe.generators.building.task import Task
from sceneprobe.generators.by_class import Contexts, class_lists, class_questions
from sceneprobe.scenes.geometry import VISIBLE_SHARE

# Statements. The classes fill this many before the general skills get any, and then every other place.
CLASSES_ALONE = 2000


def with_class_questions(task: Task, quartets: Callable[[Task], Iterator[Groups]]) -> Iterator[Groups]:
    """The questions about classes, and the other `quartets`, all with the context that models are told."""
    lists = class_lists(task.reader.graph)
    options, contexts = task.options, Contexts(lists)
    asks_classes = options.kind in ("capabilities", "clean") and options.negatives == "twins"
    if lists and asks_classes and not task.reader.with_candidates:
        found = _merged(of_classes(task), _of_skills(task, quartets, set(lists)))
    else:
        found = quartets(task)
    return ([contexts.added_to(rows) for rows in groups] for groups in found) if lists else found


def of_classes(task: Task) -> Iterator[Groups]:
    """The questions about classes that the exam's slice and options allow, without their context."""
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
    """Of the view, that the largest instance fills."""
    width, height = row.view.crop[2:] if row.view and row.view.crop else (row.width, row.height)
    return row.class_size**2 / (width * height) if row.class_size and width and height else 1


def _of_skills(task: Task, quartets: Callable[[Task], Iterator[Groups]], with_classes: set[str]) -> Iterator[Groups]:
    """All but presence in the data sets `with_classes`, which the questions about classes have asked already."""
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
