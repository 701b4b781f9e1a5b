"""Reads a yes or a no out of a model's free-text reply, and a margin out of whatever a user's function returned.

A reply is read in three steps. Any reasoning is dropped. If the rest has a marked answer, such as `<answer>` or a JSON
field, that decides. Otherwise every clause that states a verdict is found, and all must agree.
"""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

# The margin of a reply that is neither yes nor no.
NEITHER = math.nan
# The largest size of a margin. Infinite ones are clipped to this.
SURE = 1e30
SIGNS = dict.fromkeys(("yes", "true", "correct", "accurate"), 1.0)
SIGNS |= dict.fromkeys(("no", "false", "incorrect", "inaccurate", "untrue"), -1.0)
LEAST_PROBABILITY = 1e-30  # Probabilities are clipped to this, so that their logarithms are finite.

_THOUGHT = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
THOUGHT_START = re.compile(rf"[<\[◁]{_THOUGHT}[>\]▷]|<\|begin_of_thought\|>|<\|channel\|?>(?:analysis|thought)", re.I)
# The real reply begins after the last match of this: the end of a thought, or the assistant's turn in a log of the
# whole conversation.
_REPLY_START = re.compile(
    rf"[<\[◁]/{_THOUGHT}[>\]▷]|<\|end_of_thought\|>|<channel\|>|<\|channel\|>final|assistantfinal"
    r"|(?:^|(?<=\s))assistant(?::|\n)",
    re.IGNORECASE,
)
# Matches what announces a model's answer. The first verdict after the last such announcement decides, if there is one.
_MARKED = re.compile(
    r"<answer>|<\|begin_of_box\|>|\\boxed\{|\bfinal (?:answer|verdict)\b"
    r"|[\"'](?:final_)?(?:answer|verdict|result|response|label|prediction|is_true)[\"']\s*:"
)
_CONTROL = r"<\|[^<>]*\|>|</?\w+>"
_MARKUP = re.compile(rf"{_CONTROL}|\\[a-z]+|[*_`${{}}\[\]#\"\u201c\u201d]|(?<![a-z])'|'(?![a-z])")
_QUOTATION = re.compile(r"(?<=\s)[\"\u201c][^\"\u201d\n]* [^\"\u201d\n]*[\"\u201d]")
_BOTH = re.compile(r"\b(?:yes|no|true|false)\W*(?:and|n?or|/)\W*(?:yes|no|true|false)\b")
_CLAUSE = re.compile(r"(?:(?!\b(?:because|since)\b|-(?![a-z]))[^\n.,;:!?()\u2013\u2014])+\??")

_WORD = rf"(?P<negation>not |n't )?\b(?P<word>{'|'.join(SIGNS)})"
_FILLER = r"(?:(?:so|thus|therefore|then|indeed|clearly|definitely|actually|also|a|is|(?:most )?likely)\s+)*"
_END = r"(?:\s+(?:of|for|in|about|based on|according to) (?:the|this) (?:image|picture|photo\w*))?\s*$"
# A bare word must be its whole clause: "No one is there" and "There is no way to tell" answer nothing.
_VERDICTS = [
    re.compile(rf"^\W*{_FILLER}{_WORD}{_END}"),
    re.compile(rf"(?:\b(?:answer|statement|claim|verdict|conclusion)\b.*|^\s*{_FILLER}(?:this|that|it)\s*)"
               rf"(?:\bis|'s|\bbe|\bseems|\bappears)\s*{_FILLER}{_WORD}{_END}"),
    re.compile(rf"\bi(?:'d| would)? (?:say|think|believe|answer)\s+{_WORD}{_END}"),
]  # fmt: skip
_OPENING = re.compile(
    r"^\W*(?P<negation>)(?P<word>yes\b(?!\?)|(?:no|true|false)(?= (?:it|there|the|this|that|they)\b))"
)
_HEDGE = re.compile(r"\b(?:if|whether|can ?not|can't|unable|sure|hard|may|might|could|part)\b|n[o']t (?:think|know)")
_CONDITION = re.compile(r"(?:^|[.\n])\s*(?:if|unless)\b[^.\n]*$")


class ReplyVerdict(NamedTuple):
    """The yes or no that a reply gives."""

    sign: float  # 1 for a yes, -1 for a no
    word: str  # the word that gives the verdict, such as "true". After "not", `sign` is the opposite of the word's.
    start: int  # the word's index in the reply


def verdict_of(reply: str) -> ReplyVerdict | None:
    """The reply's verdict, or None if it has none or has several that contradict each other."""
    # Ignored parts are replaced by spaces and not cut out, so that indices stay those of the original reply.
    text = "".join(letter.lower()[0] for letter in after_reasoning(reply)).replace("\u2019", "'")
    for mark in reversed(list(_MARKED.finditer(text))):
        if first := next(_verdicts(" " * mark.end() + text[mark.end() :]), None):
            return first
    verdicts = list(_verdicts(text))
    return verdicts[0] if len({verdict.sign for verdict in verdicts}) == 1 else None


def _verdicts(text: str) -> Iterator[ReplyVerdict]:
    """Yields the verdict of each clause that states one, skipping quotations, hedges, conditions and "yes or no"."""
    opening = len(text) - len(text.lstrip())
    text = _QUOTATION.sub(lambda found: found[0] if found.start() == opening else " " * len(found[0]), text)
    text = _MARKUP.sub(lambda found: ("\n" if found[0].startswith(("</", "<|")) else " ").ljust(len(found[0])), text)
    text = _BOTH.sub(lambda found: "?" * len(found[0]), text)
    for number, clause in enumerate(found for found in _CLAUSE.finditer(text) if found[0].strip()):
        words = clause[0].strip()
        patterns = [*_VERDICTS, _OPENING] if number == 0 else _VERDICTS
        found = next(filter(None, (pattern.search(words) for pattern in patterns)), None)
        if found and not _HEDGE.search(words, 0, found.start("word")):
            start = clause.start() + clause[0].index(words) + found.start("word")
            if not _CONDITION.search(text[:start].strip()):
                yield ReplyVerdict(SIGNS[found["word"]] * (-1 if found["negation"] else 1), found["word"], start)


def after_reasoning(reply: str) -> str:
    """The reply with its reasoning replaced by spaces, and with any thought that was never closed cut off."""
    start = max((found.end() for found in _REPLY_START.finditer(reply)), default=0)
    unfinished = THOUGHT_START.search(reply, start)
    return " " * start + reply[start : unfinished.start() if unfinished else None]


def letters_of(text: str) -> str:
    """Only the text's letters, in lower case. It is used to match a reply's text with its tokens."""
    return re.sub(rf"{_CONTROL}|[^a-z]", "", text.lower())


def margin_of_reply(reply: str) -> float:
    """1 for a yes, -1 for a no, and NEITHER for anything else, such as "maybe" or an empty reply."""
    verdict = verdict_of(reply)
    return verdict.sign if verdict else NEITHER


def margin_of_value(value: Any) -> float:
    """Converts an answer in any form to a margin: a number, True or False, a reply's text, or None for no answer."""
    value = value.item() if hasattr(value, "item") else value
    if value is None:
        return NEITHER
    if isinstance(value, bool):
        return 1.0 if value else -1.0
    if isinstance(value, str):
        return margin_of_reply(value)
    # log(0) is a fair way to be sure, but reports need finite numbers.
    return NEITHER if math.isnan(value) else max(-SURE, min(SURE, float(value)))


def are_probabilities(values: np.ndarray) -> bool:
    """Whether the values all lie from 0 to 1. They must then be probabilities, as no margin would be a no.

    Values that are all 0, or all 1, are taken for margins.
    """
    known = values[~np.isnan(values)]
    return len(known) > 0 and bool(0 <= known.min() < 1 and 0 < known.max() <= 1)


def margins_of_probabilities(values: np.ndarray) -> np.ndarray:
    """Converts probabilities of yes to log-odds. If all are exactly 1 or 0, they are labels, and become 1 and -1."""
    if np.isin(values[~np.isnan(values)], (0, 1)).all():
        return 2 * values - 1
    yes, no = (np.log(chance.astype(np.float64).clip(LEAST_PROBABILITY)) for chance in (values, 1 - values))
    return (yes - no).astype(values.dtype)
