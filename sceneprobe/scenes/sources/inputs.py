"""Finds the annotation files under a path that the user named, and recognises the format of each.

A *lookup* is a file that explains the annotations, such as a list of class names. A *layout* is a format that has no
annotation file, such as one folder of images for each class.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files import limits
from sceneprobe.scenes.files.archives import Archive, is_archive, is_hidden
from sceneprobe.scenes.files.columnar import is_columnar
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.listing import ImageListing
from sceneprobe.scenes.files.rows import header_of
from sceneprobe.scenes.formats import FORMATS, PHOTOGRAPHS
from sceneprobe.scenes.formats.format import Format
from sceneprobe.scenes.formats.image_folders import FORMATS as LAYOUTS
from sceneprobe.scenes.formats.image_folders.class_folders import doubt_about
from sceneprobe.scenes.formats.image_folders.png_masks import PNG_MASKS, pairs_in
from sceneprobe.scenes.image_files.folders import is_image, is_split_folder, walk

# The endings of the files that every format is tried on, and of archives.
SUFFIXES = re.compile(r"(\.(jsonl?|ndjson|csv|tsv|xml|parquet|arrow|zip|tar|tgz|gz|bz2|xz))+$", re.IGNORECASE)
# The endings that particular formats list in `Format.suffixes`, such as YOLO's .txt and .yaml. Only those formats are
# tried on such a file, since a data set may have a million of them.
FORMAT_SUFFIXES = tuple({suffix for format in FORMATS.values() for suffix in format.suffixes})
# The endings of files that may hold annotations, in formats that can't be read.
UNREAD = re.compile(
    r"\.(xlsx?|ods|feather|tfrecords?|records?|pbtxt|mat|np[yz]|pkl|pickle|h5|hdf5|geojson|odgt|sqlite3?|pts"
    r"|manifest|anno?|gt|idl|vbb|rle|roi|shp|kml|gpkg)$",
    re.IGNORECASE,
)
# The names of text files that are meant for people.
README_NAMES = re.compile(
    r"(readme|licen[cs]e|notes?|credits|citation|copyright|requirements|sources?|about)\b", re.IGNORECASE
)
# Folders in which Ultralytics saves a model's output. They are skipped.
PREDICTIONS = re.compile(r"[/\\]runs[/\\](detect|segment|pose|obb|classify|train|val)$")
# A text file may hold annotations if it has an image's file name or a row of numbers.
ANNOTATION_LIKE = re.compile(r"\.(jpe?g|png|bmp|webp|tiff?|heic)\b|(\d[\s,;]+-?[\d.]*){3}\d", re.IGNORECASE)
LOOKUP_BYTES = 64 << 20  # Larger files are not opened in the search for lookups.
PHOTOGRAPHS_ADVICE = " To import the photographs alone, add --format photographs."
SPREADSHEETS = {"[Content_Types].xml", "content.xml"}  # A zip archive with one of these files is an office document.


@dataclass
class InputPath:
    """One path that the user named, and what was found under it."""

    path: Path
    single: bool = False  # it is one annotation file, compressed or not
    files: dict[InputFile, Format] = field(default_factory=dict)  # the annotation files, each with its format
    lookups: dict[InputFile, Format] = field(default_factory=dict)
    lists: list[InputFile] = field(default_factory=list)  # text files of image names, such as train.txt
    others: list[str] = field(default_factory=list)  # files that may be annotations, in a format that can't be read
    image_archives: list[Path] = field(default_factory=list)  # the archives that hold images
    has_photographs: bool = False
    packed: dict[Path, list[str]] = field(default_factory=dict)  # the paths of the images in each of those archives
    listing: ImageListing | None = None  # its images, if it has no annotation file
    layout: Format = PHOTOGRAPHS  # the format in which `listing` is read
    stems: set[str] = field(default_factory=set)  # the images' names, without folders and endings
    notes: Counter[str] = field(default_factory=Counter)  # messages for the user, each with how often it applies


def is_annotation(name: str) -> bool:
    return name.lower().endswith(FORMAT_SUFFIXES) or SUFFIXES.search(name) is not None


def open_input(path: Path, format: Format | None, workspace_folder: Path) -> InputPath:
    """Lists and sorts the files under `path`. `format` is the one that the user asked for, if any."""
    if not (path.is_file() or path.is_dir()):
        raise SceneprobeError(f"{path}: {'not a file or folder' if path.exists() else 'no such file or folder'}.")
    named = InputFile(path)
    # If the user named a file such as YOLO's data.yaml, import the folder that it describes.
    for each in FORMATS.values() if path.is_file() else ():
        if each.folder_described_by and named.path.suffix in each.suffixes and each.is_lookup(named):
            path = each.folder_described_by(named)
    given = InputPath(path)
    paths = list(walk(path, workspace_folder, lambda folder: not PREDICTIONS.search(folder))) if path.is_dir() else []
    start = len(str(path).rstrip(os.sep)) + 1
    image_paths = [each[start:].replace(os.sep, "/") for each in paths if is_image(each)]
    given.stems = {each.rpartition("/")[2].rpartition(".")[0] for each in image_paths}
    given.has_photographs = bool(given.stems)
    on_disk = [Path(path) for path in paths if is_annotation(path)] if path.is_dir() else [path]
    if named.path != path:
        # The named file describes this data set, so other files with its ending are left out: a second YAML file
        # configures some other training. Files that end in .txt always stay, since they hold the labels.
        kept = (other for other in on_disk if other.suffix != named.path.suffix or other.suffix == ".txt")
        on_disk = list(dict.fromkeys([named.path, *kept]))
    files = [file for path in on_disk if path.is_file() for file in _unpacked(InputFile(path), given)]
    given.others += [path for path in paths if UNREAD.search(path)]
    given.single = [file.path for file in files] == [path]
    if format and format in LAYOUTS:
        given.lookups = {file: format for file in files if format.is_lookup(file)}
    elif format is not PHOTOGRAPHS or given.single:
        _classify(files, given, format)
    if given.has_photographs and not given.files:
        _choose_layout(given, _listing(given, image_paths), format)
    if not (given.files or given.lookups or given.listing):
        raise SceneprobeError(f"{path}: holds no {'' if format is PHOTOGRAPHS else 'annotations and no '}photographs.")
    return given


def files_in(path: Path) -> list[InputFile]:
    """The file itself, or the annotation files that it holds if it is an archive or is compressed."""
    return _unpacked(InputFile(path), InputPath(path))


def _listing(given: InputPath, image_paths: list[str]) -> ImageListing:
    """Lists the images in folders or, if there are none, those in archives.

    Where there are both, the images in folders were probably unpacked from the archives.
    """
    if image_paths:
        return ImageListing(given.path, image_paths=image_paths)
    several = len(given.packed) > 1
    packed = [
        f"{image_archive.name}/{name}" if several else name
        for image_archive, names in given.packed.items()
        for name in names
    ]
    return ImageListing(given.path, image_paths=packed, image_archives=list(given.packed))


def _choose_layout(given: InputPath, listing: ImageListing, wanted: Format | None) -> None:
    """Chooses the format for images that have no annotation file: class folders, PNG masks or bare photographs."""
    given.listing = listing
    if wanted is PHOTOGRAPHS:
        return
    if given.others and wanted not in LAYOUTS:
        raise SceneprobeError(
            f"{given.others[0]}: may hold annotations, and is in no format that can be read.{PHOTOGRAPHS_ADVICE}"
        )
    found = (layout for layout in LAYOUTS if layout is wanted or (not wanted and layout.recognises(listing)))
    given.layout = next(found, PHOTOGRAPHS)
    if given.layout is PNG_MASKS:  # The images may all be masks, whose photographs are elsewhere.
        given.has_photographs = any(is_image(pair.photograph) for pair in pairs_in(listing))
    if given.layout is not PHOTOGRAPHS:
        return
    doubt = doubt_about(listing)
    if given.lookups:
        advice = " If their folders are the classes, add --format class-folders." if doubt else ""
        raise next(iter(given.lookups)).error(
            f"lists names or sizes, but no annotations lie beside it.{PHOTOGRAPHS_ADVICE}{advice}"
        )
    if doubt:
        reason = f"photographs have no label: their folders may be no classes, since {doubt}"
        given.notes[f"{reason}. If they are classes, add --format class-folders"] = len(listing.image_paths)


def lookups_beside(file: InputFile, format: Format) -> list[InputFile]:
    """The lookups in the file's folder. A user who names only the annotation file still needs them."""
    paths = [path for path in sorted(file.path.parent.glob("[!.]*")) if SUFFIXES.search(path.name) and path.is_file()]
    found: list[InputFile] = []
    for path in paths:
        try:
            if path != file.path and path.stat().st_size < LOOKUP_BYTES:
                found += filter(format.is_lookup, files_in(path))
        except SceneprobeError:
            continue  # The user did not name this file. If it is needed, the reader will say what is missing.
    return found


def _unpacked(file: InputFile, given: InputPath, outer: Archive | None = None, depth: int = 0) -> list[InputFile]:
    """The file itself or, if it is an archive, the annotation files in it. Records an archive's images on `given`.

    `outer` is the archive that holds `file`, if any. Nested archives share one `allowance`, which is the number of
    bytes that they may still expand to.
    """
    if (file.path.suffix in FORMAT_SUFFIXES and file.path != given.path) or not is_archive(file):
        return [file]
    if depth >= limits.ARCHIVE_DEPTH:
        raise file.error(f"archives are nested deeper than the limit of {limits.ARCHIVE_DEPTH}. Unpack it yourself.")
    archive = Archive(file, outer.allowance if outer else None)
    members = archive.read(lambda name: is_annotation(name.name))
    given.others += [str(file.path / name) for name in archive.names if UNREAD.search(name.name)]
    if SPREADSHEETS & {str(name) for name in archive.names}:
        raise file.error("a spreadsheet or document, which can't be read as it is. Save it as CSV.")
    if not outer and any(map(is_image, archive.names)):
        given.image_archives.append(file.path)
        given.has_photographs = True
        given.packed[file.path] = [str(name) for name in archive.names if is_image(name) and not is_hidden(name)]
        given.stems |= {name.stem for name in archive.names if is_image(name)}
    files = [inner for member in members for inner in _unpacked(member, given, archive, depth + 1)]
    if outer:
        outer.allowance = archive.allowance
    return files


def _classify(files: list[InputFile], given: InputPath, wanted: Format | None) -> None:
    """Sorts the files into annotations, lookups and lists of images.

    A file in no known format is an error if no annotation file was found, and is otherwise skipped with a note.

    A file such as 12.txt beside the image 12.jpg probably holds that image's labels. So only a text file that is named
    after no image can be a list of images, or a README that is skipped silently.
    """
    allowed = [wanted] if wanted else list(FORMATS.values())
    unknown = []
    for file in files:
        suffix = file.path.suffix.lower()
        has_format_suffix = suffix in FORMAT_SUFFIXES and not given.single
        formats = [format for format in allowed if suffix in format.suffixes] if has_format_suffix else allowed
        names_no_image = has_format_suffix and file.path.stem not in given.stems
        if names_no_image and suffix == ".txt" and (is_split_folder(file.path.stem) or _starts_with_image(file)):
            file.lists_images = True
            given.lists.append(file)
        elif (
            names_no_image
            and README_NAMES.match(file.path.stem)
            and not any(each.recognises(file) and file.opening for each in formats)
        ):
            continue
        elif format := next(
            (format for format in (allowed if names_no_image else formats) if format.is_lookup(file)), None
        ):
            given.lookups[file] = format
        elif format := next((format for format in formats if format.recognises(file)), None):
            given.files[file] = format
        elif not names_no_image or ANNOTATION_LIKE.search(file.head()):
            unknown.append(file)
    _drop_blank_texts(given)
    if given.files:
        _refuse_strays(unknown, given)
        unknown = [file for file in unknown if file.path.suffix.lower() not in FORMAT_SUFFIXES]
    if unknown and not given.files:
        raise _unrecognised(unknown[0], wanted, given)
    given.notes.update(f"skipped {file.path.name}, which is in no known format" for file in unknown[:5])
    given.notes.update("skipped other files in no known format" for _ in unknown[5:])
    _leave_out_secondary_files(given)


def _starts_with_image(file: InputFile) -> bool:
    return is_image(file.head().lstrip().partition("\n")[0].strip())


def _drop_blank_texts(given: InputPath) -> None:
    """Forgets the text files if all are empty. An empty file is a YOLO label only beside others that are not."""
    texts = [file for file, format in given.files.items() if format.suffixes]
    if texts and not any(file.opening for file in texts):
        for file in texts:
            del given.files[file]


def _refuse_strays(unknown: list[InputFile], given: InputPath) -> None:
    """Raises an error for an unrecognised file that is probably one image's damaged annotation file.

    Such a file is named after an image, and has the folder and the ending of recognised files whose format reads a
    whole folder as one data set. Skipping it would lose that image's annotations unnoticed.
    """
    kinds = given.files.items() if unknown else ()
    usual = {(file.path.parent, file.path.suffix): format for file, format in kinds if format.shares_folder}
    for file in unknown:
        format = usual.get((file.path.parent, file.path.suffix))
        if format and file.path.stem in given.stems:
            # An empty `InputPath` keeps the error from advising the user to import the photographs alone.
            raise _unrecognised(file, format, InputPath(given.path))


def _leave_out_secondary_files(given: InputPath) -> None:
    """Skips captions, panoptic segments and tables of labels where fuller annotations lie beside them."""
    secondary = {file: format for file, format in given.files.items() if format.is_secondary}
    if not secondary:
        return
    folders = {(file.path.parent, format) for file, format in given.files.items() if not format.is_secondary}
    for file in secondary:
        here = file.path.parent
        if any(folder == here or (format.shares_folder and folder.is_relative_to(here)) for folder, format in folders):
            del given.files[file]
            given.notes[f"skipped {file.path.name}, which beside other annotations is read only if you name it"] += 1


def _unrecognised(file: InputFile, wanted: Format | None, given: InputPath) -> SceneprobeError:
    """The most helpful error for a file that is in no known format, or not in the one that the user asked for."""
    if not file.opening or (file.opening in "{[" and not file.members and not file.items):
        return file.error("the file is empty.")
    if is_image(file.path):
        return file.error("one photograph. Import the folder that holds it.")
    actual = next((format.name for format in FORMATS.values() if format.recognises(file)), None)
    if wanted and actual:
        return file.error(f"its format is {actual}, not {wanted.name}.")
    header = header_of(file)
    advice = PHOTOGRAPHS_ADVICE if given.has_photographs else ""
    if is_columnar(file) or ("image" in header.columns and not wanted):
        return file.error(
            f"not in any known format. Its columns are: {', '.join(header.written)[:200]}. Beside the image, a table "
            f'needs "label", "objects", "caption", or "question" and "answer".{advice}'
        )
    start = " ".join(file.head().split())[:80]
    # The last of FORMATS is "photographs", which is no format of a file.
    known = f"the format {wanted.name}" if wanted else f"any known format ({', '.join(list(FORMATS)[:-1])})"
    return file.error(f"not in {known}. It starts: {start!r}.{advice}")
