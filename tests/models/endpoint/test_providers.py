"""The manual's line for each provider, against a local server that refuses what that provider refuses."""

import re
import shlex
from collections.abc import Callable
from typing import NamedTuple

import pytest

from sceneprobe.exams.runs.run import Run, run_names
from tests.models.conftest import verdicts
from tests.models.endpoint.fake_server import judge
from tests.running import run
from tests.test_docs import ROOT

KEY = "not-a-real-key"
PAGE = (ROOT / "docs" / "jobs" / "api-models.md").read_text()
LINES = dict(re.findall(r"^\| \[(\w+)\]\(.*?\) \| `(.*?)`", PAGE, re.MULTILINE))
LINES["Azure, older"] = f"--model {re.search(r'`(https://[^`]*/deployments/.*?)`', PAGE)[1]} --header 'api-key: {KEY}'"
STANDARD = {"model", "messages", "max_tokens", "temperature", "logprobs", "top_logprobs"}
THOUGHT = 30


def openai_reasoning(body):
    if "max_tokens" in body:
        return "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens'."
    if body.get("temperature", 1) != 1:
        return "Unsupported value: 'temperature' does not support 0 with this model."
    if body.keys() & {"logprobs", "top_logprobs"}:
        return "Unsupported parameter: 'logprobs' is not supported with this model."
    if body.get("max_completion_tokens", THOUGHT) < THOUGHT:
        return "Could not finish the message because max_tokens or model output limit was reached."
    return None


def anthropic_thinking(body):
    if body.get("temperature", 1) != 1:
        return "`temperature` may only be set to 1 when thinking is enabled."
    if body["max_tokens"] <= body["thinking"]["budget_tokens"]:
        return "`max_tokens` must be greater than `thinking.budget_tokens`."
    return None


class Provider(NamedTuple):
    route: str
    models: list[str]
    fields: dict  # that the manual's line must send
    takes: set[str] = STANDARD
    objection: Callable[[dict], str | None] = lambda _: None
    key_in: tuple[str, str] | None = ("Authorization", f"Bearer {KEY}")
    has_logprobs: bool = False


LOW, OPENAI = {"reasoning_effort": "low"}, STANDARD | {"max_completion_tokens"}
PROVIDERS = {
    "OpenAI": Provider("/v1/chat/completions", ["gpt-5", "gpt-5-mini"], LOW, OPENAI, openai_reasoning),
    "Anthropic": Provider(
        "/v1/chat/completions",
        ["claude-sonnet-4-5-20250929"],
        {"thinking": {"type": "enabled", "budget_tokens": 2000}},
        objection=anthropic_thinking,
    ),
    "Gemini": Provider(
        "/v1beta/openai/chat/completions",
        ["models/gemini-3-flash-preview"],
        LOW,
        STANDARD - {"logprobs", "top_logprobs"},
    ),
    "Azure": Provider("/openai/v1/chat/completions", ["gpt-5"], LOW, OPENAI, openai_reasoning),
    "Azure, older": Provider(
        "/openai/deployments/DEPLOYMENT/chat/completions?api-version=VERSION",
        ["gpt-5"],
        {},
        OPENAI,
        openai_reasoning,
        ("api-key", KEY),
    ),
    "OpenRouter": Provider("/api/v1/chat/completions", ["openai/gpt-5"], {"reasoning": {"effort": "low"}}),
    "vLLM": Provider(
        "/v1/chat/completions",
        ["Qwen/Qwen3.5-9B"],
        {"chat_template_kwargs": {"enable_thinking": False}},
        key_in=None,
        has_logprobs=True,
    ),
    "Ollama": Provider("/v1/chat/completions", ["qwen3-vl:latest"], LOW, key_in=None),
}


def serve_as(provider, server):
    def behaviour(body):
        if server.last_path != provider.route:
            return 404, {}, {"error": {"message": "No such route."}}
        if provider.key_in and server.last_headers[provider.key_in[0]] != provider.key_in[1]:
            return 401, {}, {"error": {"message": "Wrong key."}}
        unknown = " ".join(f'Unknown name "{name}".' for name in body.keys() - provider.takes - provider.fields.keys())
        if complaint := unknown or provider.objection(body):
            return 400, {}, {"error": {"message": complaint}}
        usage = {"prompt_tokens": 100, "completion_tokens": 1, "total_tokens": 101 + THOUGHT}
        return 200, {}, judge(body | {"logprobs": provider.has_logprobs})[2] | {"usage": usage}

    server.models, server.behaviour = provider.models, behaviour


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_providers_line_scores_an_exam(endpoint, make_exam, monkeypatch, name):
    provider, exam = PROVIDERS[name], make_exam()
    serve_as(provider, endpoint)
    if provider.key_in and provider.key_in[0] == "Authorization":
        monkeypatch.setenv("SCENEPROBE_API_KEY", KEY)
    line, replaced = re.subn(r"https?://[^/]+", endpoint.url.removesuffix("/v1"), LINES[name])
    assert (replaced, LINES.keys()) == (1, PROVIDERS.keys())
    run("score", "exam", *shlex.split(line), "--concurrency", 4)
    scored = Run(run_names(exam)[0], exam)
    assert verdicts(scored) == [True] * 24
    assert all(body.items() >= provider.fields.items() for _, body in endpoint.requests)
    assert scored.manifest["usage"]["reply_tokens"] == 24 * (1 + THOUGHT)
