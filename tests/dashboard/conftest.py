import shutil

import pytest

from sceneprobe.workspace import Workspace
from testbed.browser import Dashboard, chromium
from tests.dashboard.furnishing import furnish, render_with_odd_names


@pytest.fixture(scope="package")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with chromium() as started:
        yield started


@pytest.fixture(scope="package")
def scenes(tmp_path_factory):
    return render_with_odd_names(tmp_path_factory.mktemp("files") / "scenes")


@pytest.fixture(scope="module", params=["embedded", pytest.param("neo4j", marks=pytest.mark.neo4j)])
def furnished(request, scenes, tmp_path_factory):
    graph = request.param
    if graph == "neo4j":
        server = request.getfixturevalue("neo4j_server")
        server.empty()
        graph = server.address
    workspace = Workspace(tmp_path_factory.mktemp("workspace"), graph)
    furnish(workspace, scenes)
    return workspace


@pytest.fixture(scope="module")
def dashboard(furnished, browser):
    with Dashboard(furnished, browser) as dashboard:
        yield dashboard
