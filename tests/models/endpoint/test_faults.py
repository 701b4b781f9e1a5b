"""Servers' faults and changes must never pass for a model's answers."""

import math
import threading
import time
from collections import Counter
from contextlib import nullcontext

import pytest
from PIL import Image

from sceneprobe import list_runs, probe
from sceneprobe.errors import SceneprobeError
from sceneprobe.models import load_scorer, score
from sceneprobe.models.endpoint import client
from tests.models.conftest import NOUNS, margins, noise, verdicts
from tests.models.endpoint.fake_server import completion, judge


def text_of(body):
    return body["messages"][-1]["content"][-1]["text"]


def is_large(body):
    return len(body["messages"][-1]["content"][0]["image_url"]["url"]) > 10_000


def plain(body):
    return judge(body | {"logprobs": False})


def outcomes(run):
    return Counter(run.scores()["outcome"].to_pylist())


def test_new_weights_behind_the_same_name_reuse_nothing_and_replace_no_run(endpoint, make_exam, workspace):
    make_exam()
    (old,) = score("exam", endpoint.url, name="old", workspace=workspace)
    endpoint.behaviour = lambda _: completion("Yes", {"Yes": 0.8, "No": 0.1})
    with pytest.raises(SceneprobeError, match=r'"old" on the exam "exam" exists, and may have come from other weights'):
        score("exam", endpoint.url, name="old", workspace=workspace)
    (new,) = score("exam", endpoint.url, name="new", workspace=workspace)
    assert (sum(verdicts(old)), sum(verdicts(new))) == (24, 12)


@pytest.mark.parametrize("answer", [plain, judge])
@pytest.mark.parametrize("earlier", ["score", "probe", "stopped"])
def test_a_change_too_small_for_a_sample_is_not_missed(endpoint, make_exam, workspace, answer, earlier):
    make_exam(pairs=4, nouns=NOUNS)
    endpoint.behaviour = lambda body: (401, {}, {}) if len(endpoint.requests) > limit else answer(body)
    limit = 100 if earlier == "stopped" else 128
    with pytest.raises(SceneprobeError, match="401") if earlier == "stopped" else nullcontext():
        (probe if earlier == "probe" else score)("exam", endpoint.url, name="old", workspace=workspace)
    endpoint.requests.clear()
    endpoint.behaviour = lambda body: completion("Maybe") if len(endpoint.requests) >= 128 else answer(body)
    (new,) = score("exam", endpoint.url, name="new", workspace=workspace, concurrency=1)
    assert outcomes(new) == {"scored": 127, "neither": 1}


def test_a_revision_vouches_for_the_weights(endpoint, make_exam, workspace):
    make_exam()
    endpoint.behaviour = plain
    for _ in range(2):
        score("exam", endpoint.url, revision="1", workspace=workspace)
    assert len(endpoint.requests) == 24


def test_a_servers_own_noise_is_not_taken_for_new_weights(endpoint, make_exam, workspace):
    make_exam()
    answer = lambda chance: completion("Yes", {"Yes": chance, "No": 0.1})  # noqa: E731
    endpoint.behaviour = lambda _: answer(0.8) if len(endpoint.requests) <= 12 else (401, {}, {})
    with pytest.raises(SceneprobeError, match="401"):
        score("exam", endpoint.url, concurrency=1, workspace=workspace)
    chances = iter([0.7] * 4 + [0.9] * 4 + [0.8] * 12)
    endpoint.behaviour = lambda _: answer(next(chances))
    (run,) = score("exam", endpoint.url, concurrency=1, workspace=workspace)
    assert list(margins(run).values()) == pytest.approx([math.log(8)] * 24)


def test_a_thought_without_an_opening_mark_that_is_cut_off_is_no_answer(endpoint, make_exam, workspace):
    make_exam()
    endpoint.behaviour = lambda _: (200, {}, {"choices": [{"message": {"content": "Yes,"}, "finish_reason": "length"}]})
    with pytest.raises(SceneprobeError, match="cut a reply off"):
        score("exam", endpoint.url, workspace=workspace)


def test_a_limit_on_tokens_that_exceeds_the_context_is_dropped(endpoint):
    complaint = "This model's maximum context length is 4096 tokens. However, you requested 4200 tokens."
    endpoint.behaviour = lambda body: (400, {}, {"message": complaint}) if "max_tokens" in body else completion("No")
    assert load_scorer(endpoint.url).margins(noise(0), ["a"]) == [-1]


@pytest.mark.parametrize("status", [400, 500])
@pytest.mark.parametrize("shots", [0, 2])
def test_a_server_that_refuses_one_token_gets_whole_requests(endpoint, make_exam, workspace, status, shots):
    refusal = status, {}, {"error": "Could not finish the message because max_tokens was reached."}
    endpoint.behaviour = lambda body: refusal if body["max_tokens"] == 1 else judge(body)
    make_exam()
    (run,) = score("exam", endpoint.url, shots=shots, concurrency=1, workspace=workspace)
    limits = Counter(body["max_tokens"] for _, body in endpoint.requests)
    assert (verdicts(run), limits.keys(), limits[1]) == ([True] * 24, {1, 4096}, 1 if status == 400 else 8)


def thinking(needed, context=10**6):
    def behaviour(body):
        written = min(needed, body["max_tokens"], context)
        choice = {"message": {"content": "" if written < needed else "No"}, "finish_reason": "stop"}
        choice |= {"finish_reason": "length"} if written < needed else {}
        return 200, {}, {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": written}}

    return behaviour


def test_our_limit_on_tokens_grows_for_a_model_that_reasons_past_it(endpoint):
    endpoint.behaviour = thinking(9000)
    assert load_scorer(endpoint.url, concurrency=1).margins(noise(0), ["a", "b"]) == [-1, -1]
    assert [body["max_tokens"] for _, body in endpoint.requests] == [4096, 32768, 32768]


@pytest.mark.parametrize(
    ("behaviour", "fields", "blame"),
    [
        (thinking(10**5), None, r"Sceneprobe cut .* 32,768 tokens\. Allow more with --request max_tokens=N"),
        (thinking(900), {"max_tokens": 500}, "Your request cut .* 500 tokens"),
        (thinking(900, context=500), None, r"/v1 cut a reply off .* Raise that on the server"),
    ],
)
def test_a_cut_reply_is_blamed_on_whoever_set_the_limit(endpoint, behaviour, fields, blame):
    endpoint.behaviour = behaviour
    with pytest.raises(SceneprobeError, match=blame):
        load_scorer(endpoint.url, request=fields).margins(noise(0), list("abcdefgh"))


def answering_as(name):
    return lambda body: (200, {}, judge(body)[2] | {"model": name()})


@pytest.mark.parametrize("listed", ["big-2025-08-07", "big:latest", "models/big", "BIG", "*"])
def test_a_name_is_refused_unless_the_server_lists_it_in_some_form(endpoint, listed):
    endpoint.models = ["small", "big-mini", "big:7b"]
    with pytest.raises(SceneprobeError, match=r'has no model "big"\. It lists: .*small'):
        load_scorer(f"{endpoint.url}#big").margins(noise(0), ["a"])
    assert endpoint.requests == []
    endpoint.models.append(listed)
    assert len(load_scorer(f"{endpoint.url}#big").margins(noise(0), ["a"])) == 1


def test_the_model_that_answered_is_recorded_and_shown(endpoint, make_exam, workspace, capsys):
    make_exam()
    endpoint.models, endpoint.behaviour = [], answering_as(lambda: "small")
    for _ in "asked", "reused":
        (run,) = score("exam", f"{endpoint.url}#big", revision="1", workspace=workspace)
        assert run.manifest["served"]["model"] == "small"
        assert 'answered as "small", although "big" was asked for' in capsys.readouterr().err
    assert list_runs(workspace=workspace)["served_as"].tolist() == ["small"]


def test_two_models_answers_never_make_one_run(endpoint, make_exam, workspace):
    make_exam()
    endpoint.behaviour = answering_as(lambda: "old" if len(endpoint.requests) <= 8 else "new")
    with pytest.raises(SceneprobeError, match='answered as "old" before, and now as "new"'):
        score("exam", endpoint.url, concurrency=1, workspace=workspace)
    (run,) = score("exam", endpoint.url, workspace=workspace)
    assert run.manifest["served"]["model"] == "new"
    assert len(endpoint.requests) >= 8 + 24


def test_one_token_is_asked_for_only_where_its_odds_decide(endpoint):
    def behaviour(body):
        if "hard" not in text_of(body):
            return completion("Yes", {"Yes": 0.8, "No": 0.1})
        return completion("Well", {"Well": 0.9, "Yes": 0.05}) if body["max_tokens"] == 1 else completion("Well, no.")

    endpoint.behaviour = behaviour
    found = load_scorer(endpoint.url, concurrency=1).margins(noise(0), ["easy"] * 18 + ["hard"])
    assert (found[0], found[-1]) == (found[17], -1)
    assert [body["max_tokens"] for _, body in endpoint.requests] == [4096] * 16 + [1, 1, 1, 4096]


def test_an_image_that_overflows_the_context_stops_the_run_and_is_not_stored(endpoint, make_exam, workspace, tmp_path):
    make_exam()
    Image.blend(Image.new("RGB", (900, 900), "red"), noise(0, (900, 900)), 0.3).save(tmp_path / "0.png")
    overflow = 400, {}, {"error": {"message": "The prompt (5000) is longer than the maximum model length of 4096."}}
    endpoint.behaviour = lambda body: overflow if is_large(body) else judge(body)
    with pytest.raises(SceneprobeError, match=r"doesn't fit the model's context.*length of 4096"):
        score("exam", endpoint.url, revision="1", workspace=workspace)
    endpoint.behaviour = judge
    assert verdicts(score("exam", endpoint.url, revision="1", workspace=workspace)[0]) == [True] * 24


PROVIDERS_ERRORS = [
    {"error": {"code": 502, "message": "Provider returned error"}},
    {"choices": [{"finish_reason": "error", "message": {"content": ""}}]},
    {"choices": [{"error": {"message": "upstream"}, "message": {"content": "Yes"}}]},
    [{"error": {"code": 503, "message": "Overloaded"}}],
]


@pytest.mark.parametrize("error", PROVIDERS_ERRORS)
def test_a_providers_error_under_status_200_is_retried_and_never_an_answer(endpoint, error):
    endpoint.behaviour = lambda _: (200, {}, error) if len(endpoint.requests) < 3 else completion("No")
    assert load_scorer(endpoint.url).margins(noise(0), ["a"]) == [-1]
    endpoint.behaviour = lambda _: (200, {}, error)
    with pytest.raises(SceneprobeError, match="failed 8 times"):
        load_scorer(endpoint.url).margins(noise(0), ["a"])


MODERATIONS = [
    (403, {}, {"error": {"message": "Your input was flagged for violence."}}),
    (403, {}, {"error": "Forbidden"}),
    (400, {}, {"error": {"code": "content_policy_violation"}}),
    (200, {}, {"error": {"code": 403, "message": "requires moderation"}}),
    (200, {}, {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}),
    (200, {}, {"choices": [], "prompt_feedback": {"block_reason": "SAFETY"}}),
    (500, {}, {"error": "failed to process image"}),
]


@pytest.mark.parametrize("moderation", MODERATIONS)
def test_a_refused_image_is_left_out_and_tried_again_next_time(endpoint, make_exam, workspace, tmp_path, moderation):
    make_exam()
    Image.blend(Image.new("RGB", (900, 900), "red"), noise(0, (900, 900)), 0.3).save(tmp_path / "0.png")
    endpoint.behaviour = lambda body: moderation if is_large(body) else judge(body)
    (run,) = score("exam", endpoint.url, revision="1", workspace=workspace)
    assert outcomes(run) == {"scored": 16, "unreadable": 8}
    assert "0.png" in run.manifest["unreadable"][0]
    endpoint.behaviour = judge
    assert outcomes(score("exam", endpoint.url, revision="1", workspace=workspace)[0]) == {"scored": 24}


@pytest.mark.parametrize("moderation", MODERATIONS)
def test_a_refused_image_gets_no_answer_to_an_open_question(endpoint, moderation):
    endpoint.behaviour = lambda body: moderation if is_large(body) else completion("red")
    scorer = load_scorer(endpoint.url)
    assert [scorer.answer(noise(0, (side, side)), "What color is it?") for side in (900, 32)] == ["", "red"]


def counting_tokens(context):
    """As Ollama, which drops the first messages until the rest fit."""

    def behaviour(body):
        costs = [3 if isinstance(message["content"], str) else 100 for message in body["messages"]]
        read = next(sum(costs[start:]) for start in range(len(costs)) if sum(costs[start:]) <= context)
        return 200, {}, completion("Yes")[2] | {"usage": {"prompt_tokens": read}}

    return behaviour


@pytest.mark.parametrize("context", [100, 250, 305])
def test_a_server_that_drops_shots_is_refused(endpoint, make_exam, workspace, context):
    make_exam()
    endpoint.behaviour = counting_tokens(context)
    with pytest.raises(SceneprobeError, match="drops shots"):
        score("exam", endpoint.url, shots=2, shots_from="other", workspace=workspace)
    endpoint.behaviour = counting_tokens(306)
    assert outcomes(score("exam", endpoint.url, shots=2, shots_from="other", workspace=workspace)[0]) == {"scored": 24}


def test_a_rate_limit_slows_the_run_down_and_does_not_end_it(endpoint, make_exam, workspace):
    lock, passed = threading.Lock(), []

    def behaviour(body):
        with lock:
            if len(passed) >= 8 and time.monotonic() - passed[-8] < 0.4:
                return 429, {}, {"error": "Rate limit reached"}
            passed.append(time.monotonic())
        return judge(body)

    make_exam()
    endpoint.behaviour = behaviour
    assert verdicts(score("exam", endpoint.url, workspace=workspace)[0]) == [True] * 24


@pytest.mark.parametrize(("error", "cause"), [("Slow down", "takes no request for"), ("insufficient_quota", "429")])
def test_a_limit_that_does_not_lift_ends_the_run_with_every_answer_kept(
    endpoint, make_exam, workspace, monkeypatch, error, cause
):
    monkeypatch.setattr(client, "LONGEST_WAIT", 0.2)
    make_exam()
    endpoint.behaviour = lambda body: judge(body) if len(endpoint.requests) <= 5 else (429, {}, {"error": error})
    with pytest.raises(SceneprobeError, match=cause):
        score("exam", endpoint.url, revision="1", concurrency=1, workspace=workspace)
    endpoint.behaviour, endpoint.requests = judge, []
    assert len(margins(score("exam", endpoint.url, revision="1", workspace=workspace)[0])) == 24
    assert len(endpoint.requests) == 19
