"""The candidates for negatives, as Cypher draws them: claims that differ from a given one in one element."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import permutations

from sceneprobe.generators.blocks import Block, words_by_dataset
from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.framing import OPPOSITE_FRAMING
from sceneprobe.graphdb.graph import Graph
from sceneprobe.language.lexicon import Lexicon

# A hypernym of more nouns than this says little about any two of them.
BROADEST_KIND = 60
OTHER_BOUND = {"at least": "fewer than", "fewer than": "at least"}
COUNT_STEPS = (1, -1, 2, -2, 3, -3)


class Candidates:
    """A twin must be true of another image, so only what the block's images have is worth trying."""

    def __init__(self, graph: Graph, block: Block, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.options: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
        for *frame, options in block.read(graph, "other_values").iter_rows():
            self.options[tuple(frame)].update(options, filter(None, map(lexicon.implied_value, options)))
        for *frame, options in block.read(graph, "other_relations").iter_rows():
            self.options[tuple(frame)].update(options)
        of_images = block.read(graph, "other_globals").rows()
        for _, category, _, options in of_images:
            self.options["", category].update(options)
        self.vocabulary = words_by_dataset(
            [(name, words) for name, kind, imported, words in of_images if imported and kind == "presence"]
        )
        self.nearness: Counter[tuple[str, str]] = Counter()
        for _, nouns in graph.read("exams/near_nouns", nouns=sorted(self.options["", "presence"])).iter_rows():
            if len(nouns) <= BROADEST_KIND:
                self.nearness.update(permutations(nouns, 2))

    def of(self, claim: Claim) -> Iterator[Claim]:
        """Those that keep the claim's nouns, or, for presence, that are all about the other noun."""
        category, subject, predicate, target, value, side = claim
        if category == "presence":
            return (Claim(category, noun, predicate, "", value) for noun in self.options["", category] - {subject})
        if category == "counting":
            if predicate in OTHER_BOUND:
                return iter([claim._replace(predicate=OTHER_BOUND[predicate])])
            return (claim._replace(value=str(int(value) + step)) for step in COUNT_STEPS)
        if value in OPPOSITE_FRAMING:
            return iter([claim._replace(value=OPPOSITE_FRAMING[value])])
        if not value:
            others = {*self.options.get(("predicate", subject, target), ()), self.lexicon.predicate(predicate).opposite}
            return (
                Claim(category, subject, other, target, "", side) for other in others if other and other != predicate
            )
        frame = (target, self.lexicon.value(value).category) if target else (subject, category)
        values = self.options.get(frame, ())
        return (Claim(category, subject, predicate, target, other, side) for other in values if other != value)

    def with_another_noun(self, claim: Claim, facts: Facts | None) -> list[Claim]:
        """For a relation, those with another subject or object: one that is in the image, if `facts` are given."""
        category, subject, predicate, target, value, side = claim
        if value or side:
            return []
        subjects = self.options.get(("subject", predicate, target), set()) - {subject, target}
        objects = self.options.get(("object", subject, predicate), set()) - {subject, target}
        if facts:
            subjects, objects = subjects & facts.named.keys(), objects & facts.named.keys()
        return [Claim(category, other, predicate, target) for other in sorted(subjects)] + [
            Claim(category, subject, predicate, other) for other in sorted(objects)
        ]
