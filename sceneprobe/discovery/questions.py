"""Puts gaps into words, from templates or with IMVQG, the trained question generator (docs/imvqg.md).

In an *open* round it goes the other way: IMVQG asks what it likes about an image, and the gap is worked out from the
question.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sceneprobe.arguments import Names
from sceneprobe.discovery.display import view_of
from sceneprobe.discovery.gaps import Gap, find_gaps
from sceneprobe.discovery.rounds import next_round
from sceneprobe.discovery.topics import Topic, template_words, topic_of, topics_named
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import ImageGraph, StoredPhrase, read_images
from sceneprobe.language.answers import noun_spans, words_of
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import as_question
from sceneprobe.models.imvqg.api import saved_generator
from sceneprobe.models.imvqg.examples import Shown
from sceneprobe.workspace import Workspace

DRAWS = 8  # how many questions are sampled from the generator for one gap
OPEN_DRAWS = 32  # how many questions are sampled for one image in an open round
IMAGES_AT_A_TIME = 64
MOST_IMAGES_A_QUESTION = 10  # an open round gives up after this many images for each question wanted
# How a question got its words, as the round's log records it.
GENERATED, NOUN_REPLACED, TEMPLATE, OPEN = "generated", "generated, with its noun replaced", "template", "open"


class Question(NamedTuple):
    """A gap put into words. `shown` is the image or crop that goes with it."""

    gap: Gap
    shown: Shown
    text: str
    wording: str  # GENERATED, NOUN_REPLACED, TEMPLATE or OPEN
    round: int

    def logged(self, answerer: str, answer: str, outcome: str) -> dict[str, Any]:
        """The question's line in the round's log."""
        asked = {"gap": self.gap.key, "topic": self.gap.topic.name, "question": self.text, "wording": self.wording}
        return asked | {"answerer": answerer, "answer": answer, "outcome": outcome}


def questions_about_gaps(
    limit: int, topics: Names, generator: str | None, skip: list[str], workspace: Workspace
) -> tuple[list[Question], Lexicon]:
    """Questions about the best `limit` gaps, and the graph's lexicon. `skip` has the keys of gaps to leave out."""
    with open_graph(workspace) as graph:
        with graph.ignoring_edits():
            lexicon, number = graph.lexicon(), next_round(graph, workspace)
        gaps = find_gaps(graph, topics_named(topics), limit, skip)
    views = [view_of(gap.image, gap.entity, workspace) for gap in gaps]
    drawn: list[list[str]] = [[] for _ in gaps]
    if generator and gaps:
        drawn = saved_generator(generator, workspace).candidates(views, [gap.topic.asks for gap in gaps], DRAWS)
    questions = zip(gaps, views, drawn, strict=True)
    return [Question(gap, view, *word_question(gap, texts, lexicon), number) for gap, view, texts in questions], lexicon


def word_question(gap: Gap, candidates: Sequence[str], lexicon: Lexicon) -> tuple[str, str]:
    """Choose the text of the question about a gap, and say how it got its words.

    It is the first of the generator's `candidates` that asks exactly the gap's topic about the gap's entity. Failing
    that, the first that does so with its noun replaced, and failing that, the topic's template.
    """
    words, wanted = template_words(gap.entity, lexicon), (gap.topic, gap.entity and gap.entity.name)
    for wording, questions in (
        (GENERATED, candidates),
        (NOUN_REPLACED, _with_noun_replaced(candidates, words, lexicon)),
    ):
        if question := next((each for each in questions if topic_of(each, lexicon) == wanted), None):
            return as_question(words_of(question)), wording
    return gap.topic.questions[0].format(**words), TEMPLATE


def _with_noun_replaced(questions: Iterable[str], words: dict[str, str], lexicon: Lexicon) -> Iterator[str]:
    """The questions that have exactly one noun, with the entity's name in its place.

    The generator's image encoder often takes one thing for another, or has no word for it, while the graph knows its
    name.
    """
    for question in map(words_of, questions):
        if "noun" in words and len(spans := noun_spans(question, lexicon)) == 1:
            span = spans[0][1]
            before = question[: span.start]
            if before[-2:] in (["is", "the"], ["are", "the"]):
                before[-2] = words["is"]
            yield " ".join([*before, words["noun"], *question[span.stop :]])


def open_questions(limit: int, generator: str, skip: list[str], workspace: Workspace) -> tuple[list[Question], Lexicon]:
    """The questions of an open round, at most one for each image, and the graph's lexicon.

    As in the IMVQG paper, the generator picks an answer category for the image and asks in its own words. A question is
    kept only if its answer could be stored as a new phrase.
    """
    saved = saved_generator(generator, workspace)
    with open_graph(workspace) as graph:
        lexicon, number = graph.lexicon(), next_round(graph, workspace)
        keys = graph.read("discovery/images_with_files", limit=graph.image_count())["key"]
    # The round's number is the seed, so that each round looks at other images.
    keys, skipped = keys.sample(min(len(keys), MOST_IMAGES_A_QUESTION * limit), shuffle=True, seed=number), set(skip)
    found: list[Question] = []
    for part in keys.to_frame().iter_slices(IMAGES_AT_A_TIME):
        with open_graph(workspace) as graph:
            images = list(read_images(graph, part["key"]).values())
        views = [view_of(image, None, workspace) for image in images]
        for image, texts in zip(images, saved.candidates(views, None, OPEN_DRAWS), strict=True):
            asked = ((_gap_asked(text, image, lexicon), text) for text in texts)
            for gap, text in islice(((gap, text) for gap, text in asked if gap and gap.key not in skipped), 1):
                # The entity's crop is shown. On the whole image, the answer might be about another thing of the same
                # name that nobody has marked.
                found.append(Question(gap, view_of(image, gap.entity, workspace), text, OPEN, number))
        if len(found) >= limit:
            break
    return found[:limit], lexicon


def _gap_asked(question: str, image: ImageGraph, lexicon: Lexicon) -> Gap | None:
    """The gap that a generated question asks about.

    None if the question is not understood, if it does not pick out exactly one entity (or the whole image), or if the
    graph has the answer.
    """
    if not (asked := topic_of(question, lexicon)):
        return None
    topic, noun = asked
    entities = [
        each for each in image.entities_with("accepted", "pending") if noun and lexicon.could_be_same(each.name, noun)
    ]
    if noun and not (len(entities) == 1 and noun in (entities[0].name, *lexicon.hypernyms(entities[0].name))):
        return None
    if topic.within and not any(each.object == topic.within for each in image.phrases_in("globals", "accepted")):
        return None
    subject = entities[0].key if entities else image.key
    known = (each for each in image.phrases.values() if each.status in ("accepted", "pending"))
    if not topic.open and any(each.subject == subject and _answers(each, topic) for each in known):
        return None
    return Gap(topic, image, entities[0] if entities else None)


def _answers(phrase: StoredPhrase, topic: Topic) -> bool:
    if topic.predicate or phrase.table == "relations":
        return phrase.predicate == topic.predicate
    return phrase.category in topic.categories
