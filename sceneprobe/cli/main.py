"""The `sceneprobe` command."""

import os
import sys
from importlib import import_module

import click

from sceneprobe.cli.options import workspace_flags
from sceneprobe.errors import SceneprobeError

# Each command's module. A module imports its heavy dependencies inside the command's function, so that --help answers
# at once.
COMMANDS = {
    "demo": "demo",
    "render": "data.render",
    "download": "data.download",
    "import": "data.importing",
    "segment": "data.segment",
    "stats": "data.stats",
    "query": "data.query",
    "build": "exams.build",
    "audit": "exams.audit",
    "score": "exams.score",
    "probe": "exams.probe",
    "list": "results.listing",
    "report": "results.report",
    "compare": "results.compare",
    "training-data": "exams.training_data",
    "tune": "exams.tune",
    "export": "exams.export",
    "dashboard": "results.dashboard",
    "vqg": "discovery.vqg",
    "discover": "discovery.discover",
    "review": "discovery.review",
    "graph": "data.graph",
}


class Commands(click.Group):
    """A group that imports a command's module only when that command is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"sceneprobe.cli.{COMMANDS[cmd_name]}").command if cmd_name in COMMANDS else None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="sceneprobe")
@workspace_flags
def sceneprobe() -> None:
    """Find out what a vision-language model can and cannot see. Start with: sceneprobe demo"""


def main() -> None:
    try:
        sceneprobe(prog_name="sceneprobe")
    except SceneprobeError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"Error: {place}{os.strerror(error.errno) if error.errno else error}")
