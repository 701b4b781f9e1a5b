import pytest

from sceneprobe.generators.claims.claim import Referent
from sceneprobe.generators.claims.presence import Presence
from sceneprobe.generators.reliability.detections import unmarked_things
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import AnnotationTrust, ImageInfo, SceneEntity, SceneGraph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box

LEXICON = Lexicon()
LEFT, RIGHT = (20, 100, 280, 300), (340, 100, 280, 300)


def seen(*detections, marked="horse", complete=()):
    trust = AnnotationTrust(True, False, frozenset(complete), frozenset({"horse", "cow"}), frozenset())
    scene = SceneGraph(ImageInfo(0, 0, "", "", "", None, None, 640, 480), trust, LEXICON)
    scene.entities = [SceneEntity(0, "", LEXICON.noun(marked), marked, False, Box(*LEFT), "annotated", False, [])]
    scene.unmarked = unmarked_things(scene, detections)
    return SceneView(scene)


@pytest.mark.parametrize(
    ("detections", "can_be_named"),
    [
        ([], True),
        ([("horse", 30, 110, 270, 280, 0.99)], True),
        ([("horse", *LEFT, 0.99), ("horse", *RIGHT, 0.9)], False),
        ([("horse", *LEFT, 0.99), ("horse", 60, 120, 280, 280, 0.9)], False),
        ([("horse", *LEFT, 0.99), ("horse", *RIGHT, 0.55)], True),
        ([("bus", *RIGHT, 0.99)], True),
    ],
)
def test_a_second_horse_that_only_a_detector_saw_keeps_the_horse_from_being_named(detections, can_be_named):
    assert bool(Referent("horse").find(seen(*detections), 0.2).holds) == can_be_named


def test_a_detection_makes_absence_unknown_and_never_makes_presence_true():
    cow = Presence("presence", "cow")
    assert [cow.judge(view).holds for view in (seen(), seen(("cow", *RIGHT, 0.99)))] == [False, None]


def test_complete_marks_overrule_the_detector():
    assert Referent("horse").find(seen(("horse", *RIGHT, 0.99), complete=["horse"]), 0.2).holds


def test_scenery_is_named_only_where_it_fills_half_of_the_view():
    view = seen(marked="tree")
    assert [Referent("tree").find(each, 0.2).holds for each in (view, view.through(Box(0, 80, 340, 340)))] == [
        None,
        True,
    ]
