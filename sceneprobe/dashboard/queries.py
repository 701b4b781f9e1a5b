"""Users' Cypher on any page: it has one time limit, and a query that failed is not run again unasked."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import streamlit as st

from sceneprobe.dashboard.frame import address, cache
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.interruption import interrupted_by
from sceneprobe.graphdb.queries import SECONDS

MOST_SECONDS = 600


def time_limit() -> int:
    given = address.get("seconds")
    return min(max(int(given), 1), MOST_SECONDS) if given.isdecimal() and len(given) < 10 else int(SECONDS)


def limited(what: tuple, cypher: str, work: Callable[[float], cache.Kept]) -> cache.Kept:
    """The result of `work`, which runs `cypher` within the seconds that it is given."""
    stamp, seconds = cache.graph_stamp(), time_limit()
    too_slow = st.session_state.setdefault("too slow", {})
    if problem := too_slow.get((cypher, seconds, stamp)):
        raise SceneprobeError(problem)
    try:
        with st.spinner("Running the query"), stoppable():
            return cache.kept((what, cypher, stamp), lambda: work(seconds))
    except SceneprobeError as error:
        if isinstance(error.__context__, TimeoutError):
            too_slow[cypher, seconds, stamp] = str(error)
        raise


def stoppable() -> AbstractContextManager[None]:
    """Ends a user's query when they press Stop or go elsewhere, which Streamlit raises at any use of its state."""
    return interrupted_by(lambda: st.session_state.get("too slow"))


def allow_again() -> None:
    st.session_state.pop("too slow", None)
