import json

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from sceneprobe.analysis.api import classes, compare, leaderboard, summary, weak_spots
from testbed.simulated import class_rows, margins_of, presence_rows, quartet_rows, store_exam, store_run
from tests.running import run

ROWS = class_rows()


def asks(name, rows=ROWS):
    return (rows["class_name"] == name).fill_null(False).to_numpy()


def shows(name):
    return ROWS["classes_shown"].list.contains(name).to_numpy()


def answers(yes, seed=0):
    """Margins that are clearly on the side of `yes`."""
    return np.where(yes, 4, -4) + np.random.default_rng(seed).normal(size=len(yes))


def figures_of(workspace, margins, rows=ROWS, **manifest):
    store_run(store_exam(rows, workspace), rows, margins, **manifest)
    return classes("exam", workspace=workspace).set_index("class")


def taken_for(found):
    return {name: [each["class"] for each in others] for name, others in found["confused_with"].items() if len(others)}


@pytest.mark.parametrize("rows", [ROWS, presence_rows()], ids=["class questions", "quartets"])
def test_each_classs_figures_equal_those_of_its_own_sentence(workspace, rows):
    margins = margins_of(rows, 0.6) - 1.5 * (rows["concept"] == "shark").to_numpy()
    found = figures_of(workspace, margins, rows)
    assert set(found.index) == set(rows["concept"])
    for name, row in found.iterrows():
        own = (rows["concept"] == name).to_numpy()
        label, margin = rows["label"].to_numpy()[own], margins[own]
        assert row["auc_low"] < row["auc"] == pytest.approx(roc_auc_score(label, margin), abs=1e-5)
        assert (row["misses"], row["false_alarms"]) == ((margin[label] <= 0).sum(), (margin[~label] > 0).sum())
    assert found.index[0] == "shark"
    assert taken_for(found) == {}


@pytest.mark.parametrize("decides", [True, False])
def test_a_fitted_threshold_takes_out_the_dislike_of_one_word(workspace, decides):
    shark = figures_of(workspace, answers(ROWS["label"]) - 20 * asks("shark"), decides=decides).loc["shark"]
    assert max(shark["fitted_miss_rate"], shark["fitted_false_alarm_rate"]) < 0.1
    assert shark["miss_rate"] == (1 if decides else shark["fitted_miss_rate"])


def test_close_ups_have_figures_of_their_own_and_no_say_in_the_ranking(workspace):
    rows = pl.concat([ROWS, class_rows(view_kind="close-up")])
    found = figures_of(workspace, margins_of(rows, np.where(rows["view_kind"] == "whole", -9, 9)), rows)
    assert found[["auc", "close_up_auc", "true_statements"]].values.tolist() == [[0, 1, 80]] * 4
    assert leaderboard("exam", workspace=workspace)["value"].tolist() == [0]


def test_a_class_with_only_close_ups_is_judged_by_those_and_the_opening_says_so(workspace):
    rows = pl.concat([ROWS.filter(~asks("shark")), class_rows(view_kind="close-up")])
    found = figures_of(workspace, answers(rows["label"].to_numpy() & ~asks("shark", rows)), rows)
    assert found.loc["shark", ["miss_rate", "true_statements"]].tolist() == [1, 80]
    assert found["close_up_auc"].isna().tolist() == [True, False, False, False]
    _, finding, limit = summary("exam", workspace=workspace)["exam"]
    assert finding.startswith("run misses shark (100%") and limit.startswith("The figures for shark are from close-ups")


def test_the_size_at_which_misses_begin_is_found_and_none_is_made_up(workspace):
    unseen = np.where(
        asks("shark"), ROWS["class_size"].to_numpy() < 60, np.random.default_rng(0).random(len(ROWS)) < 0.3
    )
    limits = figures_of(workspace, answers(ROWS["label"].to_numpy() & ~unseen))["misses_below"].dropna()
    assert limits.to_dict() == {"shark": pytest.approx(60, abs=5)}


def test_rare_random_errors_seldom_give_a_size_limit_or_a_confusion(workspace):
    exam = store_exam(ROWS, workspace)
    for seed in range(25):
        slips = np.random.default_rng(seed).random(len(ROWS)) < 0.05
        store_run(exam, ROWS, answers(ROWS["label"].to_numpy() ^ slips), f"run{seed}")
    found = classes("exam", workspace=workspace)
    assert len(found) == 100
    assert found["misses_below"].count() <= 2 and found["confused_with"].map(len).sum() <= 2


def test_swapped_classes_are_taken_for_each_other_and_for_no_class_that_merely_shares_their_frames(workspace):
    with_fish = pl.when(pl.col("classes_shown").list.contains("shark") & (pl.col("shot") % 3 > 0))
    crowded = with_fish.then(pl.col("classes_shown").list.concat(pl.lit("coral"))).otherwise("classes_shown")
    yes = np.select([asks("shark"), asks("stingray")], [shows("stingray"), shows("shark")], ROWS["label"].to_numpy())
    found = figures_of(workspace, answers(yes), ROWS.with_columns(classes_shown=crowded))
    assert taken_for(found) == {"shark": ["stingray"], "stingray": ["shark"]}
    opening = summary("exam", workspace=workspace)["exam"][1]
    assert opening.startswith("run takes stingray for shark (100% of frames) and shark for stingray (100% of frames).")


@pytest.mark.parametrize("nouns", [("shark", "stingray"), ("shark", "stingray", "fish")])
def test_in_an_exam_of_quartets_a_swap_is_a_confusion_and_a_liking_for_a_word_is_none(workspace, nouns):
    rows = presence_rows(nouns=nouns)
    seen = rows["shown"].replace({"shark": "stingray", "stingray": "shark"})
    swaps = figures_of(workspace, answers(seen == rows["concept"]), rows)
    assert taken_for(swaps) == {"shark": ["stingray"], "stingray": ["shark"]}
    likes = figures_of(workspace, answers(rows["label"]) + 20 * (rows["concept"] == "shark").to_numpy(), rows)
    assert (taken_for(likes), likes["auc"].min()) == ({}, pytest.approx(1))


def test_a_class_that_is_always_denied_leads_the_table_though_every_pair_is_right(workspace):
    rows = presence_rows()
    first = figures_of(workspace, np.where(rows["label"], 1, -5) - 3 * (rows["concept"] == "shark").to_numpy(), rows)
    assert (first.index[0], *first.iloc[0][["auc", "miss_rate", "false_alarms"]]) == ("shark", 1, 1, 0)
    printed = run("report", "exam")
    assert "shark 100 / 0" in " ".join(printed.split())
    assert "Asked outright, run nearly always misses shark." in printed


@pytest.fixture
def site(workspace):
    """One run sees every class and guesses at the rest. The other is perfect, but for missing 70% of the sharks."""
    rows = pl.concat([ROWS, quartet_rows(300, categories=["spatial", "counting"])], how="diagonal_relaxed")
    exam, is_class = store_exam(rows, workspace), rows["class_name"].is_not_null().to_numpy()
    store_run(exam, rows, margins_of(rows, np.where(is_class, 5, 0)), "specialist")
    missed = asks("shark", rows) & (rows["number"].to_numpy() % 10 < 7)
    store_run(exam, rows, answers(rows["label"].to_numpy() & ~missed), "generalist")


def test_the_opening_leads_with_the_classes_and_gives_general_skills_a_verdict_of_their_own(site, workspace):
    first, specialist, generalist, second, *_ = summary("exam", workspace=workspace)["exam"]
    assert first.startswith("Your classes: ") and "the best run, specialist," in first
    assert first.endswith("it is better on shark.")
    assert specialist.startswith("specialist has no class that it is shown to miss")
    assert generalist.startswith("generalist misses shark (70% of the frames with it).")
    assert second.startswith("General skills: ") and "the best run, generalist," in second
    boards = (leaderboard("exam", general=general, workspace=workspace)["run"][0] for general in (False, True))
    assert tuple(boards) == ("specialist", "generalist")
    assert "class shark" in set(weak_spots("exam", "generalist", workspace=workspace)["slice"])


def test_the_command_gives_a_row_for_each_class_with_the_runs_side_by_side(site, tmp_path):
    header, _, *lines = (line.split() for line in run("report", "exam", "--classes").splitlines()[1:7])
    assert (header[-2:], [line[0] for line in lines]) == (
        ["specialist", "generalist"],
        ["shark", "fish", "jellyfish", "stingray"],
    )
    rows = json.loads(run("report", "exam", "--classes", "--json"))["classes"]
    assert [(row["class"], row["run"]) for row in rows if row["auc"] < 0.9] == [("shark", "generalist")]
    run("report", "exam", "--html", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.index(">AUC by class</h3>") < page.index(">General skills</h3>") < page.index(">Weak spots</h3>")


@pytest.mark.parametrize(("fault", "metric"), [("blind", "auc"), ("always denies", "accuracy")])
def test_a_comparison_fails_when_one_class_gets_worse_though_the_others_gain(workspace, fault, metric):
    exam = store_exam(ROWS, workspace)
    store_run(exam, ROWS, margins_of(ROWS, np.where(asks("shark"), 1.5, 0.5), 1), "old")
    better = margins_of(ROWS, np.where(asks("shark"), 0 if fault == "blind" else 1.5, 3), 2)
    store_run(exam, ROWS, better - 20 * asks("shark") * (fault != "blind"), "new")
    changes = compare("exam", "old", "new", workspace=workspace)
    assert changes["verdict"][0] != "worse"
    assert changes.query("verdict == 'worse'")[["by", "slice", "metric"]].values.tolist() == [
        ["class", "shark", metric]
    ]


@pytest.mark.parametrize(
    ("category", "phrase", "named"),
    [
        ("color", ["bishop on the left", "is", "white"], ["white bishop"]),
        ("possession", ["bishop", "not wearing", "hardhat"], ["bishop not wearing hardhat"]),
        ("attribute", ["bishop", "is", "not wearing a hard hat"], ["bishop not wearing a hard hat"]),
        ("room", ["image", "is", "kitchen"], ["kitchen"]),
        ("spatial", ["bishop", "to the left of", "king"], []),
    ],
)
def test_a_class_is_what_the_statement_says_is_there(workspace, category, phrase, named):
    rows = quartet_rows(5, categories=[category], nouns=["bishop"]).with_columns(phrases=pl.lit([phrase]))
    store_run(store_exam(rows, workspace), rows, margins_of(rows), decides=False)
    assert classes("exam", workspace=workspace)["class"].tolist() == named
