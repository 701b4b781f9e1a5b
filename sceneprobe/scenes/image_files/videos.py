"""Tells from their names which images are frames of one video.

Such frames are nearly alike, so they must not count as independent photographs.
"""

import re

from sceneprobe.scenes.image_files.identity import original_name

_CONTAINERS = "mp4|mov|avi|mkv|webm|m4v|mpe?g|wmv|mts"
_FRAME_NAMES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        # A folder that is named after the video: `walk.mp4/0012`. Readers end a folder with `.video` to say the same.
        rf"(.*\.(?:{_CONTAINERS}|video))/.+",
        # Roboflow's `walk_mp4-12`, and `walk.mp4_12`.
        rf"(.*[._-](?:{_CONTAINERS}))[._-]+(?:t-)?\d+",
        # `frame_000012` and `walk_frame12`. CVAT adds `_1`, and an import adds `~2`, to a name that is taken.
        r"((?:.*[\W_\d])?frame)[ ._-]?\d+(?:[_~]\d+)*",
        # MOTChallenge's `walk/img1/000012`.
        r"(.+/img1)/\d+",
    )
]


def video_of(image_name: str) -> str | None:
    """A name that all frames of the image's video share, or None if the image's name is not that of a frame."""
    name = original_name(image_name)
    return next((found[1] for pattern in _FRAME_NAMES if (found := pattern.fullmatch(name))), None)
