"""`Graph` for the embedded engine: one Ladybug file in the workspace.

The file is never modified in place. Every change is made in a temporary file, the *draft*, which is then renamed over
it. So a reader needs no lock and keeps the version that it opened, and a writer that is killed, or runs out of disk,
leaves only a draft behind.
"""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock, Timeout

from sceneprobe.cypher import query_text
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import FORMAT_VERSION, Change
from sceneprobe.graphdb.dump import dump_all
from sceneprobe.graphdb.graph import EMBEDDED_FILE, Graph, GraphBusy, Rows, Step
from sceneprobe.graphdb.ladybug.loader import load_change
from sceneprobe.graphdb.ladybug.query_process import run_in_process
from sceneprobe.graphdb.ladybug.store import Store
from sceneprobe.graphdb.ladybug.upgrade import UpgradedCopy, upgraded_copy
from sceneprobe.graphdb.scratch import scratch_folder
from sceneprobe.storage import check_version, replacing
from sceneprobe.terminal import first_line
from sceneprobe.workspace import Workspace

PATIENCE_SECONDS = 2  # how long a writer waits for another one to finish


@contextmanager
def open_ladybug(workspace: Workspace, write: bool) -> Iterator[Graph]:
    with ExitStack() as stack:
        if write:
            stack.enter_context(_only_writer(workspace.folder))
        yield stack.enter_context(closing(LadybugGraph(workspace.folder / EMBEDDED_FILE, write)))


class LadybugGraph(Graph):
    def __init__(self, path: Path, write: bool) -> None:
        self._path = path
        self._may_write = write
        self._open()

    def read(self, name: str, /, **parameters: Any) -> pl.DataFrame:
        return self._store.frame(query_text(name), parameters)

    def run_guarded(self, text: str, seconds: float, limit: int, only: Sequence[str] = ()) -> Rows:
        rows = Rows(*run_in_process(self._opened, self._store.limits, text, seconds, limit, only))
        if self._identity != _identity(self._path):
            raise GraphBusy("The graph changed while it was being read. Run the command again.")
        return rows

    def close(self) -> None:
        self._store.close()

    def _write(self, steps: list[Step]) -> None:
        with self._draft(copied=True) as draft:
            for text, parameters in steps:
                draft.run(text, parameters)
            draft.run("CHECKPOINT")

    def _apply(self, change: Change) -> None:
        kept = [dataset for dataset in self.datasets() if dataset not in change.dropped]
        # Ladybug deletes slowly and never frees the space, and it loads faster and in less memory into empty tables. So
        # the file is usually rebuilt: the data sets that stay are dumped, and loaded together with the new ones. Only
        # an addition that is smaller than the stored graph is loaded into a copy of the file.
        is_smaller = sum(load.dataset.size for load in change.loads) < sum(dataset.size for dataset in kept)
        anew = bool(change.dropped or len(change.decisions) or not is_smaller)
        with scratch_folder() as scratch:
            if anew:
                decisions = pl.concat([self.read("graph/decisions"), change.decisions]).unique("id", keep="last")
                change = replace(change, loads=dump_all(self, kept, scratch) + change.loads, decisions=decisions)
                self._reopen()  # frees the memory that reading the whole graph has filled
            growth = sum(path.stat().st_size for load in change.loads for path in load.folder.iterdir())
            with self._draft(copied=not anew, growth=growth) as draft:
                load_change(draft, change, scratch, is_empty=anew)

    @contextmanager
    def _draft(self, copied: bool, growth: int = 0) -> Iterator[Store]:
        """Yield a writable store, which replaces the graph's file if the block succeeds.

        It starts as a copy of the graph if `copied`, and otherwise empty. `growth` is the size in bytes of the tables
        to load.
        """
        if not self._may_write:
            raise ValueError("The graph was opened for reading.")
        try:
            with replacing(self._path) as draft:
                if copied and self._path.exists():
                    shutil.copyfile(self._opened, draft)
                with Store(draft, write=True, growth=growth) as store:
                    yield store
        except RuntimeError as error:
            # When the disk is full, Ladybug names whichever system error came last, so its message is not passed on.
            if "IO exception" in str(error) or "checkpoint failed" in str(error).lower():
                raise SceneprobeError(f"Can't write {self._path}: is the disk full? The graph is as it was.") from error
            raise
        finally:
            _remove_drafts(self._path.parent)
        self._reopen()

    @property
    def _opened(self) -> Path:
        """The file that is being read: the graph's own, or an upgraded copy if that is in an older format."""
        return self._upgraded.path if self._upgraded else self._path

    def _reopen(self) -> None:
        self.close()
        self._open()

    def _open(self) -> None:
        self._identity = _identity(self._path)
        self._upgraded: UpgradedCopy | None = None
        try:
            self._store = Store(self._path if self._identity else None)
            version = max(self.read("graph/version")["version"], default=FORMAT_VERSION)
            if version < FORMAT_VERSION:
                self._store.close()
                self._upgraded = upgraded_copy(self._path, self._identity)
                self._store = Store(self._opened)
        except RuntimeError as error:
            raise SceneprobeError(
                f"{self._path} can't be opened ({first_line(error)}). Upgrade Sceneprobe if a newer one wrote it; "
                "if it is damaged, move it away and import or restore."
            ) from error
        check_version(version, FORMAT_VERSION, self._path)


def _identity(path: Path) -> tuple[int, int] | None:
    """A value that changes whenever the file is replaced, or None if there is no file."""
    return ((status := path.stat()).st_ino, status.st_mtime_ns) if path.exists() else None


def _remove_drafts(folder: Path) -> None:
    for path in folder.glob(f".{EMBEDDED_FILE}.*.draft*"):
        path.unlink()


@contextmanager
def _only_writer(folder: Path) -> Iterator[None]:
    """Hold the lock that keeps other writers out. Then remove the lock file, and the folder if it is new and empty."""
    created = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f".{EMBEDDED_FILE}.lock"
    lock = FileLock(path)
    try:
        lock.acquire(PATIENCE_SECONDS)
    except Timeout:
        raise GraphBusy(f"Another command is writing to the graph in {folder}. Wait for it to end.") from None
    try:
        _remove_drafts(folder)
        yield
    finally:
        # The lock file is removed before it is released. A process that waits for it notices that, and locks a new one.
        with suppress(OSError):
            path.unlink()
            for each in created:
                each.rmdir()
        lock.release()
