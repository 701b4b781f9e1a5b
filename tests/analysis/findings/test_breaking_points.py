import json

import numpy as np
import polars as pl
import pytest

from sceneprobe import breaking_points, curves, leaderboard, summary, suspect_labels, weak_spots
from sceneprobe.analysis.figures.items import Items
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run
from testbed.simulated_ladders import LadderModel, interval_found, ladder_rows, random_ladder_model
from tests.running import run


def hard_exam(workspace, rows, **climbers):
    exam = store_exam(rows, workspace, kind="hard")
    for seed, (name, climber) in enumerate(climbers.items()):
        store_run(exam, rows, climber.margins(rows, seed), name)
    return exam


def test_each_run_has_its_point_or_the_end_of_the_ladder_that_it_lies_beyond(workspace):
    hard_exam(workspace, ladder_rows(100), few=LadderModel(6, 3), none=LadderModel(0.5), every=LadderModel(500))
    found = breaking_points("exam", workspace=workspace).set_index("run")
    assert found["verdict"].to_dict() == {"few": "breaks", "none": "fails the easiest", "every": "passes the hardest"}
    assert 5 < found.loc["few", "low"] < 6 < found.loc["few", "high"] < 7
    assert summary("exam", workspace=workspace)["exam"][:3] == [
        "every counts up to 64 or more.",
        "few counts up to 6.",
        "none can't count 2.",
    ]
    assert "every is clearly ahead on count." in summary("exam", workspace=workspace)["exam"][3]
    # Failing the hard levels is no weak spot, and no reason to doubt a label.
    assert weak_spots("exam", workspace=workspace).empty
    assert suspect_labels("exam", workspace=workspace).empty


def test_on_the_ladder_of_size_fewer_pixels_are_better(workspace, tmp_path):
    hard_exam(workspace, ladder_rows(150, "size"), sharp=LadderModel(6, 3), blurry=LadderModel(14, 3))
    printed = run("report", "exam", "--html", tmp_path / "page.html", "--workspace", workspace.folder)
    assert "sharp tells colors down to 6 pixels." in printed
    assert "sharp is clearly ahead on size: color." in printed
    assert "size: color, by the side of the subject" in (tmp_path / "page.html").read_text()
    listed = json.loads(run("report", "exam", "--breaking-points", "--json", "--workspace", workspace.folder))
    assert [each["level"] for each in listed["breaking_points"]] == pytest.approx([14, 6], rel=0.1)


def test_intervals_hold_the_true_point_and_within_gets_narrower_ones_from_fewer_statements(workspace):
    rows = ladder_rows(60)
    items = Items(store_exam(rows, workspace, kind="hard"))
    climbers = [random_ladder_model(seed) for seed in range(30)]
    points = np.array([each.point for each in climbers])
    margins = [each.margins(rows, seed) for seed, each in enumerate(climbers)]
    aimed, even = (
        np.array([interval_found(items, each, **design) for each in margins]).T
        for design in ({"within": 10}, {"quartets": 15})
    )
    for low, high, _ in (aimed, even):
        assert ((low <= points) & (points <= high)).sum() >= 27
    assert aimed[2].mean() < even[2].mean()
    assert np.median(aimed[1] / aimed[0]) < np.median(even[1] / even[0])
    # Two levels near 75% don't end the search while the point could still be anywhere.
    assert not ((aimed[0] == 2) & (aimed[1] == 64)).any()


def test_intervals_allow_for_quartets_that_share_photographs(workspace):
    rows, climber = ladder_rows(60).with_columns(shot=pl.col("number") % 8), LadderModel(12, by_photo=1)

    def held(photo):
        items = Items(store_exam(rows.with_columns(photo=pl.format("made/{}", photo)), workspace, kind="hard"))
        found = (interval_found(items, climber.margins(rows, seed)) for seed in range(40))
        return sum(low <= climber.point <= high for low, high, _ in found)

    assert held("shot") >= 35
    assert held("number") <= 30  # as if each quartet had a photograph of its own


def test_a_run_that_was_asked_near_its_own_point_has_no_mean_over_levels(workspace):
    rows = ladder_rows(40)
    exam = hard_exam(workspace, rows, whole=LadderModel(6))
    near = rows.filter(pl.col("level").is_in([24, 32, 48]))
    store_run(
        exam, near, LadderModel(32).margins(near), "aimed", within=10, pictures_hash=exam.manifest["pictures_hash"]
    )
    assert leaderboard("exam", workspace=workspace).dropna(subset="value")["run"].tolist() == ["whole"]
    aimed = breaking_points("exam", runs="aimed", workspace=workspace).iloc[0]
    assert aimed["low"] < 32 < aimed["high"]


def test_which_has_a_control_and_the_score_of_the_overlap_rule(workspace):
    # The rival's box misses the blue one, until at the last level it covers all of it, as the holder's does.
    rows = quartet_rows(40, 40, ["activity"], range(5)).filter(pl.col("row_in_quartet") < 2)
    blue, covers = [10, 10, 10, 10], pl.col("label") | (pl.col("hops") == 4)
    boxes = pl.when(pl.col("hops") == 0).then(pl.lit([blue])).when(covers).then(pl.lit([[0, 0, 50, 50], blue]))
    rows = rows.with_columns(ladder=pl.lit("which"), level="hops", hops=1, boxes=boxes.otherwise([[60, 0, 9, 9], blue]))
    exam = store_exam(rows, workspace, kind="hard")
    store_run(exam, rows, margins_of(rows, 0), "guesser")
    store_run(exam, rows, margins_of(rows, np.where(rows["level"] < 3, 3, 0)), "reader")
    rule = curves("exam", workspace=workspace).query("run == '(overlap rule)'")
    assert dict(zip(rule["level"], rule["value"], strict=True)) == {1: 1, 2: 1, 3: 1, 4: 0.5}
    assert summary("exam", workspace=workspace)["exam"][:2] == [
        "guesser can't read a drawn box.",
        "reader tells which is meant up to near rivals.",
    ]


def test_sentence_length_is_reported_as_a_ladder(workspace):
    rows = quartet_rows(200, 200, hops=(1, 2, 3, 4, 5))
    store_run(store_exam(rows, workspace, kind="complexity"), rows, margins_of(rows, 0.477 * 2.0 ** (3 - rows["hops"])))
    assert "run follows statements of up to 3 phrases." in " ".join(summary("exam", workspace=workspace)["exam"])
    assert breaking_points("exam", workspace=workspace)["level"].tolist() == [pytest.approx(3, abs=0.3)]


@pytest.mark.parametrize(("skill", "is_advised"), [(2.5, True), (0.7, False)])
def test_a_run_that_passes_95_percent_is_told_how_to_build_the_hard_exam(workspace, skill, is_advised):
    rows = quartet_rows()
    store_run(store_exam(rows, workspace), rows, margins_of(rows, skill))
    assert ("build exam-hard --kind hard" in " ".join(summary("exam", workspace=workspace)["exam"])) is is_advised
