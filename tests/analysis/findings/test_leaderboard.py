import json

import numpy as np
import polars as pl
import pytest

from sceneprobe.analysis.api import compare, leaderboard, list_runs, report
from sceneprobe.errors import SceneprobeError
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run
from tests.running import run


@pytest.fixture
def rows():
    return quartet_rows(300, 100)


@pytest.fixture
def exam(rows, workspace):
    """With a run that is wrong on one quartet in ten."""
    exam = store_exam(rows, workspace)
    store_run(exam, rows, margins_of(rows, np.where(rows["number"] % 10 == 0, -99, 99)), "whole")
    return exam


@pytest.mark.parametrize("outcome", ["neither", "unreadable"])
def test_leaving_out_the_hard_statements_gains_no_rank(exam, rows, workspace, outcome):
    store_run(exam, rows, margins_of(rows, 99), "choosy", np.where(rows["number"] % 10 < 3, outcome, "scored"))
    board = leaderboard("exam", workspace=workspace)
    assert board["run"].tolist() == ["whole", "choosy"]
    assert board.loc[1, ["value", "answered", "ranked_by"]].tolist() == pytest.approx([1, 0.7, 0.85], abs=0.01)
    printed = run("report", "exam")
    assert "ranked by" in printed
    assert f"-100.0) on {len(rows.filter(pl.col('number') % 10 >= 3, category='color'))}" in printed


@pytest.mark.parametrize("scored", [pl.col("number") % 10 == 1, pl.col("category") != "spatial"])
def test_a_run_that_lacks_most_of_a_category_has_no_overall_figure_and_no_rank(exam, rows, workspace, scored):
    part = rows.filter(scored)
    store_run(exam, part, margins_of(part, 99), "a-part")
    board = leaderboard("exam", workspace=workspace)
    assert (board["run"].tolist(), board["rank"].isna().tolist()) == (["whole", "a-part"], [False, True])
    figures = report("exam", metrics="paired_accuracy", workspace=workspace)
    assert set(figures.query("run == 'a-part'")["by"]) == {"category"}


def test_every_run_is_averaged_over_the_same_categories(workspace):
    rows = quartet_rows(112).with_columns(
        category=pl.when(pl.col("number") < 12).then(pl.lit("room")).otherwise(pl.lit("color"))
    )
    exam, margins = store_exam(rows, workspace), margins_of(rows, np.where(rows["category"] == "room", -99, 99))
    store_run(exam, rows, margins, "whole")
    store_run(exam, rows, margins, "under-40-rooms", np.where(rows["number"] < 3, "neither", "scored"))
    assert leaderboard("exam", workspace=workspace)["value"].tolist() == pytest.approx([0.5, 0.5])


def test_a_probe_is_listed_but_gives_no_figure_anywhere(exam, rows, workspace):
    store_run(exam, rows, margins_of(rows, 99), "search", probe=True)
    printed = json.loads(run("report", "exam", "--json"))
    assert {row["run"] for part in ("figures", "leaderboard", "classes") for row in printed[part]} == {"whole"}
    assert any(note.startswith("search is left out. It is a probe") for note in printed["notes"]["exam"])
    assert list_runs(workspace=workspace)["probe"].tolist() == [True, False]
    with pytest.raises(SceneprobeError, match="skewed sample"):
        report("exam", runs="search", workspace=workspace)
    with pytest.raises(SceneprobeError, match="skewed sample"):
        compare("exam", "whole", "search", workspace=workspace)


def test_a_category_where_the_best_run_passes_95_percent_is_flagged(exam, rows):
    store_run(exam, rows, margins_of(rows, np.where(rows["category"] == "color", 99, 0)), "colorist")
    printed = json.loads(run("report", "exam", "--json"))
    assert [(row["slice"], row["run"]) for row in printed["saturated"]] == [("color", "colorist")]
    assert "colorist passes 95% on color" in printed["summary"]["exam"][-1]


def test_a_blind_run_that_answers_where_no_image_opens_costs_the_others_no_rank(rows, workspace):
    exam = store_exam(rows, workspace)
    store_run(exam, rows, margins_of(rows, 99), "sighted", np.where(rows["number"] % 4, "unreadable", "scored"))
    store_run(exam, rows, np.zeros(len(rows)), "blind", blind=True)
    board = leaderboard("exam", workspace=workspace)
    assert board[["run", "rank", "ranked_by"]].values.tolist() == [
        ["sighted", 1, pytest.approx(1)],
        ["blind", 2, pytest.approx(0.5)],
    ]
