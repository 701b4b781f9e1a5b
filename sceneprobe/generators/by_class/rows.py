"""Turns a pair of views for one class into the two rows of a half quartet."""

from math import sqrt
from typing import NamedTuple

from sceneprobe.exams.statement import Statement, View, short_hash, statement_id
from sceneprobe.generators.by_class.close_ups import CloseUp, marks_shown
from sceneprobe.generators.by_class.marks import Marks, is_worn
from sceneprobe.generators.scene_graph import SceneGraph
from sceneprobe.language.classes.class_list import StoredClass
from sceneprobe.language.words import normalise
from sceneprobe.scenes.tables import phrase_key

AT_THE_CENTER = "At the very center of the picture, {clause}"


class ClassView(NamedTuple):
    """One view of a pair: a frame, whole or as a close-up."""

    frame: int
    close_up: CloseUp | None = None


class ClassPair(NamedTuple):
    """A view of which the `asked` class's sentence is true, and one of which it is false."""

    marks: Marks
    asked: StoredClass
    true: ClassView
    false: ClassView

    @property
    def images(self) -> list[tuple[int, int]]:
        """The true and the false image's id, each with its salt."""
        frames = self.true.frame, self.false.frame
        return [(int(self.marks.images[frame]), int(self.marks.salts[frame])) for frame in frames]


def rows_of(pair: ClassPair, scenes: list[SceneGraph]) -> list[Statement]:
    """The pair's two rows, the true one first. `scenes` are the graphs of the pair's `images`."""
    rows = [_row(pair, pair.true, scenes[0], True), _row(pair, pair.false, scenes[1], False)]
    quartet = short_hash(rows[0].id + rows[1].id)
    return [row._replace(quartet=quartet, group=f"{quartet}-1", pair=f"{quartet}-1") for row in rows]


def _row(pair: ClassPair, side: ClassView, scene: SceneGraph, label: bool) -> Statement:
    marks, asked, image = pair.marks, pair.asked, scene.image
    window = side.close_up.window if side.close_up else None
    shown = (marks_shown(marks, side.close_up) if side.close_up else marks.in_frame(side.frame)).tolist()
    # The marks that the label rests on. A whole frame's lack of a class rests on none, unless another label denies it.
    if side.close_up:
        grounds = [side.close_up.mark]
    else:
        deciding = {asked.name} if label else set() if asked.category == "presence" else set(asked.siblings)
        grounds = [mark for mark in shown if not deciding.isdisjoint(marks.classes_of(mark))]
    by_id = {entity.id: entity for entity in scene.entities}
    entities = [by_id[marks.ids[mark]] for mark in grounds]
    class_values = {value for each in marks.classes for value in each.values} if entities else set()
    phrases = [phrase for entity in entities for phrase in entity.values if phrase.object in class_values]
    # Where a person corrected the value, the label rests on the correction and not on the value that they rejected.
    phrases = [phrase for phrase in phrases if not label or phrase.object in asked.values]
    contains = scene.global_phrase("contains", entities[0].noun.name) if entities else None
    instances = [mark for mark in shown if asked.name in marks.classes_of(mark)]
    area = max((int(marks.boxes[mark, 2:].prod()) for mark in instances), default=0)
    is_centered = window is not None and not asked.complete
    clause = asked.sentence[0].lower() + asked.sentence[1:]
    text = AT_THE_CENTER.format(clause=clause) if is_centered else asked.sentence
    view = View(tuple(window)) if window else None
    is_plain_noun = not asked.values and asked.nouns[0] == asked.concept
    place = "@{},{},{},{}".format(*window) if window else ""
    names = (name for mark in shown for name in marks.classes_of(mark))
    return Statement(
        id=statement_id(image.key, view, text),
        group="",
        pair="",
        quartet="",
        image=image.key,
        image_path=image.path,
        view=view,
        text=text,
        label=label,
        category=asked.category,
        witness=None if label else "exclusive value" if is_centered or asked.category != "presence" else "absence",
        phrases=((asked.concept, "is", " and ".join(asked.values) or "present"),),
        nouns_present=label or asked.category != "presence" or is_worn(asked) or asked.concept in scene.named,
        concept=asked.concept,
        dataset=image.dataset,
        photo=image.photo,
        width=image.width,
        height=image.height,
        boxes=tuple(entity.box for entity in entities if entity.box),
        origin=entities[0].origin if entities else None,
        proposer=contains.source if contains and entities[0].origin == "proposed" else None,
        claim=phrase_key(
            f"{image.key}: {asked.concept if is_plain_noun else normalise(asked.name)}{place}", "is", "present"
        ),
        entity_keys=tuple(entity.key for entity in entities),
        phrase_keys=tuple(phrase.key for phrase in (*phrases, *filter(None, [contains]))),
        wording=AT_THE_CENTER.format(clause="{class}") if is_centered else "{class}",
        view_kind="close-up" if window else "whole",
        digest=image.digest,
        class_name=asked.name,
        class_size=sqrt(area) if label and area else None,
        classes_shown=tuple(sorted(set(names))),
        marks_shown=len(shown),
    )
