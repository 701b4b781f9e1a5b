"""Orders the entities to ask about by how likely their answer is to complete a quartet.

"The jacket is red" enters an exam only with a twin: another image in which a jacket has a color that excludes red. So
it is best to ask about a jacket when a jacket of known color still lacks a twin. Next best is to ask about several
things of one name, if such things differ in color, so that their answers can be each other's twins.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sceneprobe.discovery.topics import Topic
from sceneprobe.generators.claims.claim import Referent
from sceneprobe.language.lexicon import Lexicon

# How many quartets one answer completes, if it differs from its twin's value: one if the twin's value is known, half if
# the twin must be asked about too, and next to none if there is no other thing of its name.
WITH_A_TWIN, WITH_ANOTHER_QUESTION, ALONE = 1, 1 / 2, 1 / 20
ANSWERABLE = (0.5, 0.8, 1)  # the chance of a usable answer, by `EntityGap.size`; small things are often a blur
USUALLY_ALIKE = 0.12  # the chance that two things differ on a topic if they rarely do, like giraffes in color
ANSWERS_WORTH_A_GUESS = 4  # the topic's `variety` is a prior that counts as much as this many known values
# After every BATCH things of one name, the worth of the rest is multiplied by NEXT_BATCH. That spreads the questions
# over many nouns.
BATCH, NEXT_BATCH = 10, 0.8


class EntityGap(NamedTuple):
    """An entity for which the graph has no answer on a topic. `image` and `entity` are keys."""

    image: str
    entity: str
    referent: Referent  # how a statement would name it
    place: tuple[int, int]  # its image's id and salt
    size: int  # 0 for small, 1 for medium and 2 for large in the picture
    worth: float = 0  # the quartets that its answer is expected to complete


def by_worth(
    gaps: Iterable[EntityGap], known: Mapping[Referent, Sequence[str]], topic: Topic, lexicon: Lexicon
) -> list[EntityGap]:
    """Set each gap's `worth`, and sort the best first.

    `known` has the values that statements could already give for each referent. Within one referent, the gaps that come
    first in `gaps` are the ones that are matched with its unpaired values.
    """
    groups: defaultdict[Referent, list[EntityGap]] = defaultdict(list)
    for gap in gaps:
        groups[gap.referent].append(gap)
    valued = []
    for referent, group in groups.items():
        values = Counter(known.get(referent, ()))
        variety, waiting = _variety(referent.noun, values, topic, lexicon), _unpaired(values, lexicon)
        for place, gap in enumerate(group):
            share = WITH_A_TWIN if place < waiting else WITH_ANOTHER_QUESTION if len(group) > 1 else ALONE
            worth = variety * share * ANSWERABLE[gap.size] * NEXT_BATCH ** (place // BATCH)
            valued.append(gap._replace(worth=worth))
    return sorted(valued, key=lambda each: -each.worth)


def _variety(noun: str, values: Counter[str], topic: Topic, lexicon: Lexicon) -> float:
    """Estimate the chance that two things of this name have values that exclude each other.

    It is how often two of the known `values` do so, smoothed towards a prior: the topic's `variety` if `Topic.differs`
    is true of the noun, or else `USUALLY_ALIKE`.
    """
    guess, count = topic.variety if topic.differs(noun, lexicon) else USUALLY_ALIKE, values.total()
    if count < 2:
        return guess
    differing = sum(values[a] * values[b] for a in values for b in values if lexicon.excludes(a, b))
    return (guess * ANSWERS_WORTH_A_GUESS + differing / count) / (ANSWERS_WORTH_A_GUESS + count - 1)


def _unpaired(values: Counter[str], lexicon: Lexicon) -> int:
    """How many of the known values have no twin, after pairing those that exclude each other, the commonest first."""
    left = Counter(values)
    while True:
        names = [name for name, count in left.most_common() if count]
        if not (pair := next(((a, b) for a in names for b in names if lexicon.excludes(a, b)), None)):
            return left.total()
        left.subtract(pair)
