"""The Python API of discovery: `discover` asks a model, `interview` asks a person, and `detect` only runs the detector.

`gaps`, `questions` and `answer` are the single steps, for programs that put the questions to people themselves.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import cast

import pandas as pd

from sceneprobe.arguments import Names
from sceneprobe.discovery.answers import CheckedAnswer, checked_answer, elements_for_answer, with_provenance
from sceneprobe.discovery.detections import DETECTOR, propose_entities
from sceneprobe.discovery.gaps import Gap, find_gaps
from sceneprobe.discovery.questions import Question, open_questions, questions_about_gaps
from sceneprobe.discovery.review.decide import apply_if_possible, decide, journal_act, one_command
from sceneprobe.discovery.review.desk.item import DeskReply
from sceneprobe.discovery.review.desk.questions import PersonsQuestion
from sceneprobe.discovery.review.listings import find_image
from sceneprobe.discovery.rounds import KEPT, Round, unanswered_gaps
from sceneprobe.discovery.topics import topics_named
from sceneprobe.discovery.typed_input import UnexpectedWord
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, conflicts, journal, standing
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.image_graph import Stored, StoredPhrase
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models import Scorer, load_scorer
from sceneprobe.models.imvqg.api import DEFAULT, saved_generator
from sceneprobe.models.imvqg.examples import Shown
from sceneprobe.models.loading import Model
from sceneprobe.models.notes import note
from sceneprobe.storage import replacing, sole_writer
from sceneprobe.workspace import Workspace

__all__ = ["Question", "Round", "answer", "detect", "discover", "gaps", "interview", "questions"]

ANSWERER = "Salesforce/blip-vqa-base"
LEAST_CONFIDENCE = 0.5  # By default, a model's answer must be at least as likely as all others together.
PERSON = "person"
SEE_CONFLICTS = "See: sceneprobe review list --conflicts"


def discover(
    model: Model = ANSWERER,
    *,
    limit: int = 100,
    topics: Names = (),
    confidence: float = LEAST_CONFIDENCE,
    generator: str | None = None,
    open: bool = False,
    detector: str | None = DETECTOR,
    workspace: Workspace | None = None,
) -> Round:
    """Run one round in which `model` answers up to `limit` questions about the graph's gaps.

    First the `detector` proposes entities for up to `limit` images that have none. Answers with at least this
    `confidence` become proposals. Questions come from templates, unless a trained question `generator` is named. In an
    `open` round, the generator also chooses what to ask.
    """
    workspace, scorer = workspace or Workspace(), load_scorer(model)
    round = _begin_round(limit, topics, generator, open, detector, workspace)
    skip = unanswered_gaps(scorer.identity["model"], workspace)
    asked, lexicon = _questions(limit, topics, generator, open, skip, workspace)
    ask_model(asked, scorer, lexicon, confidence, round)
    if round.unread and round.log.empty:
        raise SceneprobeError("None of the images can be read. If they were moved, run: sceneprobe graph relink")
    return round


def ask_model(asked: Sequence[Question], scorer: Scorer, lexicon: Lexicon, confidence: float, round: Round) -> None:
    """Ask the model each question, and add its answers to the `round`. Questions on one crop share its encoding."""
    by_view: defaultdict[Shown, list[Question]] = defaultdict(list)
    for question in asked:
        by_view[question.shown].append(question)
    try:
        for done, (shown, questions) in enumerate(by_view.items(), 1):
            try:
                image = shown.load()
            except UnreadableImage as error:
                round.unreadable(error)
                continue
            with scorer.on_one_image():
                for question in questions:
                    checked = checked_answer(scorer, image, question, lexicon, confidence)
                    _record_answer(checked, question, scorer.identity["model"], lexicon, round)
            round.save_if_due()
            if done % 25 == 0:
                note(f"Asked about {done:,} of {len(by_view):,} images and crops.")
    finally:
        round.save()


def _record_answer(checked: CheckedAnswer, question: Question, name: str, lexicon: Lexicon, round: Round) -> None:
    stated, doubt = ([], checked.doubt) if checked.doubt else _proposed(question.gap, checked.value or "", lexicon)
    confidence = checked.confidence
    proposals = with_provenance(stated, question.text, source=name, confidence=confidence)
    round.add(question.logged(name, checked.reply, doubt or KEPT) | {"confidence": confidence}, proposals)


def _proposed(gap: Gap, value: str, lexicon: Lexicon) -> tuple[list[Stored], str | None]:
    """The entities and phrases to propose for this answer, or an empty list and the reason for discarding it."""
    try:
        stated = elements_for_answer(gap, value, lexicon)
    except SceneprobeError:
        return [], "several things could be meant"
    phrase = cast(StoredPhrase, stated[-1])
    if any(each.key in gap.image.contents for each in stated):
        return [], "already decided"
    known = (each for each in gap.image.phrases_in(phrase.table, "accepted") if each.subject == phrase.subject)
    if any(each.predicate == phrase.predicate and lexicon.excludes(each.object, value) for each in known):
        return [], "contradicts an annotation"
    return stated, None


def gaps(limit: int = 50, topics: Names = (), *, workspace: Workspace | None = None) -> pd.DataFrame:
    """What the next round would ask about, the most worth asking first."""
    with open_graph(workspace) as graph:
        found = find_gaps(graph, topics_named(topics), limit)
    rows = [(topic.name, image.key, each and each.key, each and each.name) for topic, image, each in found]
    return pd.DataFrame(rows, columns=["topic", "image", "entity", "name"])


def questions(
    limit: int = 20,
    topics: Names = (),
    *,
    generator: str | None = None,
    workspace: Workspace | None = None,
) -> list[Question]:
    """The best `limit` questions to put to a person. They come from templates, unless a `generator` is named."""
    workspace = workspace or Workspace()
    sync_decisions(workspace)
    return questions_about_gaps(limit, topics, generator, _answered(workspace), workspace)[0]


def answer(question: Question, reply: str, *, workspace: Workspace | None = None) -> list[Decision]:
    """Store a person's reply to one of the `questions`, and return the decisions that it makes.

    The reply needs no confirming. A doubtful one, such as "not sure", is ignored.
    """
    workspace = workspace or Workspace()
    item = _refreshed(question, workspace)
    return decide(item.outcome(DeskReply(text=reply, sure=True), lambda _: question.round).decisions, workspace)


def _refreshed(question: Question, workspace: Workspace) -> PersonsQuestion:
    """The question as a desk item, with its image read again, since earlier answers may have changed the image."""
    topic, image, entity = question.gap
    with open_graph(workspace) as graph:
        image, lexicon = find_image(graph, image.key), graph.lexicon()
    if entity and entity.key not in image.entities:
        raise SceneprobeError(f"{entity.key} has left the graph since the question was asked.")
    gap = Gap(topic, image, entity and image.entities[entity.key])
    return PersonsQuestion(question._replace(gap=gap), lexicon, workspace)


@one_command()
def interview(
    prompt: Callable[[str, str], str | None],
    *,
    limit: int = 100,
    topics: Names = (),
    generator: str | None = None,
    open: bool = False,
    detector: str | None = DETECTOR,
    workspace: Workspace | None = None,
) -> Round:
    """Run one round in which a person answers. The other arguments are those of `discover`.

    `prompt` is called with each question and the path of a picture of its subject. It returns the reply, or None to
    stop.
    """
    workspace = workspace or Workspace()
    round = _begin_round(limit, topics, generator, open, detector, workspace)
    skip = _answered(workspace) + unanswered_gaps(PERSON, workspace)
    seen = {each.id for each in journal(workspace)}
    asked = _questions(limit, topics, generator, open, skip, workspace)[0]
    with _own_picture(workspace) as picture:
        for question in asked:
            try:
                with replacing(picture) as draft:
                    question.shown.load().save(draft, "JPEG")
            except UnreadableImage as error:
                round.unreadable(error)
                continue
            answered = _ask_person(question, partial(prompt, question.text, str(picture)), seen, round)
            if answered is None:
                break
            round.add(question.logged(PERSON, *answered))
            round.save()
    return round


@contextmanager
def _own_picture(workspace: Workspace) -> Iterator[Path]:
    """Reserve the file into which each question's picture is written.

    Each interview that runs in the workspace gets its own, or two people would answer about each other's pictures.
    """
    with ExitStack() as held:
        for number in count(1):
            picture = workspace.folder / "rounds" / ("question.jpg" if number == 1 else f"question-{number}.jpg")
            with suppress(SceneprobeError):
                held.enter_context(sole_writer(picture))
                break
        held.callback(picture.unlink, missing_ok=True)
        yield picture


def _ask_person(
    question: Question, prompt: Callable[[], str | None], seen: set[str], round: Round
) -> tuple[str, str] | None:
    """Ask one question and store the answer. Returns the reply and its outcome for the log, or None to stop.

    An unknown word may be a typing error, so it is accepted only when it is typed a second time. `seen` are the ids of
    the decisions that existed when the interview began; see `journal_act`.
    """
    workspace, queried = round.workspace, None
    while (reply := prompt()) is not None:
        if not reply.strip():
            return reply, "skipped"
        round.claim_number()
        try:
            item = _refreshed(question, workspace)
            decisions, summary = item.outcome(DeskReply(text=reply, sure=reply == queried), lambda _: round.number)
        except UnexpectedWord as error:
            guess = f' Did you mean "{error.suggestions[0]}"?' if error.suggestions else ""
            note(f"{error}{guess} To keep your answer, type it again.")
            queried = reply
            continue
        except SceneprobeError as error:
            note(str(error))
            return reply, "not understood"
        act = journal_act(decisions, workspace, seen, sitting=f"round {round.number}")
        apply_if_possible(workspace)
        is_contested = any(each.second[0] in act for each in conflicts(workspace))
        note(f"Someone else has answered otherwise. {workspace.advice(SEE_CONFLICTS)}" if is_contested else summary)
        return reply, KEPT if decisions else "skipped"
    return None


def _answered(workspace: Workspace) -> list[str]:
    """The keys of the gaps that people have answered.

    They are skipped explicitly, since an answer that the lexicon doesn't know has no category, and so leaves its gap
    open.
    """
    return [each.details["gap"] for each in standing(workspace) if "gap" in each.details]


def _begin_round(
    limit: int, topics: Names, generator: str | None, open: bool, detector: str | None, workspace: Workspace
) -> Round:
    """Start a round and run the detector. The arguments are checked first, since the detector can take minutes."""
    topics_named(topics)
    if open and topics:
        raise SceneprobeError("In an open round the generator chooses the topics. Drop --topic or --open.")
    if open or generator:
        saved_generator(generator or DEFAULT, workspace).model()
    sync_decisions(workspace)
    round = Round(workspace)
    if detector:
        propose_entities(round, detector, limit)
    return round


def _questions(
    limit: int, topics: Names, generator: str | None, open: bool, skip: list[str], workspace: Workspace
) -> tuple[list[Question], Lexicon]:
    if open:
        return open_questions(limit, generator or DEFAULT, skip, workspace)
    return questions_about_gaps(limit, topics, generator, skip, workspace)


def detect(limit: int = 100, *, detector: str = DETECTOR, workspace: Workspace | None = None) -> Round:
    """Run a round without questions: the detector proposes entities for up to `limit` images that have none."""
    return _begin_round(limit, (), None, False, detector, workspace or Workspace())
