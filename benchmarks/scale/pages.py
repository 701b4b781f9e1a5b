"""Times the first visit to each dashboard page that reads the graph, until the page is completely drawn.

    python -m benchmarks.scale.pages WORKSPACE [GRAPH]

The graph is one of benchmarks.scale.large_graph, in the workspace or at a bolt:// address.
"""

import sys
import time
from functools import partial
from urllib.parse import quote

from sceneprobe.workspace import Workspace
from testbed.browser import PATIENCE, Dashboard, chromium

MEN = "MATCH (i:Image)-[:DEPICTS]->(:Entity {name: 'man'}) RETURN i.key AS key"
# Each page's URL, and a text that appears when it has been drawn.
PAGES = {
    "images": ("graph", "Local level"),
    "images with a word": ("graph?find=zebra", "Local level"),
    "distributions": ("graph?tab=distributions", "H is a human"),
    "a query": (f"graph?tab=query&query={quote(MEN)}", " rows"),
    "its images": (f"graph?query={quote(MEN)}", "Local level"),
    "desk: photographs": ("discovery", "No photograph is waiting"),
    "desk: questions": ("discovery?tab=questions", "No question is open"),
    "desk: candidates": ("discovery?tab=check", "No candidate is waiting"),
}


def measure(dashboard, name, act, then):
    start = time.perf_counter()
    act()
    # This polls by itself, since Playwright's waits back off to a second between checks, which would blur the time.
    while not dashboard.text(then).is_visible() or dashboard.is_running():
        if "Traceback" in dashboard.log():
            raise SystemExit(dashboard.log())
        if time.perf_counter() - start > PATIENCE / 1000:
            raise SystemExit(f'{name} did not show "{then}":\n{dashboard.page.locator("body").inner_text()}')
        time.sleep(0.03)
    print(f"{name}: {time.perf_counter() - start:.2f} s", flush=True)


def time_pages(workspace, pages):
    with chromium() as browser, Dashboard(workspace, browser) as dashboard:
        for name, (path, then) in pages.items():
            measure(dashboard, name, partial(dashboard.page.goto, f"{dashboard.address}/{path}"), then)


def main(folder, graph="embedded"):
    time_pages(Workspace(folder, graph), PAGES)


if __name__ == "__main__":
    main(*sys.argv[1:])
