"""The parts of the audit that are exact counts over all rows: balance, duplicates, and what dominates a category."""

import polars as pl

from sceneprobe.analysis.figures.rows import unrejected_rows
from sceneprobe.exams.exam import Exam

# Selects the rows whose text is true exactly as often as it is false. Such a text gives nothing away.
BALANCED = pl.col("label").sum().over("text") * 2 == pl.len().over("text")


def fingerprints(exam: Exam) -> pl.LazyFrame:
    """The rows that are not rejected, with their strings replaced by hashes so that millions of rows fit in memory.

    `shown` is a hash of the row's image and view, and `row` is its index in the exam's file.
    """
    view = pl.col("view").struct
    mirror = view.field("mirror").fill_null(False)
    crop = view.field("crop").hash() * view.field("crop").is_not_null()
    return unrejected_rows(exam).select(
        "row",
        "label",
        "hops",
        pl.col("category").cast(pl.Categorical),
        text=pl.col("text").hash(),
        shown=pl.struct(pl.col("image").hash(), crop.alias("crop"), mirror, view.field("edits")).hash(),
        photo=pl.coalesce("photo", "image").hash(),
        quartet=pl.coalesce("quartet", "group", "id").hash(),
    )


def quick_verdict(exam: Exam) -> str:
    """One line on whether the text could give labels away, for `build` to print. It only counts, and trains nothing."""
    rows = fingerprints(exam).select("text", "label").collect(engine="streaming")
    if rows.is_empty():
        return "The exam has no statements."
    if uneven := int(rows.select((~BALANCED).sum()).item()):
        return (
            f"{uneven:,} of {len(rows):,} statements have a text that is not true as often as false, so the text may "
            f"give labels away. To measure that, run: sceneprobe audit {exam.name}"
        )
    return "Every text is true exactly as often as false, so a model that ignores the image scores 50%."


def make_up(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    """Counts of statements, photographs and duplicates, and shares for balance, for each value of the column `by`.

    `rows` come from `fingerprints`, with BALANCED added as the column `balanced`.
    """

    def commonest(column: str) -> pl.Expr:
        return pl.col(column).unique_counts().max() / pl.len()

    return rows.group_by(by).agg(
        statements=pl.len(),
        photos=pl.col("photo").n_unique(),
        true_share=pl.col("label").mean(),
        balanced_share=pl.col("balanced").mean(),
        duplicates=pl.len() - (pl.col("shown") ^ pl.col("text")).n_unique(),
        commonest_text_share=commonest("text"),
        commonest_photo_share=commonest("photo"),
    )
