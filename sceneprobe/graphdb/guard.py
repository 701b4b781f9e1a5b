"""Checks that a user's Cypher query can only read the graph.

The engines' read-only modes are not enough: both can load files, and Ladybug can also write files and install
extensions. So the query is split into tokens here, and refused if it has a forbidden keyword or function.

The engines disagree on where a comment or an escape ends. Comments are therefore removed before an engine sees the
query, and any text that an engine might tokenize differently from this module is refused.
"""

import re
from collections.abc import Iterator

from sceneprobe.errors import SceneprobeError

MAX_CHARACTERS = 1_000_000

# A query must be one statement that starts with one of the `OPENINGS`. That rules out all administrative commands, so
# `REFUSED` need only list the clauses that can appear inside a query.
OPENINGS = {"MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL"}
REFUSED = {
    **dict.fromkeys(("CREATE", "INSERT", "MERGE", "SET", "REMOVE", "DELETE", "DETACH", "FOREACH"), "changes the graph"),
    **dict.fromkeys(("LOAD", "COPY"), "opens files"),
    **dict.fromkeys(("USE", "SHOW", "TERMINATE"), "reaches outside the graph"),
    "CALL": "runs a procedure",
}
# The namespaces of built-in functions. Any other function with a dot in its name comes from a plug-in, which may do
# anything.
NAMESPACES = {"date", "datetime", "duration", "localdatetime", "localtime", "point", "time"}

_TOKEN = re.compile(
    r"""(?P<blank>\s+|//[^\r\n]*|/\*.*?\*/)
      | (?P<text>'(?:[^'\\]|\\[\\'"bfnrt])*+'|"(?:[^"\\]|\\[\\'"bfnrt])*+")
      | (?P<name>`[^`\\]+`(?!`))
      | (?P<number>(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)(?!\w))
      | (?P<word>[^\W\d]\w*)
      | (?P<sign>(?!/\*)[-+*/%^=<>~!|&.,:;()\[\]{}])""",
    re.VERBOSE | re.DOTALL,
)
# Neo4j expands \u escapes before it looks for the end of a string.
_UNREADABLE = re.compile(r"\\[uU]|[\x00\ud800-\udfff]")


def guarded(query: str) -> str:
    """The query without its comments and its final semicolon, or an error that says what is not allowed."""
    if len(query) > MAX_CHARACTERS:
        raise SceneprobeError(f"The query is longer than {MAX_CHARACTERS:,} characters.")
    if unreadable := _UNREADABLE.search(query):
        raise _refusal(query, unreadable.start(), f"{unreadable[0]!a} is not allowed. Write the character itself")
    pieces = list(_pieces(query))
    tokens = [piece for piece in pieces if piece.lastgroup != "blank"]
    if tokens and tokens[-1][0] == ";":
        pieces.remove(tokens.pop())
    if not tokens:
        raise SceneprobeError("The query is empty.")
    for place, token in enumerate(tokens):
        if reason := _objection(tokens, place):
            raise _refusal(query, token.start(), reason)
    return "".join(re.sub(r"[^\n]", " ", piece[0]) if piece.lastgroup == "blank" else piece[0] for piece in pieces)


def _pieces(query: str) -> Iterator[re.Match[str]]:
    """The query's tokens, including white space and comments, which are in the group "blank"."""
    position = 0
    while position < len(query):
        piece = _TOKEN.match(query, position)
        if piece is None:
            found = query[position : position + 12]
            cause = "parameters are not supported" if found[0] == "$" else "check its quotes, escapes and spaces"
            raise _refusal(query, position, f"can't read {found!r}: {cause}")
        yield piece
        position = piece.end()


def _objection(tokens: list[re.Match[str]], place: int) -> str | None:
    """Why the token at `place` is not allowed, or None if it is."""

    def at(distance: int) -> str:
        return tokens[place + distance][0] if 0 <= place + distance < len(tokens) else ""

    word = at(0).upper()
    if word == ";":
        return "a query is one statement"
    is_property = at(-1) == "." and place >= 2 and (tokens[place - 2].lastgroup in ("word", "name") or at(-2) in ")]")
    is_subquery = word == "CALL" and at(1) in ("{", "(")
    if word in REFUSED and not is_property and not is_subquery and at(1) != ":":
        return f"a query may only read the graph, and {word} {REFUSED[word]}. As a name, write it `{at(0)}`"
    if place == 0 and word not in OPENINGS:
        return f"a query may only read the graph. It starts with MATCH, WITH, UNWIND or RETURN, not {at(0)[:30]!r}"
    if at(1) == "(" and tokens[place].lastgroup in ("word", "name"):
        built_in = at(-2).lower() in NAMESPACES and at(-3) != "."
        if word.startswith("`") or (at(-1) == "." and not built_in):
            return f"a query may only read the graph, and {at(0)[:30]!r} is not a built-in function"
    return None


def _refusal(query: str, position: int, reason: str) -> SceneprobeError:
    line = query.count("\n", 0, position) + 1
    return SceneprobeError(f"Query, line {line}: {reason}.")
