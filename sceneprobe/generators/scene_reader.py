"""Reads images' graphs from the database into `SceneGraph`s, and keeps them so that each image is read once."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from itertools import groupby

import msgspec
import polars as pl

from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.contrasts import sides_of
from sceneprobe.generators.reliability.detections import unmarked_things
from sceneprobe.generators.scene_graph import (
    OF_BOXES,
    AnnotationTrust,
    ImageInfo,
    MaskFindings,
    SceneEntity,
    SceneGraph,
    ScenePhrase,
    SceneRelation,
)
from sceneprobe.graphdb import Graph
from sceneprobe.graphdb.datasets import ID_RANGE
from sceneprobe.language.words import Noun
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.tables import SALTS, SLOTS, image_keys_in


class SceneReader:
    """Reads scenes, and lists the graph's nouns and predicates for the claims' Cypher queries.

    `sample` is a range of salts (hashes of images' names), and so a random sample of the images. From those it learns
    which nouns and predicates the data sets use. `confirmed` has the keys of the phrases that people confirmed. With
    `with_candidates`, the build looks for the quartets that still wait for a person's confirmation, in place of
    ordinary ones.
    """

    def __init__(
        self,
        graph: Graph,
        sample: tuple[int, int] = (0, SALTS),
        confirmed: Iterable[str] = (),
        with_candidates: bool = False,
    ) -> None:
        self.with_candidates = with_candidates
        self.graph = graph
        self.lexicon = graph.lexicon()
        self._confirmed = frozenset(confirmed)
        self._sample = sample
        self._scenes: dict[int, SceneGraph] = {}

    @cached_property
    def concepts(self) -> list[str]:
        """The name of every noun and value in the graph."""
        return sorted(self.graph.read("graph/concepts")["name"])

    @cached_property
    def complete(self) -> pl.DataFrame:
        """The nouns that are completely marked somewhere, each with its data set, or with "" for single images."""
        return self.graph.read("exams/scenes/complete_nouns")

    @cached_property
    def complete_nouns(self) -> list[str]:
        return sorted(set(self.complete["noun"]))

    @cached_property
    def salient_nouns(self) -> list[str]:
        """The nouns that annotators hardly ever skip, such as "giraffe"."""
        return [name for name in self.concepts if self.lexicon.noun(name).salient]

    @cached_property
    def incomplete_nouns(self) -> list[Noun]:
        """The nouns that no data set and no image marks completely."""
        complete = set(self.complete_nouns)
        return [self.lexicon.noun(name) for name in self.concepts if name not in complete]

    @cached_property
    def vague_nouns(self) -> list[str]:
        """The nouns that are too vague for a statement, such as "thing"."""
        return [noun.name for noun in self.incomplete_nouns if noun.names_nothing_definite]

    @cached_property
    def any_color_nouns(self) -> list[str]:
        """The nouns of things that come in any color, and so may be repainted."""
        return [name for name in self.concepts if self.lexicon.noun(name).any_color]

    @property
    def sample_is_everything(self) -> bool:
        return self._sample == (0, SALTS)

    @cached_property
    def people(self) -> list[str]:
        return [name for name in self.concepts if self.lexicon.noun(name).kind == "person"]

    @cached_property
    def predicates(self) -> list[tuple[str, str, bool]]:
        """Each predicate of the sample's annotated relations, as (predicate, category, whether it is denied)."""
        return sorted(self.in_sample("predicates").rows())

    def in_sample(self, query: str, **parameters: object) -> pl.DataFrame:
        """Runs a query of cypher/exams/scenes on the images of the sample."""
        return self.graph.read(f"exams/scenes/{query}", low=self._sample[0], high=self._sample[1], **parameters)

    @cached_property
    def trusted(self) -> pl.Expr | None:
        """A filter on a column `image` of ids, for the images that may have a phrase that is not crowd-sourced.

        It is None if all phrases of the graph are crowd-sourced.
        """
        datasets = [each.first_id // ID_RANGE for each in self.graph.datasets() if not self._trust[each.name].crowd]
        keys = sorted({image for key in self._confirmed for image in image_keys_in(key)})
        images = self.graph.read("exams/scenes/image_ids", keys=keys)["id"].to_list() if keys else []
        if not (datasets or images):
            return None
        return (pl.col("image") // ID_RANGE).is_in(datasets) | pl.col("image").is_in(images)

    def read(self, images: Sequence[tuple[int, int]], box_predicates: Sequence[str] = ()) -> list[SceneGraph]:
        """The scenes of `images`, which are given as (id, salt).

        Relations that were derived from boxes are numerous, so only those with one of the `box_predicates` are read.
        """
        if new := [each for each in images if each[0] not in self._scenes]:
            self._scenes |= self._load(_where(new))
        scenes = [self._scenes[number] for number, _ in images]
        if lacking := [scene for scene in scenes if not scene.box_predicates.issuperset(box_predicates)]:
            where = _where([(scene.image.id, scene.image.salt) for scene in lacking])
            self._add_relations(lacking, self._rows("relations", where, predicates=list(box_predicates), among=1))
            for scene in lacking:
                scene.box_predicates.update(box_predicates)
        return scenes

    @cached_property
    def _trust(self) -> dict[str, AnnotationTrust]:
        marked = self.in_sample("marked_nouns", nouns=self.salient_nouns)
        return {
            each.name: AnnotationTrust(
                crowd=each.format in crowd.FORMATS and not each.exhaustive,
                asked=each.format in crowd.QUESTION_FORMATS,
                complete=frozenset(self.complete.filter(dataset=each.name)["noun"]),
                vocabulary=frozenset(marked.filter(dataset=each.name)["noun"]),
                confirmed=self._confirmed,
            )
            for each in self.graph.datasets()
        }

    def _rows(self, query: str, where: dict[str, object], **more: object) -> list[tuple]:
        return self.graph.read(f"exams/scenes/{query}", **where, **more).sort("id").rows()

    def _load(self, where: dict[str, object]) -> dict[int, SceneGraph]:
        rows = partial(self._rows, where=where)
        scenes, detections = {}, {}
        for *fields, colors, detected in rows("images"):
            image = ImageInfo._make(fields)
            scene = scenes[image.id] = SceneGraph(image, self._trust[image.dataset], self.lexicon)
            scene.colors, detections[scene] = msgspec.json.decode(colors or "{}"), detected
        if "" in self.complete["dataset"]:
            for number, noun in rows("complete"):
                scenes[number].complete |= {noun}
        entities = self._add_entities(scenes, rows("entities"))
        for scene, detected in detections.items():
            scene.unmarked = unmarked_things(scene, msgspec.json.decode(detected)) if detected else []
        for number, subject, *fields in rows("attributes"):
            if entity := entities.get(subject):
                entity.values.append(ScenePhrase(number, entity.key, *fields))
        self._add_relations(list(scenes.values()), rows("relations", predicates=list(OF_BOXES), among=0))
        for number, *fields in rows("globals"):
            scene = scenes[number - number % SLOTS]
            scene.globals.append(ScenePhrase(number, scene.image.key, *fields))
        for scene in scenes.values():
            _drop_corrected(scene)
        return scenes

    def _add_relations(self, scenes: list[SceneGraph], rows: list[tuple]) -> None:
        entities = {entity.id: entity for scene in scenes for entity in scene.entities}
        by_image = {scene.image.id: scene for scene in scenes}
        for image, own in groupby(rows, lambda row: row[0] - row[0] % SLOTS):
            scene = by_image[image]
            relations = [
                SceneRelation(a, predicate, b, ScenePhrase(number, a.key, predicate, b.key, *fields))
                for number, subject, predicate, target, *fields in own
                if (a := entities.get(subject))
                and (b := entities.get(target))
                and predicate not in scene.box_predicates
            ]
            scene.add_relations(list(map(crowd.as_meant, relations)) if scene.trust.crowd else relations)

    def _add_entities(self, scenes: dict[int, SceneGraph], rows: list[tuple]) -> dict[int, SceneEntity]:
        entities = {}
        for number, key, name, plural, x, y, w, h, origin, status, mask_area, mask, quality, skin, colors in rows:
            scene, noun = scenes[number - number % SLOTS], self.lexicon.noun(name)
            box = None if x is None else Box(x, y, w, h)
            spoken = crowd.spoken_name(noun) if scene.trust.crowd and box and name not in scene.complete else name
            surface = MaskFindings(mask, quality, skin, msgspec.json.decode(colors)) if colors else None
            entities[number] = SceneEntity(
                number, key, noun, spoken, plural, box, origin, status != "accepted", [], mask_area, surface
            )
            scene.entities.append(entities[number])
        return entities


def _where(images: Sequence[tuple[int, int]]) -> dict[str, object]:
    """The parameters that select these images. The range of salts lets the database skip most of the graph."""
    salts = [salt for _, salt in images]
    return {"images": [number for number, _ in images], "low": min(salts), "high": max(salts) + 1}


def _drop_corrected(scene: SceneGraph) -> None:
    """Removes each rejected phrase that an accepted one contradicts.

    The accepted phrase may be a person's correction, and would otherwise be left out for conflicting with the error.
    """
    excludes = scene.lexicon.excludes

    def kept(phrases: list[ScenePhrase]) -> list[ScenePhrase]:
        return [
            phrase
            for phrase in phrases
            if phrase.status != "rejected"
            or not any(other.status == "accepted" and excludes(other.object, phrase.object) for other in phrases)
        ]

    for entity in scene.entities:
        if len(entity.values) > 1:
            entity.values = kept(entity.values)
    scene.globals = kept(scene.globals)
    if any(each.phrase.status == "rejected" for each in scene.relations):
        accepted = (each for each in scene.relations if each.phrase.status == "accepted")
        said = {(each.subject, each.predicate, each.object) for each in accepted}
        scene.relations = [
            each
            for each in scene.relations
            if each.phrase.status != "rejected" or not _is_contradicted(each, said, scene)
        ]


def _is_contradicted(
    relation: SceneRelation, said: set[tuple[SceneEntity, str, SceneEntity]], scene: SceneGraph
) -> bool:
    a, b = relation.subject, relation.object
    return any(
        (a, predicate, b) in said or (contrast.reversible and (b, relation.predicate, a) in said)
        for contrast, side in sides_of(relation.predicate, scene.lexicon)
        for predicate in contrast.sides[1 - side].annotated
    )
