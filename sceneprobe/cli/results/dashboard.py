"""`sceneprobe dashboard`: serves the dashboard."""

import click

from sceneprobe.cli.options import with_workspace
from sceneprobe.errors import require_extra
from sceneprobe.workspace import Workspace


@click.command("dashboard", short_help="Browse results, failures and the graph in a browser.")
@click.option("--port", type=click.IntRange(1, 65535), default=8501, show_default=True)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen on. On any but this machine's own, the dashboard opens only with the token in "
    "the link that this command prints.",
)
@with_workspace
def command(port: int, host: str, workspace: Workspace) -> None:
    """Serve the dashboard until Ctrl-C."""
    require_extra("dashboard", "streamlit")
    from sceneprobe.dashboard.server import serve

    serve(workspace, host, port)
