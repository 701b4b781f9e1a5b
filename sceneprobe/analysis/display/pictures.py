"""Draws a statement's view for people to look at, optionally with outlines around the things that it is about."""

import base64
import io
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from PIL import Image, ImageDraw

from sceneprobe.exams.edits import DrawBox, Paste, Shrink
from sceneprobe.exams.views import UnreadableImage, apply_view, load_image, view_of

Row = dict[str, Any]
BOX_COLORS = ("#ffd60a", "#00e5ff", "#ff7ad9", "#9dff57")
# Matches an entity's key without the image's key before it, such as dog@10,20,100,80.
_BOXED_ENTITY = re.compile(r"(?P<name>.*)@[-\d,]+(#\d+)?", re.DOTALL)


class Outlined(NamedTuple):
    """The boxes that are drawn in one color, and the name of what they hold."""

    name: str
    color: str
    boxes: list[Sequence[int]]  # each is x, y, width and height


def picture(row: Row, boxes: bool = False) -> Image.Image:
    """The pixels that a model is shown for this row. With `boxes`, the things that it is about are outlined."""
    if row["image_path"] is None:
        raise UnreadableImage(f"{row['image']} has no image file. Import its data set with --images DIR.")
    image, view = load_image(row["image_path"]), view_of(row["view"])
    size = (row["width"], row["height"]) if row["width"] and row["height"] else image.size
    shown = apply_view(image, view, size)
    last = view.edits[-1] if view and view.edits else None
    if boxes and isinstance(last, Shrink):
        on_canvas = [each._replace(boxes=[last.moved(box) for box in each.boxes]) for each in outlined_in(row)]
        draw_outlines(shown, on_canvas, (0, 0, *shown.size), mirrored=bool(view and view.mirror))
    # Outline nothing on a collage, where the things have moved, or on a view that has drawn boxes already.
    elif boxes and not isinstance(last, Paste | DrawBox):
        x, y, width, height = (view and view.crop) or (0, 0, *size)
        left, top = max(x, 0), max(y, 0)
        window = left, top, min(x + width, size[0]) - left, min(y + height, size[1]) - top
        draw_outlines(shown, outlined_in(row), window, mirrored=bool(view and view.mirror))
    return shown


def outlined_in(row: Row) -> list[Outlined]:
    """The row's boxes, grouped by the name of the thing. Things that are counted together form one group."""
    boxes = row["boxes"] or []
    if not boxes:
        return []
    keys = (_BOXED_ENTITY.fullmatch(key.removeprefix(f"{row['image']}/")) for key in row.get("entity_keys") or ())
    names = [key["name"] for key in keys if key]
    if len(names) != len(boxes) or row["category"] in ("counting", "presence"):
        names = [row["concept"]] * len(boxes)
    return outlined(list(zip(names, boxes, strict=True)))


def outlined(things: Sequence[tuple[str, Sequence[int]]]) -> list[Outlined]:
    """Groups (name, box) pairs by name, and gives each name a color."""
    return [
        Outlined(name, BOX_COLORS[place % len(BOX_COLORS)], [box for other, box in things if other == name])
        for place, name in enumerate(dict.fromkeys(name for name, _ in things))
    ]


def draw_outlines(
    image: Image.Image, things: Sequence[Outlined], window: Sequence[int], mirrored: bool = False
) -> None:
    """Draws the outlines on `image`, which shows the rectangle `window` (x, y, width, height) of a photograph.

    The window and the boxes are in the pixels of the whole photograph.
    """
    pen, across, down = ImageDraw.Draw(image), image.width / window[2], image.height / window[3]
    # The stroke is proportional to the image, since a page scales every image to a few hundred pixels.
    stroke = max(2, round(max(image.size) / 90))
    edge = stroke + stroke // 2
    for thing in things:
        for x, y, width, height in thing.boxes:
            left = (window[0] + window[2] - x - width if mirrored else x - window[0]) * across
            top = (y - window[1]) * down
            right, bottom = left + width * across, top + height * down
            # An outline lies outside its box, so that it hides nothing of a small thing, but inside the picture.
            left, right = (max(edge, min(side, image.width - 1 - edge)) for side in (left, right))
            top, bottom = (max(edge, min(side, image.height - 1 - edge)) for side in (top, bottom))
            for color, reach in (("black", edge), (thing.color, stroke)):  # A black rim shows on light ground.
                pen.rectangle((left - reach, top - reach, right + reach, bottom + reach), outline=color, width=reach)


def data_address(image: Image.Image, longest_side: int) -> str:
    """A `data:` URL with a JPEG of the image, to embed in a page. It first shrinks `image` in place to
    `longest_side`.
    """
    image.thumbnail((longest_side, longest_side))
    encoded = io.BytesIO()
    image.save(encoded, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"
