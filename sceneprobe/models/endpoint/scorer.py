"""The scorer for models behind an OpenAI-compatible endpoint: vLLM, SGLang, Ollama, llama.cpp and hosted services.

Each statement is one request, which holds its image.
"""

import base64
import io
import json
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import unquote

import httpx
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.endpoint.client import EndpointClient, KeepsFailing, Refusal
from sceneprobe.models.endpoint.completions import Completions, CutOff, Filtered
from sceneprobe.models.endpoint.listing import check_listed, only_model
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.prompts import TESTED, Turn, choose_prompt, conversation, open_question
from sceneprobe.models.replies import NEITHER, after_reasoning
from sceneprobe.models.scorer import BLANK, Answers, Prepared, Query, Reuse, Scorer, Served
from sceneprobe.models.spending import Meter, Usage, parse_price

LONGEST_SIDE = 2048  # in pixels. A larger image is scaled down before it is sent.
# The first release stored servers' errors as answers, and misread some replies, so its margins are not reused.
READER_VERSION = 2
# If this many replies are cut off before any is complete, the limit on tokens is too low for the model, and the run
# stops.
MOST_CUT_OFF = 8
# A shot's question takes more tokens than this, and its answer alone takes fewer. See `_check_shots_are_read`.
TOKENS_OF_A_QUESTION = 10
# Rules of thumb for a prompt's tokens. Models differ by several times in what an image costs.
PIXELS_PER_TOKEN, LETTERS_PER_TOKEN, TOKENS_PER_TURN = 750, 4, 8


class EncodedImage(NamedTuple):
    url: str
    pixels: int


class Request(NamedTuple):
    messages: list[dict]
    pixels: int  # the number of pixels in all of its images
    letters: int  # the number of characters in all of its texts

    @property
    def guessed_tokens(self) -> int:
        return round(
            self.pixels / PIXELS_PER_TOKEN + self.letters / LETTERS_PER_TOKEN + TOKENS_PER_TURN * len(self.messages)
        )


class EndpointScorer(Scorer):
    """A model at an `address` of the form http://HOST/v1#MODEL."""

    family = "endpoint"
    takes_shots = answers_in_words = True
    reader_version = READER_VERSION

    def __init__(self, address: str, options: ModelOptions) -> None:
        base, _, name = address.partition("#")
        try:
            self.client = EndpointClient(httpx.URL(base), options.concurrency, options.headers or {})
        except httpx.InvalidURL:
            raise SceneprobeError("The endpoint's address is malformed. Write: http://HOST:PORT/v1#MODEL") from None
        self.name = unquote(name) or only_model(self.client)
        self._is_listed = not name
        self.label = self.name.rstrip("/").rpartition("/")[2]
        self.prompt = choose_prompt("chat", options.prompt)
        self.identity = {
            "model": f"{self.client.address}#{self.name}",
            "family": self.family,
            "weights": options.revision,
            "prompt": self.prompt._asdict(),
        }
        if options.request:
            self.identity["request"] = json.loads(json.dumps(options.request))  # as a manifest gives it back
        self.reuse = Reuse.TO_RESUME if options.revision is None else Reuse.ALWAYS
        self.concurrency = options.concurrency
        self.batch_tokens = 8 * options.concurrency  # An endpoint's batches are measured in requests, not tokens.
        self.meter: Meter = Meter(None if options.price is None else parse_price(options.price), options.max_cost)
        self.completions = Completions(self.client, self.name, options.request or {}, self.meter)
        self._shot_image = lru_cache(maxsize=128)(lambda file_view: _encoded(file_view.load()))
        self._largest_read = Request([], 0, 0)  # the most pixels and letters that passed `_check_shots_are_read`
        self._cut_off = self._answered = 0

    def load(self) -> None:
        if not self._is_listed:
            self.client.cancelled.clear()
            check_listed(self.client, self.name)
            self._is_listed = True

    def guessed_tokens(self, prepared: Prepared) -> int:
        return sum(request.guessed_tokens for request in prepared.queries)

    def prepare(self, image: Image.Image | None, queries: Sequence[Query]) -> Prepared:
        tested = _encoded(image) if image else None
        conversations = [conversation(query, self.prompt, image is not None) for query in queries]
        return Prepared(len(queries), None, [self._request(turns, tested) for turns in conversations])

    def score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        rows = [[NEITHER] * len(item.queries) for item in batch]
        for answers in self.stream(batch):
            for (item, query), margin in zip(answers.places, answers.margins, strict=False):
                rows[item][query] = margin
        return rows

    def stream(self, batch: Sequence[Prepared]) -> Iterator[Answers]:
        """Sends the batch's requests in parallel, and yields each answer as it arrives.

        An image's other statements wait for its first one, so that they find the image in the server's prefix cache.
        """
        self.client.cancelled.clear()
        failure: BaseException | None = None
        with ThreadPoolExecutor(self.concurrency) as pool:

            def asking(item: int, queries: range) -> dict[Future, tuple[int, int]]:
                return {pool.submit(self._ask, (item, n), batch[item].queries[n]): (item, n) for n in queries}

            try:
                waiting = {future: place for n in range(len(batch)) for future, place in asking(n, range(1)).items()}
                while waiting:
                    for future in wait(waiting, return_when=FIRST_COMPLETED).done:
                        item, query = waiting.pop(future)
                        if (error := future.exception()) is not None:
                            # The answers that are in flight have been paid for, so they are still handed on.
                            failure = failure or error
                            self.client.cancelled.set()
                            continue
                        yield future.result()
                        if query == 0:
                            waiting |= asking(item, range(1, len(batch[item].queries)))
            finally:
                self.client.cancelled.set()
        if failure is not None:
            raise failure

    def answer(self, image: Image.Image, question: str) -> str:
        """The answer is empty if the fault lies with this one image, so that the image can't stop every round."""
        self.load()
        self.client.cancelled.clear()
        messages = self._request(open_question(question), _encoded(image)).messages
        try:
            reply = self.completions.whole_reply(messages)
        except (Filtered, CutOff, Refusal, KeepsFailing) as error:
            if isinstance(error, Refusal | KeepsFailing) and not self._takes_blank_images(messages):
                raise
            return ""
        return "" if reply.is_cut else after_reasoning(reply.text).strip()

    def _ask(self, place: tuple[int, int], request: Request) -> Answers:
        """Asks one statement. `place` is (its item's index in the batch, its index in that item).

        A fault that lies with this one image is returned as a `problem`, so that the image can't block the run for
        ever. A fault that any image would meet is raised, and stops the run.
        """
        before = self.meter.of_this_thread

        def usage() -> Usage:
            used = self.meter.of_this_thread.minus(before)
            return used._replace(guessed_tokens=used.requests * request.guessed_tokens)

        try:
            self._check_shots_are_read(request)
            reply = self.completions.decision(request.messages)
        except (Filtered, CutOff, Refusal, KeepsFailing) as error:
            self._cut_off += isinstance(error, CutOff)
            if self._cut_off >= MOST_CUT_OFF and not self._answered:
                raise
            if isinstance(error, Refusal | KeepsFailing) and not self._takes_blank_images(request.messages):
                raise
            return Answers([place], problem=str(error), usage=usage())
        self._answered += 1
        served = Served(self.client.redacted(reply.model), self.completions.settings, self.completions.refused)
        return Answers([place], [reply.margin()], usage=usage(), served=served)

    def _check_shots_are_read(self, request: Request) -> None:
        """Raises an error if the server silently drops the first turns of a prompt that is too long for it.

        That shows only in its count of the prompt's tokens, which is then about the same with and without the first
        shot. The check is made again for each prompt that is larger than all before it.
        """
        largest, messages = self._largest_read, request.messages
        if len(messages) == 1 or (request.pixels <= largest.pixels and request.letters <= largest.letters):
            return

        def counted(messages: list[dict]) -> int:
            before = self.meter.of_this_thread
            self.completions.reply(messages, brief=True)
            return self.meter.of_this_thread.minus(before).prompt_tokens

        whole = counted(messages)
        words = len(text.split()) if isinstance(text := messages[0]["content"], str) else TOKENS_OF_A_QUESTION
        is_short = whole and whole - counted(messages[2:]) < min(words, TOKENS_OF_A_QUESTION)
        # A server that gives the same count for every prompt proves nothing by it.
        if is_short and whole != counted([{"role": "user", "content": "Yes?"}]):
            raise SceneprobeError(
                f"{self.client.address} drops shots: it reads only {whole:,} tokens of a prompt. Raise its context"
                " (for Ollama: OLLAMA_CONTEXT_LENGTH), or use fewer shots."
            )
        self._largest_read = Request([], max(request.pixels, largest.pixels), max(request.letters, largest.letters))

    def _takes_blank_images(self, messages: list[dict]) -> bool:
        """Whether the server accepts the same conversation with gray images. If it does, the fault lay with an
        image.
        """
        blank = _image_part(_encoded(BLANK))
        greyed = [
            message if isinstance(message["content"], str) else message | {"content": [blank, message["content"][1]]}
            for message in messages
        ]
        try:
            return greyed != messages and bool(self.completions.reply(greyed))
        except (Refusal, KeepsFailing):
            return False

    def _request(self, turns: Sequence[Turn], tested: EncodedImage | None) -> Request:
        shown = (turn.image for turn in turns)
        images = [tested if image == TESTED else self._shot_image(image) if image else None for image in shown]
        contents: list[Any] = [
            [_image_part(image), {"type": "text", "text": turn.text}] if image else turn.text
            for turn, image in zip(turns, images, strict=True)
        ]
        messages = [{"role": turn.role, "content": content} for turn, content in zip(turns, contents, strict=True)]
        return Request(messages, sum(image.pixels for image in images if image), sum(len(turn.text) for turn in turns))


def _image_part(image: EncodedImage) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": image.url}}


def _encoded(image: Image.Image) -> EncodedImage:
    # Servers limit a request's size, and scale large images down anyway.
    image = image.copy()
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    file = io.BytesIO()
    image.save(file, "JPEG", quality=95, subsampling=0)
    url = "data:image/jpeg;base64," + base64.b64encode(file.getvalue()).decode()
    return EncodedImage(url, image.width * image.height)
