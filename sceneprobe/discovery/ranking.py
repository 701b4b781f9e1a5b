"""How likely the answer about a thing is to complete a quartet.

An attribute enters an exam only beside a twin: another image in which a thing of the same name has a value that
excludes it. So it is best to ask about a thing whose twin is known and still unpaired. Next best is to ask about
several things of one name, if such things differ, so that their answers pair with each other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sceneprobe.discovery.topics import Topic
from sceneprobe.generators.claims.claim import Referent
from sceneprobe.language.lexicon import Lexicon

# The quartets that one answer completes, if it differs from its twin's: beside a known twin, where the twin must be
# asked about too, and where there is none to ask about.
WITH_A_TWIN, WITH_ANOTHER_QUESTION, ALONE = 1, 1 / 2, 1 / 20
ANSWERABLE = (0.5, 0.8, 1)  # by size: a small thing is more often a blur
USUALLY_ALIKE = 0.12  # the chance that two giraffes differ in color, or two windows in material
ANSWERS_WORTH_A_GUESS = 4  # so many known answers count as much as the topic's own figure
# Things of one name are asked about in batches, each worth less than the last, so that an exam gets many nouns.
BATCH, NEXT_BATCH = 10, 0.8


class EntityGap(NamedTuple):
    """A thing that can be asked about."""

    image: str
    entity: str
    referent: Referent  # how a statement would name it
    place: tuple[int, int]  # its image's id and salt
    size: int  # in the picture: 0, 1 or 2
    worth: float = 0  # the quartets that its answer is expected to complete


def by_worth(
    gaps: Iterable[EntityGap], known: Mapping[Referent, Sequence[str]], topic: Topic, lexicon: Lexicon
) -> list[EntityGap]:
    """The best first. Those of one name keep their order. `known` are the values that statements could give already."""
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
    """The chance that two things of this name have values that exclude each other."""
    guess, count = topic.variety if topic.differs(noun, lexicon) else USUALLY_ALIKE, values.total()
    if count < 2:
        return guess
    differing = sum(values[a] * values[b] for a in values for b in values if lexicon.excludes(a, b))
    return (guess * ANSWERS_WORTH_A_GUESS + differing / count) / (ANSWERS_WORTH_A_GUESS + count - 1)


def _unpaired(values: Counter[str], lexicon: Lexicon) -> int:
    """How many are left when each is paired with one that it excludes, the commonest first."""
    left = Counter(values)
    while True:
        names = [name for name, count in left.most_common() if count]
        if not (pair := next(((a, b) for a in names for b in names if lexicon.excludes(a, b)), None)):
            return left.total()
        left.subtract(pair)
