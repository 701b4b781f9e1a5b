"""`sceneprobe graph`: the subcommands that maintain the graph."""

import shlex

import click

from sceneprobe.cli.data.importing import size_of
from sceneprobe.cli.options import with_workspace, workspace_flags
from sceneprobe.workspace import Workspace


@click.group("graph")
@workspace_flags
def command() -> None:
    """Remove, relink, back up and restore data sets."""


@command.command()
@click.argument("dataset")
@with_workspace
def remove(dataset: str, workspace: Workspace) -> None:
    """Take a data set out of the graph. Decisions, exams and files stay."""
    from sceneprobe.graphdb.maintenance import remove_dataset

    click.echo(f"{dataset}: removed ({size_of(remove_dataset(dataset, workspace=workspace))})")


@command.command()
@click.argument("dataset")
@click.argument("folder", metavar="DIR")
@with_workspace
def relink(dataset: str, folder: str, workspace: Workspace) -> None:
    """Tell the graph and the exams where a data set's images have moved."""
    from sceneprobe.graphdb import maintenance

    result = maintenance.relink(dataset, folder, workspace=workspace)
    places = ["the graph"] * result.graph + [f"the exam {name}" for name in result.exams]
    click.echo(f"{dataset}: images now in {folder}, for {', '.join(places)}")
    for name in result.skipped:
        click.echo(f"The exam {name} is unchanged: it shows images that the folder lacks.", err=True)


@command.command()
@click.argument("file")
@with_workspace
def backup(file: str, workspace: Workspace) -> None:
    """Write the whole graph to one file, which either engine can restore."""
    from sceneprobe.graphdb import backups

    for dataset in backups.backup(file, workspace=workspace):
        click.echo(f"{dataset.name}: saved ({size_of(dataset)})")


@command.command()
@click.argument("file")
@click.option("--replace", is_flag=True, help="Drop the data sets that the graph has now.")
@with_workspace
def restore(file: str, replace: bool, workspace: Workspace) -> None:
    """Fill the graph from a backup."""
    from sceneprobe.graphdb import backups

    for dataset in backups.restore(file, replace=replace, workspace=workspace):
        click.echo(f"{dataset.name}: restored ({size_of(dataset)})")


@command.command()
@click.argument("folder", metavar="DIR")
@with_workspace
def bulk(folder: str, workspace: Workspace) -> None:
    """Write the graph as files for Neo4j's offline bulk importer."""
    from sceneprobe.graphdb.bulk_files import write_bulk_files

    arguments = write_bulk_files(folder, workspace=workspace)
    click.echo("Before the server's first start, run:", err=True)
    click.echo(f"cd {shlex.quote(str(arguments.parent))} && neo4j-admin database import full @{arguments.name}")


@command.command()
def recipes() -> None:
    """Print example queries for `query` and `build --slice`."""
    from sceneprobe.graphdb import queries

    click.echo("\n\n".join(f"// {title}\n{cypher}" for title, cypher in queries.recipes()))
