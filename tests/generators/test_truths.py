"""Each rule that keeps a doubtful phrase out, beside a scene where the same phrase is stated."""

from collections import Counter

import pytest

from sceneprobe.generators.truths import TruthFinder
from sceneprobe.scenes.geometry import VISIBLE_SHARE
from sceneprobe.workspace import Workspace
from tests.generators.made_up import LEFT, RIGHT, facts_by_name, load, scene

SHIRT, FAR_SHIRT = (60, 240, 100, 100), (440, 240, 100, 100)
RED_SHIRT = ("shirt", "is", "red")
# The claim, the things of a scene that states it, and those of one that must not.
RULES = {
    "another person has a shirt too": (
        RED_SHIRT,
        [("man", LEFT), ("shirt", SHIRT, "red")],
        [("man", LEFT), ("shirt", SHIRT, "red"), ("woman", RIGHT)],
    ),
    "a hat on nobody marked means company": (
        ("man", "in", "left half"),
        [("man", LEFT), ("hat", SHIRT)],
        [("man", LEFT), ("hat", FAR_SHIRT)],
    ),
    "a shade is stated broadly, and two colors not at all": (
        ("cup", "is", "blue"),
        [("cup", LEFT, "light blue")],
        [("cup", LEFT, "light blue", "red")],
    ),
    "too small to see": (("dog", "is", "present"), [("dog", LEFT)], [("dog", (100, 100, 20, 20))]),
    "the person may be the man": (
        ("person", "is", "sitting"),
        [("person", LEFT, "sitting")],
        [("person", LEFT, "sitting"), ("man", RIGHT, "jumping")],
    ),
    "a car inside a train is not a car": (
        ("car", "in", "left half"),
        [("car", (20, 100, 250, 200))],
        [("car", (20, 100, 250, 200)), ("train", (0, 0, 640, 400))],
    ),
    "a box round the sink is not the toilet's size": (
        ("toilet", "spans", "more than half the width"),
        [("toilet", (0, 0, 600, 400))],
        [("toilet", (0, 0, 600, 400)), ("sink", SHIRT)],
    ),
    "a truck's bed is not indoors": (("scene", "is", "indoor"), [("bed", LEFT)], [("bed", LEFT), ("truck", RIGHT)]),
    "one zebra boxed four times is not four": (
        ("zebra", "count at least", "4"),
        [("zebra", (150 * n, 50, 100, 100)) for n in range(4)],
        [("zebra", (50, 50, 100 + 60 * n, 100 + 60 * n)) for n in range(4)],
    ),
}
NEVER = {
    "a kite has several colors": [("kite", LEFT, "red")],
    "white is said of patches": [("dog", LEFT, "white")],
    "people have no color": [("man", LEFT, "white")],
    "size is opinion": [("dog", LEFT, "large")],
    "a vase does not sit": [("vase", LEFT, "sitting")],
    "there are other trees": [("tree", LEFT, "green")],
}


@pytest.fixture(scope="module")
def stated(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("truths"), "embedded")
    scenes = [scene(f"{rule} {n}", *things) for rule, (_, *pair) in RULES.items() for n, things in enumerate(pair)]
    load(workspace, scenes + [scene(rule, *things) for rule, things in NEVER.items()])
    return {
        name: {truth.claim.triplet() for truth in TruthFinder(facts, VISIBLE_SHARE, Counter()).truths()}
        for name, facts in facts_by_name(workspace).items()
    }


@pytest.mark.parametrize("rule", RULES)
def test_a_phrase_is_stated_only_where_nothing_casts_doubt_on_it(stated, rule):
    assert RULES[rule][0] in stated[f"{rule} 0"]
    assert RULES[rule][0] not in stated[f"{rule} 1"]


@pytest.mark.parametrize("rule", NEVER)
def test_some_values_are_never_stated(stated, rule):
    ((noun, _, value),) = NEVER[rule]
    assert (noun, "is", value) not in stated[rule]
