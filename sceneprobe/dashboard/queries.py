"""Runs users' Cypher for any page, with a spinner, a time limit and a way to stop it.

Streamlit reruns the page on every click. So a query that timed out or was stopped is remembered, and is not run again
until the user presses Run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import streamlit as st

from sceneprobe.dashboard.ui import cache, url
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.interruption import interrupted_by
from sceneprobe.graphdb.queries import SECONDS

MOST_SECONDS = 600
STOPPED = "The query was stopped. To run it again, press Run in the Query tab, or reload the page."


def time_limit() -> int:
    """The seconds that a query may take: the URL's `seconds`, or the default."""
    given = url.get("seconds")
    return min(max(int(given), 1), MOST_SECONDS) if given.isdecimal() and len(given) < 10 else int(SECONDS)


def run_cached(what: tuple, cypher: str, work: Callable[[float], cache.Value]) -> cache.Value:
    """Return the cached result of `work(seconds)`, which runs `cypher`. `what` tells the uses of one query apart."""
    stamp, seconds = cache.graph_stamp(), time_limit()
    unfinished = st.session_state.setdefault("unfinished", {})  # the error message for each query that didn't finish
    if problem := unfinished.get((cypher, seconds, stamp)):
        raise SceneprobeError(problem)
    try:
        with running("Running the query", cypher):
            return cache.cached((what, cypher, stamp), lambda: work(seconds))
    except SceneprobeError as error:
        if isinstance(error.__context__, TimeoutError):
            unfinished[cypher, seconds, stamp] = str(error)
        raise


@contextmanager
def running(label: str, cypher: str) -> Iterator[None]:
    """Show a spinner, and cancel the query on the database if the user presses Stop or leaves the page."""
    st.session_state["running"] = cypher, time_limit(), cache.graph_stamp()
    try:
        # Streamlit stops a script by raising an exception the next time that it uses `session_state`. So reading that
        # is the check.
        with st.spinner(label), interrupted_by(lambda: st.session_state.get("running")):
            yield
    finally:
        # In a stopped script this raises too. So "running" stays set, which is how `was_stopped` knows.
        st.session_state.pop("running", None)


def begin() -> None:
    """Clear the session's "running" entry, at the start of each run of the script.

    If the entry is still there, its query was interrupted by a click on something else, and may run again.
    """
    st.session_state.pop("running", None)


def was_stopped() -> bool:
    """Whether Stop ended the last run of the script during a query. If so, that query is recorded as unfinished.

    It is called on a timer, between runs of the script.
    """
    if query := st.session_state.pop("running", None):
        st.session_state.setdefault("unfinished", {})[query] = STOPPED
    return bool(query)


def allow_again() -> None:
    """Forget the unfinished queries, when the user presses Run."""
    st.session_state.pop("unfinished", None)
