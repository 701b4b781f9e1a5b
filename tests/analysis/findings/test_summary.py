import numpy as np
import polars as pl

from sceneprobe.analysis.api import summary
from sceneprobe.analysis.findings.limits import limits
from sceneprobe.analysis.findings.report import open_results
from sceneprobe.analysis.findings.standings import standings_of
from sceneprobe.analysis.findings.summary.paragraphs import summary_of
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run
from tests.running import run

SKILLS = {"color": 2.0, "shape": 0.35, "spatial": 0.0, "counting": -0.5, "room": 2.0}


def test_the_opening_sorts_the_categories_by_what_the_figures_can_bear(workspace):
    rows = quartet_rows(800, 400, ["color", "shape", "spatial", "counting"])
    rows = rows.with_columns(category=pl.when(pl.col("number") < 3).then(pl.lit("room")).otherwise("category"))
    exam, skill = (
        store_exam(rows, workspace, options={"categories": [*SKILLS, "weather"]}),
        rows["category"].replace_strict(SKILLS, return_dtype=pl.Float64).to_numpy(),
    )
    store_run(exam, rows, margins_of(rows, skill), "new")
    store_run(exam, rows, margins_of(rows, np.where(rows["category"] == "color", 0, skill), 1), "old")
    ranking, new, old, unsaid = summary("exam", workspace=workspace)["exam"]
    assert "the best run, new," in ranking
    assert "It is clearly ahead of the next, old (" in ranking
    assert ranking.endswith("it is better on color.")
    parts = (
        "does well on color",
        "many mistakes, on shape",
        "no better than guessing on spatial",
        "worse than guessing on counting",
    )
    assert all(part in new for part in parts)
    assert "does well" not in old
    assert unsaid.startswith("There are too few statements to judge room. This exam has no statements on weather.")
    assert run("report", "exam").splitlines()[:2] == ["exam: in short", ranking]


def test_a_small_exam_claims_neither_a_lead_nor_blindness(workspace):
    rows = quartet_rows(12, categories=["color"])
    exam = store_exam(rows, workspace)
    for name, right in (("one", 7), ("other", 6)):
        store_run(exam, rows, margins_of(rows, np.where(rows["number"] < right, 99, -99)), name)
    ranking, one, *_ = summary("exam", workspace=workspace)["exam"]
    assert "No run is clearly the best: these statements can't tell one apart from other (50%)." in ranking
    assert one == "one would need more statements to be judged on color (58%)."
    store_run(exam, rows, margins_of(rows, np.where(rows["number"] < 11, 99, -99)), "third")
    assert summary("exam", workspace=workspace)["exam"][1].endswith("though the figure is rough, on color (92%).")


def test_the_opening_says_what_more_phrases_and_shots_change(workspace):
    rows = quartet_rows(200, 200, hops=(1, 4))
    exam, margins = store_exam(rows, workspace, kind="complexity"), margins_of(rows, np.where(rows["hops"] == 1, 9, 0))
    store_run(exam, rows, margins, "chat")
    store_run(exam, rows, margins_of(rows, 0, 1), "chat-2", model="chat", shots=2)
    text = " ".join(summary("exam", workspace=workspace)["exam"])
    assert "With 4 phrases in a statement instead of one, chat falls from 100% to 5" in text
    assert "Shown 2 answered examples first (chat-2), chat got clearly worse overall" in text


def test_the_opening_names_another_exam_that_measures_a_limit_and_leaves_out_a_tiny_one(workspace):
    for name, quartets, skill in (("hard", 200, 0), ("easy", 200, 9), ("tiny", 3, 0)):
        rows = quartet_rows(quartets, hops=(1, 4))
        exam = store_exam(rows, workspace, name=name, kind="complexity")
        store_run(exam, rows, margins_of(rows, np.where(rows["hops"] == 1, 9, skill)), "chat")
    exams = open_results(["hard", "easy", "tiny"], [], None, workspace)
    text = " ".join(summary_of(standings_of(exams[0]), limits(exams)))
    assert "instead of one, chat falls" in text
    assert "instead of one (in easy), chat does not clearly change" in text
    assert text.count("instead of one") == 2


def test_the_opening_owns_up_to_a_run_that_orders_every_pair_but_always_says_yes(workspace):
    rows = quartet_rows(50, categories=["color"])
    store_run(store_exam(rows, workspace), rows, margins_of(rows, 9) + 99)
    assert summary("exam", workspace=workspace)["exam"][1] == (
        "run does well on color (100%). Asked outright, run says yes to 100% of all statements, true or false."
    )
