"""`sceneprobe list`: prints the workspace's exams and runs."""

from typing import Any

import click

from sceneprobe.cli.options import advise, json_flag, with_workspace
from sceneprobe.workspace import Workspace


@click.command("list", short_help="Show the exams and their runs.")
@json_flag
@with_workspace
def command(as_json: bool, workspace: Workspace) -> None:
    """Show the workspace's exams, each with its runs in the order of their trainings and steps."""
    from sceneprobe.analysis.display import formats
    from sceneprobe.analysis.findings.inventory import inventory

    found = inventory(workspace)
    if as_json:
        click.echo(formats.to_json(found))
    elif found.is_empty():
        advise(f"There is no exam in {workspace.folder} yet. Make one with: sceneprobe build exam", err=False)
    else:
        formats.print_tables(_table(part.to_dicts(), workspace) for part in found.partition_by("exam"))


def _table(rows: list[dict[str, Any]], workspace: Workspace) -> Any:
    from sceneprobe.analysis.display.tables import NO_DATA, Table

    exam = rows[0]
    if exam["kind"] is None:
        return Table(exam["exam"], [], [], [exam["problem"]])
    facts = [exam["kind"], f"{exam['statements']:,} statements"]
    facts += [f"{name} {exam[key]}" for key, name in (("rules", "rules version"), ("rows_hash", "rows")) if exam[key]]
    title = f"{exam['exam']}: {', '.join(facts)}"
    if exam["run"] is None:
        return Table(
            title, [], [], [workspace.advice(f"No run yet. Run: sceneprobe score {exam['exam']} --model NAME")]
        )
    cells = [
        [
            run["run"],
            _model(run),
            run["training"] or NO_DATA,
            *(NO_DATA if run[key] is None else f"{run[key]:,}" for key in ("step", "shots", "scored")),
        ]
        for run in rows
        if not run["problem"]
    ]
    problems = [run["problem"] for run in rows if run["problem"]]
    return Table(title, ["run", "model", "training", "step", "shots", "scored"], cells, problems, text_columns=3)


def _model(run: dict[str, Any]) -> str:
    is_other = run["served_as"] not in (None, run["model"].partition("#")[2])
    remarks = [f"answered as {run['served_as']}"] * is_other + [flag for flag in ("blind", "probe") if run[flag]]
    return ", ".join([run["model"], *remarks])
