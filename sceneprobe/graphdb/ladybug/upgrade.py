"""Opens a Ladybug file of an earlier format, whose tables lack columns that today's queries use.

The file itself is not changed, so a command that only reads needs no lock and no permission to write. Such a command
reads a temporary copy to which the columns are added. The first change to the graph starts from that copy, and so
upgrades the file.
"""

import shutil
import weakref
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from sceneprobe.graphdb.datasets import ADDED_COLUMNS, FORMAT_VERSION
from sceneprobe.graphdb.ladybug.schema import PROPERTY_TYPES
from sceneprobe.graphdb.ladybug.store import Store
from sceneprobe.graphdb.scratch import scratch_folder

_NEW_PROPERTIES = {"Image": ADDED_COLUMNS["images"], "Entity": ADDED_COLUMNS["entities"], "Dataset": ["segmented"]}


class UpgradedCopy:
    """A temporary copy in today's format. The file at `path` is deleted with this object, or when the process ends."""

    def __init__(self, original: Path) -> None:
        with ExitStack() as stack:
            self.path = stack.enter_context(scratch_folder()) / original.name
            shutil.copyfile(original, self.path)
            with Store(self.path, write=True) as store:
                for label, names in _NEW_PROPERTIES.items():
                    for name in names:
                        store.run(f"ALTER TABLE {label} ADD {name} {PROPERTY_TYPES[name]}")
                store.run("MATCH (d:Dataset) SET d.segmented = ''")
                store.run("MATCH (s:Sceneprobe) DELETE s")
                store.run("CREATE (:Sceneprobe {version: $version})", {"version": FORMAT_VERSION})
                store.run("CHECKPOINT")
            weakref.finalize(self, stack.pop_all().close)


@lru_cache(maxsize=1)
def upgraded_copy(original: Path, identity: object) -> UpgradedCopy:
    """An upgraded copy of `original`, cached so that a long-running process such as the dashboard makes it only once.

    `identity` is only a cache key. It must change whenever the original does.
    """
    return UpgradedCopy(original)
