"""The links that change something: rejecting a label, and undoing a decision.

Such a link's target is "#action=...". panel.js catches the click and sends it to the server, and `app.py` calls
`perform`. The target never becomes the page's URL, so opening or sharing a URL can't change anything.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

import streamlit as st
from markupsafe import Markup

from sceneprobe.analysis.display.pictures import Row
from sceneprobe.dashboard.ui import panel
from sceneprobe.discovery.review.decide import decide
from sceneprobe.discovery.review.history import undo_act
from sceneprobe.discovery.review.labels import rows_by_id
from sceneprobe.discovery.review.rejections import Rejection, loss_in_words, possible_rejections, quartets_lost
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision
from sceneprobe.graphdb import retry_while_busy
from sceneprobe.scenes.tables import is_mask_key
from sceneprobe.workspace import Workspace


class Outcome(NamedTuple):
    """The message that is shown after an action."""

    text: str
    decisions: Sequence[Decision] = ()  # what the action stored; if there are any, an Undo link is shown
    # If the action needs the user to choose, each option's text and its links.
    options: Sequence[tuple[str, dict[str, str]]] = ()


def link(action: str, **values: str) -> str:
    return "#" + urlencode({"action": action} | values)


def perform(request: str) -> None:
    """Carry out the action that a `link` encodes."""
    values = dict(parse_qsl(request))
    action = _ACTIONS[values.pop("action")]
    attempt(lambda: action(**values))


def attempt(action: Callable[[], Outcome]) -> None:
    """Run the action, and remember its outcome or its error for `outcome` to show."""
    try:
        st.session_state["outcome"] = action()
    except (SceneprobeError, OSError) as error:
        st.session_state["outcome"] = Outcome(str(error))
    st.session_state["outcome at"] = _place()


def outcome() -> Markup | None:
    """The HTML of the last action's message. It stays until the URL changes, so that a redraw keeps its Undo link."""
    if st.session_state.get("outcome at") != _place():
        st.session_state.pop("outcome", None)
    text, decisions, options = st.session_state.get("outcome", Outcome(""))
    links = {"Undo": link("undo", time=decisions[0].time)} if decisions else {}
    links |= {"Cancel": link("cancel")} if options else {}
    return panel.render("outcome", text=text, links=links, options=options) if text else None


def _place() -> tuple:
    return st.context.url, st.query_params.to_dict()


def _reject_label(exam: str, row: str, phrase: str = "") -> Outcome:
    """Reject a row's label.

    If the statement has several phrases, the user is first asked which is wrong. `phrase` is the key that they chose.
    """
    workspace = Workspace()
    (stated,) = rows_by_id(exam, [row], workspace)
    rejections = retry_while_busy(lambda: possible_rejections(exam, stated, workspace))
    if len(rejections) > 1 and not phrase:
        return _which_phrase(exam, stated, rejections)
    chosen = next((each for each in rejections if phrase in ("", each.decisions[0].key)), None)
    if chosen is None:
        raise SceneprobeError("That phrase has left the graph, so nothing was rejected.")
    lost = loss_in_words(quartets_lost(chosen.decisions, workspace))
    text = f'Rejected "{chosen.words}". Reports leave out {lost}, and later exams won\'t use it.'
    if any(is_mask_key(each.key) for each in chosen.decisions):
        text += " The picture is repainted, so its masks are rejected too, and those things won't be repainted."
    return Outcome(text, decide(chosen.decisions, workspace))


def _which_phrase(exam: str, row: Row, rejections: list[Rejection]) -> Outcome:
    options = []
    for each in rejections:
        role = f" It decides the label, and is taken to be {str(row['label']).lower()}." * (each is rejections[0])
        lost = loss_in_words(quartets_lost(each.decisions, Workspace()))
        reject = link("reject-label", exam=exam, row=row["id"], phrase=each.decisions[0].key)
        options.append((f'"{each.words}".{role} Rejecting it removes {lost}.', {"This is wrong": reject}))
    return Outcome(f'Which phrase is wrong in "{row["text"]}"', options=options)


def _undo(time: str) -> Outcome:
    undo_act(time, Workspace())
    return Outcome("Undone.")


_ACTIONS: dict[str, Callable[..., Outcome]] = {
    "reject-label": _reject_label,
    "undo": _undo,
    "cancel": lambda: Outcome(""),
}
