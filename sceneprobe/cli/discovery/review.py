"""The `review` commands, with which people confirm, reject and correct what is in the graph and in exams."""

from collections.abc import Sequence
from typing import Any

import click

from sceneprobe.cli.dataframes import print_dataframes
from sceneprobe.cli.options import advise, json_flag, with_workspace, workspace_flags
from sceneprobe.errors import SceneprobeError
from sceneprobe.terminal import spelled_out
from sceneprobe.workspace import Workspace

_STATUSES = click.Choice(["pending", "accepted", "rejected", "denied", "all"])
_names = click.argument("names", metavar="[ID]...", nargs=-1)
_round = click.option("--round", "number", type=click.IntRange(1), help="Of this round.")
_all = click.option("--all", "everything", is_flag=True, help="Every pending proposal.")


@click.group("review")
@workspace_flags
def command() -> None:
    """Decide on photographs and proposals, check statements, and trace and reject wrong labels.

    An ID is a proposal's id, or the key of any entity or phrase.
    """


@command.command("list")
@click.argument("row", required=False, metavar="[ROW_ID]")
@click.option("--exam", help="Show what the label of this exam's row ROW_ID rests on.")
@click.option("--status", type=_STATUSES, default="pending", show_default=True)
@_round
@click.option("--limit", type=click.IntRange(1), help="The most proposals to list.")
@click.option("--rounds", "show", flag_value="rounds", help="List the rounds instead.")
@click.option("--concepts", "show", flag_value="concepts", help="List the concepts that no import has instead.")
@click.option("--decisions", "show", flag_value="decisions", help="List people's decisions instead.")
@click.option("--conflicts", "show", flag_value="conflicts", help="List the decisions that contradict others instead.")
@json_flag
@with_workspace
def list_(row: str | None, exam: str | None, show: str | None, as_json: bool, workspace: Workspace, **of: Any) -> None:
    """List proposals, rounds or decisions, or trace an exam's row to its annotations."""
    from sceneprobe.discovery import review

    if (exam is None) != (row is None):
        raise SceneprobeError("To trace a label, give both: sceneprobe review list --exam EXAM ROW_ID")
    if exam and show:
        raise SceneprobeError(f"Give --exam or --{show}, not both.")
    if (exam or show) and (of["number"] or of["limit"] or of["status"] != "pending"):
        raise SceneprobeError(
            f"--status, --round and --limit choose among proposals. Drop them, or --{show or 'exam'}."
        )
    if exam and row:
        frame = review.trace(exam, row, workspace=workspace)
    elif show:
        lists = {"rounds": review.rounds, "concepts": review.new_concepts, "decisions": review.decisions}
        lists["conflicts"] = review.open_conflicts
        frame = lists[show](workspace=workspace)
    else:
        status = None if of["status"] == "all" else of["status"]
        frame = review.proposals(status, of["number"], of["limit"], workspace=workspace)
        frame = (
            frame if as_json else frame[["id", "text", "confidence", "round", "status", "box", "image", "image_path"]]
        )
    print_dataframes({f"Row {row}" if row else f"{len(frame):,} {show or 'proposals'}": frame}, as_json, digits=2)


@command.command()
@_names
@_round
@_all
@click.option("--as", "answer", metavar="WORD", help="Put this name or value in the place of the one given.")
@with_workspace
def confirm(
    names: Sequence[str], number: int | None, everything: bool, answer: str | None, workspace: Workspace
) -> None:
    """Accept proposals, so that exams may use them."""
    from sceneprobe.discovery import review, statement_counts

    if answer is not None and (len(names) != 1 or number or everything):
        raise SceneprobeError("--as corrects one ID at a time.")
    chosen, before = _chosen(names, number, everything, workspace), statement_counts.statements_now(workspace)
    if answer is None:
        _print(review.confirm(chosen, workspace=workspace))
    else:
        _print(review.correct(chosen[0], answer, workspace=workspace))
    if before is not None and (after := statement_counts.statements_now(workspace)) is not None:
        click.echo(statement_counts.gain_in_words("These decisions", before, after), err=True)


@command.command()
@_names
@_round
@_all
@click.option("--exam", help="The IDs are rows of this exam, and their labels are wrong.")
@click.option("--false", "denied", is_flag=True, help="The proposed phrases are false, and exams may say so.")
@with_workspace
def reject(
    names: Sequence[str], number: int | None, everything: bool, exam: str | None, denied: bool, workspace: Workspace
) -> None:
    """Keep proposals, annotations or an exam's rows out of later exams and of existing reports."""
    from sceneprobe.discovery import review
    from sceneprobe.discovery.review.rejections import loss_in_words, quartets_lost

    if exam and (not names or number or everything or denied):
        raise SceneprobeError("With --exam, give the ids of its rows and nothing else.")
    if exam:
        _print(decisions := review.reject_row(exam, names, workspace=workspace))
        click.echo(f"Reports leave out {loss_in_words(quartets_lost(decisions, workspace))}.", err=True)
    else:
        _print(
            (review.deny if denied else review.reject)(
                _chosen(names, number, everything, workspace), workspace=workspace
            )
        )


@command.command()
@click.argument("ids", metavar="[DECISION_ID]...", nargs=-1)
@_round
@with_workspace
def undo(ids: Sequence[str], number: int | None, workspace: Workspace) -> None:
    """Take back decisions or a whole round. With no arguments, those of your last command."""
    from sceneprobe.discovery import review

    if number and ids:
        raise SceneprobeError("Give decisions or --round, not both.")
    if number:
        click.echo(f"Round {number} is undone: {review.undo_round(number, workspace=workspace):,} additions removed.")
    else:
        _print(review.undo(ids, workspace=workspace), "undone")


@command.command()
@click.argument("image")
@click.argument("name")
@click.option("--box", type=int, nargs=4, metavar="X Y W H", help="In pixels of the upright image.")
@with_workspace
def add(image: str, name: str, box: Sequence[int] | None, workspace: Workspace) -> None:
    """Mark a thing that was missed. IMAGE is an image's key."""
    from sceneprobe.discovery import review

    _print(review.add_entity(image, name, box, workspace=workspace))


@command.command()
@click.argument("image")
@click.argument("names", metavar="[NAME]...", nargs=-1)
@with_workspace
def complete(image: str, names: Sequence[str], workspace: Workspace) -> None:
    """Say that every NAME in IMAGE is marked. With no NAME, say so of each kind that is marked."""
    from sceneprobe.discovery import review

    _print(review.mark_complete(image, names, workspace=workspace))


@command.command()
@click.argument("image")
@click.argument("name")
@with_workspace
def none(image: str, name: str, workspace: Workspace) -> None:
    """Say that there is no NAME in IMAGE."""
    from sceneprobe.discovery import review

    _print(review.mark_absent(image, name, workspace=workspace))


@command.command()
@click.argument("images", metavar="[IMAGE]...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Every image with detections that are waiting.")
@click.option("--open", "open_kinds", multiple=True, metavar="NAME", help="Say nothing of how many there are of this.")
@with_workspace
def accept(images: Sequence[str], everything: bool, open_kinds: Sequence[str], workspace: Workspace) -> None:
    """Confirm photographs' detections, and say that these are all.

    Each kind that is marked counts as complete, and up to 15 of the data set's other kinds as absent.
    """
    from sceneprobe.discovery import review

    if bool(images) == everything:
        raise SceneprobeError("Give either images' keys, or --all.")
    decisions = review.accept_photographs(images or None, open_kinds, workspace=workspace)
    for each in (each for each in decisions if each.kind == "complete"):
        click.echo(spelled_out(each.details["summary"]))
    advise(f"{len(decisions):,} decisions recorded. To take them back: sceneprobe review undo")


@command.command()
@click.argument("exam", required=False)
@click.option("--limit", type=click.IntRange(1), default=100, show_default=True, help="The most statements to judge.")
@with_workspace
def check(exam: str | None, limit: int, workspace: Workspace) -> None:
    """Judge statements with their labels hidden: the candidates, or a random sample of EXAM, for its label error."""
    from sceneprobe.analysis.display.formats import print_tables
    from sceneprobe.analysis.display.tables import label_error_table
    from sceneprobe.discovery import review
    from sceneprobe.exams.exam import Exam

    judged = review.check(_verdict, exam, limit, workspace=workspace)
    click.echo(f"Statements judged: {judged:,}", err=True)
    if exam:
        print_tables([label_error_table(Exam(exam, workspace))])


def _verdict(statement: str, picture: str) -> str | None:
    verdicts = {"t": "true", "f": "false", "u": "unclear"}
    click.echo(spelled_out(f"Look at {picture}"), err=True)
    try:
        keys = click.Choice(list(verdicts), case_sensitive=False)
        return verdicts[click.prompt(f"{spelled_out(statement)} True, false or unclear?", type=keys, err=True)]
    except click.Abort:
        return None


def _chosen(names: Sequence[str], number: int | None, everything: bool, workspace: Workspace) -> Sequence[str]:
    """The IDs that were given, or with --round or --all the keys of the pending proposals."""
    from sceneprobe.discovery import review

    if bool(names) == bool(number or everything):
        raise SceneprobeError("Give either IDs, or --round N or --all for the pending proposals.")
    return names or review.proposals(round=number, workspace=workspace)["key"].to_list()


def _print(decisions: Sequence[Any], state: str = "recorded") -> None:
    for decision in decisions:
        click.echo(spelled_out(f"{decision.id[:10]}  {decision.kind:8} {decision.key}"))
    click.echo(f"{len(decisions):,} {'decision' if len(decisions) == 1 else 'decisions'} {state}.", err=True)
