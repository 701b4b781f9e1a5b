"""On a real Ray cluster of two nodes on loopback."""

import socket
import threading
import time

import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import score
from tests.models.conftest import margins

ray = pytest.importorskip("ray")
pytestmark = pytest.mark.programs

MODEL = """
import time
from pathlib import Path

import ray
from PIL import ImageStat

HERE = Path(__file__).parent

def judge(image, statements):
    if ray.is_initialized():
        node = ray.get_runtime_context().get_node_id()
        with (HERE / f"{node}.calls").open("a") as calls:
            calls.write("x")
            stuck = node == (HERE / "doomed").read_text() and calls.tell() > 1
        # The doomed node is killed holding work, and the other doesn't finish the run before then.
        while stuck or (node != (HERE / "doomed").read_text() and not (HERE / "killed").exists()):
            time.sleep(0.1)
    return [ImageStat.Stat(image).mean[0] + len(statement) for statement in statements]
"""


@pytest.fixture
def cluster(monkeypatch):
    from ray.cluster_utils import Cluster

    # Keep Ray on loopback. Left alone it looks for the machine's outside address, and its API server asks the
    # clouds' metadata services where it runs, even with usage statistics off.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
    monkeypatch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    node = {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 80 << 20, "node_ip_address": "127.0.0.1"}
    checks = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "health_check_failure_threshold": 5}
    nodes = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False, "_system_config": checks})
    yield nodes, nodes.add_node(**node)
    nodes.shutdown()


def test_a_cluster_whose_nodes_are_all_taken_is_refused(cluster, make_exam, workspace, monkeypatch):
    monkeypatch.setattr("sceneprobe.models.run.ray.SECONDS_TO_GET_A_WORKER", 1)
    make_exam()
    with ray.init(cluster[0].address):
        ray.get(ray.util.placement_group([{"CPU": 1}] * 2).ready())
        with pytest.raises(SceneprobeError, match="gave no worker in 1 s"):
            score("exam", lambda _, texts: [1] * len(texts), ray="auto", workspace=workspace)


def test_a_run_survives_the_death_of_a_node(cluster, make_exam, workspace, tmp_path, capsys):
    nodes, doomed = cluster
    make_exam(pairs=8)
    (tmp_path / "model.py").write_text(MODEL)
    (tmp_path / "doomed").write_text(doomed.node_id)
    calls = tmp_path / f"{doomed.node_id}.calls"

    def kill_midway():
        while not calls.exists() or len(calls.read_text()) < 2:
            time.sleep(0.1)
        nodes.remove_node(doomed, allow_graceful=False)
        (tmp_path / "killed").touch()

    threading.Thread(target=kill_midway, daemon=True).start()
    model = f"{tmp_path}/model.py:judge"
    (spread,) = score("exam", model, revision="1", ray=nodes.address, workspace=workspace)
    assert "Lost a worker" in capsys.readouterr().err
    # The doomed node's first image was kept, and the one that it died on was done again.
    assert sorted(len(file.read_text()) for file in tmp_path.glob("*.calls")) == [2, 15]
    score("exam", model, revision="1", name="resumed", workspace=workspace)
    assert "64 of 64 margins are stored already" in capsys.readouterr().err
    assert margins(spread) == margins(score("exam", model, name="alone", workspace=workspace)[0])


def test_a_cluster_that_is_not_running_is_refused(make_exam, workspace):
    make_exam()
    with socket.socket() as unserved, pytest.raises(SceneprobeError, match="No Ray cluster at 127"):
        unserved.bind(("127.0.0.1", 0))
        score("exam", "any/model", ray=f"127.0.0.1:{unserved.getsockname()[1]}", workspace=workspace)
