"""Times every command and its Python call, at a usual size and at ten times that, to see what outgrows its job.

    python -m benchmarks.scale.commands embedded|neo4j [graphs|boxes|labels|pictures|edits|questions]

`graphs` are 1,000 and 10,000 recombined real scene graphs, and `boxes` as many images of a YOLO export.
`labels` are as many tiny images with one label each, in three layouts. `pictures`, `edits` and `questions` are 50 and
500 rendered scenes with pixels: `edits` times repainted and hard exams, and `questions` the question generator.
The model is a trivial function, so that the cost around it shows, except for BLIP-VQA in `discover --open`.
On Neo4j only what opens the graph is timed.
The Python calls share one process, as in a notebook. `download` and `demo` wait for a network, and are left out.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, nullcontext, redirect_stderr
from functools import partial
from io import StringIO
from multiprocessing import get_context
from pathlib import Path

import click
import psutil

from benchmarks.data.importing import running
from benchmarks.scale.pages import time_pages
from benchmarks.scale.steps import SETS
from benchmarks.scale.watching import cost_of_command, watched
from sceneprobe.workspace import Workspace
from testbed.servers import Neo4jServer


def cpu_seconds(server_id):
    """Of this process, those that it has waited for, and the server."""
    return sum(os.times()[:4]) + (sum(psutil.Process(server_id).cpu_times()[:2]) if server_id else 0)


def timed(kind, images, graph, in_python, clock):
    """The cost of each step that this interface has."""
    costs = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ.update(SCENEPROBE_WORKSPACE=str(Path(folder, "workspace")), SCENEPROBE_GRAPH=graph)
        for step in SETS[kind].steps(images):
            if graph != "embedded" and not step.needed_for_graph:
                continue
            started = clock()
            if not in_python:
                costs[step.title] = cost_of_command(*step.command, typed=step.typed)
            elif step.call:
                with redirect_stderr(StringIO()), watched(psutil.Process()) as costs[step.title]:
                    step.call()
            else:
                continue
            costs[step.title].seconds = clock() - started
            print(f"{step.title}, {images:,} images: {costs[step.title].seconds:.2f}", file=sys.stderr)
        if SETS[kind].pages and not in_python and graph == "embedded":
            print(f"The dashboard's pages, {images:,} images. The first includes the server's start-up.")
            time_pages(Workspace(), SETS[kind].pages)
    return costs


def afresh(server, kind, images, in_python, clock):
    """In a new process, on an empty graph."""
    if server:
        server.empty()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(timed, kind, images, server.address if server else "embedded", in_python, clock).result()


def cells(usual, large):
    if usual is None:
        return ""
    ratio = large.seconds / max(usual.seconds, 0.01)  # CPU time comes in hundredths of a second.
    return f"{usual.seconds:8.2f}{large.seconds:8.2f}{ratio:6.1f}{large.gigabytes:6.2f}"


@click.command(help=__doc__)
@click.argument("engine", type=click.Choice(["embedded", "neo4j"]))
@click.argument("kinds", nargs=-1, type=click.Choice(list(SETS)))
@click.option("--only", type=click.Choice(["command", "python"]), help="Time one interface.")
@click.option("--cpu", is_flag=True, help="Take CPU time, the server's included, as on a machine that is busy.")
def main(engine, kinds, only, cpu):
    with tempfile.TemporaryDirectory() as home:
        server = Neo4jServer(Path(home), heap="2g", page_cache="1g") if engine == "neo4j" else None
        with running(server) if server else nullcontext():
            clock = partial(cpu_seconds, server and server.process.pid) if cpu else time.perf_counter
            for kind in kinds or SETS:
                sizes = SETS[kind].usual, 10 * SETS[kind].usual
                ways = [only] if only else ["command", "python"]
                found = [[afresh(server, kind, n, way == "python", clock) for n in sizes] for way in ways]
                heading = f"{sizes[0]:>8,}{sizes[1]:>8,} ratio    GB"
                print(f"{kind:<24}{''.join(f'{way}, seconds'.center(28) for way in ways)}")
                print(f"{'':<24}{heading * len(ways)}")
                for title in found[0][0]:
                    row = (cells(*(costs.get(title) for costs in way)) for way in found)
                    print(f"{title:<24}{''.join(row)}", flush=True)


if __name__ == "__main__":
    main()
