"""Fixtures for tests that need a graph. `graph_workspace` runs a test on both engines."""

import shutil

import pytest

from sceneprobe.workspace import Workspace
from testbed.servers import PASSWORD, Neo4jServer

# On small graphs Java's optimising compiler and its class verifier take half of the server's time, and gain nothing.
QUICK_JAVA = (
    "-XX:TieredStopAtLevel=1 -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote "
    "-XX:+UseTransparentHugePages"
)


@pytest.fixture(scope="session")
def neo4j_server(tmp_path_factory):
    """One server for all tests. While it runs, NEO4J_PASSWORD is its password."""
    if not (shutil.which("java") and shutil.which("mvn")):
        pytest.skip("Java and Maven are needed to start Neo4j")
    server = Neo4jServer(tmp_path_factory.mktemp("neo4j"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEO4J_PASSWORD", PASSWORD)
        patch.setenv("JDK_JAVA_OPTIONS", QUICK_JAVA)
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
