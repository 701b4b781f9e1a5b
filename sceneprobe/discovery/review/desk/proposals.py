"""The desk's Proposals queue, in which a person confirms, rejects, denies or corrects a model's proposed phrase."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from PIL.Image import Image

from sceneprobe.discovery.display import described, entities_of, view_of
from sceneprobe.discovery.review.decide import correction, decision_on, decisions_on
from sceneprobe.discovery.review.desk.item import (
    Card,
    Choice,
    DeskReply,
    Item,
    Mark,
    Outcome,
    Settled,
    sentence,
)
from sceneprobe.exams.decisions import Decision
from sceneprobe.graphdb.edits import open_synced_graph
from sceneprobe.graphdb.edits.replay import element_of
from sceneprobe.graphdb.image_graph import ImageGraph, StoredPhrase, read_images
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.workspace import Workspace

IMAGES_AT_A_TIME = 100
CHOICES = {
    Choice("1", "Confirm", ("y", "yes", "true")): "confirm",
    Choice("2", "Reject", ("n", "no")): "reject",
    Choice("3", "It is false", ("f", "false")): "deny",
}
VERBS = {"confirm": "confirmed", "reject": "rejected", "deny": "marked as false", "answer": "stored"}


@dataclass
class Proposal(Item):
    phrase: StoredPhrase
    image: ImageGraph
    lexicon: Lexicon
    workspace: Workspace

    def __post_init__(self) -> None:
        self.key = self.phrase.key

    def is_open(self, settled: Settled) -> bool:
        return super().is_open(settled) and settled.rejected.isdisjoint(self.phrase.ends)

    def picture(self) -> Image:
        return view_of(self.image, None, self.workspace).load()

    def card(self) -> Card:
        phrase, entities = self.phrase, entities_of(self.phrase, self.image)
        sureness = f", {phrase.confidence:.0%} sure" if phrase.confidence else ""
        notes = [phrase.question or "", f"{phrase.source}{sureness}, round {phrase.round}"]
        notes += (
            f'"Confirm" and "It is false" also confirm that {described(each, self.image, self.lexicon)}.'
            for each in entities
            if each.status == "pending"
        )
        title = sentence(described(phrase, self.image, self.lexicon))
        marks = [Mark.of(each) for each in entities]
        return Card(title, list(CHOICES), list(filter(None, notes)), marks, self.image.size, "Or type the right word")

    def outcome(self, reply: DeskReply, own_round: Callable[[int], int]) -> Outcome:
        kind = next((kind for choice, kind in CHOICES.items() if choice.label == reply.choice), None)
        if kind is None:
            decisions = correction(self.phrase, reply.text, self.image, self.lexicon, reply.sure)
        elif kind == "reject":
            decisions = [decision_on(kind, self.phrase)]
        else:
            decisions = decisions_on(kind, [self.phrase], self.image)
        return Outcome(decisions, summary_of(decisions, self.image, self.lexicon))


def summary_of(decisions: list[Decision], image: ImageGraph, lexicon: Lexicon) -> str:
    """All the decisions in words, such as "Rejected: the bus is red. Stored: the bus is orange." """
    image = image.with_added(filter(None, map(element_of, decisions)))
    said = (f"{VERBS[each.kind]}: {described(image.contents[each.key], image, lexicon)}" for each in decisions)
    return " ".join(map(sentence, said))


def find_proposals(_: str, settled: Settled, workspace: Workspace) -> list[Proposal]:
    """The next pending phrases. Pending detections are not listed here, but with their photograph."""
    with open_synced_graph(workspace) as graph:
        pending = graph.read("discovery/proposed_phrases").sort("image")
        keys, lexicon = pending["image"].unique(maintain_order=True), graph.lexicon()
        for part in pl.DataFrame(keys).iter_slices(IMAGES_AT_A_TIME):
            found = [
                Proposal(phrase, image, lexicon, workspace)
                for _, image in sorted(read_images(graph, part["image"]).items())
                for _, phrase in sorted(image.phrases.items())
                if (phrase.origin, phrase.status) == ("proposed", "pending")
            ]
            if found := [each for each in found if each.is_open(settled)]:
                return found
    return []
