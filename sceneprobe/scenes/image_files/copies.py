"""Decides whether two images are copies of one photograph. All of Sceneprobe uses this one rule.

`is_copy` goes by the names and digests that the graph records, and reads no pixels. `have_copies` is for two sets of
images that must be kept apart, such as a test and training data. It also compares the pixels, with `near_duplicates`.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sceneprobe.scenes.image_files.identity import V1_DIGEST_LENGTH, existing_file, original_name
from sceneprobe.scenes.image_files.videos import video_of
from sceneprobe.storage import digest_file


class RecordedImage(Protocol):
    """What the graph records about an image. The digest is a hash of its file, and is None if it has no file."""

    @property
    def name(self) -> str: ...
    @property
    def digest(self) -> str | None: ...
    @property
    def dataset(self) -> str | None: ...


class ComparedImage(NamedTuple):
    """An image that is searched for copies. A missing `digest` is computed from `file`."""

    name: str
    file: Path | None
    digest: str | None = None
    dataset: str | None = None


def is_copy(one: RecordedImage, other: RecordedImage) -> bool:
    """True if the two images are the same photograph, as far as their names and digests show.

    That is so if their files are identical, or if one is Roboflow's augmentation of the other's original. It is also so
    if they have the same name, and either are in the same data set or can't be compared for lack of a file.
    """
    if one.digest and one.digest == other.digest:
        return True
    if _bare_original(one.name) != _bare_original(other.name):
        return False
    if any(original_name(each.name) != each.name for each in (one, other)):
        return True
    return one.name == other.name and (one.dataset == other.dataset or not (one.digest and other.digest))


def photo_name(image_name: str) -> str:
    """The name of the photograph or video that an image comes from.

    Augmented copies and frames of one video share this name, since they are not independent evidence about a model.
    """
    return video_of(image_name) or original_name(image_name)


def have_copies(images: Sequence[ComparedImage], others: Sequence[ComparedImage], cache: Path) -> list[bool]:
    """For each of `images`, whether `others` hold a copy of it, or a frame of the same video.

    Small versions of the images are kept in the folder `cache`, so that the next search need not decode the files.
    """
    from sceneprobe.scenes.image_files.near_duplicates import look_alike  # SciPy takes a while to load.

    if not (images and others):
        return [False] * len(images)
    images, others = ([_digested(each) for each in group] for group in (images, others))
    related: defaultdict[str | None, list[ComparedImage]] = defaultdict(list)
    for other in others:
        for key in (other.digest, _bare_original(other.name)):
            related[key].append(other)
    related.pop(None, None)
    videos = set(map(_video, others)) - {None}

    def is_recorded(each: ComparedImage) -> bool:
        candidates = (other for key in (each.digest, _bare_original(each.name)) for other in related.get(key, ()))
        return _video(each) in videos or any(is_copy(each, other) for other in candidates)

    recorded = list(map(is_recorded, images))
    unsettled = [each for each, is_settled in zip(images, recorded, strict=True) if not is_settled]
    alike = look_alike(_files(unsettled), _files(others), cache)
    return [is_settled or each.digest in alike for each, is_settled in zip(images, recorded, strict=True)]


def _bare_original(image_name: str) -> str:
    """The original's name without its folders, since the name of an augmented copy does not keep them."""
    return original_name(image_name).rpartition("/")[2]


def _video(image: ComparedImage) -> tuple[str, str | None] | None:
    """Identifies the video that the image is a frame of, if any.

    Labelling tools call the frames of every video `frame_0` and so on, so such a name identifies a video only within
    its data set.
    """
    video = video_of(image.name)
    return None if video is None else (video, image.dataset if video.lower().endswith("frame") else None)


def _digested(image: ComparedImage) -> ComparedImage:
    """Adds the digest of the whole file, if the image has none or has only the partial digest of release 0.1.0."""
    known = image.digest is not None and len(image.digest) != V1_DIGEST_LENGTH
    if known or image.file is None:
        return image
    is_empty = not existing_file(image.file).stat().st_size  # Empty files are no copies of each other.
    return image._replace(digest=None if is_empty else digest_file(image.file))


def _files(images: Sequence[ComparedImage]) -> dict[str, Path]:
    """The images' files, by digest."""
    return {each.digest: each.file for each in images if each.digest and each.file}
