"""The ladder `which`: a red box points out one of several things, and the twin moves it to a rival.

The level says how close the rival is to what the sentence is about: to the thing in the blue box, or where there is no
blue box, to the right answer. At the control level the red box only has to be read, since it moves to another noun or
to an empty place.
Each rung is a half quartet: one sentence on two views.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, product
from math import hypot, log, sqrt

from sceneprobe.exams.ladders import CONTROL, DISTANT, NEAR, OVERLAPPING, TOUCHING
from sceneprobe.generators.claims.attribute import Attribute
from sceneprobe.generators.claims.claim import Claim, Instance
from sceneprobe.generators.ladders.boxed import BoxedNoun, BoxedRelation, BoxedView, InBox, Ink, Outline
from sceneprobe.generators.ladders.rung import Rung, judged_rung
from sceneprobe.generators.reliability.scene_view import SceneView
from sceneprobe.generators.scene_graph import SceneEntity, SceneGraph
from sceneprobe.generators.stable_random import stable_random
from sceneprobe.scenes.geometry import Box, shared_area

PREDICATES = ("holding", "carrying", "riding", "wearing")  # the rarer ones first, since a photograph gives only a few
# Crowd workers also use these predicates to say that something is worn. See `crowd.as_meant`.
WEARING_AS_WRITTEN = ("on", "in", "has", "with")
# A rival touches the other box if it covers the first share of it, and overlaps it if it covers the second.
TOUCHES, OVERLAPS = 0.05, 0.5
FAR = 0.5  # A rival is distant if it is this many times its own side away from the other box.
# Of two boxes that the red one moves between, the larger has at most this many times the area of the smaller, or size
# would say which is meant. And at most this share of the smaller lies in the larger, or either box could mean both.
MOST_UNEQUAL, MOST_NESTED = 3, 0.7
MOST_AT_A_LEVEL = 2  # the most rungs on relations that one photograph gives at a level. Other sorts give one.
MOST_THINGS, MOST_RIVALS = 30, 8  # the most things of an image to try for the red box, and the most rivals of each
CONTROL_SHARE = 0.02  # the least share of the view that a thing fills at the control level
# A close-up leaves this share of its things' extent free on each side, and its side is at least this many pixels.
MARGIN, LEAST_WINDOW = 0.25, 192
CONTROL_KINDS = ("person", "animal", "vehicle", "furniture", "food", "object")

IsWanted = Callable[[Instance], bool]


def which_rungs(plain: SceneView, seed: int, is_wanted: IsWanted) -> list[Rung]:
    """The rungs of one photograph, followed by one at the control level if there are any.

    They are about its relations. If it has none and is not crowd-sourced, they are about its classes.
    """
    scene = plain.scene
    if not (scene.image.path and plain.bounds):
        return []
    things = [each for each in scene.entities if each.box and not each.plural and not each.rejected]
    things.sort(key=lambda each: stable_random(seed, each.key))
    rungs = _on_relations(plain, things, is_wanted)
    if not (rungs or scene.trust.crowd):
        rungs = _on_classes(plain, things, is_wanted)
    taken = {rung.quartet.number for rung in rungs}
    controls = (each for each in _controls(plain, things[:MOST_THINGS]) if each.quartet.number not in taken)
    return [*rungs, *islice(controls, 1)] if rungs else []


def _on_relations(plain: SceneView, things: list[SceneEntity], is_wanted: IsWanted) -> list[Rung]:
    """Rungs on "the person in the red box is holding the racket in the blue box", with a rival of the subject."""
    scene, rungs = plain.scene, []
    at_level: Counter[int] = Counter()
    places = {entity: place for place, entity in enumerate(things)}
    relations = [
        each for each in scene.relations if each.predicate in PREDICATES and {each.subject, each.object} <= set(places)
    ]
    for relation in sorted(relations, key=lambda each: (PREDICATES.index(each.predicate), places[each.object])):
        subject, thing = relation.subject, relation.object
        category = "possession" if relation.predicate == "wearing" else relation.phrase.category
        claim = BoxedRelation(category, InBox(subject.name), relation.predicate, InBox(thing.name, ink="blue"))
        if not is_wanted(Instance(claim, (subject, thing), relation.phrase)):
            continue
        namesakes = [each for each in things if each.name == subject.name]
        taken = set()
        for rival in _rivals(subject, namesakes, scene):
            level = _level(_box(rival), _box(thing))
            is_open = level not in taken and at_level[level] < MOST_AT_A_LEVEL
            if is_open and (rung := _rung(level, claim, plain, _outline(subject), _outline(rival), thing)):
                rungs.append(rung)
                taken.add(level)
                at_level[level] += 1
    return rungs


def _on_classes(plain: SceneView, things: list[SceneEntity], is_wanted: IsWanted) -> list[Rung]:
    """Rungs whose red box moves between two things of one noun that differ in a value, or between two classes."""
    scene, lexicon = plain.scene, plain.scene.lexicon
    rungs: dict[int, Rung] = {}
    for thing in things[:MOST_THINGS]:
        alike = [each for each in things if each.noun.kind == thing.noun.kind]
        for rival in _rivals(thing, alike, scene):
            smaller, larger = sorted((_box(thing), _box(rival)), key=_area)
            level = _level(larger, smaller)
            if rival.name == thing.name:
                stated = [each for each in thing.values if not each.denied and each.origin != "derived"]
                instances = [Instance(Attribute.of(InBox(thing.name), e, lexicon), (thing,), e) for e in stated]
            else:
                instances = [Instance(BoxedNoun("presence", thing.name), (thing,), None)]
            for each in filter(is_wanted, instances):
                if level not in rungs and (rung := _rung(level, each.claim, plain, _outline(thing), _outline(rival))):
                    rungs[level] = rung
    return list(rungs.values())


def _controls(plain: SceneView, things: list[SceneEntity]) -> Iterator[Rung]:
    """Rungs at the control level, the easiest first.

    The red box moves from a large thing to a thing of another kind, or to an empty place, or to another class.
    """
    scene = plain.scene
    plain_to_see = [each for each in things if each.noun.kind in CONTROL_KINDS and not each.noun.scenery]
    pairs = [
        (thing, other)
        for thing in plain_to_see
        for other in _rivals(thing, [each for each in plain_to_see if each.name != thing.name], scene)
        if not _covers_any(_box(other), scene.could_be_meant(thing.name))
    ]
    moves = [
        *((thing, _outline(other)) for thing, other in pairs if thing.noun.kind != other.noun.kind),
        *((thing, Outline(box, None)) for thing in plain_to_see for box in _empty_places(_box(thing), plain)),
        *((thing, _outline(other)) for thing, other in pairs if thing.noun.kind == other.noun.kind),
    ]
    for thing, other in moves:
        claim = BoxedNoun("presence", thing.name)
        if rung := _rung(CONTROL, claim, plain, _outline(thing), other, least_share=CONTROL_SHARE):
            yield rung


def _empty_places(box: Box, plain: SceneView) -> list[Box]:
    """Boxes of the same size nearby, which touch nothing that is marked. Only complete marking makes them empty."""
    if not (plain.scene.complete and plain.bounds):
        return []
    shifts = product((-1.5, 0, 1.5), repeat=2)
    moved = (Box(round(box.x + across * box.w), round(box.y + down * box.h), box.w, box.h) for across, down in shifts)
    inside = (each for each in moved if shared_area(each, plain.bounds) == _area(each))
    return [each for each in inside if not _covers_any(each, plain.scene.entities)][:1]


def _rivals(thing: SceneEntity, others: Sequence[SceneEntity], scene: SceneGraph) -> list[SceneEntity]:
    """Those of the `others` that the red box may move to, the most alike in size first. The nearest few are tried."""
    own, marks = _box(thing), scene.marks_of(thing)

    def inequality(other: SceneEntity) -> float:
        return abs(log(_area(_box(other)) / _area(own)))

    found = [
        each
        for each in others
        if each not in marks and inequality(each) <= log(MOST_UNEQUAL)
        if shared_area(own, _box(each)) <= MOST_NESTED * min(_area(own), _area(_box(each)))
    ]
    return sorted(sorted(found, key=lambda each: _gap(own, _box(each)))[:MOST_RIVALS], key=inequality)


def _level(rival: Box, other: Box) -> int:
    """The level for a rival's box, by how near it is to the `other` box that the sentence is about."""
    covered = shared_area(rival, other) / _area(other)
    if covered >= TOUCHES:
        return OVERLAPPING if covered >= OVERLAPS else TOUCHING
    return DISTANT if _gap(rival, other) >= FAR * sqrt(_area(rival)) else NEAR


def _rung(
    level: int,
    claim: Claim,
    plain: SceneView,
    right: Outline,
    wrong: Outline,
    thing: SceneEntity | None = None,
    least_share: float = 0,
) -> Rung | None:
    """The rung whose red box is at `right` in the true view and at `wrong` in the false one. `thing` gets a blue box.

    It shows the whole photograph, or one close-up of all the boxes if any of them would be too small.
    """
    assert plain.bounds
    blue: dict[Ink, Outline] = {"blue": _outline(thing)} if thing else {}
    boxes = [each.box for each in (right, wrong, *blue.values())]
    for window in (None, _around(boxes, plain.bounds)):
        cropped = plain.through(window)
        if min(map(_area, boxes)) < max(least_share, plain.min_share) * cropped.area:
            continue
        views = [BoxedView(cropped, {"red": red, **blue}) for red in (right, wrong)]
        return judged_rung(level, [claim], views)
    return None


def _around(boxes: Sequence[Box], image: Box) -> Box:
    left, top = min(box.x for box in boxes), min(box.y for box in boxes)
    right, bottom = max(box.x + box.w for box in boxes), max(box.y + box.h for box in boxes)
    side = max(LEAST_WINDOW, round((1 + 2 * MARGIN) * max(right - left, bottom - top)))
    w, h = min(side, image.w), min(side, image.h)
    return Box(
        max(0, min((left + right - w) // 2, image.w - w)), max(0, min((top + bottom - h) // 2, image.h - h)), w, h
    )


def _covers_any(box: Box, entities: Sequence[SceneEntity]) -> bool:
    return any(each.box is None or shared_area(box, each.box) for each in entities)


def _gap(a: Box, b: Box) -> float:
    return hypot(max(0, a.x - b.x - b.w, b.x - a.x - a.w), max(0, a.y - b.y - b.h, b.y - a.y - a.h))


def _outline(entity: SceneEntity) -> Outline:
    return Outline(_box(entity), entity)


def _box(entity: SceneEntity) -> Box:
    assert entity.box
    return entity.box


def _area(box: Box) -> int:
    return int(box.w * box.h)
