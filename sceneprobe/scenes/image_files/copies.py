"""The one rule for whether two images are copies of one photograph.

`is_copy` decides what the graph's records can tell, with no pixels. `have_copies` applies it to two sets of images
that must be kept apart, such as a test and training data, and there also looks at the pixels (see `likeness`).
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sceneprobe.scenes.image_files.identity import V1_DIGEST_LENGTH, original_name, present
from sceneprobe.scenes.image_files.videos import video_of
from sceneprobe.storage import digest_file


class RecordedImage(Protocol):
    """What the graph records of an image. It has no digest if it has no file."""

    @property
    def name(self) -> str: ...
    @property
    def digest(self) -> str | None: ...
    @property
    def dataset(self) -> str | None: ...


class ComparedImage(NamedTuple):
    name: str
    file: Path | None
    digest: str | None = None
    dataset: str | None = None


def is_copy(one: RecordedImage, other: RecordedImage) -> bool:
    """Whether the files are identical, or were augmented from one original, or the names are all there is to go by."""
    if one.digest and one.digest == other.digest:
        return True
    if _bare_original(one.name) != _bare_original(other.name):
        return False
    if any(original_name(each.name) != each.name for each in (one, other)):
        return True
    return one.name == other.name and (one.dataset == other.dataset or not (one.digest and other.digest))


def photo_name(image_name: str) -> str:
    """What an image shares with those that are not independent of it: its augmentations, or its video's frames."""
    return video_of(image_name) or original_name(image_name)


def have_copies(images: Sequence[ComparedImage], others: Sequence[ComparedImage], cache: Path) -> list[bool]:
    """For each of `images`, whether `others` hold a copy of it, or a frame of the same video.

    What is learned of the files is kept in the folder `cache`.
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
    """Without folders, which an augmented copy's name does not keep."""
    return original_name(image_name).rpartition("/")[2]


def _video(image: ComparedImage) -> tuple[str, str | None] | None:
    """Labelling tools call the frames of every video `frame_0` and so on, so that name holds only within a data set."""
    video = video_of(image.name)
    return None if video is None else (video, image.dataset if video.lower().endswith("frame") else None)


def _digested(image: ComparedImage) -> ComparedImage:
    known = image.digest is not None and len(image.digest) != V1_DIGEST_LENGTH
    if known or image.file is None:
        return image
    is_empty = not present(image.file).stat().st_size  # Empty files are no copies of each other.
    return image._replace(digest=None if is_empty else digest_file(image.file))


def _files(images: Sequence[ComparedImage]) -> dict[str, Path]:
    return {each.digest: each.file for each in images if each.digest and each.file}
