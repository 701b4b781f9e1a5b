"""What a person can reject when a statement's label is wrong, and how many quartets each choice removes."""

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
    words: str  # of the phrase, as the row's view shows it
    decisions: list[Decision]


def possible_rejections(exam: str, row: Row, workspace: Workspace) -> list[Rejection]:
    """First the phrase that decides the label. For a statement of several phrases, then each of the others."""
    phrases = row["phrases"] or []
    deciding = rejections_of_rows(exam, [row["id"]], workspace)
    if len(phrases) < 2 or not row["phrase_keys"]:
        return [Rejection(row["text"], deciding)]
    with open_graph(workspace) as graph:
        image, lexicon = read_images(graph, [row["image"]]).get(row["image"]), graph.lexicon()
    found = [Rejection(" ".join(phrases[0]), deciding)]
    # The first key is that of the deciding phrase, unless paint decides.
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
    """By exam, the quartets that rest on what these decisions reject, and on nothing else that is rejected."""
    keys = {each.key for each in decisions if each.kind == "reject"}
    others, lost = rejected_keys(workspace) - keys, {}
    for name in exam_names(workspace):
        with suppress(SceneprobeError):  # A damaged exam has no report to lose them from.
            exam = Exam(name, workspace)
            if groups := groups_resting_on(keys, exam):
                lost[name] = len(groups - groups_resting_on(others, exam))
    return {name: count for name, count in lost.items() if count}


def loss_in_words(lost: dict[str, int]) -> str:
    """Such as "19 quartets: 4 in hops, 15 in exam"."""
    total = sum(lost.values())
    quartets = f"{total:,} {'quartet' if total == 1 else 'quartets'}"
    if len(lost) < 2:
        return quartets + "".join(f' of "{name}"' for name in lost)
    return (
        f"{quartets} in {len(lost)} exams (" + ", ".join(f'{count:,} of "{name}"' for name, count in lost.items()) + ")"
    )
