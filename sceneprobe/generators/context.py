"""The true phrases that surround a focus, in the order in which a complexity exam adds them."""

import random
from dataclasses import dataclass, field

from sceneprobe.generators.blocks import Block
from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Fact
from sceneprobe.generators.hops import Focus, Hop, hops_of
from sceneprobe.generators.options import Options
from sceneprobe.generators.quartet import Quartet, Side
from sceneprobe.graphdb.graph import Graph
from sceneprobe.language.categories import LOCAL_CATEGORIES
from sceneprobe.scenes.deriving import BOX_PREDICATES
from sceneprobe.scenes.tables import SLOTS

# There is no end of phrases derived from boxes, and a statement made of them reads like a puzzle.
MOST_FROM_BOXES = 2

Context = list[tuple[Hop, Fact]]


@dataclass
class Subgraph:
    """One side's connected context, while Cypher grows it."""

    entities: list[int]
    allowed: dict[int, tuple[Hop, Fact]]  # by slot
    ends: dict[int, tuple[int, int]]  # the entities of each relation, by slot
    salt: int
    taken: Context = field(default_factory=list)


class Contexts:
    def __init__(self, graph: Graph, block: Block, options: Options) -> None:
        self.graph = graph
        self.block = block
        self.options = options
        self.length = max(options.hops) - 1
        self._hops: dict[tuple[object, ...], dict[Hop, Fact]] = {}

    def of(self, quartets: list[Quartet]) -> list[list[Context]]:
        """For each quartet, the context of each side."""
        if not self.length:
            return [[[] for _ in quartet.sides] for quartet in quartets]
        if self.options.context == "own":
            return self._own(quartets)
        return [self._shared(each) if self.options.context == "shared" else self._scattered(each) for each in quartets]

    def _allowed(self, quartet: Quartet) -> tuple[Focus, list[dict[Hop, Fact]]]:
        focus = Focus(quartet.claims, quartet.sides[0].facts, quartet.sides[-1].mirror)
        return focus, [self._hops_of(side, quartet.claims[0]) for side in quartet.sides]

    def _hops_of(self, side: Side, claim: Claim) -> dict[Hop, Fact]:
        things = side.truth.things if side.truth and claim.category not in ("presence", "counting") else ()
        chosen = tuple(thing for thing in things if len(side.facts.named[thing.noun.name]) > 1)
        key = side.facts, *chosen
        if key not in self._hops:
            self._hops[key] = hops_of(side.facts, chosen, self.options.min_share)
        return self._hops[key]

    def _shared(self, quartet: Quartet) -> list[Context]:
        """True of both images, so that every text stays true as often as false. Connected hops come first."""
        focus, sides = self._allowed(quartet)
        waiting = [hop for hop in sides[0] if hop in sides[-1] and focus.allows(hop)]
        random.Random(quartet.number).shuffle(waiting)
        waiting.sort(
            key=lambda hop: (not hop.claim.object and hop.claim.value == "present", _is_derived(sides[0][hop]))
        )
        taken: list[Hop] = []
        spoken = set(focus.anchors)
        while len(taken) < self.length and (waiting := [hop for hop in waiting if _adds_to(taken, hop)]):
            hop = next((hop for hop in waiting if not spoken.isdisjoint(hop.claim.nouns)), waiting[0])
            taken.append(hop)
            spoken.update(hop.claim.nouns)
        return [[(hop, hops[hop]) for hop in taken] for hops in sides]

    def _scattered(self, quartet: Quartet) -> list[Context]:
        """The first paper's sampling: any phrases of each image's own graph, global or local."""
        focus, sides = self._allowed(quartet)
        chance = random.Random(quartet.number)
        contexts = []
        for hops in sides:
            taken: list[Hop] = []
            for hop in chance.sample(list(hops), len(hops)):
                if len(taken) < self.length and focus.allows(hop) and _adds_to(taken, hop):
                    taken.append(hop)
            contexts.append([(hop, hops[hop]) for hop in taken])
        return contexts

    def _own(self, quartets: list[Quartet]) -> list[list[Context]]:
        """A connected subgraph of each image's own graph."""
        subgraphs = []
        for quartet in quartets:
            focus, sides = self._allowed(quartet)
            subgraphs.append([self._seed(side, focus, hops) for side, hops in zip(quartet.sides, sides, strict=True)])
        draws = [
            (subgraph, quartet.number) for quartet, each in zip(quartets, subgraphs, strict=True) for subgraph in each
        ]
        for _ in range(self.length):
            draws = self._grown(draws)
        return [[subgraph.taken for subgraph in each] for each in subgraphs]

    def _seed(self, side: Side, focus: Focus, hops: dict[Hop, Fact]) -> Subgraph:
        facts = side.facts
        local = ((hop, fact) for hop, fact in hops.items() if hop.claim.category in LOCAL_CATEGORIES)
        allowed = {fact.id % SLOTS: (hop, fact) for hop, fact in local if focus.allows(hop)}
        ends = {fact.id % SLOTS: (a.id, b.id) for a, b, fact in facts.links}
        entities = [thing.id for thing in side.truth.things if thing.noun.name in focus.anchors] if side.truth else []
        return Subgraph(entities, allowed, ends, facts.image.salt)

    def _grown(self, draws: list[tuple[Subgraph, int]]) -> list[tuple[Subgraph, int]]:
        """Those that took one more hop."""
        grown = []
        for low, high in self.block.pages:
            parameters = [
                _draw(number, subgraph, noise)
                for number, (subgraph, noise) in enumerate(draws)
                if subgraph.entities and low <= subgraph.salt < high
            ]
            rows = self.graph.read("exams/next_hop", low=low, high=high, draws=parameters).rows() if parameters else []
            for number, slot in sorted(rows):
                subgraph = draws[number][0]
                subgraph.taken.append(subgraph.allowed.pop(slot))
                subgraph.entities += (end for end in subgraph.ends.get(slot, ()) if end not in subgraph.entities)
                grown.append(draws[number])
        return grown


def _draw(number: int, subgraph: Subgraph, noise: int) -> dict[str, object]:
    taken = [hop for hop, _ in subgraph.taken]
    sayable = [slot for slot, (hop, _) in subgraph.allowed.items() if _adds_to(taken, hop)]
    return {
        "draw": number,
        "noise": (noise + subgraph.salt * (1 + len(taken))) % (1 << 31),
        "entities": subgraph.entities,
        "sayable": sayable or [-1],
    }


def _is_derived(fact: Fact) -> bool:
    return fact.origin == "derived"


def _adds_to(taken: list[Hop], hop: Hop) -> bool:
    """False for what has been said or implied: a second link between two things, or that a thing spoken of is there."""
    claim = hop.claim
    if (
        claim.predicate in BOX_PREDICATES
        and sum(each.claim.predicate in BOX_PREDICATES for each in taken) >= MOST_FROM_BOXES
    ):
        return False
    for earlier, _ in taken:
        if claim.object:
            if earlier.object and {earlier.subject, earlier.object} == {claim.subject, claim.object}:
                return False
            if earlier.value == "present" and earlier.subject in claim.nouns:
                return False
        elif claim.value == "present":
            if claim.subject in earlier.nouns:
                return False
        elif {claim.category, earlier.category} == {"scene", "room"}:
            return False
        elif claim.subject == earlier.subject and (claim.category == earlier.category or earlier.value == "present"):
            return False
        if claim.subject == earlier.subject and _repeats_action(claim, earlier):
            return False
    return True


def _repeats_action(a: Claim, b: Claim) -> bool:
    """As "the sitting man sitting on a bench" would."""
    return a.value == b.predicate.partition(" ")[0] or b.value == a.predicate.partition(" ")[0]
