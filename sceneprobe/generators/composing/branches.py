"""Finds the true phrases that may stand around a focus in a long statement.

They come in *branches*. A branch is a path of up to two relations from a thing of the focus, and may end in an
attribute: (person, holding, racket), (racket, is, wooden). Cypher matches the paths, and this module keeps those whose
phrases are all true and visible in a view.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from sceneprobe.generators.claims.attribute import Attribute
from sceneprobe.generators.claims.claim import Claim, Referent
from sceneprobe.generators.claims.label import Label
from sceneprobe.generators.claims.position import Position, is_attached
from sceneprobe.generators.claims.relation import CONVERSES, Relation
from sceneprobe.generators.reliability.scene_view import WHOLE, SceneView
from sceneprobe.generators.scene_graph import (
    HEIGHTS,
    OF_BOXES,
    REPAINTED,
    SIDEWAYS,
    SIZES,
    SceneEntity,
    SceneGraph,
    ScenePhrase,
    SceneRelation,
)
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.graphdb import Graph

# The least share of the view, and the least area in pixels, of a thing that context mentions. One wrong phrase spoils a
# whole statement, and most wrong names are on small things.
LEAST_SHARE, LEAST_AREA = 0.01, 20 * 20
# A wall or a street is seldom all in view. It shows if half of it does, or if it fills this much of the view.
FILLING = 0.15

Path = tuple[int, ...]  # the ids of a branch's phrases, from the focus outwards


class Hop(msgspec.Struct, eq=False):
    """One phrase of context, as a claim that is true of these entities."""

    claim: Claim
    entities: tuple[SceneEntity, ...]
    phrase: ScenePhrase
    random_key: int


Branch = tuple[Hop, ...]


def matched_paths(graph: Graph, anchors: dict[SceneEntity, int]) -> dict[int, list[Path]]:
    """The paths that Cypher matches around each entity, by its id. `anchors` maps the entities to their images' salts.

    A salt is a hash of an image's name, by which the query skips most of the graph.
    """
    paths: defaultdict[int, set[Path]] = defaultdict(set)
    if anchors:
        where = {"low": min(anchors.values()), "high": max(anchors.values()) + 1}
        ids = [entity.id for entity in anchors]
        rows = graph.read("exams/branches", anchors=ids, least_area=LEAST_AREA, unsaid=list(HEIGHTS + SIZES), **where)
        for anchor, *phrases in rows.iter_rows():
            relations = tuple(each for each in phrases[:2] if each >= 0)
            paths[anchor].update(filter(None, (relations, tuple(each for each in phrases if each >= 0))))
    return {entity.id: sorted(paths[entity.id]) for entity in anchors}


def every_phrase(scene: SceneGraph) -> list[Path]:
    """Each accepted phrase of the scene as a path of its own, for context that need not be connected."""
    phrases = (phrase for entity in scene.entities for phrase in entity.values)
    labels = (phrase for phrase in scene.globals if phrase.predicate == "is")
    every = (*phrases, *(relation.phrase for relation in scene.relations), *labels)
    return [(phrase.id,) for phrase in every if phrase.status == "accepted"]


class TrueBranches:
    """Turns paths into branches. It caches each phrase's verdict, since the paths of one image share most phrases."""

    def __init__(self) -> None:
        self._hops: dict[tuple[ScenePhrase, bool], Hop | None] = {}
        self._sideways: dict[tuple[SceneEntity, SceneEntity], SceneRelation] = {}

    def among(self, whole: SceneView, paths: Iterable[Path], starts: Sequence[SceneEntity]) -> list[Branch]:
        """The branches for those `paths` whose every phrase is true in the uncropped view.

        `starts` are the things of the focus. Paint adds branches: the color of a start or of the thing at a path's end,
        and a repainted start's position beside each other repainted thing.
        """

        def hop(stored: SceneRelation | tuple[SceneEntity | None, ScenePhrase]) -> Hop | None:
            entity, phrase = (None, stored.phrase) if isinstance(stored, SceneRelation) else stored
            if entity and whole.paint and phrase not in whole.own_values(entity):
                return None
            if (key := (phrase, whole.mirror)) not in self._hops:
                self._hops[key] = _hop(whole, stored)
            return self._hops[key]

        found = [tuple(hop(whole.scene.by_id[number]) for number in path) for path in paths]
        found += [(hop(self._beside(a, b)),) for a in starts for b in whole.paint if a in whole.paint and b is not a]
        branches = [tuple(filter(None, hops)) for hops in found if all(hops)]
        paints = {thing: hop((thing, whole.scene.paint_phrase(thing, color))) for thing, color in whole.paint.items()}
        painted: list[Branch] = [(paint,) for thing, paint in paints.items() if paint and thing in starts]
        for branch in branches if paints else ():
            if len(branch[-1].entities) == 2:
                ends = set(branch[-1].entities).difference(starts if len(branch) == 1 else branch[-2].entities)
                painted += [(*branch, paint) for thing, paint in paints.items() if paint and thing in ends]
        return branches + painted

    def _beside(self, a: SceneEntity, b: SceneEntity) -> SceneRelation:
        """A sideways relation between two repainted things, for their boxes to judge.

        The graph stores those only between things that their nouns pick out. Here the paint does that.
        """
        if (a, b) not in self._sideways:
            phrase = ScenePhrase(-1, a.key, SIDEWAYS[0], b.key, "spatial", REPAINTED, None, "accepted", None)
            self._sideways[a, b] = SceneRelation(a, SIDEWAYS[0], b, phrase)
        return self._sideways[a, b]


def in_view(view: SceneView, branches: list[Branch], focus: Sequence[SceneEntity]) -> list[Branch]:
    """The branches whose things are all plain to see in the view. The things of the `focus` always are."""
    things = {entity for branch in branches for hop in branch for entity in hop.entities}
    shown = {entity for entity in things if entity in focus or _shows(view, entity)}
    return [
        branch
        for branch in branches
        if all(shown.issuperset(hop.entities) and (hop.entities or not view.window) for hop in branch)
    ]


def _hop(view: SceneView, stored: SceneRelation | tuple[SceneEntity | None, ScenePhrase]) -> Hop | None:
    """A stored phrase as context, or None if it is not clearly true in the view or is of a sort that context omits."""
    lexicon = view.scene.lexicon
    claims: list[Claim]
    entities: tuple[SceneEntity, ...]
    if isinstance(stored, SceneRelation):
        entities, phrase = (stored.subject, stored.object), stored.phrase
        if stored.predicate not in OF_BOXES:
            is_sideways = lexicon.predicate(stored.predicate).geometry in ("left", "right")
            claims = [] if is_sideways else [Relation.of(stored)]
        elif stored.predicate not in SIDEWAYS or (
            phrase.origin != REPAINTED and any(is_attached(each, view.scene) for each in entities)
        ):
            claims = []
        else:
            # A mirror turns left into right.
            claim = Position.of(stored)
            claims = [claim, msgspec.structs.replace(claim, predicate=CONVERSES[claim.predicate])]
    else:
        entity, phrase = stored
        entities = (entity,) if entity else ()
        if entity is None:
            claims = [Label(phrase.category, phrase.object)]
        else:
            claims = [Attribute.of(Referent(entity.name), phrase, lexicon)] * bool(lexicon.value(phrase.object).group)
    if len({each.name for each in entities}) < len(entities):
        return None
    return next(
        (
            Hop(claim, entities, phrase, stable_random(phrase.key))
            for claim in claims
            if claim.verdict(view, *entities).holds
        ),
        None,
    )


def _shows(view: SceneView, entity: SceneEntity) -> bool:
    """Whether the view shows the entity well enough for context to mention it. Unlike a focus, it may have rivals."""
    if entity.plural or view.why_unseen(entity):
        return False
    size, shown = view.size(entity), view.shown(entity)
    if entity.noun.name in view.scene.complete:
        return shown >= WHOLE and (size is None or size >= LEAST_SHARE)
    if size is None:
        return not view.lacks_a_box(entity)
    return size >= LEAST_SHARE and (shown >= 0.5 or size >= FILLING)
