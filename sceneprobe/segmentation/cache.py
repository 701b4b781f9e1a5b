"""Caches the segmenter's and the detector's results for each photograph, so that neither has to look at it twice.

There is a folder for each model and in it a JSON file for each photograph, named by its *digest*, the hash of its
content. So the cache serves any data set and any workspace that has the same files, and two caches merge when one is
copied over the other.
"""

import json
from typing import Any

from sceneprobe.exams.statement import short_hash
from sceneprobe.models.families.checkpoint import Checkpoint
from sceneprobe.storage import replacing
from sceneprobe.workspace import Workspace

FORMAT_VERSION = 1  # Increase this also when the same weights would give other results, as at another input size.


class ResultCache:
    def __init__(self, checkpoint: Checkpoint, workspace: Workspace) -> None:
        model = short_hash(checkpoint.fingerprint())
        self._folder = workspace.folder / "cache" / "segment" / f"v{FORMAT_VERSION}-{model}"

    def read(self, digest: str) -> dict[str, Any]:
        """The results for a photograph, keyed by what the model was asked. A damaged file counts as a missing one."""
        try:
            return dict(json.loads((self._folder / digest[:2] / f"{digest}.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return {}

    def add(self, digest: str, results: dict[str, Any]) -> None:
        with replacing(self._folder / digest[:2] / f"{digest}.json") as draft:
            draft.write_text(json.dumps(self.read(digest) | results))
