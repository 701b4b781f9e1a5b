"""Reading yes or no out of what a model wrote."""

import math
import re
from typing import Any

NEITHER = math.nan
SURE = 1e30
MARGINS = {"yes": 1.0, "true": 1.0, "no": -1.0, "false": -1.0}

_WORD = r"(yes|no|true|false)"
# "No one is there" and "There is no way to tell" answer nothing, so a bare word must end its clause.
_ENDED = r"(?=[\s*_\"'`]*(?:$|[\n.,;:!)(<\u2013\u2014-]))"
_THINKING = re.compile(r"<think>.*?(?:</think>|$)", re.DOTALL)
_UNDECIDED = re.compile(rf"^\W*{_WORD}\W*(?:and|or|/)\W*{_WORD}\b")
_OPENING = re.compile(rf"^[\W_]*(?:(yes)\b(?!\?)|{_WORD}(?:{_ENDED}|(?= (?:it|there|the|this|that|they)\b)))")
_VERDICT = re.compile(rf"\b(?:answer|statement)[\W_]*(?:is|would be)?[\W_]*{_WORD}{_ENDED}")
_HEDGE = re.compile(r"\b(?:if|whether)\b[^.\n]*$")


def margin_of_reply(reply: str) -> float:
    """1 for a yes, -1 for a no, and NEITHER for all else: "maybe" and silence are not guesses."""
    text = _THINKING.sub("", reply.lower()).strip()
    if _UNDECIDED.match(text):
        return NEITHER
    verdicts = [found for found in _VERDICT.finditer(text) if not _HEDGE.search(text[: found.start()])]
    said = {MARGINS[found[found.lastindex or 0]] for found in [_OPENING.match(text), *verdicts] if found}
    return said.pop() if len(said) == 1 else NEITHER


def margin_of_value(value: Any) -> float:
    """Of an answer in any form: a margin already, True or False, a reply's text, or None for no answer."""
    value = value.item() if hasattr(value, "item") else value
    if value is None:
        return NEITHER
    if isinstance(value, bool):
        return 1.0 if value else -1.0
    if isinstance(value, str):
        return margin_of_reply(value)
    # log(0) is a fair way to be sure, but reports need finite numbers.
    return NEITHER if math.isnan(value) else max(-SURE, min(SURE, float(value)))
