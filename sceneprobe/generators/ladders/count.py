"""The ladder `count`: more and more copies of a thing among look-alikes, pasted on a plain canvas.

The *target* is the thing that is counted. A level is its number of copies in one view, and the twin has about a tenth
more or fewer. Both views fill the same places with things of the same areas, and differ only in which places hold the
target.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, sqrt

import numpy as np

from sceneprobe.exams.edits import Copy, Paste
from sceneprobe.exams.ladders import COUNT, LADDERS
from sceneprobe.generators.claims import claim
from sceneprobe.generators.claims.claim import Claim, Triplet, Verdict
from sceneprobe.generators.claims.wording import templates_of, verbs
from sceneprobe.generators.ladders.cut_outs import CountedThing
from sceneprobe.generators.ladders.rung import EditedView, Rung, judged_rung
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.language.inflection import number_word
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import phrase_key

CANVAS = 768  # the side of the canvas in pixels. At the last level a copy is then still about 30 pixels long.
TWIN_APART = 0.1  # the difference between the two views' counts, as a share of the level
# The range of the number of look-alikes for each target, in the view with more targets. With a fixed number, it would
# be enough to see which of the two there are more of.
LOOK_ALIKES = (0.4, 0.9)
CLUTTER = 32  # That number is multiplied by 1 + level / CLUTTER, since a strong model can count a sparse canvas.
# The copies' squares cover about this share of the canvas, and less where there are under `FEWEST` of them.
FILLED, FEWEST = 0.34, 10
SIDES = (0.83, 1.17)  # the range of a copy's side, as a share of the mean
GAP = 4  # the least distance in pixels between two copies, and from a copy to the canvas's edge
PLACES_TRIED = 40  # the number of random places that a copy tries before it is made a pixel smaller


class Collage(EditedView):
    """A canvas with copies of the `things`. Nothing else of the photograph is on it."""

    def __init__(self, scene: SceneGraph, things: Sequence[CountedThing], copies: Sequence[Copy]) -> None:
        super().__init__(scene)
        self.things = things
        self.counts = Counter(things[each.cut_out].name for each in copies)
        self.edits = (Paste(tuple(each.cut_out for each in things), tuple(copies), CANVAS),)


class PastedCount(Claim, frozen=True):
    """ "There are exactly seven red objects", said of a collage."""

    color: str  # the color of the copies' paint, or "" if they have none
    noun: str
    number: int
    cut_from: str  # the noun of the thing in the photograph

    @property
    def nouns(self) -> tuple[str, ...]:
        return (self.cut_from,)

    def verdict(self, view: SceneView, *entities: SceneEntity) -> Verdict:
        assert isinstance(view, Collage)
        holds = view.counts[self.color, self.noun] == self.number
        return Verdict(holds, "" if holds else claim.COUNT, (view.things[0].entity,))

    def triplet(self, names: Sequence[str] = ()) -> Triplet:
        return f"{self.color} {self.noun}".lstrip(), "count exactly", str(self.number)

    def key(self, view: SceneView, entities: Sequence[SceneEntity]) -> str:
        """A key that is the same at all levels. The number is certain, so a rejection must be about the cut-out."""
        return phrase_key(f"{view.scene.image.key}: {self.cut_from}", "is", "counted in pasted copies")

    def words(self, lexicon: Lexicon) -> tuple[list[str], dict[str, str]]:
        nouns = f"{self.color} {lexicon.noun(self.noun).plural}".lstrip()
        words = {"predicate": "exactly", "number": number_word(self.number), "nouns": nouns}
        return templates_of("counting"), verbs(True) | words


def count_rungs(scene: SceneGraph, things: tuple[CountedThing, CountedThing], seed: int) -> Iterator[Rung]:
    """A rung for every level, from one photograph. `things` are the target, which is counted, and its look-alike."""
    levels, target = LADDERS[COUNT].levels, things[0]
    for level in levels:
        draw = stable_random(seed, target.entity.key, level)
        apart = max(1, round(TWIN_APART * level))
        twins = [each for each in (level - apart, level + apart) if levels[0] <= each <= levels[-1]]
        numbers = level, twins[draw % len(twins)]
        for_each_target = _between(*LOOK_ALIKES, draw, "look-alikes") * (1 + level / CLUTTER)
        total = max(numbers) + ceil(max(numbers) * for_each_target)
        places = _places(total, draw)
        views = [Collage(scene, things, _copies(things, number, places, draw)) for number in numbers]
        claims = [PastedCount("counting", *target.name, number, target.entity.name) for number in numbers]
        if rung := judged_rung(level, claims, views):
            masks = tuple(dict.fromkeys(each.mask_key for each in things))
            yield rung._replace(quartet=rung.quartet._replace(number=stable_random(seed, *masks)), masks=masks)


def _places(count: int, draw: int) -> list[tuple[int, int, int]]:
    """The x, y and side of `count` squares that are scattered over the canvas without touching.

    They stand in no rows, along which a reader could count. The largest are placed first, while there is most room.
    """
    random = np.random.RandomState(draw % 2**32)  # numpy promises never to change its numbers
    mean = CANVAS * sqrt(FILLED / max(count, FEWEST))
    places = np.empty((0, 3), int)
    for side in sorted((mean * random.uniform(*SIDES, count)).astype(int).tolist(), reverse=True):
        while not len(free := _free_corners(side, places, random)):
            side -= 1  # Earlier squares can leave no gap that is wide enough.
        places = np.vstack([places, (*free[0], side)])
    return [(x, y, side) for x, y, side in places.tolist()]


def _free_corners(side: int, places: np.ndarray, random: np.random.RandomState) -> np.ndarray:
    """Those of some random corners at which a square of this side keeps clear of all the `places`."""
    corners = random.randint(GAP, CANVAS - GAP - side, (PLACES_TRIED, 1, 2))
    is_clear = (corners >= places[:, :2] + places[:, 2:] + GAP) | (corners + side + GAP <= places[:, :2])
    return corners[(is_clear[..., 0] | is_clear[..., 1]).all(axis=1), 0]


def _copies(things: Sequence[CountedThing], targets: int, places: list[tuple[int, int, int]], draw: int) -> list[Copy]:
    """Fills the `places`: a number of them, `targets`, with the first of the `things`, and the rest with the second."""
    of_targets = set(sorted(places, key=lambda place: stable_random(draw, targets, place))[:targets])
    thinnest = min(each.solidity for each in things)
    copies = []
    for place in places:
        x, y, room = place
        number = 0 if place in of_targets else 1
        side = round(room * thinnest / things[number].solidity)  # so that both things cover the same area here
        inset = (room - side) // 2
        copies.append(Copy(number, x + inset, y + inset, side, bool(stable_random(draw, place, "mirrored") % 2)))
    return copies


def _between(low: float, high: float, *parts: object) -> float:
    """A random number that depends on the `parts` alone."""
    return low + (high - low) * stable_random(*parts) / 2**64
