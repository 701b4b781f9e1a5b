"""sceneprobe report"""

import click

from sceneprobe.cli.options import json_flag, with_workspace
from sceneprobe.workspace import Workspace


@click.command("report", short_help="Show how each run did, by capability.")
@click.argument("exams", metavar="EXAM...", nargs=-1, required=True)
@click.option("--by", multiple=True)
@json_flag
@with_workspace
def command(exams: tuple[str, ...], by: tuple[str, ...], as_json: bool, workspace: Workspace) -> None:
    """Show how each run did on each EXAM, with 95% intervals and chance levels."""
    from sceneprobe.analysis import formats
    from sceneprobe.analysis.reports import open_results, report_on
    from sceneprobe.analysis.tables import report_tables

    report = report_on(open_results(exams, workspace=workspace), by)
    if as_json:
        click.echo(formats.to_json({"figures": report.figures, "limits": report.limits, "notes": report.notes}))
    else:
        formats.print_tables(report_tables(report))
