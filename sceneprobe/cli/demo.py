"""`sceneprobe demo`: runs every step on rendered scenes, from importing them to the report."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sceneprobe.cli.data import importing
from sceneprobe.cli.exams import build
from sceneprobe.errors import require_extra
from sceneprobe.workspace import Workspace

if TYPE_CHECKING:
    from sceneprobe.exams.exam import Exam

# The quicker model comes first, so that there is a report to read while the other works.
MODELS = ("google/siglip-base-patch16-224", "HuggingFaceTB/SmolVLM-256M-Instruct")
# Encoding a view takes SmolVLM a second on a laptop, and a further statement a fiftieth of that. With few scenes, the
# exams share their views.
SCENES = 16
LOOKS = ("color", "shape", "attribute")
EXAMS: dict[str, dict[str, Any]] = {
    "demo": {"kind": "capabilities", "size": 288, "categories": (*LOOKS, "presence", "counting", "spatial")},
    "demo-hops": {"kind": "complexity", "size": 160, "hops": "1,5", "categories": LOOKS},
    "demo-crops": {"kind": "clean", "size": 48, "categories": "color"},
}
NEXT = """
What to try next:
  export SCENEPROBE_WORKSPACE={folder} SCENEPROBE_GRAPH=embedded
  sceneprobe dashboard                          see the failures beside their images
  sceneprobe report demo demo-hops demo-crops   print every table
  sceneprobe audit demo                         check that the exam can't be passed blind
  sceneprobe score demo --model NAME            add a model of your choice
  sceneprobe download gqa gqa --count 2000      fetch real photographs, or bring your own annotations
  sceneprobe import gqa --workspace real && sceneprobe build first --workspace real"""


@click.command("demo", short_help="Run everything on rendered scenes, with no set-up.")
@click.option(
    "--workspace", "folder", metavar="DIR", type=Path, default="sceneprobe-demo", help="[default: ./sceneprobe-demo]"
)
@click.pass_context
def command(context: click.Context, folder: Path) -> None:
    """Render scenes, import them, build three exams, score SigLIP and SmolVLM on them, and report after each.

    The first run downloads the two models (1.3 GB). The demo has a workspace and an embedded graph of its own, so that
    rendered scenes never get into your exams.
    """
    require_extra("models", "torch", "transformers")
    from shlex import quote

    from sceneprobe.graphdb.importing import import_scenes
    from sceneprobe.models import score
    from sceneprobe.scenes.rendering import render

    folder = Path(context.meta.get("sceneprobe.workspace", folder))
    workspace = Workspace(folder, "embedded")
    context.meta.update({"sceneprobe.workspace": str(folder), "sceneprobe.graph": "embedded"})
    _step(f"Rendering {SCENES} scenes into {folder / 'rendered'}")
    render(workspace.folder / "rendered", SCENES)
    _step("Importing their scene graphs")
    importing.show(import_scenes([workspace.folder / "rendered"], workspace=workspace))
    for name, options in EXAMS.items():
        _step(f"Building a {options['kind']} exam")
        _show_example(build.build_with_progress(name, workspace, replace=True, **options))
    for model in MODELS:
        _step(f"Scoring {model}")
        score(list(EXAMS), model, workspace=workspace)
        click.echo()
        _report(workspace, folder / "report.html")
    click.echo(NEXT.format(folder=quote(str(folder))))


def _step(title: str) -> None:
    click.secho(f"\n{title}", bold=True)


def _show_example(exam: "Exam") -> None:
    """Prints the exam's size, and one pair of its longest statements."""
    rows = exam.table(["pair", "hops", "label", "text"]).to_pylist()
    pair = max(rows, key=lambda row: row["hops"])["pair"]
    click.echo(f"{exam.name}: {len(rows):,} statements on {', '.join(exam.manifest['categories'])}, such as")
    for row in sorted((row for row in rows if row["pair"] == pair), key=lambda row: not row["label"]):
        click.echo(f"  {'true: ' if row['label'] else 'false:'} {row['text']}")


def _report(workspace: Workspace, page: Path) -> None:
    """Prints a short report, and writes the whole one to the HTML file `page`."""
    from sceneprobe.analysis.display import formats, layout
    from sceneprobe.analysis.display.html.page import write_page
    from sceneprobe.analysis.findings.report import Report, open_results

    report = Report(open_results(list(EXAMS), (), None, workspace))
    write_page(report, page)
    formats.print_tables(layout.main_tables(report))
    click.echo(f"The whole report, with charts and failures beside their images: {page}")
