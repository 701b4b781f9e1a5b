"""What only Neo4j can get wrong."""

import signal
import socket

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.generators import build
from sceneprobe.generators.building import api
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.maintenance import remove_dataset
from sceneprobe.graphdb.neo4j import connection
from sceneprobe.graphdb.queries import query
from sceneprobe.graphdb.statistics import stats
from sceneprobe.scenes.rendering import render
from testbed.servers import free_port
from tests.graphdb.sample import content
from tests.graphdb.test_faults import interrupted_import


def test_an_unreachable_server_gives_one_line_and_no_workspace(cli, town, workspace):
    address = f"bolt://127.0.0.1:{free_port()}"
    message = cli("import", town, "--graph", address, fails=True, NEO4J_PASSWORD="hunter2-hunter2").stderr
    assert message.startswith(f"Error: Can't reach Neo4j at {address}")
    assert len(message.splitlines()) == 1 and "hunter2" not in message
    assert not workspace.folder.exists()


def test_a_port_that_never_answers_is_given_up(workspace, monkeypatch):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        workspace.graph = f"bolt://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(SceneprobeError, match="Can't reach Neo4j"):
            stats(workspace=workspace)


@pytest.mark.parametrize("address", ["bolt://neo4j:hunter2@127.0.0.1:1", "http://127.0.0.1:1", "hunter2", "bolt://[x"])
def test_a_bad_address_is_explained_and_not_repeated(workspace, address):
    workspace.graph = address
    with pytest.raises(SceneprobeError, match="an address such as bolt://") as refusal:
        stats(workspace=workspace)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.neo4j
@pytest.mark.parametrize("password", ["", "hunter2-hunter2"])
def test_a_wrong_login_names_the_variables(neo4j_workspace, monkeypatch, password):
    monkeypatch.setenv("NEO4J_PASSWORD", password)
    with pytest.raises(SceneprobeError, match=r"refused the login\. Set NEO4J_USERNAME and NEO4J_PASSWORD\.$"):
        stats(workspace=neo4j_workspace)


@pytest.mark.neo4j
def test_other_peoples_nodes_are_never_touched(neo4j_workspace, neo4j_server, town):
    neo4j_server.run("CREATE (:Entity {id: 0, theirs: true})<-[:KNOWS]-(:Person {theirs: true})")
    with pytest.raises(SceneprobeError, match="has :Entity nodes that are not Sceneprobe's"):
        import_scenes(town, workspace=neo4j_workspace)
    neo4j_server.run("MATCH (e:Entity) REMOVE e:Entity SET e:Company")
    import_scenes(town, workspace=neo4j_workspace)
    neo4j_server.run(
        "CREATE (:Concept {name: 'alone', theirs: true}), (:Dataset {name: 'town', theirs: true})"
        "-[:CONTAINS]->(:Image {id: 0, theirs: true})-[:DEPICTS]->(:Entity {id: 0, theirs: true})"
    )
    theirs = "MATCH (n {theirs: true}) RETURN elementId(n), labels(n), properties(n), COUNT { (n)--() } ORDER BY n"
    before = neo4j_server.run(theirs)
    remove_dataset("town", workspace=neo4j_workspace)
    assert len(before) == 6
    assert neo4j_server.run(theirs) == before
    assert neo4j_server.run("MATCH (n) WHERE n.theirs IS NULL RETURN labels(n)") == [[["Sceneprobe"]]]


@pytest.mark.neo4j
def test_a_writer_that_lost_its_lock_can_no_longer_write(neo4j_workspace, neo4j_server, town, inline_queries):
    import_scenes(town, workspace=neo4j_workspace)
    with pytest.raises(SceneprobeError, match="took over"), open_graph(neo4j_workspace, write=True) as graph:
        (lock,) = neo4j_server.run("SHOW TRANSACTIONS YIELD transactionId AS t, metaData AS m WHERE m.app IS NOT NULL")
        neo4j_server.run("TERMINATE TRANSACTIONS $id", id=lock[0])
        with open_graph(neo4j_workspace, write=True):
            pass
        graph.edit([("MATCH (i:Image) DETACH DELETE i", {})])
    assert len(query("MATCH (i:Image) RETURN i", workspace=neo4j_workspace)) == 5


@pytest.mark.neo4j
def test_a_server_that_dies_in_an_import_comes_back_with_the_old_graph(
    neo4j_workspace, neo4j_server, farm, town, monkeypatch
):
    monkeypatch.setenv("SCENEPROBE_GRAPH", neo4j_workspace.graph)
    import_scenes(town)
    old = content(neo4j_workspace)
    process = interrupted_import(farm, "REMOVE d:SceneprobeDraft", signal.SIGSTOP)
    neo4j_server.kill()
    try:
        process.send_signal(signal.SIGCONT)
        message = process.communicate()[1]
    finally:
        neo4j_server.start()
    assert message.startswith("Lost the connection to Neo4j") and len(message.splitlines()) == 1, message
    assert content(neo4j_workspace) == old
    assert import_scenes(farm)[0].outcome == "added"


@pytest.mark.neo4j
def test_a_server_that_dies_in_a_build_leaves_the_old_exam(neo4j_workspace, neo4j_server, tmp_path, monkeypatch):
    import_scenes(render(tmp_path / "scenes", 30, pixels=False), workspace=neo4j_workspace)
    path = build("exam", workspace=neo4j_workspace).path
    old = path.read_bytes()
    monkeypatch.setattr(api, "ROWS_AT_A_TIME", 4)
    try:
        with pytest.raises(SceneprobeError, match="Lost the connection to Neo4j"):
            build("exam", progress=lambda _: neo4j_server.kill(), workspace=neo4j_workspace)
    finally:
        neo4j_server.start()
    assert [each.read_bytes() for each in path.parent.iterdir()] == [old]
    assert build("exam", seed=1, workspace=neo4j_workspace).path.read_bytes() != old
