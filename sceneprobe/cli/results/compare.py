"""`sceneprobe compare`: compares two runs, and fails if the second is worse."""

import sys
from typing import Any

import click

from sceneprobe.cli.options import json_flag, with_workspace
from sceneprobe.cli.results.report import METRICS, by_option, slice_option
from sceneprobe.terminal import spelled_out
from sceneprobe.workspace import Workspace

# The exit status when the second run is worse. 1 is an error and 2 a wrong argument, and a pipeline must be able to
# tell those from a regression.
REGRESSION = 3


@click.command("compare", short_help="Test whether one run is better or worse than another.")
@click.argument("exam")
@click.argument("runs", metavar="[BASELINE] CANDIDATE", nargs=-1, required=True)
@click.option("--best", is_flag=True, help="Take as BASELINE the best earlier run of CANDIDATE's training.")
@by_option
@click.option("--metric", help=f"One of {METRICS}. [default: auc for your own classes, else paired_accuracy]")
@click.option(
    "--tolerance",
    metavar="POINTS",
    type=click.FloatRange(0, 100),
    default=0,
    help="A change counts only if it is clearly larger than this many percentage points.",
)
@slice_option
@json_flag
@with_workspace
def command(exam: str, runs: tuple[str, ...], best: bool, as_json: bool, workspace: Workspace, **options: Any) -> None:
    """Compare two runs on the statements of EXAM that both scored. Name each by its name, or as TRAINING@STEP.

    Exits with 3 if CANDIDATE is clearly worse than BASELINE, overall, on one of your classes or on a slice; if it left
    statements unscored or unanswered; or if it has come to lean to one answer.
    """
    if len(runs) != 2 - best:
        raise click.UsageError("Give BASELINE and CANDIDATE, or CANDIDATE alone with --best.")
    from sceneprobe.analysis.display import formats, tables
    from sceneprobe.analysis.findings.notes import notes_on
    from sceneprobe.analysis.findings.report import open_comparison
    from sceneprobe.analysis.weakness import weak_spots_in

    by, tolerance = options["by"] or ["category"], options["tolerance"] / 100
    comparison = open_comparison(
        exam, None if best else runs[0], runs[-1], options["metric"], by, tolerance, options["cypher"], workspace
    )
    results, baseline, candidate, changes = comparison
    spots = weak_spots_in(results, against=baseline)
    notes = [f"{baseline} is the best run before {candidate} in its training."] * best + notes_on(results)
    worse = [tables.change_name(row, changes["metric"][0]) for row in changes.filter(verdict="worse").to_dicts()]
    if as_json:
        compared = {"exam": exam, "baseline": baseline, "candidate": candidate, "regression": bool(worse)}
        click.echo(formats.to_json(compared | {"changes": changes, "weak_spots": spots, "notes": notes}))
    else:
        table = tables.comparison_table(comparison)
        shown = [table._replace(notes=[*table.notes, *notes]), tables.weak_spots_table(spots, queries=True)]
        formats.print_tables(shown[: 1 + bool(spots)])
    if worse:
        click.echo(spelled_out(f"Regression: {candidate} is worse than {baseline} on: {', '.join(worse)}."), err=True)
        sys.exit(REGRESSION)
