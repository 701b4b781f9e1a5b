"""Says a deciding claim (the focus) and the true claims around it as one English sentence.

Connected claims form a tree, which is said from one of its things, the root: "A person wearing a red jacket is holding
a wooden racket". The root, the order of its branches and every article are chosen without regard to which claim is the
focus. Claims that are not connected get clauses of their own, joined by "and". A claim's *place* is its index in the
list of claims, so the focus has place 0.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sceneprobe.generators.claims.claim import Claim, Edge
from sceneprobe.generators.claims.relation import CONVERSES, SYMMETRIC
from sceneprobe.generators.claims.wording import WORDINGS, clause, relation_templates, some, value_words, verbs
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.language.lexicon import Lexicon

MAIN, ADJECTIVE, MODIFIER = "main edge", "adjective", "modifier"
PLACES = ("start", "middle", "end")
MOST_ADJECTIVES = 3
DEEPEST = 3  # the most relations in a row, from the root outwards


class Words(NamedTuple):
    """A piece of a sentence, with its grammatical `role`."""

    text: str
    phrase: int | None = None  # the place of the claim that these words state, if they state one
    role: str = MAIN


class Sentence(NamedTuple):
    text: str
    order: tuple[int, ...]  # the claims' places, in the order in which they are said
    role: str  # the grammatical role of the focus's words
    place: str  # the third of the text that holds the focus's words
    wording: str | None = None


class Unsayable(Exception):
    """No natural sentence says this tree from this root."""


def compose(lexicon: Lexicon, claims: Sequence[Claim], draw: int, postposed: bool = False) -> Sentence | None:
    """The sentence for these claims, of which the first is the focus, or None if no natural sentence says them.

    If `postposed`, the focus's value must come after its noun: "the lamp is on". `draw` is any number, and decides
    between ways of saying the same.
    """
    if len(claims) == 1:
        text, wording = clause(claims[0], lexicon, draw)
        return Sentence(_finished(text), (0,), MAIN, "middle", wording)
    clauses = []
    for component in _components(claims):
        if claims[component[0]].edge is None:
            clauses.append([Words(clause(claims[component[0]], lexicon, 0)[0], component[0])])
        elif said := Tree(lexicon, claims, component, draw, postposed).said():
            clauses.append(said)
        else:
            return None
    # The focus's clause takes any place, and the others keep their order.
    clauses.insert(draw // 7 % len(clauses), clauses.pop(0))
    words: list[Words] = []
    for number, said in enumerate(clauses):
        if number:
            words[-1] = words[-1]._replace(text=f"{words[-1].text},")
        words += [Words("and")] * (0 < number == len(clauses) - 1) + said
    text = " ".join(each.text for each in words)
    place = next(number for number, each in enumerate(words) if each.phrase == 0)
    middle = sum(len(each.text) + 1 for each in words[:place]) + len(words[place].text) / 2
    order = tuple(each.phrase for each in words if each.phrase is not None)
    return Sentence(_finished(text), order, words[place].role, PLACES[int(3 * middle / len(text))])


def _finished(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."


def _components(claims: Sequence[Claim]) -> list[list[int]]:
    """The places of the claims, in groups that are connected by shared nouns. The focus's group is first."""
    components: list[tuple[set[str], list[int]]] = []
    for number, claim in enumerate(claims):
        nouns = set(claim.nouns) if claim.edge else set()
        joined = [each for each in components if each[0] & nouns]
        components = [each for each in components if each not in joined]
        components.append(
            (nouns.union(*(each[0] for each in joined)), sorted([number, *(n for e in joined for n in e[1])]))
        )
    return sorted(places for _, places in components)


class Tree:
    """Says one connected group of claims, those at `places`, as a clause.

    Only the root may have several relations, since a reader could not tell which noun a second modifier belongs to.
    """

    def __init__(
        self, lexicon: Lexicon, claims: Sequence[Claim], places: list[int], draw: int, postposed: bool
    ) -> None:
        self.lexicon = lexicon
        self.draw = draw
        self.postposed = postposed
        self.edges: dict[int, Edge] = {place: edge for place in places if (edge := claims[place].edge)}
        self.things = list(dict.fromkeys(noun for place in places for noun in claims[place].nouns))

    def said(self) -> list[Words] | None:
        """The clause from the root that needs the fewest reversed relations, or None if no root gives a natural one."""
        if sum(bool(edge.predicate) for edge in self.edges.values()) != len(self.things) - 1:
            return None
        found = []
        for root in self.things:
            try:
                words = self._clause(root)
            except Unsayable:
                continue
            found.append((sum(each.text.endswith(" it") for each in words), stable_random(self.draw, root), words))
        return min(found)[2] if found else None

    def _clause(self, root: str) -> list[Words]:
        adjectives, predicative = self._values(root)
        branches = sorted(
            self._relations(root), key=lambda each: (self._is_deep(*each), stable_random(self.draw, each[1]))
        )
        if sum(self._is_deep(*each) for each in branches) > 1:
            raise Unsayable
        may_follow = bool(branches) and not self._is_deep(*branches[0])
        # What is left to say of the root after its noun: a relation, or else one of its values.
        if (
            adjectives
            and not predicative
            and (not branches or (may_follow and len(branches) == 1 and self.draw % 3 == 0))
        ):
            predicative = [adjectives.pop(self.draw // 3 % len(adjectives))]
        words = self._noun_phrase(root, adjectives, is_definite=len(self.things) == 1)
        if may_follow and len(branches) + len(predicative) > 1:
            words += self._branch(root, *branches.pop(0), MODIFIER, 1)
        said = [self._predicative(root, place, MAIN) for place in predicative]
        said += [self._branch(root, *each, MAIN, 1) for each in branches]
        if len(said) > 3:
            raise Unsayable
        for number, predicate in enumerate(said):
            words += [Words("and")] * bool(number) + predicate
        return words

    def _branch(self, host: str, place: int, thing: str, role: str, depth: int) -> list[Words]:
        """Says the relation at `place` about `host`, followed by everything that is said of its other `thing`."""
        edge, verb = self.edges[place], self._verbs(host)
        predicate = edge.predicate
        if edge.subject != host and predicate not in SYMMETRIC:
            if predicate not in CONVERSES:
                return self._turned(host, place, thing, role)
            predicate = CONVERSES[predicate]
        if role == MAIN:
            joint = relation_templates(predicate)[0].format_map(
                verb | {"subject": "", "predicate": predicate, "object": ""}
            )
        elif depth == 1 or predicate == "has":
            joint = WORDINGS["modifiers"].get(predicate, predicate)
        else:
            # "A man near a dog wearing a hat" could be read two ways. "Near a dog that is wearing" can't.
            joint = f"{self._that(host)} {verb['is']} {WORDINGS['modifiers'].get(predicate, predicate)}"
        adjectives, predicative = self._values(thing)
        onward = self._relations(thing, place)
        if len(onward) + len(predicative) > (depth < DEEPEST):
            raise Unsayable
        words = [Words(joint.strip(), place, role), *self._noun_phrase(thing, adjectives)]
        if predicative:
            return [*words, Words(self._that(thing)), *self._predicative(thing, predicative[0], MODIFIER)]
        return words + self._branch(thing, *onward[0], MODIFIER, depth + 1) if onward else words

    def _turned(self, host: str, place: int, thing: str, role: str) -> list[Words]:
        """Says a relation from its object's side: "a table with a cup on it"."""
        predicate, noun = self.edges[place].predicate, self.lexicon.noun(host)
        is_it = noun.kind != "person" and noun.number != "pair"
        if self._is_deep(place, thing) or not is_it or not self.lexicon.predicate(predicate).spatial:
            raise Unsayable
        joint = self._verbs(host)["has"] if role == MAIN else "with"
        return [Words(joint), *self._noun_phrase(thing, self._values(thing)[0]), Words(f"{predicate} it", place, role)]

    def _noun_phrase(self, noun: str, adjectives: list[int], is_definite: bool = False) -> list[Words]:
        if len(adjectives) > MOST_ADJECTIVES:
            raise Unsayable
        values = sorted(
            ((self.lexicon.value(self.edges[each].object), each) for each in adjectives),
            key=lambda each: (each[0].order, each[0].group or ""),
        )
        words = [*(Words(value.adjective or value.name, place, ADJECTIVE) for value, place in values), Words(noun)]
        bare = " ".join(each.text for each in words)
        if is_definite or noun in WORDINGS["nouns"]["always_definite"]:
            return [Words("the"), *words]
        article = some(noun, self.lexicon, bare.removesuffix(noun).strip()).removesuffix(bare).strip()
        return [Words(article), *words] if article else words

    def _predicative(self, noun: str, place: int, role: str) -> list[Words]:
        value = self.edges[place].object
        made_of = " made of" * (self.lexicon.value(value).category == "material")
        return [Words(self._verbs(noun)["is"] + made_of), Words(value_words(noun, value, self.lexicon), place, role)]

    def _values(self, noun: str) -> tuple[list[int], list[int]]:
        """The places of the noun's values: those that can stand before it as adjectives, and those that must follow."""
        adjectives: list[int] = []
        predicative: list[int] = []
        for place, edge in self.edges.items():
            if edge.subject == noun and not edge.predicate:
                follows = must_follow(noun, edge.object, self.lexicon) or (self.postposed and place == 0)
                (predicative if follows else adjectives).append(place)
        for places in (adjectives, predicative):
            places.sort(key=lambda place: self.lexicon.value(self.edges[place].object).group or "")
        return adjectives, predicative

    def _relations(self, noun: str, besides: int | None = None) -> list[tuple[int, str]]:
        """The place of each relation of this noun, but for `besides`, with the noun at its other end."""
        return [
            (place, edge.object if edge.subject == noun else edge.subject)
            for place, edge in self.edges.items()
            if edge.predicate and place != besides and noun in (edge.subject, edge.object)
        ]

    def _is_deep(self, place: int, thing: str) -> bool:
        """Whether more follows after `thing`, which the relation at `place` leads to."""
        return bool(self._relations(thing, place) or self._values(thing)[1])

    def _that(self, noun: str) -> str:
        return "who" if self.lexicon.noun(noun).kind == "person" else "that"

    def _verbs(self, noun: str) -> dict[str, str]:
        return verbs(self.lexicon.noun(noun).number == "pair")


def must_follow(noun: str, name: str, lexicon: Lexicon) -> bool:
    """Whether the value `name` can't be an adjective of this noun.

    There is a "parked car", but no "on lamp" or "orange orange juice", and hardly a "sitting person".
    """
    value = lexicon.value(name)
    if not value.adjective or value.adjective == noun.partition(" ")[0]:
        return True
    return value.category == "activity" and lexicon.noun(noun).kind in ("person", "animal")
