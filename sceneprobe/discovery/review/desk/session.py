"""`DeskSession` hands one person the items of a queue, journals their replies, and undoes them on request.

A search of the graph runs on another thread, and fills the session's *backlog*. From there a few items at a time are
*reserved* for this person (see `graphdb.reservations`), so that other reviewers get different ones. Only reserved items
are shown.
"""

import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from sceneprobe.discovery.review.decide import apply_if_possible, journal_act, one_command, reviewer_name
from sceneprobe.discovery.review.desk.checks import find_checks
from sceneprobe.discovery.review.desk.item import DeskReply, Item, Settled
from sceneprobe.discovery.review.desk.photographs import find_photographs
from sceneprobe.discovery.review.desk.proposals import find_proposals
from sceneprobe.discovery.review.desk.questions import find_question, find_questions
from sceneprobe.discovery.review.history import entry_of, undoing
from sceneprobe.discovery.rounds import claim_round
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Act, conflicts, journal, not_undone, rejected_keys
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import reservations, retry_while_busy
from sceneprobe.models.notes import note
from sceneprobe.workspace import Workspace

QUEUES: dict[str, Callable[[str, Settled, Workspace], Sequence[Item]]] = {
    "photographs": find_photographs,
    "proposals": find_proposals,
    "questions": find_questions,
    "check": find_checks,
}
MOST_RESERVED = 8  # the most items that are reserved for one person at a time
SECONDS_BETWEEN_SEARCHES = 2  # the shortest pause after a search that found nothing new

_SEARCHES = ThreadPoolExecutor(4)


class Queue(NamedTuple):
    name: str  # a key of QUEUES
    argument: str = ""  # the topic of the questions, or the exam that is checked


class AssignedItem(NamedTuple):
    """An item that a search found, with the decisions that the person could have known of."""

    item: Item
    # The ids of the decisions that existed when the item was read. The reply may overrule those, but it is in conflict
    # with any later one that contradicts it.
    seen: frozenset[str]


class Decided(NamedTuple):
    summary: str  # what was stored, in words
    is_skipped: bool = False  # true if nothing was stored, as after the answer "I don't know"


class DeskSession:
    """One person's work at the desk, in one browser tab or one command.

    Decisions are only written to the journal, so that the person never waits for the graph. The caller must apply them
    to the graph.

    A `step` is the caller's id for one key press or click. It is journaled with the decisions. So after a restart of
    the server, a new session stores no step twice, and can still undo any of them.
    """

    def __init__(self, workspace: Workspace, id: str | None = None) -> None:
        self.workspace = workspace
        self.id = id or uuid.uuid4().hex
        self.reviewer = reviewer_name()
        self.problem = ""  # why the last search failed
        self._round: int | None = None
        self._skipped: set[str] = set()
        self._queue = Queue("")
        self._ever_assigned: dict[str, AssignedItem] = {}
        self._reserved: dict[str, AssignedItem] = {}
        self._backlog: dict[str, AssignedItem] = {}
        self._search: Future[list[AssignedItem]] | None = None
        self._next_search = self._next_renewal = self._search_seconds = 0.0

    @property
    def is_searching(self) -> bool:
        """Whether a running search is expected to find more items, so that the queue may not be empty yet."""
        return self._search is not None and not self._next_search

    @property
    def reserved(self) -> list[Item]:
        return [each.item for each in self._reserved.values()]

    @property
    def open_count(self) -> int:
        """How many undecided items this session knows of, including those that other people have reserved."""
        return len(self._reserved) + len(self._backlog)

    def items(self, queue: str, argument: str = "", patience: float | None = None) -> list[Item]:
        """The items to show next, in a stable order. Call it often: it also starts searches and renews reservations.

        If no item is known yet, it waits for the search for up to `patience` seconds, or with None until it ends.
        """
        self.switch_to(Queue(queue, argument))
        settled = self._settled()
        self._backlog = {key: each for key, each in self._backlog.items() if each.item.is_open(settled)}
        if self._search is None and len(self._backlog) < 3 * MOST_RESERVED and time.monotonic() >= self._next_search:
            self._search = _SEARCHES.submit(self._found, queue, argument, settled)
        if self._search and wait([self._search], 0 if self.open_count or self._next_search else patience).done:
            self._take_search(settled)
        self._reserve_more()
        return self.reserved

    def switch_to(self, queue: Queue) -> None:
        if queue != self._queue:
            self.release()
            self._queue = queue

    def decide(self, key: str, reply: DeskReply, step: str | None = None) -> Decided:
        """Journal the person's reply to the item `key`. If the reply raises an error, the item stays reserved."""
        if stored := self._stored_by(step):
            return Decided(entry_of(stored).summary)
        assigned = self._assigned(key)
        decisions, summary = assigned.item.outcome(reply, self._own_round)
        decisions[:1] = [replace(first, details=first.details | {"summary": summary}) for first in decisions[:1]]
        journal_act(decisions, self.workspace, assigned.seen, by=self.reviewer, sitting=self.id, step=step)
        self._reserved.pop(key, None)
        if not decisions:
            self._skipped.add(key)
        return Decided(summary, not decisions)

    def skip(self, key: str) -> Decided:
        title = self._assigned(key).item.card().title
        self._reserved.pop(key, None)
        self._skipped.add(key)
        return Decided(f'Skipped "{title}"', is_skipped=True)

    def settle_conflict(self, loser: str, step: str) -> str:
        """Resolve a conflict by undoing the act that has the decision with the id `loser`. Returns a message."""
        for act in (act for conflict in conflicts(self.workspace) for act in conflict):
            if loser in (each.id for each in act):
                journal_act(undoing(act), self.workspace, by=self.reviewer, step=step)
                entry = entry_of(act)
                return f"The conflict is settled. This, by {entry.by}, no longer counts: {entry.summary}"
        raise SceneprobeError("That conflict is settled already.")

    def undo(self, step: str) -> str:
        """Undo the decisions that were stored by `step`. Returns a message that names them."""
        kept = {each.id for each in not_undone(self.workspace)}
        act = [each for each in self._stored_by(step) if each.id in kept or each.kind == "undo"]
        if not act:
            return "Nothing of your last step here was left to undo."
        journal_act(undoing(act), self.workspace, by=self.reviewer)
        return "Undone. The conflict is open again." if act[0].kind == "undo" else f"Undone. {entry_of(act).summary}"

    def reopen(self, keys: Sequence[str]) -> str:
        """Put skipped or undone items back in the queue, with the first at its front. Returns the first one's title."""
        self._skipped.difference_update(keys)
        first = self._assigned(keys[0])
        self._reserved, self._next_renewal = {keys[0]: first} | self._reserved, 0
        self._backlog = {key: self._ever_assigned[key] for key in keys if key in self._ever_assigned} | self._backlog
        self._backlog = {key: each for key, each in self._backlog.items() if key not in self._reserved}
        return first.item.card().title

    def _stored_by(self, step: str | None) -> Act:
        return [each for each in journal(self.workspace) if step and each.details.get("step") == step]

    def _assigned(self, key: str) -> AssignedItem:
        if key not in self._ever_assigned:
            self._ever_assigned = {each.item.key: each for each in self._found_again(key)} | self._ever_assigned
        if key not in self._ever_assigned:
            raise SceneprobeError(f"{key} is no longer in this queue, so nothing was stored about it.")
        return self._ever_assigned[key]

    def _found_again(self, key: str) -> list[AssignedItem]:
        """Look up an item that this session never handed out, because the server was restarted after it was shown.

        The list may also have other items of the queue.
        """
        # It is unknown whether the person saw others' decisions on this item, so their reply must not overrule those.
        seen = frozenset(each.id for each in journal(self.workspace) if each.subject != key)
        if self._queue.name == "questions":  # A new search might not find it, since every answer changes the ranking.
            return [AssignedItem(item, seen) for item in retry_while_busy(lambda: find_question(key, self.workspace))]
        settled = self._settled()
        found = self._found(*self._queue, settled._replace(subjects=settled.subjects - {key}))
        return [each._replace(seen=seen) if each.item.key == key else each for each in found]

    def _own_round(self, least: int) -> int:
        self._round = self._round or claim_round(least, self.id, self.workspace)
        return self._round

    def _settled(self) -> Settled:
        subjects = {each.subject for each in not_undone(self.workspace)}
        return Settled(subjects | self._skipped, rejected_keys(self.workspace))

    def _found(self, queue: str, argument: str, settled: Settled) -> list[AssignedItem]:
        started, seen = time.monotonic(), frozenset(each.id for each in journal(self.workspace))
        try:
            return [
                AssignedItem(item, seen)
                for item in retry_while_busy(lambda: QUEUES[queue](argument, settled, self.workspace))
            ]
        finally:
            self._search_seconds = time.monotonic() - started

    def _take_search(self, settled: Settled) -> None:
        """Make the finished search's items the new backlog. If none of them is new, pause before the next search."""
        assert self._search
        search, self._search = self._search, None
        self._next_search = time.monotonic() + max(SECONDS_BETWEEN_SEARCHES, 3 * self._search_seconds)
        try:
            found = {each.item.key: each for each in search.result() if each.item.is_open(settled)}
        except (SceneprobeError, OSError) as error:
            self.problem = str(error)
            return
        self.problem = ""
        if found.keys() - self._reserved.keys() - self._backlog.keys():
            self._next_search = 0
        self._backlog = {key: each for key, each in found.items() if key not in self._reserved}

    def _reserve_more(self) -> None:
        """Reserve items from the backlog, and renew the reservations when that is due.

        A person gets at most half of the open items, rounded up, so that a short queue has some left for a second
        person.
        """
        size = min(MOST_RESERVED, (self.open_count + 1) // 2)
        is_short = len(self._reserved) < size and self._backlog
        if not is_short and not (self._reserved and time.monotonic() >= self._next_renewal):
            return
        bundles = (each.item.bundle for each in (*self._reserved.values(), *self._backlog.values()))
        granted = reservations.reserve(bundles, max(size, len(self._reserved)), self.id, self.workspace)
        self._next_renewal = time.monotonic() + reservations.SECONDS / 6
        for key in [key for key, each in self._backlog.items() if each.item.bundle in granted]:
            if len(self._reserved) < size:
                self._reserved[key] = self._backlog.pop(key)
                self._ever_assigned[key] = self._reserved[key]

    def release(self) -> None:
        """Give up the reserved items, so that others can take them, and forget the backlog."""
        if self._reserved:
            held = {each.item.bundle for each in self._reserved.values()}
            reservations.reserve([], 0, self.id, self.workspace, released=held)
        self._reserved, self._backlog, self._search, self._next_search = {}, {}, None, 0


@one_command()
def check(
    judge: Callable[[str, str], str | None],
    exam: str | None = None,
    limit: int = 100,
    *,
    workspace: Workspace | None = None,
) -> int:
    """Have a person judge a random sample of the `exam`, or the candidates if it is None. Returns the number judged.

    `judge` is called with each statement and the path of a picture of its view. It returns "true", "false" or
    "unclear", or None to stop.
    """
    session, judged = DeskSession(workspace or Workspace()), 0
    with TemporaryDirectory() as folder:
        path = Path(folder, "view.png")
        while judged < limit and (items := session.items("check", exam or "")):
            try:
                items[0].picture().save(path)
            except UnreadableImage as error:
                note(f"Skipped {error}")
                session.skip(items[0].key)
                continue
            if (verdict := judge(items[0].card().title, str(path))) is None:
                break
            session.decide(items[0].key, DeskReply(verdict))
            judged += 1
    session.release()
    if session.problem:
        raise SceneprobeError(session.problem)
    apply_if_possible(session.workspace)
    return judged
