"""Starts the dashboard's server. Its `SETTINGS` override the user's Streamlit configuration, so that they stay safe."""

import os
import secrets
import socket
import sys
from importlib import import_module
from pathlib import Path

import streamlit as st
from starlette.middleware import Middleware

from sceneprobe.dashboard.access import LOOPBACK, Guard
from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace

SETTINGS = {
    "browser.gatherUsageStats": False,
    "server.headless": True,
    "server.enableCORS": True,
    "server.enableXsrfProtection": True,
    "server.fileWatcherType": "none",
    # Streamlit's welcome message asks an outside service for this machine's IP address.
    "logger.hideWelcomeMessage": True,
    "logger.enableRich": False,
    "client.toolbarMode": "viewer",
    "client.showErrorLinks": False,
    "runner.magicEnabled": False,
    "runner.postScriptGC": False,
    "theme.light.primaryColor": "#2563eb",
    "theme.dark.primaryColor": "#3b82f6",
}


def serve(workspace: Workspace, host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise SceneprobeError(f"Can't listen on {host}, port {port}: {cause}. Try another --port or --host.") from error
    os.environ.update(SCENEPROBE_WORKSPACE=str(workspace.folder), SCENEPROBE_GRAPH=workspace.graph)
    token = None if host in LOOPBACK else secrets.token_urlsafe(24)
    shown = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    address = f"http://{shown}:{port}" + (f"/?token={token}" if token else "")
    _warm_up()
    print(f"The dashboard of {workspace.folder} is at {address} (Ctrl-C stops it).", file=sys.stderr)
    app = st.App(Path(__file__).with_name("app.py"), middleware=[Middleware(Guard, token, port)])
    app.run(config=SETTINGS | {"server.address": host, "server.port": port})


def _warm_up() -> None:
    """Import the slow libraries and read the first exam, so that the first page opens quickly."""
    from sceneprobe.dashboard.ui.cache import preload

    for module in ("analysis.display.html.page", "analysis.figures.graph_slices", "discovery.loop", "discovery.review"):
        import_module(f"sceneprobe.{module}")
    import_module("sklearn.linear_model")
    preload()
