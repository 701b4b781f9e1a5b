"""Reads YOLO's format, which has one text file of labels for each image.

Each line is a class's number and then a box (center and size), an outline, or a box and the points of a pose. All
coordinates are shares of the image's width and height. `yolo_settings` reads the classes' names, and `yolo_subsets` the
division into train, valid and test.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.detection.yolo_settings import (
    NAMES_FILE,
    YoloClasses,
    folder_described_by,
    is_label_studio_notes,
    is_settings,
    settings_in,
    yolo_classes,
)
from sceneprobe.scenes.formats.detection.yolo_subsets import declared_subsets
from sceneprobe.scenes.formats.format import UNLABELLED, DraftScene, Format, ImageEntry
from sceneprobe.scenes.formats.shapes import outline_shape
from sceneprobe.scenes.geometry import Box, box_around, box_from_center
from sceneprobe.scenes.image_files.folders import files_at_and_above, is_split_folder
from sceneprobe.scenes.image_files.videos import video_of
from sceneprobe.scenes.scene import Entity, Source

LABEL_FOLDER = re.compile(r"labels?|labelTxt|annotations?|obj_.*data|obj|yolo(_\w+)?", re.IGNORECASE)
LABEL_LINE = re.compile(r"\s*\d+(\.0*)?([\s,]+[-+.\de]+){4,}\s*", re.IGNORECASE)
CVAT_FOLDER = re.compile(r"obj_(.+)_data")  # CVAT's folder for one subset, such as obj_train_data
LOWEST, HIGHEST = -0.5, 1.5  # the range of a coordinate, since an outline may reach outside the image
FOLDERS_ABOVE = 3  # A label file's `LABEL_FOLDER` is looked for among this many of the folders that hold it.
# To tell poses from outlines: the files that are sampled, the lines that must be decisive, and the share that must
# agree.
SAMPLED_FILES, FEWEST_TO_TELL, LEAST_SHARE = 50, 3, 0.9


def is_lookup(file: InputFile) -> bool:
    if NAMES_FILE.fullmatch(file.path.name):
        return not _first_line_is_label(file)
    return is_settings(file) or is_label_studio_notes(file)


def _first_line_is_label(file: InputFile) -> bool:
    lines = (line for line in file.head().splitlines() if line.strip() and not line.startswith("#"))
    return LABEL_LINE.fullmatch(next(lines, "")) is not None


def recognises(file: InputFile) -> bool:
    """True for a file of labels. Any text file in a folder `labels` counts, so that a damaged one is refused."""
    if file.path.suffix.lower() != ".txt" or file.path.stem.lower().startswith(("readme", "license")):
        return False
    in_labels = any(folder.name.lower() == "labels" for folder in file.path.parents[:2])
    return in_labels or not file.opening or _first_line_is_label(file)


def home_of(folder: Path) -> Path:
    """The data set's top folder: the one above `labels`, for both `labels/train` and `train/labels`."""
    inner = [each for each in (folder, *folder.parents)[:FOLDERS_ABOVE] if LABEL_FOLDER.fullmatch(each.name)]
    return inner[0].parent if inner else folder


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    lookups = list(filter(is_lookup, files))
    lists = [file for file in files if file.lists_images]
    labels = [file for file in files if not file.lists_images and file not in lookups]
    lookups = lookups or _lookups_above(labels[0])
    if not (classes := yolo_classes(lookups)):
        cause = "YOLO gives classes by number. Put data.yaml or classes.txt, with their names, beside the labels."
        raise labels[0].error(cause)
    if not classes.starts_with_box and _start_with_boxes(_sample(labels)):
        source.notes["read each line as a box and then points, since the points lie in that box"] = 1
        classes = classes._replace(starts_with_box=True)
    source.declare_classes(list(classes.names.values()))
    source.every_image_is_listed = True
    subsets = declared_subsets(
        {file: settings_in(file) for file in lookups if is_settings(file)}, labels, lists, source
    )
    by_folder: dict[Path, list[InputFile]] = defaultdict(list)
    for file in labels:
        by_folder[file.path.parent].append(file)
    writes_every_image = any(map(is_label_studio_notes, lookups)) or any(map(_is_cvat_list, lists))
    for folder, own in by_folder.items():
        within = folder.relative_to(home_of(folder)).parts
        steps = [step for step in within[1:] if not is_split_folder(step)]
        is_cvat = any(map(CVAT_FOLDER.fullmatch, within))
        has_tracks = not classes.starts_with_box and _have_track_ids(_sample(own))
        for file in own:
            if (writes_every_image or is_cvat) and not file.opening:
                source.notes[UNLABELLED] += 1
                continue
            name, draft = "/".join([*steps, file.path.stem]), partial(_draft, file, classes)
            entry = ImageEntry(
                name, file, draft, folder=within[0] if is_cvat else "", declared=tuple(subsets.get(file, ()))
            )
            if has_tracks and not video_of(name):
                entry.video = (home_of(folder) if LABEL_FOLDER.fullmatch(folder.name) else folder).name or "tracks"
            yield entry


def _sample(files: list[InputFile]) -> list[InputFile]:
    return files[:: len(files) // SAMPLED_FILES + 1]


def _is_cvat_list(file: InputFile) -> bool:
    """True for a list of images from CVAT's Ultralytics export.

    It lists a subset `X` in `X.txt`, with paths that start with a folder `data` which the export does not have.
    """
    return file.head().startswith(f"data/images/{file.path.stem}/") and file.path.absolute().parent.name != "data"


def _lookups_above(label: InputFile) -> list[InputFile]:
    """Finds the class names in the folders above a label file, for a user who imports `train/` alone."""
    for paths in () if label.archive else files_at_and_above(label.path.parent, LABEL_FOLDER):
        if found := list(filter(is_lookup, (InputFile(path) for path in paths if path.suffix in YOLO.suffixes))):
            return found
    return []


def _ends_with_track_id(cells: list[str]) -> bool:
    """True if the line ends with the id of a track, which is one thing that is followed through a video.

    A class and its points make an odd number of cells. One more cell is a track's id if it is a whole number, and
    otherwise a model's confidence.
    """
    return len(cells) >= 6 and len(cells) % 2 == 0 and cells[-1].isdecimal()


def _have_track_ids(files: list[InputFile]) -> bool:
    return any(_ends_with_track_id(line.split()) for file in files for line in file.head().splitlines())


def _start_with_boxes(files: list[InputFile]) -> bool:
    """True if the long lines are each a box followed by points, and not an outline.

    The sign is that the later points all lie inside that box, while its width and height, read as a point, do not.
    """
    lines = (line for file in files for line in file.head().splitlines())
    verdicts = []
    for line in lines:
        with suppress(ValueError):
            _, x, y, w, h, *rest = map(float, line.split())
            # Poses give each point's visibility, and put those that are not marked at 0.
            step = 3 if len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2} else 2
            points = [(w, h), *(point for point in zip(rest[::step], rest[1::step], strict=True) if any(point))]
            inside = [abs(a - x) <= 0.55 * w and abs(b - y) <= 0.55 * h for a, b in points]
            if len(points) > 1 and not all(inside):  # If the size lies in the box too, the line fits both readings.
                verdicts.append(all(inside[1:]))
    return len(verdicts) >= FEWEST_TO_TELL and sum(verdicts) >= LEAST_SHARE * len(verdicts)


def _draft(file: InputFile, classes: YoloClasses) -> DraftScene:
    entities, shapes = [], []
    for number, line in enumerate(file.text().splitlines(), 1):
        if not (cells := line.split()) or line.startswith("#"):
            continue
        if _ends_with_track_id(cells) and not classes.starts_with_box:
            cells.pop()
            line = " ".join(cells)
        try:
            label, *numbers = map(float, cells if len(cells) > 1 and "," not in line else _comma_cells(line, cells))
        except ValueError:
            raise file.error(f"not a class number and numbers: {line[:60]!r}.", f"line {number}") from None
        if (name := classes.names.get(label)) is None:  # type: ignore[call-overload]
            listed = f"the {len(classes.names)} in {classes.file.path.name}"
            cause = f"class {cells[0][:20]} is not among {listed}, which start at 0."
            raise file.error(cause, f"line {number}")
        numbers = numbers[:4] if classes.starts_with_box else numbers
        entities.append(Entity(str(number), name, _box(numbers, file, number)))
        if len(numbers) > 4:
            shapes.append((entities[-1], outline_shape([numbers])))
    return DraftScene("", entities, [], relative=True, detection=True, upright=True, shapes=shapes)


def _comma_cells(line: str, cells: list[str]) -> list[str]:
    """Splits a line that has commas. They separate the numbers, or else they are decimal commas."""
    if "." in line or len(cells) == 1:
        return line.replace(",", " ").split() or [""]
    return [cell.replace(",", ".") for cell in cells]


def _box(numbers: list[float], file: InputFile, line: int) -> Box:
    """The box of a label line, from its center and size or around its outline."""
    if len(numbers) != 4 and (len(numbers) < 6 or len(numbers) % 2):
        cause = (
            "these look like a model's predictions, with a confidence"
            if len(numbers) == 5
            else f"it has {len(numbers)}"
        )
        raise file.error(f"after its class, a box has 4 numbers and an outline 6, 8 or more; {cause}.", f"line {line}")
    for each in numbers:
        if not LOWEST <= each <= HIGHEST:
            raise file.error(f"{each:g} is no share of the image. YOLO's numbers run from 0 to 1.", f"line {line}")
    if len(numbers) > 4:
        return box_around(numbers[::2], numbers[1::2])
    return box_from_center(*numbers)


YOLO = Format(
    "yolo",
    recognises,
    read,
    is_lookup,
    shares_folder=True,
    suffixes=(".txt", ".yaml", ".yml", ".names", ".labels", ".data"),
    home_of=home_of,
    folder_described_by=folder_described_by,
)
