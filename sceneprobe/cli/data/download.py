"""`sceneprobe download`: fetches a public data set."""

import shlex
from pathlib import Path

import click

from sceneprobe.cli.options import advise


@click.command()
@click.argument("name", type=click.Choice(["gqa", "visual-genome", "vqa"]))
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@click.option("--count", type=click.IntRange(min=1), help="Fetch only this many images. [default: all]")
@click.option("--mirror", metavar="URL", help="Fetch everything from this address instead.")
def command(name: str, folder: Path, count: int | None, mirror: str | None) -> None:
    """Fetch a public data set, or some of its images.

    Run it again to resume, or with a larger --count to add images.
    """
    from rich.console import Console
    from rich.progress import Progress, TaskID

    from sceneprobe.scenes.download import download

    console = Console(stderr=True)
    tasks: dict[str, TaskID] = {}
    with Progress(console=console, disable=not console.is_terminal) as bars:

        def show(what: str, done: int, total: int | None) -> None:
            if what not in tasks:
                tasks[what] = bars.add_task(what)
            bars.update(tasks[what], completed=done, total=total)

        result = download(name, folder, count, mirror=mirror, progress=show)
    click.echo(f"{result.images:,} images of {name}, with their annotations, are in {result.folder}")
    if result.unavailable:
        click.echo(f"Left out {result.unavailable:,} that the server lacks or has damaged.", err=True)
    advise(f"Next: sceneprobe {'vqg train' if name == 'vqa' else 'import'} {shlex.quote(str(folder))}")
