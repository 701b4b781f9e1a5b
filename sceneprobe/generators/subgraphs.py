"""Connected subgraphs around a focus, which Cypher draws a hop at a time."""

from collections.abc import Iterator

from sceneprobe.generators.blocks import Block
from sceneprobe.generators.facts import Fact, Link, Thing
from sceneprobe.generators.focus import Focus, adds_to
from sceneprobe.generators.hops import Context, Hop
from sceneprobe.generators.quartet import Side
from sceneprobe.graphdb.graph import Graph
from sceneprobe.scenes.tables import SLOTS


class Subgraph:
    def __init__(self, side: Side, hops: dict[Hop, Fact | Link], focus: Focus, noise: int) -> None:
        self.salt = side.facts.image.salt
        self.hops = hops
        self.focus = focus
        self.noise = noise
        things = side.truth.things if side.truth else ()
        self.things: dict[str, Thing] = {thing.noun.name: thing for thing in things if thing.noun.name in focus.anchors}
        self.taken: Context = []

    def sayable(self) -> dict[int, Hop]:
        """By slot. Sending a parameter costs more than a query's work on it, so nothing out of reach is listed."""
        spoken, taken = self.things, [hop for hop, _ in self.taken]
        return {
            fact.id % SLOTS: hop
            for hop, fact in self.hops.items()
            if (hop.claim.subject in spoken or hop.claim.object in spoken)
            and fact.category != "presence"
            and self.focus.allows(hop)
            and (not taken or adds_to(taken, hop))
        }

    def take(self, hop: Hop) -> None:
        fact = self.hops[hop]
        self.taken.append((hop, fact))
        if isinstance(fact, Link):
            self.things |= {thing.noun.name: thing for thing in (fact.subject, fact.object)}


def grow(graph: Graph, block: Block, subgraphs: list[Subgraph], hops: int) -> None:
    """By `hops` phrases each, or as far as each can."""
    for low, high in block.pages:
        growing = [subgraph for subgraph in subgraphs if subgraph.things and low <= subgraph.salt < high]
        for _ in range(hops):
            growing = list(_grown(graph, growing, low, high))


def _grown(graph: Graph, subgraphs: list[Subgraph], low: int, high: int) -> Iterator[Subgraph]:
    sayable = [subgraph.sayable() for subgraph in subgraphs]
    draws = [
        {
            "draw": number,
            "noise": (subgraph.noise + subgraph.salt * (1 + len(subgraph.taken))) % (1 << 31),
            "entities": [thing.id for thing in subgraph.things.values()],
            "sayable": list(sayable[number]),
        }
        for number, subgraph in enumerate(subgraphs)
        if sayable[number]
    ]
    if draws:
        for number, slot in graph.read("exams/next_hop", low=low, high=high, draws=draws).iter_rows():
            subgraphs[number].take(sayable[number][slot])
            yield subgraphs[number]
