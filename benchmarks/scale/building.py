"""Times `sceneprobe build` on the large graph, start-up included, with its peak memory.

    python -m benchmarks.scale.building embedded|neo4j|ten-million|public

Run `python -m benchmarks.data.importing embedded` (or `neo4j`) first: this reads the graph that it leaves.
"""

import tempfile
import time
from dataclasses import astuple

import click
import polars as pl

from benchmarks import CACHE, DATA
from benchmarks.data.importing import embedded_workspace, running
from benchmarks.scale.watching import cost_of_command
from sceneprobe.exams.exam import Exam
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.workspace import Workspace
from testbed.servers import Neo4jServer

IMAGES = 100_000
THREE_HOPS = ("--hops", 3)


def built(title, workspace, size, *options):
    place = ["--workspace", workspace.folder, "--graph", workspace.graph]
    seconds, gigabytes = astuple(cost_of_command(*place, "build", "timed", "--size", size, *options))
    exam = Exam("timed", workspace)
    count = exam.manifest["statements"]
    stated = exam.scan().filter("label", pl.col("origin") != "derived")
    tested = stated.select(pl.col("phrase_keys").list.first().n_unique()).collect().item()
    rates = f"{count / seconds:9,.0f} a second{tested / seconds:7,.0f} annotated phrases a second"
    print(
        f"{title:<26}{count:>11,} in {seconds:6.1f} s{rates}{gigabytes:6.2f} GB  {exam.manifest['rows_hash']}",
        flush=True,
    )
    exam.path.unlink()


def at_several_sizes(workspace):
    for size in (2000, 20_000, 200_000):
        built("one hop", workspace, size)
    built("three hops", workspace, 2000, *THREE_HOPS)


def embedded():
    at_several_sizes(embedded_workspace(IMAGES))


def neo4j():
    with running(Neo4jServer(CACHE / f"neo4j-{IMAGES}", heap="2g", page_cache="4g")) as workspace:
        built("one hop, cold server", workspace, 2000)
        at_several_sizes(workspace)


def ten_million():
    """By the first paper's method, since the graph has too few twins for so many."""
    options = ("--hops", "1-3", "--context", "scattered", "--negatives", "resampled")
    built("1 to 3 hops, resampled", embedded_workspace(IMAGES), 10**7, *options)


def public():
    """The whole of the public sample, from Python."""
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder, "embedded")
        import_scenes([DATA / "visual-genome"], workspace=workspace)
        for kind in ("capabilities", "complexity", "clean"):
            start = time.perf_counter()
            count = build("timed", kind=kind, workspace=workspace).manifest["statements"]
            seconds = time.perf_counter() - start
            print(f"{kind:<26}{count:>11,} in {seconds:6.1f} s{count / seconds:9,.0f} a second")


ROUTES = {"embedded": embedded, "neo4j": neo4j, "ten-million": ten_million, "public": public}


@click.command(help=__doc__)
@click.argument("route", type=click.Choice(list(ROUTES)))
def main(route):
    ROUTES[route]()


if __name__ == "__main__":
    main()
