"""Recognises an image by the content of its file, or by the name that its augmented copies share."""

import re
from pathlib import Path

import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.storage import digest_file

V1_DIGEST_LENGTH = 16  # the characters in a digest (a file's hash) of release 0.1.0; later digests are longer
_V1_END_BYTES = 1 << 14
# Roboflow exports IMG_7.jpg as IMG_7_jpg.rf.HASH.jpg, once for each augmentation, and again after each upload.
_AUGMENTED = re.compile(r"(?:[_-](?:jpe?g|png|bmp|webp|tiff?|heic|avif))?[._-]rf[._-][0-9a-z]{20,32}$", re.IGNORECASE)


def existing_file(file: Path) -> Path:
    """Returns the file, and refuses one that is missing: skipping it would let its copies go unnoticed."""
    if not file.is_file():
        raise SceneprobeError(
            f"{file} is missing, so its copies can't be found. If the images have moved: sceneprobe graph relink --help"
        )
    return file


def has_digest(path: Path, digest: str) -> bool:
    """True if the file is the one for which the graph recorded `digest`.

    Workspaces of release 0.1.0 have digests of only a file's size and its two ends.
    """
    if len(digest) != V1_DIGEST_LENGTH:
        return digest_file(path) == digest
    with path.open("rb") as file:
        start = file.read(_V1_END_BYTES)
        size = file.seek(0, 2)
        file.seek(max(0, size - _V1_END_BYTES))
        return xxhash.xxh3_64_hexdigest(start + file.read(), seed=size) == digest


def original_name(image_name: str) -> str:
    """The name of the photograph that an augmented copy was made from. Any other name stays as it is."""
    if not _AUGMENTED.search(image_name):
        return image_name
    return original_name(_AUGMENTED.sub("", image_name.rpartition("/")[2]))
