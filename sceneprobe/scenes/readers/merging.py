"""One scene from what several files or records say of one image."""

from msgspec.structs import replace

from sceneprobe.scenes.scene import Entity, Scene


def resized(scene: Scene, across: float, down: float) -> None:
    for entity in scene.entities:
        if entity.box:
            x, y, w, h = entity.box
            entity.box = x * across, y * down, w * across, h * down


def merge_into(scene: Scene, other: Scene) -> None:
    """An id means the same entity in both only where name and box agree too: files number from 0 on their own."""
    if scene.width and scene.height and other.width and other.height:
        resized(other, scene.width / other.width, scene.height / other.height)
    entities = {entity.id: entity for entity in scene.entities}
    taken = {*entities, *(end for phrase in scene.phrases for end in (phrase.subject, phrase.object))}
    ids: dict[str, str] = {}
    for entity in other.entities:
        known = entities.get(entity.id)
        if known and (known.name, known.box) == (entity.name, entity.box):
            add_attributes(known, entity)
            ids[entity.id] = entity.id
        else:
            scene.entities.append(replace(entity, id=_free(entity.id, taken, ids)))
    said = {(phrase.subject, phrase.predicate, phrase.object) for phrase in scene.phrases}
    for phrase in other.phrases:
        subject, object = (ids.get(end) or _free(end, taken, ids) for end in (phrase.subject, phrase.object))
        if (subject, phrase.predicate, object) not in said:
            scene.phrases.append(replace(phrase, subject=subject, object=object))
    scene.labels = list(dict.fromkeys([*scene.labels, *other.labels]))
    scene.width, scene.height = scene.width or other.width, scene.height or other.height


def add_attributes(entity: Entity, other: Entity) -> None:
    if other.attributes:
        entity.attributes = list(dict.fromkeys([*entity.attributes, *other.attributes]))


def _free(id: str, taken: set[str], ids: dict[str, str]) -> str:
    free = id
    while free in taken:
        free += f"+{len(taken)}"
    taken.add(free)
    ids[id] = free
    return free
