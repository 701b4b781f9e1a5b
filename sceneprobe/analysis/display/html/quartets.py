"""Renders a quartet as HTML: its views, its statements, and each run's answers."""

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
    """One quartet, with each view above its statements. `rows` is one group from `groups_shown`.

    `marked` holds the ids of the rows to highlight. `reject` returns the URL that rejects a label, given the row's id.
    `to_image` returns the URL of an image's page, given its key.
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
    """The row's text in pieces, each with whether it differs from the opposite statement on the same view."""
    other = next((each["text"] for each in on_its_view if each["label"] != row["label"]), row["text"])
    own, others = (re.findall(r"\w+|\W", text) for text in (row["text"], other))
    pieces = SequenceMatcher(None, own, others, autojunk=False).get_opcodes()
    return [("".join(own[start:end]), kind != "equal") for kind, start, end, _, _ in pieces if start < end]


def _focus(row: Row) -> str:
    """The phrase that decides a statement of several phrases, or "" if the statement has only one."""
    return " ".join(row["phrases"][0]) if len(row["phrases"] or ()) > 1 else ""


def shown_image(row: Row, longest_side: int = LONGEST_SIDE) -> Markup:
    """The row's view with its boxes outlined, or a message in its place if the image can't be opened."""
    try:
        return fragment("picture", address=data_address(picture(row, boxes=True), longest_side), key=row["image"])
    except UnreadableImage as error:
        return fragment("picture", address=None, problem=str(error))
