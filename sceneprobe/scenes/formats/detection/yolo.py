"""YOLO: one text file for each image, with a class number and a box or an outline in shares of the image a line."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.formats.detection.boxes import box_around
from sceneprobe.scenes.formats.format import Draft, Format, Part
from sceneprobe.scenes.photographs.folders import is_split_folder
from sceneprobe.scenes.scene import Box, Entity, Source

NAMES_FILE = re.compile(r"_?(classes|labels|label_?map|names|darknet)(\.txt)|.*\.(names|labels)", re.IGNORECASE)
LABEL_FOLDER = re.compile(r"labels?|labelTxt|annotations?|obj_\w*data|obj|yolo(_\w+)?", re.IGNORECASE)
LABEL_LINE = re.compile(r"\s*\d+(\.0*)?([\s,]+[-+.\de]+){4,}\s*", re.IGNORECASE)
LOWEST, HIGHEST = -0.5, 1.5  # an outline may leave the image
NAMES_BYTES = 1 << 20
FOLDERS_ABOVE = 3
SAMPLED_FILES, FEWEST_TO_TELL, LEAST_SHARE = 50, 3, 0.9


class ClassList(NamedTuple):
    file: InputFile
    names: dict[int, str]
    starts_with_box: bool = False  # and goes on with the points of a pose or an outline


def _is_yaml(file: InputFile) -> bool:
    return file.path.suffix.lower() in (".yaml", ".yml")


def _is_label_studios(file: InputFile) -> bool:
    return file.path.name == "notes.json" and "label studio" in file.head().lower()


def is_lookup(file: InputFile) -> bool:
    if _is_label_studios(file):
        return True
    if _is_yaml(file):
        return re.search(r"(^|[\r\n{,])\s*\"?names\"?\s*:", file.head()) is not None
    return NAMES_FILE.fullmatch(file.path.name) is not None and not _first_line_is_label(file)


def _first_line_is_label(file: InputFile) -> bool:
    lines = (line for line in file.head().splitlines() if line.strip() and not line.startswith("#"))
    return LABEL_LINE.fullmatch(next(lines, "")) is not None


def recognises(file: InputFile) -> bool:
    """Anything in a folder of labels is one, so that a damaged file is refused and not passed over."""
    if file.path.suffix.lower() != ".txt" or file.path.stem.lower().startswith(("readme", "license")):
        return False
    in_labels = any(folder.name.lower() == "labels" for folder in file.path.parents[:2])
    return in_labels or not file.opening or _first_line_is_label(file)


def home_of(folder: Path) -> Path:
    """The data set's own folder: above `labels/train`, `train/labels` and whatever lies within them."""
    inner = [each for each in (folder, *folder.parents)[:FOLDERS_ABOVE] if LABEL_FOLDER.fullmatch(each.name)]
    return inner[0].parent if inner else folder


def read(files: list[InputFile], source: Source) -> Iterator[Part]:
    lookups = [file for file in files if (_is_yaml(file) or NAMES_FILE.fullmatch(file.path.name)) and is_lookup(file)]
    notes = list(filter(_is_label_studios, files))
    labels = [file for file in files if file not in lookups and file not in notes]
    classes = _class_list(lookups or _lookups_above(labels[0]), labels[0])
    if not classes.starts_with_box and _start_with_boxes(labels[:: len(labels) // SAMPLED_FILES + 1]):
        source.notes["read each line as a box and then points, since the points lie in that box"] = 1
        classes = classes._replace(starts_with_box=True)
    if notes:  # Label Studio writes an empty file for a task that nobody opened.
        labels = [file for file in labels if file.opening]
    source.declare_classes(list(classes.names.values()))
    source.every_image_is_listed = True
    folders: dict[Path, list[str]] = {}
    for file in labels:
        if (folder := file.path.parent) not in folders:
            within = folder.relative_to(home_of(folder)).parts
            folders[folder] = [step for step in within[1:] if not is_split_folder(step)]
        yield Part("/".join([*folders[folder], file.path.stem]), file, partial(_draft, file, classes))


def _lookups_above(label: InputFile) -> list[InputFile]:
    """For a user who names `train/` alone."""
    for folder in () if label.archive else label.path.absolute().parents[:FOLDERS_ABOVE]:
        paths = (path for path in sorted(folder.glob("[!.]*")) if path.suffix in YOLO.suffixes and path.is_file())
        if found := list(filter(is_lookup, map(InputFile, paths))):
            return found
        # Further up, a list of classes may be that of another data set.
        if not (LABEL_FOLDER.fullmatch(folder.name) or is_split_folder(folder.name)):
            break
    raise label.error(
        "YOLO gives classes by number. Put data.yaml or classes.txt, with their names, beside the labels."
    )


def _class_list(files: list[InputFile], label: InputFile) -> ClassList:
    first, *others = sorted(map(_names_in, files), key=lambda each: not _is_yaml(each.file))
    for other in others:
        if other.names != first.names:
            cause = f"names other classes than {first.file.path}. Remove one, or import their labels one by one."
            raise other.file.error(cause)
    return first


def _names_in(file: InputFile) -> ClassList:
    if len(file.content()) > NAMES_BYTES:
        raise file.error(f"a list of class names has at most {NAMES_BYTES >> 20} MB.")
    if not _is_yaml(file):
        lines = [line.strip() for line in file.text().rstrip().splitlines()]
        if "" in lines:
            raise file.error(
                "an empty line, so the numbers of the classes after it are in doubt.", f"line {lines.index('') + 1}"
            )
        return ClassList(file, dict(enumerate(lines)))
    try:
        # With every scalar as text, or a class called "no" would be False.
        content: Any = yaml.load(file.text(), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise file.error(f"not valid YAML: {' '.join(str(error).split())}.") from None
    names = content.get("names") if isinstance(content, dict) else None
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names) if isinstance(names, list) else ())
    if not pairs or not all(str(number).isdecimal() and isinstance(name, str) for number, name in pairs):
        raise file.error('"names" must be a list of class names, or a map from numbers to them.')
    if content.get("nc", str(len(pairs))) != str(len(pairs)):
        raise file.error(f'"nc" is {str(content["nc"])[:20]}, and "names" has {len(pairs)}. Correct one of them.')
    return ClassList(file, {int(number): name for number, name in pairs}, "kpt_shape" in content)


def _start_with_boxes(files: list[InputFile]) -> bool:
    """Whether long lines are a box and further points. As an outline, the box's size would be one of its corners."""
    lines = (line for file in files for line in file.head().splitlines())
    verdicts = []
    for line in lines:
        with suppress(ValueError):
            _, x, y, w, h, *rest = map(float, line.split())
            # Poses give each point's visibility, and put those that are not marked at 0.
            step = 3 if len(rest) % 3 == 0 and set(rest[2::3]) <= {0, 1, 2} else 2
            points = [(w, h), *(point for point in zip(rest[::step], rest[1::step], strict=True) if any(point))]
            inside = [abs(a - x) <= 0.55 * w and abs(b - y) <= 0.55 * h for a, b in points]
            if len(points) > 1 and not all(inside):  # That would fit either reading.
                verdicts.append(all(inside[1:]))
    return len(verdicts) >= FEWEST_TO_TELL and sum(verdicts) >= LEAST_SHARE * len(verdicts)


def _draft(file: InputFile, classes: ClassList) -> Draft:
    entities = []
    for number, line in enumerate(file.text().splitlines(), 1):
        if not (cells := line.split()) or line.startswith("#"):
            continue
        try:
            label, *numbers = map(float, cells if len(cells) > 1 and "," not in line else _comma_cells(line, cells))
        except ValueError:
            raise file.error(f"not a class number and numbers: {line[:60]!r}.", f"line {number}") from None
        if (name := classes.names.get(label)) is None:  # type: ignore[call-overload]
            listed = f"the {len(classes.names)} in {classes.file.path.name}"
            cause = f"class {cells[0][:20]} is not among {listed}, which start at 0."
            raise file.error(cause, f"line {number}")
        entities.append(
            Entity(str(number), name, _box(numbers[:4] if classes.starts_with_box else numbers, file, number))
        )
    return Draft("", entities, [], relative=True, detection=True, upright=True)


def _comma_cells(line: str, cells: list[str]) -> list[str]:
    """Commas stand between the numbers, or else for their decimal points."""
    if "." in line or len(cells) == 1:
        return line.replace(",", " ").split() or [""]
    return [cell.replace(",", ".") for cell in cells]


def _box(numbers: list[float], file: InputFile, line: int) -> Box:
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
    x, y, w, h = numbers
    return x - w / 2, y - h / 2, w, h


YOLO = Format(
    "yolo", recognises, read, is_lookup, True, suffixes=(".txt", ".yaml", ".yml", ".names", ".labels"), home_of=home_of
)
