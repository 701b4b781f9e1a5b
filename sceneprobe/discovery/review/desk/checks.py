"""The desk's Check queue, in which a person judges statements without seeing their labels.

The statements are either a random sample of an exam, to measure how many of its labels are wrong, or *candidates*:
quartets that enter exams only after a person has agreed with them (see docs/exams.md).
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import polars as pl
from PIL.Image import Image

from sceneprobe import generators
from sceneprobe.analysis.display.pictures import picture
from sceneprobe.discovery.review.desk.item import Card, Choice, DeskReply, Item, Outcome, Settled
from sceneprobe.discovery.review.labels import rejections_of
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.checks import VERDICTS, agrees, check_key, edition_of, random_order
from sceneprobe.exams.decisions import Decision, standing
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.statement import short_hash
from sceneprobe.graphdb import open_graph
from sceneprobe.workspace import Workspace

AT_A_TIME = 200  # about how many unchecked statements one search returns
# Candidates are shown in shuffled blocks of this many quartets. A block is small enough to finish soon, and large
# enough that one row's label can't be guessed from the row before it.
QUARTETS_MIXED = 6
CHOICES = [Choice(str(number), verdict.capitalize(), (verdict[0],)) for number, verdict in enumerate(VERDICTS, 1)]
Row = dict[str, Any]


@dataclass
class SampledStatement(Item):
    """One row of an exam. Its claim is rejected if the person's verdict (true, false or unclear) is not its label."""

    row: Row
    edition: str  # a hash of the exam's rows, so that checks of an earlier exam with this name don't count
    exam: str | None = None

    def __post_init__(self) -> None:
        self.key = check_key(self.row["image"], self.edition, self.row["id"])

    def picture(self) -> Image:
        return picture(self.row)

    def card(self) -> Card:
        note = "Judge from this picture alone. Choose Unclear if you can't see it, or can't tell which thing is meant."
        return Card(self.row["text"], CHOICES, [note, self._purpose()], typing="Or type true, false or unclear")

    def _purpose(self) -> str:
        return f'This is a sample of the exam "{self.exam}". Your verdicts measure its label error.'

    def outcome(self, reply: DeskReply, own_round: Callable[[int], int]) -> Outcome:
        verdict, row = reply.choice.lower(), self.row
        if verdict not in VERDICTS:
            raise SceneprobeError(f"Answer {', '.join(VERDICTS)}.")
        details = {"edition": self.edition, "verdict": verdict, "label": row["label"], "category": row["category"]}
        check = Decision("check", self.key, details | {"exam": self.exam})
        # The summary does not say whether the verdict agrees with the label. It is shown at once, and that would give
        # away the labels of the quartet's other rows.
        summary = f'Judged {verdict}: "{row["text"]}"'
        return Outcome(
            [check, *(self._on_agreement(check) if agrees(check) else rejections_of(row, self.exam))], summary
        )

    def _on_agreement(self, check: Decision) -> list[Decision]:
        """Further decisions to store when the person agrees with the label."""
        return []


class Candidate(SampledStatement):
    """One row of one or more candidate quartets.

    Once all rows of a quartet have been agreed with, the phrases that decide its labels are confirmed.
    """

    def __init__(self, row: Row, quartets: list[list[Row]], workspace: Workspace) -> None:
        super().__init__(row, "candidates")
        self.quartets, self.workspace = quartets, workspace

    def _purpose(self) -> str:
        return "This is a candidate, in no exam yet. Agreeing with all of its quartet confirms the phrases behind it."

    @property
    def bundle(self) -> str:
        return f"quartet {self.row['group']}"

    def is_open(self, settled: Settled) -> bool:
        stands = (settled.rejected.isdisjoint(row["claim"] for row in quartet) for quartet in self.quartets)
        return super().is_open(settled) and any(stands)

    def _on_agreement(self, check: Decision) -> list[Decision]:
        decided = {each.key: each for each in [*standing(self.workspace), check]}
        confirmations: list[Decision] = []
        for quartet in self.quartets:
            checks = [decided.get(check_key(row["image"], self.edition, row["id"])) for row in quartet]
            if all(each and agrees(each) for each in checks):
                keys = {key for row in quartet for key in row["phrase_keys"]} - decided.keys()
                confirmations += (Decision("confirm", key, {"needs": [e.id for e in checks if e]}) for key in keys)
        return confirmations


def find_checks(exam: str, settled: Settled, workspace: Workspace) -> list[SampledStatement]:
    """The next rows of the exam's random sample, or the candidates if `exam` is ""."""
    return _sample(Exam(exam, workspace), settled) if exam else _candidates(settled, workspace)


def _sample(exam: Exam, settled: Settled) -> list[SampledStatement]:
    edition = edition_of(exam)
    rows = random_order(exam, AT_A_TIME + sum(edition in subject for subject in settled.subjects))
    return [SampledStatement(row, edition, exam.name) for row in rows]


def _candidates(settled: Settled, workspace: Workspace) -> list[SampledStatement]:
    # Only images with a file are searched. The others can't be checked, and would use up the search's limit.
    with open_graph(workspace) as graph:
        total = graph.image_count()
        pictured = set(graph.read("discovery/images_with_files", limit=total)["key"])
    if not pictured:
        return []
    images = pictured if len(pictured) < total else None
    rows = pl.DataFrame(generators.candidates(images=images, workspace=workspace))
    quartets: defaultdict[str, list[list[Row]]] = defaultdict(list)  # for each row's id, the quartets that have the row
    found: dict[str, tuple[int, str, SampledStatement]] = {}
    number = 0
    for _, group in rows.group_by("group", maintain_order=True):
        before, quartet = len(found), group.to_dicts()
        for row in quartet:
            quartets[row["id"]].append(quartet)
            item = Candidate(row, quartets[row["id"]], workspace)
            if before < AT_A_TIME and item.is_open(settled):
                found.setdefault(item.key, (number // QUARTETS_MIXED, short_hash(item.key), item))
        number += len(found) > before
    return [item for _, _, item in sorted(found.values(), key=lambda each: each[:2])]
