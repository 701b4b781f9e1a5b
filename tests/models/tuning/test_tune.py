import json

import numpy as np
import peft
import pytest
import torch
import transformers
from PIL import Image

import sceneprobe
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import write_exam
from sceneprobe.exams.roles import role_of
from sceneprobe.models import load_scorer
from sceneprobe.models.tuning import loop, objective
from sceneprobe.models.tuning.examples import ANCHORS
from tests.models.conftest import margins
from tests.running import run

QUICK = {"learning_rate": 0.01, "epochs": 3, "precision": "float32"}


@pytest.fixture
def exam(make_exam):
    return make_exam(pairs=40, nouns=["dog"])


def weights(folder):
    return (folder / "adapter_model.safetensors").read_bytes()


def paired_accuracy(exam, model):
    found = margins(sceneprobe.score(exam.name, model, precision="float32", workspace=exam.workspace)[0])
    rows = (
        exam.frame()
        .assign(margin=lambda rows: rows["id"].map(found))
        .pivot(index="pair", columns="label", values="margin")
    )
    return (rows[True] > rows[False]).mean()


@pytest.mark.parametrize("name", ["smolvlm", "siglip"])
@pytest.mark.slow
def test_a_model_learns_colors_and_score_reads_its_adapter(name, exam, tiny_model, tmp_path, workspace):
    if name == "siglip":  # Its random weights happen to be right, so it is to learn the colors the other way round.
        files = [tmp_path / f"{number}.png" for number in range(80)]
        for file, pixels in zip(files, [file.read_bytes() for file in reversed(files)], strict=True):
            file.write_bytes(pixels)
    tuned = sceneprobe.tune("exam", tiny_model(name), tmp_path / "tuned", workspace=workspace, **QUICK | {"epochs": 6})
    assert paired_accuracy(exam, tiny_model(name)) < 0.7 and paired_accuracy(exam, tuned.adapter) > 0.9
    assert tuned.kept.paired.after > 0.9 and tuned.verdict != "none"
    assert role_of(exam) == "training"
    assert {file.name for file in tuned.adapter.iterdir()} == {
        "adapter_config.json",
        "adapter_model.safetensors",
        "tuning.json",
    }


def test_peft_loads_the_adapter_as_it_is_and_the_tower_saw_each_view_once(exam, tiny_model, tmp_path, monkeypatch):
    tower, seen = transformers.SmolVLMVisionTransformer, []
    forward = tower.forward
    monkeypatch.setattr(
        tower, "forward", lambda self, **inputs: seen.append(inputs["pixel_values"]) or forward(self, **inputs)
    )
    tuned = sceneprobe.tune("exam", tiny_model("smolvlm"), tmp_path / "tuned", cache_gb=0, **QUICK)
    assert len([pixels for pixels in seen if pixels.std() > 0.1]) == 80  # and a blank one, to check the packing
    scorer, image = load_scorer(tuned.adapter, precision="float32"), Image.open(tmp_path / "0.png")
    expected = scorer.margins(image, ["The dog is red."])
    base = transformers.AutoModelForImageTextToText.from_pretrained(tiny_model("smolvlm"))
    scorer.model, scorer.packed = peft.PeftModel.from_pretrained(base, tuned.adapter), None
    assert tuned.kept.step and scorer.margins(image, ["The dog is red."]) == pytest.approx(expected, abs=1e-4)


def test_other_answers_move_less_for_being_held(exam, tiny_model, tmp_path, monkeypatch):
    def answers(model):
        scorer = load_scorer(model, precision="float32")
        return np.array([scorer.margins(Image.open(tmp_path / f"{n}.png"), ANCHORS["presence"]) for n in range(4)])

    base = answers(model := tiny_model("siglip"))
    held = answers(sceneprobe.tune("exam", model, tmp_path / "held", **QUICK).adapter)
    monkeypatch.setattr(objective, "HOLDING_WEIGHT", 0)
    free = answers(sceneprobe.tune("exam", model, tmp_path / "free", **QUICK).adapter)
    assert 0 < abs(held - base).mean() < abs(free - base).mean() / 2


def test_with_nothing_to_learn_it_stops_early_says_so_and_changes_nothing(exam, tiny_model, tmp_path, workspace):
    # Each view has the same pixels as its twin, whose labels are the opposite ones.
    for number in range(0, 80, 2):
        (tmp_path / f"{number + 1}.png").write_bytes((tmp_path / f"{number}.png").read_bytes())
    model, out = tiny_model("siglip"), tmp_path / "tuned"
    printed = run("tune", "exam", "--model", model, "--out", out, "--epochs", 100, "--precision", "float32")
    assert "Found no gain" in printed and "had stopped improving" in printed
    before, after = (margins(sceneprobe.score("exam", each, limit=8, precision="float32")[0]) for each in (model, out))
    assert after == pytest.approx(before, abs=1e-6)


@pytest.mark.slow
def test_a_training_that_is_killed_or_out_of_time_ends_as_if_it_had_never_stopped(
    exam, tiny_model, tmp_path, monkeypatch
):
    def tune(folder, **more):
        return sceneprobe.tune("exam", tiny_model("siglip"), tmp_path / folder, **QUICK | more)

    whole, take_step, steps = tune("whole"), loop.Training._take_step, []

    def dying(training):
        take_step(training)
        steps.append(training)
        if len(steps) == 18:
            raise KeyboardInterrupt

    assert tune("parts", minutes=1e-9).stopped == "the time was up"
    monkeypatch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(loop.Training, "_take_step", dying)
    with pytest.raises(KeyboardInterrupt):
        tune("parts")
    parts = tune("parts")
    assert weights(parts.adapter) == weights(whole.adapter) and parts.checks == whole.checks and whole.kept.step
    assert tune("parts") == parts and len(steps) == whole.steps + 1

    with pytest.raises(SceneprobeError, match="another training, which differs in its seed"):
        tune("parts", seed=1)
    assert weights(parts.adapter) == weights(whole.adapter)
    assert weights(tune("parts", seed=1, replace=True).adapter) != weights(whole.adapter)


def test_a_step_that_runs_out_of_memory_is_taken_in_parts(exam, tiny_model, tmp_path, monkeypatch):
    def small_memory(examples, *more):
        if len(examples) > 1:
            raise torch.OutOfMemoryError
        return objective.loss_of(examples, *more)

    options = QUICK | {"epochs": 1}
    whole = sceneprobe.tune("exam", tiny_model("siglip"), tmp_path / "whole", **options)
    monkeypatch.setattr(loop, "loss_of", small_memory)
    parts = sceneprobe.tune("exam", tiny_model("siglip"), tmp_path / "parts", **options)
    first, *_, last = (check.mean_probability for check in whole.checks)
    assert parts.checks[-1].mean_probability == pytest.approx(last, abs=1e-3) != first


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("siglip", {"minutes": 0}, "above 0"),
        ("siglip", {"epochs": 0}, "from 1 to"),
        ("siglip", {"learning_rate": float("nan")}, "above 0"),
        ("blip-vqa", {}, "a chat model or a dual encoder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(model, options, cause, exam, tiny_model, tmp_path):
    with pytest.raises(SceneprobeError, match=cause):
        sceneprobe.tune("exam", tiny_model(model), tmp_path / "tuned", **options)
    assert not (tmp_path / "tuned").exists()


def test_a_folder_of_other_files_a_newer_record_and_too_few_photographs_are_refused(exam, tiny_model, tmp_path):
    with pytest.raises(SceneprobeError, match="tune did not write it"):
        sceneprobe.tune("exam", tiny_model("siglip"), tiny_model("siglip"), replace=True)
    (tmp_path / "newer").mkdir()
    (tmp_path / "newer/tuning.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(SceneprobeError, match="format version 2"):
        sceneprobe.tune("exam", tiny_model("siglip"), tmp_path / "newer")
    write_exam("one", [exam.table().slice(0, 4)], exam.manifest, exam.workspace)
    with pytest.raises(SceneprobeError, match="too few photographs"):
        sceneprobe.tune("one", tiny_model("siglip"), tmp_path / "tuned")
