"""`sceneprobe report`: prints a report as tables, JSON, CSV or Markdown, and can write it as HTML."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sceneprobe.cli.options import json_flag, with_workspace
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.analysis.findings.report import Report

by_option = click.option(
    "--by",
    metavar="DIMENSION",
    multiple=True,
    help="Split by category, class, hops, witness, concept, hypernym, predicate, relation, size, position, view, "
    "dataset, origin, view_kind, distractor, place, role, chain, wording, edit or ladder; "
    "in a report also by exam or shots. Repeatable.",
)
slice_option = click.option(
    "--slice",
    "cypher",
    metavar="CYPHER|FILE",
    help="Use only the statements about the images, entities or phrases that this query returns.",
)
METRICS = "paired_accuracy, calibrated_accuracy, accuracy, yes_rate, quartet_accuracy, auc or neither"
# The parts of a `Report` that can be printed alone. Each has a flag of its name.
PARTS = ("weak_spots", "suspects", "classes", "trend", "breaking_points")


@click.command("report", short_help="Show how each run did, by capability.")
@click.argument("exams", metavar="EXAM...", nargs=-1, required=True)
@click.option(
    "--run",
    "runs",
    metavar="RUN",
    multiple=True,
    help="Show only this run, given by its name or as TRAINING@STEP. Repeatable.",
)
@by_option
@click.option(
    "--metric",
    "metrics",
    metavar="METRIC",
    multiple=True,
    help=f"Rank and split by {METRICS}. Repeatable: the first ranks.",
)
@slice_option
@click.option(
    "--weak-spots", is_flag=True, help="Show only the weak spots, each with the command that builds a fresh exam of it."
)
@click.option(
    "--suspects", is_flag=True, help="Show only the labels that are likely wrong, since every good model disagrees."
)
@click.option("--classes", is_flag=True, help="Show only each class's AUC, misses, false alarms and confusions.")
@click.option("--trend", is_flag=True, help="Show only the figures over the steps of each training.")
@click.option(
    "--breaking-points", is_flag=True, help="Show only the level of a hard exam at which each run falls to 75%."
)
@json_flag
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--markdown", "as_markdown", is_flag=True, help="Print Markdown.")
@click.option(
    "--html", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Also write a page with charts."
)
@with_workspace
def command(exams: tuple[str, ...], html: Path | None, workspace: Workspace, **options: Any) -> None:
    """Show how each run did on each EXAM, with 95% intervals, chance levels and weak spots.

    If you name a complexity or a clean exam after a capabilities exam, the report also shows how each run changes with
    longer statements or with tighter crops.
    """
    for exclusive in (("as_json", "as_csv", "as_markdown"), PARTS):
        if sum(options[name] for name in exclusive) > 1:
            flags = (f"--{name.removeprefix('as_').replace('_', '-')}" for name in exclusive)
            raise click.UsageError(f"Give only one of {', '.join(flags)}.")
    if options["by"] and not html and any(options[part] for part in PARTS if part != "trend"):
        raise click.UsageError("--by splits the figures or the trend, and none of these lists. Drop it.")
    from sceneprobe.analysis.findings.report import Report, open_results

    opened = open_results(exams, options["runs"], options["cypher"], workspace)
    report = Report(opened, options["by"], options["metrics"])
    if html:
        from sceneprobe.analysis.display.html.page import write_page

        write_page(report, html, options["cypher"])
        click.echo(f"Wrote {html}.", err=True)
    _show(report, workspace, options)


def _show(report: "Report", workspace: Workspace, options: dict[str, Any]) -> None:
    from sceneprobe.analysis.display import formats
    from sceneprobe.analysis.weakness import WEAK_SPOT_COLUMNS

    only = next((part for part in PARTS if options[part]), None)
    if options["as_json"]:
        click.echo(formats.to_json({only: getattr(report, only)} if only else _whole(report)))
    elif options["as_csv"] and only == "weak_spots":
        columns = [name for name in WEAK_SPOT_COLUMNS if name != "conditions"]
        click.echo(formats.to_csv(columns, report.weak_spots), nl=False)
    elif options["as_csv"]:
        content = getattr(report, only or "figures")
        click.echo(formats.to_csv(content.columns, content.iter_rows(named=True)), nl=False)
    elif options["as_markdown"]:
        click.echo(formats.to_markdown(_tables(report, only, workspace)), nl=False)
    else:
        formats.print_tables(_tables(report, only, workspace))


def _whole(report: "Report") -> dict[str, Any]:
    """The whole report as the dict that --json prints."""
    from sceneprobe.analysis.figures.label_error import label_error_of
    from sceneprobe.analysis.findings.report import Report

    parts = ["limits", "weak_spots", "suspects", "summary", "leaderboard", "general_leaderboard", "saturated"]
    return {
        "figures": Report(report.exams, report.by).figures,  # by every metric, whichever one ranks the runs
        **{part: getattr(report, part) for part in (*parts, "limits_by_category", "breaking_points", "curves")},
        "notes": report.notes_on_figures,
        "classes": report.common_classes,
        "label_error": {each.exam.name: label_error_of(each.exam) for each in report.exams},
        "exams": report.identities,
    }


def _tables(report: "Report", only: str | None, workspace: Workspace) -> list:
    from sceneprobe.analysis.display import layout, tables

    if only == "weak_spots":
        return [tables.weak_spots_table(report.weak_spots, queries=True)]
    if only == "suspects":
        return [tables.suspects_table(report.suspects, workspace)]
    if only == "breaking_points":
        return list(layout.breaking_point_tables(report))
    laid_out = {"trend": layout.trend_tables, "classes": layout.all_class_tables, None: layout.report_tables}
    return list(laid_out[only](report))
