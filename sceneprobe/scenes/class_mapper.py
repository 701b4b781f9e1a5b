"""Gives each entity the noun and values that its class stands for: a `white-bishop` becomes a bishop that is white."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from sceneprobe.language.classes.class_list import overlapping_classes
from sceneprobe.language.classes.meaning import INFERRED_PERSON, Meanings, mark_noun
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import shared_area
from sceneprobe.scenes.scene import Entity, Scene
from sceneprobe.scenes.tables import salt_of

ON_PERSON = 0.7  # A garment is on a person if this share of its box lies in the person's box.
EXAMPLES = 6  # crops of each class on the contact sheet that `import` writes
# A box with less area than a square of this side, in pixels, is an example only if its class lacks larger ones.
LEGIBLE = 32


class Example(NamedTuple):
    """A marked thing to show on the contact sheet of classes. In sorted order, the best examples come first."""

    is_tiny: bool
    salt: int  # a hash of its image's name, which orders the images at random
    path: str
    box: tuple[float, ...]  # x, y, width and height as shares of the image's sides, or () for a whole image


class ClassMapper:
    """Applies the meanings of a data set's classes to its scenes, and collects examples of each class on the way.

    `complete` holds the classes of which the data set marks every instance. `are_own` is True if the user chose the
    classes, and False for those of COCO and LVIS.
    """

    def __init__(
        self, meanings: Meanings, lexicon: Lexicon, complete: Collection[str] = (), are_own: bool = True
    ) -> None:
        self._meanings = meanings
        self.examples: dict[str, list[Example]] = defaultdict(list)  # by class, from the scenes so far
        self._nouns = {name: mark_noun(name, meaning) for name, meaning in meanings.items()}
        things = {name: meaning for name, meaning in meanings.items() if meaning.is_thing}
        self._people = {name for name, meaning in things.items() if lexicon.noun(meaning.noun).kind == "person"}
        self._uncounted = {
            name for name, each in things.items() if each.several or (are_own and not each.is_countable(lexicon))
        }
        self._classes_by_noun: dict[str, set[str]] = defaultdict(set)
        for name, others in overlapping_classes(meanings, lexicon).items():
            # `traffic-light-2` is kept out and may be a traffic light, so its marks leave that noun incomplete.
            unused = {other for other in others if not meanings[other].use and name in things}
            self._classes_by_noun[self._nouns[name]] |= {name, *unused}
        self.nouns = set(self._classes_by_noun)
        self.complete = self.complete_nouns(complete) & {meaning.noun for meaning in things.values()}

    def __contains__(self, name: str) -> bool:
        return name in self._meanings

    def __bool__(self) -> bool:
        return bool(self._meanings)

    def complete_nouns(self, classes: Collection[str]) -> set[str]:
        """The nouns of which every instance is marked, given that this is true of `classes`.

        Several classes may share a noun, as `white-bishop` and `black-bishop` do. All of them must then be complete.
        """
        known = {name for name in classes if name in self and self._meanings[name].use}
        known -= {name for name in known if self._meanings[name].complete is False}
        return {noun for noun in {self._nouns[name] for name in known} if self._classes_by_noun[noun] <= known}

    def apply(self, scene: Scene, whole_images: bool, notes: Counter[str]) -> None:
        """Sets the noun and values of the scene's entities.

        With `whole_images`, each class label first becomes an entity with no box, which may stand for any number of
        things.
        """
        if whole_images:
            labels = dict.fromkeys(label for label in scene.labels if label in self)
            scene.entities = [*scene.entities, *(Entity(f"label {label}", label, group=True) for label in labels)]
            scene.labels = [label for label in scene.labels if label not in labels]
        garments = []
        for entity in scene.entities:
            if (meaning := self._meanings.get(entity.name)) is None:
                continue
            entity.noun = self._nouns[entity.name]
            entity.group |= entity.name in self._uncounted
            if meaning.use:
                entity.add_attributes(meaning.values)
                garments += [entity] * bool(meaning.worn)
        if garments:
            self._describe_wearers(scene, garments, notes)
        if scene.path:
            self._keep_examples(scene, scene.path)

    def _keep_examples(self, scene: Scene, path: str) -> None:
        """Keeps one entity of each class in the scene, if it is among that class's best examples so far."""
        salt = salt_of(scene.name)
        for name, entity in {each.name: each for each in scene.entities if each.name in self._meanings}.items():
            kept, box = self.examples[name], entity.box
            is_tiny = box is not None and box.w * box.h < LEGIBLE**2
            if len(kept) < EXAMPLES or (is_tiny, salt) < kept[-1][:2]:
                sides = (scene.width or 1, scene.height or 1) * 2
                shares = tuple(each / side for each, side in zip(box, sides, strict=True)) if box else ()
                kept[:] = sorted([*kept, Example(is_tiny, salt, path, shares)])[:EXAMPLES]

    def _describe_wearers(self, scene: Scene, garments: list[Entity], notes: Counter[str]) -> None:
        """Gives the values of a mark such as `NO-Hardhat` to the person whose box holds it.

        A mark that lies in no person's box becomes an inferred person. One that could be on either of two people
        describes neither. If two marks of one garment on a person disagree, the person gets the values of neither.
        """
        people = [entity for entity in scene.entities if entity.name in self._people and not entity.group]
        worn: dict[str, set[str | None]] = {entity.id: set() for entity in people}
        for mark in sorted(garments, key=lambda each: (-each.box.w * each.box.h if each.box else 0, each.id)):
            meaning = self._meanings[mark.name]
            around = [each for each in people if _is_worn_by(each, mark)]
            if not around:
                mark.noun = INFERRED_PERSON
            elif len(around) == 1 and meaning.worn not in worn[around[0].id]:
                around[0].add_attributes(meaning.values)
                worn[around[0].id].add(meaning.worn)
            elif len(around) > 1 or not set(meaning.values) <= set(around[0].attributes):  # A second glove is no news.
                notes["marks of what is worn could be on either of two people, and describe neither"] += 1
                for each in (each for each in around if meaning.worn in worn[each.id]):
                    each.attributes = [value for value in each.attributes if not value.endswith(meaning.worn or "")]


def _is_worn_by(person: Entity, mark: Entity) -> bool:
    """True if most of the mark's box lies inside the person's box."""
    if not (person.box and mark.box):
        return False
    return bool(shared_area(person.box, mark.box) >= ON_PERSON * mark.box.w * mark.box.h)
