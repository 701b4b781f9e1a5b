"""A local server that speaks the OpenAI protocol, and whose behaviour a test can set."""

import base64
import io
import json
import math
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from PIL import Image

from sceneprobe.models.endpoint import client
from tests.models.conftest import looks_red


def completion(text, odds=None):
    rivals = [{"token": token, "logprob": math.log(chance)} for token, chance in (odds or {}).items()]
    tokens = {"content": [{"token": text, "top_logprobs": rivals}]} if odds else None
    return 200, {}, {"choices": [{"message": {"content": text}, "logprobs": tokens}]}


def judge(body):
    image, text = body["messages"][-1]["content"]
    pixels = Image.open(io.BytesIO(base64.b64decode(image["image_url"]["url"].partition(",")[2])))
    yes = looks_red(pixels, [text["text"].splitlines()[-1]])[0] > 0
    odds = {"Yes": 0.6, " yes": 0.2, "No": 0.1} if yes else {"No": 0.9, "The": 0.01}
    return completion("Yes" if yes else "No", odds if body.get("logprobs") else None)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply(200, {}, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers["Authorization"], body))
        self.server.last_path, self.server.last_headers = self.path, self.headers
        self.reply(*self.server.behaviour(body))

    def reply(self, status, headers, content):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setattr(client, "FIRST_WAIT", 0.001)
    monkeypatch.setattr(ThreadingHTTPServer, "request_queue_size", 64)
    monkeypatch.delenv("SCENEPROBE_API_KEY", raising=False)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as local:
        local.models, local.requests, local.behaviour = ["org/seer"], [], judge
        local.url = f"http://127.0.0.1:{local.server_port}/v1"
        threading.Thread(target=local.serve_forever, args=[0.01]).start()
        yield local
        local.shutdown()
