"""Cleans a batch of scenes as the annotators wrote them.

Words get their canonical spelling, boxes are clipped to their images, a thing that was marked twice becomes one entity,
and relations to entities that don't exist are dropped. Each repair is counted in the import's notes.
"""

from collections import Counter
from typing import SupportsInt

import polars as pl

from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.batch import Batch, looked_up
from sceneprobe.scenes.geometry import box_columns, coincide
from sceneprobe.scenes.masks import measure_masks
from sceneprobe.scenes.tables import ANNOTATED, IS_DENIED

# Two boxes with the same name are taken for one thing, marked twice, if their intersection over union is this high.
SAME_THING = 0.7
# An exhaustive data set marks each thing once, so only identical boxes are merged there. One with a list of classes, as
# from a labelling tool, gets a lower threshold, since a second click or labeller leaves a box that is nearly identical.
SAME_THING_IF_EXHAUSTIVE, SAME_THING_IN_A_TOOL = 1.0, 0.85
# A mask is kept if this share of its bounding box lies in the entity's box, widened by `MASK_SLACK` pixels.
MASK_IN_BOX, MASK_SLACK = 0.5, 2


def clean(batch: Batch, lexicon: Lexicon, exhaustive: bool, notes: Counter[str]) -> Batch:
    """Returns the cleaned batch. With `exhaustive`, boxes must overlap more to be merged into one entity.

    Its entities have three new columns: `id` (the number that the graph will use), `plural` (the entity stands for
    several things) and `label` (the end of its key, which tells it from the others in its image).
    """
    entities = _with_canonical_names(batch.entities, lexicon, notes)
    entities = _with_clipped_boxes(entities, batch.images, notes)
    entities = _with_checked_masks(entities, notes)
    strictest = SAME_THING_IN_A_TOOL if entities["noun"].count() else SAME_THING_IF_EXHAUSTIVE
    entities = _with_duplicates_merged(entities, strictest if exhaustive else SAME_THING, notes)
    ids = entities.select("image", "entity", "id", "name")
    relations = _relations(batch.relations, ids, lexicon, notes)
    attributes = pl.concat(
        [
            batch.attributes.join(ids, left_on=["image", "subject"], right_on=["image", "entity"]).select(
                "image", pl.col("id").alias("subject"), "value", "origin"
            ),
            entities.filter(pl.col("values").list.len() > 0)
            .select("image", pl.col("id").alias("subject"), pl.col("values").alias("value"), "origin")
            .explode("value"),
            relations.filter("describes").select("image", "subject", pl.col("name").alias("value"), "origin"),
        ]
    )
    relations = relations.filter(~pl.col("describes")).select("image", "subject", "predicate", "object", "origin")
    return Batch(
        images=batch.images,
        labels=_with_canonical_values(batch.labels, lexicon).unique(),
        entities=_with_key_labels(entities.filter("kept")),
        attributes=_distinct(_with_canonical_values(attributes, lexicon), ["subject", "value"], notes),
        relations=_distinct(relations, ["subject", "predicate", "object"], notes),
        assertions=_assertions(batch.assertions, ids, lexicon, notes),
    )


def _note(notes: Counter[str], what: str, count: SupportsInt) -> None:
    if count:
        notes[what] += int(count)


def _with_canonical_names(entities: pl.DataFrame, lexicon: Lexicon, notes: Counter[str]) -> pl.DataFrame:
    """Splits a name such as "red cars" into `name` (car), `plural` and `values` (red). `written` keeps the original."""
    entities = entities.with_columns(
        written=pl.col("name").str.replace_all(r"[\s\p{Cc}]+", " ").str.strip_chars().str.to_lowercase()
    ).drop("name")
    entities = looked_up(
        entities, ["written"], lexicon.parse_noun, name=pl.String, plural=pl.Boolean, values=pl.List(pl.String)
    )
    is_class = pl.col("noun").is_not_null()
    named = entities.with_columns(
        name=pl.coalesce("noun", "name"), plural=pl.col("plural") & ~is_class, values=pl.when(~is_class).then("values")
    ).filter(pl.col("name") != "")
    _note(notes, "skipped entities with no name", len(entities) - len(named))
    respelt = named.filter(pl.col("name") != pl.col("written"), pl.col("origin") != "answered", ~is_class)
    _note(notes, "repaired names that were plurals or aliases", len(respelt))
    # A group of an uncountable noun, such as grass, is not plural. But a group that belongs to a data set's class is
    # always marked as plural, since that keeps it out of statements on sizes and positions.
    named = looked_up(named, ["name"], lambda name: [lexicon.noun(name).number == "mass"], is_mass=pl.Boolean)
    return named.with_columns(plural=pl.col("plural") | (pl.col("group") & (is_class | ~pl.col("is_mass"))))


def _with_clipped_boxes(entities: pl.DataFrame, images: pl.DataFrame, notes: Counter[str]) -> pl.DataFrame:
    """Rounds the boxes to whole pixels and clips them to their images. A box with no area left becomes null."""
    entities = entities.join(images.select("image", "width", "height"), on="image")
    for start, length, limit in (("x", "w", "width"), ("y", "h", "height")):
        low, high = pl.col(start).round(), (pl.col(start) + pl.col(length)).round()
        most = pl.col(limit).fill_null(1 << 30)
        entities = entities.with_columns(
            low.clip(0, most).cast(pl.Int64).alias(start),
            (high.clip(0, most) - low.clip(0, most)).cast(pl.Int64).alias(length),
            ((low < 0) | (high > most)).alias(f"{start}_cut"),
        )
    whole = (pl.col("w") > 0) & (pl.col("h") > 0)
    _note(notes, "skipped boxes with no area inside their image (the entities stay)", len(entities.filter(~whole)))
    cut = entities.filter(whole, pl.col("x_cut") | pl.col("y_cut"))
    _note(notes, "repaired boxes that reached outside their image", len(cut))
    return entities.with_columns(pl.when(whole).then(pl.col("x", "y", "w", "h"))).drop("x_cut", "y_cut")


def _with_checked_masks(entities: pl.DataFrame, notes: Counter[str]) -> pl.DataFrame:
    """Adds `mask_area`, and drops any mask that lies off its box, since repainting it would change another thing."""
    rows = entities["mask"].is_not_null().arg_true()
    measures = pl.DataFrame(measure_masks(entities["mask"].gather(rows).to_list()), ["x0", "y0", "x1", "y1", "share"])
    masked = entities.select("x", "y", "w", "h", "width", "height")[rows].hstack(measures)

    def share_in_box(start: str, length: str, limit: str) -> pl.Expr:
        low, high = pl.col(f"{start}0") * pl.col(limit), pl.col(f"{start}1") * pl.col(limit)
        inside = high.clip(None, pl.col(start) + pl.col(length) + MASK_SLACK) - low.clip(pl.col(start) - MASK_SLACK)
        return pl.when(pl.col(start).is_not_null()).then(inside.clip(0) / (high - low))

    masked = masked.select(
        is_stray=(share_in_box("x", "w", "width") * share_in_box("y", "h", "height") < MASK_IN_BOX).fill_null(False),
        area=(pl.col("share") * pl.col("width") * pl.col("height")).round().cast(pl.Int64),
    )
    _note(notes, "skipped masks that lie off their box (the entities stay)", masked["is_stray"].sum())
    fitting = rows.filter(~masked["is_stray"])
    has_mask = pl.repeat(False, len(entities), eager=True).scatter(fitting, True)
    area = pl.repeat(None, len(entities), dtype=pl.Int64, eager=True).scatter(rows, masked["area"])
    return entities.with_columns(mask=pl.when(has_mask).then("mask"), mask_area=pl.when(has_mask).then(area))


def _with_duplicates_merged(entities: pl.DataFrame, least: float, notes: Counter[str]) -> pl.DataFrame:
    """Gives every row the `id` of the thing that it marks, and sets `kept` on one row of each thing.

    Two rows mark the same thing if they agree in `name` and `plural`, and their boxes' intersection over union is
    `least` or more.
    """
    order = ["image", "name", "plural", "written", "x", "y", "w", "h", "entity"]
    entities = entities.sort(order).with_row_index("row").with_columns(pl.col("row").cast(pl.Int64))
    boxed = entities.select("row", "image", "name", "plural", "x", "y", "w", "h").drop_nulls()
    firsts = (
        boxed.lazy()
        .join(boxed.lazy(), on=["image", "name", "plural"], suffix="2")
        .filter(pl.col("row2") < pl.col("row"), coincide(box_columns(), box_columns("2"), least))
        .group_by("row")
        .agg(pl.col("row2").min())
        .collect()
    )
    _note(notes, "merged things that were boxed more than once", len(firsts))
    into = entities["row"].clone().scatter(firsts["row"], firsts["row2"])
    # If C repeats B and B repeats A, follow the chain so that both are merged into A.
    while not (further := into.gather(into)).equals(into):
        into = further
    entities = entities.with_columns(kept=pl.col("row") == into)
    ids = entities.select(pl.col("image") + pl.col("kept").cast(pl.Int64).cum_sum().over("image") - 1).to_series()
    entities = entities.with_columns(id=ids.gather(into))
    if len(firsts) and entities["mask"].count():
        # A thing that was marked twice keeps the first mask that either mark has.
        first_masked = pl.when(pl.col("mask").is_not_null()).then("row").min().over("id").fill_null(pl.col("row"))
        entities = entities.with_columns(pl.col("mask", "mask_area").gather(first_masked))
    return entities


def _with_key_labels(entities: pl.DataFrame) -> pl.DataFrame:
    """Adds `label`, such as `dog@10,20,100,80` or `dog#1`, and keeps only the columns that the graph stores.

    The label uses the name as it was written, so that an entity's key stays the same when the lexicon changes.
    """
    by_box = pl.format("{}@{},{},{},{}", "written", "x", "y", "w", "h")
    number = pl.int_range(1, pl.len() + 1).over("image", "label")
    entities = entities.with_columns(label=pl.coalesce(by_box, "written"))
    numbered = pl.when(pl.col("x").is_null() | (number > 1)).then(pl.format("{}#{}", "label", number))
    return entities.select(
        *("image", "id", "name", "plural", "origin", "source", "x", "y", "w", "h", "mask", "mask_area"),
        mask_source=pl.when(pl.col("mask").is_not_null()).then(pl.lit(ANNOTATED)),
        mask_quality=pl.when(pl.col("mask").is_not_null()).then(1.0),
        label=pl.coalesce(numbered, "label"),
    )


def _relations(relations: pl.DataFrame, ids: pl.DataFrame, lexicon: Lexicon, notes: Counter[str]) -> pl.DataFrame:
    """Gives the relations canonical predicates, and the numeric ids of their subjects and objects.

    The new column `describes` is true where the object is really a value of the subject, as in (table, made of, wood).
    """

    def read(written: str) -> tuple[str, bool, bool]:
        name, swapped = lexicon.parse_predicate(written)
        return name, swapped, name == "is" or lexicon.predicate(name).kind == "material"

    relations = relations.rename({"predicate": "written"})
    relations = looked_up(relations, ["written"], read, predicate=pl.String, swapped=pl.Boolean, describes=pl.Boolean)
    joined = relations.join(ids.select("image", subject="entity", start="id"), on=["image", "subject"]).join(
        ids.select("image", "name", object="entity", end="id"), on=["image", "object"]
    )
    _note(notes, "skipped relations with an end that does not exist", max(0, len(relations) - len(joined)))
    usable = joined.filter(pl.col("start") != pl.col("end"), pl.col("predicate") != "")
    _note(notes, "skipped relations with no predicate, or of a thing to itself", len(joined) - len(usable))
    _note(
        notes, "repaired predicates in another case, tense or alias", (usable["predicate"] != usable["written"]).sum()
    )
    return usable.with_columns(
        subject=pl.when("swapped").then("end").otherwise("start"),
        object=pl.when("swapped").then("start").otherwise("end"),
    )


def _assertions(assertions: pl.DataFrame, ids: pl.DataFrame, lexicon: Lexicon, notes: Counter[str]) -> pl.DataFrame:
    """Gives the assertions canonical words and numeric ids, and drops those that contradict each other.

    A count also yields a phrase on presence: "3 ducks" says that there are ducks, and "0 ducks" that there are none.
    """

    def read(predicate: str, concept: str | None) -> tuple[str, str | None, bool]:
        if concept is None:
            name, swapped = lexicon.parse_predicate(predicate)
            return name, None, swapped
        return predicate, lexicon.parse_value(concept) if predicate == "is" else lexicon.parse_noun(concept)[0], False

    columns = assertions.columns
    for end in ("subject", "object"):
        numbers = ids.select("image", pl.col("entity").alias(end), "id").unique(["image", end])
        assertions = assertions.join(numbers, on=["image", end], how="left")
        assertions = assertions.filter(pl.col(end).is_null() | pl.col("id").is_not_null())
        assertions = assertions.with_columns(pl.col("id").alias(end)).drop("id")
    assertions = looked_up(assertions, ["predicate", "concept"], read, verb=pl.String, word=pl.String, swap=pl.Boolean)
    assertions = assertions.with_columns(
        predicate="verb",
        concept="word",
        subject=pl.when("swap").then("object").otherwise("subject"),
        object=pl.when("swap").then("subject").otherwise("object"),
    ).select(columns)
    presence = assertions.filter(predicate="counts").with_columns(
        predicate=pl.lit("contains"),
        amount=pl.lit(None, pl.Int64),
        confidence=pl.when(pl.col("amount") == 0).then(0.0).otherwise("confidence"),
    )
    phrase = ["image", "subject", "predicate", "concept", "object"]
    assertions = pl.concat([assertions.filter(pl.col("amount").ne_missing(0)), presence])
    marked = pl.struct("image", name="concept").is_in(ids.select(pl.struct("image", "name")).to_series().implode())
    agreed = assertions.filter(
        pl.struct("amount", IS_DENIED).n_unique().over(phrase) == 1,
        ~(IS_DENIED & (pl.col("predicate") == "contains") & marked),
    )
    _note(notes, "skipped counts and denials that another statement contradicts", len(assertions) - len(agreed))
    return agreed.sort("origin", "question", "confidence").unique(phrase, keep="first")


def _with_canonical_values(frame: pl.DataFrame, lexicon: Lexicon) -> pl.DataFrame:
    frame = looked_up(frame, ["value"], lambda written: [lexicon.parse_value(written)], parsed=pl.String)
    return frame.with_columns(value="parsed").drop("parsed").filter(pl.col("value") != "")


def _distinct(phrases: pl.DataFrame, by: list[str], notes: Counter[str]) -> pl.DataFrame:
    """Keeps one row of each phrase."""
    # A phrase that is both annotated and parsed keeps the origin "annotated", which sorts first.
    distinct = phrases.sort("origin").unique(by, keep="first")
    _note(notes, "merged phrases that were given more than once", len(phrases) - len(distinct))
    return distinct
