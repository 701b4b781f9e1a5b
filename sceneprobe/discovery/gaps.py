"""What the graph lacks, the most worth asking first."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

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

PAGE_IMAGES = 3000  # A large graph is searched a random sample at a time, and only until there are enough.
JUDGED_AT_A_TIME = 200
OVERSAMPLING = 2  # a topic's gaps are chosen among this many times as many
MOST_ANSWERS_JUDGED = 400  # of one topic in one page

Pages = Sequence[tuple[int, int]]  # ranges of salts


class Gap(NamedTuple):
    topic: Topic
    image: ImageGraph
    entity: StoredEntity | None  # None: the whole image is asked about

    @property
    def key(self) -> str:
        return f"{self.topic.name} {self.entity.key if self.entity else self.image.key}"


def find_gaps(graph: Graph, topics: Sequence[Topic], limit: int, skip: Sequence[str] = ()) -> list[Gap]:
    """The topics share the `limit` by their weights. `skip` are keys of gaps.

    A topic gets more if its category is thin, and if its answers are likely to complete quartets.
    """
    with graph.ignoring_edits():
        chosen = sorted(_ranked(graph, topics, limit, set(skip)), key=lambda row: row[0])[:limit]
    images = read_images(graph, (image for _, _, image, _ in chosen))
    gaps = ((Gap(topic, images[image], images[image].entities.get(key)), key) for _, topic, image, key in chosen)
    return [gap for gap, key in gaps if gap.entity or not key]


def _ranked(
    graph: Graph, topics: Sequence[Topic], limit: int, skip: set[str]
) -> Iterator[tuple[float, Topic, str, str]]:
    """Each gap's rank, its topic, and the keys of its image and its entity."""
    datasets = graph.datasets()
    pages = salt_ranges(1 + sum(each.image_count for each in datasets if each.images) // PAGE_IMAGES)
    reader = SceneReader(graph, salt_ranges(1 + sum(each.image_count for each in datasets) // PAGE_IMAGES)[0])
    nouns = graph.read("discovery/nouns")["name"].to_list()
    said = graph.read("discovery/phrase_counts").to_dicts()
    for topic in topics:
        answered = [row for row in said if row["category"] in topic.categories]
        cost = math.log2(16 + sum(row["amount"] for row in answered)) / topic.weight
        said_of = {row["noun"] for row in answered if row["predicate"] in (topic.predicate or "is", "made of")}
        if topic.kinds:
            suited = [name for name in nouns if topic.suits(name, reader.lexicon) and (topic.always or name in said_of)]
            gaps = _entity_gaps(topic, suited, pages if suited else [], reader, skip, limit)
            found = [(each.worth, each.image, each.entity) for each in gaps[:limit]]
        else:
            images = islice(_image_gaps(topic, pages if topic.always or said_of else [], graph, skip), limit)
            found = [(topic.variety * WITH_ANOTHER_QUESTION, image, "") for image in images]
        yield from ((rank * cost / worth, topic, image, key) for rank, (worth, image, key) in enumerate(found, 1))


def _image_gaps(topic: Topic, pages: Pages, graph: Graph, skip: set[str]) -> Iterator[str]:
    for low, high in pages:
        rows = graph.read("discovery/image_gaps", low=low, high=high, categories=topic.categories, within=topic.within)
        yield from (key for key in rows.sort("salt", "image")["image"] if f"{topic.name} {key}" not in skip)


def _entity_gaps(
    topic: Topic, nouns: list[str], pages: Pages, reader: SceneReader, skip: set[str], limit: int
) -> list[EntityGap]:
    """The best first. Cypher lists the entities with no answer, and the exams' judge says which could be named."""
    found: list[EntityGap] = []
    known: defaultdict[Referent, list[str]] = defaultdict(list)
    for low, high in pages:
        scope = {"low": low, "high": high, "nouns": nouns, "categories": topic.categories}
        for referent, value in _stated_values(topic, scope, reader):
            known[referent].append(value)
        rows = reader.graph.read("discovery/entity_gaps", predicate=topic.predicate, **scope)
        listed = (
            EntityGap(row["image"], row["entity"], Referent(row["name"]), (row["id"], row["salt"]), row["size"])
            for row in rows.sort("size", "salt", "entity", descending=[True, False, False]).iter_rows(named=True)
            if f"{topic.name} {row['entity']}" not in skip
        )
        # Judging is slow, so it starts with those that are likely to be chosen.
        likely = by_worth(listed, known, topic, reader.lexicon)
        found += islice(_worth_asking(likely, topic, reader), OVERSAMPLING * limit - len(found))
        if len(found) == OVERSAMPLING * limit:
            break
    return by_worth(found, known, topic, reader.lexicon)


def _worth_asking(gaps: list[EntityGap], topic: Topic, reader: SceneReader) -> Iterator[EntityGap]:
    """Those that lack only an answer, each with the name that a statement would give it."""
    for start in range(0, len(gaps), JUDGED_AT_A_TIME):
        part = gaps[start : start + JUDGED_AT_A_TIME]
        for gap, scene in zip(part, reader.read([each.place for each in part]), strict=True):
            entity = _entity(gap.entity, scene)
            if entity is None:  # The judge does not see a detection until it is confirmed.
                yield gap
            elif lacks_only_an_answer(topic, entity, scene):
                yield gap._replace(referent=_referent(entity, scene))


def _stated_values(topic: Topic, scope: dict[str, Any], reader: SceneReader) -> Iterator[tuple[Referent, str]]:
    """The answers that could be a twin: those that the judge lets an exam state, and proposals."""
    if topic.predicate:
        return
    rows = reader.graph.read("discovery/entity_answers", limit=MOST_ANSWERS_JUDGED, **scope)
    for row, scene in zip(rows.iter_rows(named=True), reader.read(rows.select("id", "salt").rows()), strict=True):
        if (entity := _entity(row["entity"], scene)) and (view := _naming_view(topic, entity, scene)):
            claim = _claim(topic, entity, scene, broadly(row["value"], scene.lexicon))
            if row["status"] == "pending" or claim.judge(view).holds:
                yield claim.subject, claim.value


def lacks_only_an_answer(topic: Topic, entity: SceneEntity, scene: SceneGraph) -> bool:
    """Whether some view lets a statement name the entity, and the judge finds the topic neither said nor denied."""
    if not (view := _naming_view(topic, entity, scene)):
        return False
    verdicts = (_claim(topic, entity, scene, value).judge(view) for value in topic.alternatives)
    return bool(topic.predicate) or any(verdict.reason == UNSAID for verdict in verdicts)


def _naming_view(topic: Topic, entity: SceneEntity, scene: SceneGraph) -> SceneView | None:
    """The widest view in which a statement on the topic can name the entity."""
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
