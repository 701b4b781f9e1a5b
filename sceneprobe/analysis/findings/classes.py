"""How each run does on each class: how well it sees the class, how often it misses it, and what it mistakes it for.

If the exam asks about the user's own classes, those are the classes. Their figures come from *frames*, which are whole
uncropped images, or from close-ups for a class that has no frames. In any other exam, a class is what a statement says
is there: a noun ("shark"), a noun with a value ("white bishop"), or a noun with what it wears or holds.

Every figure compares the class's own sentence across views, so a model's preference for a word has no effect on its
AUC.
"""

import numpy as np
import polars as pl

from sceneprobe.analysis.figures.dimensions import CLOSE_UP, NONE
from sceneprobe.analysis.figures.intervals import Slicing, rows_by
from sceneprobe.analysis.figures.results import Results, for_each_run, joined
from sceneprobe.analysis.findings.confusions import CONFUSION, FEWEST_FRAMES, classes_shown, clearest_excess, confusions

CLASSES = pl.Schema(
    {
        **dict.fromkeys(("exam", "run", "class"), pl.String()),
        **dict.fromkeys(("auc", "auc_low", "auc_high"), pl.Float64()),
        **dict.fromkeys(("true_statements", "misses"), pl.Int64()),
        **dict.fromkeys(("miss_rate", "miss_low", "miss_high"), pl.Float64()),
        **dict.fromkeys(("false_statements", "false_alarms"), pl.Int64()),
        **dict.fromkeys(("false_alarm_rate", "false_alarm_low", "false_alarm_high"), pl.Float64()),
        **dict.fromkeys(("fitted_miss_rate", "fitted_false_alarm_rate"), pl.Float64()),
        **dict.fromkeys(("misses_below", "miss_rate_below", "miss_rate_above"), pl.Float64()),
        **dict.fromkeys(("close_up_auc", "close_up_auc_low", "close_up_auc_high"), pl.Float64()),
        "confused_with": pl.List(CONFUSION),
    }
)
# Up to FEW_CLASSES classes, reports list them all. Crowd-sourced data has thousands, mostly with a few statements each,
# so then only the classes with at least COMMON statements are listed.
FEW_CLASSES, COMMON = 24, 10
# The significance level for the best size threshold. Neighbouring thresholds are nearly the same test, so the
# correction counts about ten tests.
SIZE_CUT_LEVEL = 0.01 / 10
# How surely a run is bad at a class. It uses the ends of the intervals, so that a single miss can't lead the list.
SUREST_ERROR = pl.max_horizontal("miss_low", "false_alarm_low", 1 - pl.col("auc_high"))


def classes_in(results: Results, common: bool = False) -> pl.DataFrame:
    """One row of CLASSES for each run and class. Within a run, the class that it is most surely bad at comes first.

    A miss is a no to a true statement, and a false alarm is a yes to a false one. The `fitted` rates use a threshold
    that is fitted for the class on other photographs, which is also how a dual encoder answers. `misses_below` is the
    size in pixels below which the run clearly misses more, or null.

    With `common`, the classes that have few statements are left out if there are many classes.
    """
    items = results.items
    codes, names = items.labels("class")
    rows = results.rows_split_by("class")
    sizes = np.bincount(codes[rows], minlength=len(names))
    rows = rows[sizes[codes[rows]] >= (COMMON if common and has_many_classes(results) else 1)]
    if not len(rows):
        return CLASSES.to_frame()
    in_view = {name for name, size in zip(names, sizes, strict=True) if size}
    # Where a filter leaves only a class's close-ups, they give its main figures.
    every = pl.Series(
        [name if name.removesuffix(CLOSE_UP) in in_view else name.removesuffix(CLOSE_UP) for name in names]
    )
    label = items.label[rows]
    slicing, _ = results.slicing("class", rows)
    sides = [Slicing(items.group_photos.take(part), codes[part], len(names)) for part in (rows[label], rows[~label])]
    folds = [items.in_folds(rows[part]) for part in rows_by(codes[rows]) if len(part) >= COMMON]
    class_size = items.select("class_size").to_series().gather(rows)
    statements = pl.DataFrame({"row": rows, "asked": every.gather(codes[rows]), "label": label, "size": class_size})
    shown = classes_shown(items, rows)

    def of_run(run: str) -> pl.DataFrame:
        scored = results.runs[run]
        fitted = np.where(scored.own, np.nan, scored.right_by_fitted_thresholds(folds))[rows]
        right = results.row_values(run, answering_metric(results, run), rows)
        if not scored.manifest["decides"]:  # A class too small for a threshold of its own takes its category's.
            right = np.where(np.isnan(fitted), right, fitted)
        auc = slicing.estimate(results.values(run, "auc", rows, slicing))
        columns: list = [results.exam.name, run, every, auc.value, *auc.share_interval()]
        for side, marked in zip(sides, (label, ~label), strict=True):
            errors = side.estimate(1 - right[marked])
            count = np.nan_to_num(errors.value * errors.statements).round().astype(np.int64)
            columns += [errors.statements, count, errors.value, *errors.share_interval()]
        columns += [
            side.estimate(1 - fitted[marked]).value for side, marked in zip(sides, (label, ~label), strict=True)
        ]
        table = pl.DataFrame(dict(zip(CLASSES, columns, strict=False)), nan_to_null=True)
        table = table.filter(pl.col("true_statements") + pl.col("false_statements") > 0)
        answers = statements.with_columns(yes=right == label).filter(~np.isnan(right))
        answers = answers.filter(~pl.col("asked").str.ends_with(CLOSE_UP))
        table = _with_close_ups_beside(table)
        for more in (_size_limits(answers), confusions(answers, shown)):
            table = table.join(more, "class", how="left", maintain_order="left")
        table = table.with_columns(pl.col("confused_with").fill_null([]))
        return table.sort(SUREST_ERROR, descending=True, nulls_last=True, maintain_order=True)

    return joined(for_each_run(of_run, results.runs), CLASSES)


def has_many_classes(results: Results) -> bool:
    """Whether there are too many classes to list them all by default. The user's own classes are always listed."""
    return not results.has_class_questions and len(set(results.items.labels("class").names) - {NONE}) > FEW_CLASSES


def answering_metric(results: Results, run: str) -> str:
    """The metric that judges the run's yes and no: raw accuracy, or calibrated accuracy if it has none of its own."""
    return "accuracy" if results.runs[run].manifest["decides"] else "calibrated_accuracy"


def _with_close_ups_beside(table: pl.DataFrame) -> pl.DataFrame:
    """Moves the AUC of each "NAME (close-up)" row into the `close_up_` columns of the row for NAME."""
    is_close_up = pl.col("class").str.ends_with(CLOSE_UP)
    close_ups = table.filter(is_close_up).select(
        pl.col("class").str.strip_suffix(CLOSE_UP),
        pl.col("auc", "auc_low", "auc_high").name.prefix("close_up_"),
    )
    return table.filter(~is_close_up).join(close_ups, "class", how="left", maintain_order="left")


def _size_limits(answers: pl.DataFrame) -> pl.DataFrame:
    """For each class, the size threshold below which the run clearly misses more instances, if there is one."""
    instances = answers.filter(pl.col("label"), pl.col("size").is_not_null())
    sizes = (
        instances.group_by("asked", "size").agg(frames=pl.len(), missed=(~pl.col("yes")).sum()).sort("asked", "size")
    )
    frames, missed = pl.col("frames").cast(pl.Int64), pl.col("missed").cast(pl.Int64)
    cuts = sizes.select(
        pl.col("asked").alias("class"),
        misses_below=(pl.col("size") + pl.col("size").shift(-1).over("asked")) / 2,
        # The frames below each cut, with their misses, and then those above it.
        total=frames.cum_sum().over("asked"),
        count=missed.cum_sum().over("asked"),
        other_total=(frames.sum() - frames.cum_sum()).over("asked"),
        other_count=(missed.sum() - missed.cum_sum()).over("asked"),
        level=pl.lit(SIZE_CUT_LEVEL),
    ).filter(pl.min_horizontal("total", "other_total") >= FEWEST_FRAMES)
    return clearest_excess(cuts, "class").select(
        "class",
        "misses_below",
        miss_rate_below=pl.col("count") / pl.col("total"),
        miss_rate_above=pl.col("other_count") / pl.col("other_total"),
    )
