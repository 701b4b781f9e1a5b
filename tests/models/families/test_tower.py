import shutil

import pytest
import torch

from sceneprobe.models import load_scorer, score
from sceneprobe.models.families.tower import tower_of
from tests.models import tiny
from tests.models.conftest import margins, noise

TEXTS = ["The dog is black.", "The dog is to the left of a red cat."]


@pytest.mark.parametrize("name", tiny.CHAT | tiny.DUAL | tiny.HEADS)
def test_mixed_precision_rounds_in_the_vision_tower_alone(tiny_model, name, capsys):
    exact, mixed = (load_scorer(tiny_model(name), precision=each, device="cpu") for each in ("float32", "mixed"))
    rounded, expected = mixed.margins(noise(0), TEXTS), exact.margins(noise(0), TEXTS)
    assert rounded == pytest.approx(expected, abs=0.1)
    assert (rounded == pytest.approx(expected, abs=1e-5)) == name.startswith(("vilt", "bridgetower"))  # no tower
    if name in tiny.CHAT:
        assert mixed.margins(None, TEXTS) == exact.margins(None, TEXTS)
    assert "one by one" not in capsys.readouterr().err


def encodings(scorer):
    """A list that grows whenever the tower really runs."""
    scorer.load()
    calls = []
    first = next(module for module in tower_of(scorer.model).modules() if isinstance(module, torch.nn.Linear))
    first.register_forward_hook(lambda *_: calls.append(1))
    return calls


@pytest.mark.parametrize(
    ("name", "precision"),
    [
        ("smolvlm", "mixed"),
        ("llava", "float32"),
        ("qwen3-vl", "bfloat16"),
        ("siglip", "mixed"),
        ("blip-vqa", "float32"),
    ],
)
def test_another_prompt_encodes_no_image_again_and_gets_the_same_margins(
    tiny_model, make_exam, workspace, name, precision
):
    make_exam()
    options = {"precision": precision, "device": "cpu"}
    score("exam", tiny_model(name), workspace=workspace, **options)
    scorer = load_scorer(tiny_model(name), prompt="So? {statement}", **options)
    calls = encodings(scorer)
    cached = margins(score("exam", scorer, workspace=workspace)[0])
    assert len(calls) == 2 * (name in tiny.CHAT)  # The plain path, which checks the packed one, uses no cache.
    shutil.rmtree(workspace.folder / "scores")
    (fresh,) = score("exam", tiny_model(name), prompt="So? {statement}", cache_gb=0, workspace=workspace, **options)
    assert cached == margins(fresh)


@pytest.mark.parametrize(("part", "encoded"), [("text_model", 0), ("vision_model", 6)])
def test_a_checkpoint_shares_the_cache_only_if_its_tower_is_the_same(tiny_model, make_exam, workspace, part, encoded):
    make_exam()
    score("exam", tiny_model("clip"), device="cpu", workspace=workspace)
    tuned = load_scorer(tiny_model("clip"), device="cpu")
    calls = encodings(tuned)
    tuned.identity["weights"] = "tuned"
    list(getattr(tuned.model, part).parameters())[-1].data += 0.01
    score("exam", tuned, workspace=workspace)
    assert len(calls) == encoded


def test_the_cache_keeps_to_its_size_and_mends_damaged_files(tiny_model, make_exam, workspace):
    make_exam()
    options = {"device": "cpu", "workspace": workspace, "cache_gb": 12e-6}
    score("exam", tiny_model("clip"), precision="mixed", **options)
    older = set(workspace.folder.glob("cache/views/*.pt"))
    expected = margins(score("exam", tiny_model("clip"), precision="float32", **options)[0])
    files = set(workspace.folder.glob("cache/views/*.pt"))
    assert 0 < len(files - older) < 6 and sum(file.stat().st_size for file in files) < 12_000 + 2000
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    shutil.rmtree(workspace.folder / "scores")
    assert margins(score("exam", tiny_model("clip"), precision="float32", **options)[0]) == expected


def test_a_lowered_limit_holds_even_if_every_view_is_found(tiny_model, make_exam, workspace):
    make_exam()
    score("exam", tiny_model("clip"), device="cpu", workspace=workspace)
    limit = sum(file.stat().st_size for file in workspace.folder.glob("cache/views/*.pt")) / 2
    score("exam", tiny_model("clip"), prompt="So? {statement}", cache_gb=limit / 1e9, device="cpu", workspace=workspace)
    assert 0 < sum(file.stat().st_size for file in workspace.folder.glob("cache/views/*.pt")) <= limit + 2000
