"""The exam and the part of it that the address names, for the Results and Failures pages."""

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
from sceneprobe.dashboard.frame import address, cache, panel
from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace

FILTERS = ("slice", *DIMENSIONS)
# What the Results and the Failures page both show.
SHARED = ("exam", "metric", "seconds", *FILTERS, "runs")
# What only a link to a figure's failures sets.
OF_A_FIGURE = ("apart", "quartets")


class Selection(NamedTuple):
    results: Results
    whole: Results
    key: tuple

    @property
    def colors(self) -> Colors:
        return run_colors(cache.results_of(self.whole.exam.name))

    def kept(self, what: tuple, work: Callable[[], cache.Kept]) -> cache.Kept:
        return cache.kept((self.key, list(self.results.runs), self.results.yes_no_runs, what), work)


def to_failures(**values: Any) -> str:
    """From the Results page to the failures behind one of its figures, with the way back."""
    return address.link("failures", SHARED, **values, back=address.query())


def to_results() -> str:
    """From the Failures page to the view that led there, or else to the results of the same statements."""
    if address.get("back"):
        return address.link("results", (), **parse_qs(address.get("back")))
    return address.link("results", SHARED)


def page_links(page: str) -> dict[str, str]:
    """Each page as it was last seen. Results and Failures keep to the same exam and filters."""
    links = {name: address.last_seen(name) for name in ("results", "failures", "graph", "discovery")}
    if page == "results":
        links["failures"] = to_failures(run=address.get("runs"))
    elif page == "failures":
        links["results"] = to_results()
    return links | {page: address.here(page)}


def choose_exam() -> Results | None:
    """Says what to do next where there are no scores, or no exam at all."""
    exams = cache.exams_by_use()
    if not exams:
        advice.on_no_exam()
        return None
    default = address.get("exam")
    if default not in exams:
        default = next((name for name in exams if cache.readable_results(name)), exams[0])
    with st.sidebar:
        resets = [*DIMENSIONS, *OF_A_FIGURE, "run", "runs", "baseline", "candidate", "back", "filter"]
        name = address.choice("Exam", "exam", exams, resets=resets, default=default)
    # So that a shared address still means this exam when others have been built.
    if not address.get("exam"):
        st.query_params["exam"] = name
    with st.spinner("Reading the scores"):
        results = cache.results_of(name)
    if not results.runs:
        advice.on_no_run(results)
    # On both pages, so that the failures behind a figure are judged by the same kind of answer as the figure.
    chosen_runs = [run for run in results.runs if run in st.query_params.get_all("runs")]
    return results.comparable_for(chosen_runs) if chosen_runs else results


def choose_metric(results: Results, metrics: list[str]) -> str:
    return address.choice("Metric", "metric", metrics, spoken, default=results.headline)


def chosen_metric() -> str | None:
    """None unless the user chose one, so that classes and general skills can each have their own."""
    return address.get("metric") if address.get("metric") in METRICS else None


def spoken(name: str) -> str:
    return name.replace("_", " ")


def given_filters(names: tuple[str, ...] = FILTERS) -> dict[str, str]:
    return {name: address.get(name) for name in names if address.get(name)}


def filter_widgets(whole: Results) -> None:
    def label_choice(dimension: str) -> None:
        labels = dict.fromkeys([address.ALL, *whole.items.labels(dimension).names, address.get(dimension)])
        address.choice(spoken(dimension).capitalize(), dimension, list(labels))

    label_choice("category")
    others = [name for name in DIMENSIONS if name != "category"]
    active = next((name for name in others if address.get(name)), address.ALL)
    options = [address.ALL, *others]
    if dimension := address.choice(
        "Also filter by", "filter", options, lambda name: spoken(name) or "nothing", default=active, clears=others
    ):
        label_choice(dimension)


def show_filters(page: str, names: tuple[str, ...] = FILTERS) -> None:
    if given := given_filters(names):
        removals = {
            f"{spoken(name)}: {value}": address.here(page, page=None, **{name: None}) for name, value in given.items()
        }
        panel.show(panel.filled("filters", filters=removals))


def narrow(whole: Results, given: dict[str, str]) -> Selection:
    key: tuple = (cache.results_stamp(whole.exam.name), given)
    results = whole.having(**{name: label for name, label in given.items() if name != "slice"})
    if cypher := address.cypher("slice"):
        key += (cache.graph_stamp(),)
        inside = queries.limited(
            ("statements", cache.exam_stamp(whole.exam.name)),
            cypher,
            lambda seconds: narrowed_by_query([whole], cypher, Workspace(), seconds)[0].chosen,
        )
        results = results.filtered(inside)
    if not results.chosen.any():
        cause = "matches these filters. Remove one." if given else "is left: every label was rejected."
        raise SceneprobeError(f'No statement of "{whole.exam.name}" {cause}')
    return Selection(results, whole, key)
