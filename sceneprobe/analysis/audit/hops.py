"""Blind rules for long statements. Each knows the truth about only some of a statement's phrases, or *hops*.

If such a rule scores well, a model could pass the exam without reading whole sentences. Each rule returns how right it
is on every row, with NaN where it does not apply.
"""

from typing import NamedTuple

import numpy as np
import polars as pl

from sceneprobe.analysis.audit import blind
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.edits import Repaint
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.statement import View
from sceneprobe.exams.views import view_of
from sceneprobe.generators.claims.chain import shares_without_a_hop
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import open_graph
from sceneprobe.language.lexicon import Lexicon


class Guess(NamedTuple):
    """How often a classifier that reads only the words finds a long statement's deciding phrase, beside chance."""

    right: float
    chance: float


def is_long(exam: Exam) -> pl.Expr:
    """Selects the statements of several phrases in which one known phrase decides: those of a complexity exam."""
    return (pl.col("hops") > 1) & pl.lit(exam.manifest["kind"] == "complexity")


def first_phrase(rows: pl.DataFrame, exam: Exam) -> np.ndarray:
    """The rule that answers "true" unless the statement's first phrase is false.

    Exams that don't store `focus_at` always put the deciding phrase first.
    """
    right = pl.col("label") | (pl.col("focus_at").fill_null(0) == 0)
    return rows.select(pl.when(is_long(exam)).then(right.cast(pl.Float64))).to_series().to_numpy()


def fair_first_phrase(rows: pl.DataFrame) -> np.ndarray:
    """What `first_phrase` should score if each of a statement's n phrases is equally likely to be the deciding one."""
    return 0.5 + 0.5 / rows["hops"].to_numpy()


def without_a_hop(rows: pl.DataFrame, exam: Exam) -> np.ndarray:
    """The rule for a chains exam that ignores one relation of the chain, and picks any of the things that then fit.

    It ignores the relation that gives it the best score. It reads the graph, and gives NaN if the graph can't be
    opened.
    """
    right = np.full(len(rows), np.nan)
    chains = rows.with_row_index("place").drop_nulls("chain")
    if chains.is_empty() or exam.manifest["kind"] != "chains":
        return right
    try:
        with open_graph(exam.workspace) as graph:
            images = graph.read("exams/scenes/image_ids", keys=chains["image"].unique().to_list())
            scenes = {each.image.key: each for each in SceneReader(graph).read(images.select("id", "salt").rows())}
    except SceneprobeError:
        return right
    for (_,), part in chains.filter(pl.col("image").is_in(list(scenes))).group_by("chain"):
        found = part.select("image", "phrases", "view").iter_rows()
        shares = np.array(
            [shares_without_a_hop(_as_shown(scenes[image], view), phrases) for image, phrases, view in found]
        )
        ways = np.where(part["label"].to_numpy()[:, None], shares, 1 - shares)
        right[part["place"].to_numpy()] = ways[:, ways.mean(0).argmax()]
    return right


def _as_shown(scene: SceneGraph, stored: dict | None) -> SceneView:
    view = view_of(stored) or View()
    colors = {edit.mask: edit.color for edit in view.edits if isinstance(edit, Repaint)}
    paint = {each: colors[each.surface.mask] for each in scene.entities if each.surface and each.surface.mask in colors}
    return SceneView(scene, mirror=view.mirror, paint=paint)


def guess_of_focus(rows: pl.DataFrame, exam: Exam) -> Guess | None:
    """Trains a logistic regression to find each long statement's deciding phrase, from the words and kinds of its
    phrases.

    Returns its cross-validated accuracy, or None if the exam has too few long statements.
    """
    long = rows.filter(is_long(exam)).select("fold", "hops", "phrases").with_row_index("statement")
    phrases = long.explode("phrases").drop_nulls("phrases")
    if phrases["fold"].n_unique() < blind.FOLDS:
        return None
    lexicon = Lexicon()
    words = []
    for subject, predicate, target in phrases["phrases"].to_list():
        is_value = predicate in ("is", "made of")
        sort, word = (lexicon.value(target).category, target) if is_value else ("relation", predicate)
        words.append([sort, f"{sort}:{word}", f"{subject}:{sort}"])
    phrases = phrases.with_columns(label=pl.int_range(pl.len()).over("statement") == 0)
    phrases = phrases.with_columns(margin=blind.margins_by_fold(phrases, blind.token_features(pl.Series(words))))
    chosen = pl.col("label").filter(pl.col("margin") == pl.col("margin").max()).mean()
    found = phrases.group_by("statement").agg(right=chosen, chance=1 / pl.len())
    return Guess(*found.select("right", "chance").mean().row(0))
