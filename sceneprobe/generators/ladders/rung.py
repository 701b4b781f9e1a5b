"""A rung: one quartet at one level of a ladder."""

from collections.abc import Sequence
from typing import NamedTuple

from sceneprobe.exams.edits import Edit
from sceneprobe.generators.claims.claim import Claim
from sceneprobe.generators.pairing.quartet import Quartet, quartet_of
from sceneprobe.generators.reliability.scene_view import SceneView


class EditedView(SceneView):
    """A view that has edits other than paint. Its subclasses say what the edits show, for claims to judge."""

    edits: tuple[Edit, ...]


class Rung(NamedTuple):
    level: int
    quartet: Quartet
    edits: tuple[tuple[Edit, ...], ...]  # for each of the quartet's sides
    masks: tuple[str, ...] = ()  # the keys of the masks that the edits use, which people may reject


def judged_rung(level: int, claims: Sequence[Claim], views: Sequence[EditedView]) -> Rung | None:
    """The rung, if the first claim is true of the first view only, and the second claim, if any, of the second only."""
    verdicts = [[claim.judge(view) for claim in claims] for view in views]
    for side, own in enumerate(verdicts):
        if any(verdict.holds is not (place == side) or verdict.candidate for place, verdict in enumerate(own)):
            return None
    quartet = quartet_of(claims, list(zip(views, verdicts, strict=True)))
    return Rung(level, quartet, tuple(view.edits for view in views))
