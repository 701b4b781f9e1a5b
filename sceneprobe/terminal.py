"""Text for messages and tables: users' words made safe, so that a name can't steer the terminal, and sums of money."""

import math
import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def spelled_out(text: str) -> str:
    """For data: each control character becomes its escape, so that names which differ still look different."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def printable(text: str) -> str:
    """For messages: whatever can't be printed becomes a space."""
    return "".join(character if character.isprintable() else " " for character in text)


def first_line(error: object) -> str:
    """A library's error, short enough for a message of ours."""
    return printable(next((line for line in str(error).splitlines() if line.strip()), type(error).__name__))[:300]


def dollars(amount: float) -> str:
    """With cents, or with two significant digits if that is more exact."""
    places = 2 if amount >= 0.1 or amount <= 0 else 1 - math.floor(math.log10(amount))
    return f"${amount:,.{places}f}"
