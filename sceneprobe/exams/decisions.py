"""The journal of people's decisions: `decisions.jsonl` in the workspace.

A decision is a person's answer to a question, or their confirmation or rejection of a label. Decisions can't be
recomputed, so they are appended here before the graph is changed, and the graph can be rebuilt from them.

The journal is never rewritten. To take a decision back, an "undo" is appended. A decision is *standing* if it is in
force: it has not been undone or overruled, is not the later side of a conflict, and the decisions that it needs stand
too. An *act* is all the decisions of one key press or command.
"""

import json
import logging
import os
import uuid
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from filelock import FileLock

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.storage import check_version, writing
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 1
# A last line that a killed process left unfinished is moved to a file with this suffix.
CUT_SUFFIX = ".cut"
# For each kind of decision, the status that it gives to its phrase or entity in the graph.
STATUS_AFTER = {"confirm": "accepted", "answer": "accepted", "deny": "denied", "reject": "rejected"}

_LOG = logging.getLogger("sceneprobe")


@dataclass(frozen=True)
class Decision:
    """One decision. `key` names the phrase, entity or claim (an exam row's `claim`) that was decided on.

    For the kind "undo", `key` is the id of an earlier decision. An undo can itself be undone once, which restores that
    decision.

    `details` may hold, among others:

    - `by`: the person's name.
    - `sitting`: set if the person answered an item that was put to them, as at the review desk. Only such decisions can
      conflict with earlier ones, since the person may not have seen those.
    - `step`: identifies the key press or click at the review desk.
    - `gap`: the key of the question that was answered.
    - `overrules`: the ids of earlier decisions that this one replaces.
    - `needs`: the ids of decisions that must stand for this one to stand.
    """

    kind: str
    key: str
    details: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))

    @property
    def round(self) -> int | None:
        """The round of discovery that produced the proposal or the question that was decided on, if any did."""
        return self.details.get("element", self.details).get("round") or None

    @property
    def marks(self) -> dict[str, list[str]]:
        """For the kind "complete": each noun whose instances are all marked, with the keys of those entities."""
        if "noun" in self.details:
            return {self.details["noun"]: self.details["entities"]}
        return self.details.get("marks", {})

    @property
    def subject(self) -> str:
        """The key of what was decided on. All answers to one question have the same subject."""
        return self.details.get("gap", self.key)

    @property
    def effect(self) -> tuple:
        """A value that is equal for two decisions that have the same effect on the graph."""
        marks = frozenset(key for keys in self.marks.values() for key in keys), frozenset(self.marks)
        return STATUS_AFTER.get(self.kind, self.kind), self.key, self.details.get("verdict"), marks


Act = list[Decision]  # the decisions of one key press or one command, which all have the same time


class Conflict(NamedTuple):
    """Two acts that contradict each other, where the second person had not seen the first act.

    The `first` act stays in force. The `second` has no effect unless the first is undone.
    """

    first: Act
    second: Act


def record(workspace: Workspace, decisions: Iterable[Decision]) -> None:
    """Appends the decisions to the journal as one line, so that a killed process keeps all of them or none."""
    line = json.dumps({"version": FORMAT_VERSION, "decisions": [asdict(decision) for decision in decisions]})
    path = _path(workspace)
    path.parent.mkdir(parents=True, exist_ok=True)
    with writing(path), _lock(path), path.open("a+b") as file:
        file.seek(0)
        last = (content := file.read()).rpartition(b"\n")[2]
        if _is_cut(last):
            with path.with_suffix(CUT_SUFFIX).open("ab") as kept:
                kept.write(last + b"\n")
            file.truncate(len(content) - len(last))
            _LOG.warning(f"{path}: moved its last line, which was cut short, to {kept.name}.")
        elif last:
            file.write(b"\n")
        file.write(line.encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def journal(workspace: Workspace) -> list[Decision]:
    """Every decision, undone or not, oldest first."""
    return list(_read(workspace).decisions)


def not_undone(workspace: Workspace) -> list[Decision]:
    """The decisions that have not been undone, including overruled and conflicting ones."""
    return list(_read(workspace).not_undone)


def standing(workspace: Workspace) -> list[Decision]:
    """The decisions in force. An overruled decision stands again if the one that overruled it is undone."""
    return list(_read(workspace).standing)


def conflicts(workspace: Workspace) -> list[Conflict]:
    return list(_read(workspace).conflicts)


def acts(decisions: Iterable[Decision]) -> list[Act]:
    """Groups consecutive decisions that have the same time, and so came from one key press or command."""
    return [list(act) for _, act in groupby(decisions, lambda decision: decision.time)]


class _Journal(NamedTuple):
    decisions: list[Decision]
    not_undone: list[Decision]
    standing: list[Decision]
    conflicts: list[Conflict]


def _read(workspace: Workspace) -> _Journal:
    path = _path(workspace)
    content = path.read_bytes() if path.exists() else b""
    if _is_cut(content.rpartition(b"\n")[2]):
        with suppress(OSError), _lock(path):  # Another process may be writing that line now, so wait for it.
            content = path.read_bytes()
    return _journal_in(path, content)


@lru_cache(maxsize=1)
def _journal_in(path: Path, content: bytes) -> _Journal:
    """Parses the journal and resolves it. The result is cached for as long as the content stays the same."""
    decisions = _parsed(path, content)
    undos = [decision for decision in decisions if decision.kind == "undo"]
    cancelled = {undo.key for undo in undos}
    undone = {undo.key for undo in undos if undo.id not in cancelled}
    kept = [decision for decision in decisions if decision.kind != "undo" and decision.id not in undone]
    return _Journal(decisions, kept, *_resolved(kept))


def _parsed(path: Path, content: bytes) -> list[Decision]:
    lines = content.split(b"\n")
    if _is_cut(lines[-1]):
        lines.pop()
        _LOG.warning(f"{path}, line {len(lines) + 1}: cut short, so its decisions don't count. Make them again.")
    decisions: dict[str, Decision] = {}  # by id, since journals that were joined by hand repeat some
    for number, line in enumerate(lines, 1):
        try:
            if line.removeprefix(BOM_UTF8).strip():
                entry = json.loads(line)
                check_version(entry["version"], FORMAT_VERSION, path)
                decisions |= {each.id: each for each in (Decision(**fields) for fields in entry["decisions"])}
        except (ValueError, KeyError, TypeError) as error:
            raise SceneprobeError(f"{path}, line {number}: not a journal entry. Mend or remove that line.") from error
    return sorted(decisions.values(), key=lambda decision: (decision.time, decision.id))


def _is_cut(last_line: bytes) -> bool:
    """Whether the text after the last line break is an unfinished entry.

    A whole entry can be there too, if an editor saved the file without a final line break.
    """
    try:
        json.loads(last_line.removeprefix(BOM_UTF8).strip() or b"{}")
    except ValueError:
        return True
    return False


def _resolved(decisions: list[Decision]) -> tuple[list[Decision], list[Conflict]]:
    """Replays the decisions in order. Returns those that stand, and the conflicts."""
    earlier: defaultdict[str, list[tuple[Decision, Act]]] = defaultdict(list)  # by subject
    lapsed: set[str] = set()  # the ids of the decisions that were overruled, or are the later side of a conflict
    found = []
    for act in acts(decisions):
        overruled = {id for decision in act for id in decision.details.get("overrules", ())}
        if rival := _contradicted(act, earlier, lapsed, overruled):
            found.append(Conflict(rival, act))
            lapsed.update(decision.id for decision in act)
        else:
            lapsed |= overruled
            for decision in act:
                earlier[decision.subject].append((decision, act))
    stand = {decision.id: decision for decision in decisions if decision.id not in lapsed}
    return [each for each in stand.values() if all(id in stand for id in each.details.get("needs", ()))], found


def _contradicted(act: Act, earlier: dict[str, list[tuple[Decision, Act]]], *lapsed: set[str]) -> Act | None:
    """An earlier act that decided one of this act's subjects differently, or None.

    Only this act's decisions that have a `sitting` are compared. Earlier decisions with an id in `lapsed` don't count.
    """
    for subject in (decision.subject for decision in act if "sitting" in decision.details):
        said = [(each, theirs) for each, theirs in earlier[subject] if not any(each.id in ids for ids in lapsed)]
        if said and {each.effect for each, _ in said} != {each.effect for each in act if each.subject == subject}:
            return said[0][1]
    return None


def rejected_keys(workspace: Workspace) -> set[str]:
    return {decision.key for decision in standing(workspace) if decision.kind == "reject"}


def rejected_groups(exam: Exam) -> set[str]:
    """The exam's groups in which some label rests on a rejected claim, phrase or entity.

    A group is a quartet at one sentence length. It is left out whole, which keeps the exam balanced.
    """
    return groups_resting_on(rejected_keys(exam.workspace), exam)


def groups_resting_on(rejected: set[str], exam: Exam) -> set[str]:
    """The groups with a label that rests on one of these claims, phrases or entities."""
    if not rejected:
        return set()
    keys = pa.array(rejected, pa.string())
    table = exam.table(["group", "claim", "phrase_keys", "entity_keys"]).combine_chunks()
    groups = table["group"].filter(pc.is_in(table["claim"], keys)).to_pylist()
    for lists in (table["phrase_keys"], table["entity_keys"]):
        rows = pc.list_parent_indices(lists).filter(pc.is_in(pc.list_flatten(lists), keys))
        groups += table["group"].take(rows).to_pylist()
    return set(groups)


def _lock(path: Path) -> FileLock:
    return FileLock(path.with_suffix(".lock"))


def _path(workspace: Workspace) -> Path:
    return workspace.folder / "decisions.jsonl"
