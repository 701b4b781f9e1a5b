"""Which phrases of context may join a statement."""

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Facts
from sceneprobe.generators.framing import HEIGHTS, LEVELS, SIDES, WIDTHS
from sceneprobe.generators.hops import Hop
from sceneprobe.scenes.deriving import BOX_PREDICATES

# There is no end of phrases derived from boxes, and a statement made of them reads like a puzzle.
MOST_FROM_BOXES = 2
AXES = {
    **dict.fromkeys(("left", "right", *SIDES), "across"),
    **dict.fromkeys(("above", "below", *LEVELS), "down"),
    **dict.fromkeys(("larger", "smaller", *WIDTHS, *HEIGHTS), "size"),
}


class Focus:
    """What context must keep clear of, so as neither to repeat the focus nor to give it away."""

    def __init__(self, claims: tuple[Claim, ...], facts: Facts, mirrored: bool) -> None:
        self.lexicon = facts.lexicon
        self.claim = claim = claims[0]
        first, last = set(claims[0].nouns), set(claims[-1].nouns)
        joins = claim.category not in ("presence", "counting") and claim.subject != claim.object
        self.anchors = [noun for noun in claim.nouns if noun in last] if joins else []  # context may hang on these
        self.nouns = first | last
        self.unspoken = self.nouns.difference(self.anchors)
        self.categories = {claim.category, "scene", "room"} if claim.category in ("scene", "room") else set()
        geometries = (each.value or self.lexicon.predicate(each.predicate).geometry or "" for each in claims)
        self.axes = {AXES[geometry] for geometry in geometries if geometry in AXES} | (
            {"across"} if mirrored else set()
        )
        self.groups = {self._group(each) for each in claims} - {None}
        self.values = {each.value for each in claims}

    def allows(self, hop: Hop) -> bool:
        claim = hop.claim
        if not claim.subject:
            return claim.category not in self.categories and (bool(self.nouns) or claim.category != self.claim.category)
        if claim.subject in self.unspoken or claim.object in self.unspoken:
            return False
        if claim.object:
            if claim.subject in self.nouns and claim.object in self.nouns:
                return False
            if AXES.get(self.lexicon.predicate(claim.predicate).geometry or "") in self.axes:
                return False
        if claim.subject not in self.nouns:
            return True
        return (
            claim.category != "presence"
            and claim.value not in self.values - {""}
            and self._group(claim) not in self.groups
        )

    def _group(self, claim: Claim) -> str | None:
        value = claim.value or self.lexicon.predicate(claim.predicate).posture
        return self.lexicon.value(value).group if value else None


def adds_to(taken: list[Hop], hop: Hop) -> bool:
    from_boxes = [each for each in (*taken, hop) if each.claim.predicate in BOX_PREDICATES]
    return len(from_boxes) <= MOST_FROM_BOXES and not any(_overlap(hop.claim, each.claim) for each in taken)


def _overlap(a: Claim, b: Claim) -> bool:
    """Whether one says or implies part of what the other does."""
    if a.category == "presence" or b.category == "presence":
        return not set(a.nouns).isdisjoint(b.nouns)
    if a.object and b.object:
        return {a.subject, a.object} == {b.subject, b.object}
    if a.subject != b.subject:
        return False
    if a.object or b.object:
        # "The sitting man sitting on a bench."
        return a.value == b.predicate.partition(" ")[0] or b.value == a.predicate.partition(" ")[0]
    return a.category == b.category or {a.category, b.category} == {"scene", "room"}
