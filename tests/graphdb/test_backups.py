import json
import subprocess
import zipfile

import pytest
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record
from sceneprobe.graphdb import dump, open_graph
from sceneprobe.graphdb.backups import MANIFEST, backup, restore
from sceneprobe.graphdb.bulk_files import write_bulk_files
from sceneprobe.graphdb.datasets import FORMAT_VERSION
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.maintenance import remove_dataset
from sceneprobe.graphdb.queries import query
from sceneprobe.graphdb.statistics import stats
from sceneprobe.workspace import Workspace
from testbed.servers import Neo4jServer
from tests.graphdb.sample import content, stored_image, write_scenes

ADDITIONS = [
    """MATCH (d:Dataset)-[:CONTAINS]->(i:Image {key: 'farm/1-1'})-[:DEPICTS]->(e:Entity)
       SET d.segmented = 'ab', i.colors = '{"red":0.0125}', i.detections = '[["dog",1,2,3,4,0.5]]', e.mask = 'p1:a/=,b',
           e.mask_source = 'a/model', e.mask_quality = 0.875, e.mask_area = 12, e.colors = '{"red":1}', e.skin = 0.0""",
    "CREATE (:Concept {name: 'a, \"line\"\nbreak'})-[:IS_A]->(:Concept {name: 'thingummy'})",
    "MATCH (i:Image {key: 'farm/1-1'}), (c:Concept {name: 'thingummy'}) CREATE (i)-[:COMPLETE_FOR]->(c)",
    """MATCH (i:Image {key: 'farm/1-1'}), (c:Concept {name: 'thingummy'})
       CREATE (i)-[:DEPICTS]->(e:Entity {id: i.id + 40000, salt: i.salt, key: 'farm/1-1/thingummy#1', name: c.name,
                  origin: 'proposed', status: 'pending', source: '', confidence: 0.123456789012345, round: 2}),
              (e)-[:INSTANCE_OF]->(c),
              (e)-[:ATTRIBUTE {id: i.id + 40000, predicate: 'is', level: 'local', origin: 'proposed', status: 'pending',
                               question: 'What\nis "it"?', round: 2}]->(c)""",
]


def reject_a_phrase(workspace, place=0):
    key = stored_image("farm/1-1", workspace).phrases_in("attributes", "accepted", "pending", "rejected")[place].key
    record(workspace, [Decision("reject", key)])
    sync_decisions(workspace)


@pytest.fixture
def edited(workspace, farm, town, inline_queries):
    """An embedded graph with every kind of node and edge."""
    import_scenes(farm, workspace=workspace)
    import_scenes(town, exhaustive=True, workspace=workspace)
    reject_a_phrase(workspace)
    with open_graph(workspace, write=True) as graph:
        graph.edit([(text, {}) for text in ADDITIONS])
    return workspace


@pytest.mark.neo4j
def test_a_graph_goes_to_neo4j_and_back_without_loss(edited, neo4j_workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(dump, "ROWS_AT_ONCE", 500)
    original, back = content(edited), Workspace(tmp_path / "back", "embedded")
    assert len(original) == 14
    for source, target in ((edited, neo4j_workspace), (neo4j_workspace, back)):
        backup(tmp_path / "graph.zip", workspace=source)
        restore(tmp_path / "graph.zip", workspace=target)
        assert content(target) == original
        assert stats(workspace=target) == stats(workspace=edited)


@pytest.mark.neo4j
def test_the_bulk_importer_gives_the_same_graph_and_it_can_change(edited, neo4j_server, tmp_path):
    arguments = write_bulk_files(tmp_path / "bulk", workspace=edited)
    server = Neo4jServer(tmp_path / "server")
    command = [*server.command, "--admin", "database", "import", "full", f"@{arguments.name}"]
    result = subprocess.run(command, cwd=arguments.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    try:
        server.start()
        loaded = Workspace(tmp_path / "loaded", server.address)
        assert content(loaded) == content(edited)
        assert server.run("SHOW INDEXES YIELD name WHERE name = 'sceneprobe_image_salt' RETURN count(*)") == [[1]]
        for workspace in (loaded, edited):
            remove_dataset("town", workspace=workspace)
        assert content(loaded) == content(edited)
    finally:
        server.kill()


@pytest.mark.slow
def test_decisions_outlast_replacing_removing_and_restoring(graph_workspace, farm, tmp_path):
    import_scenes(farm)
    reject_a_phrase(graph_workspace)
    backup(tmp_path / "earlier.zip")
    reject_a_phrase(graph_workspace, 1)
    for journal in graph_workspace.folder.rglob("*.jsonl"):
        journal.unlink()
    with pytest.raises(SceneprobeError, match=r"not empty: it has farm.*--replace"):
        restore(tmp_path / "earlier.zip")
    for change in (
        lambda: restore(tmp_path / "earlier.zip", replace=True),
        lambda: import_scenes(write_scenes(farm, images=13, seed=1)),
        lambda: (remove_dataset("farm"), import_scenes(farm)),
    ):
        change()
        assert query("MATCH (d:Decision) RETURN count(*) AS n")["n"][0] == 2
        assert stats()["statuses"] == {"rejected": 2}


def test_a_restored_graph_finds_images_that_lay_in_the_old_workspace(workspace, tmp_path):
    folder = write_scenes(workspace.folder / "own", images=1)
    Image.new("RGB", (500, 400)).save(folder / "0-0.png")
    import_scenes(folder)
    backup(tmp_path / "graph.zip")
    other = Workspace(tmp_path / "other")
    restore(tmp_path / "graph.zip", workspace=other)
    assert stored_image("own/0-0", other).file(other) == folder / "0-0.png"


def test_a_backup_overwrites_only_a_backup(workspace, town, cli):
    import_scenes(town)
    before = (town / "sceneGraphs.json").read_bytes()
    assert "is not a backup" in cli("graph", "backup", town / "sceneGraphs.json", fails=True).stderr
    assert (town / "sceneGraphs.json").read_bytes() == before


def test_damaged_and_newer_backups_are_refused(workspace, town, tmp_path):
    import_scenes(town)
    path, target = tmp_path / "graph.zip", Workspace(tmp_path / "target")
    backup(path)
    whole = path.read_bytes()
    middle = whole.index(b"PAR1") + 20
    for damaged in (whole[: len(whole) // 2], whole[:middle] + b"damage" + whole[middle + 6 :], b""):
        path.write_bytes(damaged)
        with pytest.raises(SceneprobeError, match=r"graph\.zip is damaged"):
            restore(path, workspace=target)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(MANIFEST, json.dumps({"version": FORMAT_VERSION + 1}))
    with pytest.raises(SceneprobeError, match=f"format version {FORMAT_VERSION + 1}"):
        restore(path, workspace=target)
    assert not target.folder.exists()
