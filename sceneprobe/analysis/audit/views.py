"""Describes each view without showing what is in it: by its shape, its size and its colors.

The descriptions are lists of tokens, such as "hue:3", which `blind.crossed_margins` combines with the statement's
words. If that predicts the labels, the view gives them away to a model that recognises nothing.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from math import log2

import numpy as np
import polars as pl
from PIL import Image

from sceneprobe.exams.edits import PAINTS
from sceneprobe.exams.statement import View
from sceneprobe.exams.views import apply_view, view_of
from sceneprobe.scenes.colors import color_shares
from sceneprobe.scenes.image_files.pixels import UnreadableImage, load_image

HUES = 8  # the number of bins for the hue in the middle of a view
HISTOGRAM_SIZE = (128, 128)  # A view is scaled to this size before its pixels are counted by color.


def shapes(rows: pl.DataFrame) -> pl.Series:
    """For each row, tokens for its view's aspect ratio and size, each rounded coarsely and finely."""
    crop = pl.col("view").struct.field("crop").list
    # A shrunk view's canvas is always the same, but the part of it that the photograph fills is not.
    shrunk = pl.col("view").struct.field("edits").str.extract_groups(r'"to":\[(\d+),(\d+)\]').struct
    width, height = (
        pl.coalesce(shrunk[axis].cast(pl.Int32), crop.get(2 + axis), name).log(2)
        for axis, name in enumerate(("width", "height"))
    )
    steps = [
        pl.format(f"{name}{fineness}:{{}}", (measure * fineness).round().cast(pl.Int32))
        for name, measure in (("shape", width - height), ("size", (width + height) / 2))
        for fineness in (1, 3)
    ]
    return rows.select(pl.concat_list(steps).list.drop_nulls()).to_series()


def color_marks(rows: pl.DataFrame) -> pl.DataFrame:
    """For each row, tokens for the color in the `middle` of its view and for its `histogram`. Null without an image."""
    by_image = rows.with_row_index("number").drop_nulls("image_path").partition_by("image_path")
    marks: list[tuple[list[str] | None, list[str] | None]] = [(None, None)] * len(rows)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(_marks_of_image, by_image):
            for place, middle, histogram in found:
                marks[place] = middle, histogram
    return pl.DataFrame(marks, dict.fromkeys(("middle", "histogram"), pl.List(pl.String)), orient="row")


def _marks_of_image(rows: pl.DataFrame) -> list[tuple[int, list[str], list[str]]]:
    """For the rows of one image file: each row's `number`, with its tokens for the middle and for the histogram."""
    try:
        image = load_image(rows["image_path"][0])

        @cache
        def measured(view: View | None, size: tuple[int, int] | None) -> tuple[list[str], dict[str, float]]:
            shown = apply_view(image, view, size)
            return _middle(shown), color_shares(np.asarray(shown.resize(HISTOGRAM_SIZE, Image.Resampling.NEAREST)))

        found = []
        for place, view, width, height, text in rows.select("number", "view", "width", "height", "text").iter_rows():
            middle, shares = measured(view_of(view), (width, height) if width and height else None)
            found.append((place, middle, _named_shares(text, shares)))
    except UnreadableImage:
        return []
    return found


def _middle(shown: Image.Image) -> list[str]:
    """The hue and the lightness of the mean color of the view's middle third."""
    middle = tuple(side * third / 3 for third in (1, 2) for side in shown.size)
    hue, saturation, value = np.asarray(shown.resize((1, 1), box=middle).convert("HSV")).ravel().tolist()  # type: ignore[arg-type]
    tint = f"hue:{round(hue * HUES / 256) % HUES}" if saturation > 50 and value > 50 else "no hue"
    return [tint, f"light:{value // 64}"]


def _named_shares(text: str, shares: dict[str, float]) -> list[str]:
    """Tokens for how much of the view has the first color that the text names, and how many paint colors cover more."""
    named = next((word for word in re.findall(r"[a-z]+", text.lower()) if word in shares), None)
    if named is None:
        return []
    share = shares[named]
    return [f"share:{round(log2(share + 1e-4))}", f"place:{sum(shares[other] > share for other in PAINTS)}"]
