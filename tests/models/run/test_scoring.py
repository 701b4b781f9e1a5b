import os
import signal
import subprocess
import sys
from collections import Counter

import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.run import Run, run_names
from sceneprobe.exams.statement import View
from sceneprobe.models import load_scorer, score
from tests.models.conftest import NOUNS, Counting, looks_red, margins, verdicts


def test_a_function_scores_every_row_on_its_own_image(make_exam, workspace):
    make_exam()
    (run,) = score("exam", looks_red, workspace=workspace)
    assert (run.name, verdicts(run)) == ("looks_red", [True] * 24)
    assert {key: run.manifest[key] for key in ("family", "shots", "blind", "decides")} == {
        "family": "function",
        "shots": 0,
        "blind": False,
        "decides": True,
    }


def test_several_exams_share_one_pass_over_the_images(make_exam, workspace):
    make_exam("a", nouns=NOUNS[:2]), make_exam("b", nouns=NOUNS[1:3])
    model = Counting()
    runs = score(["a", "b"], model, workspace=workspace)
    assert [len(statements) for _, statements in model.calls] == [6] * 6
    assert [verdicts(run) for run in runs] == [[True] * 24] * 2


def test_the_model_is_shown_the_view(make_exam, workspace):
    make_exam(view=View((4, 0, 10, 20), mirror=True))
    model = Counting()
    score("exam", model, workspace=workspace)
    assert {image.size for image, _ in model.calls} == {(10, 20)}


def test_a_rebuilt_exam_costs_only_its_new_rows_and_changed_images(make_exam, workspace, tmp_path):
    make_exam()
    score("exam", Counting(), revision="1", workspace=workspace)
    make_exam(pairs=4)
    Image.new("RGB", (48, 40), "blue").save(tmp_path / "0.png")
    model = Counting()
    (run,) = score("exam", model, revision="1", workspace=workspace)
    assert model.statements == 8 + 4
    assert Counter(verdicts(run)) == {True: 28, False: 4}


def test_a_function_without_a_revision_reuses_and_overwrites_nothing(make_exam, workspace):
    make_exam()
    runs = [score("exam", lambda _, texts, m=m: [m] * len(texts), workspace=workspace)[0] for m in (1, 2)]
    assert [(run.name, set(margins(run).values())) for run in runs] == [("lambda", {1}), ("lambda-2", {2})]
    assert not list(workspace.folder.glob("scores/*"))


def test_an_overwritten_checkpoint_reuses_nothing(make_exam, workspace, tmp_path):
    from tests.models import tiny

    make_exam()
    first, again, retrained = (
        score("exam", tiny.save("clip", tmp_path / "best", seed), workspace=workspace)[0] for seed in (0, 0, 1)
    )
    assert [run.name for run in (first, again, retrained)] == ["best", "best", "best-2"]
    assert not set(margins(first).values()) & set(margins(retrained).values())


def test_a_name_stands_for_one_model_on_all_exams(make_exam, workspace):
    a, b = make_exam("a"), make_exam("b")
    score("a", looks_red, name="mine", revision="1", workspace=workspace)
    for exam in "ab":
        with pytest.raises(SceneprobeError, match=r'"mine" on the exam "a" differs in its blind.*--replace'):
            score(exam, looks_red, name="mine", revision="1", blind=True, workspace=workspace)
    assert all(verdicts(Run("mine", a)))
    score("b", looks_red, name="mine", revision="1", blind=True, replace=True, workspace=workspace)
    assert (run_names(a), run_names(b)) == ([], ["mine"])


def test_default_names_tell_options_apart(make_exam, workspace, tiny_model):
    make_exam()
    options = [
        {},
        {"blind": True},
        {"shots": 2},
        {"shots": 2, "shots_from": "other"},
        {"shots": 2, "shots_from": "same"},
        {"limit": 4},
        {"prompt": "{clause}?"},
    ]
    runs = [score("exam", tiny_model("llava"), workspace=workspace, **option)[0] for option in options]
    assert [run.name for run in runs] == [
        f"llava{mark}" for mark in ("", "-blind", "-2shot-text", "-2shot", "-2shot-same", "-limit4", "-prompt")
    ]
    assert len({tuple(margins(run).values()) for run in runs}) == len(runs)


def test_a_limit_takes_whole_quartets(make_exam, workspace):
    exam = make_exam()
    (run,) = score("exam", looks_red, limit=10, workspace=workspace)
    groups = Counter(row["group"] for row in exam.table().to_pylist() if row["id"] in margins(run))
    assert list(groups.values()) == [4, 4]


def test_an_exam_without_pixels_can_be_scored_only_blind(make_exam, workspace):
    make_exam(pixels=False)
    with pytest.raises(SceneprobeError, match=r"without pixels.*--images.*--blind"):
        score("exam", looks_red, workspace=workspace)
    model = Counting()
    (run,) = score("exam", model, blind=True, workspace=workspace)
    assert (model.statements, sum(verdicts(run)), len(verdicts(run))) == (4, 12, 24)


def test_unreadable_images_are_reported_and_their_quartets_left_out(make_exam, workspace, tmp_path, capsys):
    make_exam()
    (tmp_path / "0.png").write_bytes((tmp_path / "0.png").read_bytes()[:100])
    (tmp_path / "3.png").unlink()
    (run,) = score("exam", looks_red, workspace=workspace)
    assert Counter(run.scores()["outcome"].to_pylist()) == {"unreadable": 16, "scored": 8}
    assert verdicts(run) == [True] * 8
    told = capsys.readouterr().err
    assert "0.png: image file is truncated" in told and "3.png: No such file" in told


def test_a_run_with_nothing_readable_fails(make_exam, workspace, tmp_path):
    exam = make_exam(pairs=1)
    (tmp_path / "0.png").write_text("not an image")
    with pytest.raises(SceneprobeError, match=r"0\.png: not an image"):
        score("exam", looks_red, workspace=workspace)
    assert run_names(exam) == []


def test_an_image_that_the_processor_refuses_costs_only_its_quartets(make_exam, workspace, tmp_path, tiny_model):
    make_exam()
    Image.new("RGB", (900, 2)).save(tmp_path / "0.png")
    scorer = load_scorer(tiny_model("qwen2.5-vl"))
    (run,) = score("exam", scorer, workspace=workspace)
    assert Counter(run.scores()["outcome"].to_pylist()) == {"unreadable": 8, "scored": 16}
    assert "aspect ratio" in run.manifest["unreadable"][0]
    assert scorer.packed is not None


def test_a_rotated_cmyk_file_scores_as_its_upright_twin_crop_included(make_exam, workspace, tmp_path):
    make_exam(view=View((30, 0, 18, 20)))
    expected = margins(score("exam", looks_red, workspace=workspace)[0])
    exif = Image.Exif()
    exif[0x0112] = 6
    turned = Image.open(tmp_path / "0.png").transpose(Image.Transpose.ROTATE_90).convert("CMYK")
    turned.save(tmp_path / "0.png", "JPEG", exif=exif, quality=100)
    assert margins(score("exam", looks_red, workspace=workspace)[0]) == pytest.approx(expected, abs=0.01)


def test_scoring_again_mends_damaged_scores(make_exam, workspace):
    make_exam()
    score("exam", looks_red, revision="1", workspace=workspace)
    for file in [*workspace.folder.glob("runs/*/*.parquet"), *workspace.folder.glob("scores/*/*.parquet")]:
        file.write_bytes(file.read_bytes()[:100])
    (run,) = score("exam", looks_red, revision="1", workspace=workspace)
    assert (run.name, verdicts(run)) == ("looks_red", [True] * 24)


def test_an_interrupted_run_rounds_as_an_unbroken_one_in_half_precision(make_exam, workspace, tiny_model, monkeypatch):
    make_exam(pairs=6)
    scorer = load_scorer(tiny_model("llava"), precision="bfloat16", batch_tokens=400)
    expected = margins(score("exam", scorer, workspace=workspace)[0])
    scorer.identity["weights"] = "others, so that nothing is reused"
    first_batch = iter([scorer.score])
    with monkeypatch.context() as failing, pytest.raises(SystemExit):
        failing.setattr(scorer, "score", lambda batch: next(first_batch, sys.exit)(batch))
        score("exam", scorer, workspace=workspace)
    assert margins(score("exam", scorer, workspace=workspace)[0]) == expected


def test_batches_shrink_when_memory_runs_out(make_exam, workspace, tiny_model, capsys):
    import torch

    def allow(tokens):
        def hook(_, inputs):
            if inputs[0].shape[1] > tokens:
                raise torch.OutOfMemoryError("CUDA out of memory.")

        return scorer.model.get_decoder().norm.register_forward_pre_hook(hook)

    make_exam(nouns=NOUNS)
    scorer = load_scorer(tiny_model("llava"), precision="float32", batch_tokens=4096)
    expected = margins(score("exam", scorer, workspace=workspace)[0])
    scorer.identity["weights"] = "others, so that nothing is reused"
    with allow(150):
        assert margins(score("exam", scorer, workspace=workspace)[0]) == pytest.approx(expected, abs=1e-4)
    assert scorer.packed is not None
    assert "Out of memory" in capsys.readouterr().err
    with allow(5), pytest.raises(SceneprobeError, match="out of memory on one statement"):
        score("exam", scorer, blind=True, workspace=workspace)


SLOW_MODEL = """
import os, time
from PIL import ImageStat

def judge(image, statements):
    with open("calls", "a") as calls:
        calls.write("x")
        if calls.tell() == int(os.environ["DIE_AT"]):
            calls.close()
            os.kill(os.getpid(), 9)
    time.sleep(float(os.environ["PAUSE"]))
    return [ImageStat.Stat(image).mean[0] + len(statement) for statement in statements]
"""


@pytest.mark.slow
def test_a_killed_run_resumes_with_the_same_scores(make_exam, tmp_path, cli):
    exam = make_exam(pairs=10)
    (tmp_path / "model.py").write_text(SLOW_MODEL)
    arguments = ["score", "exam", "--model", "model.py:judge"]
    environment = os.environ | {"DIE_AT": "15", "PAUSE": "0.25"}
    killed = subprocess.run([sys.executable, "-m", "sceneprobe", *arguments], cwd=tmp_path, env=environment)
    assert (killed.returncode, run_names(exam)) == (-signal.SIGKILL, [])
    assert 'Run "judge" on exam: 80 statements scored.' in cli(*arguments, DIE_AT="0", PAUSE="0").stdout
    # Parts are written every second: at most 4 finished images, the fatal one and 4 checked ones are done again.
    assert len((tmp_path / "calls").read_text()) <= 20 + 9
    cli(*arguments, "--name", "unbroken", DIE_AT="0", PAUSE="0")
    assert margins(Run("judge", exam)) == margins(Run("unbroken", exam))
