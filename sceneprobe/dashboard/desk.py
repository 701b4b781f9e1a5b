"""The review desk in a browser.

The browser holds the next few items, so a key shows the next one without waiting for the server. It numbers its
requests, and sends each again until the server has acknowledged it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Any

import msgspec
import streamlit as st

from sceneprobe.analysis.display.pictures import data_address
from sceneprobe.discovery.review.desk import DeskReply, Item, Sitting
from sceneprobe.discovery.review.desk.upkeep import Upkeep
from sceneprobe.discovery.review.history import entry_of, undoing
from sceneprobe.discovery.review.verdicts import journal_act
from sceneprobe.discovery.typed import UnexpectedWord
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import conflicts
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.terminal import printable
from sceneprobe.workspace import Workspace

LONGEST_SIDE = 1200
MOST_CONFLICTS = 3
SECONDS_BETWEEN_LOOKS = 1

_FILES = files("sceneprobe.dashboard.frame") / "templates"
_SCRIPT = "".join((_FILES / name).read_text(encoding="utf-8") for name in ("desk_marks.js", "desk.js"))
_HTML, _STYLE = ((_FILES / name).read_text(encoding="utf-8") for name in ("desk.html", "desk.css"))
_component = st.components.v2.component("desk", html=_HTML, css=_STYLE, js=_SCRIPT)


class DeskRequest(msgspec.Struct):
    id: str
    do: str  # decide, skip, undo, keep (one side of a conflict) or build
    key: str = ""
    reply: DeskReply = msgspec.field(default_factory=DeskReply)


class Message(msgspec.Struct):
    tab: str  # the same through a reload
    reviewer: str
    requests: list[DeskRequest]


@dataclass
class BrowserTab:
    sitting: Sitting
    lock: Lock = field(default_factory=Lock)
    handled: dict[str, None] = field(default_factory=dict)  # the requests' ids, in order
    responses: list[dict[str, Any]] = field(default_factory=list)
    cards: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the item's key


@cache
def upkeep() -> Upkeep:
    return Upkeep(Workspace())


@st.cache_resource(max_entries=200, show_spinner=False)
def _tab(id: str) -> BrowserTab:
    return BrowserTab(Sitting(Workspace()))


@st.fragment(run_every=SECONDS_BETWEEN_LOOKS)
def show(queue: str, argument: str, when_empty: str) -> None:
    data: dict[str, Any] = {"queue": f"{queue} {argument}", "empty": Workspace().advice(when_empty)}
    if id := st.session_state.get("browser tab"):
        tab = _tab(id)
        with tab.lock:
            data |= _state(tab, queue, argument)
    _component(key="desk", data=data, on_message_change=_receive)


def _receive() -> None:
    """Streamlit calls this before the page's script, so a request counts even if the person has left the page."""
    if not (sent := st.session_state["desk"].get("message")):
        return
    message = msgspec.convert(sent, Message)
    st.session_state["browser tab"] = message.tab
    tab = _tab(message.tab)
    with tab.lock:
        tab.sitting.reviewer = printable(message.reviewer).strip()[:40] or tab.sitting.reviewer
        waiting = {request.id for request in message.requests}
        tab.responses = [each for each in tab.responses[:-1] if each["id"] in waiting] + tab.responses[-1:]
        for request in message.requests:
            if request.id not in tab.handled:
                tab.handled[request.id] = None
                tab.responses.append({"id": request.id} | _respond(request, tab.sitting))
    upkeep().poke()


def _respond(request: DeskRequest, sitting: Sitting) -> dict[str, Any]:
    try:
        return _ACTIONS[request.do](request, sitting)
    except UnexpectedWord as error:
        return {"notice": str(error), "word": error.word, "suggestions": error.suggestions, "refused": True}
    except (SceneprobeError, OSError) as error:
        return {"notice": str(error), "refused": True}


def _undo(_: DeskRequest, sitting: Sitting) -> dict[str, Any]:
    key, notice = sitting.undo()
    return {"notice": notice, "reopened": key}


def _keep(request: DeskRequest, sitting: Sitting) -> dict[str, Any]:
    """The request's key is a decision of the side that gives way."""
    for act in (act for conflict in conflicts(sitting.workspace) for act in conflict):
        if request.key in (each.id for each in act):
            journal_act(undoing(act), sitting.workspace, by=sitting.reviewer)
            return {"notice": f"Undone. {entry_of(act).summary}"}
    return {"notice": "That conflict is settled already."}


def _build(*_: Any) -> dict[str, Any]:
    upkeep().build()
    return {}


_ACTIONS: dict[str, Callable[[DeskRequest, Sitting], dict[str, Any]]] = {
    "decide": lambda request, sitting: {"notice": sitting.decide(request.key, request.reply)},
    "skip": lambda request, sitting: {"notice": sitting.skip(request.key)},
    "undo": _undo,
    "keep": _keep,
    "build": _build,
}


def _state(tab: BrowserTab, queue: str, argument: str) -> dict[str, Any]:
    sitting, keeper = tab.sitting, upkeep()
    keeper.poke()
    problem, sides = keeper.problem, []
    try:
        items = sitting.items(queue, argument, patience=SECONDS_BETWEEN_LOOKS)
        sides = [[entry_of(act) for act in each] for each in conflicts(sitting.workspace)[-MOST_CONFLICTS:]]
    except (SceneprobeError, OSError) as error:
        items, problem = sitting.hand, str(error)
    tab.cards = {item.key: tab.cards.get(item.key) or _card(item) for item in items}
    return {
        "cards": list(tab.cards.values()),
        "responses": list(tab.responses),
        "reviewer": sitting.reviewer,
        "done": len(sitting.steps),
        "searching": sitting.is_searching,
        "held": bool(sitting.left),
        "conflicts": [[{"by": side.by, "summary": side.summary, "id": side.ids[0]} for side in each] for each in sides],
        "statements": keeper.statements,
        "countsAll": keeper.counts_all,
        "built": Workspace().advice(keeper.built),
        "problem": Workspace().advice(problem or sitting.problem),
    }


def _card(item: Item) -> dict[str, Any]:
    card = {"key": item.key} | msgspec.to_builtins(item.card())
    try:
        picture = item.picture()
    except UnreadableImage as error:
        return card | {"notes": [str(error)], "choices": [], "typing": "", "kinds": None, "marks": [], "size": [4, 3]}
    return card | {"size": card["size"] or picture.size, "picture": data_address(picture, LONGEST_SIDE)}
