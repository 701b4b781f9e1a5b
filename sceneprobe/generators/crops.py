"""The clean exam's views: each image cut down to what its two statements are about."""

import msgspec

from sceneprobe.generators.claim import reflected
from sceneprobe.generators.facts import Facts, Thing
from sceneprobe.generators.framing import OPPOSITE_FRAMING
from sceneprobe.generators.quartet import Quartet, Side
from sceneprobe.generators.resampling import UNCHECKED
from sceneprobe.generators.witnesses import witness
from sceneprobe.language.categories import GLOBAL_CATEGORIES
from sceneprobe.scenes.geometry import Box, shared_area

MARGIN = 0.1
LEAST_MARGIN = 12  # pixels
# A model encodes each crop once, so one that is already in the exam is worth this much more area.
SHARED_SLACK = 1.6

WHOLE = "it speaks of the whole picture, which a crop does not show"
NO_BOX = "it has no box or image size to crop by"
CHANGED = "cropping changes what is true"


class Cropper:
    def __init__(self) -> None:
        self._crops: dict[Facts, list[Box]] = {}

    def crops(self, quartet: Quartet) -> list[Box] | str:
        """One for each side, which its true and its false statement share. Or the reason why there are none."""
        if quartet.claims[0].category in GLOBAL_CATEGORIES or quartet.claims[0].value in OPPOSITE_FRAMING:
            return WHOLE
        crops = []
        for side in quartet.sides:
            things = _subjects(side, quartet)
            boxes = [thing.box for thing in things if thing.box]
            width, height = side.facts.image.width, side.facts.image.height
            if not (boxes and len(boxes) == len(things) and width and height):
                return NO_BOX
            crop = self._shared(side.facts, _around(boxes, width, height))
            if not _still_holds(side, crop, quartet.fallback):
                return CHANGED
            crops.append(crop)
        return crops

    def _shared(self, facts: Facts, needed: Box) -> Box:
        area = needed.w * needed.h
        known = self._crops.setdefault(facts, [])
        for crop in known:
            if shared_area(crop, needed) == area and crop.w * crop.h <= SHARED_SLACK * area:
                return crop
        known.append(needed)
        return needed


def _subjects(side: Side, quartet: Quartet) -> list[Thing]:
    """The nouns of the false statement stay in view too, as does the namesake that "on the left" implies."""
    things = list(side.truth.things) if side.truth else []
    claim = side.false or quartet.claims[0]
    named = {thing.noun.name for thing in things} - {claim.subject if claim.side else ""}
    return things + [thing for noun in claim.nouns if noun not in named for thing in side.facts.named.get(noun, ())]


def _around(boxes: list[Box], width: int, height: int) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.x + box.w for box in boxes), max(box.y + box.h for box in boxes)
    across, down = (max(LEAST_MARGIN, round(MARGIN * length)) for length in (right - left, bottom - top))
    left, top = max(0, left - across), max(0, top - down)
    return Box(left, top, min(width, right + across) - left, min(height, bottom + down) - top)


def _still_holds(side: Side, crop: Box, by_absence: bool) -> bool:
    """The subjects are whole in the crop, so the true statement stays true; but their rivals may be cut."""
    if side.false is None or side.witness == UNCHECKED:
        return True
    false = (side.mirror and reflected(side.false, side.facts.lexicon)) or side.false
    return witness(_within(side.facts, crop), false, by_absence) is not None


def _within(facts: Facts, crop: Box) -> Facts:
    cropped = Facts(facts.image, facts.lexicon, facts.complete, facts.vocabulary)
    cropped.denied, cropped.surveyed = facts.denied, facts.surveyed
    kept: dict[Thing, Thing] = {}
    for things in facts.named.values():
        for thing in things:
            if thing.box is None or shared_area(thing.box, crop):
                kept[thing] = msgspec.structs.replace(thing, box=thing.box and _clipped(thing.box, crop))
                cropped.add(kept[thing])
    cropped.links = [
        msgspec.structs.replace(link, subject=kept[link.subject], object=kept[link.object])
        for link in facts.links
        if link.subject in kept and link.object in kept
    ]
    return cropped


def _clipped(box: Box, crop: Box) -> Box:
    left, top = max(box.x, crop.x), max(box.y, crop.y)
    return Box(left, top, min(box.x + box.w, crop.x + crop.w) - left, min(box.y + box.h, crop.y + crop.h) - top)
