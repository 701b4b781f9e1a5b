import json
import shutil

import pytest
import torch
from peft import LoraConfig, get_peft_model
from safetensors.torch import load_file, save_file

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import load_scorer, score
from sceneprobe.models.families import checkpoint
from tests.models.conftest import noise

TEXTS = ["The dog is black.", "The dog is to the left of a red cat."]


@pytest.fixture
def tune(tiny_model, tmp_path):
    """Saves a random adapter as checkpoint-20, and returns it with the folder of the merged model."""

    def tuned(name="smolvlm", seed=0, **settings):
        base = load_scorer(tiny_model(name), precision="float32")
        base.load()
        torch.manual_seed(seed)
        settings = {"target_modules": ["q_proj", "v_proj"], "init_lora_weights": False} | settings
        model = get_peft_model(base.model, LoraConfig(r=2, **settings))
        model.save_pretrained(tmp_path / "checkpoint-20", save_embedding_layers=False)
        for part in model.merge_and_unload(), base.processor:
            part.save_pretrained(tmp_path / "merged")
        return tmp_path / "checkpoint-20", tmp_path / "merged"

    return tuned


def margins_of(model, precision="float32"):
    return load_scorer(model, precision=precision).margins(noise(0), TEXTS)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("smolvlm", {}),
        ("llava", {"target_modules": ["q_proj", "lm_head"], "use_dora": True}),
        ("llava", {"modules_to_save": ["lm_head"]}),
        ("clip", {}),
    ],
)
def test_an_adapter_scores_as_the_model_that_it_is_merged_into(tune, tiny_model, name, settings, capsys):
    adapter, merged = tune(name, **settings)
    expected, untuned = margins_of(merged), margins_of(tiny_model(name))
    gap = max(abs(a - b) for a, b in zip(expected, untuned, strict=True))
    assert margins_of(adapter) == pytest.approx(expected, abs=1e-4)
    assert gap > 0.02 and margins_of(adapter, "float16") == pytest.approx(expected, abs=gap / 3)
    assert "one by one" not in capsys.readouterr().err


def test_an_adapters_run_has_its_name_and_step_and_a_retrained_one_reuses_nothing(tune, make_exam, workspace):
    make_exam(pairs=1)
    first, second = (score("exam", tune(seed=n)[0], training=f"t{n}", workspace=workspace)[0] for n in (0, 1))
    assert (first.name, first.manifest["step"], second.name) == ("checkpoint-20", 20, "checkpoint-20-2")
    assert first.scores()["margin"] != second.scores()["margin"]


def test_an_adapter_on_the_hub_is_found_by_its_name(tune, tmp_path, monkeypatch):
    snapshot = shutil.copytree(tune()[0], tmp_path / "snapshots" / "abc123")

    def download(name, file, revision):
        return (snapshot / file).resolve(strict=True)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    found = checkpoint.find_checkpoint("someone/tuned")
    assert (found.adapter.source, found.fingerprint()[-7:]) == ("someone/tuned", "+abc123")
    assert found.config["model_type"] == "smolvlm"


def test_an_adapter_whose_weights_fit_no_layer_is_refused(tune):
    file = tune()[0] / "adapter_model.safetensors"
    save_file({f"other.{name}": tensor.clone() for name, tensor in load_file(file).items()}, file)
    with pytest.raises(SceneprobeError, match="lacks weights"):
        margins_of(file.parent)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"base_model_name_or_path": "/gone/base"}, "base of the adapter"), ({"peft_type": "IA3"}, "only LoRA")],
)
def test_an_adapter_that_cannot_be_used_is_refused_with_the_cause(tune, change, cause):
    file = tune()[0] / "adapter_config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(SceneprobeError, match=cause):
        load_scorer(file.parent)
