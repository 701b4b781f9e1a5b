"""Gets a model's margins for planned rows: from the `ScoreStore` if they can be trusted, or else from the model."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from sceneprobe.errors import SceneprobeError, require_extra
from sceneprobe.exams.runs.endpoint_record import same_model
from sceneprobe.exams.runs.score_store import SCHEMA, TOKEN_COLUMNS, ScoreStore
from sceneprobe.models.loading import Model, load_scorer
from sceneprobe.models.notes import note
from sceneprobe.models.replies import are_probabilities, margins_of_probabilities
from sceneprobe.models.run.batches import Job, JobResult, run_jobs
from sceneprobe.models.run.plan import jobs_for
from sceneprobe.models.scorer import ModelInfo, Reuse, Served
from sceneprobe.models.spending import Usage
from sceneprobe.workspace import Workspace

Runner = Callable[[Iterable[Job]], Generator[JobResult, None, None]]

# How many stored margins are asked again before a run resumes: for a model with real-valued (graded) margins, and for
# one with plain yes and no. New weights move every graded margin, but flip few plain answers, so those need more
# checks.
GRADED_CHECKS, PLAIN_CHECKS = 16, 64
CHECKS_PER_PICTURE = 4  # the most of those checks that are about one view
ROUNDING = 0.01  # New and stored margins count as the same if they differ by at most this share of their mean size.
# Margins are clipped to this size for the check, so that one extreme value can't decide it.
LARGEST_COMPARED = 30
# A model whose replies average more tokens than this reasons, and then varies even at a temperature of 0.
REASONING_TOKENS = 50


@contextmanager
def open_model(
    model: Model, options: dict[str, Any], ray: str | None, workspace: Workspace
) -> Iterator[tuple[ModelInfo, Runner]]:
    """Yields the model's `ModelInfo` and a function that runs jobs on it, in this process or on the Ray cluster
    `ray`.
    """
    if ray is None:
        scorer = load_scorer(model, **options)
        yield scorer, partial(run_jobs, scorer, cache=view_cache_of(workspace))
        return
    require_extra("ray", "ray")
    from sceneprobe.models.run.ray import open_cluster

    with open_cluster(ray, model, options) as cluster:
        yield cluster.scorer, cluster.run_jobs


def view_cache_of(workspace: Workspace) -> Path:
    """The folder of encoded views, which scoring and tuning share."""
    return workspace.folder / "cache" / "views"


class ModelChanged(SceneprobeError):
    """A server's replies now name another model than they did for the margins that are stored."""


class Margins:
    """The margins of one model. Its methods take rows as `plan` returns them.

    Call `check` to validate stored margins, `fetch` to compute the missing ones, `of` to read them, and `finish` once
    the runs are written.

    An endpoint or a function can get new weights under its old name. So unless the user gave a revision, its margins
    are stored under `command`, a description of this run. Only the same command finds them again, to resume.
    """

    def __init__(self, model: ModelInfo, run: Runner, workspace: Workspace, command: dict[str, Any]) -> None:
        self.model, self._run = model, run
        version = {"reader": model.reader_version} if model.reader_version else {}
        unfinished = {} if model.reuse is Reuse.ALWAYS else {"unfinished": command}
        self._store = ScoreStore(model.identity | version | unfinished, workspace)
        self._known = SCHEMA.to_frame() if model.reuse is Reuse.NEVER else self._store.margins()
        self._failed = SCHEMA.to_frame()  # the time and tokens spent on the statements in `problems`
        self.served = Served(**recorded) if (recorded := self._store.notes.get("served")) else None
        self.problems: dict[int, str] = {}  # by key, why there is no margin
        self.asked = 0  # the number of statements that were put to the model, with those of `check`

    def stored(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for each different statement that has a margin."""
        return _askable(rows).filter(pl.col("key").is_in(self._known["key"].implode()))

    def missing(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for each different statement that the model has yet to judge."""
        return _askable(rows).filter(~pl.col("key").is_in(self._known["key"].implode()))

    def sample_to_check(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The stored rows that `check` asks again. It takes several on each image, since encoding images costs the
        most.
        """
        if self.model.reuse is Reuse.ALWAYS or (stored := self.stored(rows)).is_empty():
            return rows.head(0)
        most = PLAIN_CHECKS if self._is_plain() else GRADED_CHECKS
        most = min(most, max(len(stored) // 4, most // 4))
        if (meter := self.model.meter) and (spent := self.spent_on(stored)):
            # The sample may be asked twice, and most of --max-cost must be left for new statements.
            most = int(min(most, max(1, meter.affordable(spent[0], len(stored)) / 6)))
        file_views, by_view = stored["file_view"].to_list(), dict[object, list[int]]()
        for place in np.random.default_rng(0).permutation(len(stored)).tolist():
            by_view.setdefault(file_views[place] or place, []).append(place)
        places = [place for on_one in by_view.values() for place in on_one[:CHECKS_PER_PICTURE]]
        return stored[places[:most]]

    def check(self, rows: pl.DataFrame) -> None:
        """Asks a sample of the stored margins again before a run resumes, and drops them all if the model has
        changed.
        """
        if (sample := self.sample_to_check(rows)).is_empty():
            return
        fresh = SCHEMA.to_frame()
        with suppress(ModelChanged):
            fresh = self._ask(sample)
            if len(fresh) and self._repeats(fresh, sample):
                return
        note(f"{self.model.label} no longer gives the margins of its unfinished run, so that run starts again.")
        self._store.clear()
        self._store.add(fresh.iter_rows())
        self._known, self.served = fresh, self.served if len(fresh) else None

    def fetch(self, rows: pl.DataFrame, advance: Callable[[int], None]) -> None:
        """Has the model judge the rows that have no margin yet, and stores each margin as it arrives.

        `advance` is called with the number of statements in each result, to show progress.
        """
        answered: list[tuple] = []
        failed: list[tuple] = []
        try:
            with closing(self._results(self.missing(rows))) as results:
                for result, records in results:
                    if result.problem is not None:
                        self.problems |= dict.fromkeys(result.keys, result.problem)
                    elif self.model.reuse is not Reuse.NEVER:
                        self._store.add(records)
                    (answered if result.problem is None else failed).extend(records)
                    advance(len(result.keys))
        finally:
            self._store.flush()
        self._known = pl.concat([self._known, pl.DataFrame(answered, SCHEMA, orient="row")])
        self._failed = pl.concat([self._failed, pl.DataFrame(failed, SCHEMA, orient="row")])

    def of(self, rows: pl.DataFrame) -> np.ndarray:
        """The margin of each row, or NaN if it has none.

        If a function returned probabilities, they become log-odds here and not as they arrive, since it takes all of
        its values to tell probabilities from margins.
        """
        known = self._known
        if self.gave_probabilities():
            known = known.with_columns(margin=margins_of_probabilities(known["margin"].to_numpy()))
        return _margins_for(rows, known)

    def gave_probabilities(self) -> bool:
        return self.model.may_give_probabilities and are_probabilities(self._known["margin"].to_numpy())

    def spent_on(self, rows: pl.DataFrame) -> tuple[Usage, float] | None:
        """The tokens and the seconds that these rows took, whenever they were scored. None if that was not recorded."""
        records = pl.concat([self._known, self._failed]).filter(pl.col("key").is_in(rows["key"].implode()))
        if records["seconds"].has_nulls():
            return None
        return Usage(*records.select(pl.col(TOKEN_COLUMNS).cast(pl.Int64).sum()).row(0)), float(
            records["seconds"].sum()
        )

    def finish(self) -> None:
        """Call this once the runs are written. It deletes margins that were stored only so that this run could
        resume.
        """
        if self.model.reuse is Reuse.TO_RESUME:
            self._store.clear()

    def _is_plain(self) -> bool:
        """Whether all known margins are plain answers, 1 or -1, without log-probabilities."""
        return bool(np.isin(_comparable(self._known), (-1, 0, 1)).all())

    def _repeats(self, fresh: pl.DataFrame, sample: pl.DataFrame) -> bool:
        """Whether the `fresh` answers to the sample differ from the stored ones by no more than the model's noise."""
        gaps = _gaps(fresh, self._known)
        if gaps.sum() <= ROUNDING * np.abs(_comparable(fresh)).sum():
            return True
        # A server's arithmetic varies with its load, and some sample their answers. Asking twice shows by how much.
        noise = _gaps(self._ask(sample), fresh)
        is_sampled = self.served is not None and self.served.settings.get("temperature") != 0
        if self._is_plain() and (is_sampled or self._known["reply_tokens"].sum() > REASONING_TOKENS * len(self._known)):
            # A few answers flip by chance, so a change takes two standard errors more flips than asking twice gave.
            flips, by_chance = np.count_nonzero(gaps), np.count_nonzero(noise)
            return bool(flips - by_chance <= 2 * np.sqrt(flips + by_chance))
        return bool(gaps.sum() <= 2 * noise.sum())

    def _ask(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Asks the model about these rows, and returns the answers without storing them."""
        records = [record for result, some in self._results(rows) if result.problem is None for record in some]
        return pl.DataFrame(records, SCHEMA, orient="row")

    def _results(self, rows: pl.DataFrame) -> Generator[tuple[JobResult, list[tuple]], None, None]:
        """Runs the rows' jobs. Yields each result with its records for the store, which are rows of `SCHEMA`.

        The time since the previous result is divided evenly among a result's statements.
        """
        self.asked += len(rows)
        if rows.is_empty():
            return  # The weights need not be read.
        since = time.monotonic()
        with closing(self._run(jobs_for(rows))) as results:
            for result in results:
                if result.served is not None and result.served != self.served:
                    self._record(result.served)
                now = time.monotonic()
                seconds, since = (now - since) / len(result.keys), now
                margins = result.margins if result.problem is None else [None] * len(result.keys)
                yield result, [(*pair, seconds, *result.usage) for pair in zip(result.keys, margins, strict=True)]

    def _record(self, served: Served) -> None:
        """Records how the endpoint answered. Raises ModelChanged if it names another model than before."""
        earlier = self.served.model if self.served else ""
        if earlier and served.model and not same_model(earlier, served.model):
            advice = "Give another --revision." if self.model.reuse is Reuse.ALWAYS else "Run again to start anew."
            raise ModelChanged(f'The server answered as "{earlier}" before, and now as "{served.model}". {advice}')
        served = served._replace(model=earlier or served.model)
        if served != self.served:
            self.served = served
            self._store.record(served=served._asdict())


def _askable(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("problem").is_null()).filter(pl.col("key").is_first_distinct())


def _margins_for(rows: pl.DataFrame, known: pl.DataFrame) -> np.ndarray:
    found = rows.select("key").join(known.select("key", "margin"), "key", "left", maintain_order="left")
    return found["margin"].to_numpy()


def _comparable(records: pl.DataFrame) -> np.ndarray:
    return np.nan_to_num(records["margin"].to_numpy()).clip(-LARGEST_COMPARED, LARGEST_COMPARED)


def _gaps(some: pl.DataFrame, others: pl.DataFrame) -> np.ndarray:
    """For each row of `some`, the size of the difference between its margin and the same key's margin in `others`."""
    theirs = pl.DataFrame({"margin": _margins_for(some, others)})
    return np.abs(_comparable(some) - _comparable(theirs))
