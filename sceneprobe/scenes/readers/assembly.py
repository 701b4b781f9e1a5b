"""From a picture's parts to its finished scene."""

import os
from pathlib import Path

from sceneprobe.scenes.readers import limits
from sceneprobe.scenes.readers.images import size_of
from sceneprobe.scenes.readers.merging import merge_into, resized
from sceneprobe.scenes.readers.parts import Draft
from sceneprobe.scenes.readers.pictures import Picture
from sceneprobe.scenes.scene import Scene, Source

# Relative boxes keep their sides, order and shares of the picture on any canvas. Crops scale to the real file.
NOMINAL_SIZE = (1024, 1024)


def assemble(picture: Picture, source: Source) -> tuple[Scene, list[str]]:
    """The scene, and its captions, which are yet to be parsed."""
    drafts = [part.load() for part in picture.parts]
    file, size = picture.file, next(((d.width, d.height) for d in drafts if d.width and d.height), None)
    if file and not size:
        size = size_of(Path(file))
    if file and not (size and _has_content(file)):
        source.notes["images left without a file: it is empty or not a picture"] += 1
        file = None
    if not size and any(isinstance(draft, Draft) and draft.relative for draft in drafts):
        source.notes["images given a size of 1024 by 1024: their boxes are relative and their files are absent"] += 1
        size = NOMINAL_SIZE
    path = file[len(str(source.images).rstrip(os.sep)) + 1 :].replace(os.sep, "/") if file else None
    first, (width, height) = drafts[0], size or (None, None)
    scene = Scene(picture.name, first.entities, first.phrases, width, height, path, first.labels)
    for draft in drafts:
        if isinstance(draft, Draft) and draft.relative and size:
            resized(draft, draft.width or size[0], draft.height or size[1])
        if draft is not first:
            merge_into(scene, draft)
        check_size(scene, picture)
    return scene, [caption for draft in drafts if isinstance(draft, Draft) for caption in draft.captions]


def _has_content(file: str) -> bool:
    try:
        return os.stat(file).st_size > 0  # noqa: PTH116 (a Path for each image costs more than the call)
    except OSError:
        return False


def check_size(scene: Scene, picture: Picture) -> None:
    phrases = len(scene.phrases) + sum([len(entity.attributes) for entity in scene.entities])
    for count, limit, what in ((len(scene.entities), limits.ENTITIES, "entities"), (phrases, limits.PHRASES, "phrases")):
        if count > limit:
            raise picture.parts[0].file.error(f"{count:,} {what}, and the limit is {limit:,}.", f"image {scene.name}")
