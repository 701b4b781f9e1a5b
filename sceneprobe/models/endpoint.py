"""Models behind an OpenAI-compatible endpoint: vLLM, SGLang, Ollama and hosted ones."""

import base64
import io
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import httpx
import numpy as np
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.conversation import TESTED, Turn, conversation, open_question
from sceneprobe.models.options import Options
from sceneprobe.models.prompts import choose_prompt
from sceneprobe.models.replies import margin_of_reply
from sceneprobe.models.scorer import NEW_WEIGHTS, Prepared, Query, Scorer
from sceneprobe.models.server import Refusal, Server

LONGEST_SIDE = 2048
SETTINGS = {"temperature": 0, "max_tokens": 32, "logprobs": True, "top_logprobs": 20}
# Servers differ in what they take. When a refusal names a setting, its replacement is tried; None drops a setting.
CONCESSIONS: list[tuple[str, dict[str, Any]]] = [
    ("top_logprobs", {"top_logprobs": 5}),
    ("logprobs", {"logprobs": None, "top_logprobs": None}),
    # Reasoning models ask for this name, and need room to think.
    ("max_tokens", {"max_tokens": None, "max_completion_tokens": 4096}),
    ("temperature", {"temperature": None}),
]


class EndpointScorer(Scorer):
    family = "endpoint"
    takes_shots = True
    reuse_advice = NEW_WEIGHTS

    def __init__(self, address: str, options: Options) -> None:
        base, _, name = address.partition("#")
        try:
            self.server = Server(httpx.URL(base), options.concurrency)
        except httpx.InvalidURL:
            raise SceneprobeError("The endpoint's address is malformed. Write: http://HOST:PORT/v1#MODEL") from None
        self.name = unquote(name) or self._only_model()
        self.label = self.name.rstrip("/").rpartition("/")[2]
        self.prompt = choose_prompt("chat", options.prompt)
        self.identity = {
            "model": f"{self.server.address}#{self.name}",
            "family": self.family,
            "weights": options.revision,
            "prompt": self.prompt._asdict(),
        }
        self.concurrency = options.concurrency
        self.batch_tokens = 8 * options.concurrency  # counted in requests
        self._settings: dict[str, Any] = SETTINGS
        self._shot_url = lru_cache(maxsize=128)(lambda picture: _data_url(picture.load()))

    def _only_model(self) -> str:
        try:
            names = [str(model["id"]) for model in self.server.request("models")["data"]]
        except (KeyError, TypeError):
            names = []
        if len(names) != 1:
            found = ", ".join(map(repr, names[:8])) or "none"
            raise SceneprobeError(f"Name the model: {self.server.address}#MODEL. The server lists {found}.")
        return names[0]

    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        url = _data_url(image) if image else None
        conversations = [conversation(query, self.prompt, image is not None) for query in queries]
        return Prepared(len(queries), None, [self._messages(turns, url) for turns in conversations])

    def score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        """An image's first statement goes ahead, so that the others find its prefix in the server's cache."""
        self.server.cancelled.clear()
        with ThreadPoolExecutor(self.concurrency) as pool:
            try:
                rows = [[pool.submit(self._margin, item.queries[0])] for item in batch]
                for item, row in zip(batch, rows, strict=True):
                    row += [pool.submit(self._margin, messages, row[0]) for messages in item.queries[1:]]
                for finished in wait([future for row in rows for future in row], return_when=FIRST_EXCEPTION).done:
                    finished.result()
            except BaseException:
                self.server.cancelled.set()
                raise
        return [[future.result() for future in row] for row in rows]

    def answer(self, image: Image.Image, question: str) -> str:
        self.server.cancelled.clear()
        return self._complete(self._messages(open_question(question), _data_url(image)))[0].strip()

    def _margin(self, messages: list[dict], after: Future | None = None) -> float:
        if after is not None:
            after.result()
        return _margin_of(*self._complete(messages))

    def _complete(self, messages: list[dict]) -> tuple[str, list[dict]]:
        """The reply, and its tokens if the server gave log-probabilities."""
        settings = self._settings
        try:
            body = {name: value for name, value in settings.items() if value is not None}
            completion = self.server.request("chat/completions", {"model": self.name, "messages": messages, **body})
        except Refusal as refusal:
            offers = (
                settings | change
                for setting, change in CONCESSIONS
                if settings[setting] is not None and setting in str(refusal)
            )
            if (offer := next((offer for offer in offers if offer != settings), None)) is None:
                raise
            if self._settings is settings:
                self._settings = offer
            return self._complete(messages)
        try:
            choice = completion["choices"][0]
            return str(choice["message"].get("content") or ""), (choice.get("logprobs") or {}).get("content") or []
        except (KeyError, IndexError, TypeError, AttributeError):
            raise SceneprobeError(f"{self.server.address} did not answer with a chat completion.") from None

    def _messages(self, turns: Sequence[Turn], tested: str | None) -> list[dict]:
        def content(turn: Turn) -> Any:
            if turn.image is None:
                return turn.text
            url = tested if turn.image == TESTED else self._shot_url(turn.image)
            return [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": turn.text}]

        return [{"role": turn.role, "content": content(turn)} for turn in turns]


def _margin_of(reply: str, tokens: list[dict]) -> float:
    """The text decides whether there is an answer, and the odds at the token that gives it say how sure it is."""
    margin = margin_of_reply(reply)
    if np.isnan(margin):
        return margin
    words = [_word(token) for token in tokens]
    thought = max((index + 1 for index, token in enumerate(tokens) if token["token"] == "</think>"), default=0)
    for token, word in zip(tokens[thought:], words[thought:], strict=True):
        if word == ("yes" if margin > 0 else "no") and (rivals := token.get("top_logprobs")):
            # A word that is not listed is at most as likely as the last one that is.
            floor = [min(rival["logprob"] for rival in rivals)]
            yes, no = ([rival["logprob"] for rival in rivals if _word(rival) == w] or floor for w in ("yes", "no"))
            return float(np.logaddexp.reduce(yes) - np.logaddexp.reduce(no)) or margin
    return margin


def _word(token: dict) -> str:
    return str(token["token"]).strip(" \n*\u2581\u0120").lower()


def _data_url(image: Image.Image) -> str:
    # Servers limit a request's size, and scale large images down anyway.
    image = image.copy()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=95, subsampling=0)
    return "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
