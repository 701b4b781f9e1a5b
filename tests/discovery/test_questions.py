"""From a gap to a question, and from an answer to a value. No graph is needed."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from sceneprobe.discovery.answers import checked_answer, topic_values
from sceneprobe.discovery.gaps import Gap
from sceneprobe.discovery.questions import GENERATED, NOUN_REPLACED, TEMPLATE, Question, word_question
from sceneprobe.discovery.topics import TOPICS
from sceneprobe.discovery.typed_input import UnexpectedWord, persons_values
from sceneprobe.graphdb.image_graph import StoredEntity
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.models.families.function import FunctionScorer
from sceneprobe.models.imvqg.answers import ANSWER_CATEGORIES
from sceneprobe.models.options import ModelOptions
from sceneprobe.scenes.tables import image_key, image_keys_in, phrase_key

LEXICON = Lexicon()


def gap(topic, name=None):
    return Gap(TOPICS[topic], None, name and StoredEntity("a/1", f"a/1/{name}#1", name, "annotated"))


@pytest.mark.parametrize(
    ("about", "candidates", "expected"),
    [
        (
            gap("color", "dog"),
            ["What color is the cat?", "Which color is the dog?"],
            ("Which color is the dog?", GENERATED),
        ),
        (gap("color", "pants"), ["Which color is the tennis racket?"], ("Which color are the pants?", NOUN_REPLACED)),
        (gap("color", "dog"), ["What color is the dog's collar?"], ("What color is the dog?", TEMPLATE)),
        (gap("color", "dog"), ["What color is the dog on the bed?"], ("What color is the dog?", TEMPLATE)),
        (
            gap("color", "dog"),
            ["What is the dog?", "What color color is the dog?"],
            ("What color is the dog?", TEMPLATE),
        ),
        (gap("color", "bus"), ["Color the bus of is?"], ("What color is the bus?", TEMPLATE)),
        (gap("color", "bus"), ["what color is this bus"], ("What color is this bus?", GENERATED)),
        (gap("room"), ["Is this indoors or outdoors?", "Which room is this?"], ("Which room is this?", GENERATED)),
    ],
)
def test_no_question_is_asked_about_another_thing_or_topic(about, candidates, expected):
    assert word_question(about, candidates, LEXICON) == expected


@pytest.mark.parametrize(
    ("about", "reply", "values"),
    [
        (gap("color", "bus"), " Grey.", ["gray"]),
        (gap("color", "bus"), "The bus is light blue.", ["light blue"]),
        (gap("color", "bus"), "red and white", ["red", "white"]),
        (gap("color", "orange"), "The orange is green.", ["green"]),
        (gap("color", "orange"), "Orange.", ["orange"]),
        (gap("color", "bus"), "It is not red.", []),
        (gap("color", "bus"), "I don't know, red?", []),
        (gap("color", "bus"), "wood", []),
        (gap("material", "table"), "It's wooden", ["wood"]),
        (gap("scene"), "Outside", ["outdoor"]),
        (gap("holding", "man"), "The man is holding an umbrella in his hand.", ["umbrella"]),
        (gap("holding", "man"), "Nothing.", []),
    ],
)
def test_replies_are_read_as_values(about, reply, values):
    assert topic_values(reply, about.topic, about.entity, LEXICON) == values


def test_a_person_may_use_a_word_that_the_lexicon_lacks():
    topic, _, bus = gap("color", "bus")
    assert persons_values("Alabaster", topic, bus, LEXICON) == ["alabaster"]
    assert persons_values("not sure", topic, bus, LEXICON) == []


@pytest.mark.parametrize(
    ("about", "reply", "values"),
    [
        (gap("color", "cat"), "idk", []),
        (gap("color", "cat"), "I can't tell", []),
        (gap("color", "cat"), "n/a", []),
        (gap("color", "cat"), "The cat is Light Blue, grey & white.", ["light blue", "gray", "white"]),
        (gap("material", "cup"), "It's made of wood", ["wood"]),
        (gap("holding", "man"), "a can", ["can"]),
        (gap("holding", "man"), "a cup and two phones", ["cup", "phone"]),
    ],
)
def test_a_clear_answer_needs_no_second_thought(about, reply, values):
    assert persons_values(reply, about.topic, about.entity, LEXICON, sure=False) == values


@pytest.mark.parametrize(
    ("about", "reply", "word", "suggested"),
    [
        (gap("color", "cat"), "gren", "gren", ["green"]),
        (gap("color", "cat"), "blue and whte", "whte", ["white"]),
        (gap("color", "cat"), "blue whte", "whte", ["white"]),
        (gap("color", "cat"), "wood", "wood", []),
        (gap("holding", "man"), "an umbrela", "umbrela", ["umbrella"]),
    ],
)
def test_an_unknown_or_off_topic_word_is_queried(about, reply, word, suggested):
    with pytest.raises(UnexpectedWord) as query:
        persons_values(reply, about.topic, about.entity, LEXICON, sure=False)
    assert (query.value.word, query.value.suggestions[:1]) == (word, suggested)
    assert persons_values(reply, about.topic, about.entity, LEXICON)[-1] == word


@pytest.mark.parametrize("topic", TOPICS.values(), ids=TOPICS)
def test_every_alternative_is_an_answer_to_its_topic(topic):
    assert topic.asks in ANSWER_CATEGORIES
    man = gap("color", "man").entity
    assert [topic_values(each, topic, man, LEXICON) for each in topic.alternatives] == [[e] for e in topic.alternatives]


class Talker(FunctionScorer):
    def __init__(self, reply, margins):
        super().__init__(
            lambda _, texts: [margins.get(text[len("The bus is ") : -1], -9.0) for text in texts], ModelOptions()
        )
        self.reply = reply

    answers_in_words = True

    def answer(self, image, question):
        return self.reply


@pytest.mark.parametrize(
    ("reply", "margins", "confidence", "doubt"),
    [
        ("navy", {"navy": 3, "blue": 9, "green": 3 - math.log(9)}, 0.9, None),
        ("red", {"red": 2, "green": 2}, 0.5, "unsure"),
        ("red", {"red": -1}, 1, "denied when checked"),
        ("red and green", {}, None, "several answers"),
        ("a bus", {}, None, "off topic"),
        ("wood", {}, None, "off topic"),
        ("yes", {}, None, "off topic"),
        ("Glaucous.", {"glaucous": 3, "green": 3 - math.log(9)}, 0.9, None),
    ],
)
def test_an_answer_is_weighed_against_what_it_rules_out(reply, margins, confidence, doubt):
    question = Question(gap("color", "bus"), None, "What color is the bus?", TEMPLATE, 1)
    checked = checked_answer(Talker(reply, margins), Image.new("RGB", (8, 8)), question, LEXICON, 0.6)
    assert (checked.confidence, checked.doubt) == (confidence and pytest.approx(confidence, abs=0.01), doubt)


@given(st.text("ab/|#. ", min_size=1), st.text("ab/|@", min_size=1))
def test_a_keys_image_is_found_whatever_the_names_hold(name, label):
    image = image_key("set", name)
    for key in (f"{image}/{label}", phrase_key(image, "is", label), phrase_key(f"{image}/{label}", "is", "red")):
        assert image in image_keys_in(key)
