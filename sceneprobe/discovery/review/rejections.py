"""The choices behind the dashboard's "Reject label" button, and how many quartets each would remove.

A long statement has several phrases, and the person says which of them is wrong.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sceneprobe.analysis.display.pictures import Row
from sceneprobe.discovery.display import described
from sceneprobe.discovery.review.decide import decision_on
from sceneprobe.discovery.review.labels import rejections_of_rows
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, groups_resting_on, rejected_keys
from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.generators.scene_graph import REPAINTED, SIDEWAYS
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.workspace import Workspace

_MIRRORED = dict(zip(SIDEWAYS, reversed(SIDEWAYS), strict=True))


class Rejection(NamedTuple):
    """One choice: a phrase, and the decisions that would reject it."""

    words: str  # the phrase in words; left and right are swapped if the row's view is mirrored
    decisions: list[Decision]


def possible_rejections(exam: str, row: Row, workspace: Workspace) -> list[Rejection]:
    """One `Rejection` for each phrase of the row's statement. The first is for the phrase that decides its label."""
    phrases = row["phrases"] or []
    deciding = rejections_of_rows(exam, [row["id"]], workspace)
    if len(phrases) < 2 or not row["phrase_keys"]:
        return [Rejection(row["text"], deciding)]
    with open_graph(workspace) as graph:
        image, lexicon = read_images(graph, [row["image"]]).get(row["image"]), graph.lexicon()
    found = [Rejection(" ".join(phrases[0]), deciding)]
    # The first key is the deciding phrase's, and is skipped. A repainted color has no key, so then none is skipped.
    for key in row["phrase_keys"][row["origin"] != REPAINTED :]:
        if image and (phrase := image.phrases.get(key)):
            is_mirrored = row["view"] and row["view"]["mirror"] and phrase.predicate in _MIRRORED
            shown = phrase._replace(predicate=_MIRRORED[phrase.predicate]) if is_mirrored else phrase
            decision = decision_on("reject", phrase)
            summary = {"summary": f"Rejected: {described(phrase, image, lexicon)}."}
            found.append(
                Rejection(described(shown, image, lexicon), [replace(decision, details=decision.details | summary)])
            )
    return found


def quartets_lost(decisions: Sequence[Decision], workspace: Workspace) -> dict[str, int]:
    """For each exam, how many quartets these decisions remove from reports that no other rejection has removed."""
    keys = {each.key for each in decisions if each.kind == "reject"}
    others, lost = rejected_keys(workspace) - keys, {}
    for name in exam_names(workspace):
        with suppress(SceneprobeError):  # A damaged exam has no report to lose them from.
            exam = Exam(name, workspace)
            if groups := groups_resting_on(keys, exam):
                lost[name] = len(groups - groups_resting_on(others, exam))
    return {name: count for name, count in lost.items() if count}


def loss_in_words(lost: dict[str, int]) -> str:
    """The result of `quartets_lost` in words, such as '19 quartets in 2 exams (4 of "hops", 15 of "exam")'."""
    total = sum(lost.values())
    quartets = f"{total:,} {'quartet' if total == 1 else 'quartets'}"
    if len(lost) < 2:
        return quartets + "".join(f' of "{name}"' for name in lost)
    return (
        f"{quartets} in {len(lost)} exams (" + ", ".join(f'{count:,} of "{name}"' for name, count in lost.items()) + ")"
    )
