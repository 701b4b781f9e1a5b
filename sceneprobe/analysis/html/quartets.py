"""Quartets, to be looked at."""

from itertools import groupby

from markupsafe import Markup

from sceneprobe.analysis.html import Link, fragment
from sceneprobe.analysis.pictures import Row, data_address, picture
from sceneprobe.exams.views import UnreadableImage

LONGEST_SIDE = 480


def quartet(rows: list[Row], runs: list[str], reject: Link = None, marked: frozenset[str] = frozenset()) -> Markup:
    """Each view of an image above its statements. `rows` are as `groups_shown` gives them; `marked` holds ids."""

    def shown(row: Row) -> str:
        return f"{row['image']}{row['view']}"

    views = []
    for _, same in groupby(sorted(rows, key=lambda row: (shown(row), not row["label"])), shown):
        statements = list(same)
        try:
            address, problem = data_address(picture(statements[0], boxes=True), LONGEST_SIDE), None
        except UnreadableImage as error:
            address, problem = None, str(error)
        views.append({"address": address, "problem": problem, "rows": statements})
    return fragment("quartet", views=views, first=rows[0], runs=runs, reject=reject, marked=marked)
