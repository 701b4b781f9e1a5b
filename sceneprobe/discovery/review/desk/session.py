"""One person's time at the desk: the items that they hold, their decisions, and taking those back."""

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
MOST_RESERVED = 8  # items that are reserved for a person, and ready to be shown
SECONDS_BETWEEN_SEARCHES = 2  # at least, while they find nothing new

_SEARCHES = ThreadPoolExecutor(4)


class Queue(NamedTuple):
    name: str  # in QUEUES
    argument: str = ""  # the topic of the questions, or the exam that is checked


class AssignedItem(NamedTuple):
    item: Item
    seen: frozenset[str]  # the ids of the decisions that were known when it was read


class Decided(NamedTuple):
    summary: str  # of what was stored
    is_skipped: bool = False  # as after the answer "I don't know"


class DeskSession:
    """Decisions go to the journal only, so that none waits for the graph. The caller has them applied.

    A `step` is the caller's id for one key press or click. It is journaled with the decisions, so a new session can
    take over after a restart: it stores no step twice, and can undo any.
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
        """Whether more items may be about to come, and an empty hand does not mean an empty queue."""
        return self._search is not None and not self._next_search

    @property
    def reserved(self) -> list[Item]:
        return [each.item for each in self._reserved.values()]

    @property
    def open_count(self) -> int:
        """How many open items are known, including those that other people hold."""
        return len(self._reserved) + len(self._backlog)

    def items(self, queue: str, argument: str = "", patience: float | None = None) -> list[Item]:
        """The person's next items, which keep their order. With none in hand, waits `patience` seconds for a search."""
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
        """If the reply is refused, nothing is stored and the item stays in the hand."""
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
        """Undo the side of a conflict that holds the decision with the id `loser`. Returns what was done, in words."""
        for act in (act for conflict in conflicts(self.workspace) for act in conflict):
            if loser in (each.id for each in act):
                journal_act(undoing(act), self.workspace, by=self.reviewer, step=step)
                entry = entry_of(act)
                return f"The conflict is settled. This, by {entry.by}, no longer counts: {entry.summary}"
        raise SceneprobeError("That conflict is settled already.")

    def undo(self, step: str) -> str:
        """Take back what a step stored. Returns what that was, in words."""
        kept = {each.id for each in not_undone(self.workspace)}
        act = [each for each in self._stored_by(step) if each.id in kept or each.kind == "undo"]
        if not act:
            return "Nothing of your last step here was left to undo."
        journal_act(undoing(act), self.workspace, by=self.reviewer)
        return "Undone. The conflict is open again." if act[0].kind == "undo" else f"Undone. {entry_of(act).summary}"

    def reopen(self, keys: Sequence[str]) -> str:
        """Put items that were skipped or undone back, the first of them at the front. Returns its title."""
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
        """The item with this key, which an earlier session assigned, and perhaps others of its queue."""
        # The person can't be known to have seen others' decisions on it, so theirs must not overrule those.
        seen = frozenset(each.id for each in journal(self.workspace) if each.subject != key)
        if self._queue.name == "questions":  # Their order changes with every answer.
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
        """At most half of what is left, so that a short queue has something for a second person."""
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
        """Give up the hand, for others to take."""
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
    """Have a person judge the candidates, or a random sample of the `exam`. Returns how many statements they judged.

    `judge` is given a statement and the file that shows its view. It returns true, false or unclear, or None to stop.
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
