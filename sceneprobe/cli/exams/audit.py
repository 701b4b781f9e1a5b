"""`sceneprobe audit`: checks whether an exam can be passed without its images."""

from pathlib import Path

import click

from sceneprobe.cli.options import json_flag, with_workspace
from sceneprobe.terminal import spelled_out
from sceneprobe.workspace import Workspace


@click.command("audit", short_help="Check whether an exam can be passed without its images.")
@click.argument("exam")
@click.option(
    "--sheet",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="Also draw contact sheets in DIR: pages of sampled statements beside their images.",
)
@click.option(
    "--count",
    type=click.IntRange(1, 12_000),
    default=48,
    show_default=True,
    help="How many statements the sheets show.",
)
@click.option("--boxes", is_flag=True, help="On the sheets, outline what each statement is about.")
@click.option("--hide-labels", is_flag=True, help="Leave the labels off the sheets, for an unbiased check.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**63),
    default=0,
    metavar="S",
    help="The seed for the sample and for the classifiers' folds.",
)
@json_flag
@with_workspace
def command(
    exam: str,
    sheet: Path | None,
    count: int,
    boxes: bool,
    hide_labels: bool,
    seed: int,
    as_json: bool,
    workspace: Workspace,
) -> None:
    """Check whether EXAM can be passed without looking at its images.

    It tries rules that use only the text or crude features of the view, and marks any that beat guessing. It also shows
    the exam's balance, its duplicates, and why some categories have few statements.
    """
    if not sheet and (boxes or hide_labels):
        raise click.UsageError("--boxes and --hide-labels change the contact sheets. Add --sheet DIR.")
    from sceneprobe.analysis.audit import audit
    from sceneprobe.analysis.audit.sheets import contact_sheets
    from sceneprobe.analysis.audit.tables import audit_tables, verdict
    from sceneprobe.analysis.display import formats

    if sheet:
        sheets = contact_sheets(exam, sheet, count, seed, boxes, hide_labels=hide_labels, workspace=workspace)
        click.echo(f"Drew {len(sheets)} contact sheets in {sheet}; statements.jsonl lists their rows.", err=True)
    found = audit(exam, seed=seed, workspace=workspace)
    if as_json:
        click.echo(formats.to_json({"verdict": verdict(found), "passed": found.leaks.empty} | vars(found)))
    else:
        formats.print_tables(audit_tables(found))
        click.echo(spelled_out(verdict(found)))
