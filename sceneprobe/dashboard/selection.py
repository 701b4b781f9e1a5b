"""Reads the Results and Failures pages' exam, runs, metric and filters from the URL, and draws their widgets."""

from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qs

import streamlit as st

from sceneprobe.analysis.display.html.charts import Colors, run_colors
from sceneprobe.analysis.figures.dimensions import DIMENSIONS
from sceneprobe.analysis.figures.graph_slices import narrowed_by_query
from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.figures.results import Results
from sceneprobe.dashboard import advice, queries
from sceneprobe.dashboard.ui import cache, url
from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace

FILTERS = ("slice", *DIMENSIONS)
# The URL parameters that are kept when going between the Results and Failures pages.
SHARED = ("exam", "metric", "seconds", *FILTERS, "runs")
# Filters that have no widget, and are only set by a link from a figure to its failures. `apart` names a kind of
# statement that is reported apart from the main figures. `quartets` keeps the quartets that exist at every number of
# hops.
FIGURE_FILTERS = ("apart", "quartets")


class Selection(NamedTuple):
    """The part of an exam's results that the user's filters leave."""

    results: Results  # after filtering
    whole: Results  # before filtering
    key: tuple  # identifies the exam's files and the filters, for caching

    @property
    def colors(self) -> Colors:
        return run_colors(cache.results_of(self.whole.exam.name))

    def cached(self, what: tuple, work: Callable[[], cache.Value]) -> cache.Value:
        """Like `cache.cached`, for a result that depends on this selection and on `what`."""
        return cache.cached((self.key, list(self.results.runs), self.results.yes_no_runs, what), work)


def to_failures(**values: Any) -> str:
    """A link from the Results page to the failures behind a figure. Its `back` holds the current parameters."""
    return url.link("failures", SHARED, **values, back=url.query())


def to_results() -> str:
    """A link from the Failures page to the Results page, as the user left it or else with the same filters."""
    if url.get("back"):
        return url.link("results", (), **parse_qs(url.get("back")))
    return url.link("results", SHARED)


def navigation_links(page: str) -> dict[str, str]:
    """The link to each page, as it was last seen. Between Results and Failures, the exam and the filters carry over."""
    links = {name: url.last_seen(name) for name in ("results", "failures", "graph", "discovery")}
    if page == "results":
        links["failures"] = to_failures(run=url.get("runs"))
    elif page == "failures":
        links["results"] = to_results()
    return links | {page: url.here(page)}


def choose_exam() -> Results | None:
    """Draw the box for choosing an exam, and return that exam's results, or None if there is no exam.

    If there is no exam, or it has no scores, the user is told what to run.
    """
    exams = cache.exams_by_use()
    if not exams:
        advice.on_no_exam()
        return None
    default = url.get("exam")
    if default not in exams:
        default = next((name for name in exams if cache.readable_results(name)), exams[0])
    with st.sidebar:
        resets = [*DIMENSIONS, *FIGURE_FILTERS, "run", "runs", "baseline", "candidate", "back", "filter"]
        name = url.choice("Exam", "exam", exams, resets=resets, default=default)
    # The default exam is written into the URL, so that a shared link still means this one after others have been built.
    if not url.get("exam"):
        st.query_params["exam"] = name
    with st.spinner("Reading the scores"):
        results = cache.results_of(name)
    if not results.runs:
        advice.on_no_run(results)
    # If one chosen run has only yes or no answers, every run is judged by its yes and no answers. That is done here for
    # both pages, so that the failures behind a figure agree with the figure.
    chosen_runs = [run for run in results.runs if run in st.query_params.get_all("runs")]
    return results.comparable_for(chosen_runs) if chosen_runs else results


def choose_metric(results: Results) -> str:
    return url.choice("Metric", "metric", list(METRICS), readable, default=results.headline)


def chosen_metric() -> str | None:
    """The metric that the user chose, or None. With None, classes and general skills each get their own default."""
    return url.get("metric") if url.get("metric") in METRICS else None


def readable(name: str) -> str:
    return name.replace("_", " ")


def given_filters(names: tuple[str, ...] = FILTERS) -> dict[str, str]:
    return url.given(names)


def filter_widgets(whole: Results) -> None:
    def label_choice(dimension: str) -> None:
        labels = dict.fromkeys([url.ALL, *whole.items.labels(dimension).names, url.get(dimension)])
        url.choice(readable(dimension).capitalize(), dimension, list(labels))

    label_choice("category")
    others = [name for name in DIMENSIONS if name != "category"]
    active = next((name for name in others if url.get(name)), url.ALL)
    options = [url.ALL, *others]
    if dimension := url.choice(
        "Also filter by", "filter", options, lambda name: readable(name) or "nothing", default=active, clears=others
    ):
        label_choice(dimension)


def narrow(whole: Results, given: dict[str, str]) -> Selection:
    """Apply the `given` filters, and the URL's Cypher slice if it has one. It is an error if no statement is left."""
    key: tuple = (cache.results_stamp(whole.exam.name), given)
    results = whole.having(**{name: label for name, label in given.items() if name != "slice"})
    if cypher := url.cypher("slice"):
        key += (cache.graph_stamp(),)
        inside = queries.run_cached(
            ("statements", cache.exam_stamp(whole.exam.name)),
            cypher,
            lambda seconds: narrowed_by_query([whole], cypher, Workspace(), seconds)[0].chosen,
        )
        results = results.filtered(inside)
    if not results.chosen.any():
        cause = "matches these filters. Remove one." if given else "is left: every label was rejected."
        raise SceneprobeError(f'No statement of "{whole.exam.name}" {cause}')
    return Selection(results, whole, key)
