import gc
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from sceneprobe.workspace import Workspace

pytest_plugins = ["tests.graphs", "tests.no_skips"]

TESTS = Path(__file__).resolve().parent
SHARED_DATA = TESTS.parents[1] / "shared" / "data"
QUICK_FOLDERS = ("exams", "language", "scenes")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    """The whole product's long tests go first and the quick folders last, so that both workers end together."""
    items.sort(key=lambda item: (item.path.parent != TESTS, item.path.relative_to(TESTS).parts[0] in QUICK_FOLDERS))


@pytest.fixture(scope="module", autouse=True)
def quick_garbage_collection():
    """Otherwise every full collection walks through all that earlier files have loaded, such as torch and Streamlit."""
    gc.collect()
    gc.freeze()


def pytest_sessionfinish():
    gc.unfreeze()


@pytest.fixture(autouse=True)
def no_outside_workspace(monkeypatch, tmp_path):
    monkeypatch.setenv("SCENEPROBE_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.delenv("SCENEPROBE_GRAPH", raising=False)


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace", "embedded")


@pytest.fixture
def cli(tmp_path):
    """Runs the real command in the test's workspace, and checks its exit status."""

    def run(*arguments, fails=False, **environment):
        command = [sys.executable, "-m", "sceneprobe", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=os.environ | environment)
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result

    return run
