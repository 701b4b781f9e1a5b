"""A real Neo4j server on a free port."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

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
        """Runs any Cypher directly through Neo4j's driver, bypassing Sceneprobe, and returns its rows."""
        import neo4j

        with neo4j.GraphDatabase.driver(self.address, auth=("neo4j", PASSWORD)) as driver, driver.session() as session:
            return session.run(cypher, parameters).values()

    def empty(self):
        self.run("MATCH (n) CALL (n) { DETACH DELETE n } IN TRANSACTIONS OF 2000 ROWS")
