"""The desk's Photographs queue, in which a person reviews all the detections on one photograph at once.

The reply confirms or corrects the boxes, and says that there are no others. That makes the nouns completely marked in
this image, so that exams can count them or call them absent.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl
from PIL.Image import Image

from sceneprobe.arguments import Names, listed
from sceneprobe.discovery.answers import new_entity
from sceneprobe.discovery.display import view_of
from sceneprobe.discovery.review.decide import decide, decision_on
from sceneprobe.discovery.review.desk.item import Card, Choice, DeskReply, Item, Mark, Outcome, Settled
from sceneprobe.discovery.review.image_contents import checked_box
from sceneprobe.discovery.review.listings import find_image
from sceneprobe.discovery.typed_input import typed_noun
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Act, Decision
from sceneprobe.exams.statement import short_hash
from sceneprobe.graphdb import Graph
from sceneprobe.graphdb.edits import open_synced_graph
from sceneprobe.graphdb.image_graph import ImageGraph, StoredEntity, read_images
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import phrase_key
from sceneprobe.workspace import Workspace

# Nobody can check a photograph for all 80 classes of a detector. So each is checked for the commonest nouns of its data
# set, and for a few of the rarer ones. The rarer ones differ between photographs, so that each noun is known to be
# absent from some photographs.
COMMON_KINDS, RARE_KINDS = 8, 7
AT_A_TIME = 100  # the most photographs that one search returns
THESE_ARE_ALL = Choice("Enter", "These are all")


@dataclass
class ImageWithDetections(Item):
    """A photograph with its boxes. The person vouches for the nouns of those boxes, and for the `kinds_to_check`."""

    image: ImageGraph
    kinds_to_check: Sequence[str]
    lexicon: Lexicon
    workspace: Workspace

    def __post_init__(self) -> None:
        self.key = _key(self.image.key)
        self.entities = sorted(
            self.image.entities_with("accepted", "pending"), key=lambda each: (each.name, each.box or ())
        )
        self.kinds = sorted({*self.kinds_to_check, *(each.name for each in self.entities)})

    def picture(self) -> Image:
        return view_of(self.image, None, self.workspace).load()

    def card(self) -> Card:
        marks = [Mark.of(each) for each in self.entities]
        return Card(self.image.key, [THESE_ARE_ALL], (), marks, self.image.size, "A new box's name", self.kinds)

    def outcome(self, reply: DeskReply, own_round: Callable[[int], int] | None = None) -> Outcome:
        number = max((each.round or 0 for each in self.entities), default=0)
        marks = self.card().marks if reply.marks is None else reply.marks
        kept = {each.key: each for each in (self._entity(mark, number) for mark in marks)}
        removed = [each for each in self.entities if each.key not in kept]
        added = [each for each in kept.values() if each not in self.entities]
        confirmed = [each for each in kept.values() if each.status == "pending"]
        complete = self._complete(list(kept.values()), reply.open_kinds)
        absent = sum(not keys for keys in complete.values())
        changes = [f"{what} {self._counted(each)}" for what, each in (("removed", removed), ("added", added)) if each]
        said = [self._counted(list(kept.values())) or "nothing", *changes, f"kinds absent: {absent}"]
        details = {"image": self.image.key, "marks": complete, "round": number}
        summary = f"{self.image.key}: {'; '.join(said)}."
        decisions = [
            Decision("complete", self.key, details | {"summary": summary}),
            *(decision_on("reject", each) for each in removed),
            *(decision_on("answer", each) for each in added),
            *(decision_on("confirm", each) for each in confirmed),
        ]
        return Outcome(decisions, summary)

    def _entity(self, mark: Mark, round: int) -> StoredEntity:
        """The entity that a mark stands for: the stored one if it is unchanged, or else a new one."""
        stored = self.image.entities.get(mark.key or "")
        if stored and stored.name == mark.name:
            return stored
        noun, plural = typed_noun(mark.name, self.lexicon, mark.sure or mark.name in self.kinds)
        box = stored.box if stored else mark.box and checked_box(mark.box, self.image)
        entity = new_entity(self.image, noun, box, "answered")._replace(plural=plural, round=round)
        return next((each for each in self.entities if (each.key, each.plural) == (entity.key, plural)), entity)

    def _complete(self, entities: list[StoredEntity], open_kinds: Sequence[str]) -> dict[str, list[str]]:
        """The nouns that are now completely marked, each with its entities' keys. An absent noun has an empty list.

        The `open_kinds` and the nouns that have a box around a group are left out. A noun is absent only if nothing
        that is marked or left open could be called by it.
        """
        left_open = {self.lexicon.parse_noun(name)[0] for name in open_kinds}
        left_open |= {each.name for each in entities if each.plural}
        present = {each.name for each in entities}
        possible = present | left_open
        absent = {kind for kind in self.kinds if not any(self.lexicon.could_be_same(kind, name) for name in possible)}
        return {
            noun: sorted(each.key for each in entities if self.lexicon.could_be_same(each.name, noun))
            for noun in sorted((present | absent) - left_open)
        }

    def _counted(self, entities: list[StoredEntity]) -> str:
        counts = sorted(Counter(each.name for each in entities).items())
        return ", ".join(f"{count} {self.lexicon.noun(name).plural if count > 1 else name}" for name, count in counts)


def find_photographs(_: str, settled: Settled, workspace: Workspace) -> list[ImageWithDetections]:
    """The next images to review: those with pending detections, and then other photographs that had no annotations."""
    with open_synced_graph(workspace) as graph:
        added = graph.read("discovery/added_entities")
        bare = [each.name for each in graph.datasets() if each.format == "photographs"]
        others = sorted(graph.read("discovery/photographs", datasets=bare)["key"]) if bare else []
        keys = [key for key in dict.fromkeys([*_waiting(added), *others]) if _key(key) not in settled.subjects]
        images = read_images(graph, keys[:AT_A_TIME])
        return _photographs([images[key] for key in keys[:AT_A_TIME]], added, graph, workspace)


def accept_photographs(
    images: Names | None = None, open_kinds: Names = (), *, workspace: Workspace | None = None
) -> Act:
    """Confirm all detections on these images, and say that nothing is missing, as Enter does at the desk.

    With `images` None, this is done for every image that has pending detections. Up to 15 of the data set's other nouns
    are recorded as absent from each. For the nouns in `open_kinds`, nothing is recorded about whether all are marked.
    """
    workspace = workspace or Workspace()
    with open_synced_graph(workspace) as graph:
        added = graph.read("discovery/added_entities")
        keys = _waiting(added) if images is None else listed(images)
        found = read_images(graph, keys)
        chosen = [found.get(key) or find_image(graph, key) for key in keys]
        if annotated := [image.key for image in chosen if any(each.imported for each in image.entities.values())]:
            raise SceneprobeError(f"{annotated[0]} came with annotations. For those, use: sceneprobe review complete")
        photographs = _photographs(chosen, added, graph, workspace)
    reply = DeskReply(open_kinds=[kind for name in listed(open_kinds) for kind in _kinds_meant(name, photographs)])
    return decide([decision for each in photographs for decision in each.outcome(reply).decisions], workspace)


def _kinds_meant(name: str, photographs: list[ImageWithDetections]) -> set[str]:
    """The nouns that a `name` in `open_kinds` stands for: its own noun, and the photographs' narrower kinds of it.

    An unknown noun is refused. If it were misspelt, the noun that was meant would wrongly be recorded as completely
    marked.
    """
    if not photographs:
        return set()
    lexicon, kinds = photographs[0].lexicon, {kind for each in photographs for kind in each.kinds}
    noun = lexicon.parse_noun(name)[0]
    if noun not in kinds and not lexicon.noun(noun).known:
        raise SceneprobeError(f"{name!r} is no kind in these photographs. They have: {', '.join(sorted(kinds))}.")
    return {noun, *(kind for kind in kinds if noun in lexicon.hypernyms(kind))}


def _waiting(added: pl.DataFrame) -> list[str]:
    return sorted(added.filter("waiting")["image"].unique())


def _photographs(
    images: list[ImageGraph], added: pl.DataFrame, graph: Graph, workspace: Workspace
) -> list[ImageWithDetections]:
    uses = added.group_by("dataset", "name").agg(images=pl.n_unique("image")).sort(-pl.col("images").cast(int), "name")
    kinds = {name: rows["name"].to_list() for (name,), rows in uses.group_by("dataset")}
    lexicon = graph.lexicon()
    return [
        ImageWithDetections(image, _kinds_to_check(kinds.get(image.dataset, []), image), lexicon, workspace)
        for image in images
    ]


def _kinds_to_check(kinds: list[str], image: ImageGraph) -> list[str]:
    """The nouns to check this image for. `kinds` are all those of its data set, the commonest first."""
    rare = sorted(kinds[COMMON_KINDS:], key=lambda kind: short_hash(f"{image.key} {kind}"))
    return kinds[:COMMON_KINDS] + rare[:RARE_KINDS]


def _key(image: str) -> str:
    """The key of the decision that settles a photograph. It is stored in journals, so its words must not change."""
    return phrase_key(image, "marks every", "kind sought")
