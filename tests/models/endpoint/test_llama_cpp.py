"""The protocol, against llama.cpp's real server with a tiny random model."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import load_scorer, score
from sceneprobe.models.scorer import Query
from tests.models.conftest import margins, noise
from tests.models.endpoint import tiny_gguf

pytestmark = pytest.mark.programs

INSTALL = Path(__file__).parents[3] / "scripts" / "install-llama-cpp.sh"


@pytest.fixture
def serve(tmp_path):
    installed = subprocess.run([INSTALL], capture_output=True, text=True)
    if installed.returncode:
        pytest.skip(f"could not install llama-server: {installed.stderr}")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    tiny_gguf.save_vision_tower(tmp_path / "tower.gguf")

    @contextmanager
    def serving(seed=0, context=1024):
        tiny_gguf.save_model(tmp_path / "tiny.gguf", seed)
        options = f"-m tiny.gguf --mmproj tower.gguf --host 127.0.0.1 --port {port} -c {context} --offline"
        options += " -np 1 -t 1 --threads-http 32"
        with subprocess.Popen([installed.stdout.strip(), *options.split()], cwd=tmp_path) as server:
            try:
                while not is_ready(port):
                    assert server.poll() is None, "llama-server did not start"
                    time.sleep(0.05)
                yield f"http://127.0.0.1:{port}/v1"
            finally:
                server.kill()

    return serving


def is_ready(port):
    with suppress(httpx.RequestError):
        return httpx.get(f"http://127.0.0.1:{port}/health").is_success


def test_the_margin_is_the_servers_own_log_odds_for_a_whole_reply_and_for_one_token(serve):
    with serve() as address:
        scorer = load_scorer(address)
        (request,) = scorer.prepare(noise(0), [Query("The dog is red.")]).queries
        body = {"messages": request.messages, "temperature": 0, "logprobs": True, "top_logprobs": 3}
        reply = httpx.post(f"{address}/chat/completions", json=body).json()
        chances = {
            each["token"]: each["logprob"] for each in reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        }
        found = [scorer.margins(noise(0), ["The dog is red."])[0] for _ in range(20)]
        assert found == pytest.approx([chances["Yes"] - chances["No"]] * 20, abs=0.01)
        assert scorer.meter.total.prompt_tokens == 20 * reply["usage"]["prompt_tokens"]
        assert scorer.meter.total.reply_tokens == 16 * 2 + 4
        assert scorer.margins(noise(1), ["The dog is red."]) != pytest.approx(found[:1], abs=0.01)


def test_margins_are_reused_only_under_the_same_revision(serve, make_exam, workspace, capsys):
    make_exam()
    runs = []
    for seed in 0, 0, 1:
        with serve(seed) as address:
            runs += score("exam", address, revision=f"seed {seed}", workspace=workspace)
    assert [run.name for run in runs] == ["tiny.gguf", "tiny.gguf", "tiny.gguf-2"]
    assert capsys.readouterr().err.count("24 of 24 margins are stored already") == 1
    assert not set(margins(runs[0]).values()) & set(margins(runs[2]).values())


def test_shots_that_fit_are_scored_and_those_that_overflow_the_context_are_refused(serve, make_exam, workspace):
    make_exam(pairs=5)
    with serve(context=512) as address:
        (run,) = score("exam", address, shots=2, shots_from="other", limit=8, workspace=workspace)
        assert run.scores()["outcome"].to_pylist() == ["scored"] * 8
        with pytest.raises(SceneprobeError, match="doesn't fit the model's context"):
            score("exam", address, shots=8, shots_from="other", limit=8, workspace=workspace)
