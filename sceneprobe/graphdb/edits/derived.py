"""Recomputes the derived phrases of images that have been edited.

An import derives phrases such as "contains dog", "counts 3 dogs" and "left of" from the entities and their boxes. After
a person has added or rejected an entity, the same code must run again, so this module converts stored images to the
tables that it reads. `replay.py` calls it on each image before and after the decisions, and applies only the
difference.
"""

from collections import Counter
from collections.abc import Sequence

import polars as pl

from sceneprobe.graphdb.image_graph import ImageGraph, StoredPhrase
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.batch import NO_BOX, Batch
from sceneprobe.scenes.deriving import phrases_of
from sceneprobe.scenes.tables import SLOTS

_NUMBERS = ("image", "id", "subject", "object", "width", "height", "x", "y", "w", "h")


def derived_phrases(images: Sequence[ImageGraph], lexicon: Lexicon, exhaustive: bool) -> dict[str, list[StoredPhrase]]:
    """The phrases that an import would derive from the accepted entities and phrases, by image key.

    Where a rule must choose between two equal entities, it takes the one that comes first in `image.entities`.
    """
    ids = {
        entity.key: image.id + slot for image in images for slot, entity in enumerate(image.entities_with("accepted"))
    }
    keys = {number: key for key, number in ids.items()}
    image_keys = {image.id: image.key for image in images}
    derived: dict[str, list[StoredPhrase]] = {image.key: [] for image in images}
    for table, frame in phrases_of(_batch(images, ids), lexicon, exhaustive, Counter()).items():
        for row in frame.filter(origin="derived").iter_rows(named=True):
            image = image_keys[row["image"]]
            subject = image if table == "globals" else keys[row["subject"]]
            target = keys[row["object"]] if table == "relations" else row["object"]
            phrase = StoredPhrase(table, image, subject, row["predicate"], target, "derived", amount=row.get("amount"))
            derived[image].append(phrase)
    return derived


def _batch(images: Sequence[ImageGraph], ids: dict[str, int]) -> Batch:
    """The images as the tables that the import's rules read. `ids` gives each accepted entity a temporary id."""

    def given(table: str) -> list[StoredPhrase]:
        accepted = (
            each for image in images for each in image.phrases_in(table, "accepted") if each.origin != "derived"
        )
        return [each for each in accepted if all(end in ids for end in each.ends)]

    def start(key: str) -> tuple[int, int]:
        """The ids of the entity's image and of the entity, which are the first two columns of its rows."""
        return ids[key] - ids[key] % SLOTS, ids[key]

    image_ids = {image.key: image.id for image in images}
    return Batch(
        images=_frame("image width height", [(image.id, image.width, image.height) for image in images]),
        labels=_frame("image value", [(image_ids[p.image], p.object) for p in given("globals") if p.predicate == "is"]),
        entities=_frame(
            "image id name plural x y w h",
            [
                (*start(e.key), e.name, e.plural, *(e.box or NO_BOX))
                for image in images
                for e in image.entities_with("accepted")
            ],
        ),
        attributes=_frame(
            "image subject value origin", [(*start(p.subject), p.object, p.origin) for p in given("attributes")]
        ),
        relations=_frame(
            "image subject predicate object origin",
            [(*start(p.subject), p.predicate, ids[p.object], p.origin) for p in given("relations")],
        ),
    )


def _frame(columns: str, rows: Sequence[tuple]) -> pl.DataFrame:
    kinds = dict.fromkeys(_NUMBERS, pl.Int64()) | {"plural": pl.Boolean()}
    return pl.DataFrame(rows, {name: kinds.get(name, pl.String()) for name in columns.split()}, orient="row")
