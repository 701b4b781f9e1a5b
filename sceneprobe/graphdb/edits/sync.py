"""Keeps the graph and the journal (the workspace's file of people's decisions) in agreement.

A decision is written to the journal first. Syncing applies it to the graph, and stores a copy there as a Decision node.
Teammates who share a Neo4j server get each other's decisions from those nodes.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import groupby

from sceneprobe.exams.decisions import FORMAT_VERSION, Decision, journal, record, standing
from sceneprobe.graphdb.edits.replay import replay_decisions
from sceneprobe.graphdb.edits.steps import Revision, steps_for
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, read_images
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.scenes.tables import image_keys_in
from sceneprobe.storage import check_version
from sceneprobe.workspace import Workspace

IMAGES_AT_ONCE = 2000


def sync_decisions(workspace: Workspace | None = None) -> int:
    """Copy teammates' decisions to the journal, and apply those that the graph lacks. Returns how many it applied.

    With nothing to apply, it takes no write lock.
    """
    workspace = workspace or Workspace()
    with open_graph(workspace) as graph:
        if not _unapplied(graph, workspace):
            return 0
    with open_graph(workspace, write=True) as graph:
        return write_back(graph, workspace)


def open_synced_graph(workspace: Workspace | None) -> AbstractContextManager[Graph]:
    """Open the graph for reading, after applying any decisions that it lacks."""
    sync_decisions(workspace)
    return open_graph(workspace)


def write_back(
    graph: Graph,
    workspace: Workspace,
    proposals: Sequence[Stored] = (),
    revisit: Iterable[str] = (),
    withdrawn: Callable[[Stored], bool] = lambda _: False,
) -> int:
    """Apply the journal's new decisions and add the `proposals`, in one commit. Returns the number of decisions.

    To remove proposals, list their images' keys in `revisit`, and give a `withdrawn` that is true of them.
    """
    unapplied = _unapplied(graph, workspace)
    about = {decision.id: decision.key for decision in journal(workspace)}
    keys = {key for decision, _ in unapplied for key in image_keys_in(_subject(decision, about))}
    keys.update(revisit, (proposal.image for proposal in proposals))
    steps = steps_for(list(_revisions(graph, sorted(keys), workspace, proposals, withdrawn)), graph)
    nodes = [{"id": each.id, "time": each.time, "body": _body(each), "applied": token} for each, token in unapplied]
    graph.edit([*steps, ("edits/decisions", {"rows": nodes})])
    return len(unapplied)


def _revisions(
    graph: Graph,
    keys: list[str],
    workspace: Workspace,
    proposals: Sequence[Stored],
    withdrawn: Callable[[Stored], bool],
) -> Iterator[Revision]:
    """Read the images with these keys, and yield each beside what it should become."""
    by_image: defaultdict[str, list[Decision]] = defaultdict(list)
    for decision in standing(workspace):
        for key in image_keys_in(decision.key):
            by_image[key].append(decision)
    proposed: defaultdict[str, list[Stored]] = defaultdict(list)
    for proposal in proposals:
        proposed[proposal.image].append(proposal)
    # The graph does not record who declared a noun complete in an image. If no decision ever named the noun, it was the
    # import, and it stays. Otherwise it is removed here, and the replay adds it again if the decision stands.
    named: defaultdict[str, set[str]] = defaultdict(set)
    for decision in journal(workspace):
        named[decision.details.get("image", "")].update(decision.marks)

    def undecided(image: ImageGraph) -> ImageGraph:
        """The input for the replay: the stored image with the new proposals, and without the withdrawn ones."""
        kept = {key: each for key, each in image.contents.items() if each.origin != "proposed" or not withdrawn(each)}
        image = replace(image, complete=image.complete - named[image.key])
        return image.with_only([*kept.values(), *(new for new in proposed[image.key] if new.key not in kept)])

    lexicon = graph.lexicon()
    exhaustive = {dataset.name: dataset.exhaustive for dataset in graph.datasets()}
    for start in range(0, len(keys), IMAGES_AT_ONCE):
        stored = sorted(read_images(graph, keys[start : start + IMAGES_AT_ONCE]).values(), key=lambda i: i.dataset)
        for dataset, group in groupby(stored, lambda image: image.dataset):
            old = list(group)
            new = replay_decisions([undecided(image) for image in old], by_image, lexicon, exhaustive[dataset])
            yield from zip(old, new, strict=True)


def _unapplied(graph: Graph, workspace: Workspace) -> list[tuple[Decision, str]]:
    """The decisions that have not been applied since their data set was last loaded, each with its `Dataset.loaded`.

    As a side effect, decisions that only the graph has are copied to the journal.
    """
    nodes = graph.read("graph/decisions")
    decisions = journal(workspace)
    own = {decision.id for decision in decisions}
    others = [
        _from_node(id, time, body) for id, time, body in nodes.select("id", "time", "body").rows() if id not in own
    ]
    if others:
        record(workspace, others)
        decisions = journal(workspace)
    applied = dict(nodes.select("id", "applied").rows())
    about = {decision.id: decision.key for decision in decisions}
    loaded = {dataset.name: dataset.loaded for dataset in graph.datasets()}
    tokens = ((each, loaded.get(_subject(each, about).partition("/")[0], "")) for each in decisions)
    return [(decision, token) for decision, token in tokens if applied.get(decision.id) != token]


def _subject(decision: Decision, about: dict[str, str]) -> str:
    """The key of the entity, phrase or claim that the decision is about. `about` maps decisions' ids to their keys.

    An undo's own key is the id of the decision that it takes back, so that one is looked up.
    """
    key = about.get(decision.key, "") if decision.kind == "undo" else decision.key
    return about.get(key, key)  # An undo of an undo needs a second look-up.


def _body(decision: Decision) -> str:
    fields = {"version": FORMAT_VERSION, "kind": decision.kind, "key": decision.key, "details": decision.details}
    return json.dumps(fields, sort_keys=True)


def _from_node(id: str, time: str, body: str) -> Decision:
    fields = json.loads(body)
    check_version(fields.pop("version"), FORMAT_VERSION, "A decision in the graph")
    return Decision(**fields, id=id, time=time)
