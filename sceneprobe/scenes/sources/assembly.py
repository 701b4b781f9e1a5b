"""Makes one scene of an image from all its entries and from the header of its file.

An *entry* is what one annotation file says about the image, and a *draft* is the unfinished scene that an entry holds.
"""

import os
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from sceneprobe.scenes.files import limits
from sceneprobe.scenes.formats.detection.marks import SAME_MARK, overlap
from sceneprobe.scenes.formats.format import DraftScene, ImageEntry
from sceneprobe.scenes.formats.shapes import draw_masks, segment_mask
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.image_files.headers import read_image_header
from sceneprobe.scenes.masks import Size
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.sources.annotated_images import AnnotatedImage
from sceneprobe.scenes.sources.image_sizes import fit_to_file

# The size that is assumed for an image with no file and with boxes in shares. Any size keeps their order and their
# shares of the image, and crops are scaled to the real file later.
NOMINAL_SIZE = (1024, 1024)


def assemble(image: AnnotatedImage, source: Source) -> tuple[AnnotatedImage, Scene, Sequence[str]] | None:
    """Returns the image, its scene in pixels, and its captions, which are still to be parsed.

    Returns None, with a note, if the image's boxes can't be trusted.
    """
    first, others = (
        image.entries[0].load(),
        [entry.load() for entry in image.entries[1:]] if len(image.entries) > 1 else (),
    )
    header = read_image_header(image.file) if image.file else None
    if not image.file:
        source.notes["images have no file, so no model can be shown them (--images names their folder)"] += 1
    elif not header:
        source.notes["skipped image files that are empty, damaged or too large"] += 1
    captions: list[str] = []
    size, relative = None, []
    for draft in (first, *others):
        if not size and draft.width and draft.height:
            size = draft.width, draft.height
        if isinstance(draft, DraftScene):
            captions += draft.captions
            if draft.relative:
                relative.append(draft)
    size = size or (header.upright if header else None)
    if relative and not size:
        source.notes["assumed 1024 by 1024 for images with relative boxes and no file"] += 1
    for entry, draft in zip(image.entries, (first, *others), strict=True):
        _add_masks(entry, draft, size, source)
    for draft in relative:
        size = size or NOMINAL_SIZE
        _scale_boxes(draft, draft.width or size[0], draft.height or size[1])
    width, height = size or (None, None)
    scene = Scene(
        image.name, first.entities, first.phrases, width, height, None, first.labels, first.assertions, first.complete
    )
    check_size(scene, image)
    if others and not _merge_entries(scene, first, others, image, source):
        return None
    if image.file and header:
        scene.path = image.file[len(str(source.images).rstrip(os.sep)) + 1 :].replace(os.sep, "/")
        if not fit_to_file(scene, first if isinstance(first, DraftScene) else None, header, source.notes):
            return None
    return image, scene, captions


def _add_masks(entry: ImageEntry, draft: Scene, size: Size | None, source: Source) -> None:
    """Makes the entities' masks, from a panoptic PNG or from the draft's shapes."""
    if entry.segments and entry.segments.file:
        ids = zip(draft.entities, entry.segments.ids, strict=False)
        shapes = [(entity, partial(segment_mask, entry.segments.file, id)) for entity, id in ids if id is not None]
        draw_masks(shapes, (1, 1), source.notes)
    elif entry.segments:
        source.notes["images have no masks, since their panoptic PNG was not found"] += 1
    elif isinstance(draft, DraftScene) and draft.shapes:
        listed = (draft.width, draft.height) if draft.width and draft.height else size
        if canvas := (1, 1) if draft.relative else listed:
            draw_masks(draft.shapes, canvas, source.notes)


def _merge_entries(scene: Scene, first: Scene, others: Sequence[Scene], image: AnnotatedImage, source: Source) -> bool:
    """Adds the image's other entries to the scene of the first. Returns False if they contradict it."""
    for entry, draft in zip(image.entries[1:], others, strict=True):
        if scene.width and scene.height and draft.width and draft.height:
            _scale_boxes(draft, scene.width / draft.width, scene.height / draft.height)
        is_repeat = all(isinstance(each, DraftScene) and each.detection for each in (first, draft))
        if is_repeat and not _reconcile(scene, draft, entry.file is image.entries[0].file, source):
            source.notes["left out images that were labelled twice, with different results"] += 1
            return False
        merge_into(scene, draft)
        check_size(scene, image)
    return True


def _reconcile(scene: Scene, other: Scene, same_classes: bool, source: Source) -> bool:
    """Compares a second labelling of an image with the first, and removes from it the marks that both have.

    Returns False if they disagree about a class. With `same_classes`, both labellers were asked for all classes, so a
    class that only one marked is a disagreement too.
    """
    ours, theirs = ({entity.name for entity in each.entities} for each in (scene, other))
    shared = ours | theirs if same_classes and ours and theirs else ours & theirs
    unmatched = [entity for entity in scene.entities if entity.name in shared]
    for entity in (entity for entity in other.entities if entity.name in shared):
        twin = max(unmatched, key=lambda each: overlap(each, entity), default=None)
        if twin is None or overlap(twin, entity) < SAME_MARK:
            return False
        twin.add_attributes(entity.attributes)
        twin.mask = twin.mask or entity.mask
        unmatched = [each for each in unmatched if each is not twin]
    other.entities = [entity for entity in other.entities if entity.name not in shared]
    if shared and not unmatched:
        source.notes["merged images that were labelled twice, with the same result"] += 1
    return not unmatched


def check_size(scene: Scene, image: AnnotatedImage) -> None:
    """Refuses a scene with more entities or phrases, or a longer name, than `limits` allows."""
    values = [value for entity in scene.entities for value in entity.attributes]
    words = [entity.name for entity in scene.entities] + [phrase.predicate for phrase in scene.phrases]
    longest = max(map(len, [*words, *values, *scene.labels]), default=0)
    phrases = len(scene.phrases) + len(scene.assertions) + len(values)
    if len(scene.entities) > limits.ENTITIES:
        cause = f"{len(scene.entities):,} entities, and the limit is {limits.ENTITIES:,}."
    elif phrases > limits.PHRASES:
        cause = f"{phrases:,} phrases, and the limit is {limits.PHRASES:,}."
    elif longest > limits.NAME_LENGTH:
        cause = f"{longest:,} characters in one name, and the limit is {limits.NAME_LENGTH:,}."
    else:
        return
    raise image.entries[0].file.error(cause, f"image {scene.name}")


def _scale_boxes(scene: Scene, across: float, down: float) -> None:
    for entity in scene.entities:
        if entity.box:
            x, y, w, h = entity.box
            entity.box = Box(x * across, y * down, w * across, h * down)


def merge_into(scene: Scene, other: Scene) -> None:
    """Adds the entities, phrases and labels of `other` to `scene`.

    Each file numbers its entities by itself. So an id means the same entity in both only if the name and box agree too.
    """
    entities = {entity.id: entity for entity in scene.entities}
    taken = {*entities, *(end for phrase in scene.phrases for end in (phrase.subject, phrase.object))}
    ids: dict[str, str] = {}
    for entity in other.entities:
        known = entities.get(entity.id)
        if known and (known.name, known.box) == (entity.name, entity.box):
            known.add_attributes(entity.attributes)
            ids[entity.id] = entity.id
        else:
            scene.entities.append(replace(entity, id=_unused_id(entity.id, taken, ids)))
    said = {(phrase.subject, phrase.predicate, phrase.object) for phrase in scene.phrases}
    for phrase in other.phrases:
        subject, object = (ids.get(end) or _unused_id(end, taken, ids) for end in (phrase.subject, phrase.object))
        if (subject, phrase.predicate, object) not in said:
            scene.phrases.append(replace(phrase, subject=subject, object=object))
    scene.assertions = [
        *scene.assertions,
        *(replace(a, subject=ids.get(a.subject or ""), object=ids.get(a.object or "")) for a in other.assertions),
    ]
    scene.labels = list(dict.fromkeys([*scene.labels, *other.labels]))
    scene.complete = list(dict.fromkeys([*scene.complete, *other.complete]))
    scene.width, scene.height = scene.width or other.width, scene.height or other.height


def _unused_id(id: str, taken: set[str], ids: dict[str, str]) -> str:
    """Returns an id like `id` that is not in `taken`, and records the replacement in `ids`."""
    free = id
    while free in taken:
        free += f"+{len(taken)}"
    taken.add(free)
    ids[id] = free
    return free
