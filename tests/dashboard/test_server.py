import re
import shlex
import socket

import httpx
import pytest
from playwright.sync_api import expect

from sceneprobe.scenes.rendering import render
from sceneprobe.workspace import Workspace
from testbed.browser import Dashboard
from tests.running import run

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


def status(dashboard, path="", **headers):
    with httpx.stream("GET", f"{dashboard.address}/{path}", headers=headers, trust_env=False) as reply:
        return reply.status_code


@pytest.mark.browser
def test_an_empty_workspace_stays_empty_until_the_commands_that_it_shows_fill_it(browser, tmp_path):
    workspace = Workspace(tmp_path / "my data", "embedded")
    with Dashboard(workspace, browser) as dashboard:
        dashboard.open("", f"sceneprobe --workspace '{workspace.folder}' demo")
        dashboard.go("Graph", "import PATH")
        dashboard.go("Discovery", "is empty")
        dashboard.go("Failures", "There is no exam")
        assert dashboard.listening() == {("127.0.0.1", dashboard.port)}
        assert not workspace.folder.exists()
        for then in ("Build one from its graph", 'no scores to show for "exam"'):
            command = dashboard.page.locator("pre").first.inner_text().splitlines()[0]
            run(*shlex.split(command.replace("PATH", str(render(tmp_path / "scenes", 10, pixels=False))))[1:])
            dashboard.sees(then)
        assert (status(dashboard, Host="elsewhere.test"), status(dashboard, Origin="http://localhost:1")) == (403, 403)


@pytest.mark.browser
def test_beyond_the_usual_loopback_names_it_takes_the_printed_token_and_its_own_origin(workspace, browser):
    with Dashboard(workspace, browser, host="127.0.0.2") as dashboard:
        token = re.search(r"\?token=(\S+)", dashboard.log())[1]
        cookie, stream = f"sceneprobe-{dashboard.port}={token}", "_stcore/stream"
        assert [status(dashboard, path) for path in ("", "failures", "?token=é", f"?token={token}")] == [401] * 3 + [
            303
        ]
        assert status(dashboard, stream, **SOCKET) == 403
        assert status(dashboard, stream, **SOCKET, Cookie=cookie, Origin="http://127.0.0.2:1") == 403
        assert status(dashboard, stream, **SOCKET, Cookie=cookie, Origin=dashboard.address) == 101
        dashboard.open(f"failures?token={token}&show=all", "There is no exam")
        expect(dashboard.page).to_have_url(f"{dashboard.address}/failures?show=all")


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: Address already in use" in cli("dashboard", "--port", port, fails=True).stderr
