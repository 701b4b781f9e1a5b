"""Reads segmentation masks that are image files. Each pixel's number or color gives its class, and a list names those.

Such a mask does not tell one thing from the next. So each connected region becomes an entity that may hold several
things, and is never counted.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.listing import ImageListing
from sceneprobe.scenes.formats.class_lists import ClassKeys, Color, Key, class_keys, is_class_list
from sceneprobe.scenes.formats.format import DraftScene, Format, ImageEntry
from sceneprobe.scenes.geometry import Box, box_between
from sceneprobe.scenes.image_files.folders import PLAIN_FOLDER, SUFFIX, folded, is_split_folder, split_of
from sceneprobe.scenes.image_files.headers import UNREADABLE, open_image
from sceneprobe.scenes.masks import mask_from_array
from sceneprobe.scenes.scene import Entity, Source

_KINDS = r"masks?|labels?|annot(ations?)?|gt|ground[ _-]?truth|seg(mentations?)?|segmentationclass"
MASK_FOLDER = re.compile(rf"(.*[ _-]|train|val|test)?({_KINDS})([ _-].*)?|ann(_dir)?|gtfine", re.IGNORECASE)
MASKS_ALONE = re.compile(rf"(.*[ _-])?({_KINDS})(\.zip)?", re.IGNORECASE)  # a folder that the user names by itself
MASK_ENDING = re.compile(rf"[ _.-]({_KINDS}|m|l)$", re.IGNORECASE)  # the `_mask` of 12_mask.png
# Pascal VOC's folder of masks whose numbers are instances and not classes. It is ignored.
INSTANCE_FOLDER = "segmentationobject"
NO_CLASS = re.compile(r"[\W_]*(background|bg|void|unlabell?ed|ignored?|none|nothing)[\W_]*", re.IGNORECASE)
VOID = 255  # the number for pixels that were not labelled
LEAST_FLAT = 0.7  # In a mask, at least this share of the pixels equal their neighbor. In a photograph, few do.
SAMPLED = 5  # About this many files are opened to check that they are masks.
# Only a class's largest regions become entities of their own, and none with less than this share of the largest one's
# area.
MOST_REGIONS, SPECK = 30, 0.01
MOST_BLENDED = 0.05  # This share of the pixels may have unlisted colors, since resizing blends the colors at edges.
NO_LIST = "Put classes.txt beside the masks, with one class a line: a name, or a number or color and a name (1 cat)."


class MaskPair(NamedTuple):
    """The path of a mask, and of the photograph that it belongs to."""

    mask: str
    photograph: str  # only a name, and no path, if the listing has no photographs
    kind: str  # the class that the mask's folder names, as in masks/crack/1.png, or ""


def pairs_in(listing: ImageListing) -> list[MaskPair]:
    """Finds the masks by their folder or by the ending of their name, and pairs each with its photograph."""
    folders = {path.rpartition("/")[0] for path in listing.image_paths}
    # Folders that hold all the images say nothing about which are masks, whatever they are called.
    outer = Path(os.path.commonpath(folders)).parts
    in_folders = {folder: any(map(_holds_masks, folder.split("/")[len(outer) :])) for folder in folders}
    masks, photographs = [], defaultdict(list)
    for path in listing.image_paths:
        folder, _, name = path.rpartition("/")
        stem = folded(SUFFIX.sub("", name))
        if in_folders[folder] or MASK_ENDING.search(stem):
            masks.append((path, stem))
        if not in_folders[folder] and INSTANCE_FOLDER not in folder.lower():
            photographs[stem].append(path)
    pairs = []
    for path, stem in masks:
        stems = dict.fromkeys((MASK_ENDING.sub("", stem), stem, SUFFIX.sub("", MASK_ENDING.sub("", stem))))
        if candidates := [each for own in stems for each in photographs.get(own, ()) if each != path]:
            pairs += _closest(path, candidates)
    is_named = any(MASKS_ALONE.fullmatch(name) for name in (listing.path.absolute().name, *outer))
    if pairs or not is_named or not all(path.lower().endswith(".png") for path in listing.image_paths):
        return pairs
    names = ((path, MASK_ENDING.sub("", SUFFIX.sub("", path.rpartition("/")[2]))) for path in listing.image_paths)
    return [MaskPair(path, name, "") for path, name in names]


def _holds_masks(folder: str) -> bool:
    return MASK_FOLDER.fullmatch(folder.removesuffix(".zip")) is not None


def _closest(mask: str, photographs: list[str]) -> list[MaskPair]:
    """Pairs the mask with the photograph whose folders are most like its own.

    The list is empty if two fit equally well, or if all are in another subset.
    """

    def folders(path: str) -> list[str]:
        return [split_of(step) or folded(step) for step in path.split("/")[:-1]]

    own = folders(mask)
    subsets = {step for step in own if is_split_folder(step)}
    likeness = {}
    for path in photographs:
        theirs = set(folders(path))
        if not subsets or subsets & theirs or not any(map(is_split_folder, theirs)):
            likeness[path] = len(theirs.intersection(own))
    best = [path for path, shared in likeness.items() if shared == max(likeness.values())]
    if len(best) != 1:
        return []
    last = mask.rpartition("/")[0].rpartition("/")[2]
    is_kind = not (MASK_FOLDER.fullmatch(last) or PLAIN_FOLDER.fullmatch(last) or split_of(last))
    is_within = any(MASK_FOLDER.fullmatch(step) for step in mask.split("/")[:-2])
    return [MaskPair(mask, best[0], last if is_kind and is_within else "")]


def recognises(file: InputFile) -> bool:
    """True if some images have the names and the flat pixels of masks.

    Names alone don't tell, since `mask/` beside `no_mask/` holds photographs of faces.
    """
    if not isinstance(file, ImageListing) or not (pairs := pairs_in(file)):
        return False
    sample = file.opened([pair.mask for pair in pairs[:: len(pairs) // SAMPLED + 1]])
    return all(map(_may_be_mask, sample.values()))


def _may_be_mask(file: InputFile) -> bool:
    try:
        values, _ = _pixels(file)
    except SceneprobeError:
        return True  # The reader will refuse it, with a message that names it.
    return values.shape[1] < 2 or (values[:, 1:] == values[:, :-1]).mean() >= LEAST_FLAT


def read(files: list[InputFile], source: Source) -> Iterator[ImageEntry]:
    listing, *lookups = files
    assert isinstance(listing, ImageListing)
    if not (pairs := pairs_in(listing)):
        raise listing.error("holds no masks. Put them in a folder masks/, under the names of their photographs.")
    masks = listing.opened([pair.mask for pair in pairs])
    keys = class_keys(lookups, listing.path)
    if keys is None and (nameless := next((pair for pair in pairs if not pair.kind), None)):
        raise masks[nameless.mask].error(f"a mask, but nothing names its classes. {NO_LIST}")
    if keys and keys.is_bare:
        keys = _numbered(keys, list(masks.values()))
    names = list(keys.names.values()) if keys else sorted({pair.kind for pair in pairs})
    classes = [name for name in dict.fromkeys(names) if not NO_CLASS.fullmatch(name)]
    source.declare_classes(classes)
    used = {path for pair in pairs for path in pair[:2]}
    if left := sum(path not in used and INSTANCE_FOLDER not in path.lower() for path in listing.image_paths):
        source.notes["left out photographs that have no mask, and masks that have no photograph"] += left
    for mask, photograph, kind in pairs:
        # White stands for the class of the mask's folder, or for the only class that there is.
        white = kind if kind in classes else classes[0] if len(classes) == 1 else None
        yield ImageEntry(photograph, masks[mask], partial(_draft, masks[mask], keys, white))


def _numbered(keys: ClassKeys, masks: list[InputFile]) -> ClassKeys:
    """Decides whether a list of names with no numbers starts at 0 or at 1.

    It starts at 0 if its first name is the background, and at 1 if a mask uses the last number. It also starts at 1 if
    it has one name, or if every mask is RGB or black and white. Otherwise the list is refused.
    """
    if NO_CLASS.fullmatch(keys.names[0]):
        return keys
    count, is_numbered = len(keys.names), False
    for mask in masks if count > 1 else ():
        values, colors = _pixels(mask)
        if colors and (values == count).any():
            return keys.from_one()
        is_numbered |= bool(colors) and not _is_black_and_white(values)
    if is_numbered:
        cause = f'"{keys.names[0]}" could be 0 or 1 in the masks. Start each line with its number: "1 {keys.names[0]}".'
        raise keys.file.error(cause)
    return keys.from_one()


def _pixels(file: InputFile) -> tuple[np.ndarray, list[Color] | None]:
    """Each pixel's number, and the color that each number stands for.

    A mask in RGB has no numbers. Its pixels are returned as 0xRRGGBB, and the colors as None.
    """
    try:
        with open_image(BytesIO(file.content())) as image:
            if image.mode == "P":
                palette = (image.getpalette() or []) + [0] * 768
                return np.asarray(image), list(zip(palette[0:768:3], palette[1:768:3], palette[2:768:3], strict=True))
            grays = [(number, number, number) for number in range(256)]
            if image.mode.startswith("I"):
                return np.asarray(image), grays
            opaque = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
            red, green, blue, _ = map(np.asarray, opaque.split())
    except UNREADABLE:
        raise file.error("this mask is empty, damaged or too large.") from None
    if (red == green).all() and (red == blue).all():
        return red, grays
    return red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue, None


def _is_black_and_white(values: np.ndarray) -> bool:
    """True if the mask is binary, apart from the few grays that resizing or JPEG leave at edges."""
    is_gray = (values > 15) & (values < 240)
    return values.max() in range(240, 256) and is_gray.mean() <= MOST_BLENDED


def _draft(file: InputFile, keys: ClassKeys | None, white: str | None) -> DraftScene:
    entities: list[Entity] = []
    values, colors = _pixels(file)
    for name, covered in _classes_in(values, colors, keys, white, file).items():
        for box, mask in _regions(covered):
            entities.append(Entity(str(len(entities)), name, box, group=True, mask=mask))
    return DraftScene("", entities, [], values.shape[1], values.shape[0], detection=True)


def _classes_in(
    values: np.ndarray, colors: list[Color] | None, keys: ClassKeys | None, white: str | None, file: InputFile
) -> dict[str, np.ndarray]:
    """Maps each class in the mask to a boolean array of its pixels. Refuses numbers and colors that are not listed.

    `values` and `colors` come from `_pixels`. `white` is the class that white stands for in a binary mask, if there is
    one.
    """
    found, counts = np.unique(values, return_counts=True)
    names = keys.names if keys else {}
    is_gray = colors is not None and colors[VOID] == (VOID,) * 3 and colors[1] == (1, 1, 1)
    # If the mask also has a listed number, its white means "not labelled", and the mask is not binary.
    has_number = any(number in names and number > 0 for number in found) and len(found) <= len(names) + 2
    if white and is_gray and _is_black_and_white(values) and not has_number:
        return {white: values > 127}
    by_name: dict[str, list[int]] = defaultdict(list)
    unlisted: dict[Key, int] = {}
    for number, count in zip(found.tolist(), counts.tolist(), strict=True):
        color = (number >> 16, number >> 8 & 255, number & 255) if colors is None else colors[min(number, VOID)]
        name = names.get(color) if colors is None else names.get(number, names.get(color))
        is_blank = number == 0 or (colors is not None and number == VOID and (len(found) > 2 or not white))
        if name is None and white and not is_blank and np.count_nonzero(found) == 1:
            name = white
        if name is not None:
            by_name[name].append(number)
        elif not is_blank or (number == VOID and set(found) <= {0, VOID} and count > MOST_BLENDED * values.size):
            unlisted[color if colors is None else number] = count
    if unlisted and (colors is not None or sum(unlisted.values()) > MOST_BLENDED * values.size or len(unlisted) < 3):
        key = max(unlisted, key=lambda each: unlisted[each])
        listed = f"is not among the classes of {keys.file.path.name}" if keys else "is one of several in it"
        raise file.error(f"the {'number' if isinstance(key, int) else 'color'} {key} {listed}. {NO_LIST}")
    return {name: np.isin(values, numbers) for name, numbers in by_name.items() if not NO_CLASS.fullmatch(name)}


def _regions(covered: np.ndarray) -> Iterator[tuple[Box, str | None]]:
    """Yields the box and the mask of each connected region. Specks, and regions past the limit, are joined into one."""
    from scipy import ndimage

    numbers, count = ndimage.label(covered, np.ones((3, 3)))
    sizes = np.bincount(numbers.ravel(), minlength=2)[1:]
    largest = [
        number for number in np.argsort(-sizes, kind="stable")[:MOST_REGIONS] if sizes[number] >= SPECK * sizes.max()
    ]
    renumbered = np.full(max(count, 1) + 1, len(largest) + 1)
    renumbered[[0, *(number + 1 for number in largest)]] = range(len(largest) + 1)
    numbers = renumbered[numbers]
    for number, (rows, columns) in enumerate(ndimage.find_objects(numbers), 1):
        box = box_between(columns.start, rows.start, columns.stop, rows.stop)
        yield box, mask_from_array(numbers[rows, columns] == number, covered.shape[::-1], box[:2])


PNG_MASKS = Format("png-masks", recognises, read, is_class_list)
