"""The Failures page: the quartets that a run got wrong, all quartets, or those whose labels are likely to be wrong."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import streamlit as st

from sceneprobe.analysis.display.html import fragment
from sceneprobe.analysis.display.html.quartets import quartet
from sceneprobe.analysis.figures.intervals import factorized
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.failures import (
    FEWEST_JUDGES,
    GOOD,
    doubted_rows,
    failed_groups,
    groups_shown,
    judging_metric,
    judging_runs,
    rightness,
)
from sceneprobe.analysis.findings.limits import at_every_hop_count
from sceneprobe.dashboard import selection
from sceneprobe.dashboard.selection import FIGURE_FILTERS, FILTERS, Selection, readable
from sceneprobe.dashboard.ui import actions, panel, url

PAGE = 8  # quartets on one page
LISTS = {"failures": "failures", "all": "all quartets", "suspects": "likely wrong labels"}


class QuartetList(NamedTuple):
    groups: np.ndarray  # the quartets, in the order in which to show them
    explanation: str  # completes the heading "12 quartets ..."
    marked: frozenset[str] = frozenset()  # the ids of the rows to highlight


def show() -> None:
    whole = selection.choose_exam()
    if whole is None or not whole.runs:
        return
    with st.sidebar:
        which = url.choice("Show", "show", list(LISTS), LISTS.__getitem__)
        run, metric = next(iter(whole.runs)), whole.headline
        if which != "suspects":
            run = url.choice("Run", "run", list(whole.runs))
            metric = selection.choose_metric(whole)
        selection.filter_widgets(whole)
    url.show_filters("failures", (*FILTERS, *FIGURE_FILTERS))
    given, of_figure = selection.given_filters(), selection.given_filters(FIGURE_FILTERS)
    # The filter on hops is applied last here. Finding the quartets that exist at every number of hops needs the rows of
    # all hops.
    later = {"hops": given.pop("hops")} if "quartets" in of_figure and "hops" in given else {}
    chosen = selection.narrow(whole, given)
    listed = chosen.cached(
        (which, run, metric, of_figure, later),
        lambda: _listed(chosen, _behind_the_figure(chosen.results, run, of_figure).having(**later), which, run, metric),
    )
    part, page_links = url.paged("failures", len(listed.groups), PAGE)
    count = f"{len(listed.groups):,} {'quartet' if len(listed.groups) == 1 else 'quartets'} {listed.explanation}"
    runs = list(whole.runs) if which == "suspects" else [run]

    def reject(row: str) -> str:
        return actions.link("reject-label", exam=whole.exam.name, row=row)

    to_image = None if not whole.exam.is_from_graph else lambda key: url.link("graph", image=key)
    shown = groups_shown(chosen.results.of(runs), listed.groups[part], metric)
    cards = [quartet(rows, runs, reject, to_image, listed.marked) for rows in shown]
    back = {"Back to the results": selection.to_results()}
    if not cards and which != "all":
        back["Show all quartets"] = url.here("failures", show="all")
    key = fragment("quartet_key") if cards else None
    panel.show(
        panel.links(page_links | back, count), key, panel.render("quartets", cards=cards), panel.links(page_links)
    )


def _behind_the_figure(results: Results, run: str, of_figure: dict[str, str]) -> Results:
    """Narrow the results to the rows that the clicked figure was computed from. See `selection.FIGURE_FILTERS`."""
    if "quartets" in of_figure:
        results = at_every_hop_count(results)[0]
    if "apart" in of_figure:
        return results.where(results.kinds_apart(run).rows_of(of_figure["apart"])).with_apart()
    return results


def _judges_in_words(whole: Results) -> str:
    """Say which runs are good enough to dispute a label in each category, and which categories have too few."""
    judging = judging_runs(whole)
    panels: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)  # the categories that the same runs judge
    for category in whole.items.labels("category").names:
        runs = tuple(run for run, categories in judging.items() if category in categories)
        models = {whole.runs[run].manifest["model"] for run in runs}
        panels[runs if len(models) >= FEWEST_JUDGES else ()].append(category)
    unjudged = panels.pop((), [])
    said = [f"Judged by {', '.join(runs)}: {', '.join(categories)}." for runs, categories in panels.items()]
    lack = f"Not judged, for lack of two models that are surely above {GOOD:.0%}: {', '.join(unjudged)}."
    return " ".join(said + [lack] * bool(unjudged))


def _listed(chosen: Selection, results: Results, which: str, run: str, metric: str) -> QuartetList:
    """The quartets to show. `which` is a key of `LISTS`."""
    if which == "suspects":
        # Which models are good is judged on the whole exam, not on what the filters leave.
        rows = doubted_rows(chosen.whole)[0]
        rows = rows[results.chosen[rows]]
        explanation = f"with a label that every good model disputes. {_judges_in_words(chosen.whole)}"
        return QuartetList(
            factorized(results.items.group[rows])[1], explanation, frozenset(results.items.ids.gather(rows))
        )
    if which == "all":
        groups = failed_groups(results.with_apart(), run, metric, everything=True)
        return QuartetList(groups, f"in view, from the worst for {run} to the best.")
    if not url.get("apart"):
        results = results.where(~results.runs[run].own)  # without the labels that the run's own model proposed
    right, judged_by = rightness(results, run, metric)[results.rows()], judging_metric(results, metric)
    wrong = f"{np.count_nonzero(right < 1):,} of {np.count_nonzero(~np.isnan(right)):,} statements"
    if np.isnan(right).all():
        explanation = f"to show: {run} has no {readable(judged_by)} on these statements. Choose another metric."
    elif judged_by == "neither":
        explanation = f"where {run} replied with neither yes nor no: {wrong}."
    else:
        how = (
            "are in a pair that it ranked wrongly or tied" if judged_by == "paired_accuracy" else "are answered wrongly"
        )
        explanation = (
            f"with a mistake by {run}, by {readable(judged_by)}: {wrong} {how}. The surest come first, in red."
        )
    return QuartetList(failed_groups(results, run, metric), explanation)
