"""Against a local server that speaks the OpenAI protocol."""

import math
import socket
import threading
import time
from collections import Counter

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import load_scorer, score
from tests.models.conftest import margins, noise, verdicts
from tests.models.endpoint.fake_server import completion, judge

KEY = "sk-not-a-real-key"


def test_margins_come_from_log_probabilities(endpoint, make_exam, workspace):
    make_exam()
    (run,) = score("exam", endpoint.url, workspace=workspace)
    assert (run.name, verdicts(run)) == ("seer", [True] * 24)
    # Where "Yes" is not listed, it is no likelier than the last token that is.
    assert sorted(set(margins(run).values())) == pytest.approx([math.log(0.01 / 0.9), math.log(0.8 / 0.1)])
    (again,) = score("exam", f"{endpoint.url}/#org/seer", workspace=workspace)
    assert (again.name, len(endpoint.requests)) == ("seer-2", 24 + 24)


def test_requests_overlap_but_an_images_first_goes_ahead(endpoint):
    answered, together = [], threading.Barrier(4, timeout=20)

    def behaviour(body):
        if answered:
            together.wait()
        else:
            time.sleep(0.2)
        answered.append(len(endpoint.requests))
        return judge(body)

    endpoint.behaviour = behaviour
    load_scorer(endpoint.url, concurrency=4).margins(noise(0), list("abcde"))
    assert answered == [1, 5, 5, 5, 5]


def test_shots_come_first_as_earlier_turns(endpoint, make_exam, workspace):
    make_exam()
    score("exam", endpoint.url, shots=2, shots_from="other", limit=4, workspace=workspace)
    messages = endpoint.requests[-1][1]["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant"] * 2 + ["user"]
    assert {message["content"] for message in messages[1::2]} == {"Yes", "No"}
    assert [message["content"][0]["type"] for message in messages[::2]] == ["image_url"] * 3


def test_a_reply_that_is_neither_is_counted_as_such(endpoint, make_exam, workspace):
    make_exam()
    unsure = completion("Maybe", {"Maybe": 0.5, "Yes": 0.4, "No": 0.1})
    endpoint.behaviour = lambda body: unsure if "dog is" in body["messages"][0]["content"][1]["text"] else judge(body)
    (run,) = score("exam", endpoint.url, workspace=workspace)
    assert Counter(run.scores()["outcome"].to_pylist()) == {"neither": 12, "scored": 12}


def test_settings_that_a_server_refuses_are_given_up_and_recorded(endpoint, make_exam, workspace, capsys):
    def behaviour(body):
        refused = sorted(body.keys() & {"logprobs", "max_tokens", "temperature"})
        return (400, {}, {"error": f"Unsupported parameter: {refused[0]}"}) if refused else judge(body)

    make_exam()
    endpoint.behaviour = behaviour
    (run,) = score("exam", endpoint.url, workspace=workspace)
    assert (verdicts(run), set(margins(run).values())) == ([True] * 24, {1, -1})
    assert run.manifest["served"]["settings"] == {"max_completion_tokens": 4096}
    assert "refused a temperature of 0" in capsys.readouterr().err


def test_a_reasoning_model_gets_room_to_think(endpoint):
    cut_short = {"choices": [{"message": {"content": "<think>Yes, but"}, "finish_reason": "length"}]}
    endpoint.behaviour = lambda body: (
        (200, {}, cut_short) if body["max_tokens"] < 99 else completion("<think>.</think>No")
    )
    assert load_scorer(endpoint.url).margins(noise(0), ["a", "b"]) == [-1, -1]


def test_one_refused_image_has_no_margin_but_refusing_all_ends_the_run(endpoint):
    def behaviour(body):
        is_large = len(body["messages"][0]["content"][0]["image_url"]["url"]) > 10_000
        return (400, {}, {"error": "Bad image."}) if is_large else completion("Yes")

    endpoint.behaviour = behaviour
    assert math.isnan(load_scorer(endpoint.url).margins(noise(0, (900, 900)), ["a"])[0])
    endpoint.behaviour = lambda _: (400, {}, {"error": "not a multimodal model"})
    with pytest.raises(SceneprobeError, match="not a multimodal model"):
        load_scorer(endpoint.url).margins(noise(0), ["a"])


def test_a_run_without_one_yes_or_no_exits_with_an_error(endpoint, make_exam, cli):
    make_exam()
    endpoint.behaviour = lambda _: completion("")
    result = cli("score", "exam", "--model", endpoint.url, fails=True)
    assert "0 statements scored, 24 neither yes nor no" in result.stdout


def test_retries_wait_as_long_as_the_server_asks(endpoint):
    times = []

    def behaviour(body):
        times.append(time.monotonic())
        return {1: (503, {}, {}), 2: (429, {"Retry-After": "1"}, {})}.get(len(times)) or completion("Yes")

    endpoint.behaviour = behaviour
    assert load_scorer(endpoint.url).margins(noise(0), ["a"]) == [1]
    assert times[2] - times[1] >= 1


def test_a_server_that_fails_midway_loses_no_finished_batch(endpoint, make_exam, workspace):
    make_exam()
    endpoint.behaviour = lambda body: judge(body) if len(endpoint.requests) <= 8 else (500, {}, {"error": "down"})
    with pytest.raises(SceneprobeError, match=r"failed 8 times: 500.*down"):
        score("exam", endpoint.url, concurrency=1, workspace=workspace)
    endpoint.behaviour, endpoint.requests = judge, []
    assert verdicts(score("exam", endpoint.url, workspace=workspace)[0]) == [True] * 24
    assert len(endpoint.requests) == 16 + 4  # and 4 to check that the weights are the same


def test_the_key_is_sent_but_never_stored_or_shown(endpoint, make_exam, workspace, monkeypatch):
    make_exam()
    monkeypatch.setenv("SCENEPROBE_API_KEY", KEY)
    score("exam", f"{endpoint.url}?key={KEY}", workspace=workspace)
    assert {header for header, _ in endpoint.requests} == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in file.read_bytes() for file in workspace.folder.rglob("*.parquet"))
    endpoint.behaviour = lambda _: (401, {}, {"error": f"Incorrect key: {KEY}"})
    with pytest.raises(SceneprobeError, match=r"401.*Incorrect key: \*\*\*.*Check SCENEPROBE_API_KEY"):
        load_scorer(endpoint.url).answer(noise(0), "What is it?")


def test_openais_key_goes_to_nobody_else(endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    endpoint.behaviour = lambda _: completion(" a dog\n")
    assert load_scorer(endpoint.url).answer(noise(0), "What is it?") == "a dog"
    assert endpoint.requests[0][0] is None


def test_a_server_with_several_models_needs_a_name(endpoint):
    endpoint.models = ["a", "b"]
    with pytest.raises(SceneprobeError, match=r"#MODEL\. The server lists 'a', 'b'"):
        load_scorer(endpoint.url)


def test_a_server_that_is_not_running_is_refused_without_retries():
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        with pytest.raises(SceneprobeError, match="Is the server running"):
            load_scorer(f"http://127.0.0.1:{unserved.getsockname()[1]}/v1#seer").margins(noise(0), ["a"])
