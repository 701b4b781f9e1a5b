"""Starts the real dashboard, and drives it in headless Chromium through Playwright."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from tempfile import TemporaryFile
from urllib.parse import parse_qsl

import psutil
from playwright.sync_api import expect, sync_playwright

from testbed.servers import free_port

PATIENCE = 60_000
OFF = ("background-networking", "component-update", "quic", "sync", "gpu", "software-rasterizer")
FLAGS = [f"--disable-{feature}" for feature in OFF]
_FOLLOW = "address => { history.pushState({}, '', address); dispatchEvent(new PopStateEvent('popstate')) }"
_FINISH_FADING = """item => Promise.all(
  item.getAnimations({ subtree: true }).map((fading) => fading.ready.then(() => fading.finish()))
)"""


@contextmanager
def chromium():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield browser
        browser.close()


class Dashboard:
    """A dashboard server with a browser page on it. Use it in a `with` block.

    Leaving the block fails if any page made a request to another server. Methods that take `then` wait for that text to
    appear.
    """

    def __init__(self, workspace, browser, host="127.0.0.1", **context):
        self.host, self.port, self.requests = host, free_port(), []
        self.address = f"http://{host}:{self.port}"
        place = ["--workspace", str(workspace.folder), "--graph", workspace.graph, "--host", host]
        self._command = [sys.executable, "-m", "sceneprobe", "dashboard", "--port", str(self.port), *place]
        self._browser = browser
        self.page = self.new_page(**{"viewport": {"width": 1400, "height": 900}} | context)

    def new_page(self, **context):
        page = self._browser.new_page(**context)
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: self.requests.append(request.url))
        return page

    def __enter__(self):
        self._log = TemporaryFile()
        self._start()
        return self

    def _start(self):
        self._server = subprocess.Popen(self._command, stdout=self._log, stderr=self._log)
        while self._server.poll() is None:
            with suppress(ConnectionError), socket.create_connection((self.host, self.port)):
                return
            time.sleep(0.1)
        raise AssertionError(self.log())

    def __exit__(self, *_):
        self._server.kill()
        self._server.wait()
        self.page.close()
        self._log.close()
        ours = (self.address, f"blob:{self.address}", "file:")
        elsewhere = [url for url in self.requests if not url.startswith(ours)]
        assert not elsewhere, elsewhere

    @contextmanager
    def down(self):
        """Kills the server for the block, and starts a new one on the same port afterwards."""
        self._server.kill()
        self._server.wait()
        try:
            yield
        finally:
            self._start()

    def processes(self):
        """The ids of the server's child processes, such as the one for each query on the embedded graph."""
        return {each.pid for each in psutil.Process(self._server.pid).children()}

    def listening(self):
        return {tuple(each.laddr) for each in psutil.Process(self._server.pid).net_connections() if not each.raddr}

    def log(self):
        return os.pread(self._log.fileno(), 1 << 20, 0).decode()

    def text(self, words):
        return self.page.locator(".stMain").get_by_text(words).filter(visible=True).first

    def sees(self, words):
        """Waits for the text to be visible, and fails if the server has logged an exception."""
        crash = self.page.get_by_test_id("stException")
        expect(self.text(words).or_(crash).first).to_be_visible()
        assert "Traceback" not in self.log(), self.log()

    def is_running(self):
        return self.page.get_by_test_id("stApp").get_attribute("data-test-script-state") != "notRunning"

    def settle(self):
        expect(self.page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")
        assert "Traceback" not in self.log(), self.log()

    def open(self, path, then):
        self.page.goto(f"{self.address}/{path}")
        self.sees(then)

    def tab(self, title):
        return self.page.get_by_role("navigation", name="Pages").get_by_role("link", name=title)

    def go(self, title, then):
        self.tab(title).click()
        self.sees(then)

    def follow(self, name, then):
        self.page.locator(".stMain").get_by_role("link", name=name, exact=True).first.click()
        self.sees(then)

    def press(self, name, then):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.sees(then)

    def choose(self, label, option, then):
        self.option(label, option).click()
        self.sees(then)

    def option(self, label, name):
        box = self.page.get_by_role("combobox", name=label).first
        # A list closes when the page scrolls, so the scrolling must have been drawn before it opens.
        box.scroll_into_view_if_needed()
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        box.click()
        option = self.page.get_by_role("option", name=name, exact=True)
        option.hover()
        return option


class Reviewer:
    """A person at the review desk, in a browser of their own."""

    def __init__(self, dashboard, name, query=""):
        self.dashboard, self.name, self.presses = dashboard, name, 0
        self.page = dashboard.new_page(viewport={"width": 1280, "height": 800})
        self.page.add_init_script(f"localStorage.deskReviewer = {json.dumps(name)}")
        self.notice, self.item = self.page.locator(".desk .notice"), self.page.locator(".desk .item")
        self.field = self.page.locator(".typing input")
        self.open(query)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.close()
        assert "Traceback" not in self.dashboard.log(), self.dashboard.log()

    def open(self, query):
        self.page.goto(f"{self.dashboard.address}/discovery?{query}")

    def visit(self, query):
        """Changes the URL's query as a link would, without loading the page again."""
        expect(self.page.get_by_role("link", name="Rounds")).to_be_visible()
        self.page.evaluate(_FOLLOW, f"discovery?{query}")

    def go(self, query):
        """Opens the queue that the URL's query names, and waits for it."""
        self.visit(query)
        given = dict(parse_qsl(query))
        queue = [given.get("tab", "photographs"), given.get("topic") or given.get("exam") or ""]
        expect(self.page.locator(".desk")).to_have_attribute("data-queue", ",".join(queue))

    def become(self, name, query):
        self.go(query)
        self.name = name
        self.page.locator(".reviewer").fill(name)
        self.page.keyboard.press("Enter")
        return self

    @property
    def key(self):
        """The key of the item on the screen. It waits until there is one."""
        expect(self.item).to_have_attribute("data-key", re.compile("."))
        return self.item.get_attribute("data-key")

    def look(self):
        """Skips the short time in which a new card ignores key presses. Returns the card's key."""
        key = self.key
        self.item.evaluate(_FINISH_FADING)
        return key

    def press(self, *keys):
        self.presses += len(keys)
        for key in keys:
            self.page.keyboard.press(key)

    def enter(self, text):
        self.look()
        self.press(*text, "Enter")

    def deal_with(self, *keys):
        """Presses the keys and waits for the next item. Returns the key of the item that they were pressed on."""
        key = self.look()
        self.press(*keys)
        expect(self.item).not_to_have_attribute("data-key", key)
        return key

    def click(self, name):
        self.look()
        self.button(name).click()

    def is_told(self, words):
        expect(self.notice).to_contain_text(words)

    def sees(self, words):
        expect(self.page.get_by_text(words).filter(visible=True).first).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def settle(self):
        """Waits until the server has responded to every request of the desk."""
        self.page.wait_for_function("desk.memory.requests.length === 0")

    def drag(self, box):
        x, y, width, height = box
        on_screen = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
        start, end = (
            self.page.locator("svg.picture").evaluate(on_screen, at) for at in ([x, y], [x + width, y + height])
        )
        self.page.mouse.move(start["x"], start["y"])
        self.page.mouse.down()
        self.page.mouse.move(end["x"], end["y"], steps=2)
        self.page.mouse.up()
