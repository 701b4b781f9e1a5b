"""What a box says of a thing and the picture's frame: which half it is in, and how much it spans."""

from sceneprobe.generators.facts import Facts, Thing
from sceneprobe.scenes.geometry import SLIVER

SIDES, LEVELS = ("left half", "right half"), ("top half", "bottom half")
WIDTHS = ("less than half the width", "more than half the width")
HEIGHTS = ("less than half the height", "more than half the height")
OPPOSITE_FRAMING = {one: other for pair in (SIDES, LEVELS, WIDTHS, HEIGHTS) for one, other in (pair, pair[::-1])}
# Of the picture's width or height. In between, nobody could say without a ruler.
SHORT, LONG = 0.35, 0.65


def framings(facts: Facts, thing: Thing) -> list[str]:
    box, width, height = thing.box, facts.image.width, facts.image.height
    if not (box and width and height):
        return []
    found = [_half(box.x, box.w, width, SIDES), _span(box.w / width, WIDTHS), _span(box.h / height, HEIGHTS)]
    # The eye finds the middle of a picture less surely from top to bottom than from side to side.
    if abs(box.y + box.h / 2 - height / 2) >= height / 8:
        found.append(_half(box.y, box.h, height, LEVELS))
    return [framing for framing in found if framing]


def _half(start: int, length: int, whole: int, halves: tuple[str, str]) -> str | None:
    """The one that holds all but a sliver."""
    middle = whole / 2
    sliver = SLIVER * min(length, middle)
    return halves[0] if start + length - middle < sliver else halves[1] if middle - start < sliver else None


def _span(share: float, spans: tuple[str, str]) -> str | None:
    return spans[0] if share <= SHORT else spans[1] if share >= LONG else None
