"""The desk's Questions queue, in which a person answers a question about a gap in the graph."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations

from PIL.Image import Image

from sceneprobe.discovery.answers import elements_for_answer, with_provenance
from sceneprobe.discovery.display import view_of
from sceneprobe.discovery.gaps import Gap
from sceneprobe.discovery.questions import Question, questions_about_gaps, word_question
from sceneprobe.discovery.review.decide import decisions_on
from sceneprobe.discovery.review.desk.item import Card, Choice, DeskReply, Item, Mark, Outcome, Settled
from sceneprobe.discovery.review.desk.proposals import summary_of
from sceneprobe.discovery.rounds import next_round
from sceneprobe.discovery.topics import TOPICS
from sceneprobe.discovery.typed_input import persons_values
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.tables import image_keys_in
from sceneprobe.workspace import Workspace

AT_A_TIME = 60  # the most questions that one search returns
KEYS = "1234567890-="  # the keyboard shortcuts for a topic's usual answers


@dataclass
class PersonsQuestion(Item):
    question: Question
    lexicon: Lexicon
    workspace: Workspace

    def __post_init__(self) -> None:
        self.topic, self.image, self.entity = self.question.gap
        self.key = self.question.gap.key
        is_detection = self.entity and self.entity.status == "pending"
        name = self.entity and self.entity.name
        self.caveat = f"The {name} is only a detection. The answer counts once that is confirmed." * bool(is_detection)

    def is_open(self, settled: Settled) -> bool:
        return super().is_open(settled) and not (self.entity and self.entity.key in settled.rejected)

    def picture(self) -> Image:
        return view_of(self.image, None, self.workspace).load()

    def card(self) -> Card:
        choices = [Choice(key, value) for key, value in zip(KEYS, self.topic.alternatives, strict=False)]
        marks, notes = [Mark.of(self.entity)] if self.entity else [], [self.caveat] if self.caveat else []
        return Card(self.question.text, choices, notes, marks, self.image.size, "Or type another answer")

    def outcome(self, reply: DeskReply, own_round: Callable[[int], int]) -> Outcome:
        text, lexicon = reply.choice or reply.text, self.lexicon
        values = persons_values(text, self.topic, self.entity, lexicon, reply.sure)
        if not values:
            return Outcome([], f'Skipped, since "{text}" is no answer. Nothing was stored.')
        if self.entity is None and any(lexicon.excludes(*pair) for pair in combinations(values, 2)):
            raise SceneprobeError(f"One image can't be {' and '.join(values)}. Give one answer.")
        stated = [each for value in values for each in elements_for_answer(self.question.gap, value, lexicon)]
        stated = with_provenance(stated, self.question.text, round=own_round(self.question.round), confidence=1.0)
        decisions = decisions_on("answer", stated, self.image)
        summary = f"{summary_of(decisions, self.image, lexicon)} {self.caveat}".strip()
        return Outcome([replace(each, details=each.details | {"gap": self.key}) for each in decisions], summary)


def find_questions(topic: str, settled: Settled, workspace: Workspace) -> list[PersonsQuestion]:
    """The next questions on one topic, or on all topics if `topic` is ""."""
    sync_decisions(workspace)
    questions, lexicon = questions_about_gaps(AT_A_TIME, topic or (), None, list(settled.subjects), workspace)
    return [PersonsQuestion(question, lexicon, workspace) for question in questions]


def find_question(key: str, workspace: Workspace) -> list[PersonsQuestion]:
    """A list with the question about the gap that has this key, or an empty one if its image or entity is gone."""
    topic, _, subject = key.partition(" ")
    with open_graph(workspace) as graph:
        images, lexicon = read_images(graph, image_keys_in(subject)).values(), graph.lexicon()
        number = next_round(graph, workspace)
    for image in images:
        if subject == image.key or subject in image.entities:
            gap = Gap(TOPICS[topic], image, image.entities.get(subject))
            question = Question(gap, view_of(image, gap.entity, workspace), *word_question(gap, (), lexicon), number)
            return [PersonsQuestion(question, lexicon, workspace)]
    return []
