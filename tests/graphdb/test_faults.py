"""Kills, full disks, and several commands at once."""

import os
import signal
import subprocess
import sys

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.queries import query
from sceneprobe.graphdb.statistics import stats
from tests.graphdb.sample import content, files_in, write_scenes

# A real import, in small batches, that sends itself a signal before the given number of steps of the engine.
INTERRUPTED = """
import itertools, os, sys
from sceneprobe.graphdb.ladybug import store
from sceneprobe.graphdb.neo4j import connection, loader, writer
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.errors import SceneprobeError

folder, fatal, number = sys.argv[1], sys.argv[2], int(sys.argv[3])
connection.RETRY_SECONDS = 1
loader.ROWS_PER_TRANSACTION = writer.ROWS_PER_TRANSACTION = 100

def watch(owner, name):
    original = getattr(owner, name)
    def step(*arguments, **options):
        global fatal
        if fatal and fatal in str(arguments[1:]) and next(countdown) == 2:
            fatal = None
            os.kill(os.getpid(), number)
        return original(*arguments, **options)
    setattr(owner, name, step)

countdown = itertools.count(1 if fatal in ("add_images", "delete_images") else 2)
watch(store.Store, "run")
watch(writer.Writer, "run")
watch(writer.Writer, "commit")
try:
    import_scenes(folder)
except SceneprobeError as error:
    sys.exit(str(error))
"""


def interrupted_import(folder, before, number):
    process = subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, str(folder), before, str(int(number))], stderr=subprocess.PIPE, text=True
    )
    if number == signal.SIGSTOP:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
    else:
        assert process.wait() == -number, process.stderr.read()
    return process


@pytest.mark.slow
def test_a_killed_import_leaves_the_old_graph_or_the_new(graph_workspace, farm, town):
    import_scenes([farm, town])
    old = content(graph_workspace)
    write_scenes(farm, images=9, seed=4, nouns=["zebra", "man"])
    embedded = graph_workspace.graph == "embedded"
    for step in ("COPY Entity", "CHECKPOINT") if embedded else ("add_images", "REMOVE d:SceneprobeDraft"):
        interrupted_import(farm, step, signal.SIGKILL)
        assert query("MATCH (i:Image) RETURN count(i) AS n")["n"][0] == 17
    assert content(graph_workspace) == old
    if not embedded:
        interrupted_import(farm, "delete_images", signal.SIGKILL)
        assert query("MATCH (i:Image) RETURN count(i) AS n")["n"][0] == 14
        assert query("MATCH (c:Concept {name: 'horse'}) RETURN c").empty
    assert import_scenes(farm)[0].outcome == ("replaced" if embedded else "unchanged")
    assert not list(graph_workspace.folder.glob(".graph*"))


@pytest.mark.slow
def test_during_an_import_a_reader_is_right_or_waits_and_a_writer_waits(graph_workspace, farm, town):
    import_scenes(town)
    embedded = graph_workspace.graph == "embedded"
    with open_graph() as earlier:
        process = interrupted_import(farm, "COPY Entity" if embedded else "add_images", signal.SIGSTOP)
        try:
            with pytest.raises(SceneprobeError, match=r"Another command is writing to the graph .* Wait"):
                import_scenes(town)
            if embedded:
                assert stats()["images"] == 5
            else:
                with pytest.raises(SceneprobeError, match="Wait for it to end"):
                    stats()
        finally:
            process.send_signal(signal.SIGCONT)
            assert process.wait() == 0, process.stderr.read()
        if embedded:
            assert [dataset.name for dataset in earlier.datasets()] == ["town"]
        else:
            with pytest.raises(SceneprobeError, match="changed while it was being read"):
                earlier.datasets()
    assert stats()["images"] == 17


@pytest.mark.parametrize(("room", "cause"), [(2_000, "File too large"), (1_000_000, "is the disk full?")])
@pytest.mark.slow
def test_running_out_of_room_gives_one_line_and_loses_nothing(workspace, farm, town, room, cause):
    resource = pytest.importorskip("resource")
    import_scenes(town)
    before = files_in(workspace.folder)
    result = subprocess.run(
        [sys.executable, "-m", "sceneprobe", "import", str(farm)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert result.returncode == 1
    assert len(result.stderr.splitlines()) == 1 and cause in result.stderr, result.stderr
    assert files_in(workspace.folder) == before
    assert import_scenes(farm)[0].outcome == "added"


def test_a_damaged_file_is_named(workspace, town, cli):
    import_scenes(town)
    path = workspace.folder / "graph.lbug"
    whole = path.read_bytes()
    for damaged in (b"", b"not a graph" * 1000, whole[: len(whole) // 2]):
        path.write_bytes(damaged)
        assert "graph.lbug can't be opened" in cli("stats", fails=True).stderr
