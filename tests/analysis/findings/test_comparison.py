import json

import numpy as np
import polars as pl
import pytest

from sceneprobe.analysis.api import compare
from sceneprobe.errors import SceneprobeError
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run


@pytest.fixture
def rows():
    return quartet_rows(600, 200)


def two_runs(workspace, rows, skill, **candidate):
    exam = store_exam(rows, workspace)
    store_run(exam, rows, margins_of(rows, 1, 1), "old")
    store_run(exam, rows, margins_of(rows, skill, 2), "new", **candidate)


def verdicts(workspace, **options):
    return compare("exam", "old", "new", **options, workspace=workspace).set_index("slice")["verdict"].to_dict()


def test_a_worse_candidate_exits_with_3_and_a_better_one_with_0(workspace, rows, cli):
    two_runs(workspace, rows, 0.5)
    worse = cli("compare", "exam", "old", "new", "--json", fails=True)
    assert (worse.returncode, json.loads(worse.stdout)["regression"]) == (3, True)
    assert "better" in cli("compare", "exam", "new", "old").stdout


def test_a_loss_in_one_category_is_caught_though_gains_in_others_hide_it(workspace, rows):
    two_runs(workspace, rows, np.where(rows["category"] == "color", 0.5, 1.4))
    assert verdicts(workspace) == {"overall": "unclear", "presence": "better", "color": "worse", "spatial": "better"}


def test_a_loss_within_the_tolerance_is_no_regression(workspace, rows):
    two_runs(workspace, rows, 0.7)
    assert verdicts(workspace)["overall"] == "worse"
    assert set(verdicts(workspace, tolerance=0.15).values()) == {"unclear"}


def test_a_model_that_stops_answering_has_regressed(workspace, rows):
    two_runs(workspace, rows, 1, outcomes=np.where(rows["number"] % 3 == 0, "neither", "scored"))
    changes = compare("exam", "old", "new", workspace=workspace)
    assert changes[changes["verdict"] == "worse"]["metric"].tolist() == ["neither"]


def test_runs_are_compared_only_where_both_have_scores(workspace, rows):
    exam, easy = store_exam(rows, workspace), rows.head(400)
    store_run(exam, rows, margins_of(rows, np.where(rows["number"] < 100, 99, -99)), "old")
    store_run(exam, easy, margins_of(easy, 99), "new")
    first = compare("exam", "old", "new", workspace=workspace).iloc[0]
    assert first[["before", "difference", "statements"]].tolist() == pytest.approx([1, 0, 400])
    store_run(exam, rows.tail(400), margins_of(rows.tail(400)), "elsewhere")
    with pytest.raises(SceneprobeError, match="in common"):
        compare("exam", "new", "elsewhere", workspace=workspace)


def test_three_losses_of_three_prove_nothing(workspace):
    few = quartet_rows(3, 50, ["color"])
    two_runs(workspace, few, -99)
    assert verdicts(workspace)["overall"] == "unclear"


def test_no_difference_on_a_few_pairs_is_not_reported_as_certain(workspace):
    rows = quartet_rows(15, categories=["color"])
    exam = store_exam(rows, workspace)
    for name in ("old", "new"):
        store_run(exam, rows, margins_of(rows), name)
    overall = compare("exam", "old", "new", workspace=workspace).iloc[0]
    assert (overall["difference"], overall["low"], overall["high"]) == pytest.approx((0, -3 / 30, 3 / 30))


def losses(workspace, **options):
    changes = compare("exam", "old", "new", **options, workspace=workspace).query("verdict == 'worse'")
    return list(zip(changes["metric"], changes["slice"], strict=True))


@pytest.mark.parametrize(("kept", "fails"), [(4, True), (1200, True), (2300, True), (2380, False)])
def test_a_candidate_that_was_not_scored_to_the_end_fails_however_well_it_did(workspace, rows, kept, fails):
    exam = store_exam(rows, workspace)
    store_run(exam, rows, margins_of(rows), "old")
    store_run(exam, rows.head(kept), margins_of(rows.head(kept), 99), "new")
    assert losses(workspace) == [("unscored", "overall")] * fails


def test_a_candidate_whose_images_would_not_open_fails_unless_the_baselines_would_not_either(workspace, rows):
    outcomes = np.where(rows["number"] % 5 == 0, "unreadable", "scored")
    two_runs(workspace, rows, 1, outcomes=outcomes)
    assert losses(workspace) == [("unscored", "overall")]
    store_run(store_exam(rows, workspace), rows, margins_of(rows, 1, 1), "old", outcomes)
    assert losses(workspace) == []


def test_a_small_category_that_is_missing_whole_fails(workspace):
    rows = quartet_rows(1000, 200)
    rows = rows.with_columns(category=pl.when(pl.col("number") < 12).then(pl.lit("room")).otherwise("category"))
    exam, rest = store_exam(rows, workspace), rows.filter(pl.col("category") != "room")
    store_run(exam, rows, margins_of(rows, 99), "old")
    store_run(exam, rest, margins_of(rest, 99), "new")
    assert losses(workspace) == [("unscored", "room")]


@pytest.mark.parametrize("short", [["old"], ["old", "new"]])
def test_a_few_shared_statements_cannot_pass_the_gate(workspace, rows, short):
    exam = store_exam(rows, workspace)
    for name in ("old", "new"):
        part = rows.head(8) if name in short else rows
        store_run(exam, part, margins_of(part, 99), name)
    with pytest.raises(SceneprobeError, match=r'share only 8 of the 2,400 .* Score the rest of "old"'):
        losses(workspace)


@pytest.mark.parametrize(
    ("skill", "shift", "where", "expected"),
    [
        (1, 50, None, [("accuracy", "overall")]),
        (1, -50, None, [("accuracy", "overall")]),
        (1, 1.5, None, [("accuracy", "overall")]),
        (0, 50, None, [("yes_rate", "overall")]),
        (0, 50, "color", [("yes_rate", "color")]),
        (1, 0.1, None, []),
    ],
)
def test_a_new_lean_to_one_answer_fails_though_paired_accuracy_is_the_same(
    workspace, rows, skill, shift, where, expected
):
    exam, margins = store_exam(rows, workspace), margins_of(rows, skill)
    store_run(exam, rows, margins, "old")
    store_run(exam, rows, margins + shift * np.where(where and rows["category"] != where, 0, 1), "new")
    assert losses(workspace) == expected
    assert "worse" not in set(compare("exam", "new", "old", workspace=workspace)["verdict"])


def test_a_loss_on_the_statements_from_vqa_fails_too(workspace, rows):
    answered = pl.col("category") == "color"
    rows = rows.with_columns(origin=pl.when(answered).then(pl.lit("answered")), source=pl.lit("VQA v2"))
    two_runs(workspace, rows, np.where(rows["category"] == "color", 0, 1))
    assert losses(workspace) == [("paired_accuracy", "color, from VQA")]


def test_a_tolerance_in_points_is_refused_in_python_where_it_would_pass_any_regression(workspace):
    rows = quartet_rows()
    exam = store_exam(rows, workspace)
    store_run(exam, rows, margins_of(rows, 2), "old")
    store_run(exam, rows, margins_of(rows, 0), "new")
    assert compare("exam", "old", "new", tolerance=0.02, workspace=workspace)["verdict"][0] == "worse"
    with pytest.raises(SceneprobeError, match=r"For 2 points, give 0\.02"):
        compare("exam", "old", "new", tolerance=2, workspace=workspace)
