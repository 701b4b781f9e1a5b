"""The options that most commands share: --workspace, --graph and --json."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace

Command = Callable[..., Any]


def _remember(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value is not None:
        context.meta[f"sceneprobe.{option.name}"] = value


def workspace_flags(command: Command) -> Command:
    """Adds --workspace and --graph to a command or a group, so that they may come before or after the command's
    name.
    """
    flags = (
        ("--graph", "ADDRESS", 'Neo4j\'s bolt:// address, or "embedded". [default: $SCENEPROBE_GRAPH, or embedded]'),
        ("--workspace", "DIR", "Where results are kept. [default: $SCENEPROBE_WORKSPACE, or ./sceneprobe-data]"),
    )
    for flag, metavar, text in flags:
        command = click.option(flag, metavar=metavar, help=text, expose_value=False, callback=_remember)(command)
    return command


def with_workspace(command: Command) -> Command:
    """Adds --workspace and --graph, and passes the command a `workspace` argument. Put it directly above the function.

    It also adds the flags to any `sceneprobe` command that an error message suggests.
    """

    @workspace_flags
    @wraps(command)
    def with_argument(**arguments: Any) -> Any:
        workspace = _chosen_workspace()
        try:
            return command(workspace=workspace, **arguments)
        except SceneprobeError as error:
            error.args = (workspace.advice(str(error)),)
            raise

    return with_argument


def advise(text: str, err: bool = True) -> None:
    """Print a message that names `sceneprobe` commands, with the flags that they need to work as printed."""
    click.echo(_chosen_workspace().advice(text), err=err)


def _chosen_workspace() -> Workspace:
    meta = click.get_current_context().meta
    return Workspace(meta.get("sceneprobe.workspace"), meta.get("sceneprobe.graph"))


json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
