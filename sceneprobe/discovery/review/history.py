"""Lists past decisions and conflicts, and undoes decisions and whole rounds."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.review.decide import apply_if_possible, decide, journal_act, reviewer_name
from sceneprobe.discovery.review.listings import no_such_round
from sceneprobe.discovery.rounds import log_path
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Act, Decision, acts, conflicts, journal, not_undone, standing
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import sync_decisions, write_back
from sceneprobe.workspace import Workspace

SHORTEST_ID = 6  # the fewest characters of a decision's id that must be given to undo it
MOST_NAMED = 3  # the most decisions that an act's summary spells out


def decisions(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """Every decision in the journal, oldest first. The column `undone` is true for any that is not in force."""
    workspace = workspace or Workspace()
    stand = {each.id for each in standing(workspace)}
    rows = [
        (each.id, each.time, each.kind, each.key, each.round, each.details.get("by"), each.id not in stand)
        for each in journal(workspace)
        if each.kind != "undo"
    ]
    frame = pd.DataFrame(rows, columns=["id", "time", "kind", "key", "round", "by", "undone"])
    return frame.astype({"round": "Int64"})


class HistoryEntry(NamedTuple):
    """One act (the decisions of one command or key press), as the dashboard's History tab shows it."""

    time: str
    by: str
    round: int | None
    summary: str
    state: str  # stands, undone, overruled or in conflict
    ids: list[str]  # the ids of the act's decisions; `history` leaves out those that are undone


def history(workspace: Workspace) -> list[HistoryEntry]:
    """Every act, newest first."""
    stand, kept = ({each.id for each in found(workspace)} for found in (standing, not_undone))
    contested = {each.id for conflict in conflicts(workspace) for each in conflict.second}
    states = {"stands": stand, "in conflict": contested, "overruled": kept}
    entries = []
    for act in reversed(acts(each for each in journal(workspace) if each.kind != "undo")):
        ids = [each.id for each in act if each.id in kept]
        state = next((state for state, having in states.items() if not having.isdisjoint(ids)), "undone")
        entries.append(entry_of(act, state)._replace(ids=ids))
    return entries


def entry_of(act: Act, state: str = "") -> HistoryEntry:
    round = max(each.round or 0 for each in act) or None
    by = act[0].details.get("by", "unknown")
    return HistoryEntry(act[0].time, by, round, _summary(act), state, [each.id for each in act])


def _summary(act: Act) -> str:
    written = sorted(each.details["summary"] for each in act if "summary" in each.details)
    labels = [f'Rejected the label of "{each.details["text"]}"' for each in act if "row" in each.details]
    said = written or labels or sorted(f"{each.kind} {each.key}" for each in act)
    return "; ".join(said[:MOST_NAMED]) + f"; and {len(said) - MOST_NAMED:,} more" * (len(said) > MOST_NAMED)


def open_conflicts(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """The unresolved conflicts between reviewers, with one row for each side.

    The first side is in force. The second takes effect only if the first is undone.
    """
    workspace = workspace or Workspace()
    apply_if_possible(workspace)
    rows = [
        (number, entry.by, entry.state, entry.summary, " ".join(id[:10] for id in entry.ids))
        for number, conflict in enumerate(conflicts(workspace), 1)
        for entry in map(entry_of, conflict, ("stands", "waits"))
    ]
    return pd.DataFrame(rows, columns=["conflict", "by", "state", "decided", "ids"])


def undo(ids: Names = (), *, workspace: Workspace | None = None) -> list[Decision]:
    """Undo the decisions whose ids start with `ids`, and return them. With no ids, undo one's last command."""
    workspace, me = workspace or Workspace(), reviewer_name()
    kept = not_undone(workspace)
    own = [each for each in kept if each.details.get("by", me) == me]
    if not (own or ids):
        raise SceneprobeError(f"No decision of {me}'s stands in {workspace.folder}, so there is nothing to undo.")
    taken_back = [_one_of(kept, each) for each in listed(ids)]
    taken_back = taken_back or [each for each in own if _command_of(each) == _command_of(own[-1])]
    decide(undoing(taken_back), workspace)
    return taken_back


def _command_of(decision: Decision) -> str:
    """A value that the decisions of one command share.

    An interactive command stores an id in each (see `one_command`). All decisions of any other command have the same
    time.
    """
    return decision.details.get("command", decision.time)


def undo_act(time: str, workspace: Workspace) -> Act:
    """Undo those decisions of the act with this timestamp that are not undone yet."""
    return decide(undoing(each for each in not_undone(workspace) if each.time == time), workspace)


def undo_round(number: int, *, workspace: Workspace | None = None) -> int:
    """Remove a round's proposals and answers, and undo the decisions on them. Returns how many were removed."""
    workspace = workspace or Workspace()
    sync_decisions(workspace)
    with open_graph(workspace, write=True) as graph:
        added = [row for row in graph.read("discovery/added").to_dicts() if row["round"] == number > 0]
        decided = [each for each in not_undone(workspace) if each.round == number]
        if not (added or decided or log_path(number, workspace).exists()):
            raise no_such_round(number)
        if decided:
            journal_act(undoing(decided), workspace)
        write_back(graph, workspace, revisit=[row["image"] for row in added], withdrawn=lambda e: e.round == number)
    log_path(number, workspace).unlink(missing_ok=True)
    return sum(row["amount"] for row in added)


def undoing(decisions: Iterable[Decision]) -> list[Decision]:
    """The new decisions that undo these."""
    return [Decision("undo", each.id) for each in decisions]


def _one_of(decisions: list[Decision], start: str) -> Decision:
    matches = [each for each in decisions if each.id.startswith(start)]
    if len(matches) != 1 or len(start) < SHORTEST_ID:
        raise SceneprobeError(
            f"{start!r} is not the id of one standing decision. See: sceneprobe review list --decisions"
        )
    return matches[0]
