"""Requests chat completions, and adapts the request's settings to what the server accepts.

Servers differ: some refuse a temperature, log-probabilities or `max_tokens`. When one complains of a setting, that
setting is changed or dropped for all later requests. A fault of the server is raised as an error, so that it is never
taken for the model's answer.
"""

import re
import threading
from collections.abc import Mapping
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.endpoint.client import EndpointClient, KeepsFailing, Refusal
from sceneprobe.models.endpoint.reply import Reply, parse_reply, parse_usage
from sceneprobe.models.replies import verdict_of
from sceneprobe.models.spending import Meter

# The limit on a reply's tokens, which stops a model that repeats itself. It starts at THINKING_TOKENS, and becomes
# LONG_THINKING_TOKENS once a reply has reached it.
THINKING_TOKENS, LONG_THINKING_TOKENS = 4096, 32768
SETTINGS = {"temperature": 0, "max_tokens": THINKING_TOKENS, "logprobs": True, "top_logprobs": 20}
LIMITS = ("max_tokens", "max_completion_tokens")  # the two names under which servers take the limit on tokens
# If a refusal's text matches a pattern, the request is tried again with these changes. None drops a setting.
FALLBACK_SETTINGS: dict[str, dict[str, Any]] = {
    "top_?logprobs|logprobs.* (?:greater|between|at most)": {"top_logprobs": 5},
    "log.?prob": {"logprobs": None, "top_logprobs": None},
    "unsupported.*max_tokens|max_tokens.*not supported": {"max_tokens": None, "max_completion_tokens": THINKING_TOKENS},
    "max_tokens.*budget_tokens": {"max_tokens": LONG_THINKING_TOKENS},
    "max_\\w*tokens|context": dict.fromkeys(LIMITS),
    "temperature": {"temperature": None},
}
OVERFLOW = re.compile(r"context|max(imum|_)\W?model.len|too many tokens|(prompt|input).{0,40}(too long|exceeds)", re.I)
FILTERED = re.compile(r"content.?(filter|policy|management)|moderat|flagged|safety|prohibited|blocklist", re.I)
# Once this many replies in a row have begun with their answer, only one token of each reply is requested.
DIRECT_REPLIES = 16
# If a reply was cut off at less than this share of our limit, then it hit some other limit on the server.
NEAR_LIMIT = 0.9


class Filtered(SceneprobeError):
    """A content filter stopped the request or its reply."""


class CutOff(SceneprobeError):
    """A reply reached the limit on its tokens before it ended."""


class Completions:
    """Asks one model for completions, from any number of threads.

    `fields` are the user's own request fields. They are always sent as given, and a value of None leaves that field
    out.
    """

    def __init__(self, client: EndpointClient, model: str, fields: Mapping[str, Any], meter: Meter) -> None:
        self.client, self.model, self.meter = client, model, meter
        self._fields = dict(fields)
        if self._fields.keys() & LIMITS:
            self._fields = dict.fromkeys(LIMITS) | self._fields
        if not self._fields.get("logprobs", True):
            self._fields.setdefault("top_logprobs", None)
        self._settings: dict[str, Any] = SETTINGS | self._fields
        self._owns_limit = not self._fields.keys() & LIMITS
        self._takes_one_token = self._owns_limit
        self._direct = 0  # the number of replies in a row that began with their answer
        self._reasons = False
        self._lock = threading.Lock()

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that a request for a whole reply has now, after any changes that the server forced."""
        return _sent(self._settings)

    @property
    def refused(self) -> list[str]:
        """The names of our own settings that the server refused, if going without them changes the answers."""
        given_up = (name for name in ("temperature", "logprobs") if self._settings[name] is None)
        return [name for name in given_up if name not in self._fields]

    def decision(self, messages: list[dict]) -> Reply:
        """Gets a reply that is long enough to hold the model's yes or no.

        For a model that always begins with its answer, that is a single token, which is cheaper and quicker.
        """
        if self._direct >= DIRECT_REPLIES and self._takes_one_token and not self._reasons:
            reply = self.reply(messages, brief=True)
            if reply.first_token_decides() or (not reply.is_cut and verdict_of(reply.text)):
                return reply
        reply = self.whole_reply(messages)
        self._reasons |= reply.reasoned
        if self._direct < DIRECT_REPLIES:
            self._direct = self._direct + 1 if reply.first_token_decides() else 0
        return reply

    def whole_reply(self, messages: list[dict]) -> Reply:
        """Gets a complete reply. If our own limit on tokens cuts it off, the limit is increased and it is asked
        again.
        """
        limit, before = _limit(self._settings), self.meter.of_this_thread
        reply = self.reply(messages)
        # Reasoning isn't always marked as such, so a yes or no in a cut-off reply counts only if the reasoning is known
        # to be over.
        if not reply.is_cut or (reply.reasoned and verdict_of(reply.text)):
            return reply
        written = self.meter.of_this_thread.minus(before).reply_tokens
        if limit is None or _limit(self._settings) is None or 0 < written < NEAR_LIMIT * limit:
            raise CutOff(
                f"{self.client.address} cut a reply off at its limit on tokens or context. Raise that on the server."
            )
        if self._owns_limit and limit < LONG_THINKING_TOKENS:
            with self._lock:
                raised = {name: LONG_THINKING_TOKENS for name in LIMITS if name in self.settings}
                self._settings = self._settings | raised
            return self.whole_reply(messages)
        field = next(name for name in LIMITS if name in self.settings)
        raise CutOff(
            f"{'Sceneprobe' if self._owns_limit else 'Your request'} cut a reply off at its limit of {limit:,} tokens. "
            f"Allow more with --request {field}=N, or ask the model to reason less."
        )

    def reply(self, messages: list[dict], brief: bool = False) -> Reply:
        """Sends one request, and retries with other settings if the server refuses ours.

        With `brief`, it asks for a single token, if the server and the user's own fields allow that.
        """
        settings, brief = self._settings, brief and self._takes_one_token
        body = _sent(settings)
        if brief:
            body[next((name for name in LIMITS if name in body), LIMITS[0])] = 1
        try:
            completion = self._completion({"model": self.model, "messages": messages, **body})
        except (Refusal, KeepsFailing) as error:
            if brief:
                # If the same request passes with room for a whole reply, the server objects to the limit of one.
                reply = self.reply(messages)
                self._takes_one_token &= self._settings is not settings
                return reply
            if isinstance(error, KeepsFailing):
                raise
            if self._fall_back(error.complaint, settings):
                return self.reply(messages)
            raise self._explained(error) from None
        try:
            reply = parse_reply(completion)
        except (KeyError, IndexError, TypeError, ValueError, AttributeError):
            said = self.client.redacted(str(completion))
            kind = Filtered if FILTERED.search(said) else SceneprobeError
            raise kind(f"{self.client.address} did not answer with a chat completion: {said}") from None
        if FILTERED.search(reply.finish):
            raise Filtered(f"{self.client.address} ended its reply with {self.client.redacted(reply.finish)}.")
        return reply

    def _completion(self, body: dict[str, Any]) -> Any:
        with self.meter.request():
            completion = self.client.request("chat/completions", body)
            self.meter.add(parse_usage(completion))
        return completion

    def _explained(self, refusal: Refusal) -> SceneprobeError:
        """The error to raise for a refusal: a more specific one for a content filter or a prompt that is too long."""
        if FILTERED.search(refusal.complaint):
            return Filtered(f"{self.client.address} answered {refusal.complaint}")
        if OVERFLOW.search(refusal.complaint):
            return SceneprobeError(
                f"A prompt doesn't fit the model's context. Raise that on the server, or use fewer shots. {refusal}"
            )
        return refusal

    def _fall_back(self, complaint: str, tried: dict[str, Any]) -> bool:
        """Changes or drops the setting that the server complains of. Returns whether there is anything new to try."""
        with self._lock:
            if self._settings is not tried:  # Another thread has changed them already.
                return True
            for pattern, change in FALLBACK_SETTINGS.items():
                if change.keys() & self._fields.keys():
                    continue
                is_sent = any(tried.get(name) not in (None, value) for name, value in change.items())
                if is_sent and re.search(pattern, complaint, re.IGNORECASE):
                    self._settings = tried | change
                    return True
        return False


def _sent(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _limit(settings: dict[str, Any]) -> int | None:
    return next((settings[name] for name in LIMITS if isinstance(settings.get(name), int)), None)
