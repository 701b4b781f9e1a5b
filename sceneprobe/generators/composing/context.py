"""Chooses the true phrases (the context) around a deciding claim (the focus), for each hop count of a complexity exam.

A reader should not be able to tell which phrase is the focus, or the statement would be no harder than the focus alone.
So context starts with a *decoy*: a phrase of the same sort as the focus, such as a second color.
"""

from collections.abc import Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

from sceneprobe.generators.claims.claim import Claim
from sceneprobe.generators.claims.wording import WORDINGS
from sceneprobe.generators.composing.branches import (
    Branch,
    Hop,
    Path,
    TrueBranches,
    every_phrase,
    in_view,
    matched_paths,
)
from sceneprobe.generators.composing.sentence import Sentence, compose, must_follow
from sceneprobe.generators.pairing.quartet import Quartet
from sceneprobe.generators.pairing.sighting import ContextTest, Sighting
from sceneprobe.generators.reliability import crowd
from sceneprobe.generators.reliability.scene_view import DOMINANT, SceneView, share_needed
from sceneprobe.generators.scene_graph import OF_BOXES, SceneEntity
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.graphdb import Graph
from sceneprobe.language.lexicon import Lexicon

# The most phrases of one statement that were derived from boxes. With more, it reads like a puzzle.
MOST_FROM_BOXES = 2
MOST_STARTS = 4  # The most decoys that are tried, since one may leave no room in the sentence for the rest.
WORDINGS_TRIED = 6  # The number of wordings of a sentence that are compared, for where they put the focus.
# The third of the sentence that the focus aims for is drawn from this list. Nearly every subgraph can be said with the
# focus in the middle, and only about half with it at the end, so these weights make the thirds about equally common.
AIMS = ("start", "start", "middle", "end", "end", "end")


class Composed(NamedTuple):
    """One side of a quartet at one hop count: its context, and a sentence for each claim."""

    context: Sequence[Hop]
    sentences: Sequence[Sentence]


Worded = dict[int, list[Composed]]  # for each hop count, a `Composed` for each side of a quartet


def alone(quartet: Quartet) -> Worded:
    """The quartet's claims as sentences of one phrase, without context."""
    lexicon = quartet.sides[0].view.scene.lexicon
    sentences = [sentence for claim in quartet.claims if (sentence := compose(lexicon, [claim], quartet.number))]
    return {1: [Composed((), sentences)] * len(quartet.sides)}


class ContextChooser:
    """Finds context for the quartets of one exam. `counts` are its hop counts, and `mode` is its `--context`."""

    def __init__(self, graph: Graph, counts: Sequence[int], mode: str) -> None:
        self.graph = graph
        self.counts = counts
        self.mode = mode
        self._paths: dict[int, list[Path]] = {}
        self._true = TrueBranches()

    def demand(self, sightings: list[Sighting], count: int) -> None:
        """Limits each sighting to the views that hold a connected subgraph of `count` phrases around its claim."""
        # Most can't be stated even alone, and that is far cheaper to find out.
        sightings = [each for each in sightings if each.can_be_stated]
        anchors = {entity: each.whole.scene.image.salt for each in sightings for entity in each.instance.entities}
        self._paths |= matched_paths(self.graph, {e: salt for e, salt in anchors.items() if e.id not in self._paths})
        for sighting in sightings:
            sighting.require(self._test(sighting, count))

    def _test(self, sighting: Sighting, count: int) -> ContextTest:
        claim, entities, whole = sighting.claim, sighting.instance.entities, sighting.whole
        branches = cache(lambda: self._branches(whole, entities))

        @cache
        def reaches(pool: tuple[Branch, ...], *others: Claim) -> bool:
            if len({hop for branch in pool for hop in branch}) < count - 1:
                return False
            return bool(
                Subgraph([claim, *others], entities, list(pool), whole.scene.lexicon, True, 0).context(count - 1)
            )

        return lambda view, others: reaches(tuple(in_view(view, branches(), entities) if view else branches()), *others)

    def worded(self, quartet: Quartet) -> Worded:
        """The quartet's sentences at each hop count for which both of its views have enough context."""
        subgraphs = [self._subgraph(quartet.claims, side.view, side.entities, quartet.number) for side in quartet.sides]
        worded = alone(quartet) if 1 in self.counts else {}
        for count in (count for count in self.counts if count > 1):
            if self.mode == "shared":
                contexts = _shared(subgraphs, count - 1)
            else:
                contexts = [each.context(count - 1) for each in subgraphs]
            sides = [context and each.composed(context) for each, context in zip(subgraphs, contexts, strict=True)]
            if all(sides):
                worded[count] = [side for side in sides if side]
        return worded

    def _branches(self, whole: SceneView, entities: Sequence[SceneEntity]) -> list[Branch]:
        if self.mode != "own":
            return self._true.among(whole, every_phrase(whole.scene), list(whole.paint))
        return self._true.among(whole, [path for each in entities for path in self._paths.get(each.id, ())], entities)

    def _subgraph(
        self, claims: Sequence[Claim], view: SceneView, entities: Sequence[SceneEntity], draw: int
    ) -> "Subgraph":
        pool = in_view(view, self._branches(view.through(None), entities), entities)
        if self.mode != "own":
            # A value may get a clause of its own, in which its thing is "the" one.
            things = [hop.entities for (hop,) in pool]
            pool = [
                each
                for each, ends in zip(pool, things, strict=True)
                if len(ends) != 1 or not view.why_not_the_one(ends[0], share_needed(ends[0].name, view.scene, DOMINANT))
            ]
        return Subgraph(claims, entities, pool, view.scene.lexicon, self.mode == "own", draw)


def _shared(subgraphs: list["Subgraph"], length: int) -> list[list[Hop] | None]:
    """Context of `length` phrases that are true on both sides, so that every text stays true as often as false."""
    first, last = subgraphs[0], subgraphs[-1]
    theirs = {hop.claim: hop for (hop,) in reversed(last.pool) if last.fits([], hop)}
    context = first.context(length, [branch for branch in first.pool if branch[0].claim in theirs])
    twin = context and [theirs[hop.claim] for hop in context]
    is_sound = twin and all(last.fits(twin[:number], hop) for number, hop in enumerate(twin))
    return [context, twin if is_sound else None][: len(subgraphs)]


class Subgraph:
    """Picks the context for one view of a quartet from a `pool` of true branches.

    `claims` are the quartet's, and `entities` the things that they are about. If `connected`, the context must join the
    focus in one sentence. `draw` is any number, and decides between equal choices.
    """

    def __init__(
        self,
        claims: Sequence[Claim],
        entities: Sequence[SceneEntity],
        pool: list[Branch],
        lexicon: Lexicon,
        connected: bool,
        draw: int,
    ) -> None:
        self.claims = claims
        self.pool = pool
        self.lexicon = lexicon
        self.connected = connected
        self.draw = draw
        self._sort = "relation" if len(claims[0].referents) == 2 else claims[0].category
        self.anchors = entities if claims[0].edge else ()
        # A focus with a clause of its own keeps its nouns to itself.
        self.reserved = set() if self.anchors else {noun for claim in claims for noun in claim.nouns}
        edges = [edge for claim in claims if (edge := claim.edge) and not edge.predicate]
        self.postposed = any(must_follow(edge.subject, edge.object, self.lexicon) for edge in edges)

    def context(self, length: int, pool: list[Branch] | None = None) -> list[Hop] | None:
        """Context of exactly `length` phrases, or None if the pool has none.

        Connected context of several phrases starts with a branch that has a decoy.
        """
        waiting = sorted(self.pool if pool is None else pool, key=self._rank)
        if not self.connected or length == 1:
            return self._filled([], waiting, length)
        decoys = sorted(filter(self._has_decoy, waiting), key=lambda each: not self._is_alike(each[-1]))
        starts = (list(each) for each in decoys if len(each) <= length and self._may_add([], list(each)))
        return next(filter(None, (self._filled(start, waiting, length) for start in islice(starts, MOST_STARTS))), None)

    def _filled(self, taken: list[Hop], waiting: list[Branch], length: int) -> list[Hop] | None:
        """Adds to the `taken` phrases each `waiting` branch that the sentence can take, until there are `length`."""
        for branch in waiting:
            if len(taken) == length:
                break
            new = [hop for hop in branch if hop not in taken]
            if 0 < len(new) <= length - len(taken) and self._may_add(taken, new):
                taken += new
        return taken if len(taken) == length else None

    def composed(self, context: Sequence[Hop]) -> Composed | None:
        """The sentences for this context. Their wording puts the focus in a randomly chosen third, if any does."""
        around = [hop.claim for hop in context]
        aim = AIMS[stable_random(self.draw, len(context)) % len(AIMS)]
        wordings = filter(None, (self._said_alike(around, self.draw + number) for number in range(WORDINGS_TRIED)))
        best = min(wordings, key=lambda sentences: sentences[0].place != aim, default=None)
        return Composed(context, best) if best else None

    def _said_alike(self, around: list[Claim], draw: int) -> list[Sentence] | None:
        """A sentence for each claim, or None unless all have the same structure."""
        found = [compose(self.lexicon, [claim, *around], draw, self.postposed) for claim in self.claims]
        sentences = [sentence for sentence in found if sentence]
        is_alike = len(sentences) == len(found) and len({(each.order, each.role) for each in sentences}) == 1
        return sentences if is_alike else None

    def _rank(self, branch: Branch) -> tuple:
        """A sort key for branches: annotated ones before those derived from boxes, and those with a value first."""
        if not self.connected:
            return (stable_random(self.draw, branch[0].random_key),)
        has_value = len(branch[-1].entities) == 1
        return (
            sum(hop.claim.triplet()[1] in OF_BOXES for hop in branch),
            not has_value,
            len(branch),
            branch[-1].random_key ^ branch[0].random_key >> 1,
        )

    def _has_decoy(self, branch: Branch) -> bool:
        """Whether the branch has a phrase like the focus, so that the focus is not the only color or relation."""
        if self._sort in ("color", "relation"):
            return any(map(self._is_alike, branch))
        return len(branch[-1].entities) == 1

    def _is_alike(self, hop: Hop) -> bool:
        return self._sort == ("relation" if len(hop.entities) == 2 else hop.claim.category)

    def _may_add(self, taken: list[Hop], new: list[Hop]) -> bool:
        if not all(self.fits(taken + new[:number], hop) for number, hop in enumerate(new)):
            return False
        hops = taken + new
        valued = {hop.entities[0] for hop in hops if len(hop.entities) == 1}
        if any(_is_filler(entity) and entity not in (*valued, *self.anchors) for hop in new for entity in hop.entities):
            return False
        return (
            compose(self.lexicon, [self.claims[0], *(hop.claim for hop in hops)], self.draw, self.postposed) is not None
        )

    def fits(self, taken: Sequence[Hop], hop: Hop) -> bool:
        """Whether the hop may join the `taken` ones: it says something new, and does not give the focus away."""
        things = {*self.anchors, *(entity for each in taken for entity in each.entities)}
        names = {entity.name for entity in things} | self.reserved
        new = [entity for entity in hop.entities if entity not in things]
        if any(self.lexicon.could_be_same(entity.name, name) for entity in new for name in names):
            return False
        said = [self.claims[0], *(each.claim for each in taken)]
        if not hop.entities:
            # A sentence has one whole-image label of each category. A room counts as a scene, since it implies one.
            return not any(_topic(claim) == _topic(hop.claim) for claim in said)
        if (len(hop.entities) == 2 and not new) or self._hints(hop):
            return False
        edges = [edge for claim in (*said, hop.claim) if (edge := claim.edge)]
        if sum(edge.predicate in OF_BOXES for edge in edges) > MOST_FROM_BOXES:
            return False
        # "A sitting person is sitting on a bench" says one thing twice, as two colors of one shirt would.
        topics = [(edge.subject, group) for edge in edges if (group := self._group(edge.predicate, edge.object))]
        return len(set(topics)) == len(topics)

    def _hints(self, hop: Hop) -> bool:
        """Whether the hop would tell a reader, without the image, which of the quartet's claims is the likelier."""
        edge, focus = hop.claim.edge, [edge for claim in self.claims if (edge := claim.edge)]
        if not (edge and focus and self.connected):
            return False
        touches = any(entity in self.anchors for entity in hop.entities)
        if edge.predicate:
            # What is to the left of one thing is more often to the left of another, too.
            return touches and edge.predicate in OF_BOXES and focus[0].predicate in OF_BOXES
        if focus[0].predicate:
            return False
        # Wood is brown, and things that stand together often match.
        is_look = {self.claims[0].category, hop.claim.category} <= {"color", "material"}
        return (touches and is_look) or any(edge.object == each.object for each in focus)

    def _group(self, predicate: str, target: str) -> str | None:
        """The group of values that a phrase says something about, such as color or posture, or None."""
        if not predicate:
            return self.lexicon.value(target).group
        found = self.lexicon.predicate(predicate)
        if found.posture:
            return self.lexicon.value(found.posture).group
        return "posture" if found.kind == "action" and found.spatial else None


def _topic(claim: Claim) -> str:
    return "scene" if claim.category == "room" else claim.category


def _is_filler(entity: SceneEntity) -> bool:
    """Whether context may mention the entity only together with a value. That a dog has an ear needs no image."""
    return entity.noun.kind in crowd.PARTS or entity.name in WORDINGS["nouns"]["need_a_value"]
