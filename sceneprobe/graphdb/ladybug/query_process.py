"""Runs a user's query on a Ladybug file in a child process.

Ladybug's own time limit does not stop every query, and some queries crash it or allocate memory beyond its limit. A
child process can always be killed. This file is also the child's program, so it imports little and starts quickly.
"""

import pickle
import re
import subprocess
import sys
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from sceneprobe.errors import SceneprobeError

MESSAGE_CHARACTERS = 400
OUT_OF_MEMORY = "The query ran out of memory or crashed the engine. Narrow it, or add a LIMIT."
SPARE_MEMORY = 3 << 30  # the bytes that the child may allocate beyond Ladybug's own limits


def run_in_process(
    path: Path, limits: dict[str, int], text: str, seconds: float, limit: int, only: Sequence[str]
) -> tuple[list, list]:
    """Return the query's column names and at most `limit` rows. `limits` are the `Store`'s limits on memory."""
    # Imported here so that the child process, which runs this file, does not load the whole graphdb package.
    from sceneprobe.graphdb.interruption import run_interruptibly

    request, pipe = pickle.dumps((str(path), limits, text, seconds, limit, only)), subprocess.PIPE
    with subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            output, _ = run_interruptibly(lambda: process.communicate(request, seconds + 1), process.kill)
        except subprocess.TimeoutExpired:
            process.kill()
            raise TimeoutError from None
    if process.returncode:
        raise SceneprobeError(OUT_OF_MEMORY)
    reply: str | tuple[list, list] = pickle.loads(output)
    if reply == "Interrupted.":
        raise TimeoutError
    if isinstance(reply, str) and reply.startswith("Buffer manager"):
        raise SceneprobeError(OUT_OF_MEMORY)
    if isinstance(reply, str):
        raise SceneprobeError(f"The query failed: {reply}")
    return reply


def _answer(
    path: str, limits: dict[str, Any], text: str, seconds: float, limit: int, only: Sequence[str]
) -> str | tuple[list, list]:
    """Run the query, in the child process. Returns its columns and rows, or an error message."""
    import ladybug

    if sys.platform == "linux":
        import resource

        ceiling, hard = resource.getrlimit(resource.RLIMIT_DATA)
        wanted = sum(limits.values()) + SPARE_MEMORY
        resource.setrlimit(resource.RLIMIT_DATA, (wanted if ceiling < 0 else min(wanted, ceiling), hard))
    connection = ladybug.Connection(ladybug.Database(path, read_only=True, **limits))
    connection.set_query_timeout(max(1, round(seconds * 1000)))
    try:
        result: Any = connection.execute(text)
    except (RuntimeError, IndexError, ValueError) as error:
        # Syntax errors list every keyword that would have been allowed. That long list is cut out.
        return re.sub(r" expecting \{[^}]{80,}\}", "", " ".join(str(error).split()))[:MESSAGE_CHARACTERS]
    return result.get_column_names(), [_plain(row, only) for row in islice(result, limit)]


def _plain(value: Any, only: Sequence[str]) -> Any:
    """Convert a result to the form of `graph.Rows`: Ladybug's internal ids are dropped, and sums become integers."""
    if isinstance(value, list):
        return [_plain(item, only) for item in value]
    if not isinstance(value, dict):
        return int(value) if type(value).__name__ == "Decimal" and value == int(value) else value
    if "_NODES" in value and "_RELS" in value:
        return {"nodes": _plain(value["_NODES"], only), "relationships": _plain(value["_RELS"], only)}
    if "_LABEL" in value:
        names = (name for name in only or sorted(value) if value.get(name) is not None and name[0] != "_")
        return {"_label": sys.intern(value["_LABEL"])} | {name: value[name] for name in names}
    return {name: _plain(item, only) for name, item in value.items()}


if __name__ == "__main__":
    pickle.dump(_answer(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
