"""Plans a run: decides what the model is shown for each row of an exam, and groups the rows into jobs by view.

A `FileView` is a view of an image file that is identified by the hash (*digest*) of the file's content. A row's
`context` is a line that the model is shown before the question, such as a class's description.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import rejected_groups
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.file_view import FileView, changed_file, digest_if_readable
from sceneprobe.exams.statement import View, short_hash
from sceneprobe.exams.views import view_of
from sceneprobe.models.options import RunOptions
from sceneprobe.models.run import shots
from sceneprobe.models.run.batches import Job
from sceneprobe.models.scorer import Query, Shot
from sceneprobe.scenes.image_files.identity import has_digest

COLUMNS = ["id", "group", "image", "image_path", "view", "text", "context", "width", "height", "digest"]
# The most queries in one job. A blind run has no image to share among them, so its jobs are small, for steadier
# progress.
MAX_QUERIES, MAX_BLIND_QUERIES = 1024, 64


def plan(exam: Exam, asking: RunOptions, file_views: "FileViewFinder") -> pl.DataFrame:
    """The exam's rows to score, each with its `shots` and the `key` under which its margin is stored.

    Unless the run is blind, each row also has a `file_view`, or else a `problem` that says why its image can't be used.
    `file_view` and `shots` hold Python objects, so the table can be filtered and sliced, but not joined or sorted.
    """
    rows = _read_rows(exam, shots.COLUMNS if asking.shots else [], asking.blind)
    if asking.limit and not asking.shots:
        rows = _limited(rows, asking.limit)
    found, problems = ([None] * len(rows),) * 2 if asking.blind else file_views.of(rows)
    rows = rows.with_columns(file_view=_objects(found), problem=pl.Series(problems, dtype=pl.String))
    chosen: list[tuple[Shot, ...]] = [()] * len(rows)
    if asking.shots:
        # Shots are drawn from the whole exam, so the limit is applied only after the pool has been made.
        pool = shots.ShotPool(rows, rejected_groups(exam), asking.shots, asking.shots_from, asking.seed)
        rows = _limited(rows, asking.limit) if asking.limit else rows
        chosen = pool.shots(rows)
    queries = map(Query, rows["text"].to_list(), chosen, rows["context"].to_list())
    keys = np.fromiter(map(_key, rows["file_view"].to_list(), queries), np.uint64, len(rows))
    return rows.select(
        "id", "group", "text", "context", "file_view", "problem", "digest", shots=_objects(chosen), key=keys
    )


def _objects(values: Sequence[object]) -> pl.Series:
    return pl.Series(values, dtype=pl.Object)


def _read_rows(exam: Exam, columns: Sequence[str], blind: bool) -> pl.DataFrame:
    table = exam.table([*COLUMNS, *columns])
    if not blind and len(table) and table["image_path"].null_count == len(table):
        raise SceneprobeError(
            f'The exam "{exam.name}" was built without pixels. Import its data with --images DIR and build it again,'
            " or score it with --blind."
        )
    views = _objects([view_of(view) for view in table["view"].to_pylist()])
    return pl.DataFrame(table.drop_columns("view")).with_columns(view=views)


def _limited(rows: pl.DataFrame, limit: int) -> pl.DataFrame:
    """About `limit` rows, in whole groups such as quartets.

    Groups are taken in the order of the hashes of their images' names, which gives the same random sample every time.
    Taking the exam's first rows instead might give just one category.
    """
    draws = rows.select("group", draw=pl.Series(list(map(short_hash, rows["image"])), dtype=pl.String))
    groups = draws.group_by("group").agg(pl.col("draw").min(), size=pl.len()).sort("draw", "group")
    kept = groups["group"].head(max(1, int((groups["size"].cum_sum() <= limit).sum())))
    return rows.filter(pl.col("group").is_in(kept.implode()))


class FileViewFinder:
    """Finds the `FileView` of rows. It hashes each image file once, however many rows and exams show it."""

    def __init__(self) -> None:
        self._digests: dict[str, str | OSError] = {}
        self._file_views = lru_cache(maxsize=None)(self._file_view)

    def of(self, rows: pl.DataFrame) -> tuple[list[FileView | None], list[str | None]]:
        """Two lists with an entry for each row: its `FileView` or None, and the reason why it has none."""
        paths = [path for path in rows["image_path"].drop_nulls().unique() if path not in self._digests]
        with ThreadPoolExecutor(8) as pool:
            self._digests.update(zip(paths, pool.map(digest_if_readable, paths), strict=True))
        sizes = zip(*(rows[side].fill_null(0).to_list() for side in ("width", "height")), strict=True)
        texts = (rows[name].fill_null("").to_list() for name in ("image", "image_path", "digest"))
        pairs = list(map(self._file_views, *texts, rows["view"].to_list(), sizes))
        return [file_view for file_view, _ in pairs], [problem for _, problem in pairs]

    def _file_view(
        self, image: str, path: str, imported_digest: str, view: View | None, size: tuple[int, int]
    ) -> tuple[FileView | None, str | None]:
        """One row's `FileView`, or else the reason why its file can't be used.

        `imported_digest` is what the import recorded. `size` is the image size that a crop's coordinates refer to.
        """
        if not path:
            return None, f"{image}: imported without its file."
        if isinstance(digest := self._digests[path], OSError):
            return None, f"{path}: {digest.strerror}."
        # A file from an export may already be edited or cropped. It then can't match the original's digest, and is not
        # checked. `has_digest` also accepts the older kind of digest that release 0.1.0 recorded.
        is_original = view is None or not view.applied
        if is_original and imported_digest not in ("", digest) and not has_digest(Path(path), imported_digest):
            return None, changed_file(path)
        cropped = view is not None and view.crop is not None
        return FileView(digest, None if view == View() else view, size if cropped and all(size) else None, path), None


def _key(file_view: FileView | None, query: Query) -> int:
    """The key under which a margin is stored: a hash of everything that the model is shown for it."""
    # A shot's first entry is True if it is about another image that is not shown, and otherwise its view's key or None.
    shown = [
        (shot.unseen or (shot.file_view and shot.file_view.key), _text_with_context(shot), shot.label)
        for shot in query.shots
    ]
    return xxhash.xxh3_64_intdigest(
        f"{file_view.key if file_view else ''}\n{shown or ''}\n{_text_with_context(query)}".encode()
    )


def _text_with_context(asked: Query | Shot) -> str:
    return f"{asked.text}\0{asked.context}" if asked.context else asked.text


def jobs_for(wanted: pl.DataFrame) -> Iterator[Job]:
    """Groups planned rows, which may be of several exams, into one job for each view.

    A view with very many queries gets several jobs. The jobs for the views of one file are consecutive.
    """
    by_view: dict[FileView | None, list[tuple[Query, int]]] = defaultdict(list)
    for file_view, text, shown, context, key in zip(
        *(wanted[name].to_list() for name in ("file_view", "text", "shots", "context", "key")), strict=True
    ):
        by_view[file_view].append((Query(text, shown, context), key))
    for file_view in sorted(by_view, key=lambda file_view: file_view.key if file_view else ""):
        asked = sorted(
            by_view.pop(file_view), key=lambda entry: ([shot.text for shot in entry[0].shots], entry[0].text)
        )
        step = MAX_QUERIES if file_view else MAX_BLIND_QUERIES
        for start in range(0, len(asked), step):
            yield Job(file_view, *zip(*asked[start : start + step], strict=True))
