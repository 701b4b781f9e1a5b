import pytest

from sceneprobe.generators.claim import Claim
from sceneprobe.generators.witnesses import witness
from sceneprobe.workspace import Workspace
from tests.generators.made_up import LEFT, MIDDLE, RIGHT, facts_by_name, load, scene

SMALL = (60, 240, 90, 90)
SCENES = [
    scene("red bus", ("bus", LEFT, "red")),
    scene("gray bus", ("bus", LEFT, "grey")),
    scene("two-tone bus", ("bus", LEFT, "red", "white")),
    scene("bus and vehicle", ("bus", LEFT, "red"), ("vehicle", RIGHT)),
    scene("dog left of cat", ("dog", LEFT), ("cat", RIGHT)),
    scene("dog over cat", ("dog", LEFT), ("cat", (120, 200, 200, 200))),
    scene("cat between dogs", ("dog", (0, 200, 100, 100)), ("cat", (250, 200, 100, 100)), ("puppy", RIGHT)),
    scene("man far from horse", ("man", LEFT), ("horse", RIGHT)),
    scene("man on bench", ("man", MIDDLE), ("bench", MIDDLE), links=[(0, "sitting on", 1)]),
    scene("near", ("dog", None), ("cat", None), ("bus", None), links=[(0, "next to", 1), (0, "behind", 2)]),
    scene("sitting cat", ("cat", LEFT, "sitting")),
    scene("saddle", ("saddle", LEFT), ("man", RIGHT)),
    scene("some animal", ("animal", LEFT), ("giraffe", RIGHT)),
    scene("bus stop", ("bus stop", LEFT)),
    scene("giraffes", *(("giraffe", (120 * n, 10, 100, 150)) for n in range(4))),
    scene("herd", ("giraffes", LEFT)),
    scene("kitchen", ("man", LEFT), labels=["kitchen", "cloudy"]),
    scene(
        "two shirts",
        *(("man", LEFT), ("shirt", SMALL, "red"), ("woman", RIGHT), ("shirt", (440, 240, 90, 90), "blue")),
        links=[(0, "wearing", 1), (2, "wearing", 3)],
    ),
    scene("stray shirt", ("man", LEFT), ("shirt", SMALL, "red"), ("shirt", RIGHT), links=[(0, "wearing", 1)]),
]


def value(category, noun, name):
    return Claim(category, noun, "is", "", name)


def present(noun):
    return value("presence", noun, "present")


def count(predicate, number):
    return Claim("counting", "giraffe", predicate, "", str(number))


BLUE_SHIRT = Claim("possession", "man", "wearing", "shirt", "blue")
CASES = [
    ("red bus", value("color", "bus", "blue"), "exclusive value"),
    ("red bus", value("color", "bus", "red"), None),
    ("gray bus", value("color", "bus", "silver"), None),
    ("two-tone bus", value("color", "bus", "gray"), None),
    ("bus and vehicle", value("color", "bus", "blue"), None),
    ("red bus", value("color", "dog", "blue"), None),
    ("red bus", value("material", "bus", "wood"), None),
    ("dog left of cat", Claim("spatial", "dog", "to the right of", "cat"), "geometry"),
    ("dog left of cat", Claim("spatial", "dog", "to the left of", "cat"), None),
    ("dog left of cat", Claim("spatial", "dog", "in", "", "right half"), "geometry"),
    ("dog left of cat", Claim("compare", "dog", "spans", "", "more than half the width"), "geometry"),
    ("dog left of cat", Claim("compare", "dog", "spans", "", "more than half the height"), None),
    ("dog over cat", Claim("spatial", "dog", "to the right of", "cat"), None),
    ("cat between dogs", Claim("spatial", "dog", "to the right of", "cat"), None),
    ("near", Claim("spatial", "cat", "next to", "dog"), None),
    ("near", Claim("spatial", "bus", "behind", "dog"), "exclusive value"),
    ("man far from horse", Claim("activity", "man", "riding", "horse"), "geometry"),
    ("man far from horse", Claim("activity", "man", "watching", "horse"), None),
    ("man far from horse", Claim("activity", "man", "riding", "elephant"), None),
    ("man on bench", value("activity", "man", "standing"), "exclusive value"),
    ("man on bench", Claim("activity", "man", "standing on", "bench"), "exclusive value"),
    ("sitting cat", value("movement", "cat", "lying"), None),
    ("sitting cat", value("movement", "cat", "standing"), "exclusive value"),
    ("red bus", present("horse"), "absence"),
    ("red bus", present("zebra"), None),  # this data set never marks zebras
    ("red bus", present("shirt"), None),
    ("saddle", present("horse"), None),
    ("some animal", present("horse"), None),
    ("bus stop", present("bus"), None),
    ("giraffes", count("fewer than", 4), "count"),
    ("giraffes", count("at least", 6), None),
    ("giraffes", count("exactly", 5), None),
    ("herd", count("at least", 4), None),
    ("kitchen", value("room", "", "bathroom"), "exclusive value"),
    ("kitchen", value("scene", "", "outdoor"), "exclusive value"),
    ("kitchen", value("weather", "", "snowy"), None),
    ("two shirts", BLUE_SHIRT, "exclusive value"),
    ("stray shirt", BLUE_SHIRT, None),
    ("all marked", count("exactly", 3), "count"),
    ("all marked", count("exactly", 2), None),
    ("all marked", present("hex nut"), "absence"),
]


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("witnesses"), "embedded")
    load(workspace, SCENES)
    complete = [scene("all marked", ("giraffe", LEFT), ("giraffe", RIGHT)), scene("nut", ("hex nut", LEFT))]
    load(workspace, complete, "complete", exhaustive=True)
    return facts_by_name(workspace)


@pytest.mark.parametrize(("image", "claim", "expected"), CASES, ids=lambda each: str(each).replace(" ", "-")[:40])
def test_a_claim_is_false_only_with_a_witness(facts, image, claim, expected):
    assert witness(facts[image], claim) == expected


def test_an_absent_object_is_a_witness_only_on_request(facts):
    claim = Claim("activity", "man", "riding", "horse")
    assert witness(facts["man on bench"], claim) is None
    assert witness(facts["man on bench"], claim, by_absence=True) == "absence"
