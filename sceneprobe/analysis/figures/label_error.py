"""Estimates how often an exam's labels are wrong, from people's blind checks of a random sample of its statements."""

import polars as pl
from scipy.special import ndtri

from sceneprobe.analysis.figures.intervals import wilson_interval
from sceneprobe.exams.checks import agrees, checks_of
from sceneprobe.exams.exam import Exam

MEASURES = ("wrong", "unclear")
COLUMNS = ["category", "checked", *(f"{name}{end}" for name in MEASURES for end in ("", "_low", "_high"))]


def label_error_of(exam: Exam) -> pl.DataFrame:
    """For each category, the share of checked labels that were wrong, and of statements that were unclear.

    A last row, "overall", weights the categories by their sizes in the exam. It appears once every category has a
    check.
    """
    verdicts: dict[str, list[str]] = {}
    for check in checks_of(exam):
        found = "right" if agrees(check) else "unclear" if check.details["verdict"] == "unclear" else "wrong"
        verdicts.setdefault(check.details["category"], []).append(found)
    sizes = exam.manifest["categories"]
    rows = [_row(name, [(1, verdicts[name])]) for name in sizes if name in verdicts]
    if len(rows) == len(sizes) > 1:
        rows.append(_row("overall", [(size / sum(sizes.values()), verdicts[name]) for name, size in sizes.items()]))
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _row(name: str, strata: list[tuple[float, list[str]]]) -> list[object]:
    """One row of COLUMNS. Each stratum is a weight with its verdicts; the interval uses Kish's effective sample
    size.
    """
    effective = 1 / sum(weight**2 / len(found) for weight, found in strata)
    shares = (sum(weight * found.count(measure) / len(found) for weight, found in strata) for measure in MEASURES)
    intervals = ((share, *wilson_interval(min(share, 1), effective, ndtri(0.975))) for share in shares)
    figures = (float(figure) for interval in intervals for figure in interval)
    return [name, sum(len(found) for _, found in strata), *figures]
