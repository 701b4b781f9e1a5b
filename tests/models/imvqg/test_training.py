import json

import pytest
import torch
from safetensors.torch import save_file

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.imvqg import training
from sceneprobe.models.imvqg.checkpoint import load_model, save_model
from sceneprobe.models.imvqg.evaluation.trial import held_out_rows, try_model
from sceneprobe.models.imvqg.examples import read_examples, rows_in, write_examples
from sceneprobe.models.imvqg.training import fit
from tests.models.imvqg.toy import small, toy_examples


@pytest.mark.slow
def test_it_learns_to_ask_about_the_image_in_the_category_given(tmp_path):
    examples, features = toy_examples()
    save_model(fit(examples, features, small(epochs=4)), tmp_path / "model.safetensors")
    model = load_model(tmp_path / "model.safetensors")
    trial = try_model(model, examples, features)
    written = [examples[row].question for row in held_out_rows(examples)]
    assert trial.questions == {"z": written, "t": written}
    assert trial.category_probe["t"] == trial.answer_probe["z"] == 1
    assert trial.answer_probe["t"] < 0.9  # t is never told the color
    assert set(model.pick(features)) == {"color"}


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    examples, features = toy_examples()
    settings, unfinished = small(min_steps=5, epochs=3), tmp_path / "unfinished.safetensors"
    unbroken = fit(examples, features, settings).state_dict()
    epochs = []

    def interrupt_once(text):
        epochs.append(text)
        if len(epochs) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "note", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        fit(examples, features, settings, unfinished)
    resumed = fit(examples, features, settings, unfinished).state_dict()

    assert [text[:8] for text in epochs] == ["Epoch 1 ", "Resuming", "Epoch 2 ", "Epoch 3 "]
    assert all(torch.equal(resumed[name], unbroken[name]) for name in unbroken)
    fit(examples[2:], features[2:], settings, unfinished)
    assert epochs[4].startswith("Epoch 1 ")


def test_no_photograph_is_in_two_splits(tmp_path):
    examples, features = toy_examples(500)
    write_examples(tmp_path / "examples.parquet", examples, features.numpy())
    read, read_features = read_examples(tmp_path / "examples.parquet")
    assert read == examples
    assert torch.equal(torch.from_numpy(read_features), features.half().float())
    photos = [{examples[row].photo for row in rows_in(split, examples)} for split in ("train", "validation", "test")]
    assert sum(map(len, photos)) == len(set.union(*photos)) == 500
    assert [len(each) / 500 for each in photos] == pytest.approx([0.64, 0.16, 0.2], abs=0.05)


def test_a_newer_or_damaged_checkpoint_is_refused(tmp_path):
    path = tmp_path / "model.safetensors"
    save_file({}, path, {"sceneprobe": json.dumps({"version": 2})})
    with pytest.raises(SceneprobeError, match="format version 2"):
        load_model(path)
    path.write_bytes(path.read_bytes()[:12])
    with pytest.raises(SceneprobeError, match="is damaged"):
        load_model(path)
