"""Formats text for messages and tables.

Names that come from users' files may hold control characters, which a terminal would obey as escape sequences. The
functions here remove or escape them.
"""

import math
import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def spelled_out(text: str) -> str:
    """Replaces each control character by its Python escape. Use it for data, where different names must stay
    distinct.
    """
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def printable(text: str) -> str:
    """Replaces each unprintable character by a space. Use it for messages."""
    return "".join(character if character.isprintable() else " " for character in text)


def first_line(error: object) -> str:
    """The first line of another library's error, made printable and cut to 300 characters, to quote in our message."""
    return printable(next((line for line in str(error).splitlines() if line.strip()), type(error).__name__))[:300]


def dollars(amount: float) -> str:
    """Formats an amount as "$1.25". An amount under ten cents gets two significant digits, as in "$0.0042"."""
    places = 2 if amount >= 0.1 or amount <= 0 else 1 - math.floor(math.log10(amount))
    return f"${amount:,.{places}f}"
