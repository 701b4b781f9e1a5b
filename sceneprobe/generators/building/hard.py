"""The rows of a hard exam. Its ladders take turns, and each turn adds one *rung* (a quartet) to every level."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import partial

from more_itertools import roundrobin

from sceneprobe.exams.ladders import COUNT, OF_HARD_EXAMS, SIZE, WHICH, WHICH_LEVELS
from sceneprobe.exams.statement import Statement, View, statement_id
from sceneprobe.generators.building.classes_first import of_classes
from sceneprobe.generators.building.rows import Groups, groups_of
from sceneprobe.generators.building.schedule import scheduled
from sceneprobe.generators.building.task import BuildTask
from sceneprobe.generators.by_class import ContextTexts, class_lists
from sceneprobe.generators.claims.attribute import paint_queries
from sceneprobe.generators.claims.claim import Claim, Instance, TwinQuery
from sceneprobe.generators.ladders import cut_outs, size, which
from sceneprobe.generators.ladders.count import count_rungs
from sceneprobe.generators.ladders.rung import Rung
from sceneprobe.generators.pairing.candidates import CandidateImages
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.language.categories import CATEGORIES

_NEEDS = {
    SIZE: "The ladder size needs photographs with boxed things of 32 pixels or more.",
    COUNT: "The ladder count needs masks of whole things that nothing hides. Make them: sceneprobe segment",
    WHICH: "The ladder which needs photographs in which several things of one kind have boxes.",
}
# The categories in which paint, mirrors and careful boxes give certain labels, so that the ladder `size` uses them. It
# uses the questions about a user's classes too.
SHRUNK_CATEGORIES = ("color", "spatial")
MOST_WAITING = 200  # the most rungs that one level of `which` queues while it waits for the other levels


def ladder_groups(task: BuildTask) -> Iterator[Groups]:
    """The groups of rows of a hard exam, in its order. Each item has up to one quartet for each level of one ladder."""
    contexts = ContextTexts(class_lists(task.reader.graph))
    streams = {SIZE: _size, COUNT: _count, WHICH: _which}
    return roundrobin(*(streams[ladder](task, contexts) for ladder in task.options.ladders))


def why_empty(ladder: str, categories: Collection[str]) -> str:
    """For the user: why a ladder has no statements in an exam of these `categories`, and what would give it some."""
    if ladder == COUNT and "counting" not in categories:
        return "The ladder count needs counting among --categories."
    some_left_out = len(categories) < len(CATEGORIES) and ladder != COUNT
    return _NEEDS[ladder] + (" It may also need more --categories." if some_left_out else "")


def _size(task: BuildTask, contexts: ContextTexts) -> Iterator[Groups]:
    """Builds ordinary quartets whose labels are certain, and shows each at every size."""

    def ordinary(categories: tuple[str, ...]) -> BuildTask:
        options = task.options
        return replace(
            task, options=replace(options, kind="capabilities", categories=categories, ladders=OF_HARD_EXAMS)
        )

    def certain(category: str) -> Iterator[Groups]:
        own = ordinary((category,))
        quartets = (each for each in scheduled(own) if each.claims[0].category == category and size.is_certain(each))
        return (groups_of(quartet, own) for quartet in quartets)

    def shrunk(stream: Iterator[Groups]) -> Iterator[Groups]:
        for rows in (contexts.added_to(rows) for groups in stream for rows in groups):
            if by_level := size.shrunk_views(rows):
                yield [_at_level(rows, SIZE, level, views) for level, views in by_level.items()]

    streams = [certain(each) for each in SHRUNK_CATEGORIES if each in task.options.categories]
    return roundrobin(*map(shrunk, [*streams, of_classes(ordinary(task.options.categories))]))


def _count(task: BuildTask, contexts: ContextTexts) -> Iterator[Groups]:
    """Cuts one thing from each suitable photograph, and pastes it in every number."""
    reader, options = task.reader, task.options
    if "counting" not in options.categories:
        return
    nouns = [name for name in reader.concepts if cut_outs.can_be_counted(reader.lexicon.noun(name))]
    queries = paint_queries(nouns, least_area=cut_outs.LEAST_AREA, least_quality=cut_outs.LEAST_QUALITY)
    for scenes in _pages(task, queries):
        masks = cut_outs.masks_of(reader.graph, scenes)
        for scene in scenes:
            things = cut_outs.target_and_look_alike(
                task.plain_view(scene), masks, options.edits, task.rejected, options.seed
            )
            if things and task.is_in_slice(Instance(Claim("counting"), (things[0].entity,), None), scene):
                rungs = count_rungs(scene, things, options.seed)
                yield [rows for rung in rungs for rows in _groups(rung, COUNT, task, contexts)]


def _which(task: BuildTask, contexts: ContextTexts) -> Iterator[Groups]:
    """Yields the turns of the ladder `which`.

    A photograph has rivals at only some levels, so each level has a queue, from which a turn takes one rung.
    """
    reader = task.reader
    predicates = [*which.PREDICATES, *which.WEARING_AS_WRITTEN]
    queries = [
        TwinQuery("rivals", {"predicates": predicates, "people": reader.people or [""]}),
        TwinQuery("crowded", {}, reader.trusted) if reader.trusted is not None else None,
    ]
    queues: defaultdict[int, deque[Rung]] = defaultdict(deque)

    def turn() -> Groups:
        rungs = [queues[level].popleft() for level in sorted(queues) if queues[level]]
        return [rows for rung in rungs for rows in _groups(rung, WHICH, task, contexts)]

    for scenes in _pages(task, list(filter(None, queries))):
        for scene in scenes:
            for rung in which.which_rungs(task.plain_view(scene), task.options.seed, partial(_is_wanted, task, scene)):
                queues[rung.level].append(rung)
            while all(queues[level] for level in range(len(WHICH_LEVELS))):
                yield turn()
        # Some level may be rare or absent in this graph, and must not hold up the others.
        while any(len(queue) > MOST_WAITING for queue in queues.values()):
            yield turn()
    while any(queues.values()):
        yield turn()


def _pages(task: BuildTask, queries: list[TwinQuery]) -> Iterator[list[SceneGraph]]:
    """The photographs that the queries find, a few hundred at a time."""
    candidates = CandidateImages(task.reader.graph, task.scope, queries)
    for low, high in task.scope.ranges():
        for page in candidates.pages(low, high):
            if scenes := [scene for scene in task.reader.read(page) if scene.image.path]:
                yield scenes


def _is_wanted(task: BuildTask, scene: SceneGraph, instance: Instance) -> bool:
    return instance.claim.category in task.options.categories and task.is_in_slice(instance, scene)


def _groups(rung: Rung, ladder: str, task: BuildTask, contexts: ContextTexts) -> Groups:
    """The rung's rows as one group, or none if a person has rejected what they rest on."""
    found = []
    for rows in groups_of(rung.quartet, task):
        edits = [own for own in rung.edits for _ in rung.quartet.claims]
        views = [(row.view or View())._replace(edits=own) for row, own in zip(rows, edits, strict=True)]
        rows = [row._replace(phrase_keys=(*row.phrase_keys, *rung.masks)) for row in contexts.added_to(rows)]
        found.append(_at_level(rows, ladder, rung.level, views))
    return found


def _at_level(rows: list[Statement], ladder: str, level: int, views: Sequence[View]) -> list[Statement]:
    """The rows in other views. They keep their `quartet`, and are a group of their own."""
    return [
        row._replace(
            id=statement_id(row.image, view, row.text, row.context),
            group=f"{row.group}-{ladder}{level}",
            pair=f"{row.pair}-{ladder}{level}",
            view=view,
            ladder=ladder,
            level=level,
            # The report on classes gives what a model misses in the user's own frames, which these are not.
            class_name=None,
            class_size=None,
        )
        for row, view in zip(rows, views, strict=True)
    ]
