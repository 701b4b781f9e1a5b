"""The rule for when a name picks out a thing, and the rules about crowd workers' habits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sceneprobe.generators.claims import KINDS
from sceneprobe.generators.claims.chain import Chain
from sceneprobe.generators.pairing.sighting import CROPS, Sighting
from sceneprobe.generators.reliability.contrasts import contrasts
from sceneprobe.generators.reliability.scene_view import DOMINANT, HARDLY, SceneView
from sceneprobe.generators.reliability.windows import SHAPES, Windows
from sceneprobe.generators.scene_graph import AnnotationTrust, ImageInfo, SceneEntity, SceneGraph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box, shared_area
from sceneprobe.workspace import Workspace
from tests.generators.made_up import LEFT, RIGHT, load, scene, scenes_by_name

LEXICON = Lexicon()
LARGE, SMALL, INSIDE = (20, 20, 400, 400), (100, 100, 80, 80), (60, 240, 100, 100)
RED_CUP = ("cup", "is", "red")
WHOLE, CLOSE_UP = "whole", "close-up"
# The claim, the scene's things and links, and its widest view: in crowd-sourced data, and where all is marked.
CASES = {
    "it dominates": (RED_CUP, [("cup", LARGE, "red")], [], WHOLE, WHOLE),
    "others may be unmarked": (RED_CUP, [("cup", SMALL, "red")], [], CLOSE_UP, WHOLE),
    "a rival stands apart": (RED_CUP, [("cup", LEFT, "red"), ("cup", RIGHT)], [], CLOSE_UP, CLOSE_UP),
    "a rival overlaps": (RED_CUP, [("cup", LEFT, "red"), ("mug", (120, 200, 200, 200))], [], None, None),
    "too few pixels": (RED_CUP, [("cup", (100, 100, 20, 20), "red")], [], None, None),
    "a blur when enlarged": (RED_CUP, [("cup", (100, 100, 44, 44), "red")], [], None, WHOLE),
    "a sliver at the edge": (RED_CUP, [("cup", (600, 100, 40, 200), "red")], [], CLOSE_UP, None),
    "as thin, but not at the edge": (RED_CUP, [("cup", (300, 100, 40, 200), "red")], [], CLOSE_UP, WHOLE),
    "a box round several": (RED_CUP, [("cups", LARGE, "red")], [], None, None),
    "a shade is stated broadly": (RED_CUP, [("cup", LARGE, "dark red")], [], WHOLE, WHOLE),
    "two colors": (RED_CUP, [("cup", LARGE, "red", "blue")], [], None, None),
    "size is opinion": (("dog", "is", "large"), [("dog", LARGE, "large")], [], None, None),
    "people have no color": (("person", "is", "white"), [("person", LARGE, "white")], [], None, None),
    "a kite has several colors": (("kite", "is", "red"), [("kite", LARGE, "red")], [], None, WHOLE),
    "white is said of patches": (("dog", "is", "white"), [("dog", LARGE, "white")], [], None, WHOLE),
    "a vase does not sit": (("vase", "is", "sitting"), [("vase", LARGE, "sitting")], [], None, WHOLE),
    "a train's car": (("car", "is", "red"), [("car", INSIDE, "red"), ("train", LARGE)], [], None, WHOLE),
    "a tail of nobody": (("tail", "is", "black"), [("tail", LARGE, "black")], [], None, WHOLE),
    "a part with its owner": (
        ("horse's tail", "is", "black"),
        [("horse", LARGE), ("tail", INSIDE, "black")],
        [(0, "has", 1)],
        CLOSE_UP,
        WHOLE,
    ),
    "one person marked twice": (
        ("person", "is", "sitting"),
        [("skier", LARGE, "sitting"), ("man", (30, 20, 400, 400))],
        [],
        WHOLE,
        None,
    ),
    "one of a crowd": (("person", "is", "sitting"), [("man", SMALL, "sitting"), ("people", RIGHT)], [], None, None),
    "a shirt on a man is worn": (
        ("person", "wearing", "red shirt"),
        [("man", LARGE), ("shirt", INSIDE, "red")],
        [(1, "on", 0)],
        WHOLE,
        None,
    ),
    "no box, and trees come in numbers": (("tree", "is", "green"), [("tree", None, "green")], [], None, WHOLE),
    "no box, and everybody has a shirt": (
        ("shirt", "is", "red"),
        [("shirt", None, "red"), ("man", None), ("woman", None)],
        [],
        None,
        WHOLE,
    ),
    "two near ones": (("zebra", "count exactly", "2"), [("zebra", LEFT), ("zebra", SMALL)], [], None, WHOLE),
    "a near one and a speck": (
        ("zebra", "count exactly", "2"),
        [("zebra", LEFT), ("zebra", (400, 100, 44, 44))],
        [],
        None,
        None,
    ),
    "one zebra boxed four times": (
        ("zebra", "count at least", "4"),
        [("zebra", (50, 50, 100 + 60 * n, 100 + 60 * n)) for n in range(4)],
        [],
        None,
        None,
    ),
}


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("naming"), "embedded")
    for name, exhaustive in (("crowd", False), ("complete", True)):
        made = [scene(f"{case}, {name}", *things, links=links) for case, (_, things, links, *_) in CASES.items()]
        load(workspace, made, name, exhaustive)
    load(workspace, [scene("typed", ("kite", None, "red"), ("tree", None, "green"))], "typed", format="table")
    return scenes_by_name(workspace)


def widest_views(graph):
    found = {}
    for kind in (kind for kind in KINDS if kind.most_of_category is None and kind is not Chain):
        for instance in (each for category in kind.categories for each in kind.instances(SceneView(graph), category)):
            if view := next(filter(None, map(Sighting(instance, SceneView(graph), 0, 0, True).view, CROPS)), None):
                found[instance.claim.triplet()] = CLOSE_UP if view.window else WHOLE
    return found


@pytest.mark.parametrize("case", CASES)
def test_a_phrase_is_stated_in_the_widest_view_that_leaves_no_doubt(scenes, case):
    triplet, _, _, *expected = CASES[case]
    assert [widest_views(scenes[f"{case}, {name}"]).get(triplet) for name in ("crowd", "complete")] == expected


def test_crowd_workers_habits_are_not_held_against_a_persons_own_table(scenes):
    assert widest_views(scenes["typed"]).keys() >= {("kite", "is", "red"), ("tree", "is", "green")}


def test_a_contrast_is_trusted_only_after_forty_phrases_from_both_sides_with_two_wrong_at_most():
    def contrast(*counts):
        first = contrasts()[0]
        sides = [type(side)(side.said, (), "any", *each) for side, each in zip(first.sides, counts, strict=True)]
        return type(first)(tuple(sides))

    assert contrast((30, 1), (10, 1)).checked
    assert not any(contrast(*each).checked for each in (((30, 2), (10, 1)), ((30, 0), (9, 0)), ((50, 0), (0, 0))))


BOXES = st.builds(Box, st.integers(0, 400), st.integers(0, 300), st.integers(20, 240), st.integers(20, 180))


@given(st.lists(BOXES, min_size=1, max_size=4), st.sampled_from(SHAPES))
def test_every_window_holds_its_thing_in_a_dominant_share_and_no_rival(boxes, shape):
    trust = AnnotationTrust(True, False, frozenset(), frozenset(), frozenset())
    graph = SceneGraph(ImageInfo(0, 0, "", "", "", None, None, 640, 480), trust, LEXICON)
    cup, *rivals = (SceneEntity(0, "", LEXICON.noun("cup"), "cup", False, box, "", False, []) for box in boxes)
    found = Windows(SceneView(graph), [cup], [DOMINANT], [(rival, cup) for rival in rivals]).of_shape(shape)
    areas = []
    for window in (view.window for view in found):
        areas.append(window.w * window.h)
        assert shared_area(window, Box(0, 0, 640, 480)) == areas[-1]
        assert shared_area(window, cup.box) == cup.box.w * cup.box.h >= DOMINANT * areas[-1]
        assert all(shared_area(window, each.box) <= HARDLY * each.box.w * each.box.h + 1e-6 for each in rivals)
    assert areas == sorted(areas, reverse=True)
