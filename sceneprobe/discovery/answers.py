"""Turns an answer such as "red" into the phrase that it states, and checks how sure a model is of its answer."""

import math
import re
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PIL.Image import Image
from scipy.special import softmax

from sceneprobe.discovery.gaps import Gap
from sceneprobe.discovery.questions import Question
from sceneprobe.discovery.topics import Topic, template_words
from sceneprobe.discovery.typed_input import typed_noun, typed_value
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.image_graph import ImageGraph, Stored, StoredEntity, StoredPhrase
from sceneprobe.language.answers import is_doubtful, plain_answer, things_in, values_in
from sceneprobe.language.labels import label_global
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models import Scorer

_NEW_WORD = re.compile(r"[a-z][a-z-]{2,30}( [a-z-]{2,30})?")


def topic_values(reply: str, topic: Topic, entity: StoredEntity | None, lexicon: Lexicon) -> list[str]:
    """The values in a reply that answer the topic: ["red", "white"] for "The bus is red and white."

    A doubtful reply, such as "not sure", has none.
    """
    if topic.predicate and entity:
        return things_in(reply, entity.name, lexicon)
    return values_in(reply, topic.categories, entity and entity.name, lexicon)


def elements_stating(
    value: str, predicate: str, entity: StoredEntity | None, image: ImageGraph, lexicon: Lexicon, asked_for: str = ""
) -> list[Stored]:
    """A list that ends with the phrase that says `value` of the `entity`, or of the whole image if that is None.

    With a `predicate`, the phrase is a relation and `value` is a noun. If the image has no such thing yet, a new entity
    without a box comes first in the list. A value that the lexicon lacks gets the category that was `asked_for`.
    """
    if entity is None:
        if label_global(lexicon, "is", value) is None:
            raise SceneprobeError(f'"{value}" is no scene, room, season or weather. Add it to the lexicon first.')
        return [StoredPhrase("globals", image.key, image.key, "is", value, "answered")]
    if not predicate:
        category = lexicon.value(value).category if lexicon.value(value).known else asked_for
        verb = "made of" if category == "material" else "is"
        return [StoredPhrase("attributes", image.key, entity.key, verb, value, "answered", category=category or None)]
    marked = [each for each in namesakes(image, value, lexicon, "accepted", "pending") if each.key != entity.key]
    if len(marked) > 1:
        raise SceneprobeError(f'{image.key} has {len(marked)} things that "{value}" could mean.')
    thing = marked[0] if marked else new_entity(image, value, None, "answered")
    relation = StoredPhrase("relations", image.key, entity.key, predicate, thing.key, "answered")
    return [relation] if marked else [thing, relation]


def elements_for_answer(gap: Gap, value: str, lexicon: Lexicon) -> list[Stored]:
    """The phrase, and any new entity before it, that `value` states as the answer to the question about `gap`."""
    topic, image, entity = gap
    *brought, phrase = elements_stating(value, topic.predicate, entity, image, lexicon, topic.categories[0])
    if topic.reversed and isinstance(phrase, StoredPhrase):
        phrase = phrase._replace(subject=phrase.object, object=phrase.subject)
    return [*brought, phrase]


def with_provenance(stated: Sequence[Stored], question: str | None, **fields: Any) -> list[Stored]:
    """Copies of the entities and phrases with these `fields` set. Phrases also get the `question` that they answer."""
    asked = (each._replace(question=question) if isinstance(each, StoredPhrase) else each for each in stated)
    return [each._replace(**fields) for each in asked]


def replacement_for(wrong: Stored, answer: str, image: ImageGraph, lexicon: Lexicon, sure: bool = True) -> list[Stored]:
    """The entities and phrases that replace `wrong` when a person corrects it.

    `answer` is the right name of an entity, the right value of an attribute, or the right object of a relation. Unless
    the person is `sure`, a word that the lexicon lacks raises `UnexpectedWord`.
    """
    if isinstance(wrong, StoredEntity):
        noun, plural = typed_noun(answer.strip(), lexicon, sure)
        return [new_entity(image, noun, wrong.box, "answered")._replace(plural=plural, round=wrong.round)]
    if wrong.predicate in ("contains", "counts"):
        raise SceneprobeError(f"{wrong.key} follows from the image's entities. Correct those instead.")
    subject = image.entities.get(wrong.subject)
    if wrong.table == "relations":
        right = elements_stating(typed_noun(answer.strip(), lexicon, sure)[0], wrong.predicate, subject, image, lexicon)
    else:
        category = wrong.category or "attribute"
        value = typed_value(answer.strip(), [category, lexicon.value(wrong.object).category], lexicon, sure)
        right = elements_stating(value, "", subject, image, lexicon, category)
    return with_provenance(right, wrong.question, round=wrong.round)


class CheckedAnswer(NamedTuple):
    """A model's `reply`, the `value` that was read from it, and how sure the model is of that value."""

    reply: str
    value: str | None = None
    confidence: float | None = None
    doubt: str | None = None  # the reason for discarding the answer, or None to keep it


def checked_answer(scorer: Scorer, image: Image, question: Question, lexicon: Lexicon, least: float) -> CheckedAnswer:
    """Ask the model the question, and then have it judge its own answer against the topic's alternatives.

    If it answers "red", it is given "The bus is red.", "The bus is blue." and so on. The confidence is the answer's
    share in a softmax over those statements' margins. Below `least`, the answer is discarded. A model that can't answer
    in words, such as a dual encoder, is taken to answer with the alternative that it likes best.
    """
    topic, _, entity = question.gap
    reply, values = "", list(topic.alternatives)
    if not (values or scorer.answers_in_words):
        return CheckedAnswer(reply, doubt="needs an answer in words")
    if scorer.answers_in_words:
        reply = scorer.answer(image, question.text)
        values = topic_values(reply, topic, entity, lexicon) or _new_word(reply, topic, entity, lexicon)
        if len(values) != 1:
            return CheckedAnswer(reply, doubt="several answers" if values else "off topic")
    options = list(dict.fromkeys([*values, *topic.alternatives]))
    statements = [topic.statement.format(**template_words(entity, lexicon, option)) for option in options]
    margins = dict(zip(options, scorer.margins(image, statements), strict=True))
    if any(map(math.isnan, margins.values())):
        return CheckedAnswer(reply, doubt="neither yes nor no when checked")
    value = max(values, key=margins.__getitem__)
    same = lexicon.could_be_same if topic.predicate else partial(agree, lexicon=lexicon)
    rivals = [other for other in options if not same(value, other)]
    # If there are no alternatives, the answer is compared with "no", which has the margin 0.
    confidence = float(softmax(np.array([margins[value], *([margins[each] for each in rivals] or [0])]))[0])
    if topic.open and not topic.predicate and lexicon.value(value).subjective:
        return CheckedAnswer(reply, value, confidence, "a matter of opinion")
    doubt = "denied when checked" if scorer.decides and margins[value] <= 0 else None
    return CheckedAnswer(reply or value, value, confidence, doubt or ("unsure" if confidence < least else None))


def _new_word(reply: str, topic: Topic, entity: StoredEntity | None, lexicon: Lexicon) -> list[str]:
    """The reply as a new value, if it is a word or two that the lexicon lacks, such as "titanium". Otherwise [].

    Questions about a whole image (room, weather, ...) accept only the lexicon's words.
    """
    answer = plain_answer(reply)
    if entity is None or is_doubtful(reply) or answer == "yes" or not _NEW_WORD.fullmatch(answer):
        return []
    noun, value = lexicon.noun(lexicon.parse_noun(answer)[0]), lexicon.value(lexicon.parse_value(answer))
    if value.known or lexicon.could_be_same(noun.name, entity.name):
        return []
    if topic.predicate:
        return [] if noun.known else [noun.name]
    # A known noun is accepted as a value only if it could name a substance. "Dog" is no material.
    is_thing = noun.known and (topic.open or noun.kind not in ("object", "abstract", "background"))
    return [] if is_thing else [value.name]


def agree(value: str, other: str, lexicon: Lexicon) -> bool:
    """Whether two values are equal, or one is a narrower word for the other: navy is blue, but silver is not gray."""
    return value in (other, lexicon.implied_value(other)) or other == lexicon.implied_value(value)


def new_entity(image: ImageGraph, name: str, box: tuple[int, int, int, int] | None, origin: str) -> StoredEntity:
    """A new entity, with the key that an import would give it, so that a later import of its box is the same entity."""
    key = f"{image.key}/{name}" + ("@" + ",".join(map(str, box)) if box else "#1")
    return StoredEntity(image.key, key, name, origin, box=box)


def namesakes(image: ImageGraph, noun: str, lexicon: Lexicon, *statuses: str) -> list[StoredEntity]:
    """The image's entities with one of these statuses that could be called `noun`, such as a man for "person"."""
    return [each for each in image.entities_with(*statuses) if lexicon.could_be_same(each.name, noun)]
