"""The server's side of the review desk. The browser's side is ui/templates/desk/, and the logic is
`discovery.review.desk`.

Every second, the server sends the browser the next few cards, so a key press shows the next one without a round trip.
The browser gives each request an id, and repeats it until the server has responded. The browser also keeps the unsaved
corrections and the list of steps to undo, and a request carries all that is needed to handle it. So restarting the
server loses nothing.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from threading import Lock
from typing import Any

import msgspec
import streamlit as st

from sceneprobe.analysis.display.pictures import data_address
from sceneprobe.dashboard.ui import panel
from sceneprobe.dashboard.ui.cache import cached
from sceneprobe.discovery.review.decide import reviewer_name
from sceneprobe.discovery.review.desk import Decided, DeskReply, DeskSession, Item, Queue
from sceneprobe.discovery.review.desk.decision_pictures import pictures_of
from sceneprobe.discovery.review.desk.worker import BackgroundWorker
from sceneprobe.discovery.review.history import entry_of
from sceneprobe.discovery.typed_input import UnexpectedWord
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Act, Conflict, conflicts
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import retry_while_busy
from sceneprobe.terminal import printable
from sceneprobe.workspace import Workspace

LONGEST_SIDE = 1600  # the longest side of a card's picture, in pixels
CONFLICT_SIDE = 500  # the longest side of the picture beside a conflict, in pixels
MOST_CONFLICTS = 3  # how many of the latest conflicts are shown
POLL_SECONDS = 1

_FILES = files("sceneprobe.dashboard.ui") / "templates" / "desk"
_SCRIPTS = ("elements", "memory", "picture", "marks", "status", "desk")
_SCRIPT = "".join((_FILES / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
_HTML, _STYLE = ((_FILES / name).read_text(encoding="utf-8") for name in ("layout.html", "style.css"))
_component = st.components.v2.component("desk", html=_HTML, css=_STYLE, js=_SCRIPT)

Response = dict[str, Any]


class DeskRequest(msgspec.Struct):
    """One thing that the person did in the browser."""

    id: str
    do: str  # a key of _ACTIONS
    queue: Queue  # the queue that was on the screen
    by: str = ""  # the reviewer's name at that moment
    key: str = ""  # the item's key; for "keep", the id of a decision on the losing side of a conflict
    reply: DeskReply = msgspec.field(default_factory=DeskReply)
    step: str = ""  # the id of the request to undo
    keys: list[str] = []  # the keys of the items to put back in the queue


class Message(msgspec.Struct):
    """What the browser sends: all of its requests that have had no response yet."""

    tab: str  # the browser tab's id, which survives a reload
    requests: list[DeskRequest]


@dataclass
class BrowserTab:
    """What the server remembers about one browser tab."""

    session: DeskSession
    lock: Lock = field(default_factory=Lock)
    handled: set[str] = field(default_factory=set)  # the ids of the requests that were carried out
    responses: list[Response] = field(default_factory=list)  # sent again until the browser stops asking
    cards: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the item's key


@cache
def background_worker() -> BackgroundWorker:
    return BackgroundWorker(Workspace())


@st.cache_resource(max_entries=200, show_spinner=False)
def _tab(id: str) -> BrowserTab:
    return BrowserTab(DeskSession(Workspace(), id))


@st.fragment(run_every=POLL_SECONDS)
def show(queue: Queue, when_empty: str) -> None:
    """Draw the desk for one queue. `when_empty` is the text to show if it has no items."""
    data: dict[str, Any] = {"queue": queue, "empty": panel.with_workspace(when_empty)}
    if id := st.session_state.get("browser tab"):
        tab = _tab(id)
        with tab.lock:
            data |= _state(tab, queue) | {"tab": id}
    _component(key="desk", data=data, on_message_change=_receive)


def _receive() -> None:
    """Handle the browser's requests. Streamlit calls this before the script, so leaving the page loses none."""
    if not (sent := st.session_state["desk"].get("message")):
        return
    message = msgspec.convert(sent, Message)
    st.session_state["browser tab"] = message.tab
    tab = _tab(message.tab)
    with tab.lock:
        waiting = {request.id for request in message.requests}
        tab.responses = [each for each in tab.responses if each["id"] in waiting]
        for request in message.requests:
            if request.id not in tab.handled:
                tab.handled.add(request.id)
                tab.responses.append({"id": request.id} | _respond(request, tab.session))
    background_worker().start_if_due()


def _respond(request: DeskRequest, session: DeskSession) -> Response:
    session.reviewer = printable(request.by).strip()[:40] or reviewer_name()
    try:
        session.switch_to(request.queue)
        return _ACTIONS[request.do](request, session)
    except UnexpectedWord as error:
        return {"notice": str(error), "word": error.word, "suggestions": error.suggestions, "refused": True}
    except (SceneprobeError, OSError) as error:
        return {"notice": panel.with_workspace(str(error)), "refused": True}


def _finished(decided: Decided) -> Response:
    return {"notice": decided.summary, "state": "skipped" if decided.is_skipped else "done"}


def _undo(request: DeskRequest, session: DeskSession) -> Response:
    notice = session.undo(request.step)
    if request.keys:
        with suppress(SceneprobeError):  # The undo has succeeded, even if its item is no longer in the queue.
            session.reopen(request.keys)
    return {"notice": notice}


def _reopen(request: DeskRequest, session: DeskSession) -> Response:
    title, others = session.reopen(request.keys), len(request.keys) - 1
    return {"notice": f'Brought back "{title}"' + f" and {others:,} more" * bool(others)}


def _build(*_: Any) -> Response:
    background_worker().build()
    return {}


_ACTIONS: dict[str, Callable[[DeskRequest, DeskSession], Response]] = {
    "decide": lambda request, session: _finished(session.decide(request.key, request.reply, request.id)),
    "skip": lambda request, session: _finished(session.skip(request.key)),
    "keep": lambda request, session: {"notice": session.settle_conflict(request.key, request.id)},
    "undo": _undo,
    "reopen": _reopen,
    "build": _build,
}


def _state(tab: BrowserTab, queue: Queue) -> dict[str, Any]:
    """The data for desk.js to draw: the cards, the responses, the counts and any conflicts."""
    session, worker = tab.session, background_worker()
    worker.start_if_due()
    problem, contested = worker.problem, []
    try:
        items = session.items(*queue, patience=POLL_SECONDS)
        contested = [_conflict(each) for each in conflicts(session.workspace)[-MOST_CONFLICTS:]]
    except (SceneprobeError, OSError) as error:
        items, problem = session.reserved, str(error)
    tab.cards = {item.key: tab.cards.get(item.key) or _card(item) for item in items}
    # The Check queue shows no count of statements. The count drops when a verdict differs from the hidden label, and so
    # would give the label away.
    counts = {} if queue.name == "check" else {"count": _count(worker), "gain": worker.gain}
    return counts | {
        "cards": list(tab.cards.values()),
        "responses": list(tab.responses),
        "reviewer": reviewer_name(),
        "searching": session.is_searching,
        "held": bool(session.open_count),
        "conflicts": contested,
        "built": panel.with_workspace(worker.built),
        "problem": panel.with_workspace(problem or session.problem),
    }


def _count(worker: BackgroundWorker) -> str:
    if worker.statements is None:
        return ""
    counts = Counter(worker.statements)
    parts = ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
    return f"{counts.total():,} statements{' on reviewed photographs' * (not worker.counts_all)}{parts and ': '}{parts}"


def _conflict(conflict: Conflict) -> list[dict[str, Any]]:
    return [
        {"by": entry.by, "summary": entry.summary, "id": entry.ids[0], "picture": address}
        for entry, address in zip(map(entry_of, conflict), thumbnails(conflict, CONFLICT_SIDE), strict=True)
    ]


def thumbnails(acts: Sequence[Act], longest_side: int) -> list[str | None]:
    """For each act (the decisions of one command or key press), a data URL of a small picture of it, or None."""

    def drawn() -> list[str | None]:
        pictures = retry_while_busy(lambda: pictures_of(acts, Workspace()))
        return [data_address(picture, longest_side) if picture else None for picture in pictures]

    return cached(("thumbnails", [act[0].id for act in acts], longest_side), drawn)


def _card(item: Item) -> dict[str, Any]:
    """An item as JSON for the browser. If its picture can't be read, the card only says so, and can only be skipped."""
    card = {"key": item.key} | msgspec.to_builtins(item.card())
    try:
        picture = item.picture()
    except UnreadableImage as error:
        notes = [panel.with_workspace(str(error))]
        return card | {"notes": notes, "choices": [], "typing": "", "kinds": None, "marks": [], "size": [4, 3]}
    return card | {"size": card["size"] or picture.size, "picture": data_address(picture, LONGEST_SIDE)}
