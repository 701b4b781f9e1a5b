"""Fixtures for tests that need a graph. `graph_workspace` runs a test on both engines."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sceneprobe.workspace import Workspace

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "neo4j_server.py"
PASSWORD = "only-for-tests"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Neo4jServer:
    """The real server, started as `make neo4j` starts it."""

    def __init__(self, home, heap="1g", page_cache="256m"):
        self.home = Path(home)
        port = free_port()
        self.address = f"bolt://127.0.0.1:{port}"
        options = ["--port", str(port), "--home", str(home), "--heap", heap, "--page-cache", page_cache]
        self.command = [sys.executable, str(SCRIPT), *options]

    def start(self):
        self.home.mkdir(parents=True, exist_ok=True)
        log = self.home / "console.log"
        with log.open("w") as output:
            environment = os.environ | {"NEO4J_PASSWORD": PASSWORD}
            self.process = subprocess.Popen(self.command, stdout=output, stderr=output, env=environment)
        while "Started." not in log.read_text():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.1)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def run(self, cypher, **parameters):
        """Rows of any Cypher, sent past Sceneprobe."""
        import neo4j

        with neo4j.GraphDatabase.driver(self.address, auth=("neo4j", PASSWORD)) as driver, driver.session() as session:
            return session.run(cypher, parameters).values()

    def empty(self):
        self.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 2000 ROWS")


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """One server for all tests. While it runs, NEO4J_PASSWORD is its password."""
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("Java and Maven are needed to start Neo4j")
    server = Neo4jServer(tmp_path_factory.mktemp("neo4j"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_PASSWORD", PASSWORD)
        patch.delenv("NEO4J_USERNAME", raising=False)
        patch.delenv("NEO4J_DATABASE", raising=False)
        try:
            server.start()
            yield server
        finally:
            server.kill()


@pytest.fixture
def neo4j_workspace(neo4j_server, tmp_path):
    """A workspace on the emptied server, in another folder than `workspace`. Mark the test `neo4j`."""
    neo4j_server.empty()
    return Workspace(tmp_path / "neo4j-workspace", neo4j_server.address)


@pytest.fixture(params=["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def graph_workspace(request, tmp_path, monkeypatch, no_outside_workspace):
    """An empty workspace on each engine in turn. The `cli` fixture and `Workspace()` use it too."""
    graph = "embedded" if request.param == "embedded" else request.getfixturevalue("neo4j_workspace").graph
    monkeypatch.setenv("SCENEPROBE_GRAPH", graph)
    return Workspace(tmp_path / "workspace", graph)
