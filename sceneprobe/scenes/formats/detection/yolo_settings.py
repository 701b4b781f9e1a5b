"""Reads the files that describe a YOLO data set: `data.yaml`, `obj.data`, lists of names, and Label Studio's notes."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import yaml

from sceneprobe.scenes.files.input_file import InputFile

NAMES_FILE = re.compile(r"_?(classes|labels|label_?map|names|darknet)(\.txt)|.*\.(names|labels)", re.IGNORECASE)
NAMES_BYTES = 1 << 20


class YoloClasses(NamedTuple):
    """The names of the classes by number, and the file that gives them."""

    file: InputFile
    names: dict[int, str]
    starts_with_box: bool = False  # a label line is a box, followed by the points of a pose or an outline


class LabelStudioCategory(msgspec.Struct):
    id: int
    name: str


def is_yaml(file: InputFile) -> bool:
    return file.path.suffix.lower() in (".yaml", ".yml")


def is_settings(file: InputFile) -> bool:
    """True if the file is Ultralytics' `data.yaml` or Darknet's `obj.data`, under any name."""
    if is_yaml(file):
        return re.search(r"(^|[\r\n{,])\s*\"?names\"?\s*:", file.head()) is not None
    return file.path.suffix.lower() == ".data" and re.search(r"(?m)^\s*names\s*=", file.head()) is not None


def is_label_studio_notes(file: InputFile) -> bool:
    return file.path.name == "notes.json" and "label studio" in file.head().lower()


def settings_in(file: InputFile) -> dict[str, Any]:
    """The keys and values of a `data.yaml` or an `obj.data`."""
    if not is_yaml(file):
        return dict(re.findall(r"(?m)^\s*(\w+)\s*=[ \t]*(.*?)\s*$", _small_text(file)))
    try:
        # BaseLoader reads every scalar as text. Otherwise a class that is called "no" would become False.
        content = yaml.load(_small_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise file.error(f"not valid YAML: {' '.join(str(error).split())}.") from None
    return content if isinstance(content, dict) else {}


def folder_described_by(file: InputFile) -> Path:
    """The folder to import if the user names this file: the one in its `path`, or else the one that holds it."""
    written = settings_in(file).get("path") if is_yaml(file) else None
    here = file.path.parent
    folder = (here / written).resolve() if isinstance(written, str) else here
    return folder if folder.is_dir() and not here.resolve().is_relative_to(folder) else here


def yolo_classes(files: list[InputFile]) -> YoloClasses | None:
    """The classes that the files list, or None if none does. Refuses files that disagree."""
    lists = [each for each in map(_classes_in, files) if each]
    if noted := next((each for each in lists if is_label_studio_notes(each.file)), None):
        # Label Studio numbers its labels by notes.json, and may write classes.txt in another order.
        names = sorted(noted.names.values())
        lists = [each for each in lists if each.file.path.suffix != ".txt" or sorted(each.names.values()) != names]
    if not lists:
        return None
    first, *others = sorted(lists, key=lambda each: not is_yaml(each.file))
    for other in others:
        if other.names != first.names:
            cause = f"names other classes than {first.file.path}. Remove one, or import their labels one by one."
            raise other.file.error(cause)
    return first


def _classes_in(file: InputFile) -> YoloClasses | None:
    if is_label_studio_notes(file):
        categories = file.member("categories", list[LabelStudioCategory]) if "categories" in file.members else []
        names = {each.id: each.name for each in categories}
        if len(names) < len(categories):
            raise file.error("two have the same id, so labels could mean either.", "categories")
        return YoloClasses(file, names) if names else None
    if is_yaml(file):
        return _classes_in_yaml(file)
    return YoloClasses(file, dict(enumerate(names_by_line(file)))) if NAMES_FILE.fullmatch(file.path.name) else None


def names_by_line(file: InputFile) -> list[str]:
    lines = [line.strip() for line in _small_text(file).rstrip().splitlines()]
    if "" in lines:
        cause = "an empty line, so the numbers of the classes after it are in doubt."
        raise file.error(cause, f"line {lines.index('') + 1}")
    return lines


def _classes_in_yaml(file: InputFile) -> YoloClasses:
    content = settings_in(file)
    names = content.get("names")
    pairs = list(names.items() if isinstance(names, dict) else enumerate(names) if isinstance(names, list) else ())
    if not pairs or not all(str(number).isdecimal() and isinstance(name, str) for number, name in pairs):
        raise file.error('"names" must be a list of class names, or a map from numbers to them.')
    if content.get("nc", str(len(pairs))) != str(len(pairs)):
        raise file.error(f'"nc" is {str(content["nc"])[:20]}, and "names" has {len(pairs)}. Correct one of them.')
    return YoloClasses(file, {int(number): name for number, name in pairs}, "kpt_shape" in content)


def _small_text(file: InputFile) -> str:
    if len(file.content()) > NAMES_BYTES:
        raise file.error(f"a list of class names has at most {NAMES_BYTES >> 20} MB.")
    return file.text()
