"""CPU seconds to find the desk's next 60 questions in a large graph, the first time and again.

    python -m benchmarks.scale.questions WORKSPACE [GRAPH SERVER_PID]

The graph is one of benchmarks.scale.large_graph, in the workspace or on a server, whose CPU time counts too.
That graph has no image files, so nothing can be asked. The search is therefore also timed as if every image had a file.
"""

import sys
from unittest.mock import patch

import psutil

from sceneprobe.cypher import query_text
from sceneprobe.discovery.review.desk.item import Settled
from sceneprobe.discovery.review.desk.questions import find_questions
from sceneprobe.workspace import Workspace


def with_every_image(name):
    return query_text(name).replace("i.path IS NOT NULL", "i.name IS NOT NULL")


def main(folder, graph="embedded", server_pid=None):
    processes = [psutil.Process(), *([psutil.Process(int(server_pid))] if server_pid else [])]

    def cpu_seconds():
        return sum(sum(each.cpu_times()[:2]) for each in processes)

    engine = "ladybug" if graph == "embedded" else "neo4j"
    for title, texts in (("no files", query_text), ("all files", with_every_image)):
        with patch(f"sceneprobe.graphdb.{engine}.engine.query_text", texts):
            for attempt in ("first", "again"):
                start = cpu_seconds()
                found = find_questions("", Settled(set(), set()), Workspace(folder, graph))
                print(f"{title}, {attempt}: {len(found)} questions in {cpu_seconds() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
