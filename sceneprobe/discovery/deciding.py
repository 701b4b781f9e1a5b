"""Taking a person's word: first into the journal, then into the graph."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record, standing
from sceneprobe.graphdb.decisions import sync_decisions
from sceneprobe.graphdb.elements import Element, ImageGraph
from sceneprobe.graphdb.settling import STATUS_AFTER, element_of, journaled
from sceneprobe.models.notes import note
from sceneprobe.scenes.tables import phrase_key
from sceneprobe.workspace import Workspace


def decision_on(kind: str, element: Element) -> Decision:
    """It carries the element along, unless an import will bring that back."""
    details: dict[str, Any] = {}
    if not element.imported and element.origin != "derived":
        details["element"] = journaled(element)
    return Decision(kind, element.key, details)


def round_of(decision: Decision) -> int | None:
    return decision.details.get("element", {}).get("round") or None


def undoing(decision: Decision) -> Decision:
    return Decision("undo", decision.id)


def decisions_on(kind: str, elements: Sequence[Element], image: ImageGraph) -> list[Decision]:
    """A word on a phrase confirms the proposed entities that it is about."""
    given = {each.key for each in elements}
    ends = [image.elements[end] for each in elements for end in each.ends if end not in given]
    if rejected := [end for end in ends if end.status == "rejected"]:
        raise SceneprobeError(f"{rejected[0].key} is rejected, so nothing can be said of it. Confirm it first.")
    confirmed = [decision_on("confirm", end) for end in ends if end.status == "pending"]
    return confirmed + [decision_on(kind, each) for each in elements]


def decide(decisions: Sequence[Decision], workspace: Workspace) -> list[Decision]:
    """Returns what was journaled, which is all that did not stand already. They share one time, to be undone as one."""
    earlier: defaultdict[str, list[Decision]] = defaultdict(list)
    for decision in standing(workspace):
        earlier[decision.key].append(decision)
    new = [
        _overruling(replace(decision, time=decisions[0].time), earlier)
        for decision in {each.key: each for each in decisions}.values()
        if {_gist(each) for each in earlier[decision.key]} != {_gist(decision)}
    ]
    if new:
        record(workspace, new)
    try:
        sync_decisions(workspace)
    except SceneprobeError as error:
        note(f"The decision is safe in the journal, and reaches the graph at the next build or review. {error}")
    return new


def _gist(decision: Decision) -> tuple[str, ...]:
    return STATUS_AFTER.get(decision.kind, decision.kind), *decision.details.get("entities", ())


def _overruling(decision: Decision, earlier: dict[str, list[Decision]]) -> Decision:
    overruled = list(earlier[decision.key])
    element = element_of(decision)
    if element and element.table == "entities" and STATUS_AFTER[decision.kind] == "accepted":
        overruled += (
            each for each in earlier[phrase_key(element.image, "contains", element.object)] if each.kind == "deny"
        )
    ids = [each.id for each in overruled]
    return replace(decision, details=decision.details | {"overrules": ids}) if ids else decision
