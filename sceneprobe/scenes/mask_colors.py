"""What a photograph's pixels say about its colors and those of its masks, as the graph stores it.

`import` and `segment` work these findings out, so that `build` has to open no photograph.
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

REDUCED_SIDE = 240  # pixels: a photograph is judged at one to two times this size
THREADS = min(8, cpu_count() or 1)


class MaskColors(NamedTuple):
    """Both are None for a mask that is too small to cover a pixel of the reduced photograph."""

    colors: str | None  # JSON: each color word's share of the mask
    skin: float | None


def find_colors(path: Path, masks: Sequence[str | None]) -> tuple[str, list[MaskColors]]:
    """The share of the whole photograph that might be called each color (as JSON), and the colors in each mask."""
    picture = load_image(path, reduced_to=REDUCED_SIDE)
    pixels = np.asarray(picture)

    def colors_in(mask: str | None) -> MaskColors:
        inside = pixels[np.asarray(mask_pixels(mask, picture.size)) > 0] if mask else pixels[:0]
        if not len(inside):
            return MaskColors(None, None)
        return MaskColors(_as_json(color_shares(inside), 3), round(skin_share(inside), 3))

    return _as_json(possible_color_shares(pixels), 4), [colors_in(mask) for mask in masks]


def can_use_colors(entities: pl.DataFrame, colored: pl.Series, lexicon: Lexicon) -> pl.Expr:
    """Whether an entity may be repainted, or is among the ids of those that are said to have a color."""
    repaintable = [name for name in entities["name"].unique() if lexicon.noun(name).any_color]
    return pl.col("name").is_in(repaintable) | pl.col("id").is_in(colored.implode())


def with_colors(
    tables: dict[str, pl.DataFrame], folder: Path, lexicon: Lexicon, notes: Counter[str]
) -> dict[str, pl.DataFrame]:
    """A batch's tables, with the colors of the masks that can use them and of those masks' photographs."""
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
