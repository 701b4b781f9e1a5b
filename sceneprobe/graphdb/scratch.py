"""A temporary folder for the tables that are loaded into the graph or dumped from it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from polars.exceptions import PolarsError

from sceneprobe.errors import SceneprobeError
from sceneprobe.storage import scratch_in

FULL_BELOW_BYTES = 1 << 20


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a new folder in TMPDIR, and delete it afterwards. If that disk is full, the error says so.

    The folder is outside the workspace, which a failed command must leave as it was.
    """
    with scratch_in(Path(gettempdir())) as folder:
        try:
            yield folder
        except (OSError, PolarsError) as error:
            # The libraries that write Parquet don't say where they were writing.
            if shutil.disk_usage(folder).free < FULL_BELOW_BYTES:
                raise SceneprobeError(
                    f"{folder.parent} is full. Make room, or set TMPDIR to another folder."
                ) from error
            raise
