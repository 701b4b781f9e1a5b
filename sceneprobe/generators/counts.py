"""What marks say about how many there are. Unless a noun is completely marked, they give only bounds."""

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.facts import Facts
from sceneprobe.scenes.geometry import Box, is_mostly_inside

LOWER_BOUNDS = (4, 6)


def count_bounds(facts: Facts, noun: str) -> tuple[int, int | None]:
    """The least and the most that the picture can hold, the second None where nothing bounds it."""
    things = facts.named.get(noun, [])
    meant = facts.could_be_meant(noun)
    open_ended = any(thing.plural for thing in meant)
    if noun in facts.complete:
        return sum(not thing.rejected for thing in things), None if open_ended else len(meant)
    distinct: list[Box] = []
    for box in sorted((thing.box for thing in things if thing.box and not thing.rejected), key=lambda b: b.w * b.h):
        if not any(is_mostly_inside(other, box) for other in distinct):
            distinct.append(box)
    word = facts.lexicon.noun(noun)
    # Annotators stop marking early in a herd, but where they marked one or two there are hardly ever many more.
    bounded = facts.surveyed and word.salient and not word.scattered and not open_ended and 0 < len(meant) <= 2
    return len(distinct), (2 * len(meant) + 1 if bounded else None)


def count_differs(facts: Facts, claim: Claim) -> bool:
    least, most = count_bounds(facts, claim.subject)
    number = int(claim.value)
    too_few = most is not None and most < number
    return {"exactly": too_few or least > number, "at least": too_few, "fewer than": least >= number}[claim.predicate]


def count_readings(facts: Facts, noun: str, unseen: int) -> list[tuple[str, int]]:
    """The true things to say. `unseen` of the marks are too small or too doubtful to be counted on."""
    least, most = count_bounds(facts, noun)
    if least == most:
        return [] if unseen else [("exactly", least)]
    at_least = [("at least", number) for number in LOWER_BOUNDS if least - unseen >= number]
    fewer_than = [("fewer than", number) for number in LOWER_BOUNDS if most and most < number and not unseen]
    return at_least[-1:] + fewer_than[:1]
