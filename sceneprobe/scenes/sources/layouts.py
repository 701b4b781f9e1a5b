"""What a box's four bare numbers are, where a format leaves it open: a corner and a size, or something else."""

from collections import defaultdict
from collections.abc import Iterable

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.detection.boxes import OTHER_LAYOUTS, is_inside
from sceneprobe.scenes.formats.format import Draft
from sceneprobe.scenes.photographs.frames import frame_of
from sceneprobe.scenes.scene import Box, Entity, Source
from sceneprobe.scenes.sources.photos import Photo

MOST_OUTSIDE = 0.1  # of the boxes, as a corner and a size
Size = tuple[int, int]


def settle_layouts(photos: Iterable[Photo], source: Source) -> None:
    """Where a file's boxes don't fit their images, reads them in the one other layout in which all of them do."""
    entities: dict[InputFile, list[Entity]] = defaultdict(list)
    sized: dict[InputFile, list[tuple[Box, Size]]] = defaultdict(list)
    for photo in photos:
        for part in photo.parts:
            if isinstance(draft := part.content, Draft) and draft.has_open_layout and draft.entities:
                entities[part.file] += draft.entities
                if size := _size(draft, photo):
                    sized[part.file] += [(entity.box, size) for entity in draft.entities if entity.box]
    for file, boxes in sized.items():
        # One box that overshoots proves no layout.
        if len(boxes) <= 2 or sum(not is_inside(*each) for each in boxes) <= MOST_OUTSIDE * len(boxes):
            continue
        fitting = [name for name, read in OTHER_LAYOUTS.items() if all(is_inside(read(*box), at) for box, at in boxes)]
        if len(fitting) == 1:
            source.notes[f"read boxes as {fitting[0]}, since only then do they fit their images"] += len(boxes)
            for entity in entities[file]:
                entity.box = entity.box and OTHER_LAYOUTS[fitting[0]](*entity.box)


def _size(draft: Draft, photo: Photo) -> Size | None:
    if draft.relative:
        return 1, 1
    if draft.width and draft.height:
        return draft.width, draft.height
    return frame.upright if photo.file and (frame := frame_of(photo.file)) else None
