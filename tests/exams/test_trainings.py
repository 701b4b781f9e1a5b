"""Runs of two trainings are never taken for each other, and those of one training always find each other."""

import json
import zlib

import pytest
from click.testing import CliRunner

import sceneprobe
from sceneprobe.cli.main import sceneprobe as main
from sceneprobe.errors import SceneprobeError
from sceneprobe.models import load_scorer
from sceneprobe.models.families.checkpoint import Checkpoint
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run
from tests.models.conftest import looks_red, make_exam  # noqa: F401
from tests.running import run
from tests.test_stored import second  # noqa: F401


@pytest.fixture
def score(make_exam, workspace):  # noqa: F811
    """Scores a model that claims to lie at `path`, and is right on the given share of the images."""
    make_exam(pairs=16)

    def scored(path, right=1.0, weights=None, first_log=None, within=None, **options):
        def judge(image, statements):
            sign = 1 if zlib.crc32(image.tobytes()) % 100 < 100 * right else -1
            return [sign * margin for margin in looks_red(image, statements)]

        model = load_scorer(judge, revision=weights or f"{path} {right}")
        model.identity["model"], model.label, model.first_log = path, path.rpartition("/")[2], first_log
        if within:
            return sceneprobe.score_within("exam", model, within, workspace=workspace, **options)[0]
        return sceneprobe.score("exam", model, workspace=workspace, **options)[0]

    return scored


def trends(workspace, exam="exam"):
    found = sceneprobe.trend(exam, workspace=workspace).sort_values("step")
    return {series: list(part["run"].unique()) for series, part in found.groupby("series")}


def gate(*arguments):
    result = CliRunner().invoke(main, ["compare", "exam", *arguments, "--best", "--json"], catch_exceptions=False)
    return result.exit_code, *(json.loads(result.stdout)[side] for side in ("baseline", "candidate"))


def test_a_second_trainings_checkpoint_is_graded_in_its_own_training(score, workspace):
    score("org/base", 0.7, step=0)
    score("/runs/monday/checkpoint-500")
    assert gate("checkpoint-500") == (0, "base", "checkpoint-500")
    score("/runs/tuesday/checkpoint-500", 0)
    score("/runs/tuesday/checkpoint-900", 0.7)
    either = r"checkpoint-500-1 \(monday@500\) or checkpoint-500-2 \(tuesday@500\)"
    for baseline, candidate in (None, "checkpoint-500"), ("checkpoint-500", "checkpoint-900"):
        with pytest.raises(SceneprobeError, match=either):
            sceneprobe.compare("exam", baseline, candidate, workspace=workspace)
    assert set(sceneprobe.report("exam", runs="tuesday@500", workspace=workspace)["run"]) == {"checkpoint-500-2"}
    assert gate("tuesday@500") == gate("checkpoint-500-2") == (3, "base", "checkpoint-500-2")
    assert gate("monday@500") == gate("checkpoint-500-1") == (0, "base", "checkpoint-500")
    assert gate("checkpoint-900") == (0, "base", "checkpoint-900")
    assert sceneprobe.compare("exam", "checkpoint-500", "checkpoint-500-2", workspace=workspace)["after"][0] == 0
    assert trends(workspace) == {
        "monday": ["base", "checkpoint-500"],
        "tuesday": ["base", "checkpoint-500-2", "checkpoint-900"],
    }
    assert "The training tuesday has the runs checkpoint-500-2 and" in run("report", "exam", "--markdown")
    assert "/runs/tuesday/checkpoint-500 tuesday 500" in " ".join(run("list").split())


def test_a_gate_refuses_the_name_of_a_model_that_was_overwritten_and_scored_again(score, workspace):
    score("org/base"), score("/runs/best"), score("/runs/best", 0)
    with pytest.raises(SceneprobeError, match=r"Say which: best-1 .* or best-2"):
        sceneprobe.compare("exam", "base", "best", workspace=workspace)


def test_other_weights_at_a_trainings_step_are_refused_until_the_user_says_what_they_are(score, workspace):
    score("/runs/checkpoint-100"), score("/runs/checkpoint-200")
    with pytest.raises(SceneprobeError, match=r'"runs" has a step 100 already.*--training.*--name.*--replace'):
        score("/runs/checkpoint-100", 0.5)
    score("/runs/checkpoint-100", 0.5, training="second")
    with pytest.raises(SceneprobeError, match=r"any of these trainings: runs, second\."):
        score("/runs/checkpoint-300", 0.5)
    score("/runs/checkpoint-300", 0.5, training="second")
    assert score("/runs/checkpoint-100", 0.6, training="second", replace=True).name == "checkpoint-100-2"
    assert trends(workspace) == {
        "runs": ["checkpoint-100", "checkpoint-200"],
        "second": ["checkpoint-100-2", "checkpoint-300"],
    }


def test_a_trainers_log_tells_two_trainings_in_one_folder_apart(score, workspace, tmp_path):
    def first_log(*losses):
        history = [{"eval_loss": 9}, *({"loss": loss} for loss in losses)]
        (tmp_path / "trainer_state.json").write_text(json.dumps({"log_history": history}))
        return Checkpoint(str(tmp_path), None, {}).first_log()

    for step, losses in (100, [3]), (200, [3, 2]), (50, [4]), (100, [4, 1]), (300, [3, 2, 1]):
        score(f"/runs/checkpoint-{step}", weights=str(losses), first_log=first_log(*losses))
    assert trends(workspace) == {
        "runs": ["checkpoint-100", "checkpoint-200", "checkpoint-300"],
        "runs-2": ["checkpoint-50", "checkpoint-100-2"],
    }
    assert first_log() is None


def test_the_best_earlier_run_is_found_however_much_of_the_exam_each_was_scored_on(score, workspace):
    score("/runs/checkpoint-1", 0.8), score("/runs/checkpoint-2"), score("/runs/checkpoint-1", 0.8, limit=4)
    score("/runs/checkpoint-3", 0.4, within=20), score("/runs/checkpoint-4", 0.4, within=20)
    assert gate("checkpoint-4-within20") == gate("runs@4") == (3, "checkpoint-2", "checkpoint-4-within20")
    assert trends(workspace) == {
        "runs": ["checkpoint-1", "checkpoint-2", "checkpoint-3-within20", "checkpoint-4-within20"]
    }


@pytest.mark.parametrize(
    ("runs", "trainings"),
    [
        ([("/a/runs/checkpoint-1",), ("/b/runs/checkpoint-2",), ("/a/runs/final", 3)], "runs runs-2 runs"),
        ([("/r/lr1-step10",), ("/r/lr2-step20",), ("/r/lr1-step30",)], "lr1 lr2 lr1"),
        ([("/r/epoch=0-step=5-val_loss=0.71",), ("/r/epoch=1-step=10-val_loss=0.52",)], "r r"),
        ([("/steps100/checkpoint-5",), ("/steps200/checkpoint-7",)], "steps100 steps200"),
        ([("/r/checkpoint-5/merged", 5), ("/r/checkpoint-7/merged", 7)], "merged merged"),
        ([("/night/2024-01-01", 1), ("/night/2024-02-09", 9), ("/night/spare", 10)], "night night night"),
        ([("/r/a", 5), ("/r/b", 5), ("/r/b", 9), ("/r/a", 9)], "r r-b r-b r"),
        ([("m.py:f", 5, "a-5"), ("m.py:f", 7, "b-7"), ("m.py:f", 9, "a-9")], "a b a"),
        ([("m.py:f", 1, "monday"), ("n.py:g", 2, "tuesday")], "training training"),
        ([("/r/ckpt-5",), ("/r/ckpt-5", 5, "new-5"), ("/r/ckpt-9", 9, "new-9"), ("/r/ckpt-7",)], "r r-new r-new r"),
    ],
)
def test_a_checkpoint_finds_its_training_by_its_place(score, runs, trainings):
    found = [
        score(path, weights=str(number), limit=4, **dict(zip(("step", "name"), more, strict=False)))
        for number, (path, *more) in enumerate(runs)
    ]
    assert [each.manifest["training"] for each in found] == trainings.split()


def test_an_adapters_training_starts_from_its_own_base(score, workspace):
    score("org/small", step=0, weights="s"), score("org/large", step=0, weights="l")
    score("/runs/checkpoint-5", weights="l+adapter")
    assert trends(workspace) == {"runs": ["large", "checkpoint-5"]}


def test_a_training_without_a_step_is_refused(score):
    with pytest.raises(SceneprobeError, match="needs a step"):
        score("/runs/final", training="mine")


def test_two_trainings_that_an_earlier_release_stored_from_one_folder_stay_apart(workspace):
    rows = quartet_rows(3)
    exam = store_exam(rows, workspace)
    for step in 5, 10:
        for end in "", "-2":
            model = {"model": f"/runs/checkpoint-{step}", "weights": f"{step}{end}"}
            store_run(exam, rows, margins_of(rows), f"checkpoint-{step}{end}", step=step, **model)
    assert trends(workspace) == {
        "runs": ["checkpoint-5", "checkpoint-10"],
        "runs-2": ["checkpoint-5-2", "checkpoint-10-2"],
    }


def test_the_second_releases_trainings_trend_and_go_on(second, monkeypatch):  # noqa: F811
    assert sorted(trends(second, "theirs").values()) == [["base", "checkpoint-80"], ["base", "checkpoint-80-2"]]
    with pytest.raises(SceneprobeError, match="Say which"):
        sceneprobe.compare("theirs", None, "checkpoint-80", workspace=second)
    monkeypatch.chdir(second.folder)
    sceneprobe.score("test", "judge.py:late", name="checkpoint-1500", revision="b", workspace=second)
    assert list(trends(second, "test").values()) == [
        ["base", "checkpoint-500", "nightly", "checkpoint-1000", "checkpoint-1500"]
    ]
