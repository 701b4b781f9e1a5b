"""Finds the classes that a run confuses.

A run mistakes sharks for stingrays if it says yes to "There is a stingray" clearly more often on images that show a
shark than on the other images without a stingray. Both sides of that test use the same sentence. So a run that says yes
to "stingray" everywhere has many false alarms, but no confusion.
"""

import numpy as np
import polars as pl
from scipy.special import gammaln

from sceneprobe.analysis.figures.dimensions import NONE
from sceneprobe.analysis.figures.items import Items

# One confusion of a class: `class` is what it is mistaken for, `pairs` counts the false statements about that other
# class on images that show this one, and `wrong` counts those to which the run said yes.
CONFUSION = pl.Struct({"class": pl.String(), "wrong": pl.Int64(), "pairs": pl.Int64()})
MOST_CONFUSIONS = 3  # the most confusions that are listed for one class
FEWEST_FRAMES = 5  # the fewest images that each side of a significance test needs
FALSE_FINDS = 0.01  # the chance that an asked class is linked to any other by luck


def classes_shown(items: Items, rows: np.ndarray) -> pl.DataFrame:
    """A table with the columns `row` and `shown`: one line for each class that the view of each of `rows` shows."""
    if items.is_class_question.any():
        shown = items.select(pl.col("classes_shown").list.unique()).to_series().gather(rows)
        return pl.DataFrame({"row": rows, "shown": shown}).explode("shown").drop_nulls()
    # Other exams record only the class of each view's true sentence.
    codes, names = items.labels("class")
    true = np.where(items.label[rows], rows, items.partner[rows])
    known = (true >= 0) & (items.photo[true] == items.photo[rows])
    shown = pl.Series(names, dtype=pl.String).gather(codes[true[known]])
    return pl.DataFrame({"row": rows[known], "shown": shown}).filter(pl.col("shown") != NONE)


def confusions(answers: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """A table with the columns `class` and `confused_with`, the list of its confusions with the clearest first.

    `answers` has a line for each answered statement, with its `row`, the class that was `asked`, its `label`, and
    whether the run said `yes`. `shown` comes from `classes_shown`.

    Classes that often appear together would all seem to cause the same false alarms. So the class that explains them
    best is taken first, its images are set aside, and the remaining images are searched again.
    """
    found = []
    for _ in range(MOST_CONFUSIONS):
        causes = _likeliest_causes(answers, shown)
        found.append(causes)
        answers = answers.join(causes, "asked", how="semi")
        explained = answers.join(shown, "row").join(causes, ["asked", "shown"], how="semi").filter(~pl.col("label"))
        answers = answers.join(explained, "row", how="anti")
    ordered = pl.concat(found).sort("z", "asked", descending=[True, False])
    confusion = pl.struct(pl.col("asked").alias("class"), "wrong", "pairs").cast(CONFUSION)
    return ordered.group_by(pl.col("shown").alias("class")).agg(confused_with=confusion.head(MOST_CONFUSIONS))


def _likeliest_causes(answers: pl.DataFrame, shown: pl.DataFrame) -> pl.DataFrame:
    """For each asked class, the shown class that most clearly draws false yeses to it, if any does."""
    true, yes = pl.col("label"), pl.col("yes")
    counts = {"wrong": (yes & ~true).sum(), "pairs": (~true).sum(), "hits": (yes & true).sum(), "trues": true.sum()}
    counts = {name: count.cast(pl.Int64) for name, count in counts.items()}
    together = answers.join(shown, "row").filter(pl.col("asked") != pl.col("shown"))
    table = together.group_by("asked", "shown").agg(**counts).filter(pl.col("pairs") >= FEWEST_FRAMES)
    table = table.join(answers.group_by("asked").agg(**counts), "asked", suffix="_in_all")
    rest = {name: pl.col(f"{name}_in_all") - pl.col(name) for name in counts}
    # With two classes, every frame that lacks one shows the other. Then the run is confused only if it says yes to
    # those frames more often than to the frames of the asked class itself.
    has_other_negatives = rest["pairs"] >= FEWEST_FRAMES
    others = pl.when(has_other_negatives).then(rest["pairs"]).otherwise(rest["trues"])
    other_yeses = pl.when(has_other_negatives).then(rest["wrong"]).otherwise(rest["hits"])
    compared = {"count": pl.col("wrong"), "total": pl.col("pairs"), "other_count": other_yeses, "other_total": others}
    table = table.filter(others >= FEWEST_FRAMES).with_columns(**compared, level=FALSE_FINDS / pl.len().over("asked"))
    return clearest_excess(table.sort("shown"), "asked").select("asked", "shown", "wrong", "pairs", "z")


def clearest_excess(table: pl.DataFrame, within: str) -> pl.DataFrame:
    """For each value of the column `within`, the line on which one share most clearly exceeds another, if any does.

    A line's two shares are `count` of `total`, and `other_count` of `other_total`. Lines are ranked by a z statistic,
    which is added as `z`. That statistic overstates the evidence when errors are rare, so the best line must also pass
    Fisher's exact test, at the significance level in its column `level`.
    """
    count, total, other_count, other_total = columns = [
        pl.col(name) for name in ("count", "total", "other_count", "other_total")
    ]
    pooled, inverse = (count + other_count) / (total + other_total), 1 / total + 1 / other_total
    z = (count / total - other_count / other_total) / (pooled * (1 - pooled) * inverse).sqrt().clip(1e-9)
    best = table.with_columns(z=z).filter(pl.col("z") > 0).sort("z", descending=True, maintain_order=True)
    best = best.unique(within, keep="first", maintain_order=True)
    p_values = pl.Series([_fishers_p(*counts) for counts in best.select(columns).iter_rows()], dtype=pl.Float64)
    return best.filter(p_values < best["level"])


def _fishers_p(count: int, total: int, other_count: int, other_total: int) -> float:
    """The one-sided p-value of Fisher's exact test that `count` of `total` exceeds `other_count` of `other_total`."""

    def log_choices(of: int, chosen: np.ndarray | int) -> np.ndarray:
        return gammaln(of + 1) - gammaln(chosen + 1) - gammaln(of - chosen + 1)

    cases = count + other_count
    counts = np.arange(count, min(total, cases) + 1)
    ways = log_choices(total, counts) + log_choices(other_total, cases - counts)
    return float(np.exp(ways - log_choices(total + other_total, cases)).sum())
