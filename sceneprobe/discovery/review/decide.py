"""Confirms, rejects, denies and corrects entities and phrases, and stores decisions of every kind.

A decision is written to the journal first, and then applied to the graph, so that it survives if the second step fails.
An *act* is the decisions that are stored together, as one line of the journal: those of one key press, or of one
command that is not interactive. An interactive command makes many acts (see `one_command`). In the public functions,
`names` are keys of entities or phrases, or the ids of proposals.
"""

import getpass
import os
import uuid
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from sceneprobe.arguments import Names
from sceneprobe.discovery.answers import replacement_for
from sceneprobe.discovery.review.listings import find_stored
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import STATUS_AFTER, Act, Decision, journal, record, standing
from sceneprobe.graphdb import has_graph, open_graph
from sceneprobe.graphdb.edits import open_synced_graph, sync_decisions
from sceneprobe.graphdb.edits.replay import element_of, journal_fields
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredEntity, StoredPhrase
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.notes import note
from sceneprobe.scenes.tables import phrase_key
from sceneprobe.workspace import Workspace

_COMMAND: ContextVar[str | None] = ContextVar("command", default=None)


def confirm(names: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """Record that the proposals are right, so that exams may use them. This confirms their pending entities too."""
    workspace = workspace or Workspace()
    pairs = _found(names, workspace)
    return decide([each for stored, image in pairs for each in decisions_on("confirm", [stored], image)], workspace)


def reject(names: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """Record that exams must not use these proposals or annotations. That does not say that they are false."""
    workspace = workspace or Workspace()
    return decide([decision_on("reject", stored) for stored, _ in _found(names, workspace)], workspace)


def deny(names: Names, *, workspace: Workspace | None = None) -> list[Decision]:
    """Record that the proposed phrases are false, so that exams may use them as false statements."""
    workspace = workspace or Workspace()
    pairs = _found(names, workspace)
    for stored, _ in pairs:
        if isinstance(stored, StoredEntity) or stored.origin != "proposed" or stored.status == "accepted":
            raise SceneprobeError(f"{stored.key} is no unconfirmed proposal of a phrase. Reject it instead.")
    return decide([each for stored, image in pairs for each in decisions_on("deny", [stored], image)], workspace)


def correct(name: str, answer: str, *, workspace: Workspace | None = None) -> list[Decision]:
    """Reject a proposal or an annotation, and put a person's word in its place: "navy", or for an entity "wolf"."""
    workspace = workspace or Workspace()
    ((stored, image),) = _found(name, workspace)
    with open_graph(workspace) as graph:
        lexicon = graph.lexicon()
    return decide(correction(stored, answer, image, lexicon), workspace)


def correction(wrong: Stored, answer: str, image: ImageGraph, lexicon: Lexicon, sure: bool = True) -> list[Decision]:
    """The decisions that reject `wrong` and store the person's `answer` in its place."""
    right = replacement_for(wrong, answer, image, lexicon, sure)
    rejection = [] if wrong.key in {new.key for new in right} else [decision_on("reject", wrong)]
    return rejection + decisions_on("answer", right, image)


def _found(names: Names, workspace: Workspace) -> list[tuple[Stored, ImageGraph]]:
    with open_synced_graph(workspace) as graph:
        return find_stored(graph, names)


def decision_on(kind: str, stored: Stored) -> Decision:
    """A decision of this kind on an entity or a phrase.

    If a person or a model added it after the import, the decision holds a full copy of it, so that it can be added
    again after a re-import.
    """
    is_added = not stored.imported and stored.origin != "derived"
    return Decision(kind, stored.key, {"element": journal_fields(stored)} if is_added else {})


def decisions_on(kind: str, stated: Sequence[Stored], image: ImageGraph) -> list[Decision]:
    """A decision of this kind on each entity and phrase in `stated`.

    Confirming or denying a phrase also confirms the pending entities that it is about. Answering a question about a
    pending entity does not.
    """
    given = {each.key for each in stated}
    phrases = (each for each in stated if isinstance(each, StoredPhrase))
    ends = [image.entities[end] for phrase in phrases for end in phrase.ends if end not in given]
    if rejected := [end for end in ends if end.status == "rejected"]:
        raise SceneprobeError(f"{rejected[0].key} is rejected, so nothing can be said of it. Confirm it first.")
    confirmed = [decision_on("confirm", end) for end in ends if end.status == "pending" and kind != "answer"]
    return confirmed + [decision_on(kind, each) for each in stated]


def reviewer_name() -> str:
    return os.environ.get("SCENEPROBE_REVIEWER") or getpass.getuser()


@contextmanager
def one_command() -> Iterator[None]:
    """Tag all acts that are journaled in this block with one id, so that `undo` without arguments undoes them all."""
    token = _COMMAND.set(uuid.uuid4().hex)
    try:
        yield
    finally:
        _COMMAND.reset(token)


def decide(decisions: Sequence[Decision], workspace: Workspace) -> Act:
    """Journal the decisions as one act, and apply them to the graph."""
    act = journal_act(decisions, workspace)
    overruled = {id for decision in act for id in decision.details.get("overrules", ())}
    for each in journal(workspace) if overruled else ():
        if each.id in overruled and (by := each.details.get("by")) not in (None, reviewer_name()):
            note(f"This overrules {by}, who decided: {each.kind} {each.key}")
    apply_if_possible(workspace)
    return act


def apply_if_possible(workspace: Workspace) -> None:
    """Apply the journal's new decisions to the graph. If that fails, only warn, since a later command will do it."""
    if not has_graph(workspace):
        return  # The workspace only has exams that were built from files.
    try:
        sync_decisions(workspace)
    except SceneprobeError as error:
        note(f"The decision is safe in the journal, and reaches the graph at the next build or review. {error}")


def journal_act(
    decisions: Sequence[Decision], workspace: Workspace, seen: Container[str] | None = None, **details: Any
) -> Act:
    """Write the decisions to the journal as one act, each with the `details` added, and return those that were written.

    A decision that only repeats what is in force is left out. Each overrules the earlier decisions on the same key. If
    `seen` is given, it only overrules those whose ids are in it. If it contradicts a decision that was not seen, that
    decision stays in force, and this whole act has no effect unless that one is undone. That is a conflict.
    """
    earlier: defaultdict[str, list[Decision]] = defaultdict(list)
    for decision in standing(workspace):
        if seen is None or decision.id in seen:
            earlier[decision.key].append(decision)
    details = {"by": reviewer_name()} | ({"command": command} if (command := _COMMAND.get()) else {}) | details
    act = [
        _overruling(replace(decision, details=decision.details | details, time=decisions[0].time), earlier)
        for decision in {each.key: each for each in decisions}.values()
        if {each.effect for each in earlier[decision.key]} != {decision.effect}
    ]
    if act:
        record(workspace, act)
    return act


def _overruling(decision: Decision, earlier: dict[str, list[Decision]]) -> Decision:
    """A copy of the decision that lists the `earlier` ones which it overrules.

    Those are the decisions on the same key. Accepting an added entity also overrules "there is no such thing".
    """
    overruled = list(earlier[decision.key])
    added = element_of(decision)
    if isinstance(added, StoredEntity) and STATUS_AFTER[decision.kind] == "accepted":
        overruled += (each for each in earlier[phrase_key(added.image, "contains", added.name)] if each.kind == "deny")
    ids = [each.id for each in overruled]
    return replace(decision, details=decision.details | {"overrules": ids}) if ids else decision
