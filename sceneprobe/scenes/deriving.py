"""Adds the phrases that follow from a cleaned batch's annotations, and labels every phrase.

Boxes give "to the left of", "higher than" and "larger than". A relation such as "sitting on" gives a posture. The
entities of an image give what it contains, how many of each, and whether it is indoors.

A phrase's labels, such as its category, are defined in `language.labels`. A noun's traits, such as `scattered` and
`kept_out`, are defined in `language.words`.
"""

from collections import Counter
from functools import partial

import polars as pl

from sceneprobe.language.labels import label_attribute, label_global, label_relation
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.batch import Batch, looked_up
from sceneprobe.scenes.geometry import VISIBLE_SHARE, box_columns, is_higher_than, is_larger_than, is_left_of
from sceneprobe.scenes.tables import IS_DENIED

# Only this many prominent things of an image are compared, since the number of pairs grows with the square.
MOST_COMPARED = 7
COMPARED_KINDS = ("person", "animal", "vehicle", "furniture", "food", "object", "clothing")
# These parts are compared too, although they are not whole things, since they show which way their owner faces.
ENDS = ("head", "tail", "windshield")
BOX_PREDICATES = {"to the left of": is_left_of, "higher than": is_higher_than, "larger than": is_larger_than}

_DERIVED = pl.lit("derived").alias("origin")
_LABEL_TYPES = {"category": pl.String, "spatial": pl.Boolean} | dict.fromkeys(
    ("form", "level", "combination"), pl.String
)


def phrases_of(batch: Batch, lexicon: Lexicon, exhaustive: bool, notes: Counter[str]) -> dict[str, pl.DataFrame]:
    """The batch's annotated and derived phrases with their labels, as the tables relations, attributes and globals."""

    def describe(name: str) -> tuple[bool, bool, bool, str, str | None]:
        noun = lexicon.noun(name)
        return noun.number == "count" and not noun.kept_out, noun.scattered, noun.kept_out, noun.kind, noun.place

    traits = dict.fromkeys(("countable", "scattered", "kept_out"), pl.Boolean)
    entities = looked_up(batch.entities, ["name"], describe, **traits, kind=pl.String, place=pl.String)
    # The labels depend only on whether a noun is a person, so two stand-in nouns save most look-ups.
    stand_in = pl.when(pl.col("kind") == "person").then(pl.lit("person")).otherwise(pl.lit("object"))
    nouns = entities.select("id", noun=stand_in)
    relations = _with_derived(batch.relations, _from_boxes(entities, batch.images, exhaustive))
    relations = _with_assertions(batch.assertions.drop_nulls("object").drop("concept", "amount"), relations)
    relations = relations.join(nouns, left_on="subject", right_on="id").join(nouns, left_on="object", right_on="id")
    attributes = _with_derived(batch.attributes, _postures(batch.relations, lexicon)).rename({"value": "object"})
    of_concepts = batch.assertions.drop_nulls("concept").drop("object").rename({"concept": "object"})
    attributes = _with_assertions(of_concepts.drop_nulls("subject").drop("predicate", "amount"), attributes)
    of_images = of_concepts.filter(pl.col("subject").is_null()).drop("subject")
    attributes = looked_up(
        attributes.join(nouns, left_on="subject", right_on="id"),
        ["noun", "object"],
        partial(label_attribute, lexicon),
        **_LABEL_TYPES,
    )
    made_of = pl.when(pl.col("category") == "material").then(pl.lit("made of")).otherwise(pl.lit("is"))
    return {
        "relations": looked_up(
            relations, ["noun", "predicate", "noun_right"], partial(label_relation, lexicon), **_LABEL_TYPES
        ),
        "attributes": attributes.with_columns(predicate=made_of),
        "globals": _globals(entities, batch.labels, of_images, lexicon, exhaustive, notes),
    }


def _with_derived(annotated: pl.DataFrame, derived: pl.DataFrame) -> pl.DataFrame:
    """The annotated phrases, plus those derived ones that nobody annotated."""
    by = [column for column in annotated.columns if column != "origin"]
    return pl.concat([annotated, derived.select(annotated.columns).join(annotated, on=by, how="anti")])


def _with_assertions(assertions: pl.DataFrame, others: pl.DataFrame) -> pl.DataFrame:
    """Joins assertions (counts, denials and answers) to the other phrases, and adds `status`.

    If an assertion and one of the `others` are the same phrase, the assertion is kept.
    """
    by = [column for column in ("image", "subject", "predicate", "object") if column in others]
    phrases = pl.concat([assertions, others.join(assertions, on=by, how="anti")], how="diagonal")
    return phrases.with_columns(status=pl.when(IS_DENIED).then(pl.lit("denied")).otherwise(pl.lit("accepted")))


def _from_boxes(entities: pl.DataFrame, images: pl.DataFrame, exhaustive: bool) -> pl.DataFrame:
    """The relations of position and size between the most prominent things of each image."""
    area = pl.col("w") * pl.col("h")
    things = (
        entities.join(images.select("image", image_area=pl.col("width") * pl.col("height")), on="image")
        # A sentence can single out a thing only if at most one other thing in the image has its name.
        .filter(pl.len().over("image", "name") <= 2)
        .filter(~pl.col("plural"), ~pl.col("kept_out"), area >= VISIBLE_SHARE * pl.col("image_area").fill_null(0))
        .filter(pl.col("kind").is_in(COMPARED_KINDS) | pl.col("name").is_in(ENDS) | exhaustive)
        .sort("image", "scattered", pl.col("kind") == "clothing", -area, "id")
        .filter(pl.int_range(pl.len()).over("image") < MOST_COMPARED)
        .select("image", "id", "x", "y", "w", "h")
    )
    pairs = things.join(things, on="image", suffix="2")
    return pl.concat(
        pairs.filter(holds(box_columns(), box_columns("2"))).select(
            "image", _DERIVED, subject="id", predicate=pl.lit(predicate), object="id2"
        )
        for predicate, holds in BOX_PREDICATES.items()
    )


def _postures(relations: pl.DataFrame, lexicon: Lexicon) -> pl.DataFrame:
    """The postures that relations imply: whoever is "sitting on" something is sitting."""
    postures = looked_up(relations, ["predicate"], lambda name: [lexicon.predicate(name).posture], value=pl.String)
    return postures.drop_nulls("value").select("image", "subject", "value", _DERIVED).unique()


def _globals(
    entities: pl.DataFrame,
    labels: pl.DataFrame,
    assertions: pl.DataFrame,
    lexicon: Lexicon,
    exhaustive: bool,
    notes: Counter[str],
) -> pl.DataFrame:
    """The phrases about whole images: their `labels`, such as "kitchen", the nouns in them, and how many of each."""
    by_name = entities.group_by("image", object="name").agg(
        amount=pl.len().cast(pl.Int64),
        # Two entities with no box may be the same thing, so they are counted only in an exhaustive data set.
        counted=(pl.col("countable") & ~pl.col("plural") & (pl.col("x").is_not_null() | exhaustive)).all(),
    )
    counted = by_name.filter("counted", (pl.col("amount") > 1) | exhaustive)
    labels = labels.select("image", object="value", predicate=pl.lit("is"), origin=pl.lit("annotated"))
    stated = pl.concat([labels, assertions.filter(~IS_DENIED, predicate="is").select(labels.columns)])
    phrases = pl.concat(
        [
            _with_derived(labels, _places(entities, stated, lexicon)),
            by_name.select("image", "object", _DERIVED, predicate=pl.lit("contains")),
            counted.select("image", "object", "amount", _DERIVED, predicate=pl.lit("counts")),
        ],
        how="diagonal",
    )
    phrases = looked_up(
        _with_assertions(assertions, phrases),
        ["predicate", "object"],
        lambda predicate, name: label_global(lexicon, predicate, name) or [None] * len(_LABEL_TYPES),
        **_LABEL_TYPES,
    )
    if unknown := phrases["category"].null_count():
        notes["skipped image labels that are no scene, room, season or weather in the lexicon"] += unknown
    return phrases.drop_nulls("category").with_columns(subject="image")


def _places(entities: pl.DataFrame, labels: pl.DataFrame, lexicon: Lexicon) -> pl.DataFrame:
    """Derives whether each image is indoors or outdoors, and in which room, where all the evidence agrees.

    The evidence is the image's labels, or else nouns such as "toilet" and "sky".
    """

    def describe(name: str) -> tuple[str | None, str | None]:
        category = lexicon.value(name).category
        if category == "room":
            return "indoor", name
        return (name if name in ("indoor", "outdoor") else None), None

    evidence = pl.concat(
        [
            labels.select("image", place="object", labelled=True),
            # Beside a vehicle, indoor nouns prove nothing: a "bed" may be that of a truck.
            entities.filter((pl.col("place") == "outdoor") | ~(pl.col("kind") == "vehicle").any().over("image"))
            .select("image", "place", labelled=False)
            .drop_nulls(),
        ]
    )
    evidence = looked_up(evidence, ["place"], describe, scene=pl.String, room=pl.String).drop_nulls("scene")

    def agreed(column: str) -> pl.Expr:
        known = pl.col(column).is_not_null()
        values = pl.col(column).filter(known & (pl.col("labelled") | ~(pl.col("labelled") & known).any()))
        return pl.when(values.n_unique() == 1).then(values.first()).alias(column)

    places = evidence.group_by("image").agg(agreed("scene"), agreed("room"))
    rooms = places.filter(pl.col("scene") == "indoor").select("image", object="room")
    found = pl.concat([places.select("image", object="scene"), rooms]).drop_nulls()
    return found.with_columns(_DERIVED, predicate=pl.lit("is"))
