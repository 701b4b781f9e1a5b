"""Parses one chat completion, in any of the shapes that servers return, and reads a margin from it."""

import math
from typing import Any, NamedTuple

import numpy as np

from sceneprobe.models.replies import NEITHER, ReplyVerdict, after_reasoning, letters_of, verdict_of
from sceneprobe.models.spending import Usage

# The opposite of each answer. A margin is the log-odds of the word that was written against its opposite.
RIVALS = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
PLACEHOLDER = -1000.0  # Below this, a log-probability only stands for "very unlikely".
LEAST_CHANCE = 1e-9
# The smallest size of a margin, so that its sign always agrees with the written answer.
SLIGHT = 1e-3


class ReplyToken(NamedTuple):
    """One token of a reply."""

    text: str
    chances: dict[str, float]  # the log-probabilities of the likeliest tokens at its place

    def log_chance(self, word: str) -> float:
        """The log-probability of `word` at this place, summed over its spellings such as "Yes" and " yes".

        If the server did not list the word, this is an upper limit: the probability of the least likely token that it
        did list.
        """
        if spellings := [chance for token, chance in self.chances.items() if letters_of(token) == word]:
            return float(np.logaddexp.reduce(spellings))
        least = min(self.chances.values())
        return least if len(self.chances) > 1 else math.log(max(1 - math.exp(least), LEAST_CHANCE))


class Reply(NamedTuple):
    """A parsed completion. `finish` is the server's reason for ending it, and `reasoned` says whether the model
    reasoned before it answered.
    """

    text: str
    tokens: list[ReplyToken]  # empty without log-probabilities. They may include the reasoning's tokens.
    finish: str
    reasoned: bool
    model: str  # the name of the model that answered, or "" if the server doesn't say

    @property
    def is_cut(self) -> bool:
        return self.finish in ("length", "max_tokens")

    def margin(self) -> float:
        """The reply's margin, or NaN if it is neither yes nor no.

        The text decides its sign. Its size is the log-odds at the answer's token, or 1 if those are unknown.
        """
        if (verdict := verdict_of(self.text)) is None:
            return NEITHER
        if (token := self._token_of(verdict)) is None:
            return verdict.sign
        return verdict.sign * max(token.log_chance(verdict.word) - token.log_chance(RIVALS[verdict.word]), SLIGHT)

    def first_token_decides(self) -> bool:
        """Whether the reply opens with its yes or no, and the two hold most of the probability there."""
        verdict = verdict_of(self.text)
        if self.reasoned or not verdict or not self.tokens or self._token_of(verdict) is not self.tokens[0]:
            return False
        chances = self.tokens[0].chances
        return sum(math.exp(chances[token]) for token in chances if letters_of(token) in ("yes", "no")) > 0.5

    def _token_of(self, verdict: ReplyVerdict) -> ReplyToken | None:
        """The token that holds the verdict's word, or None.

        It must be followed by tokens that spell the rest of the reply, so that a "yes" inside the reasoning is never
        taken for it.
        """
        rest = letters_of(self.text[verdict.start :])
        # Some servers list the first token alone.
        only = len(self.tokens) == 1 and rest == letters_of(self.text) and not self.reasoned
        for place, token in reversed(list(enumerate(self.tokens))):
            is_word = verdict.word in RIVALS and token.chances and letters_of(token.text) == verdict.word
            if is_word and (only or letters_of("".join(later.text for later in self.tokens[place:])) == rest):
                return token
        return None


def parse_reply(completion: Any) -> Reply:
    """Parses the JSON of a chat completion.

    If it has another shape, this raises KeyError, IndexError, TypeError, ValueError or AttributeError.
    """
    choice = completion["choices"][0]
    finish = str(choice.get("finish_reason") or "").lower()
    # A filtered reply may have no message, but then it says why it ended.
    message = choice.get("message") or {"content": choice.get("text") if finish else choice["text"]}
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [content]
    texts = [part if isinstance(part, str) else part["text"] for part in parts if _is_text(part)]
    text = "".join(texts)
    reasoned = len(texts) < len(parts) or after_reasoning(text) != text
    reasoned |= any(message[key] for key in message if key.startswith(("reasoning", "thinking")))
    reasoned |= _count(completion, "usage", "completion_tokens_details", "reasoning_tokens") > 0
    return Reply(text, _tokens(choice.get("logprobs")), finish, reasoned, str(completion.get("model") or ""))


def parse_usage(completion: Any) -> Usage:
    """The tokens of one request, or zeros if the server doesn't count them."""
    prompt, reply, total = (_count(completion, "usage", f"{part}_tokens") for part in ("prompt", "completion", "total"))
    cached = _count(completion, "usage", "prompt_tokens_details", "cached_tokens")
    # Reasoning is billed as reply, and some servers count it only in the total.
    return Usage(1, prompt, min(cached, prompt), max(reply, total - prompt))


def _count(content: Any, *path: str) -> int:
    """The count at this path of keys in nested JSON, or 0 if it is missing or is no plausible count."""
    for name in path:
        content = content.get(name) if isinstance(content, dict) else None
    return int(content) if isinstance(content, int | float) and 0 < content < 1e8 else 0


def _is_text(part: Any) -> bool:
    return isinstance(part, str) or (part.get("type", "text") in ("text", "output_text") and not part.get("thought"))


def _tokens(logprobs: Any) -> list[ReplyToken]:
    if isinstance(logprobs, dict) and logprobs.get("tokens"):  # as in the older completions API
        count = len(logprobs["tokens"])
        columns = (logprobs.get(name) or [None] * count for name in ("tokens", "token_logprobs", "top_logprobs"))
        return [_token(*row) for row in zip(*columns, strict=False)]
    entries = logprobs.get("content") if isinstance(logprobs, dict) else logprobs
    return [_token(entry.get("token"), entry.get("logprob"), entry.get("top_logprobs")) for entry in entries or ()]


def _token(text: Any, own: Any, top: Any) -> ReplyToken:
    listed = top if isinstance(top, dict) else {rival.get("token"): rival.get("logprob") for rival in top or ()}
    chances = ({text: own} | listed).items()
    usable = {str(token): chance for token, chance in chances if isinstance(chance, int | float)}
    return ReplyToken(str(text or ""), {token: chance for token, chance in usable.items() if PLACEHOLDER < chance <= 0})
