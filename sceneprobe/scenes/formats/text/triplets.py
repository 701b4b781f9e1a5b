"""Builds scenes from (subject, predicate, object) triplets, as typed tables and parsed captions give them.

Things have no ids there. Each use of a name is a *mention*, and mentions are of the same thing if their image, name and
*mark* agree. In this module, a mark is what tells things of one name apart: a number, as in `dog#2`, or else a box.

The triplets come as a data frame with the columns image, subject, predicate and object. For each *end* (the subject and
the object) it also has `<end>_number`, and `<end>_x`, `_y`, `_w` and `_h`. For speed, each distinct word is looked up
once, and only rare kinds of row are handled one at a time.
"""

from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import pairwise, repeat
from typing import Any, cast

import numpy as np
import polars as pl

from sceneprobe.language.lexicon import shipped_lexicon
from sceneprobe.language.triplets import affirmed, is_plain_name, is_plain_predicate, meaning_of
from sceneprobe.scenes.batch import looked_up
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.formats.format import DraftScene
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.scene import Assertion, Entity, Phrase

ENDS = ("subject", "object")
SIDES = ("x", "y", "w", "h")
_MEANING = {"kind": pl.String, "word": pl.String, "holds": pl.Boolean, "of_object": pl.Boolean, "amount": pl.Int64}
_KIND, _HOLDS = pl.col("kind"), pl.col("holds")


def with_meanings(triplets: pl.DataFrame) -> pl.DataFrame:
    """Adds the fields of each row's `language.triplets.TripletMeaning`. An optional column `denied` negates rows."""
    lexicon = shipped_lexicon()
    names = pl.concat([triplets[end] for end in ENDS]).unique()
    special = [name for name in names if not is_plain_name(name)]
    plain = [each for each in triplets["predicate"].unique() if is_plain_predicate(each, lexicon)]
    has_special_subject = pl.col("subject").is_in(special)
    is_relation = pl.col("predicate").is_in(plain) & ~pl.col("object").is_in(special) & ~has_special_subject
    # Ordinary names don't change a row's meaning. With "dog" and "ball" in their place, few rows need a look-up.
    keys = triplets.select(
        pl.when(has_special_subject).then("subject").otherwise(pl.lit("dog")),
        "predicate",
        pl.when(~is_relation).then("object").otherwise(pl.lit("ball")),
        *(pl.col(f"{end}_x").is_not_null() for end in ENDS),
    )
    meanings = looked_up(keys, keys.columns, partial(meaning_of, lexicon=lexicon), **_MEANING).select(*_MEANING)
    triplets = triplets.hstack(meanings)
    if "denied" not in triplets:
        return triplets
    return triplets.with_columns(
        kind=pl.when("denied", _KIND == "thing").then(pl.lit("presence"))
        .when("denied", (_KIND == "count") | ~_HOLDS).then(pl.lit("unusable"))
        .otherwise(_KIND),
        holds=_HOLDS & ~pl.col("denied"),
    )  # fmt: skip


def drafts_of(triplets: pl.DataFrame, notes: Counter[str]) -> dict[str, DraftScene]:
    """The scenes by image, in the order of their first rows. The triplets must have been through `with_meanings`."""
    scene, images = _coded(triplets["image"])
    triplets = triplets.with_columns(scene=scene)
    things, mentioned = _things(triplets)
    ids = np.array([*things["id"].to_list(), None], object)
    entities = list(map(Entity, ids[:-1].tolist(), _shared(things["name"]), _boxes(things)))
    is_relation, is_value = (triplets.select(_HOLDS & _KIND.eq(kind)).to_series() for kind in ("relation", "value"))
    for place, word in zip(mentioned[is_value, 0].tolist(), triplets["word"].filter(is_value).to_list(), strict=True):
        if (entity := entities[place]).attributes:
            cast(list[str], entity.attributes).append(word)
        else:
            entity.attributes = [word]
    rows = np.flatnonzero(is_relation)
    rows = rows[np.argsort(scene[rows], kind="stable")]
    subjects, objects = ids[mentioned[rows].T].tolist()
    phrases = list(map(Phrase, subjects, _shared(triplets["word"][rows]), objects))
    own_entities = _by_scene(entities, things["scene"].to_numpy(), len(images))
    drafts = list(map(DraftScene, images, own_entities, _by_scene(phrases, scene[rows], len(images))))
    rows = np.flatnonzero(triplets.select(~_HOLDS | _KIND.is_in(("label", "count", "unusable", "unsure"))).to_numpy())
    rare = triplets.select("scene", *_MEANING, *ENDS, *(f"{end}_number" for end in ENDS))[rows]
    for row, ends in zip(rare.iter_rows(named=True), ids[mentioned[rows]].tolist(), strict=True):
        if reason := _add_rare(drafts[row["scene"]], row, *ends):
            notes[reason] += 1
    return dict(zip(images, drafts, strict=True))


def _coded(texts: pl.Series) -> tuple[np.ndarray, list[str]]:
    """Each text's index among the distinct texts, and those texts in the order in which they first appear."""
    distinct = texts.unique(maintain_order=True)
    return texts.cast(pl.Enum(distinct)).to_physical().to_numpy().astype(np.int64), distinct.to_list()


def _shared(texts: pl.Series) -> list[str]:
    """The texts as a list in which equal texts are the same object, to save memory."""
    codes, distinct = _coded(texts)
    return np.array(distinct, object)[codes].tolist()


def _thing_key(name: str) -> str:
    """A canonical form of a name, so that "Red Car" and "a red car" mean the same thing. Plurals end with "*"."""
    noun, plural, values = shipped_lexicon().parse_noun(name)
    return " ".join([*values, noun]) + "*" * plural


def _things(triplets: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """Groups the mentions into things.

    Returns a frame of the things, ordered by scene and first mention, and an array with two columns. Those give the
    index of each triplet's subject and object in that frame, or -1 where an end is not a thing.
    """
    places, mentions = _mentions(triplets)
    key = mentions["namesakes"] if "mark" not in mentions else mentions.select("namesakes", "mark").hash_rows()
    _, first, thing = np.unique(key.to_numpy(), return_index=True, return_inverse=True)
    order = np.argsort(mentions["scene"].to_numpy()[first] * len(mentions) + first, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    mentioned = np.full(2 * len(triplets), -1)
    mentioned[places] = rank[thing]
    if "x" in mentions and mentions["x"].has_nulls() | bool(mentions["number"].count()):
        mentions = mentions.with_columns(pl.col(SIDES).drop_nulls().first().over(pl.lit(key)))
    id = pl.concat_str("noun", "mark", ignore_nulls=True) if "mark" in mentions else pl.col("noun")
    return mentions[first[order]].with_columns(id=id), mentioned.reshape(2, -1).T


def _mentions(triplets: pl.DataFrame) -> tuple[np.ndarray, pl.DataFrame]:
    """Finds the ends that refer to a thing.

    Returns their indexes in the list of all subjects followed by all objects, and a frame with a row for each. Mentions
    of one thing have the same `namesakes` (a code for the image and name) and `mark`. A mention with no mark gets that
    of the others of its name, if they all have the same one.
    """
    is_present = (_KIND == "presence") & _HOLDS
    is_marked = (pl.col("object_number") != "") | pl.col("object_x").is_not_null()
    is_boxed_anyway = (_KIND == "unsure") & pl.col("subject_x").is_not_null()
    speaks = {
        "subject": _KIND.is_in(("thing", "value", "relation")) | is_boxed_anyway | (is_present & ~pl.col("of_object")),
        "object": ((_KIND == "relation") & (_HOLDS | is_marked)) | (is_present & pl.col("of_object")),
    }
    speaking = triplets.select((speaks[end] & (pl.col(end) != "")).alias(end) for end in ENDS).to_numpy()
    # Rows that only say that a thing is present come last, so they don't change the order of the other things.
    is_late = triplets.select(is_present).to_numpy()
    rows, ends = np.divmod(np.concatenate([np.flatnonzero(speaking & each) for each in (~is_late, is_late)]), 2)
    places = ends * len(triplets) + rows

    def gathered(suffix: str) -> pl.Series:
        return pl.concat([triplets[end + suffix] for end in ENDS])[places]

    name, scene = gathered(""), triplets["scene"].to_numpy()[rows]
    codes, names = _coded(name)
    keys = pl.Series(list(map(_thing_key, names)), dtype=pl.String)
    namesakes = scene * len(names) + _coded(keys)[0][codes]
    mentions = pl.DataFrame({"scene": scene, "name": name, "noun": keys[codes], "namesakes": namesakes})
    has_numbers = any((triplets[f"{end}_number"] != "").any() for end in ENDS)
    if not (has_numbers or any(triplets[f"{end}_x"].count() for end in ENDS)):
        return places, mentions
    number = gathered("_number").replace("", None) if has_numbers else pl.lit(None, pl.String)
    mentions = mentions.with_columns(number=number, **{side: gathered(f"_{side}") for side in SIDES})
    has_box = pl.col("x").is_not_null()
    mentions = mentions.with_columns(box=pl.when(has_box).then(pl.struct(SIDES).hash().cast(pl.String)))
    if has_numbers:
        same_box = pl.when(has_box).then(pl.col("number").drop_nulls().last().over("namesakes", "box"))
        mentions = mentions.with_columns(pl.coalesce("number", same_box))
    mentions = mentions.with_columns(mark=pl.coalesce("#" + pl.col("number"), "@" + pl.col("box")))
    if mentions["mark"].has_nulls():
        marks = pl.col("mark").drop_nulls()
        only = pl.when(marks.n_unique() == 1).then(marks.first()).over("namesakes")
        mentions = mentions.with_columns(pl.coalesce("mark", only))
    return places, mentions


def _boxes(things: pl.DataFrame) -> Iterable[Box | None]:
    if "x" not in things:
        return repeat(None)
    boxes = map(Box, *(things[side].to_list() for side in SIDES))
    return (None if box.x is None else box for box in boxes) if things["x"].has_nulls() else boxes


def _by_scene(items: list[Any], scene: np.ndarray, scenes: int) -> list[list[Any]]:
    """Splits the items into a list for each scene. `scene` gives each item's scene, in rising order."""
    return [items[start:end] for start, end in pairwise(scene.searchsorted(np.arange(scenes + 1)).tolist())]


def _add_rare(draft: DraftScene, row: dict[str, Any], subject_id: str | None, object_id: str | None) -> str | None:
    """Adds a row's label, count or denial to the draft. If the row can't be used, returns the note that says why."""
    kind, confidence = row["kind"], None if row["holds"] else 0.0
    if kind == "unsure":
        return 'skipped rows that are unsure or about nothing, with words such as "maybe", "?" or "nobody"'
    if kind == "label" and row["holds"]:
        draft.labels = [*draft.labels, row["word"]]
        return None
    if kind in ("label", "value"):
        assertion = Assertion(subject_id, "is", row["word"], confidence=confidence)
    elif kind == "relation":
        key = _thing_key(affirmed(row["object"])[0])
        meant = [object_id] if object_id else [each.id for each in draft.entities if _thing_key(each.name) == key]
        if len(meant) != 1:
            return "skipped denied relations to a thing that no other row puts in the image"
        assertion = Assertion(subject_id, row["word"], None, meant[0], confidence=confidence)
    else:
        end = "object" if row["of_object"] else "subject"
        noun, _, values = shipped_lexicon().parse_noun(affirmed(row[end])[0])
        if kind == "unusable" or values or row[f"{end}_number"] or not noun:
            return "skipped counts and denials that are about only some things of a name, or about none"
        assertion = Assertion(None, "counts" if kind == "count" else "contains", noun, None, row["amount"], confidence)
        _add_counted(draft, noun, row["amount"] or 0)
    draft.assertions = [*draft.assertions, assertion]
    return None


def _add_counted(draft: DraftScene, noun: str, amount: int) -> None:
    """Adds entities for the things that a count includes and that no other row mentions."""
    if amount and len(draft.entities) <= limits.ENTITIES:
        marked = sum(shipped_lexicon().parse_noun(entity.name)[0] == noun for entity in draft.entities)
        draft.entities += [Entity(f"{noun}#counted {number}", noun) for number in range(marked, amount)]
