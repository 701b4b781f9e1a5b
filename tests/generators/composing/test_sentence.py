import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sceneprobe.generators.claims.attribute import Attribute
from sceneprobe.generators.claims.chain import Chain, hop_of
from sceneprobe.generators.claims.claim import Referent
from sceneprobe.generators.claims.count import Count
from sceneprobe.generators.claims.label import Label
from sceneprobe.generators.claims.position import Position
from sceneprobe.generators.claims.possession import Possession
from sceneprobe.generators.claims.presence import Presence
from sceneprobe.generators.claims.relation import Relation
from sceneprobe.generators.claims.wording import WORDINGS
from sceneprobe.generators.composing.sentence import compose
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.language.lexicon import Lexicon

LEXICON = Lexicon()
BY_THE_KING = Referent("rook", hop=hop_of("rook", "to the left of", Referent("king")))


def is_(noun, name, **constraint):
    value = LEXICON.value(name)
    return Attribute(value.category, Referent(noun, **constraint), value.group, name)


def link(subject, predicate, target):
    return Relation("spatial", Referent(subject), predicate, Referent(target))


def text(*claims, draw=0):
    return compose(LEXICON, claims, draw).text


def texts(*claims):
    return {text(*claims, draw=draw) for draw in range(60)}


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        (Presence("presence", "elephant"), "There is an elephant."),
        (Presence("presence", "broccoli"), "There is broccoli."),
        (Presence("presence", "siding"), "There is siding."),
        (Presence("presence", "scissors"), "There are scissors."),
        (Count("counting", "sheep", "at least", 4), "There are at least four sheep."),
        (Count("counting", "knife", "exactly", 2), "There are exactly two knives."),
        (Count("counting", "bus", "exactly", 1), "There is exactly one bus."),
        (is_("pants", "black"), "The pants are black."),
        (is_("table", "wood"), "The table is made of wood."),
        (is_("tail", "black", owner="zebra"), "The zebra's tail is black."),
        (Label("scene", "indoor"), "This is an indoor scene."),
        (
            Possession("possession", Referent("man"), "wearing", "hat", "color", "orange"),
            "The man is wearing an orange hat.",
        ),
        (Possession("possession", Referent("girl"), "has", "hair", "color", "brown"), "The girl has brown hair."),
        (
            Position("compare", Referent("dog", side="left"), "larger than", Referent("dog", side="right")),
            "The dog on the left takes up more of the picture than the dog on the right.",
        ),
        (
            Chain("color", Referent("pawn", hop=hop_of("pawn", "next to", BY_THE_KING)), "color", "white"),
            "The pawn next to the rook that is to the left of the king is white.",
        ),
    ],
)
def test_articles_and_verbs_agree_with_the_noun(claim, expected):
    assert text(claim) == expected


def test_the_papers_example_is_one_natural_sentence():
    claims = (
        is_("jacket", "red"),
        link("man", "wearing", "jacket"),
        link("man", "holding", "racket"),
        is_("racket", "wood"),
    )
    assert texts(*claims) == {
        "A man wearing a red jacket is holding a wooden racket.",
        "A man holding a wooden racket is wearing a red jacket.",
    }


def test_adjectives_stand_in_english_order_and_some_values_follow_their_noun():
    claims = link("boy", "watching", "car"), is_("car", "parked"), is_("car", "black"), link("car", "near", "lamp")
    assert "A boy is watching a black parked car that is near a lamp." in texts(*claims)
    claims = link("dog", "watching", "boy"), is_("boy", "sitting")
    assert "A dog is watching a boy who is sitting." in texts(*claims)
    assert "A boy is watching a lamp that is on." in texts(link("boy", "watching", "lamp"), is_("lamp", "on"))


def test_a_value_that_starts_the_name_is_not_said_twice_in_a_row():
    assert texts(is_("orange juice", "orange"), link("orange juice", "on", "road")) == {
        "Orange juice on the road is orange."
    }


def test_two_things_on_one_are_said_from_it():
    claims = link("cup", "on", "table"), link("plate", "on", "table"), link("dog", "under", "table")
    assert all(
        re.fullmatch(r"A table with a \w+ \w+ it has a \w+ \w+ it and has a \w+ \w+ it\.", each)
        for each in texts(*claims)
    )


def test_phrases_that_are_not_connected_are_joined_by_and_in_either_order():
    assert texts(is_("bus", "red"), link("man", "holding", "kite")) >= {
        "The bus is red, and a man is holding a kite.",
        "A man is holding a kite, and the bus is red.",
    }


def test_a_cycle_has_no_sentence():
    claims = link("man", "holding", "cup"), link("cup", "on", "table"), link("man", "sitting at", "table")
    assert compose(LEXICON, claims, 0) is None


def test_the_focus_is_placed_and_given_its_role():
    claims = is_("cup", "red"), link("cup", "on", "table"), is_("table", "wood")
    found = {(each.text, each.order, each.role) for each in (compose(LEXICON, claims, draw) for draw in range(9))}
    assert found == {
        ("A red cup is on a wooden table.", (0, 1, 2), "adjective"),
        ("A cup on a wooden table is red.", (1, 2, 0), "main edge"),
    }


def test_a_name_is_text_and_not_a_template():
    assert text(is_("{value} <b>", "red")) == "The {value} <b> is red."


def test_every_category_has_several_wordings():
    of_relations = {"compare", "possession", "spatial"}
    for name in {*CATEGORIES, "relation", "compare in the frame", "spatial in the frame"} - of_relations:
        assert len(set(WORDINGS["categories"][name])) >= 3, name


NOUNS = ["dog", "umbrella", "pants", "grass", "bench", "woman"]


@given(
    st.permutations(NOUNS),
    st.lists(st.tuples(st.integers(0, 9), st.sampled_from(["next to", "behind"])), min_size=1, max_size=3),
    st.lists(st.sampled_from(["orange", "striped", None]), min_size=4, max_size=4),
    st.integers(0, 999),
)
def test_a_tree_is_stated_whole_and_once_and_the_same_whichever_phrase_is_the_focus(nouns, edges, values, draw):
    claims = [link(nouns[n + 1], predicate, nouns[parent % (n + 1)]) for n, (parent, predicate) in enumerate(edges)]
    things = nouns[: len(edges) + 1]
    claims += [is_(noun, value) for noun, value in zip(things, values, strict=False) if value]
    assume(len(claims) > 1)
    sentence = compose(LEXICON, claims, draw)
    said = sentence.text
    assert sorted(sentence.order) == list(range(len(claims)))
    assert len(re.findall("next to|behind|in front of", said)) == len(edges)
    assert all(len(re.findall(noun, said, re.IGNORECASE)) == 1 for noun in things)
    assert not re.search(r"\b[Aa] [aeiou]|\b[Aa]n [^aeiou]|\b[Aa]n? (orange |striped )?(pants|grass)|  ", said)
    assert {text(*claims[n:], *claims[:n], draw=draw) for n in range(len(claims))} == {said}
