"""From a photo's parts to its finished scene."""

import os

from sceneprobe.scenes.readers import limits
from sceneprobe.scenes.readers.images import Frame, frame_of
from sceneprobe.scenes.readers.merging import merge_into, resized
from sceneprobe.scenes.readers.parts import Draft
from sceneprobe.scenes.readers.photos import Photo
from sceneprobe.scenes.scene import Scene, Source

# Relative boxes keep their sides, order and shares of the picture on any canvas. Crops scale to the real file.
NOMINAL_SIZE = (1024, 1024)


def assemble(photo: Photo, source: Source) -> tuple[Scene, list[str]]:
    """The scene, and its captions, which are yet to be parsed."""
    drafts = [part.load() for part in photo.parts]
    frame = frame_of(photo.file) if photo.file else None
    if not photo.file:
        source.notes["images have no file, so no model can be shown them (--images names their folder)"] += 1
    elif not frame:
        source.notes["skipped image files that are empty, damaged or too large"] += 1
    listed = next(((draft.width, draft.height) for draft in drafts if draft.width and draft.height), None)
    size = listed or (frame.upright if frame else None)
    if not size and any(isinstance(draft, Draft) and draft.relative for draft in drafts):
        source.notes["assumed 1024 by 1024 for images with relative boxes and no file"] += 1
        size = NOMINAL_SIZE
    scene = _merged(photo, drafts, size)
    if photo.file and frame:
        scene.path = photo.file[len(str(source.images).rstrip(os.sep)) + 1 :].replace(os.sep, "/")
        _compare_with_file(scene, frame, source)
    return scene, [caption for draft in drafts if isinstance(draft, Draft) for caption in draft.captions]


def _merged(photo: Photo, drafts: list[Scene], size: tuple[int, int] | None) -> Scene:
    first, (width, height) = drafts[0], size or (None, None)
    scene = Scene(photo.name, first.entities, first.phrases, width, height, None, first.labels)
    for draft in drafts:
        if isinstance(draft, Draft) and draft.relative and size:
            resized(draft, draft.width or size[0], draft.height or size[1])
        if draft is not first:
            merge_into(scene, draft)
        check_size(scene, photo)
    return scene


def _compare_with_file(scene: Scene, frame: Frame, source: Source) -> None:
    size = scene.width, scene.height
    if size == frame.upright:
        return
    if size != frame.stored:
        source.notes["found image files of another size than listed (crops are scaled to them)"] += 1
        return
    # The labelling tool ignored EXIF and showed the photograph on its side. Models are shown it upright.
    source.notes["repaired boxes of photographs that were marked lying on their side"] += 1
    scene.width, scene.height = frame.upright
    for entity in scene.entities:
        entity.box = entity.box and frame.turned(entity.box)


def check_size(scene: Scene, photo: Photo) -> None:
    values = [value for entity in scene.entities for value in entity.attributes]
    words = {*values, *[entity.name for entity in scene.entities], *[phrase.predicate for phrase in scene.phrases]}
    for count, limit, what in (
        (len(scene.entities), limits.ENTITIES, "entities"),
        (len(scene.phrases) + len(values), limits.PHRASES, "phrases"),
        (max(map(len, (*words, *scene.labels)), default=0), limits.NAME_LENGTH, "characters in one name"),
    ):
        if count > limit:
            raise photo.parts[0].file.error(f"{count:,} {what}, and the limit is {limit:,}.", f"image {scene.name}")
