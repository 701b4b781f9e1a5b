"""Handles chat models that write something before their answer, such as a thought or markup.

A margin is read at a single token. If the model means to write "<think>" there, the odds of yes and no mean nothing. So
the scorer finds the text that the model writes first, and puts it at the start of every reply.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sceneprobe.models.replies import THOUGHT_START, letters_of

LONGEST_PREFIX = 8  # the most tokens of a reply that are searched for the place of its answer
# A position holds no answer if the likeliest token has at least the probability INTENT, and yes and no together have
# less than LEAST_SHARE of that.
INTENT, LEAST_SHARE = 0.2, 0.02


class Odds(NamedTuple):
    margin: float
    is_answer: bool  # false if the model means to write something other than yes or no


def answers_here(logits: Any, answers: Sequence[int]) -> Any:
    """For each row of logits over the vocabulary, whether the model is answering there. `answers` are the yes and no
    tokens.
    """
    chances = logits.float().softmax(-1)
    likeliest = chances.amax(-1)
    return (likeliest < INTENT) | (chances[..., list(answers)].sum(-1) >= LEAST_SHARE * likeliest)


def find_reply_prefix(next_logits: Callable[[str], Any], tokenizer: Any, answers: Sequence[int]) -> str:
    """The text that the model writes before its yes or no, with any thought closed at once.

    It is "" if the model answers at once, or if it starts a sentence instead. `next_logits(text)` must return the
    model's logits for the next token, once its reply has begun with `text`.
    """
    prefix = ""
    for _ in range(LONGEST_PREFIX):
        if answers_here(logits := next_logits(prefix), answers):
            return prefix
        prefix += tokenizer.decode([int(logits.argmax())])
        if mark := next((found for found in THOUGHT_START.finditer(prefix) if found.end() == len(prefix)), None):
            prefix += _closing(mark[0])
        elif letters_of(re.sub(r"<[^>]*$|\\[a-z]*|[<\[◁]/?\w+[>\]▷]", "", prefix)) not in ("", "answer"):
            break  # It has begun a sentence.
    return ""


def _closing(mark: str) -> str:
    """The tag that ends a thought, given the tag that starts it."""
    return mark.replace("begin_of", "end_of") if "begin_of" in mark else f"{mark[0]}/{mark[1:]}"
