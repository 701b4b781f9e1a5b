"""People's decisions on proposals and annotations, and taking them back."""

import pandas as pd

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.deciding import decide, decision_on, decisions_on, round_of, undoing
from sceneprobe.discovery.marking import add_entity, mark_absent, mark_complete
from sceneprobe.discovery.proposals import find_elements, new_concepts, proposals, rounds
from sceneprobe.discovery.replies import corrected
from sceneprobe.discovery.rounds import log_path
from sceneprobe.discovery.tracing import reject_row, trace
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, journal, not_undone, record, standing
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.decisions import sync_decisions, write_back
from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.workspace import Workspace

__all__ = [
    "add_entity", "confirm", "correct", "decisions", "deny", "mark_absent", "mark_complete", "new_concepts",
    "proposals", "reject", "reject_row", "rounds", "trace", "undo", "undo_round",
]  # fmt: skip

SHORTEST_ID = 6


def confirm(names: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """The proposals are right, and may enter exams. A phrase's proposed entities are confirmed with it."""
    workspace = workspace or Workspace()
    pairs = _found(names, workspace)
    return decide([each for element, image in pairs for each in decisions_on("confirm", [element], image)], workspace)


def reject(names: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """The proposals or annotations are not to be used, which does not say that they are false."""
    workspace = workspace or Workspace()
    return decide([decision_on("reject", element) for element, _ in _found(names, workspace)], workspace)


def deny(names: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """The proposed phrases are false, so that exams may use them as false statements."""
    workspace = workspace or Workspace()
    pairs = _found(names, workspace)
    for element, _ in pairs:
        if element.table == "entities" or element.origin != "proposed" or element.status == "accepted":
            raise SceneprobeError(f"{element.key} is no unconfirmed proposal of a phrase. Reject it instead.")
    return decide([each for element, image in pairs for each in decisions_on("deny", [element], image)], workspace)


def correct(name: str, answer: str, *, workspace: Workspace | None = None) -> list[Decision]:
    """Reject a proposal or an annotation, and put a person's word in its place: "navy", or for an entity "wolf"."""
    workspace = workspace or Workspace()
    ((element, image),) = _found(name, workspace)
    with open_graph(workspace) as graph:
        right = corrected(element, answer, image, graph.lexicon())
    answers = decisions_on("answer", right, image)
    wrong = [] if element.key in {new.key for new in right} else [decision_on("reject", element)]
    return decide(wrong + answers, workspace)


def decisions(*, workspace: Workspace | None = None) -> pd.DataFrame:
    """The journal, oldest first."""
    workspace = workspace or Workspace()
    stand = {each.id for each in standing(workspace)}
    rows = [
        (each.id, each.time, each.kind, each.key, round_of(each), each.id not in stand)
        for each in journal(workspace)
        if each.kind != "undo"
    ]
    return pd.DataFrame(rows, columns=["id", "time", "kind", "key", "round", "undone"]).astype({"round": "Int64"})


def undo(ids: Names = (), *, workspace: Workspace | None = None) -> list[Decision]:
    """Take back decisions, given by the start of their ids. With none: all that the last command decided."""
    workspace = workspace or Workspace()
    stand = standing(workspace)
    if not stand:
        raise SceneprobeError(f"No decision stands in {workspace.folder}, so there is nothing to undo.")
    named = [_one_of(stand, each) for each in listed(ids)]
    taken_back = named or [each for each in stand if each.time == stand[-1].time]
    decide([undoing(each) for each in taken_back], workspace)
    return taken_back


def undo_round(number: int, *, workspace: Workspace | None = None) -> int:
    """Remove a round's proposals and answers, and take back the decisions on them. Returns how many it had."""
    workspace = workspace or Workspace()
    sync_decisions(workspace)
    with open_graph(workspace, write=True) as graph:
        added = [row for row in graph.read("discovery/added").to_dicts() if row["round"] == number > 0]
        decided = [each for each in not_undone(workspace) if round_of(each) == number]
        if not (added or decided or log_path(number, workspace).exists()):
            raise SceneprobeError(f"There is no round {number}. See: sceneprobe review list --rounds")
        if decided:
            record(workspace, map(undoing, decided))
        write_back(graph, workspace, revisit=[row["image"] for row in added], withdrawn=lambda e: e.round == number)
    log_path(number, workspace).unlink(missing_ok=True)
    return sum(row["amount"] for row in added)


def _found(names: Names, workspace: Workspace) -> list[tuple[Element, ImageGraph]]:
    sync_decisions(workspace)
    with open_graph(workspace) as graph:
        return find_elements(graph, names)


def _one_of(decisions: list[Decision], start: str) -> Decision:
    matches = [each for each in decisions if each.id.startswith(start)]
    if len(matches) != 1 or len(start) < SHORTEST_ID:
        raise SceneprobeError(
            f"{start!r} is not the id of one standing decision. See: sceneprobe review list --decisions"
        )
    return matches[0]
