"""Reads CVAT's own XML formats, "CVAT for images" and "CVAT for video"."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.xml import has_root, xml_root
from sceneprobe.scenes.formats.detection.attributes import CustomAttributes
from sceneprobe.scenes.formats.detection.marks import Mark, add_marks
from sceneprobe.scenes.formats.format import UNLABELLED, DraftScene, Format, ImageEntry, image_side
from sceneprobe.scenes.formats.shapes import Shape, ellipse_shape, no_shape, outline_shape
from sceneprobe.scenes.geometry import Box, box_around, box_between, box_from_center, rotated
from sceneprobe.scenes.image_files.folders import split_of
from sceneprobe.scenes.masks import Size, mask_from_array
from sceneprobe.scenes.scene import Source

AREAS = ("box", "polygon", "ellipse", "mask", "cuboid")  # the elements that give a box
WITHOUT_AREA = ("tag", "points", "polyline", "skeleton")
LabelledElement = tuple[str, Element]  # a class's name, and the XML element that marks it


class CvatFrame(NamedTuple):
    """One image or video frame, with the elements that annotate it."""

    draft: DraftScene
    shapes: list[LabelledElement]
    subset: str = ""  # the user's own name for its subset in CVAT
    video: str = ""  # `task-` and the id of its CVAT task, if the file holds several videos


def recognises(file: InputFile) -> bool:
    return has_root(file, "annotations") and re.search(r"<(meta|image|track)[\s>]", file.head()) is not None


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    for file in files:
        root = xml_root(file)
        frames = [*_images(file, root), *_video_frames(file, root)]
        shapes = [shape for frame in frames for shape in frame.shapes if shape[1].tag in AREAS]
        custom = CustomAttributes(((name, _attributes(element)) for name, element in shapes), source)
        # A class is declared only if it has boxes or is unused. One with only lines, points or tags would seem absent.
        others = {name for frame in frames for name, element in frame.shapes if element.tag not in AREAS}
        labels = (each for each in root.iterfind("meta//labels/label") if each.findtext("type") not in WITHOUT_AREA)
        declared = [each.findtext("name", "").strip() for each in labels]
        source.declare_classes([*(name for name in declared if name not in others), *(name for name, _ in shapes)])
        labelled = [frame for frame in frames if frame.shapes]
        if len(labelled) < len(frames):
            source.notes[UNLABELLED] += len(frames) - len(labelled)
        for frame in labelled:
            _fill(frame, file, custom, source)
        for draft, _, subset, video in labelled:
            yield ImageEntry(draft.name, file, draft, subset=split_of(subset), folder=subset, video=video)


def _fill(frame: CvatFrame, file: InputFile, custom: CustomAttributes, source: Source) -> None:
    """Adds the frame's elements to its draft: tags as labels of the image, and the others as entities."""
    draft, marks = frame.draft, list[Mark]()
    for name, element in frame.shapes:
        if element.tag == "tag":
            draft.labels = [*draft.labels, name, *filter(None, _attributes(element).values())]
        elif element.tag not in AREAS and name not in source.classes:
            source.notes["skipped lines, points and skeletons"] += 1
        else:
            box, shape = _geometry(file, element, f"image {draft.name}")
            if entity := custom.entity(str(len(marks)), name, box, _attributes(element)):
                marks.append(Mark(entity, None if element.get("group_id") == "0" else element.get("group_id"), shape))
    add_marks(draft, marks)


def _draft(file: InputFile, name: str, width: str | None, height: str | None) -> DraftScene:
    sides = [image_side(file.coordinate(text, "a size", f"image {name}")) if text else None for text in (width, height)]
    return DraftScene(name, [], [], sides[0], sides[1], detection=True)


def _images(file: InputFile, root: Element) -> Iterator[CvatFrame]:
    """The frames of a "CVAT for images" file."""
    tasks = root.iterfind("meta//task")
    videos = {task.findtext("id") for task in tasks if task.findtext("mode") == "interpolation"}
    for image in root.iterfind("image"):
        draft = _draft(file, image.get("name", ""), image.get("width"), image.get("height"))
        shapes = [(element.get("label", ""), element) for element in image]
        task = image.get("task_id")
        video = f"task-{task}" if len(videos) > 1 and task in videos else ""
        yield CvatFrame(draft, shapes, image.get("subset", ""), video)


def _video_frames(file: InputFile, root: Element) -> Iterator[CvatFrame]:
    """The frames of a "CVAT for video" file, which lists its shapes by track: one thing, followed through frames."""
    frames: dict[tuple[str | None, int], list[LabelledElement]] = defaultdict(list)
    for track in root.iterfind("track"):
        for element in (element for element in track if element.get("outside") != "1"):
            number = round(file.coordinate(element.get("frame"), "frame", f"track {track.get('id')}"))
            frames[track.get("task_id"), number].append((track.get("label", ""), element))
    if len({task for task, _ in frames}) > 1:
        raise file.error('holds the tracks of several videos. Export it as "CVAT for images".')
    size = [root.findtext(f"meta//original_size/{name}") for name in ("width", "height")]
    for (_, number), shapes in sorted(frames.items()):
        yield CvatFrame(_draft(file, f"frame_{number:06d}", *size), shapes)


def _attributes(element: Element) -> dict[str, str]:
    return {each.get("name", ""): each.text or "" for each in element.iterfind("attribute")}


def _geometry(file: InputFile, element: Element, place: str) -> tuple[Box | None, Shape]:
    """The upright box around an element, and the shape for its mask. Lines and points have neither."""

    def numbers(*names: str) -> list[float]:
        return [file.coordinate(element.get(name), f"{name} of a <{element.tag}>", place) for name in names]

    degrees = numbers("rotation")[0] if element.get("rotation") else 0
    if element.tag == "box":
        return rotated(box_between(*numbers("xtl", "ytl", "xbr", "ybr")), degrees), no_shape
    if element.tag == "mask":
        box = Box(*numbers("left", "top", "width", "height"))
        return box, partial(_mask, element.get("rle", ""), box)
    if element.tag == "ellipse":
        x, y, rx, ry = numbers("cx", "cy", "rx", "ry")
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        across, down = math.hypot(rx * cos, ry * sin), math.hypot(rx * sin, ry * cos)
        return box_from_center(x, y, 2 * across, 2 * down), ellipse_shape(x, y, rx, ry, degrees)
    if element.tag == "cuboid":
        xs, ys = (numbers(*(axis + at + face for at in ("tl", "tr", "bl", "br") for face in "12")) for axis in "xy")
        return box_around(xs, ys), no_shape
    if element.tag != "polygon":
        return None, no_shape
    points = [file.coordinate(text, "a point", place) for text in re.split("[,;]", element.get("points", ""))]
    if len(points) % 2:
        raise file.error("a <polygon> has a point with one number.", place)
    return box_around(points[::2], points[1::2]), outline_shape([points])


def _mask(rle: str, box: Box, size: Size) -> str | None:
    """Decodes a bitmap. CVAT's run lengths go along the rows of the mask's box, starting outside the mask."""
    left, top, width, height = map(round, box)
    runs = [int(text) for text in rle.split(",")]
    if min(runs) < 0 or sum(runs) != width * height or width * height > size[0] * size[1]:
        raise ValueError("the runs do not fill the box")
    return mask_from_array(np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width), size, (left, top))


CVAT = Format("cvat", recognises, read)
