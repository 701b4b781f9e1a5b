import zlib

import pytest

import sceneprobe
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.run import Run
from testbed import trials
from tests.models.conftest import NOUNS, looks_red, margins
from tests.models.conftest import make_exam as make_exam
from tests.running import run


def wrong_on(share):
    def judge(image, statements):
        is_wrong = [zlib.crc32(image.tobytes() + text.split()[1].encode()) < share * 2**32 for text in statements]
        return [-m if wrong else m for m, wrong in zip(looks_red(image, statements), is_wrong, strict=True)]

    return judge


@pytest.fixture
def exam(make_exam):
    return make_exam(pairs=50, nouns=NOUNS)


def test_a_category_stops_once_it_has_100_pairs_and_a_narrow_interval(exam, workspace):
    sure, unsure = (sceneprobe.score_within("exam", wrong_on(share), 5, workspace=workspace)[0] for share in (0, 0.15))
    assert sure.name == "judge-within5" and len(margins(sure)) == 200 < len(margins(unsure)) < 800
    assert margins(sure).keys() < margins(unsure).keys()
    rows = exam.frame()
    assert set(rows[rows["id"].isin(margins(unsure))].groupby("group").size()) == {4}
    figures = sceneprobe.report("exam", metrics="paired_accuracy", workspace=workspace)
    assert len(figures) == 4 and (figures["high"] - figures["low"] <= 0.1).all()


def test_such_a_run_is_marked_and_is_ranked_and_compared_with_a_full_one(exam, workspace, tmp_path):
    (tmp_path / "own.py").write_text("from tests.models.conftest import looks_red")
    sceneprobe.score("exam", wrong_on(0.2), name="full", workspace=workspace)
    run("score", "exam", "--model", f"{tmp_path}/own.py:looks_red", "--within", 5, "--name", "quick")
    assert Run("quick", exam).manifest["within"] == 5
    assert sceneprobe.leaderboard("exam", workspace=workspace)[["run", "rank"]].to_numpy().tolist() == [
        ["quick", 1],
        ["full", 2],
    ]
    assert "1,400 of 1,600 statements were left out by lot" in " ".join(run("report", "exam").split())
    changes = sceneprobe.compare("exam", "full", "quick", workspace=workspace)
    assert set(zip(changes["statements"], changes["verdict"], strict=True)) == {(200, "better")}


def test_stopping_early_keeps_the_coverage_of_the_intervals(workspace):
    holds, share, _ = trials.coverage_within(workspace, 60, 1.2)
    assert holds >= 0.92 and share < 0.2


@pytest.mark.parametrize("points", [0, 50, float("nan")])
def test_points_out_of_range_are_refused(workspace, points):
    with pytest.raises(SceneprobeError, match="above 0 and below 50"):
        sceneprobe.score_within("exam", looks_red, points, workspace=workspace)
