"""Times the commands that need no model, on a graph and on one ten times its size, to see what outgrows its job.

    python -m benchmarks.commands embedded|neo4j

The exams grow tenfold too. The last column is the second time over the first.
"""

import sys
import tempfile
from contextlib import nullcontext, redirect_stdout
from io import StringIO
from pathlib import Path

import click

from benchmarks.importing import running, sceneprobe
from benchmarks.large_graph import large_file
from sceneprobe.workspace import Workspace
from tests.graphs import Neo4jServer

USUAL_IMAGES = 1000
JUDGE = "import zlib\ndef judge(image, texts): return [zlib.crc32((t + '{}').encode()) / 2**31 - 1 for t in texts]"
MEN = "MATCH (e:Entity {name: 'man'}) RETURN e"


def commands(images, folder):
    size = 5 * images
    for name in "ab":
        (folder / f"{name}.py").write_text(JUDGE.format(name))
    return {
        "--help": ["--help"],
        "import": ["import", large_file(images), "--dataset", "large"],
        "import again": ["import", large_file(images), "--dataset", "large"],
        "stats": ["stats"],
        "query": ["query", "MATCH (e:Entity) RETURN e.name AS name, count(*) AS uses ORDER BY uses DESC LIMIT 10"],
        "build": ["build", "exam", "--size", size],
        "build complexity": ["build", "hops", "--kind", "complexity", "--size", size],
        "build clean": ["build", "crops", "--kind", "clean", "--size", size],
        "build --slice": ["build", "men", "--slice", MEN, "--size", size],
        "audit": ["audit", "exam"],
        "score": ["score", "exam", "hops", "--blind", "--model", f"{folder}/a.py:judge", "--name", "a"],
        "score another": ["score", "exam", "--blind", "--model", f"{folder}/b.py:judge", "--name", "b"],
        "report": ["report", "exam", "hops"],
        "compare": ["compare", "exam", "a", "b", "--tolerance", 50],
        "export": ["export", "exam", folder / "exam.jsonl"],
        "build --from": ["build", "theirs", "--from", folder / "exam.jsonl"],
        "graph backup": ["graph", "backup", folder / "graph.zip"],
        "graph remove": ["graph", "remove", "large"],
        "graph restore": ["graph", "restore", folder / "graph.zip", "--replace"],
        "graph remove again": ["graph", "remove", "large"],
    }


def timed(images, graph):
    """Each command's seconds and gigabytes."""
    with tempfile.TemporaryDirectory() as name:
        workspace = Workspace(Path(name) / "workspace", graph)
        for title, arguments in commands(images, Path(name)).items():
            with redirect_stdout(StringIO()) as line:
                seconds = sceneprobe(title, workspace, *arguments)
            yield title, (seconds, float(line.getvalue().split()[-2]))


@click.command(help=__doc__)
@click.argument("engine", type=click.Choice(["embedded", "neo4j"]), default="embedded")
def main(engine):
    with tempfile.TemporaryDirectory() as home:
        server = running(Neo4jServer(Path(home), heap="2g", page_cache="1g")) if engine == "neo4j" else nullcontext()
        with server as workspace:
            graph = workspace.graph if workspace else "embedded"
            usual, large = (dict(timed(images, graph)) for images in (USUAL_IMAGES, 10 * USUAL_IMAGES))
    for title, (seconds, gigabytes) in usual.items():
        later, more = large[title]
        row = f"{title:<20}{seconds:7.2f} s{gigabytes:6.2f} GB{later:8.2f} s{more:6.2f} GB{later / seconds:6.1f}\n"
        sys.stdout.write(row)


if __name__ == "__main__":
    main()
