"""Users' Cypher on any page: it has one time limit, and a query that was cut short is not run again unasked."""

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
    given = url.get("seconds")
    return min(max(int(given), 1), MOST_SECONDS) if given.isdecimal() and len(given) < 10 else int(SECONDS)


def run_cached(what: tuple, cypher: str, work: Callable[[float], cache.Value]) -> cache.Value:
    """The result of `work`, which runs `cypher` within the seconds that it is given."""
    stamp, seconds = cache.graph_stamp(), time_limit()
    unfinished = st.session_state.setdefault("unfinished", {})  # why, by the query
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
    """Shows a spinner, and ends the query on the database if the user presses Stop or goes elsewhere."""
    st.session_state["running"] = cypher, time_limit(), cache.graph_stamp()
    try:
        # Streamlit stops a script by raising an exception when that next uses its state.
        with st.spinner(label), interrupted_by(lambda: st.session_state.get("running")):
            yield
    finally:
        st.session_state.pop("running", None)  # In a stopped script this raises too, and so leaves the mark.


def begin() -> None:
    """At the start of the script. A query that a click on something else interrupted may run again."""
    st.session_state.pop("running", None)


def was_stopped() -> bool:
    """Between runs of the script: whether Stop ended the last one in a query, which is then not run again unasked."""
    if query := st.session_state.pop("running", None):
        st.session_state.setdefault("unfinished", {})[query] = STOPPED
    return bool(query)


def allow_again() -> None:
    st.session_state.pop("unfinished", None)
