"""Figures depend neither on which runs have log-probabilities nor on which words a model likes."""

import json

import numpy as np
import polars as pl
import pytest

import sceneprobe
from sceneprobe.analysis.api import compare, leaderboard, report, summary, trend, weak_spots
from sceneprobe.analysis.figures.dimensions import DIMENSIONS
from sceneprobe.analysis.figures.graph_slices import rows_in
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.weakness.confirmation import search_and_confirming_rows
from sceneprobe.analysis.weakness.search import BudgetedSearch
from sceneprobe.analysis.weakness.slices import SliceTable
from sceneprobe.graphdb.slices import Slice
from testbed.simulated import margins_of, presence_rows, quartet_rows, store_exam, store_run
from tests.running import run

ROWS = quartet_rows(400, 200)
MARGINS = margins_of(ROWS)
WORDS_ONLY = {
    "bare replies": np.sign(MARGINS),
    "two other numbers": np.where(MARGINS > 0, 10, -3),
    "a server that often omits its log-probabilities": np.where(ROWS["number"] % 2, MARGINS, np.sign(MARGINS)),
}


@pytest.mark.parametrize("words", WORDS_ONLY.values(), ids=WORDS_ONLY)
def test_runs_with_the_same_yes_and_no_tie_everywhere_and_the_report_says_why(workspace, words):
    exam = store_exam(ROWS, workspace)
    store_run(exam, ROWS, MARGINS, "soft", step=1, training="t")
    store_run(exam, ROWS, words, "words", step=2, training="t")
    assert leaderboard("exam", workspace=workspace)["rank"].tolist() == [1, 1]
    assert trend("exam", workspace=workspace).groupby("slice")["value"].nunique().max() == 1
    for baseline in ("soft", None):
        assert compare("exam", baseline, "words", workspace=workspace)["difference"].abs().max() == 0
    assert weak_spots("exam", against="soft", workspace=workspace).empty
    assert "No run is clearly the best" in summary("exam", workspace=workspace)["exam"][0]
    for command in ("report exam", "report exam --trend", "report exam --classes", "compare exam soft words"):
        assert "words gives only yes or no, so every run is judged here by its yes or no" in run(*command.split())


def test_margins_are_used_wherever_all_the_runs_that_are_compared_have_them(workspace):
    exam = store_exam(ROWS, workspace)
    for step in (1, 2):
        store_run(exam, ROWS, MARGINS, f"soft-{step}", step=step, training="t")
    store_run(exam, ROWS, np.sign(MARGINS), "words")
    with_margins = leaderboard("exam", runs=["soft-1", "soft-2"], workspace=workspace)["value"][0]
    assert with_margins > leaderboard("exam", workspace=workspace)["value"][0] + 0.05
    assert compare("exam", None, "soft-2", workspace=workspace)["after"][0] == pytest.approx(with_margins)
    assert trend("exam", workspace=workspace)["value"][0] == pytest.approx(with_margins)


def test_a_dual_encoder_beside_a_run_of_words_answers_by_its_fitted_threshold(workspace):
    exam = store_exam(ROWS, workspace)
    store_run(exam, ROWS, MARGINS - 12, "dual", decides=False)
    store_run(exam, ROWS, np.sign(MARGINS), "words")
    dual, words = leaderboard("exam", workspace=workspace)["value"]
    assert dual == pytest.approx(words, abs=0.01)


def test_a_blind_run_of_words_reduces_no_other(workspace):
    exam = store_exam(ROWS, workspace)
    store_run(exam, ROWS, MARGINS, "soft")
    store_run(exam, ROWS, np.ones(len(ROWS)), "blind", blind=True)
    assert Results(exam).yes_no_runs == []


@pytest.fixture(scope="module")
def rendered_exam(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fairness")
    workspace = sceneprobe.Workspace(folder / "workspace", "embedded")
    sceneprobe.import_scenes(sceneprobe.render(folder / "scenes", 30), workspace=workspace)
    return sceneprobe.build("exam", size=800, workspace=workspace)


@pytest.mark.slow
def test_a_model_that_reads_only_the_text_is_at_chance_on_every_slice_of_every_split(rendered_exam):
    rows = rendered_exam.scan().collect()
    store_run(rendered_exam, rows, rows["text"].hash() % 1000 / 100 - 5)
    results = Results(rendered_exam)
    filtered = [results.having(**{by: results.items.labels(by).names[0]}) for by in ("concept", "position", "view")]
    for each in (results, *filtered):
        figures = each.table(["overall", *DIMENSIONS], ["paired_accuracy", "accuracy", "auc"])
        assert figures["value"].to_numpy() == pytest.approx(0.5, abs=1e-4)
    assert results.compares_across_views("concept") and not results.compares_across_views("category")


PRESENCE = presence_rows(900, ["dog", "cat", "horse", "kite", "lamp"])


def says(noun):
    return (PRESENCE["concept"] == noun).to_numpy()


# It sees everything but cats. It dislikes the word "dog", and likes "cat".
PREJUDICED = margins_of(PRESENCE, np.where(says("cat"), 0, 3)) - 20 * says("dog") + 20 * says("cat")


def test_a_nouns_figure_is_its_sight_and_not_its_liking_for_the_word(workspace):
    store_run(store_exam(PRESENCE, workspace), PRESENCE, PREJUDICED)
    figures = report("exam", ["concept", "class"], metrics=["paired_accuracy", "auc"], workspace=workspace)
    assert figures.query("slice == 'dog'")["value"].tolist() == pytest.approx([1] * 4, abs=0.01)
    assert figures.query("slice == 'cat'")["value"].tolist() == pytest.approx([0.5] * 4, abs=0.07)
    assert "a liking for its words earns nothing" in run("report", "exam", "--by", "concept")
    assert "By concept: " in json.loads(run("report", "exam", "--by", "concept", "--json"))["notes"]["exam"][0]


def test_a_report_and_a_probe_name_the_noun_that_is_not_seen_and_not_the_one_that_is_disliked(workspace):
    store_run(exam := store_exam(PRESENCE, workspace), PRESENCE, PREJUDICED)
    assert weak_spots("exam", workspace=workspace)["slice"].tolist() == ["concept cat", "class dog, always denied"]
    results = Results(exam)
    sample = PairSample(results.items, PREJUDICED.__getitem__, 0, across_views=True)
    probed = BudgetedSearch(sample, SliceTable(results.items, results.rows())).run(800)
    assert [spot["slice"] for spot in probed] == ["concept cat"]


def test_a_new_dislike_of_a_word_is_no_loss_of_sight_on_a_slice_of_that_noun(workspace):
    exam, margins = store_exam(PRESENCE, workspace), margins_of(PRESENCE, 3)
    store_run(exam, PRESENCE, margins, "old")
    store_run(exam, PRESENCE, margins - 20 * says("dog"), "new")
    results, dogs = Results(exam), set(PRESENCE.filter(shown="dog")["entity_keys"].explode())
    inside = rows_in(results.items, Slice(set(), dogs, set()))
    assert np.array_equal(inside, says("dog"))
    assert compare_runs(results.filtered(inside), "old", "new", gate=False)["difference"].abs().max() == 0
    assert (
        compare_runs(results, "old", "new", by=["concept"])
        .filter(by="concept", metric="paired_accuracy")["difference"]
        .to_list()
        == [0] * 5
    )


def test_pairs_on_a_single_view_give_a_noun_an_auc_but_no_paired_accuracy(workspace):
    rows = PRESENCE.with_columns(group="pair", quartet="pair")
    store_run(store_exam(rows, workspace), rows, PREJUDICED)
    dog = report("exam", "concept", metrics=["paired_accuracy", "auc"], workspace=workspace).query("slice == 'dog'")
    assert dict(zip(dog["metric"], dog["value"], strict=True)) == {"auc": pytest.approx(1, abs=0.01)}
    assert "concept dog" not in set(weak_spots("exam", workspace=workspace)["slice"])


def test_weak_spots_are_confirmed_on_no_photograph_of_the_search(workspace):
    results = Results(store_exam(PRESENCE, workspace))
    searched, confirming = search_and_confirming_rows(results.items, results.rows())
    assert not set(PRESENCE["photo"][searched]) & set(PRESENCE["photo"][confirming])
    assert min(len(searched), len(confirming)) > 0.3 * len(PRESENCE)  # Photos drawn one by one would leave 25%.
    assert set(PRESENCE[confirming].group_by("group").agg(pl.len())["len"]) == {4}
