"""Graphs and backups from before the graph held masks."""

import tarfile
from pathlib import Path

import pytest

from sceneprobe import import_scenes, query, stats
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.backups import restore
from sceneprobe.graphdb.datasets import FORMAT_VERSION
from sceneprobe.workspace import Workspace
from tests.graphdb.sample import content, files_in
from tests.segmentation.patches import fingerprint, thing, write_patches

MASKS = "MATCH (e:Entity) WHERE e.mask IS NOT NULL RETURN e.name AS name"


def unpacked(name, folder):
    with tarfile.open(Path(__file__).parents[1] / name) as archive:
        archive.extractall(folder, [archive.getmember(each) for each in ("graph.lbug", "graph.zip")], filter="data")
    return Workspace(folder, "embedded")


def version(workspace):
    with open_graph(workspace) as graph:
        return graph.read("graph/version")["version"].to_list()


@pytest.mark.parametrize(
    ("archive", "phrases", "printed"),
    [("workspace-v1.tar.xz", 554, "076614baf79691d7"), ("workspace-v2.tar.xz", 4073, "9d57261f5f4e8f24")],
)
def test_reading_leaves_an_earlier_file_as_it_is_and_a_change_upgrades_it(tmp_path, archive, phrases, printed):
    workspace = unpacked(archive, tmp_path / "earlier")
    files = files_in(workspace.folder)
    assert query(MASKS, workspace=workspace).empty
    assert (stats(workspace=workspace)["phrases"], fingerprint(workspace)) == (phrases, printed)
    assert files_in(workspace.folder) == files

    folder = write_patches(tmp_path / "set", {"a": [thing("shirt", 10, "red", outlined=True)]})
    added = import_scenes(folder, workspace=workspace)[0].dataset.phrase_count
    assert query(MASKS, workspace=workspace)["name"].tolist() == ["shirt"]
    assert (stats(workspace=workspace)["phrases"], version(workspace)) == (phrases + added, [FORMAT_VERSION])


@pytest.mark.neo4j
def test_an_earlier_graph_on_neo4j_is_read_and_segmented(neo4j_workspace, neo4j_server, tmp_path, models):
    earlier = unpacked("workspace-v2.tar.xz", tmp_path / "earlier")
    restore(earlier.folder / "graph.zip", workspace=neo4j_workspace)
    assert fingerprint(neo4j_workspace) == fingerprint(earlier)
    assert content(neo4j_workspace)["Entity"] == content(earlier)["Entity"]
    import_scenes(write_patches(tmp_path / "set", {"a": [thing("shirt", 10, "red")]}), workspace=neo4j_workspace)
    printed = fingerprint(neo4j_workspace)
    # Neo4j stores no nulls, so these two properties are all that tells the formats apart.
    neo4j_server.run("MATCH (s:Sceneprobe), (d:Dataset) SET s.version = 1 REMOVE d.segmented")
    assert (fingerprint(neo4j_workspace), version(neo4j_workspace)) == (printed, [1])
    models.segment("set", workspace=neo4j_workspace)
    assert query(MASKS, workspace=neo4j_workspace)["name"].tolist() == ["shirt"]
    assert version(neo4j_workspace) == [FORMAT_VERSION]
