"""Searches the graph for quartets. The order in which they come does not depend on the size of the exam.

`pairing.candidates` defines salts, ranks and pages of images, and `pairing.sighting` defines sightings.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from more_itertools import roundrobin

from sceneprobe.generators.building.task import BuildTask
from sceneprobe.generators.claims.claim import Claim, TwinQuery
from sceneprobe.generators.pairing.candidates import CandidateImages
from sceneprobe.generators.pairing.made import KindInCategory, MadeTwins, differences
from sceneprobe.generators.pairing.natural import NaturalTwins
from sceneprobe.generators.pairing.quartet import Quartet, doubt_of
from sceneprobe.generators.pairing.resampled import resampled
from sceneprobe.generators.pairing.schemes import Scheme, schemes
from sceneprobe.generators.pairing.sighting import Sighting
from sceneprobe.generators.reliability.repainting import paintable_things
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SIDEWAYS, SceneGraph

# A model can answer these categories by spotting nouns, and most photographs have twins in them.
EASY_CATEGORIES = ("presence", "scene")
# Those categories' pages of images are this many times smaller. A few images give enough twins, and each image that is
# read may need its made views to be worked out.
EASY_EFFORT = 6
# Within a page, a claim or a photograph is in this many quartets before any is in more. Intervals allow for shared
# photographs, so a small exam needs many of them.
CLAIM_TURN, PHOTOGRAPH_TURN = 4, 2
# The default `Claim.most_per_image` for long statements. Without it, one crowded image could supply a whole complexity
# exam, whose intervals would then rest on a few photographs.
MOST_LONG_PER_IMAGE = 4

NO_TWIN = "no other image is its opposite"
CROWDED = "its image has enough"

SharingViews = list[Quartet]  # quartets on one pair of views
Source = Callable[[int, int], Iterator[SharingViews]]  # gives the quartets that a range of salts adds


class Search:
    """The search for one exam's quartets. It remembers each photograph's made views, which all categories share."""

    def __init__(self, task: BuildTask) -> None:
        self.task = task
        self._made: dict[SceneGraph, list[SharingViews]] = {}
        self._deciding: set[str] = set()  # the keys of the phrases that decide a long statement already

    def quartets(self, kinds: Sequence[KindInCategory], depth: int = 1, chain: int = 0) -> Iterator[SharingViews]:
        """Natural and made twins in turns. The search widens to more of the graph only when all have run out.

        With a `depth`, only claims in a connected subgraph of that many phrases. With a `chain`, only claims that name
        their subject through that many relations.
        """

        def is_wanted(claim: Claim) -> bool:
            return (type(claim), claim.category) in kinds and (not chain or len(claim.phrases()) == chain + 1)

        sources = [self._natural_source(kind, category, depth, is_wanted) for kind, category in kinds]
        if edited := [each for each in kinds if each in self._made_kinds]:
            sources.insert(0, self._made_source(edited, depth, is_wanted))
        for low, high in self.task.scope.ranges():
            for quartets in roundrobin(*(source(low, high) for source in sources)):
                if depth > 1:
                    self._deciding.update(phrase.key for each in quartets for phrase in each.deciding_phrases)
                yield quartets

    def _natural_source(
        self, kind: type[Claim], category: str, depth: int, is_wanted: Callable[[Claim], bool]
    ) -> Source:
        """The natural twins of one kind of claim in one category."""
        task, reader = self.task, self.task.reader
        has_twins = task.options.negatives == "twins"
        queries = (
            kind.twin_queries(reader, category) if has_twins else [TwinQuery("holding", {"nouns": reader.concepts})]
        )
        candidates, twins = CandidateImages(reader.graph, task.scope, queries), NaturalTwins(reader.lexicon)
        most_per_image = kind.most_per_image or (MOST_LONG_PER_IMAGE if depth > 1 else None)
        uses: Counter[SceneGraph] = Counter()

        def source(low: int, high: int) -> Iterator[SharingViews]:
            for page in candidates.pages(low, high, EASY_EFFORT if category in EASY_CATEGORIES else _effort(depth)):
                scenes = reader.read(page, self._box_predicates([(kind, category)]))
                sightings = [
                    task.sighting(instance, whole)
                    for whole in (
                        self._repainted_or_plain(scenes)
                        if category in EASY_CATEGORIES
                        else map(task.plain_view, scenes)
                    )
                    for instance in kind.instances(whole, category)
                    if is_wanted(instance.claim) and (instance.claim.needs_natural_twin or not has_twins)
                ]
                sightings = self._in_subgraphs(sightings, depth)
                found = twins.quartets(sightings) if has_twins else resampled(sightings)
                self._count_unpaired(sightings, depth)
                kept = []
                for quartet in sorted(found, key=self._place):
                    if has_twins and most_per_image and any(uses[each] >= most_per_image for each in quartet.scenes):
                        task.dropped[category, CROWDED] += len(quartet.scenes)
                    elif quartet.is_candidate == reader.with_candidates:
                        uses.update(quartet.scenes)
                        kept.append(quartet)
                yield from ([quartet] for quartet in _spread(kept))

        return source

    def _made_source(self, kinds: list[KindInCategory], depth: int, is_wanted: Callable[[Claim], bool]) -> Source:
        """The pairs of made views that hold a wanted claim. Each comes with its quartets of other categories too."""
        task, reader = self.task, self.task.reader
        queries = [query for kind, category in kinds for query in kind.edit_queries(reader, category)]
        candidates = CandidateImages(reader.graph, task.scope, queries)

        def source(low: int, high: int) -> Iterator[SharingViews]:
            for page in candidates.pages(low, high, effort=2 * _effort(depth)):
                scenes = reader.read(page, self._box_predicates(self._made_kinds))
                promising = (self._made_views(scene) for scene in scenes if self._may_differ(scene, kinds))
                for made in self._made_for_long(scenes, kinds, depth) if depth > 1 else promising:
                    for quartets in made:
                        if any(is_wanted(each.claims[0]) for each in quartets):
                            yield sorted(quartets, key=lambda each: not is_wanted(each.claims[0]))

        return source

    @cached_property
    def _made_kinds(self) -> list[KindInCategory]:
        """The kinds of claim, in all of the exam's categories, that a mirror or paint can reverse."""
        task = self.task
        kinds = [(kind, category) for category in task.options.categories for kind in task.kinds(category)]
        has_twins = task.options.negatives == "twins"
        return [(kind, category) for kind, category in kinds if has_twins and kind.edit_queries(task.reader, category)]

    def _schemes(self, plain: SceneView) -> Iterator[Scheme]:
        """The edits that this exam may try on a photograph."""
        options = self.task.options
        paintable = paintable_things(plain.scene, self.task.rejected) if options.edits else []
        return schemes(plain, paintable, options.seed, for_long_statements=options.kind == "complexity")

    def _may_differ(self, scene: SceneGraph, kinds: Sequence[KindInCategory]) -> bool:
        """A quick test of whether any edit could give a quartet of these kinds, before all kinds are judged."""
        plain = self.task.plain_view(scene)
        return any(differences(plain, scheme, kinds, self.task.sighting) for scheme in self._schemes(plain))

    def _made_views(self, scene: SceneGraph) -> list[SharingViews]:
        """A photograph's pairs of made views, with their quartets of every category.

        They depend on this photograph alone, and not on which category asked for them first.
        """
        if scene not in self._made:
            plain = self.task.plain_view(scene)
            twins = MadeTwins(plain)
            doubted: dict[object, Sighting] = {}
            for scheme in self._schemes(plain):
                found = differences(plain, scheme, twins.still_open(self._made_kinds), self.task.sighting)
                twins.add(scheme, found)
                doubted |= {(each.topic, each.sighting.instance.entities): each.sighting for each in found}
            self._count_doubts(doubted.values())
            self._made[scene] = twins.quartets
        return self._made[scene]

    def _made_for_long(
        self, scenes: list[SceneGraph], kinds: list[KindInCategory], depth: int
    ) -> Iterator[list[SharingViews]]:
        """For each photograph, the made twins whose views hold a connected subgraph of `depth` phrases."""
        found = {
            plain: [(scheme, differences(plain, scheme, kinds, self.task.sighting)) for scheme in self._schemes(plain)]
            for plain in map(self.task.plain_view, scenes)
        }
        sightings = [each.sighting for tried in found.values() for _, listed in tried for each in listed]
        usable = set(self._in_subgraphs(sightings, depth))
        for plain, tried in found.items():
            twins = MadeTwins(plain, keep_shared_paint=True)
            for scheme, listed in tried:
                twins.add(scheme, [each for each in listed if each.sighting in usable])
            yield twins.quartets

    def _repainted_or_plain(self, scenes: list[SceneGraph]) -> Iterator[SceneView]:
        """Each whole photograph as other categories show it, so that asking about it costs no further view."""
        task = self.task
        paintable = [
            each for each in scenes if task.options.edits and each.colors and paintable_things(each, task.rejected)
        ]
        task.reader.read(
            [(each.image.id, each.image.salt) for each in paintable], self._box_predicates(self._made_kinds)
        )
        for scene in scenes:
            made = self._made_views(scene) if scene in paintable else []
            views = (quartets[0].sides[0].view for quartets in made)
            yield next((view for view in views if view.window is None), task.plain_view(scene))

    def _box_predicates(self, kinds: Sequence[KindInCategory]) -> list[str]:
        needed = {predicate for kind, category in kinds for predicate in kind.box_predicates(category)}
        return sorted(needed.union(SIDEWAYS) if self.task.options.kind == "complexity" else needed)

    def _in_subgraphs(self, sightings: list[Sighting], depth: int) -> list[Sighting]:
        """The sightings that can decide a long statement, limited to views that hold `depth` connected phrases."""
        if depth == 1:
            return sightings
        phrases = ((each, each.instance.phrase) for each in sightings if each.claim.edge)
        usable = [each for each, phrase in phrases if phrase is None or phrase.key not in self._deciding]
        self.task.contexts.demand(usable, depth)
        return usable

    def _count_unpaired(self, sightings: list[Sighting], depth: int) -> None:
        """Notes for `audit` why sightings gave no statement. A complexity exam does so at one of its depths only."""
        if depth in (1, max(self.task.options.hops)):
            self._count_doubts(sightings)
            unpaired = (each for each in sightings if not each.is_paired and (not each.doubt or each.can_be_stated))
            self.task.dropped.update((each.claim.category, NO_TWIN) for each in unpaired)

    def _count_doubts(self, sightings: Iterable[Sighting]) -> None:
        doubted = (each for each in sightings if each.doubt and not each.is_paired and not each.can_be_stated)
        self.task.dropped.update((each.claim.category, each.doubt) for each in doubted)

    def _place(self, quartet: Quartet) -> tuple[int, int, int]:
        """A sort key for quartets: the most reliable phrases first, and then by their photographs' ranks."""
        rank = max(self.task.scope.rank(scene.image.salt) for scene in quartet.scenes)
        return sum(map(doubt_of, quartet.deciding_phrases)), rank, quartet.number


def _effort(depth: int) -> int:
    """About how many times longer an image takes at this depth than for statements of one phrase."""
    return depth**2 // 2 + 1


def _spread(quartets: list[Quartet]) -> list[Quartet]:
    """Reorders equally reliable quartets, so that the first few are about many claims and many photographs."""
    claims: Counter[Claim] = Counter()
    scenes: Counter[SceneGraph] = Counter()
    places: list[tuple[int, int, int]] = []
    for quartet in quartets:
        turns = [claims[each] // CLAIM_TURN for each in quartet.claims]
        turns += [scenes[each] // PHOTOGRAPH_TURN for each in quartet.scenes]
        places.append((sum(map(doubt_of, quartet.deciding_phrases)), max(turns), len(places)))
        claims.update(quartet.claims)
        scenes.update(quartet.scenes)
    return [quartets[number] for _, _, number in sorted(places)]
