from dataclasses import replace
from random import Random

import pytest
import torch

from sceneprobe.models import load_scorer
from sceneprobe.models.tuning import TuningSettings
from sceneprobe.models.tuning.api import learner_for
from sceneprobe.models.tuning.batches import batches
from sceneprobe.models.tuning.chat import PackedChatLearner, PlainChatLearner
from sceneprobe.models.tuning.examples import examples_of
from sceneprobe.models.tuning.learner import Outputs
from sceneprobe.models.tuning.objective import loss_of
from tests.models import tiny


@pytest.fixture
def batch(make_exam):
    taught, other, *_ = batches(examples_of(make_exam(pairs=2, nouns=["dog"]), 0), Random(0))[0]
    return [taught, other._replace(is_taught=False)]


def trained(make, folder, scratch, batch, precision="float32"):
    """A learner whose adapter has an effect, as after some steps."""
    scorer = load_scorer(folder, precision=precision)
    scorer.load()
    scratch.mkdir()
    learner = make(scorer, TuningSettings(rank=4), scratch)
    random = torch.Generator().manual_seed(0)
    learner.set_weights(
        {name: torch.randn(each.shape, generator=random) / 20 for name, each in learner.weights().items()}
    )
    assert all(learner.try_to_encode(file_view) for example in batch for file_view in example.file_views)
    return learner


def gradients(learner, batch):
    loss = loss_of(batch, learner, {asked: 0.25 for example in batch for asked in example.held()})
    return torch.cat([each.flatten() for each in torch.autograd.grad(loss, list(learner.parameters.values()))])


def assert_same(fast, plain):
    assert plain.abs().max() > 1e-3
    assert (fast - plain).abs().max() < 1e-5 * max(1, plain.abs().max())


@pytest.mark.parametrize("name", tiny.CHAT)
def test_packed_statements_have_the_gradients_of_plain_passes(name, tiny_model, batch, tmp_path):
    packed = trained(learner_for, tiny_model(name), tmp_path / "packed", batch)
    plain = trained(PlainChatLearner, tiny_model(name), tmp_path / "plain", batch)
    assert type(packed) is PackedChatLearner
    assert_same(gradients(packed, batch), gradients(plain, batch))


@pytest.mark.parametrize("name", tiny.DUAL)
def test_a_dual_encoders_kept_states_give_the_gradients_of_its_own_forward_pass(name, tiny_model, batch, tmp_path):
    learner = trained(learner_for, tiny_model(name), tmp_path / "kept", batch)
    fast, scorer = gradients(learner, batch), learner.scorer

    def logit(file_view, query):
        text = {key: [row] for key, row in scorer.tokenize(query.text).items()}
        return learner.model(
            **scorer.on_device({**text, **scorer.prepare(file_view.load(), []).image})
        ).logits_per_image[0, 0]

    learner.forward = lambda asked: Outputs(torch.stack([logit(*each) for each in asked]), torch.zeros(len(asked)))
    assert_same(fast, gradients(learner, batch))


@pytest.mark.parametrize("precision", ["float32", "mixed", "bfloat16"])
@pytest.mark.parametrize("name", ["smolvlm", "siglip", "convolutional"])
def test_the_saved_adapter_scores_as_it_trained_and_the_base_margins_are_the_base_models(
    name, precision, tiny_model, batch, tmp_path
):
    learner = trained(learner_for, tiny_model(name), tmp_path / "scratch", batch, precision)
    asked = [row.input for row in batch[0].rows]
    assert gradients(learner, batch).isfinite().all()
    learner.save_adapter(tmp_path / "adapter")
    tolerance = 1e-4 if precision == "float32" else 0.2
    for model, margins in (
        (tmp_path / "adapter", learner.forward(asked).margins.tolist()),
        (tiny_model(name), learner.base_margins(asked)),
    ):
        scorer = load_scorer(model, precision=precision)
        scored = [scorer.margins(file_view.load(), [query.text])[0] for file_view, query in asked]
        assert margins == pytest.approx(scored, abs=tolerance)


def test_a_view_that_cannot_be_decoded_is_left_out_with_its_cause(tiny_model, batch, tmp_path, capsys):
    learner = trained(learner_for, tiny_model("siglip"), tmp_path / "scratch", batch)
    (tmp_path / "cut.png").write_bytes(b"\x89PNG")
    assert not learner.try_to_encode(replace(batch[0].file_views[0], digest="cut", path=str(tmp_path / "cut.png")))
    assert "cut.png" in capsys.readouterr().err
