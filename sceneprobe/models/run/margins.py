"""A model's margins: those that are stored and can be trusted, and new ones for the rest."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sceneprobe.errors import require_extra
from sceneprobe.exams.scores import ScoreStore
from sceneprobe.models.loading import Model, load_scorer
from sceneprobe.models.notes import note
from sceneprobe.models.replies import are_probabilities, margins_of_probabilities
from sceneprobe.models.run.batches import Job, JobResult, run_jobs
from sceneprobe.models.run.plan import jobs_for
from sceneprobe.models.scorer import ModelInfo, Reuse
from sceneprobe.workspace import Workspace

Runner = Callable[[Iterable[Job]], Generator[JobResult, None, None]]

# How many stored margins are asked again. Any change of weights moves a graded margin, but only some plain answers.
GRADED_CHECKS, PLAIN_CHECKS = 16, 64
CHECKS_A_PICTURE = 4
ROUNDING = 0.01  # the share of their size by which margins may differ on average, and count as the same
LARGEST_COMPARED = 30


@contextmanager
def open_model(
    model: Model, options: dict[str, Any], ray: str | None, workspace: Workspace
) -> Iterator[tuple[ModelInfo, Runner]]:
    """What is known of the model, and the function that puts jobs to it, in this process or on a Ray cluster."""
    if ray is None:
        scorer = load_scorer(model, **options)
        yield scorer, partial(run_jobs, scorer, cache=workspace.folder / "cache" / "views")
        return
    require_extra("ray", "ray")
    from sceneprobe.models.run.ray import open_cluster

    with open_cluster(ray, model, options) as cluster:
        yield cluster.scorer, cluster.run_jobs


class Margins:
    """Takes rows as `plan` gives them. Call `check` on them, then `fetch`, then `of`, and in the end `finish`.

    An endpoint or a function can get new weights under its old name. Unless a revision vouches for them, its margins
    are stored under `command`, which describes the run, so that only the same run finds them when it is resumed.
    """

    def __init__(self, model: ModelInfo, run: Runner, workspace: Workspace, command: dict[str, Any]) -> None:
        self.model, self._run = model, run
        version = {"reader": model.reader_version} if model.reader_version else {}
        unfinished = {} if model.reuse is Reuse.ALWAYS else {"unfinished": command}
        self._store = ScoreStore(model.identity | version | unfinished, workspace)
        self._stored = _by_key({}) if model.reuse is Reuse.NEVER else self._store.margins()
        self._fresh: dict[int, float] = {}
        self.problems: dict[int, str] = {}  # by key, why there is no margin
        self.asked = 0  # statements put to the model, checks included

    def check(self, rows: pd.DataFrame) -> None:
        """Before a run resumes, asks a sample of its margins again, and drops them all if the model has changed."""
        if self.model.reuse is Reuse.ALWAYS or (stored := self.stored(rows)).empty:
            return
        sample = _sample(stored, PLAIN_CHECKS if _is_plain(self._stored) else GRADED_CHECKS)
        fresh = self._ask(sample)
        if not fresh.empty:
            gap = _mean_gap(fresh, self._stored)
            # A server's arithmetic varies with its load, and some sample their answers. Asking twice shows by how much.
            if gap <= ROUNDING * _comparable(fresh).abs().mean() or gap <= 2 * _mean_gap(self._ask(sample), fresh):
                return
        note(f"{self.model.label} no longer gives the margins of its unfinished run, so that run starts again.")
        self._store.clear()
        self._stored = _by_key({})
        self._keep(fresh.index.tolist(), fresh.tolist())

    def stored(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._wanted(rows, self._stored.index, inside=True)

    def missing(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self._wanted(rows, self._known().index, inside=False)

    def fetch(self, rows: pd.DataFrame, advance: Callable[[int], None]) -> None:
        """Has the model judge the rows that have no margin yet, and stores its margins as they come."""
        try:
            with closing(self._results(self.missing(rows))) as results:
                for result in results:
                    if result.problem is None:
                        self._keep(list(result.keys), list(result.margins))
                    else:
                        self.problems |= dict.fromkeys(result.keys, result.problem)
                    advance(len(result.keys))
        finally:
            self._store.flush()

    def of(self, rows: pd.DataFrame) -> np.ndarray:
        """NaN for none. A function's probabilities become log-odds here, where all of them can be seen together."""
        known = self._known()
        margins = margins_of_probabilities(known.to_numpy()) if self.gave_probabilities() else known.to_numpy()
        return pd.Series(margins, known.index).reindex(rows["key"]).to_numpy()

    def gave_probabilities(self) -> bool:
        return self.model.may_give_probabilities and are_probabilities(self._known().to_numpy())

    def finish(self) -> None:
        """Call once the runs are written."""
        if self.model.reuse is Reuse.TO_RESUME:
            self._store.clear()

    def _known(self) -> pd.Series:
        return pd.concat([self._stored, _by_key(self._fresh)])

    def _keep(self, keys: list[int], margins: list[float]) -> None:
        self._fresh.update(zip(keys, margins, strict=True))
        if self.model.reuse is not Reuse.NEVER:
            self._store.add(keys, margins)

    def _wanted(self, rows: pd.DataFrame, keys: pd.Index, inside: bool) -> pd.DataFrame:
        return rows[rows["problem"].isna() & (rows["key"].isin(keys) == inside)].drop_duplicates("key")

    def _ask(self, rows: pd.DataFrame) -> pd.Series:
        answered = (result for result in self._results(rows) if result.problem is None)
        return _by_key({key: m for result in answered for key, m in zip(result.keys, result.margins, strict=True)})

    def _results(self, rows: pd.DataFrame) -> Generator[JobResult, None, None]:
        self.asked += len(rows)
        if len(rows):  # Otherwise the weights need not be read.
            yield from self._run(jobs_for(rows))


def _by_key(margins: dict[int, float]) -> pd.Series:
    return pd.Series(list(margins.values()), pd.Index(list(margins), "uint64"), "float32")


def _is_plain(margins: pd.Series) -> bool:
    return len(margins) > 0 and bool(margins.dropna().isin((-1, 0, 1)).all())


def _sample(rows: pd.DataFrame, most: int) -> pd.DataFrame:
    """A few statements on each of some pictures, since pictures are what costs. At most a quarter of many rows."""
    shuffled = rows.sample(frac=1, random_state=0)
    picture = pd.Series(pd.factorize(shuffled["picture"].fillna(shuffled["key"]))[0])
    few = picture[picture.groupby(picture).cumcount() < CHECKS_A_PICTURE].sort_values(kind="stable")
    return shuffled.iloc[few.index[: min(most, max(len(rows) // 4, most // 4))]]


def _comparable(margins: pd.Series) -> pd.Series:
    return margins.fillna(0).clip(-LARGEST_COMPARED, LARGEST_COMPARED)


def _mean_gap(some: pd.Series, others: pd.Series) -> float:
    return float((_comparable(some) - _comparable(others.reindex(some.index))).abs().mean())
