"""Finds identical image files that have different labels, in data sets that label whole images."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from sceneprobe.scenes.scene import Source
from sceneprobe.scenes.sources.annotated_images import AnnotatedImage
from sceneprobe.storage import digest_file


def without_contradictions(annotated: Collection[AnnotatedImage], source: Source) -> list[AnnotatedImage]:
    """Leaves out identical files with different labels, since each would be a false example of the other's class."""
    # Only files of the same size can be identical, so few need to be hashed.
    by_size: dict[int, list[AnnotatedImage]] = defaultdict(list)
    for image in annotated:
        if image.file and (size := Path(image.file).stat().st_size):
            by_size[size].append(image)
    by_digest: dict[str, list[AnnotatedImage]] = defaultdict(list)
    for image in (image for same_size in by_size.values() if _disagree(same_size) for image in same_size):
        by_digest[digest_file(Path(image.file or ""))].append(image)
    doubtful = {image.name for same in by_digest.values() if _disagree(same) for image in same}
    if doubtful:
        source.notes["left out images whose very file is also there with another label"] += len(doubtful)
    return [image for image in annotated if image.name not in doubtful]


def _disagree(annotated: list[AnnotatedImage]) -> bool:
    return len({frozenset(label for entry in each.entries for label in entry.load().labels) for each in annotated}) > 1
