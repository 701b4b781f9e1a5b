"""Measures the colors of images and of the masks in them.

`import` and `segment` store these measurements in the graph, so that `build` can decide what may be repainted without
opening any image.
"""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.colors import color_shares, possible_color_shares, skin_share
from sceneprobe.scenes.image_files.pixels import UnreadableImage, load_image
from sceneprobe.scenes.masks import mask_pixels

REDUCED_SIDE = 240  # An image is scaled down until its longer side is one to two times this many pixels.
THREADS = min(8, cpu_count() or 1)


class MaskColors(NamedTuple):
    """The colors inside one mask. Both fields are None if the mask covers no pixel of the scaled-down image."""

    colors: str | None  # JSON: each color word's share of the mask
    skin: float | None  # the share of the mask that has the color of skin


def find_colors(path: Path, masks: Sequence[str | None]) -> tuple[str, list[MaskColors]]:
    """Returns, as JSON, the share of the image that might be called each color, and then the colors of each mask."""
    picture = load_image(path, reduced_to=REDUCED_SIDE)
    pixels = np.asarray(picture)

    def colors_in(mask: str | None) -> MaskColors:
        inside = pixels[np.asarray(mask_pixels(mask, picture.size)) > 0] if mask else pixels[:0]
        if not len(inside):
            return MaskColors(None, None)
        return MaskColors(_as_json(color_shares(inside), 3), round(skin_share(inside), 3))

    return _as_json(possible_color_shares(pixels), 4), [colors_in(mask) for mask in masks]


def can_use_colors(entities: pl.DataFrame, colored: pl.Series, lexicon: Lexicon) -> pl.Expr:
    """Selects the entities whose colors an exam can use: those that may be repainted, and those in `colored`.

    `colored` holds the ids of the entities that have an annotated color.
    """
    repaintable = [name for name in entities["name"].unique() if lexicon.noun(name).any_color]
    return pl.col("name").is_in(repaintable) | pl.col("id").is_in(colored.implode())


def with_colors(
    tables: dict[str, pl.DataFrame], folder: Path, lexicon: Lexicon, notes: Counter[str]
) -> dict[str, pl.DataFrame]:
    """Adds the measured colors to a batch's tables, for the masks that `can_use_colors` selects and their images."""
    images, entities = tables["images"], tables["entities"]
    masked = entities.filter(pl.col("mask").is_not_null())
    if masked.is_empty():
        return tables
    masked = masked.filter(can_use_colors(masked, tables["attributes"].filter(category="color")["subject"], lexicon))
    wanted = masked.group_by("image").agg("id", "mask").join(images.drop_nulls("digest")["image", "path"], on="image")

    def found_in(path: str, masks: list[str]) -> tuple[str, list[MaskColors]] | None:
        try:
            return find_colors(folder / path, masks)
        except UnreadableImage:
            return None

    of_images, of_entities = [], []
    with ThreadPoolExecutor(THREADS) as pool:
        results = pool.map(found_in, wanted["path"], wanted["mask"].to_list())
        for (image, ids), found in zip(wanted["image", "id"].iter_rows(), results, strict=True):
            if found is None:
                notes["skipped the colors of photographs that can't be read (their masks stay)"] += 1
                continue
            of_images.append((image, found[0]))
            of_entities += [(id, *colors) for id, colors in zip(ids, found[1], strict=True)]
    image_colors = pl.DataFrame(of_images, {"image": pl.Int64, "colors": pl.String}, orient="row")
    mask_colors = pl.DataFrame(of_entities, {"id": pl.Int64, "colors": pl.String, "skin": pl.Float64}, orient="row")
    return tables | {
        "images": images.join(image_colors, on="image", how="left", maintain_order="left"),
        "entities": entities.join(mask_colors, on="id", how="left", maintain_order="left"),
    }


def _as_json(shares: dict[str, float], decimals: int) -> str:
    return json.dumps({word: round(share, decimals) for word, share in shares.items()}, separators=(",", ":"))
