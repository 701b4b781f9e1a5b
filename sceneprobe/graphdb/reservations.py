"""Reserves names for a few minutes, so that people who share a graph are not given the same work.

The review desk reserves the keys of the items that it is about to show, and the number of a new round. A reservation
expires after `SECONDS` unless it is renewed, so one that a closed browser leaves behind does no harm.
"""

import json
import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import islice

from filelock import FileLock

from sceneprobe.workspace import Workspace

SECONDS = 180


def reserve(
    wanted: Iterable[str], most: int, holder: str, workspace: Workspace, released: Collection[str] = ()
) -> list[str]:
    """Reserve or renew for `holder` the first `most` of the `wanted` names that nobody else holds, and return them.

    The holder's reservations of the names in `released` end first.
    """
    names = list(dict.fromkeys(wanted))
    granted: list[str] = []

    def change(text: str) -> str:
        now, stored = time.time(), {}
        with suppress(ValueError):  # An empty text, or one that a killed process cut short, means no reservations.
            stored = json.loads(text)
        held = {
            name: (owner, until)
            for name, (owner, until) in stored.items()
            if until > now and not (owner == holder and name in released)
        }
        granted[:] = islice((name for name in names if name not in held or held[name][0] == holder), most)
        return json.dumps(held | dict.fromkeys(granted, (holder, now + SECONDS)))

    _update(workspace, change)
    return granted


def _update(workspace: Workspace, change: Callable[[str], str]) -> None:
    """Replace the reservations' JSON text by `change(text)`, under a lock.

    The text is stored apart from the graph's content, so that updating it makes no reader fail.
    """
    if workspace.graph == "embedded":
        path = workspace.folder / ".reservations.json"
        with FileLock(path.with_suffix(".lock")):
            path.write_text(change(path.read_text() if path.exists() else ""))
    else:
        from sceneprobe.graphdb.neo4j.connection import update_reservations

        update_reservations(workspace.graph, change)
