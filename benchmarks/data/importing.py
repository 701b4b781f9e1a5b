"""Times an import of the large graph, and reading one image back from it.

    python -m benchmarks.data.importing embedded|neo4j|bulk [--images 100000]

`embedded` also times `json.load` on the same file, and an import of a tenth of the data. `bulk` starts from the
workspace that `embedded` leaves. The graphs stay in .cache/bench for other benchmarks.
"""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager, nullcontext
from statistics import median

import click

from benchmarks import CACHE
from benchmarks.scale.large_graph import large_file
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.image_graph import read_images
from sceneprobe.workspace import Workspace
from testbed.servers import PASSWORD, Neo4jServer

JSON_LOAD = "import json, os, sys; graphs = json.load(open(sys.argv[1])); os._exit(0)"


def measured(title, *command, **options):
    """Runs a command, prints its time and peak memory, and returns the time."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{title} failed")
    cpu, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
    print(f"{title:<36}{seconds:8.2f} s{cpu:8.1f} s of CPU{gigabytes:7.2f} GB", flush=True)
    return seconds


def sceneprobe(title, workspace, *arguments):
    place = ["--workspace", workspace.folder, "--graph", workspace.graph]
    return measured(title, sys.executable, "-m", "sceneprobe", *place, *arguments)


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    return folder


def embedded_workspace(images):
    return Workspace(CACHE / f"embedded-{images}", "embedded")


@contextmanager
def running(server):
    os.environ["NEO4J_PASSWORD"] = PASSWORD
    server.start()
    try:
        yield Workspace(CACHE / "neo4j-workspace", server.address)
    finally:
        server.process.terminate()
        server.process.wait()


def report_reads(workspace, seconds):
    for title in ("stats", "stats again"):
        sceneprobe(title, workspace, "stats")
    with open_graph(workspace) as graph:
        (dataset,) = graph.datasets()
        print(f"{dataset.image_count:,} images, {dataset.entity_count:,} entities, {dataset.phrase_count:,} phrases")
        # A row is a node or a phrase. The edges that hold the graph together come on top.
        rows = dataset.image_count + dataset.entity_count + dataset.phrase_count
        print(f"{rows / seconds:,.0f} rows a second")
        numbers = random.Random(0).sample(range(dataset.image_count), 130)
        keys = [f"{dataset.name}/{3_000_000 + number}" for number in numbers]
        print(f"one image's graph: {median_milliseconds(keys[:100], workspace=workspace, graph=graph):.1f} ms")
    print(f"the same, opening the graph for it: {median_milliseconds(keys[100:], workspace=workspace):.1f} ms")


def median_milliseconds(keys, workspace, graph=None):
    times = []
    for key in keys:
        start = time.perf_counter()
        with nullcontext(graph) if graph else open_graph(workspace) as opened:
            read_images(opened, [key])
        times.append(time.perf_counter() - start)
    return 1000 * median(times)


def embedded(images):
    seconds = {}
    for size in (images // 10, images):
        file, workspace = large_file(size), embedded_workspace(size)
        emptied(workspace.folder)
        seconds[size] = sceneprobe(f"import of {size:,} images", workspace, "import", file)
    baseline = min(measured("json.load", sys.executable, "-c", JSON_LOAD, file) for _ in range(2))
    print(f"import / json.load: {seconds[images] / baseline:.1f}")
    print(f"all / a tenth: {seconds[images] / seconds[images // 10]:.1f}")
    report_reads(workspace, seconds[images])


def neo4j(images):
    file = large_file(images)
    with running(Neo4jServer(emptied(CACHE / f"neo4j-{images}"), heap="2g", page_cache="2g")) as workspace:
        report_reads(workspace, sceneprobe(f"import of {images:,} images", workspace, "import", file))


def bulk(images):
    folder = emptied(CACHE / "bulk-files")
    server = Neo4jServer(emptied(CACHE / f"neo4j-bulk-{images}"), heap="2g", page_cache="2g")
    seconds = sceneprobe("graph bulk", embedded_workspace(images), "graph", "bulk", folder)
    arguments = ["--admin", "database", "import", "full", "@arguments.txt"]
    seconds += measured("neo4j-admin", *server.command, *arguments, cwd=folder)
    emptied(folder)
    with running(server) as workspace:
        report_reads(workspace, seconds + sceneprobe("indexes, at the first command", workspace, "stats"))


ROUTES = {route.__name__: route for route in (embedded, neo4j, bulk)}


@click.command(help=__doc__)
@click.argument("route", type=click.Choice(list(ROUTES)))
@click.option("--images", default=100_000, show_default=True)
def main(route, images):
    ROUTES[route](images)


if __name__ == "__main__":
    main()
