"""A round in which a person answers."""

from collections.abc import Callable
from dataclasses import replace

from sceneprobe.arguments import Names
from sceneprobe.discovery import vqg
from sceneprobe.discovery.asking import begin_round, worded_gaps
from sceneprobe.discovery.deciding import decide, decisions_on
from sceneprobe.discovery.detecting import DETECTOR
from sceneprobe.discovery.proposals import find_image
from sceneprobe.discovery.replies import persons_values, stating
from sceneprobe.discovery.rounds import KEPT, Round, asked_in_vain
from sceneprobe.discovery.topics import topics_named
from sceneprobe.discovery.wording import Question
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, standing
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.decisions import sync_decisions
from sceneprobe.models.notes import note
from sceneprobe.storage import replacing
from sceneprobe.workspace import Workspace

PERSON = "person"


def questions(
    limit: int = 20,
    topics: Names = (),
    *,
    generator: str | None = vqg.DEFAULT,
    workspace: Workspace | None = None,
) -> list[Question]:
    """Questions for a person. They are templates unless the `generator` is trained already."""
    workspace = workspace or Workspace()
    sync_decisions(workspace)
    return worded_gaps(limit, topics, generator, _answered(workspace), workspace, train=False)[0]


def answer(question: Question, reply: str, *, workspace: Workspace | None = None) -> list[Decision]:
    """A person's answer, which needs no confirming. A doubtful one, such as "not sure", changes nothing."""
    workspace, (topic, image, entity) = workspace or Workspace(), question.gap
    with open_graph(workspace) as graph:
        image, lexicon = find_image(graph, image.key), graph.lexicon()
    if entity and entity.key not in image.elements:
        raise SceneprobeError(f"{entity.key} has left the graph since the question was asked.")
    values = persons_values(reply, topic, entity, lexicon)
    stated = [each for value in values for each in stating(value, topic.predicate, entity, image, lexicon)]
    stated = [each._replace(question=question.text, round=question.round, confidence=1.0) for each in stated]
    decisions = decisions_on("answer", stated, image)
    return decide([replace(each, details=each.details | {"gap": question.gap.key}) for each in decisions], workspace)


def interview(
    prompt: Callable[[str, str], str | None],
    *,
    limit: int = 100,
    topics: Names = (),
    generator: str | None = vqg.DEFAULT,
    detector: str | None = DETECTOR,
    workspace: Workspace | None = None,
) -> Round:
    """`prompt` is given a question and the file that shows its subject. It returns the reply, or None to stop."""
    workspace = workspace or Workspace()
    topics_named(topics)
    round = begin_round(limit, detector, workspace)
    skip = _answered(workspace) + asked_in_vain(PERSON, workspace)
    picture = workspace.folder / "rounds" / "question.jpg"
    for question in worded_gaps(limit, topics, generator, skip, workspace, train=True)[0]:
        try:
            with replacing(picture) as draft:
                question.shown.load().save(draft, "JPEG")
        except UnreadableImage as error:
            round.unreadable(error)
            continue
        if (reply := prompt(question.text, str(picture))) is None:
            break
        round.claim_number()
        round.add(question.logged(PERSON, reply, _taken(question._replace(round=round.number), reply, workspace)))
        round.save()
    picture.unlink(missing_ok=True)
    return round


def _taken(question: Question, reply: str, workspace: Workspace) -> str:
    """One slip of the keyboard should not end the round."""
    try:
        return KEPT if reply.strip() and answer(question, reply, workspace=workspace) else "skipped"
    except SceneprobeError as error:
        note(str(error))
        return "not understood"


def _answered(workspace: Workspace) -> list[str]:
    """An answer that the lexicon does not know leaves its gap open, and must not be asked for again."""
    return [each.details["gap"] for each in standing(workspace) if "gap" in each.details]
