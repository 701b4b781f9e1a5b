"""Reads the files that say which class a number or a color stands for, such as classes.txt or id2label.json.

PNG masks need such a list, and so do tables of labels, objects or boxes that give their classes by number. In this
module, a *key* is that number or color. docs/data.md shows the forms that a list can have.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import header_of, rows_of
from sceneprobe.scenes.formats.detection.yolo_settings import NAMES_BYTES, is_settings, is_yaml, yolo_classes
from sceneprobe.scenes.formats.format import class_name
from sceneprobe.scenes.image_files.folders import files_at_and_above, is_image
from sceneprobe.scenes.scene import Entity, Source

Color = tuple[int, int, int]
Key = int | Color

FILE_NAME = re.compile(
    r"_?((class(es)?|labels?)[_-]?(names?|list|map|dict|colou?rs?)?|id2label|label2id|names|palette|colou?r_?map)"
    r"(_\w+)?\.(txt|json|csv|tsv|names)",
    re.IGNORECASE,
)
INNER_FOLDER = re.compile(r"data|masks?|labels?|annotations?", re.IGNORECASE)  # subfolders of a data set
NAME_COLUMNS = ("name", "classname", "classnames", "labelname", "class", "label", "category")
NUMBER_COLUMNS = ("pixelvalue", "value", "id", "index", "classid", "number")
COLOR_COLUMNS = (("r", "g", "b"), ("red", "green", "blue"), ("color",), ("colour",), ("rgb",), ("hex",))
_KEY = r"(?P<key>\(?\d{1,3}[ ,\t]+\d{1,3}[ ,\t]+\d{1,3}\)?|#[0-9a-fA-F]{6}|\d+)"
_NAME = r"(?P<name>[^\d\s:,=].*?)"
# A line has its key first (`1 cat`, `128 0 0 cat`) or last (`cat,1`, and CVAT's `cat:128,0,0::`).
LINE_FORMS = (re.compile(rf"{_KEY}[\s:,;=]+{_NAME}"), re.compile(rf"{_NAME}\s*[\s:,;=]\s*{_KEY}(:.*)?"))


class ClassKeys(NamedTuple):
    """The class names in one list, by key."""

    file: InputFile
    names: dict[Key, str]
    is_bare: bool = False  # The file has only names. They are numbered from 0 here, but may be meant to start at 1.

    def from_one(self) -> "ClassKeys":
        """A copy of this list whose names are numbered from 1."""
        return ClassKeys(self.file, dict(enumerate(self.names.values(), 1)))


def is_class_list(file: InputFile) -> bool:
    if is_yaml(file):
        return is_settings(file)
    with suppress(SceneprobeError):
        return bool(FILE_NAME.fullmatch(file.path.name) and _entries_in(file))
    return False


def class_keys(files: Iterable[InputFile], beside: Path) -> ClassKeys | None:
    """Reads the class lists among `files`, or else those in or just above the folder `beside`.

    Several lists are merged, and refused if they disagree. Returns None if there is no list.
    """
    lists = [file for file in files if is_class_list(file)] or _lists_near(beside)
    found = [keys for keys in map(_keys_in, lists) if keys]
    if not found:
        return None
    first, *others = sorted(found, key=lambda each: each.is_bare)
    for other in others:
        names, ours = (set(each.names.values()) for each in (other, first))
        is_same_kind = other.is_bare == first.is_bare and not other.names.keys().isdisjoint(first.names)
        if other.names != first.names if is_same_kind else not names <= ours:
            raise other.file.error(f"names other classes than {first.file.path}. Remove one of them.")
        if not other.is_bare:  # One list may give the numbers, and another the colors.
            first = first._replace(names=other.names | first.names)
    return first


def names_of_numbers(labels: Collection[str], files: list[InputFile], table: InputFile) -> dict[str, str]:
    """Maps each label to its class's name. Empty unless all of a table's labels are numbers and a list names them."""
    keys = class_keys(files, table.path.parent) if labels and all(map(str.isdecimal, labels)) else None
    if not keys:
        return {}
    numbers = set(map(int, labels))
    if keys.is_bare and 0 not in numbers:
        if len(keys.names) not in numbers:
            raise keys.file.error(
                'its classes could be numbered from 0 or from 1. Start each line with a number: "1 cat".'
            )
        keys = keys.from_one()
    if unknown := sorted(numbers - keys.names.keys()):
        raise table.error(f"class {unknown[0]} is not among the {len(keys.names)} in {keys.file.path.name}.")
    return {label: keys.names[int(label)] for label in labels}


def name_classes(entities: Collection[Entity], files: list[InputFile], table: InputFile, source: Source) -> None:
    """Replaces the numbers of a table's entities by their names, if a list has them, and declares the classes."""
    names = names_of_numbers({entity.name for entity in entities}, files, table)
    for entity in entities:
        entity.name = names.get(entity.name, entity.name)
    source.declare_classes(sorted({entity.name for entity in entities}))


def _lists_near(folder: Path) -> list[InputFile]:
    """The class lists in the folder or, if it has a name such as `train` or `masks`, in the folders above it."""
    for paths in files_at_and_above(folder, INNER_FOLDER):
        files = list(map(InputFile, paths))
        cards = [file for file in files if file.path.name == "README.md" and _keys_in(file)]
        if found := [file for file in files if is_class_list(file)] or cards:
            return found
    return []


def _entries_in(file: InputFile) -> list[tuple[Any, Any]]:
    """Each (key, name) of a list as it was written. The key is None where the list has only names.

    The result is empty if the file is no list of classes, as with a table of images that happens to be called
    labels.csv.
    """
    if not file.opening or len(file.content()) > NAMES_BYTES:
        return []
    if file.opening in "{[" or file.path.suffix.lower() == ".json":
        entries = _in_json(file.whole(Any))
    else:
        entries = _in_table(file) or list(_in_lines(file))
    if all(key is None for key, _ in entries):
        is_table = file.path.suffix in (".csv", ".tsv") and any(re.search(r"[,;\t]|^$", name) for _, name in entries)
        return [] if is_table or any(is_image(name) for _, name in entries) else entries
    sound = sum(_key(key) is not None and isinstance(name, str) and not is_image(name) for key, name in entries)
    return entries if 2 * sound > len(entries) else []


def _keys_in(file: InputFile) -> ClassKeys | None:
    """Parses one list. Refuses an entry with no name, with a bad key, or with the key of another."""
    if is_yaml(file):
        listed = yolo_classes([file])
        return ClassKeys(file, dict(listed.names.items())) if listed else None
    if file.path.suffix == ".md":
        return _in_card(file)
    entries = _entries_in(file)
    is_bare = all(key is None for key, _ in entries)
    names: dict[Key, str] = {}
    for number, (written, name) in enumerate(entries):
        key = number if is_bare else _key(written)
        if not isinstance(name, str) or not class_name(name):
            raise file.error("it has no name.", f"class {key if is_bare else str(written)[:40]}")
        if key is None:
            raise file.error(f"{str(written)[:40]!r} is no whole number and no color.", f"class {name[:40]!r}")
        if names.setdefault(key, class_name(name)) != class_name(name):
            raise file.error(f"{key} also stands for {names[key]!r}.", f"class {name[:40]!r}")
    return ClassKeys(file, names, is_bare)


def _key(written: object) -> Key | None:
    """Parses a whole number, three numbers of a color, or `#rrggbb`. None for anything else."""
    text = str(written).strip()
    if re.fullmatch(r"#[0-9a-fA-F]{6}", text):
        red, green, blue = bytes.fromhex(text[1:])
        return red, green, blue
    try:
        numbers = [float(each) for each in re.split(r"[\s,;]+", text.strip("()[] "))]
    except ValueError:
        return None
    if len(numbers) not in (1, 3) or not all(each.is_integer() for each in numbers):
        return None
    return int(numbers[0]) if len(numbers) == 1 else (int(numbers[0]), int(numbers[1]), int(numbers[2]))


def _in_json(content: Any) -> list[tuple[Any, Any]]:
    """The entries of a list of names, a map between names and keys in either direction, or a list of records."""
    if isinstance(content, dict):
        if inner := content.get("id2label") or content.get("classes"):
            return _in_json(inner)
        return [(a, b) if _key(a) is not None else (str(b), a) for a, b in content.items()]
    if not isinstance(content, list):
        return []
    if all(isinstance(each, str) for each in content):
        return [(None, name) for name in content]
    records = [each for each in content if isinstance(each, dict) and "name" in each]
    return [(str(each[key]), each["name"]) for each in records for key in ("id", "color") if key in each]


def _in_table(file: InputFile) -> list[tuple[Any, Any]]:
    """The entries of a CSV file with headings. One entry with no name stands for a table that is no list of classes."""
    header = header_of(file, {*NAME_COLUMNS, *NUMBER_COLUMNS, "r", "g", "b"})
    name = next((column for column in NAME_COLUMNS if column in header.columns), None)
    if not name or len(header.columns) < 2:
        return []
    colors = next((columns for columns in COLOR_COLUMNS if set(columns) <= set(header.columns)), ())
    # In labels.csv, the columns `id,label` give each image a class, so `id` is not the class's number there.
    numbered = not file.path.stem.lower().startswith("label") or colors or "map" in file.path.stem.lower()
    number = [column for column in NUMBER_COLUMNS if column in header.columns and numbered][:1]
    if "image" in header.columns or not (colors or number):
        return [(None, "")]
    rows = rows_of(file, header)
    return [(" ".join(row[each] for each in key), row[name]) for row in rows for key in (number, colors) if key]


def _in_lines(file: InputFile) -> Iterator[tuple[Any, Any]]:
    lines = [line.strip() for line in file.text().strip().splitlines() if not re.match(r"#(?![0-9a-fA-F]{6}\b)", line)]
    for form in LINE_FORMS:
        if all(matches := [form.fullmatch(line) for line in lines if line]):
            yield from ((match["key"], match["name"].strip('"')) for match in matches if match)
            return
    yield from ((None, line) for line in lines)


def _in_card(file: InputFile) -> ClassKeys | None:
    """The names of the one `class_label` in the YAML at the top of a Hugging Face data set's README.md."""

    def labels(node: Any) -> Iterator[Any]:
        if isinstance(node, dict) and isinstance(node.get("class_label"), dict):
            yield node["class_label"].get("names")
        for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
            yield from labels(inner)

    with suppress(yaml.YAMLError, RecursionError, SceneprobeError):
        top = re.match(r"---\s(.*?)\n---", file.text(), re.DOTALL)
        # YAML with anchors is skipped, since a few lines of it can stand for a tree that is too large to walk.
        found = list(labels(yaml.load(top[1], yaml.BaseLoader))) if top and not re.search(r"\s\*\w", top[1]) else []
        if found and all(each == found[0] for each in found) and isinstance(names := found[0], dict | list):
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return ClassKeys(file, {int(number): str(name) for number, name in pairs if str(number).isdecimal()})
    return None
