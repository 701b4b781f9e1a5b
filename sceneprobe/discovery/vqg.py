"""Trains IMVQG, the question generator, on questions that are made from the graph's phrases.

The phrase (bus, is, red) becomes the example "What color is the bus?" with the answer "red". The model itself is in
`models.imvqg`, whose `ask` and `evaluate` this module also exports.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import xxhash

from sceneprobe.arguments import listed
from sceneprobe.discovery.display import view_of
from sceneprobe.discovery.topics import TOPICS, template_words, with_article
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.image_graph import ImageGraph, StoredEntity, StoredPhrase, read_images
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import category_of_noun
from sceneprobe.models.imvqg.api import DEFAULT, ask, evaluate, saved_generator, train_on, vqa_examples
from sceneprobe.models.imvqg.examples import Example
from sceneprobe.models.imvqg.settings import settings_of
from sceneprobe.storage import shipped_toml
from sceneprobe.workspace import Workspace

__all__ = ["DEFAULT", "ask", "evaluate", "train"]

GRAPH_IMAGES = 2000  # how many of the graph's images give examples, by default
# The most examples of one answer category, on average for each image. Dozens of phrases are derived from an image's
# boxes, and would crowd out those that annotators wrote.
MOST_OF_A_CATEGORY = 1
# A topic with fewer phrases than this also gets examples without an answer. Otherwise the generator could never learn
# to ask about a topic on which the graph has nothing yet.
LEAST_OF_A_TOPIC = 200
_WORDINGS = shipped_toml(__package__, "wordings.toml")
_TOPIC_OF = {category: topic for topic in TOPICS.values() if not topic.predicate for category in topic.categories}
Choice = TypeVar("Choice")


def train(
    *,
    vqa: Sequence[str | Path] | str | Path = (),
    from_graph: bool | None = None,
    images: int = GRAPH_IMAGES,
    variant: str = DEFAULT,
    name: str | None = None,
    workspace: Workspace | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train a question generator, and return the number of its examples by category and split.

    It learns from the folders of VQA or Visual7W files in `vqa`, from the phrases of up to `images` images of the graph
    (the default without `vqa`), or from both. `settings` are fields of `models.imvqg.settings.Settings`.
    """
    workspace, folders = workspace or Workspace(), listed(vqa)
    chosen, generator = settings_of(variant, **settings), saved_generator(name or variant, workspace)
    examples = vqa_examples(folders)
    if from_graph or not folders:
        with open_graph(workspace) as graph:
            examples += graph_examples(graph, workspace, images)
    if not examples:
        raise SceneprobeError("No image of the graph has a file. Import with --images DIR, or train with --vqa DIR.")
    return train_on(generator, examples, chosen)


def graph_examples(graph: Graph, workspace: Workspace, most_images: int) -> list[Example]:
    images = list(read_images(graph, graph.read("discovery/images_with_files", limit=most_images)["key"]).values())
    maker = _ExampleMaker(graph.lexicon(), workspace)
    answered = [example for image in images for example in maker.answered(image)]
    examples = _at_most(answered, max(LEAST_OF_A_TOPIC, MOST_OF_A_CATEGORY * len(images)))
    phrases = Counter(
        each.category for image in images for each in _accepted_phrases(image) if each.table != "relations"
    )
    for topic in TOPICS:
        lacking = LEAST_OF_A_TOPIC - sum(phrases[category] for category in TOPICS[topic].categories)
        examples += _at_most((example for image in images for example in maker.unanswered(image, topic)), lacking)
    return examples


class _ExampleMaker:
    def __init__(self, lexicon: Lexicon, workspace: Workspace) -> None:
        self.lexicon = lexicon
        self.workspace = workspace

    def answered(self, image: ImageGraph) -> Iterator[Example]:
        """One example for each of the image's accepted phrases for which there is a template."""
        for phrase in _accepted_phrases(image):
            entity = image.entities[phrase.subject] if phrase.ends else None
            wordings, words = self._wordings(phrase, entity, image)
            if wordings:
                wording = _chosen(wordings, phrase.key)
                question, answer = (wording[part].format(**words) for part in ("question", "answer"))
                category = wording.get("category") or category_of_noun(self.lexicon.parse_noun(answer)[0], self.lexicon)
                yield self._example(image, entity if phrase.table == "attributes" else None, question, answer, category)

    def unanswered(self, image: ImageGraph, topic_name: str) -> Iterator[Example]:
        """The topic's question about the image, or about its largest suitable entity, with an empty answer."""
        topic = TOPICS[topic_name]
        suited = [each for each in image.entities_with("accepted", "pending") if topic.suits(each.name, self.lexicon)]
        if suited or not topic.kinds:
            entity = max(suited, key=lambda each: each.box[2] * each.box[3] if each.box else 0, default=None)
            question = _chosen(topic.questions, image.key).format(**template_words(entity, self.lexicon))
            yield self._example(image, entity, question, "", topic.asks)

    def _wordings(
        self, phrase: StoredPhrase, entity: StoredEntity | None, image: ImageGraph
    ) -> tuple[list[dict[str, str]], dict[str, str]]:
        """The templates that fit the phrase, and the words to fill them with."""
        if phrase.table == "relations":
            other = template_words(image.entities[phrase.object], self.lexicon)["noun"]
            words = template_words(entity, self.lexicon, other) | {"predicate": phrase.predicate}
            return _WORDINGS.get(self._kind_of_relation(phrase), []), words
        if phrase.predicate in ("contains", "counts"):
            noun = self.lexicon.noun(phrase.object)
            words = {
                "a_noun": with_article(noun.name, self.lexicon),
                "plural": noun.plural,
                "value": str(phrase.amount),
            }
            return _WORDINGS[phrase.predicate] if noun.number == "count" else [], words
        words = template_words(entity, self.lexicon, phrase.object)
        if topic := _TOPIC_OF.get(phrase.category or ""):
            return [{"question": text, "answer": "{value}", "category": topic.asks} for text in topic.questions], words
        return _WORDINGS["attribute"] if entity else [], words

    def _kind_of_relation(self, phrase: StoredPhrase) -> str:
        """The name of the relation's list in wordings.toml, or "" if no question should be made of it."""
        predicate = self.lexicon.predicate(phrase.predicate)
        if predicate.geometry == "left":
            return "left"
        if predicate.vague or phrase.origin == "derived":
            return ""
        return "action" if phrase.predicate.partition(" ")[0].endswith("ing") else predicate.kind

    def _example(
        self, image: ImageGraph, entity: StoredEntity | None, question: str, answer: str, category: str
    ) -> Example:
        things = tuple(sorted({each.name for each in image.entities_with("accepted")}))
        return Example(image.name, view_of(image, entity, self.workspace), question, answer, category, things)


def _accepted_phrases(image: ImageGraph) -> list[StoredPhrase]:
    return [
        phrase for table in ("attributes", "relations", "globals") for phrase in image.phrases_in(table, "accepted")
    ]


def _chosen(choices: Sequence[Choice], key: str) -> Choice:
    """One of the choices, picked by a hash of `key` so that it is the same on every run."""
    return choices[xxhash.xxh32_intdigest(key.encode()) % len(choices)]


def _at_most(examples: Iterable[Example], most: int) -> list[Example]:
    """Keep at most this many examples of each category, picked by a hash so that they are the same on every run."""
    taken: Counter[str] = Counter()
    kept = []
    for example in sorted(examples, key=lambda each: xxhash.xxh32_intdigest(f"{each.photo} {each.question}".encode())):
        taken[example.category] += 1
        if taken[example.category] <= most:
            kept.append(example)
    return kept
