"""The table of each run's tokens, cost and time, beside its overall figure."""

import polars as pl

from sceneprobe.analysis.display.tables import NO_DATA, Table, with_interval
from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.findings.standings import Standings
from sceneprobe.terminal import dollars

MEANING = (
    "Tokens are as the server counted them, with reasoning among the replies. Time is wall time, so it depends on "
    "--concurrency. All are for every statement that the run scored on this exam, whatever the filters."
)


def cost_tables(standings: Standings) -> list[Table]:
    """A list with the table of tokens, cost and time. It is empty unless a server counted some run's tokens."""
    board = standings.board
    if board["prompt_tokens"].is_null().all():
        return []
    rows = [
        [
            run["run"],
            with_interval(run["value"], run["low"], run["high"]),
            *(NO_DATA if run[name] is None else f"{run[name]:,}" for name in ("prompt_tokens", "reply_tokens")),
            NO_DATA if run["cost"] is None else dollars(run["cost"]),
            NO_DATA if run["seconds"] is None else _duration(run["seconds"]),
        ]
        for run in board.iter_rows(named=True)
    ]
    header = ["run", f"{METRICS[standings.metric].title}, %", "prompt tokens", "reply tokens", "cost", "time"]
    unpriced = board.filter(pl.col("prompt_tokens").is_not_null(), pl.col("cost").is_null())
    notes = [MEANING, *["A run has a cost if it was scored with --price."] * (len(unpriced) > 0)]
    return [Table(f"{standings.results.exam.name}: tokens, cost and time", header, rows, notes)]


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
