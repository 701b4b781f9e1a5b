"""Among images that are labelled as a whole, finds those whose very file is also filed under another class."""

from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from sceneprobe.scenes.photographs.identity import digest_of
from sceneprobe.scenes.scene import Source
from sceneprobe.scenes.sources.photos import Photo


def without_contradictions(photos: Collection[Photo], source: Source) -> list[Photo]:
    """Each of two such images would deny the other's class, so both are left out."""
    by_size: dict[int, list[Photo]] = defaultdict(list)
    for photo in photos:
        if photo.file:
            by_size[Path(photo.file).stat().st_size].append(photo)
    by_digest: dict[str | None, list[Photo]] = defaultdict(list)
    for photo in (photo for same_size in by_size.values() if _disagree(same_size) for photo in same_size):
        by_digest[digest_of(Path(photo.file or ""))].append(photo)
    doubtful = {photo.name for digest, same in by_digest.items() if digest and _disagree(same) for photo in same}
    if doubtful:
        source.notes["left out images whose very file is also there with another label"] += len(doubtful)
    return [photo for photo in photos if photo.name not in doubtful]


def _disagree(photos: list[Photo]) -> bool:
    return len({frozenset(label for part in each.parts for label in part.load().labels) for each in photos}) > 1
