"""Finds the gaps in the graph: an entity or an image, and a topic on which the graph says nothing about it.

Cypher lists the entities that have no phrase on a topic. The rules that build exams (`generators`) then drop those
about which no statement could be made anyway, such as one of five cups, and `ranking.py` orders the rest. Only images
that have a file can be asked about.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import polars as pl

from sceneprobe.discovery.ranking import WITH_ANOTHER_QUESTION, EntityGap, by_worth
from sceneprobe.discovery.topics import Topic
from sceneprobe.generators.claims.attribute import Attribute, broadly, owner_of
from sceneprobe.generators.claims.claim import UNSAID, Referent
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.reliability.windows import SHAPES
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import Graph
from sceneprobe.graphdb.image_graph import ImageGraph, StoredEntity, read_images
from sceneprobe.scenes.tables import salt_ranges

PAGE_IMAGES = 3000  # A large graph is searched about this many images at a time, until there are enough gaps.
JUDGED_AT_A_TIME = 200  # how many gaps' scenes are read together, to apply the exams' rules to them
OVERSAMPLING = 2  # A topic's gaps are chosen from this many times as many as are needed.
MOST_ANSWERS_JUDGED = 400  # the most known values that are read for one topic on one page


class Gap(NamedTuple):
    """A topic, and the entity or image for which the graph has no answer on it."""

    topic: Topic
    image: ImageGraph
    entity: StoredEntity | None  # None if the topic is about the whole image

    @property
    def key(self) -> str:
        return f"{self.topic.name} {self.entity.key if self.entity else self.image.key}"


class _Page:
    """A random sample of the images that have a file: those in one range of salts, which are hashes of their names."""

    def __init__(self, graph: Graph, images: pl.DataFrame, low: int, high: int) -> None:
        self._graph = graph
        self._ids = images.filter(pl.col("salt").is_between(low, high, "left"))["id"].to_list()
        self._low, self._high = low, high

    def read(self, query: str, **parameters: Any) -> pl.DataFrame:
        return self._graph.read(f"discovery/{query}", images=self._ids, low=self._low, high=self._high, **parameters)

    @cached_property
    def nouns(self) -> list[str]:
        return self.read("nouns")["name"].to_list()


def find_gaps(graph: Graph, topics: Sequence[Topic], limit: int, skip: Sequence[str] = ()) -> list[Gap]:
    """The `limit` gaps that are most worth asking about, the best first. `skip` has the keys of gaps to leave out.

    The topics share the limit by their weights. A topic gets more if the graph has few phrases on it, and if its
    answers are likely to complete quartets.
    """
    with graph.ignoring_edits():
        chosen = sorted(_ranked(graph, topics, limit, set(skip)), key=lambda row: row[0])[:limit]
    images = read_images(graph, (image for _, _, image, _ in chosen))
    gaps = ((Gap(topic, images[image], images[image].entities.get(key)), key) for _, topic, image, key in chosen)
    return [gap for gap, key in gaps if gap.entity or not key]


def _ranked(
    graph: Graph, topics: Sequence[Topic], limit: int, skip: set[str]
) -> Iterator[tuple[float, Topic, str, str]]:
    """Yield (priority, topic, image's key, entity's key) for each topic's best gaps. A lower priority is asked first.

    The priority is the gap's rank within its topic, times the topic's cost, divided by the gap's `EntityGap.worth`. So
    the topics take turns, and one with half the cost gets twice as many gaps. A topic's cost rises with the number of
    phrases that the graph has on it, and falls with its weight.
    """
    images = graph.read("discovery/images_with_files", limit=graph.image_count())
    if images.is_empty():
        return
    pages = [_Page(graph, images, low, high) for low, high in salt_ranges(1 + len(images) // PAGE_IMAGES)]
    # What the graph says already is estimated from a sample, since counting all phrases of a large one takes seconds.
    samples = salt_ranges(1 + graph.image_count() // PAGE_IMAGES)
    reader = SceneReader(graph, samples[0])
    counts = graph.read("discovery/phrase_counts", low=samples[0][0], high=samples[0][1])
    for topic in topics:
        on_topic = counts.filter(pl.col("category").is_in(topic.categories))
        cost = math.log2(16 + len(samples) * on_topic["amount"].sum()) / topic.weight
        answered_nouns = set(on_topic.filter(pl.col("predicate").is_in([topic.predicate or "is", "made of"]))["noun"])
        if not (topic.always or answered_nouns):
            continue
        if topic.kinds:
            gaps = _entity_gaps(topic, answered_nouns, pages, reader, skip, limit)
            found = [(each.worth, each.image, each.entity) for each in gaps[:limit]]
        else:
            keys = islice(_image_gaps(topic, pages, skip), limit)
            found = [(topic.variety * WITH_ANOTHER_QUESTION, image, "") for image in keys]
        yield from ((rank * cost / worth, topic, image, key) for rank, (worth, image, key) in enumerate(found, 1))


def _image_gaps(topic: Topic, pages: list[_Page], skip: set[str]) -> Iterator[str]:
    """The keys of the images that have no answer on a topic about the whole image, in random order."""
    for page in pages:
        rows = page.read("image_gaps", categories=topic.categories, within=topic.within)
        yield from (key for key in rows.sort("salt", "image")["image"] if f"{topic.name} {key}" not in skip)


def _entity_gaps(
    topic: Topic, answered_nouns: set[str], pages: list[_Page], reader: SceneReader, skip: set[str], limit: int
) -> list[EntityGap]:
    """The entities to ask about on this topic, the best first.

    `answered_nouns` are the nouns that have a phrase on the topic already. Unless the topic is `always` asked, only
    their entities count, since no other could have a twin.
    """
    found: list[EntityGap] = []
    known: defaultdict[Referent, list[str]] = defaultdict(list)
    for page in pages:
        wanted = (name for name in page.nouns if topic.always or name in answered_nouns)
        if not (nouns := [name for name in wanted if topic.suits(name, reader.lexicon)]):
            continue
        for referent, value in _stated_values(topic, page, nouns, reader):
            known[referent].append(value)
        rows = page.read("entity_gaps", nouns=nouns, categories=topic.categories, predicate=topic.predicate)
        listed = (
            EntityGap(row["image"], row["entity"], Referent(row["name"]), (row["id"], row["salt"]), row["size"])
            for row in rows.sort("size", "salt", "entity", descending=[True, False, False]).iter_rows(named=True)
            if f"{topic.name} {row['entity']}" not in skip
        )
        # Applying the exams' rules is slow, so the gaps are first ranked roughly, and checked in that order.
        likely = by_worth(listed, known, topic, reader.lexicon)
        found += islice(_worth_asking(likely, topic, reader), OVERSAMPLING * limit - len(found))
        if len(found) == OVERSAMPLING * limit:
            break
    return by_worth(found, known, topic, reader.lexicon)


def _worth_asking(gaps: list[EntityGap], topic: Topic, reader: SceneReader) -> Iterator[EntityGap]:
    """The gaps whose answer an exam could use, each with the referent by which a statement would name its entity."""
    for start in range(0, len(gaps), JUDGED_AT_A_TIME):
        part = gaps[start : start + JUDGED_AT_A_TIME]
        for gap, scene in zip(part, reader.read([each.place for each in part]), strict=True):
            entity = _entity(gap.entity, scene)
            if entity is None:  # It is a pending detection, which the exams' rules can't see, so it is kept.
                yield gap
            elif lacks_only_an_answer(topic, entity, scene):
                yield gap._replace(referent=_referent(entity, scene))


def _stated_values(topic: Topic, page: _Page, nouns: list[str], reader: SceneReader) -> Iterator[tuple[Referent, str]]:
    """The known values that could be a new answer's twin: pending ones, and accepted ones that an exam could state."""
    if topic.predicate:
        return
    rows = page.read("entity_answers", nouns=nouns, categories=topic.categories, limit=MOST_ANSWERS_JUDGED)
    for row, scene in zip(rows.iter_rows(named=True), reader.read(rows.select("id", "salt").rows()), strict=True):
        if (entity := _entity(row["entity"], scene)) and (view := _naming_view(topic, entity, scene)):
            claim = _claim(topic, entity, scene, broadly(row["value"], scene.lexicon))
            if row["status"] == "pending" or claim.judge(view).holds:
                yield claim.subject, claim.value


def lacks_only_an_answer(topic: Topic, entity: SceneEntity, scene: SceneGraph) -> bool:
    """Whether a statement could name the entity, and the only thing that keeps it out of exams is the missing value."""
    if not (view := _naming_view(topic, entity, scene)):
        return False
    verdicts = (_claim(topic, entity, scene, value).judge(view) for value in topic.alternatives)
    return bool(topic.predicate) or any(verdict.reason == UNSAID for verdict in verdicts)


def _naming_view(topic: Topic, entity: SceneEntity, scene: SceneGraph) -> SceneView | None:
    """The widest view in which a statement on the topic would clearly be about this entity, or None."""
    claim, whole = _claim(topic, entity, scene, topic.alternatives[0]), SceneView(scene)
    windows = claim.windows(whole, [entity])
    for view in filter(None, chain([whole], (next(windows.of_shape(shape), None) for shape in SHAPES))):
        named = claim.subject.find(view, claim.dominant(entity.name, scene))
        if named.holds and named.entities[0] is entity:
            return view
    return None


def _claim(topic: Topic, entity: SceneEntity, scene: SceneGraph, value: str) -> Attribute:
    return Attribute(topic.categories[0], _referent(entity, scene), value, value)


def _referent(entity: SceneEntity, scene: SceneGraph) -> Referent:
    return Referent(entity.name, owner_of(scene, entity))


def _entity(key: str, scene: SceneGraph) -> SceneEntity | None:
    return next((each for each in scene.entities if each.key == key), None)
