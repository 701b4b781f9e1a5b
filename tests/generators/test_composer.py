import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.composer import TEMPLATES, compose
from sceneprobe.generators.hops import Hop
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.lexicon import Lexicon

LEXICON = Lexicon()


def is_(noun, value):
    return Claim(LEXICON.value(value).category, noun, "is", "", value)


def link(subject, predicate, target, category="spatial"):
    return Claim(category, subject, predicate, target)


def text(focus, *context, plurals=(), wording=0):
    return compose(LEXICON, focus, [Hop(claim, frozenset(plurals)) for claim in context], wording)


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (Claim("presence", "elephant", "is", "", "present"), "There is an elephant."),
        (Claim("presence", "broccoli", "is", "", "present"), "There is broccoli."),
        (Claim("presence", "scissors", "is", "", "present"), "There are scissors."),
        (Claim("counting", "sheep", "at least", "", "4"), "There are at least four sheep."),
        (Claim("counting", "knife", "exactly", "", "2"), "There are exactly two knives."),
        (Claim("counting", "bus", "exactly", "", "1"), "There is exactly one bus."),
        (is_("pants", "black"), "The pants are black."),
        (is_("table", "wood"), "The table is made of wood."),
        (Claim("scene", "", "is", "", "indoor"), "This is an indoor scene."),
        (Claim("possession", "man", "wearing", "hat", "orange"), "The man is wearing an orange hat."),
        (Claim("possession", "girl", "has", "hair", "brown"), "The girl has brown hair."),
        (
            Claim("compare", "dog", "larger than", "dog", "", "left"),
            "The dog on the left takes up more of the picture than the dog on the right.",
        ),
    ],
)
def test_articles_and_verbs_agree_with_the_noun(claim, expected):
    assert text(claim) == expected


def test_attributes_stand_in_the_papers_order():
    context = is_("cat", "sleeping"), link("cat", "on", "table"), is_("cat", "black")
    assert text(link("boy", "watching", "cat"), *context) == "The boy is watching the black sleeping cat on a table."


def test_components_are_joined_by_and_around_their_action():
    context = link("man", "near", "tree"), link("man", "holding", "kite", "activity"), is_("jeans", "blue")
    assert text(is_("bus", "red"), *context) == (
        "The bus is red, a man that is near a tree is holding a kite, and there are blue jeans."
    )


def test_a_cycle_comes_back_to_the_same_thing():
    context = link("cup", "on", "table"), link("man", "sitting at", "table")
    assert (
        text(link("man", "holding", "cup"), *context) == "The man sitting at a table is holding the cup on the table."
    )


def test_several_things_take_the_plural():
    assert text(is_("bus", "red"), link("tree", "behind", "bus"), plurals=["tree"]) == (
        "The bus is red, and trees are behind the bus."
    )


def test_a_name_is_text_and_not_a_template():
    assert text(is_("{value} <b>", "red")) == "The {value} <b> is red."


def test_every_category_has_several_wordings():
    of_relations = {"compare", "possession", "spatial"}
    for name in {*CATEGORIES, "relation", "compare in the frame", "spatial in the frame"} - of_relations:
        assert len(set(TEMPLATES["categories"][name])) >= 3, name


NOUNS = ["dog", "umbrella", "pants", "grass", "bench", "woman"]
PAIRS = [(a, b) for a in NOUNS for b in NOUNS if a != b and {a, b} != {"dog", "bench"}]


@given(
    st.lists(st.sampled_from(PAIRS), max_size=7, unique_by=frozenset),
    st.dictionaries(st.sampled_from(NOUNS), st.sampled_from(["orange", "striped"]), max_size=3),
    st.integers(0, 99),
)
def test_any_subgraph_is_stated_whole_and_once(pairs, values, wording):
    context = [link(a, "beside", b) for a, b in pairs] + [is_(noun, value) for noun, value in values.items()]
    said = text(link("dog", "behind", "bench"), *context, wording=wording)
    assert (said.count("behind"), said.count("beside")) == (1, len(pairs))
    assert all(f"{value} {noun}" in said or f"the {noun} is {value}" in said for noun, value in values.items())
    assert not re.search(r"\ba [aeiou]|\ban [^aeiou]|\ban? (\w+ )?(pants|grass)|[.,d] the pants is|  ", said)
    assert all(len(re.findall(rf"\ban? (\w+ )?{noun}", said)) <= 1 for noun in NOUNS)
