"""The blind rules that read a statement's text, and the cross-validated classifier that other rules share.

Functions named `..._margins` return a margin for each row: above 0 for "true", and NaN for no answer.
"""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from sceneprobe.analysis.audit.balance import BALANCED

FOLDS = 5
# The classifier sees pairs of words up to this far apart. Adjacent pairs alone would miss what is odd in "the horse is
# riding the man", since a template's words stand between those that matter.
PAIRED_WITHIN = 6
# With independent labels, a repeated text is balanced at most half of the time. If more than this share are, the exam
# was built with twins on purpose.
TWINNED_SHARE = 0.75


def fold_unit() -> pl.Expr:
    """The key of the rows that must stay in one fold of cross-validation: the quartet, or else the photograph.

    In an exam that has twins but no quartets, rows with the same text stay together. If they were separated, each would
    teach the classifier the opposite of the other's label, and an exam without any leak would score far below chance.
    """
    repeated = pl.len().over("text") > 1
    twinned = pl.col("balanced").sum().over("category") > TWINNED_SHARE * repeated.sum().over("category")
    in_quartet = pl.col("shown").min().over("quartet") != pl.col("shown").max().over("quartet")
    return pl.when(in_quartet).then("quartet").when(twinned & pl.col("balanced")).then("text").otherwise("photo")


def classifier_margins(rows: pl.DataFrame) -> np.ndarray:
    """The cross-validated margins of a logistic regression on each statement's words and pairs of words."""
    # If every text is true as often as false, the best weights are all 0, so the fit can be skipped.
    is_even = (rows.filter(pl.col("fold") != fold).select(BALANCED.all()).item() for fold in range(FOLDS))
    if rows["fold"].n_unique() > 1 and all(is_even):
        return np.zeros(len(rows))
    return margins_by_fold(rows, _features(rows["text"])) if len(rows) else np.empty(0)


def crossed_margins(rows: pl.DataFrame, marks: pl.Series) -> np.ndarray:
    """The cross-validated margins of a logistic regression on each word combined with each token for the row's view.

    `marks` has a list of those tokens for each row, such as "hue:3". A row without any gets NaN.
    """
    margins = np.full(len(rows), np.nan)
    marked = (
        rows.select("label", "fold", "text", mark=marks).with_row_index("row").filter(pl.col("mark").list.len() > 0)
    )
    if len(marked):
        word = pl.col("text").str.to_lowercase().str.extract_all(r"\w+")
        pairs = marked.select("row", "mark", word=word).explode("mark").explode("word")
        tokens = pairs.group_by("row", maintain_order=True).agg(token=pl.format("{} {}", "word", "mark"))["token"]
        margins[marked["row"].to_numpy()] = margins_by_fold(marked, token_features(tokens))
    return margins


def margins_by_fold(rows: pl.DataFrame, features: csr_matrix) -> np.ndarray:
    """Each row's margin, from a logistic regression that was fitted on the rows of the other folds."""
    margins = np.full(len(rows), np.nan)
    labels, fold = rows["label"].to_numpy(), rows["fold"].to_numpy()
    for held_out in (fold == number for number in range(FOLDS)):
        if held_out.any() and len(np.unique(labels[~held_out])) == 2:
            # Rounding errors must not count as answers.
            margins[held_out] = (
                _fitted(features[~held_out], labels[~held_out]).decision_function(features[held_out]).round(9)
            )
    return margins


def token_features(tokens: pl.Series) -> csr_matrix:
    """A sparse 0/1 matrix with a row for each list in `tokens`, and a column for each different token."""
    cells = tokens.to_frame("token").with_row_index("row").explode("token").drop_nulls().unique()
    places = cells["row"].to_numpy(), cells["token"].rank("dense").to_numpy() - 1
    return csr_matrix((np.ones(len(cells)), places), (len(tokens), places[1].max(initial=0) + 1))


def _fitted(features: csr_matrix, labels: np.ndarray) -> Any:
    from sklearn.linear_model import LogisticRegression  # Imported here, since it takes a second to load.

    return LogisticRegression(C=0.1, solver="liblinear", random_state=0).fit(features, labels)


def _features(texts: pl.Series) -> csr_matrix:
    """A sparse 0/1 matrix of each text's words, and of its pairs of words up to PAIRED_WITHIN apart."""
    word = ("^ " + pl.col("text").str.to_lowercase()).str.extract_all(r"\w+|[^\w\s]")
    words = texts.to_frame("text").with_row_index("row").select("row", word=word).explode("word")
    words = words.with_columns(pl.col("word").hash())
    found = [words]
    for gap in range(1, PAIRED_WITHIN + 1):
        pair = pl.struct("word", pl.col("word").shift(gap).alias("before"), pl.lit(gap == 1).alias("next")).hash()
        found.append(
            words.select("row", word=pair, same=pl.col("row") == pl.col("row").shift(gap)).filter("same").drop("same")
        )
    # A feature that occurs once can't be both learnt and tested, so it is dropped. The start mark "^" always remains.
    cells = pl.concat(found).unique().filter(pl.len().over("word") >= min(2, len(texts)))
    places = cells["row"].to_numpy(), cells["word"].rank("dense").to_numpy() - 1
    return csr_matrix((np.ones(len(cells)), places), (len(texts), places[1].max() + 1))


def length_margins(rows: pl.DataFrame) -> np.ndarray:
    """Margins that take a statement for true if it is shorter than usual, since made-up ones tend to be longer."""
    length = pl.col("text").str.len_chars()
    return rows.select(length.median().over("category", "hops") - length).to_series().to_numpy()


def noun_oracle(rows: pl.DataFrame) -> np.ndarray:
    """For each row, 1 or 0: whether it is right to say "true" just when all of its nouns are marked in the image."""
    return (rows["nouns_present"] == rows["label"]).cast(pl.Float64).to_numpy()
