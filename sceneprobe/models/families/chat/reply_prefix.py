"""What a chat model writes before its answer: a thought, or markup around the answer.

A margin is read at one token. If the model means to write something else there, the odds of yes and no say nothing.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sceneprobe.models.replies import THOUGHT_START, letters_of

LONGEST_PREFIX = 8  # tokens
# The model means to write another token if it gives that this probability, and yes and no this little of it.
INTENT, LEAST_SHARE = 0.2, 0.02


class Odds(NamedTuple):
    margin: float
    is_answer: bool  # false if the model means to write something other than yes or no


def answers_here(logits: Any, answers: Sequence[int]) -> Any:
    """For each row of logits over the vocabulary, whether yes and no hold real probability."""
    chances = logits.float().softmax(-1)
    likeliest = chances.amax(-1)
    return (likeliest < INTENT) | (chances[..., list(answers)].sum(-1) >= LEAST_SHARE * likeliest)


def find_reply_prefix(next_logits: Callable[[str], Any], tokenizer: Any, answers: Sequence[int]) -> str:
    """The text after which the model says yes or no, with any thought left empty. "" if it needs or has none.

    `next_logits` gives the model's logits once its reply has begun with some text.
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
    return mark.replace("begin_of", "end_of") if "begin_of" in mark else f"{mark[0]}/{mark[1:]}"
