import json
import re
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


LLAVA_4 = {
    r"model\.vision_tower\.": "vision_tower.vision_model.",
    r"model\.language_model\.": "language_model.model.",
    r"model\.multi_modal": "multi_modal",
    "lm_head": "language_model.lm_head",
}
LLAVA_4_LATE = {r"model\.vision_tower\.": "model.vision_tower.vision_model."}
QWEN_4 = {r"model\.visual\.": "visual.", r"model\.language_model\.": "model."}


@pytest.mark.parametrize(
    ("name", "older", "settings", "in_full"),
    [
        ("llava", LLAVA_4, {"modules_to_save": ["lm_head", "multi_modal_projector"]}, False),
        ("llava", LLAVA_4, {"use_dora": True}, True),
        ("llava", LLAVA_4_LATE, {}, True),
        ("gemma3", LLAVA_4, {"alpha_pattern": {"model.vision_tower.encoder.layers.0.self_attn.v_proj": 64}}, True),
        ("qwen2.5-vl", QWEN_4, {"target_modules": ["qkv", "q_proj"]}, True),
    ],
)
def test_an_adapter_of_transformers_4_scores_as_its_merged_model(tune, name, older, settings, in_full):
    def old(path):
        return next((re.sub(now, then, path, count=1) for now, then in older.items() if re.match(now, path)), path)

    adapter, merged = tune(name, **settings)
    weights = load_file(adapter / "adapter_model.safetensors")
    weights = {old(key.removeprefix("base_model.model.")): tensor.clone() for key, tensor in weights.items()}
    save_file({f"base_model.model.{key}": each for key, each in weights.items()}, adapter / "adapter_model.safetensors")
    config = json.loads((adapter / "adapter_config.json").read_text())
    config["alpha_pattern"] = {old(path): alpha for path, alpha in config["alpha_pattern"].items()}
    if in_full:
        config["target_modules"] = sorted({key.partition(".lora_")[0] for key in weights})
    (adapter / "adapter_config.json").write_text(json.dumps(config))
    assert margins_of(adapter) == pytest.approx(margins_of(merged), abs=1e-4)


def test_an_adapter_with_some_weights_that_fit_no_layer_is_refused(tune):
    file = tune()[0] / "adapter_model.safetensors"
    weights = {name: tensor.clone() for name, tensor in load_file(file).items()}
    save_file(weights | {"base_model.model.audio.q_proj.lora_A.weight": torch.ones(2, 2)}, file)
    with pytest.raises(SceneprobeError, match=r"1 weights of the adapter .* fit no layer .* audio\.q_proj\."):
        margins_of(file.parent)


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
