"""Among images that are labelled as a whole, finds those whose very file is also filed under another class."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from sceneprobe.scenes.scene import Source
from sceneprobe.scenes.sources.annotated_images import AnnotatedImage
from sceneprobe.storage import digest_file


def without_contradictions(annotated: Collection[AnnotatedImage], source: Source) -> list[AnnotatedImage]:
    """Each of two such images would deny the other's class, so both are left out."""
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
