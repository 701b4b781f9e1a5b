"""The true phrases that surround a focus, in the order in which a complexity exam adds them."""

import random

from sceneprobe.generators.blocks import Block
from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Fact, Facts, Link
from sceneprobe.generators.focus import Focus, adds_to
from sceneprobe.generators.hops import Context, Hop, hops_of
from sceneprobe.generators.options import Options
from sceneprobe.generators.quartet import Quartet, Side
from sceneprobe.generators.subgraphs import Subgraph, grow
from sceneprobe.graphdb.graph import Graph
from sceneprobe.language.categories import GLOBAL_CATEGORIES


class Contexts:
    def __init__(self, graph: Graph, block: Block, options: Options) -> None:
        self.graph = graph
        self.block = block
        self.options = options
        self.length = max(options.hops) - 1
        self._hops: dict[tuple[object, ...], dict[Hop, Fact | Link]] = {}

    def of(self, quartets: list[Quartet]) -> list[list[Context]]:
        """For each quartet, the context of each side."""
        if not self.length:
            return [[[] for _ in quartet.sides] for quartet in quartets]
        if self.options.context == "own":
            return self._own(quartets)
        return [self._shared(each) if self.options.context == "shared" else self._scattered(each) for each in quartets]

    def _allowed(self, quartet: Quartet) -> tuple[Focus, list[dict[Hop, Fact | Link]]]:
        focus = Focus(quartet.claims, quartet.sides[0].facts, quartet.sides[-1].mirror)
        return focus, [self._hops_of(side, quartet.claims[0]) for side in quartet.sides]

    def _hops_of(self, side: Side, claim: Claim) -> dict[Hop, Fact | Link]:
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
            key=lambda hop: (not hop.claim.object and hop.claim.value == "present", sides[0][hop].origin == "derived")
        )
        taken: list[Hop] = []
        spoken = set(focus.anchors)
        while len(taken) < self.length and (waiting := [hop for hop in waiting if adds_to(taken, hop)]):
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
                if len(taken) < self.length and focus.allows(hop) and adds_to(taken, hop):
                    taken.append(hop)
            contexts.append([(hop, hops[hop]) for hop in taken])
        return contexts

    def _own(self, quartets: list[Quartet]) -> list[list[Context]]:
        """A connected subgraph of each image's own graph. An image and its mirror share theirs."""
        subgraphs: list[dict[Facts, Subgraph]] = []
        for quartet in quartets:
            if quartet.claims[0].category in GLOBAL_CATEGORIES:
                subgraphs.append({})
                continue
            focus, sides = self._allowed(quartet)
            images = {side.facts: (side, hops) for side, hops in zip(quartet.sides, sides, strict=True)}
            subgraphs.append({facts: Subgraph(*each, focus, quartet.number) for facts, each in images.items()})
        grow(self.graph, self.block, [subgraph for each in subgraphs for subgraph in each.values()], self.length)
        return [
            [each[side.facts].taken if each else [] for side in quartet.sides]
            for quartet, each in zip(quartets, subgraphs, strict=True)
        ]
