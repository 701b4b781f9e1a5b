"""The script that Streamlit runs on every click. It carries out the clicked action, if any, and draws
the current page.
"""

import streamlit as st

from sceneprobe.dashboard import discovery_page, failures_page, graph_page, queries, results_page
from sceneprobe.dashboard.selection import navigation_links
from sceneprobe.dashboard.ui import actions, cache, panel, url
from sceneprobe.errors import SceneprobeError

POLL_SECONDS = 2
STYLE = """<style>
.stMainBlockContainer { padding: 3.75rem min(2.5rem, 4vw) 3rem; max-width: 90rem; }
/* A diagram keeps the size of its text, and scrolls where it is too wide. */
.stGraphVizChart { overflow-x: auto; scrollbar-width: thin; }
.stGraphVizChart > svg { max-width: none !important; }
</style>"""

st.set_page_config(
    page_title="Sceneprobe", page_icon="\N{LEFT-POINTING MAGNIFYING GLASS}", layout="wide", initial_sidebar_state=250
)
st.html(STYLE)
pages = [
    st.Page(results_page.show, title="Results", url_path="results", default=True),
    st.Page(failures_page.show, title="Failures", url_path="failures"),
    st.Page(graph_page.show, title="Graph", url_path="graph"),
    st.Page(discovery_page.show, title="Discovery", url_path="discovery"),
]
# Streamlit's own navigation drops the URL's parameters, so it is hidden and replaced by our links.
page = st.navigation(pages, position="hidden")


@st.fragment(run_every=POLL_SECONDS)
def follow_the_workspace() -> None:
    """Redraw the page when the workspace's files change, or after the user has ended a query with Streamlit's Stop.

    The session's "stamp" records the sizes and modification times that those files had when the page was drawn.

    Streamlit calls this function on a timer, which the script starts by calling it once. That first call must do
    nothing, since a rerun before the page is drawn would clear the page. So the script removes the stamp before the
    call, and sets it afterwards.
    """
    if "stamp" in st.session_state and (queries.was_stopped() or cache.workspace_stamp() != st.session_state["stamp"]):
        st.rerun()


panel.begin()
queries.begin()
if clicked := panel.take_click():
    actions.perform(clicked.removeprefix("#"))
st.session_state.pop("stamp", None)
name = page.title.lower()
panel.show(panel.render("pages", links=navigation_links(name), chosen=name), actions.outcome())
warnings = st.container()
# The timer is started before the page runs, so that it goes on if the user stops the page.
with warnings:
    follow_the_workspace()
st.session_state["stamp"] = cache.workspace_stamp()
try:
    page.run()
except (SceneprobeError, OSError) as error:
    panel.message(str(error))
with warnings:
    panel.show_warnings()
url.remember(name)  # A link back to this page can then restore its parameters.
