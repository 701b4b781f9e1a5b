"""Runs the audit of one exam: applies every blind rule to a sample of its rows, and decides which figures are leaks."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import polars as pl

from sceneprobe.analysis.audit import blind, crowding, hops, views
from sceneprobe.analysis.audit.balance import BALANCED, fingerprints, make_up
from sceneprobe.analysis.figures.dimensions import in_order
from sceneprobe.analysis.figures.intervals import (
    CONFIDENCE,
    ENOUGH_STATEMENTS,
    Slicing,
    group_photos_of,
    holm,
    numbered,
)
from sceneprobe.analysis.figures.items import partners
from sceneprobe.analysis.figures.metrics import right_by_sign
from sceneprobe.analysis.figures.results import APART, OVERALL
from sceneprobe.analysis.figures.rows import collected, rows_at, unrejected_rows
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.language.categories import CATEGORIES

# The most rows that the rules are tried on. It is enough to measure the overall figure to about half a point.
SAMPLE = 30_000
MOST_PICTURES = 3000  # the most statements whose images are opened, for the rules on color
RULES = {
    "text": "text only",
    "text_paired": "text, paired",
    "length": "length rule",
    "nouns": "noun oracle",
    "shape": "text, view's shape",
    "color": "text, central color",
    "histogram": "text, color histogram",
    "crowding": "number of marks",
    "first_phrase": "first phrase only",
    "hop_ignored": "a hop ignored",
}
# Some rules can't be expected to score exactly 50%. They count as a leak only if they score this much above their *fair
# score*: what they would score on an exam without a leak.
SLACK = 0.1
SWAPS = "swapped colors"
LEVEL = "level"  # the split of a hard exam by its ladders' levels
# The origins of phrases that the data states, as opposed to those that Sceneprobe derives from boxes.
STATED = ("annotated", "parsed", "answered", "proposed")


@dataclass
class Audit:
    """The result of an audit. Its tables are pandas DataFrames, since the Python API returns it."""

    exam: str
    statements: int
    sampled: int  # how many of them the blind rules were tried on
    blind: pd.DataFrame  # each rule's figures, in the columns rule, by, slice, accuracy, low, high, statements, leak
    make_up: pd.DataFrame  # counts and balance, by category and by hop count (the number of phrases in a statement)
    thin: pd.DataFrame  # the categories with few statements, and what each rule of `build` dropped there
    full: bool  # whether the build stopped at its --size, and not for lack of phrases
    annotated_phrases: int | None = None  # how many phrases the graph has, without derived ones
    tested_phrases: int = 0  # how many of the annotated phrases decide a statement
    from_nouns: int = 0  # how many statements on a scene or a room have a label derived from the nouns in the image
    focus_guessed: hops.Guess | None = None
    unmatched: pd.DataFrame = field(default_factory=pd.DataFrame)  # the classes that `crowding.py` flags

    @property
    def leaks(self) -> pd.DataFrame:
        """The rows of `blind` on which a rule is clearly off chance."""
        return self.blind[self.blind["leak"].astype(bool)]


def audit_of(exam: Exam, seed: int = 0, thorough: bool = False) -> Audit:
    """Audits the exam. `thorough` adds the slow rules, which open the images or the graph."""
    rows = collected(exam, fingerprints(exam), "streaming").with_columns(balanced=BALANCED)
    if rows.is_empty():
        raise SceneprobeError(f'The exam "{exam.name}" has no statements left to audit. Build it again.')
    sample = _sample(exam, rows, seed)
    parts = pl.concat(_make_up(rows, by) for by in ("category", "hops"))
    is_stated = pl.col("origin").is_in(STATED) & (pl.col("label") | (pl.col("witness") == "denial"))
    focus = pl.col("phrase_keys").list.first()
    # A question about a class rests on an annotated box, but its phrase, that the image contains the class, is derived.
    is_from_box = pl.col("class_name").is_not_null() & focus.str.contains("|contains|", literal=True)
    counts = unrejected_rows(exam).select(
        tested_phrases=focus.filter(is_stated & ~is_from_box).hash().n_unique(),
        from_nouns=(pl.col("category").is_in(("scene", "room")) & (pl.col("origin") == "derived")).sum(),
    )
    return Audit(
        exam=exam.name,
        statements=len(rows),
        sampled=len(sample),
        blind=_blind_figures(sample, exam, thorough).to_pandas(),
        make_up=parts.to_pandas(),
        thin=_thin(exam, parts),
        full=_is_full(exam),
        annotated_phrases=exam.manifest.get("annotated_phrases"),
        focus_guessed=hops.guess_of_focus(sample, exam),
        unmatched=crowding.unmatched_classes(exam).to_pandas(),
        **collected(exam, counts, "streaming").row(0, named=True),
    )


def _sample(exam: Exam, rows: pl.DataFrame, seed: int) -> pl.DataFrame:
    """About SAMPLE rows for the rules, with their `fold`. Rows that `blind.fold_unit` keeps together are taken
    together.

    Each category gets about an equal part of the sample, so small categories are taken whole.
    """
    rows = rows.select("row", "category", random_key=blind.fold_unit().hash(seed))
    if len(rows) > SAMPLE:
        share = (SAMPLE / pl.col("category").n_unique() / pl.len().over("category")).clip(SAMPLE / len(rows) / 2)
        rows = rows.filter(
            (pl.col("random_key") / 2.0**64 < share) | (pl.col("random_key") == pl.col("random_key").min())
        )
    rows = rows.select("row", "random_key", fold=(pl.col("random_key").rank("dense") % blind.FOLDS))
    group = pl.coalesce("group", "id")
    columns = unrejected_rows(exam).select(
        *("row", "text", "label", "category", "hops", "pair", "nouns_present", group.alias("group")),
        *("image", "view", "width", "height", "phrases", "focus_at", "chain", "edit", *crowding.COLUMNS),
        photo=pl.coalesce("photo", "image"),
        level=pl.format("{} {}", "ladder", "level"),
        mirror=pl.col("view").struct.field("mirror").fill_null(False),
        fallback=pl.col("fallback").fill_null(False),
    )
    sample = collected(exam, columns.join(rows.lazy(), "row"), "streaming").sort("row")
    return sample.with_columns(pl.col("mirror", "fallback").any().over("group"))


def _blind_figures(rows: pl.DataFrame, exam: Exam, thorough: bool) -> pl.DataFrame:
    """The accuracy of every rule on every slice, with a column `leak` that is corrected for the number of figures."""
    label, mirror = rows["label"].to_numpy(), rows["mirror"].to_numpy()
    partner = partners(rows["pair"], label)
    text = np.empty(len(rows))
    for part in (mirror, ~mirror):
        text[part] = blind.classifier_margins(rows.filter(part))
    length = blind.length_margins(rows)
    # Mirror twins always score 50% on text, and would dilute a leak in the other rows. So they are reported apart.
    mirrors = pl.when("mirror").then(pl.lit("mirror twins"))
    # The noun oracle is meant to pass presence, and the other rows that an absent noun decides, so those are set apart.
    absent = (
        pl.when(pl.col("category") == "presence").then(pl.lit("presence")).when("fallback").then(pl.lit("absent noun"))
    )
    none_apart = pl.lit(None, pl.String)
    found = [
        _figures(rows, "text", right_by_sign(text, label), mirrors),
        _figures(rows, "text_paired", right_by_sign(_above(text, partner, np.nan), label), mirrors),
        _figures(rows, "length", right_by_sign(_above(length, partner, length), label), mirrors),
        _figures(rows, "nouns", blind.noun_oracle(rows), absent),
        _figures(rows, "shape", right_by_sign(blind.crossed_margins(rows, views.shapes(rows)), label), mirrors),
        _figures(rows, "crowding", crowding.right_by_crowding(rows), none_apart, np.full(len(rows), 0.5)),
        _figures(rows, "first_phrase", hops.first_phrase(rows, exam), none_apart, hops.fair_first_phrase(rows)),
    ]
    if thorough:
        few = rows.filter(pl.col("random_key") <= pl.col("random_key").sort().head(MOST_PICTURES).max())
        marks, labels = views.color_marks(rows_at(exam, few["row"].to_numpy())), few["label"].to_numpy()
        by_middle = right_by_sign(blind.crossed_margins(few, marks["middle"]), labels)
        # Swapped colors get a classifier of their own. What works on other rows, "the named color is there", fails on
        # them.
        by_histogram, is_swap = np.empty(len(few)), (few["edit"] == "swap").fill_null(False).to_numpy()
        for part in (is_swap, ~is_swap):
            by_histogram[part] = blind.crossed_margins(few.filter(part), marks["histogram"].filter(part))
        swaps = pl.when(pl.col("edit") == "swap").then(pl.lit(SWAPS))
        found += [
            _figures(few, "color", by_middle, mirrors),
            _figures(few, "histogram", right_by_sign(by_histogram, labels), swaps, np.full(len(few), 0.5)),
            _figures(rows, "hop_ignored", hops.without_a_hop(rows, exam), none_apart),
        ]
    figures = pl.concat(table for pieces in found for table in pieces)
    rule, is_apart = pl.col("rule"), pl.col("by") == APART
    # A view's colors often are the answer. Only on swaps, which hold both colors in both views, is that a leak.
    is_presence = is_apart | (pl.col("by") == LEVEL)  # A level may hold statements on presence.
    is_expected = (rule == "color") | ((rule == "histogram") & ~is_apart) | ((rule == "nouns") & is_presence)
    is_judged = figures.select(~is_expected).to_series().to_numpy()
    leak = np.zeros(len(figures), bool)
    leak[is_judged] = holm(figures["p_value"].to_numpy()[is_judged]) < 1 - CONFIDENCE
    return figures.drop("p_value").with_columns(leak=leak)


def _above(margins: np.ndarray, partner: np.ndarray, unpaired: np.ndarray | float) -> np.ndarray:
    """Each row's margin minus its partner's, or `unpaired` for a row without one."""
    return np.where(partner >= 0, margins - margins[partner], unpaired)


def _figures(
    rows: pl.DataFrame, rule: str, right: np.ndarray, apart: pl.Expr, fair: np.ndarray | None = None
) -> list[pl.DataFrame]:
    """One rule's accuracy and p-value on each slice, from how `right` it is on each row.

    `apart` gives a label to the rows that are reported apart, and null to the others. The test is whether the accuracy
    is off 50% on either side. If `fair` has each row's fair score, the test is instead whether it is more than SLACK
    above that.
    """
    if np.isnan(right).all():
        return []
    rows = rows.with_columns(
        apart.alias(APART), pl.lit(OVERALL).alias(OVERALL), right=right, fair=0.5 if fair is None else fair
    )
    rows_per_outcome = 1 if rule not in ("text_paired", "length") else 2
    pieces = []
    for by in (OVERALL, "category", "hops", LEVEL, APART):
        # Every level is judged whole, since its mirror twins are as much a part of its curve as the others.
        part = rows.drop_nulls(by) if by == LEVEL else rows.filter(pl.col(APART).is_null() != (by == APART))
        names = in_order(part[by].unique().to_list(), by)
        if not names or (by == "hops" and len(names) == 1):
            continue
        codes = part[by].cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy()
        slicing = Slicing(group_photos_of(numbered(part["group"]), numbered(part["photo"])), codes, len(names))
        gain = slicing.estimate(part["right"].to_numpy() - 0.5)
        low, high = gain._replace(value=gain.value + 0.5).share_interval(rows_per_outcome)
        exact = (np.abs(gain.value) < 1e-9) & (gain.error < 1e-9)
        if fair is None:
            p_value = 2 * gain._replace(value=-np.abs(gain.value)).as_difference(rows_per_outcome).p_below()
        else:
            shortfall = slicing.estimate((part["fair"] + SLACK - part["right"]).to_numpy())
            p_value = shortfall.as_difference(rows_per_outcome).p_below()
        figures = {"accuracy": gain.value + 0.5, "low": np.where(exact, 0.5, low), "high": np.where(exact, 0.5, high)}
        table = pl.DataFrame(
            {"rule": rule, "by": by, "slice": names, **figures, "statements": gain.statements, "p_value": p_value}
        )
        pieces.append(table.filter(pl.col("statements") > 0))
    return pieces


def _make_up(rows: pl.DataFrame, by: str) -> pl.DataFrame:
    table = make_up(rows, by)
    names = in_order(table[by].to_list(), by)
    ordered = table.with_columns(pl.col(by).cast(pl.String)).sort(pl.col(by).cast(pl.Enum(names)))
    return ordered.select(pl.lit(by).alias("by"), pl.col(by).alias("slice"), pl.exclude(by))


def _thin(exam: Exam, parts: pl.DataFrame) -> pd.DataFrame:
    """The categories that have too few statements, with the manifest's `dropped` counts for each."""
    sizes = dict(parts.filter(by="category").select("slice", "statements").rows())
    expected = (
        sizes
        if exam.manifest["kind"] in ("external", "hard")
        else exam.manifest["options"].get("categories", CATEGORIES)
    )
    dropped = exam.manifest.get("dropped") or {}
    thin = [(name, sizes.get(name, 0), dropped.get(name, {})) for name in expected]
    return pd.DataFrame(
        [row for row in thin if row[1] < ENOUGH_STATEMENTS], columns=["category", "statements", "dropped"]
    )


def _is_full(exam: Exam) -> bool:
    """Whether one more quartet, at all of its hop counts, would take the exam beyond the size that was asked for."""
    options = exam.manifest["options"]
    return "size" in options and exam.manifest["statements"] + 4 * len(options["hops"]) > options["size"]
