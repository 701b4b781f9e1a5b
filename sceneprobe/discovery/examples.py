"""Questions for IMVQG to learn from, made out of the graph's own phrases."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

import xxhash

from sceneprobe.discovery.image_files import ImageFiles
from sceneprobe.discovery.topics import TOPICS, blanks, with_article
from sceneprobe.graphdb.elements import Element, ImageGraph, read_images
from sceneprobe.graphdb.graph import Graph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.imvqg.answers import category_of_noun
from sceneprobe.models.imvqg.examples import Example
from sceneprobe.shipped import shipped_toml
from sceneprobe.workspace import Workspace

# For each image, on average. Boxes give phrases by the dozen, which would crowd out the annotators' own.
MOST_OF_A_CATEGORY = 1
# A topic with fewer phrases than this is taught by unanswered questions too, or the loop could never ask its first.
LEAST_OF_A_TOPIC = 200

_WORDINGS = shipped_toml(__package__, "wordings.toml")
_TOPIC_OF = {category: topic for topic in TOPICS.values() if not topic.predicate for category in topic.categories}
Choice = TypeVar("Choice")


def graph_examples(graph: Graph, workspace: Workspace, most_images: int) -> list[Example]:
    images = list(read_images(graph, graph.read("discovery/pictured", limit=most_images)["key"]).values())
    maker = _Maker(graph.lexicon(), ImageFiles(graph, workspace))
    answered = [example for image in images for example in maker.answered(image)]
    examples = _at_most(answered, max(LEAST_OF_A_TOPIC, MOST_OF_A_CATEGORY * len(images)))
    phrases = Counter(each.category for image in images for each in _facts(image) if each.table != "relations")
    for topic in TOPICS:
        lacking = LEAST_OF_A_TOPIC - sum(phrases[category] for category in TOPICS[topic].categories)
        examples += _at_most((example for image in images for example in maker.unanswered(image, topic)), lacking)
    return examples


class _Maker:
    def __init__(self, lexicon: Lexicon, files: ImageFiles) -> None:
        self.lexicon = lexicon
        self.files = files

    def answered(self, image: ImageGraph) -> Iterator[Example]:
        for phrase in _facts(image):
            entity = image.elements[phrase.subject] if phrase.ends else None
            wordings, words = self._wordings(phrase, entity, image)
            if wordings:
                wording = _chosen(wordings, phrase.key)
                question, answer = (wording[part].format(**words) for part in ("question", "answer"))
                category = wording.get("category") or category_of_noun(self.lexicon.parse_noun(answer)[0], self.lexicon)
                yield self._example(image, entity if phrase.table == "attributes" else None, question, answer, category)

    def unanswered(self, image: ImageGraph, topic_name: str) -> Iterator[Example]:
        topic = TOPICS[topic_name]
        suited = [
            each for each in image.of("entities", "accepted", "pending") if topic.suits(each.object, self.lexicon)
        ]
        if suited or not topic.kinds:
            entity = max(suited, key=lambda each: each.box[2] * each.box[3] if each.box else 0, default=None)
            question = _chosen(topic.questions, image.key).format(**blanks(entity, self.lexicon))
            yield self._example(image, entity, question, "", topic.asks)

    def _wordings(
        self, phrase: Element, entity: Element | None, image: ImageGraph
    ) -> tuple[list[dict[str, str]], dict[str, str]]:
        if phrase.table == "relations":
            other = blanks(image.elements[phrase.object], self.lexicon)["noun"]
            words = blanks(entity, self.lexicon, other) | {"predicate": phrase.predicate}
            return _WORDINGS.get(self._kind_of_relation(phrase), []), words
        if phrase.predicate in ("contains", "counts"):
            noun = self.lexicon.noun(phrase.object)
            words = {
                "a_noun": with_article(noun.name, self.lexicon),
                "plural": noun.plural,
                "value": str(phrase.amount),
            }
            return _WORDINGS[phrase.predicate] if noun.number == "count" else [], words
        words = blanks(entity, self.lexicon, phrase.object)
        if topic := _TOPIC_OF.get(phrase.category or ""):
            return [{"question": text, "answer": "{value}", "category": topic.asks} for text in topic.questions], words
        return _WORDINGS["attribute"] if entity else [], words

    def _kind_of_relation(self, phrase: Element) -> str:
        predicate = self.lexicon.predicate(phrase.predicate)
        if predicate.geometry == "left":
            return "left"
        if predicate.vague or phrase.origin == "derived":
            return ""
        return "action" if phrase.predicate.partition(" ")[0].endswith("ing") else predicate.kind

    def _example(self, image: ImageGraph, entity: Element | None, question: str, answer: str, category: str) -> Example:
        things = tuple(sorted({each.object for each in image.of("entities", "accepted")}))
        return Example(image.name, self.files.shown(image, entity), question, answer, category, things)


def _facts(image: ImageGraph) -> list[Element]:
    return [phrase for table in ("attributes", "relations", "globals") for phrase in image.of(table, "accepted")]


def _chosen(choices: Sequence[Choice], key: str) -> Choice:
    return choices[xxhash.xxh32_intdigest(key.encode()) % len(choices)]


def _at_most(examples: Iterable[Example], most: int) -> list[Example]:
    """Of each category, in an order that looks random and is always the same."""
    taken: Counter[str] = Counter()
    kept = []
    for example in sorted(examples, key=lambda each: xxhash.xxh32_intdigest(f"{each.photo} {each.question}".encode())):
        taken[example.category] += 1
        if taken[example.category] <= most:
            kept.append(example)
    return kept
