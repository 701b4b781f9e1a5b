"""The journal of people's decisions. They can't be recomputed, so they are written here before anywhere else."""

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
CUT_SUFFIX = ".cut"
STATUS_AFTER = {"confirm": "accepted", "answer": "accepted", "deny": "denied", "reject": "rejected"}

_LOG = logging.getLogger("sceneprobe")


@dataclass(frozen=True)
class Decision:
    """`key` names a claim, a phrase or an entity. For the kind "undo" it is the id of an earlier decision.

    An undo can be undone once, which restores its decision.

    Among the `details`: `by` is the person; `sitting` is set where they decided on something that was put to them;
    `step` names the key press or click at the desk; `gap` is the question answered; `overrules` lists earlier
    decisions that this one replaces; and `needs` lists those without which it does not stand.
    """

    kind: str
    key: str
    details: dict[str, Any] = field(default_factory=dict)
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="microseconds"))

    @property
    def round(self) -> int | None:
        """Of the proposal or the answer that was decided on."""
        return self.details.get("element", self.details).get("round") or None

    @property
    def marks(self) -> dict[str, list[str]]:
        """For the kind "complete": each noun of which all are marked, with the keys of those entities."""
        if "noun" in self.details:
            return {self.details["noun"]: self.details["entities"]}
        return self.details.get("marks", {})

    @property
    def subject(self) -> str:
        """What was decided. All answers to one question have the same subject."""
        return self.details.get("gap", self.key)

    @property
    def effect(self) -> tuple:
        """Equal for two decisions that say the same."""
        marks = frozenset(key for keys in self.marks.values() for key in keys), frozenset(self.marks)
        return STATUS_AFTER.get(self.kind, self.kind), self.key, self.details.get("verdict"), marks


Act = list[Decision]  # those of one key press or one command, which share their time


class Conflict(NamedTuple):
    """The `second` act contradicts the `first`, which its person had not seen. It waits until the first is undone."""

    first: Act
    second: Act


def record(workspace: Workspace, decisions: Iterable[Decision]) -> None:
    """Append the decisions, as one line so that a kill keeps all of them or none."""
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
    return list(_read(workspace).not_undone)


def standing(workspace: Workspace) -> list[Decision]:
    """The decisions in force. One that is overruled stands again if the change of mind is undone."""
    return list(_read(workspace).standing)


def conflicts(workspace: Workspace) -> list[Conflict]:
    return list(_read(workspace).conflicts)


def acts(decisions: Iterable[Decision]) -> list[Act]:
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
        with suppress(OSError), _lock(path):  # The line may only be on its way.
            content = path.read_bytes()
    return _journal_in(path, content)


@lru_cache(maxsize=1)
def _journal_in(path: Path, content: bytes) -> _Journal:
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
    """Whether what follows the last line break is only a part of an entry. Editors may save a whole one so."""
    try:
        json.loads(last_line.removeprefix(BOM_UTF8).strip() or b"{}")
    except ValueError:
        return True
    return False


def _resolved(decisions: list[Decision]) -> tuple[list[Decision], list[Conflict]]:
    """Those that stand, and the conflicts."""
    earlier: defaultdict[str, list[tuple[Decision, Act]]] = defaultdict(list)  # by subject
    lapsed: set[str] = set()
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
    """The earlier act that says otherwise of one of this act's subjects."""
    for subject in (decision.subject for decision in act if "sitting" in decision.details):
        said = [(each, theirs) for each, theirs in earlier[subject] if not any(each.id in ids for ids in lapsed)]
        if said and {each.effect for each, _ in said} != {each.effect for each in act if each.subject == subject}:
            return said[0][1]
    return None


def rejected_keys(workspace: Workspace) -> set[str]:
    return {decision.key for decision in standing(workspace) if decision.kind == "reject"}


def rejected_groups(exam: Exam) -> set[str]:
    """The groups with a label that rests on something rejected. The whole group goes, to keep the exam balanced."""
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
