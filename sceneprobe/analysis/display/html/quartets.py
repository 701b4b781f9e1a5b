"""Quartets, to be looked at."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from itertools import groupby

from markupsafe import Markup

from sceneprobe.analysis.display.html import fragment
from sceneprobe.analysis.display.pictures import Row, data_address, outlined_in, picture
from sceneprobe.exams.views import UnreadableImage

LONGEST_SIDE = 480


def quartet(
    rows: list[Row],
    runs: list[str],
    reject: Callable[[str], str] | None = None,
    to_image: Callable[[str], str] | None = None,
    marked: frozenset[str] = frozenset(),
) -> Markup:
    """Each view of an image above its statements. `rows` are as `groups_shown` gives them; `marked` holds ids.

    `reject` gives the link that rejects a row's label, from its id, and `to_image` the link to an image, from its key.
    """

    def view_key(row: Row) -> str:
        return f"{row['image']}{row['view']}"

    views = []
    for _, same in groupby(sorted(rows, key=lambda row: (view_key(row), not row["label"])), view_key):
        statements = list(same)
        worded = [row | {"words": _words(row, statements), "focus": _focus(row)} for row in statements]
        views.append({"image": shown_image(statements[0]), "things": outlined_in(statements[0]), "rows": worded})
    return fragment("quartet", views=views, first=rows[0], runs=runs, reject=reject, to_image=to_image, marked=marked)


def _words(row: Row, on_its_view: list[Row]) -> list[tuple[str, bool]]:
    """The row's text in pieces, each with whether it differs from the view's statement of the other label."""
    other = next((each["text"] for each in on_its_view if each["label"] != row["label"]), row["text"])
    own, others = (re.findall(r"\w+|\W", text) for text in (row["text"], other))
    pieces = SequenceMatcher(None, own, others, autojunk=False).get_opcodes()
    return [("".join(own[start:end]), kind != "equal") for kind, start, end, _, _ in pieces if start < end]


def _focus(row: Row) -> str:
    """The phrase that decides a statement of several, or "" if it has only one."""
    return " ".join(row["phrases"][0]) if len(row["phrases"] or ()) > 1 else ""


def shown_image(row: Row, longest_side: int = LONGEST_SIDE) -> Markup:
    """The row's view with its boxes, or in its place the reason why it won't open."""
    try:
        return fragment("picture", address=data_address(picture(row, boxes=True), longest_side), key=row["image"])
    except UnreadableImage as error:
        return fragment("picture", address=None, problem=str(error))
