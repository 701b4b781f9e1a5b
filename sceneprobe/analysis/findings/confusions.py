"""What a run takes each class for.

A run takes sharks for stingrays when it says yes to "There is a stingray" clearly more often on frames that show a
shark than on the other frames without a stingray. Both sides of that test are one sentence, so a run that likes the
word "stingray" everywhere has false alarms, and no confusion.
"""

import numpy as np
import polars as pl
from scipy.special import ndtr

from sceneprobe.analysis.figures.dimensions import NONE
from sceneprobe.analysis.figures.items import Items

# `class` is what the class is taken for; `pairs` counts the frames of the first without the second, `wrong` the yeses.
CONFUSION = pl.Struct({"class": pl.String(), "wrong": pl.Int64(), "pairs": pl.Int64()})
MOST_CONFUSIONS = 3
FEWEST_FRAMES = 5  # on each side of a test
FALSE_FINDS = 0.01  # the chance that an asked class is linked to any other by luck


def classes_shown(items: Items, rows: np.ndarray) -> pl.DataFrame:
    """A line with `row` and `shown` for each class that the view of each of `rows` is known to show."""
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
    """For each `class`, the list `confused_with`, the clearest first.

    `answers` has a line for each answered statement, with its `row`, the class `asked`, its `label` and whether the run
    said `yes`. Classes that share frames would all seem to cause the same false alarms. So the class that explains them
    best is taken first, its frames are set aside, and the remaining frames are searched again.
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
    z = z_of_shares(pl.col("wrong"), pl.col("pairs"), other_yeses, others)
    table = table.filter(others >= FEWEST_FRAMES).with_columns(z=z, tried=pl.len().over("asked"))
    table = table.filter(ndtr(-table["z"].to_numpy()) * table["tried"].to_numpy() < FALSE_FINDS)
    best = table.sort("z", "shown", descending=[True, False]).unique("asked", keep="first")
    return best.select("asked", "shown", "wrong", "pairs", "z")


def z_of_shares(count: pl.Expr, total: pl.Expr, other_count: pl.Expr, other_total: pl.Expr) -> pl.Expr:
    """By how many standard errors one share exceeds another, with Yates's correction for small counts."""
    pooled, inverse = (count + other_count) / (total + other_total), 1 / total + 1 / other_total
    gap = count / total - other_count / other_total - inverse / 2
    return gap / (pooled * (1 - pooled) * inverse).sqrt().clip(1e-9)
