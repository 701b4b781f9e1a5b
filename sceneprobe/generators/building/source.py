"""The quartets of one kind of claim in one category, as rows, in an order that does not depend on the exam's size."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from sceneprobe.exams.statement import Statement
from sceneprobe.generators.building.options import BuildOptions
from sceneprobe.generators.building.rows import rows_of
from sceneprobe.generators.claims.claim import Claim, Instance
from sceneprobe.generators.composing.context import Contexts, alone
from sceneprobe.generators.pairing.leads import Leads, Scope
from sceneprobe.generators.pairing.quartet import Quartet
from sceneprobe.generators.pairing.resampled import resampled
from sceneprobe.generators.pairing.sighting import LITTLE_CONTEXT, Sighting
from sceneprobe.generators.pairing.twins import Twins
from sceneprobe.generators.reliability.scene_view import DOMINANT, DOMINANT_AMONG_OTHERS, SceneView
from sceneprobe.generators.reliability.windows import SHAPES
from sceneprobe.generators.scene_graph import SIDEWAYS, SceneGraph, ScenePhrase
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb.slices import Slice

# No claim is in more than this many of a page's quartets before the others have had as many.
TURN = 4
# Nor is an image in more than this many. Intervals allow for shared photographs, so a small exam needs many of them.
IMAGE_TURN = 2
# One crowded image could supply a whole complexity exam, whose intervals would then rest on a few photographs.
MOST_LONG = 4
# A crop is another view only if it has at most this share of the widest one's area.
TIGHTER = 0.7

NO_TWIN = "no other image is its opposite"
CROWDED = "its image has enough"
REJECTED = "a person rejected its label"
NO_CROP = "it has no tighter view"

Groups = list[list[Statement]]  # the rows of one quartet, at each of its hop counts


@dataclass
class Task:
    """What all the sources of one exam share."""

    reader: SceneReader
    scope: Scope
    options: BuildOptions
    rejected: set[str]
    chosen: Slice | None
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)  # phrases, by category and rule
    deciding: set[ScenePhrase] = field(default_factory=set)  # those of the long statements so far

    @cached_property
    def contexts(self) -> Contexts:
        return Contexts(self.reader.graph, self.options.hops, self.options.context)


class QuartetSource:
    """With a `depth`, only those in the middle of a connected subgraph of that many phrases.

    With a `chain`, only those that name their subject through that many relations.
    """

    def __init__(self, task: Task, kind: type[Claim], category: str, depth: int = 1, chain: int = 0) -> None:
        self.task = task
        self.kind = kind
        self.category = category
        self.depth = depth
        self.chain = chain
        options, reader = task.options, task.reader
        self._is_checked = options.negatives == "twins"
        queries = (kind if self._is_checked else Claim).twin_queries(reader, category)
        self._leads = Leads(reader.graph, task.scope, queries)
        self._twins = Twins(reader.lexicon)
        self._uses: Counter[tuple[SceneGraph, int]] = Counter()

    def in_range(self, low: int, high: int) -> Iterator[Groups]:
        """Those that become possible when the search widens to this range of salts."""
        task = self.task
        predicates = self.kind.box_predicates(self.category) + SIDEWAYS * (task.options.kind == "complexity")
        for page in self._leads.pages(low, high, effort=self.depth**2 // 2 + 1):
            sightings = [each for scene in task.reader.read(page, predicates) for each in self._sightings(scene)]
            if self.depth > 1:
                sightings = [
                    each for each in sightings if each.claim.edge and each.instance.phrase not in task.deciding
                ]
                task.contexts.demand(sightings, self.depth)
            paired = self._twins.quartets(sightings) if self._is_checked else resampled(sightings)
            if self.depth in (1, max(task.options.hops)):
                self._count_unpaired(sightings, paired)
            for quartet in self._in_order(paired):
                if isinstance(found := self._groups(quartet), str):
                    task.dropped[self.category, found] += len(quartet.sides)
                elif quartet.is_candidate == task.reader.with_candidates:
                    yield found

    def _sightings(self, scene: SceneGraph) -> Iterator[Sighting]:
        task, options = self.task, self.task.options
        dominant = DOMINANT_AMONG_OTHERS if options.kind == "complexity" else DOMINANT
        whole = SceneView(scene, min_share=options.min_share, dominant=dominant)
        rank = task.scope.rank(scene.image.salt)
        for instance in self.kind.instances(scene, self.category):
            if not self.chain or len(instance.claim.phrases()) - 1 == self.chain:
                starts = self._is_in_slice(instance, scene)
                yield Sighting(instance, whole, rank, options.seed, starts, task.reader.with_candidates)

    def _count_unpaired(self, sightings: list[Sighting], paired: list[Quartet]) -> None:
        doubted = [each for each in sightings if each.doubt and not each.used and not each.can_be_stated]
        self.task.dropped.update((self.category, each.doubt) for each in doubted)
        # Some of those that found a twin were counted on an earlier page.
        twinned = sum(not side.picture.mirror for quartet in paired for side in quartet.sides)
        self.task.dropped[self.category, NO_TWIN] += len(sightings) - len(doubted) - twinned

    def _is_in_slice(self, instance: Instance, scene: SceneGraph) -> bool:
        chosen = self.task.chosen
        if chosen and chosen.phrases:
            return instance.phrase is not None and instance.phrase.key in chosen.phrases
        if chosen and chosen.entities:
            return any(entity.key in chosen.entities for entity in instance.entities)
        return chosen is None or scene.image.key in chosen.images

    def _in_order(self, quartets: list[Quartet]) -> list[Quartet]:
        """The surest phrases first, claims and images in turns, and otherwise in every category the same order."""

        def place(quartet: Quartet) -> tuple[int, int, int]:
            phrases = (phrase for side in quartet.sides for phrase in side.verdicts[side.main].phrases[:1])
            rank = max(self.task.scope.rank(side.picture.scene.image.salt) for side in quartet.sides)
            return sum(map(_doubt, phrases)), rank, quartet.number

        turns: Counter[Claim] = Counter()
        shown: Counter[SceneGraph] = Counter()
        kept = []
        for (doubt, *later), quartet in sorted(((place(each), each) for each in quartets), key=lambda each: each[0]):
            claim = quartet.claims[0]
            most = claim.most_per_image or (MOST_LONG if self.depth > 1 else None)
            if self._is_checked and most:
                images = {(side.picture.scene, len(claim.phrases())) for side in quartet.sides}
                if any(self._uses[image] >= most for image in images):
                    self.task.dropped[claim.category, CROWDED] += len(images)
                    continue
                self._uses.update(images)
            scenes = {side.picture.scene for side in quartet.sides}
            turn = max(
                *(turns[each] // TURN for each in quartet.claims), *(shown[each] // IMAGE_TURN for each in scenes)
            )
            kept.append(((doubt, turn, *later), quartet))
            turns.update(quartet.claims)
            shown.update(scenes)
        return [quartet for _, quartet in sorted(kept, key=lambda each: each[0])]

    def _groups(self, quartet: Quartet) -> Groups | str:
        """Its rows, or why it is set aside."""
        options, rejected = self.task.options, self.task.rejected
        if self.depth > 1:
            self.task.deciding.update(each for side in quartet.sides for each in side.verdicts[side.main].phrases[:1])
        if any(each.status == "rejected" for side in quartet.sides for v in side.verdicts for each in v.phrases):
            return REJECTED
        if (shown := _tightest(quartet) if options.kind == "clean" else quartet) is None:
            return NO_CROP
        worded = self.task.contexts.worded(shown) if options.kind == "complexity" else alone(shown)
        if max(worded, default=0) < min(2, self.depth):
            return LITTLE_CONTEXT
        groups = [rows_of(shown, sides) for sides in worded.values()]
        if rejected:
            keys = [{key for row in rows for key in (row.claim, *row.phrase_keys, *row.entity_keys)} for rows in groups]
            groups = [rows for rows, own in zip(groups, keys, strict=True) if rejected.isdisjoint(own)]
        return groups or REJECTED


def _doubt(phrase: ScenePhrase) -> int:
    """Where not all who answered agreed, a reader is more often in doubt too. What is derived comes last."""
    if phrase.origin == "derived":
        return 2
    return int(phrase.origin == "answered" and phrase.confidence not in (None, 0, 1))


def _tightest(quartet: Quartet) -> Quartet | None:
    """In the smallest views of one shape, if each is clearly tighter than its widest."""

    def areas(each: Quartet) -> list[int]:
        return [side.picture.area for side in each.sides]

    found = filter(None, map(quartet.tightest, SHAPES))
    tight = min(found, key=lambda each: sum(areas(each)), default=None)
    if tight and all(new <= TIGHTER * old for new, old in zip(areas(tight), areas(quartet), strict=True)):
        return tight
    return None
