"""Draws the class sheet: a picture with a few crops of each class, beside the sentence that exams will use for it.

`import` writes it so that the user can see at a glance whether a class name was misunderstood.
"""

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps

from sceneprobe.exams.views import UnreadableImage, load_image
from sceneprobe.scenes.class_mapper import EXAMPLES, Example
from sceneprobe.scenes.imported_classes import ImportedClass
from sceneprobe.storage import replacing

# The sheet shows at most this many classes. If there are more, it prefers those that are kept out of exams, and then
# those whose meaning was guessed.
MOST_CLASSES = 60
TILE, GAP, TEXT_WIDTH, LINE_HEIGHT = 150, 10, 430, 22  # pixels
LETTERS_A_LINE = 44
PADDING = 0.35  # added on each side of a box, as a share of its longer side
LEAST_SIDE = 48  # pixels, of a crop
DOUBT_INK, BOX_INK = "#b3261e", "#ffd60a"


def write_class_sheet(
    classes: Sequence[ImportedClass], examples: Mapping[str, Sequence[Example]], images: Path, path: Path
) -> None:
    """Write the sheet as a PNG file. `examples` maps a class name to boxes in image files under the folder `images`."""
    if len(classes) > MOST_CLASSES:
        classes = sorted(classes, key=lambda each: (each.sentence is not None, not each.doubt))[:MOST_CLASSES]
    sheet = Image.new("RGB", (TEXT_WIDTH + EXAMPLES * (TILE + GAP), GAP + len(classes) * (TILE + GAP)), "white")
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(17)
    for row, each in enumerate(classes):
        top = GAP + row * (TILE + GAP)
        for number, (line, ink) in enumerate(_lines(each)[: TILE // LINE_HEIGHT]):
            pen.text((GAP, top + number * LINE_HEIGHT), line, ink, font)
        if not (own := examples.get(each.name, ())):
            pen.text((TEXT_WIDTH, top), "No photograph has this class.", "#555555", font)
        for column, example in enumerate(own):
            sheet.paste(_tile(example, images), (TEXT_WIDTH + column * (TILE + GAP), top))
    with replacing(path) as draft:
        sheet.save(draft, "PNG", compress_level=2)


def _lines(of_class: ImportedClass) -> list[tuple[str, str]]:
    """The lines of text for a class, each with its color: the name, the sentence, and the doubt.

    The doubt, if there is one, says why the class's meaning is a guess, or why it is kept out of exams.
    """
    name, sentence, doubt = of_class[:3]
    texts = [(name, "#555555"), (sentence or "Kept out of exams.", "black"), (doubt and f"? {doubt}", DOUBT_INK)]
    return [(line, ink) for text, ink in texts for line in textwrap.wrap(text, LETTERS_A_LINE)]


def _tile(example: Example, images: Path) -> Image.Image:
    """A square crop around the example's box, with the box outlined. Without a box, it is the whole photograph."""
    try:
        image = load_image(images / example.path)
    except UnreadableImage:
        return Image.new("RGB", (TILE, TILE), "#eeeeee")
    if not example.box or min(example.box[2:]) <= 0:
        return ImageOps.pad(image, (TILE, TILE), color="#eeeeee")
    # The box is given in shares of the image's size, since the file may be a scaled copy of the annotated image.
    x, y, w, h = (share * side for share, side in zip(example.box, (*image.size, *image.size), strict=True))
    side = max(LEAST_SIDE, max(w, h) * (1 + 2 * PADDING))
    left, top, scale = x + (w - side) / 2, y + (h - side) / 2, TILE / side
    extent = (left, top, left + side, top + side)
    # `transform` would alias if it shrank the image much, so `reduce` first shrinks it by a whole factor.
    factor = max(1, int(side / TILE))
    tile = image.reduce(factor).transform(
        (TILE, TILE),
        Image.Transform.EXTENT,
        [edge / factor for edge in extent],
        Image.Resampling.BICUBIC,
        fillcolor="#eeeeee",
    )
    corners = (x - left, y - top, x + w - left, y + h - top)
    ImageDraw.Draw(tile).rectangle([corner * scale for corner in corners], outline=BOX_INK, width=2)
    return tile
