import json
import shutil

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import load_scorer, score
from tests.models.conftest import looks_red, noise


def files_of(workspace):
    return sorted(workspace.folder.rglob("*"))


@pytest.fixture
def folder(tiny_model, tmp_path):
    return shutil.copytree(tiny_model("llava"), tmp_path / "model")


@pytest.mark.parametrize("model", ["nobody/no-such-model", "./no/such/folder"])
def test_an_unknown_model_is_one_line_and_changes_nothing(make_exam, workspace, cli, model):
    make_exam()
    before = files_of(workspace)
    (line,) = cli("score", "exam", "--model", model, fails=True, HF_HUB_OFFLINE="1").stderr.splitlines()
    assert line.startswith(f'Error: No model "{model}"')
    assert files_of(workspace) == before


@pytest.mark.parametrize(
    ("file", "cause"),
    [("model.safetensors", "Can't load"), ("config.json", "is damaged"), ("tokenizer.json", "processor")],
)
def test_a_truncated_file_is_named_and_changes_nothing(make_exam, workspace, folder, file, cause):
    make_exam()
    before = files_of(workspace)
    (folder / file).write_bytes((folder / file).read_bytes()[:200])
    with pytest.raises(SceneprobeError, match=cause):
        score("exam", folder, workspace=workspace)
    assert files_of(workspace) == before


def test_missing_weights_are_not_filled_with_random_ones(folder):
    from safetensors.torch import load_file, save_file

    weights = load_file(folder / "model.safetensors")
    save_file(
        {name: value.clone() for name, value in weights.items() if "projector" not in name},
        folder / "model.safetensors",
    )
    with pytest.raises(SceneprobeError, match=r"lacks 4 of its weights, such as .*projector"):
        load_scorer(folder).load()


def test_a_trainers_checkpoint_borrows_its_processor(folder, tiny_model):
    expected = load_scorer(folder).margins(noise(0), ["The dog is red."])
    for file in folder.iterdir():
        if file.name not in ("config.json", "model.safetensors"):
            file.unlink()
    with pytest.raises(SceneprobeError, match="--processor"):
        load_scorer(folder)
    file = (folder / "model.safetensors").rename(folder / "epoch-3.safetensors")
    scorer = load_scorer(file, processor=str(tiny_model("llava")))
    assert (scorer.label, scorer.margins(noise(0), ["The dog is red."])) == ("epoch-3", expected)


def test_a_models_own_code_runs_only_when_asked(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "modules"))
    (folder / "own.py").write_text(
        "import transformers\n"
        f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"
        "class Config(transformers.LlavaConfig):\n    model_type = 'own'\n"
        "class Model(transformers.LlavaForConditionalGeneration):\n    config_class = Config\n"
    )
    config = json.loads((folder / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForImageTextToText": "own.Model"}
    (folder / "config.json").write_text(json.dumps(config | {"model_type": "own", "auto_map": classes}))
    with pytest.raises(SceneprobeError, match="--trust-remote-code"):
        load_scorer(folder)
    assert not (tmp_path / "ran").exists()
    load_scorer(folder, trust_remote_code=True)
    assert (tmp_path / "ran").exists()


def test_a_model_without_vision_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert", "architectures": ["BertForMaskedLM"]}')
    with pytest.raises(SceneprobeError, match="is a BertForMaskedLM: not a dual encoder"):
        load_scorer(tmp_path)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"shots": 3}, "even number"),
        ({"shots": 2}, "can't take shots"),
        ({"limit": 0}, "at least 1"),
        ({"prompt": "Yes or no?"}, "no place for the statement"),
        ({"precision": "int4"}, "Unknown precision"),
        ({"name": "../up"}, "can't name a run"),
    ],
)
def test_bad_options_are_refused(make_exam, workspace, options, cause):
    make_exam()
    with pytest.raises(SceneprobeError, match=cause):
        score("exam", looks_red, workspace=workspace, **options)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return [1]", "one number, boolean or text for each of its 2 statements"),
        ("return 0.5", "one number, boolean or text for each"),
        ("return 1 / 0", r"own\.py, line 2: ZeroDivisionError"),
        ("return (", "SyntaxError"),
    ],
)
def test_a_functions_faults_are_located(tmp_path, body, cause):
    (tmp_path / "own.py").write_text(f"def judge(image, statements):\n    {body}\n")
    with pytest.raises(SceneprobeError, match=cause):
        load_scorer(f"{tmp_path}/own.py:judge").margins(noise(0), ["a", "b"])


def test_a_function_may_answer_in_any_form():
    scorer = load_scorer(lambda image, statements: [0.25, True, False, "No.", "maybe", None])
    assert str(scorer.margins(noise(0), list("abcdef"))) == "[0.25, 1.0, -1.0, -1.0, nan, nan]"
