"""`build --from`: makes an exam from a file instead of from the graph.

The file is either JSON Lines with anyone's statements, so that other benchmarks can be audited and scored too, or an
export of Sceneprobe's that holds images, which `exported.py` reads.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, get_type_hints

import msgspec

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.edits import parse_edits
from sceneprobe.exams.exam import Exam, write_exam
from sceneprobe.exams.exported import EXAM_FILE, build_from_export, exam_file_of
from sceneprobe.exams.file_view import digest_if_readable
from sceneprobe.exams.statement import Statement, View, statement_id, to_table
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.scenes.image_files.identity import has_digest
from sceneprobe.workspace import Workspace

LONGEST_LINE = 1 << 20  # in bytes
LABELS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# Columns that hold text, but that a file may give as numbers.
NAMES = ("id", "group", "pair", "quartet", "image", "photo", "dataset", "category")
Number = Annotated[int, msgspec.Meta(ge=0, lt=1 << 31)]
TYPES = get_type_hints(Statement) | dict.fromkeys(("hops", "width", "height"), Number)
TYPES["boxes"] = tuple[tuple[Number, Number, Number, Number], ...]


def build_from(
    name: str,
    file: str | Path,
    *,
    images: str | Path | None = None,
    replace: bool = False,
    workspace: Workspace | None = None,
) -> Exam:
    """Makes an exam from an export that holds images, or from JSON Lines with `image_path`, `text` and `label`.

    The rows may have any other column that `export` writes too. Relative paths start at the folder `images`, or else at
    the file's own folder.
    """
    file, workspace = Path(file).expanduser(), workspace or Workspace()
    if exported := exam_file_of(file.absolute()):
        if images:
            raise SceneprobeError(f"{file} is an export that holds its own images. Drop --images.")
        return build_from_export(name, exported, workspace, replace)
    file = _listing_in(file) if file.is_dir() else file
    if images and not Path(images).expanduser().is_dir():
        raise SceneprobeError(f"{images}: no such folder. Name the one that holds the images.")
    paths = _ImagePaths(file.parent.resolve(), Path(images).expanduser().resolve() if images else None)
    statements: list[Statement] = []
    columns: set[str] = set()
    for number, row in _lines(file):
        statements.append(_statement(row, paths, f"{file}, line {number}"))
        columns.update(row)
    if not statements:
        raise SceneprobeError(f"{file} holds no statement.")
    statements = _with_digests(statements, paths)
    table = to_table(_paired(_with_unique_ids(statements)))
    manifest: dict[str, Any] = {
        "kind": "external",
        "options": {"from": file.name},
        "graph": None,
        "datasets": {},
        "dropped": {},
    }
    # If the exam keeps every column of the file, an export loses nothing by overwriting the file, so allow that.
    if columns <= set(Statement._fields) and isinstance(digest := digest_if_readable(str(file)), str):
        manifest["holds_file"] = digest
    return write_exam(name, [table], manifest, workspace, replace)


def _listing_in(folder: Path) -> Path:
    """The file of statements in an `imagefolder` export of an earlier release, which has no EXAM_FILE."""
    found = sorted(folder.glob("**/metadata.jsonl"))
    if len(found) != 1:
        raise SceneprobeError(f"{folder} has no {EXAM_FILE}. Name an export's whole folder, or a JSON Lines file.")
    return found[0]


class _ImagePaths:
    """Finds the image files that rows name. An absolute path in a row may come from another machine."""

    def __init__(self, beside: Path, images: Path | None) -> None:
        self.beside, self.images = beside, images
        self.moved: set[str] = set()  # the files that were found at another place than their rows give
        self.find = cache(self._find)

    def _find(self, path: str) -> str:
        """The local path for a row's path.

        A relative path is joined to the image folder. An absolute one is looked for under `images` and beside the file
        of statements, dropping its leading folders one by one until a file is found.
        """
        written = PureWindowsPath(path)  # This class takes both kinds of slash.
        if not written.root:
            return str((self.images or self.beside) / path)
        if self.images or not Path(path).is_file():
            for folder, start in product(filter(None, (self.images, self.beside)), range(1, len(written.parts))):
                if (found := folder.joinpath(*written.parts[start:])).is_file():
                    self.moved |= {str(found)} - {path}
                    return str(found)
        return path


def _with_digests(statements: list[Statement], paths: _ImagePaths) -> list[Statement]:
    """The rows, each with the hash of its image file in `digest`.

    A row whose file has been edited or cropped already keeps the digest of the original photograph.
    """
    files = list({row.image_path for row in statements if row.image_path})
    with ThreadPoolExecutor(8) as pool:
        digests = dict(zip(files, pool.map(digest_if_readable, files), strict=True))
    found = {path: digest for path, digest in digests.items() if isinstance(digest, str)}
    if paths.images and not any(Path(path).is_relative_to(paths.images) for path in found):
        example = Path(min(files, default="")).name
        raise SceneprobeError(f"{paths.images} holds none of the images, such as {example!r}.")
    originals = {row.image_path: row.digest for row in statements if not (row.view and row.view.applied)}
    for path in sorted(paths.moved):
        if (digest := originals.get(path)) and not has_digest(Path(path), digest):
            raise SceneprobeError(f"{path} has the name of an image of the exam, but other content. Check --images.")
    return [
        row if row.view and row.view.applied else row._replace(digest=found.get(row.image_path or "", row.digest))
        for row in statements
    ]


def _lines(file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each line's number and its JSON object, with the keys in lower case and the nulls dropped."""
    with file.open("rb") as lines:
        for number, line in enumerate(iter(lambda: lines.readline(LONGEST_LINE), b""), 1):
            if not line.strip():
                continue
            try:
                row = msgspec.json.decode(line.decode("utf-8-sig"))
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise SceneprobeError(f"{file}, line {number}: not one whole JSON object in UTF-8 ({error}).") from None
            if not isinstance(row, dict):
                raise SceneprobeError(f"{file}, line {number}: not a JSON object. Write one statement a line.")
            yield number, {key.strip().lower(): value for key, value in row.items() if value is not None}


def _statement(row: dict[str, Any], paths: _ImagePaths, place: str) -> Statement:
    """Converts one JSON row to a `Statement`. `place` names its file and line in error messages."""
    # An `imagefolder` export names its columns differently and writes "" for null. It also lacks columns that ids are
    # made from, so its own ids are kept.
    exported_id = row.get("id") if "image_key" in row else None
    if exported_id:
        row = {name: value for name, value in row.items() if value != ""}
        row |= {"image": row["image_key"], "image_path": row.get("file_name")}
    # Benchmarks such as POPE give the file's path as `image`. Our own exports have the image's key there, and are
    # recognised by their column `photo`.
    path = row.get("image_path", None if "photo" in row else row.get("image"))
    for column, value in (("image_path", path or row.get("image")), ("text", row.get("text"))):
        if not isinstance(value, str) or not value.strip():
            raise SceneprobeError(f'{place}: no text under "{column}". Found: {", ".join(row)}.')
    label = LABELS.get(str(row.get("label")).strip().lower())
    if label is None:
        raise SceneprobeError(f'{place}: "label" is {row.get("label")!r}, and must be true or false (or yes or no).')
    given = {field: row[field] for field in Statement._fields if field in row}
    given |= {field: str(row[field]) for field in NAMES if field in row}
    if (category := given.get("category", "").strip().lower()) in CATEGORIES:
        given["category"] = category
    image = str(given.get("image", path))
    view = _view(row, place)
    shown = None if view == View(applied="all") else view
    identity = str(exported_id or statement_id(image, shown, row["text"], row.get("context")))
    group = given.get("group", "")
    defaults = {"group": group, "pair": None, "quartet": group, "image": image, "photo": image, "category": "other"}
    read = {"id": identity, "image_path": path and paths.find(path), "view": view, "label": label}
    fields: dict[str, Any] = defaults | {"claim": identity} | given | read
    for field in fields.keys() - read.keys() - {"pair"}:
        try:
            fields[field] = msgspec.convert(fields[field], TYPES[field], strict=False)
        except msgspec.ValidationError as error:
            raise SceneprobeError(f'{place}: "{field}" is wrong. {error}.') from None
    return Statement(**fields)


def _view(row: dict[str, Any], place: str) -> View | None:
    """The row's view, from the steps still to be taken (`view`) and those that its file has had (`applied`)."""
    to_do, done = (_steps(row.get(column), f'{place}: "{column}"') for column in ("view", "applied"))
    if "applied" not in row:
        return None if to_do == View() else to_do
    return done._replace(applied="all") if to_do == View() else to_do._replace(edits=done.edits, applied="edits")


def _steps(view: Any, place: str) -> View:
    """Parses and checks the JSON of a view, such as {"crop": [0, 0, 50, 50], "mirror": false}."""
    if view is None:
        return View()
    if isinstance(view, dict):
        crop, mirror = view.get("crop"), view.get("mirror", False)
        is_box = isinstance(crop, list) and len(crop) == 4 and all(type(n) is int and abs(n) < 1 << 30 for n in crop)
        if isinstance(mirror, bool) and (crop is None or (is_box and min(crop[2:]) > 0)):
            try:
                return View(crop and tuple(crop), mirror, parse_edits(view.get("edits")))
            except (msgspec.DecodeError, TypeError) as error:
                raise SceneprobeError(f"{place} has edits that can't be read. {error}.") from None
    raise SceneprobeError(f'{place} must be null or like {{"crop": [x, y, width, height], "mirror": false}}.')


def _with_unique_ids(statements: list[Statement]) -> list[Statement]:
    """Adds "-2", "-3" and so on to the ids of repeated statements. They are kept so that the audit can report them."""
    seen: Counter[str] = Counter()
    rows = []
    for row in statements:
        seen[row.id] += 1
        rows.append(row._replace(id=row.id if seen[row.id] == 1 else f"{row.id}-{seen[row.id]}"))
    return rows


def _paired(statements: list[Statement]) -> list[Statement]:
    """Fills in the pairs and groups that the file did not give, and puts each group's rows next to each other.

    The nth true and the nth false statement of one category on one view make a pair.
    """
    sides: defaultdict[tuple[object, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for number, row in enumerate(statements):
        if row.pair is None:
            sides[row.group, row.image, row.view, row.category, row.hops][row.label].append(number)
    for false, true in sides.values():
        for numbers in zip(false, true, strict=False):
            for number in numbers:
                statements[number] = statements[number]._replace(pair=statements[numbers[1]].id)
    groups: defaultdict[str, list[Statement]] = defaultdict(list)
    for row in statements:
        group = row.group or row.pair or row.id
        groups[group].append(row._replace(group=group, quartet=row.quartet or group))
    return [row for rows in groups.values() for row in rows]
