import pytest
import torch

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.file_view import FileView
from sceneprobe.models import load_scorer
from sceneprobe.models.families.chat import packed, trie_pass
from sceneprobe.models.prompts import conversation
from sceneprobe.models.scorer import Query, Shot
from tests.models import tiny
from tests.models.conftest import noise

TEXTS = ["The dog is black.", "The dog is white.", "The dog is to the left of a red cat.", "Is there a cat?", "The dog"]
IMAGES = [noise(0, (48, 40)), noise(1, (30, 70)), noise(2, (48, 40))]


@pytest.fixture(autouse=True)
def short_spans(monkeypatch):
    """Tiny models have tiny images, and would otherwise never be cut into spans as large ones are."""
    monkeypatch.setattr(trie_pass, "MIN_SPAN", 4)
    monkeypatch.setattr(trie_pass, "MAX_SPAN", 50)


def fast_and_plain(scorer, images, queries):
    scorer.load()
    fast = scorer.score([scorer.prepare(image, queries) for image in images])
    plain = [
        [scorer.plain_margin(image, conversation(query, scorer.prompt, image is not None)) for query in queries]
        for image in images
    ]
    return torch.tensor(fast), torch.tensor(plain)


@pytest.mark.parametrize("name", tiny.CHAT)
def test_packed_margins_equal_plain_ones_whatever_the_batch_and_order(tiny_model, name):
    scorer = load_scorer(tiny_model(name), precision="float32", tiling=True, batch_tokens=4096)
    fast, plain = fast_and_plain(scorer, IMAGES, [Query(text) for text in TEXTS])
    assert min(plain.std(0).mean(), plain.std(1).mean()) > 0.005, "the test needs margins that see image and text"
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=0)
    scorer.batch_tokens = 1
    assert scorer.margins(IMAGES[1], TEXTS[::-1])[::-1] == pytest.approx(plain[1].tolist(), abs=1e-4)
    assert scorer.packed is not None


@pytest.mark.parametrize("name", tiny.CHAT)
def test_shots_and_blind_runs_are_packed_too(tiny_model, name, tmp_path):
    noise(3).save(tmp_path / "shot.png")
    other = FileView("digest", None, None, str(tmp_path / "shot.png"))
    about_this = (Shot(None, "The cat is red.", False), Shot(None, "There is a cat.", True))
    about_other = tuple(shot._replace(file_view=other) for shot in about_this)
    scorer = load_scorer(tiny_model(name), precision="float32")
    for images, kinds in (IMAGES[:2], [about_this, about_other]), ([None], [(), about_this]):
        fast, plain = fast_and_plain(scorer, images, [Query(text, shots) for shots in kinds for text in TEXTS[:2]])
        torch.testing.assert_close(fast, plain, atol=1e-4, rtol=0)
    assert scorer.packed is not None


def test_the_margin_is_the_log_odds_of_yes_in_the_models_own_forward_pass(tiny_model):
    scorer = load_scorer(tiny_model("llava"), precision="float32", prompt="True? {statement}")
    (margin,) = scorer.margins(IMAGES[0], [TEXTS[0]])
    content = [{"type": "image", "image": IMAGES[0]}, {"type": "text", "text": "True? The dog is black."}]
    inputs = scorer.processor.apply_chat_template(
        [{"role": "user", "content": content}],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    odds = scorer.model(**inputs.to(scorer.device)).logits[0, -1].softmax(-1).detach()
    yes, no = (
        odds[scorer.tokenizer.convert_tokens_to_ids([w, w.title(), f"Ġ{w}", f"Ġ{w.title()}"])].sum()
        for w in ("yes", "no")
    )
    assert margin == pytest.approx(float((yes / no).log()), abs=1e-4)


def test_an_image_is_encoded_once_and_shared_openings_are_computed_once(tiny_model):
    scorer = load_scorer(tiny_model("llava"), precision="float32")
    scorer.margins(IMAGES[0], TEXTS)
    images, tokens = [], []
    scorer.model.model.multi_modal_projector.register_forward_hook(lambda _, __, out: images.append(len(out)))
    scorer.model.get_decoder().norm.register_forward_hook(lambda _, __, out: tokens.append(out.shape[1]))
    scorer.margins(IMAGES[0], TEXTS[:1])
    scorer.margins(IMAGES[0], TEXTS[:2])
    assert images == [1, 1]
    assert tokens[1] - tokens[0] == len(scorer.tokenizer.tokenize(" white.</s>\n<turn>assistant:"))


def test_a_model_with_convolutions_is_scored_one_by_one(tiny_model, capsys):
    scorer = load_scorer(tiny_model("convolutional"), precision="float32")
    fast, plain = fast_and_plain(scorer, IMAGES[:1], [Query(text) for text in TEXTS])
    assert fast.equal(plain)
    assert "one by one" in capsys.readouterr().err


def test_a_silent_mismatch_is_caught_on_the_first_image(tiny_model, monkeypatch, capsys):
    monkeypatch.setattr(packed, "LOOKAHEADS", {})
    fast, plain = fast_and_plain(
        load_scorer(tiny_model("paligemma"), precision="float32"), IMAGES[:1], [Query(text) for text in TEXTS]
    )
    assert fast.equal(plain)
    assert "a packed margin was off by" in capsys.readouterr().err


def test_a_prompt_beyond_the_context_is_refused(tiny_model):
    with pytest.raises(SceneprobeError, match="tokens, and llava reads 2,048"):
        load_scorer(tiny_model("llava")).margins(IMAGES[0], ["The dog is black. " * 600])


def test_a_statement_that_spells_a_special_token_stays_text(tiny_model):
    scorer = load_scorer(tiny_model("llava"), precision="float32")
    marked, spaced = scorer.margins(IMAGES[0], ["The <image> says </s> {x}.", "The < image> says < /s> {x}."])
    assert marked == spaced
    assert scorer.packed is not None


def with_habit(folder, monkeypatch, habit):
    """A model that is sure to write `habit[text]` next whenever its tokens end in `text`."""
    scorer = load_scorer(folder, precision="float32")
    model, ids = scorer._load_model().eval(), scorer.tokenizer.convert_tokens_to_ids
    embed, head = model.get_input_embeddings().weight.data, model.get_output_embeddings().weight.data
    embed[:, : len(habit)] = head[:, : len(habit)] = 0
    for feature, (after, written) in enumerate(habit.items()):
        embed[ids(after), feature], head[ids(written), feature] = 1000, 10
    monkeypatch.setattr(scorer, "_load_model", lambda: model)
    return scorer


def test_a_model_that_opens_a_thought_is_read_after_it(tiny_model, monkeypatch):
    scorer = with_habit(tiny_model("llava"), monkeypatch, {":": "<think>", "</think>": "<answer>", "<answer>": "No"})
    assert max(scorer.margins(IMAGES[0], TEXTS)) < -20
    assert (scorer.template.reply_prefix, scorer.packed is not None) == ("<think></think><answer>", True)


def test_a_model_that_means_to_write_a_sentence_gets_no_margin_and_is_soon_refused(tiny_model, monkeypatch):
    scorer = with_habit(tiny_model("llava"), monkeypatch, {":": "T"})
    assert torch.tensor(scorer.margins(IMAGES[0], TEXTS)).isnan().all()
    with pytest.raises(SceneprobeError, match="began none of its first 65 replies with yes or no"):
        scorer.margins(IMAGES[0], TEXTS * 12)
