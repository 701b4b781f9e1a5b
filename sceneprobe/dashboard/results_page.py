"""The Results page: an exam's report, with tabs for comparing runs, classes, weak spots, all metrics and the audit."""

from functools import partial

import polars as pl
import streamlit as st
from markupsafe import Markup

from sceneprobe.analysis.audit import quick_verdict
from sceneprobe.analysis.audit import tables as audit_tables
from sceneprobe.analysis.audit.findings import audit_of
from sceneprobe.analysis.display import tables
from sceneprobe.analysis.display.class_tables import NO_CLASSES, ClassTables, class_order
from sceneprobe.analysis.display.cost_table import cost_tables
from sceneprobe.analysis.display.html import charts, page
from sceneprobe.analysis.display.html.page import note, table
from sceneprobe.analysis.figures.dimensions import DIMENSIONS, NONE
from sceneprobe.analysis.figures.results import APART, OVERALL, Results
from sceneprobe.analysis.figures.tracks import is_hard
from sceneprobe.analysis.findings.breaking_points import Ladders
from sceneprobe.analysis.findings.classes import answering_metric, classes_in
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.findings.limits import (
    has_hop_counts,
    hop_curve,
    hop_curves_by_category,
    limits,
    limits_by_category,
)
from sceneprobe.analysis.findings.notes import absent_categories, answers_note, notes_on
from sceneprobe.analysis.findings.report import Comparison
from sceneprobe.analysis.findings.splits import SplitFigures, has_edits, split_figures
from sceneprobe.analysis.findings.standings import Standings, standings_of
from sceneprobe.analysis.findings.summary.paragraphs import summary_of
from sceneprobe.analysis.findings.trend import trend_of
from sceneprobe.analysis.weakness import weak_spots_in
from sceneprobe.analysis.weakness.always_denied import ALWAYS_DENIED
from sceneprobe.dashboard import advice, selection
from sceneprobe.dashboard.selection import Selection, readable, to_failures
from sceneprobe.dashboard.ui import cache, panel, url

TABS = ("overview", "compare", "classes", "weak spots", "all metrics", "audit")
# With more runs than this, a heat map needs the page's whole width on a laptop, and the radar chart goes below it.
MOST_RUNS_BESIDE_A_CHART = 2


def show() -> None:
    whole = selection.choose_exam()
    if whole is None:
        return
    # These are tabs rather than sections of one page, since each goes through every score, which is slow for a large
    # exam.
    tab = url.tab("results", TABS, kept=list(st.query_params)) if whole.runs else "audit"
    if tab == "audit":
        _audit(whole)
        return
    with st.sidebar:
        whole = whole.of(url.choices("Runs", "runs", list(whole.runs)))
        if tab in ("overview", "compare"):
            selection.choose_metric(whole)
        by = url.choice("Split by", "by", list(DIMENSIONS), readable) if tab == "overview" else ""
        selection.filter_widgets(whole)
        verdict = cache.cached(("verdict", cache.exam_stamp(whole.exam.name)), lambda: quick_verdict(whole.exam))
        panel.message(verdict, links={"See the audit": url.here("results", tab="audit")})
    url.show_filters("results", selection.FILTERS)
    chosen = selection.narrow(whole, selection.given_filters())
    if tab == "overview":
        _overview(chosen, by)
    else:
        {"compare": _compare, "classes": _classes, "weak spots": _weak_spots, "all metrics": _all_metrics}[tab](chosen)


def _overview(chosen: Selection, by: str) -> None:
    results, (found, by_category) = chosen.results, _limits(chosen.whole)
    own, asked = found.clear() if selection.given_filters() else found, selection.chosen_metric()
    standings = _standings(chosen, asked)
    panel.show(page.opening(chosen.cached(("summary", asked, own.rows()), lambda: summary_of(standings, own))))
    if (ladders := chosen.cached(("ladders",), lambda: Ladders(results))).tracks:
        st.subheader("Breaking points", anchor=False)
        panel.show(*page.ladders_section(ladders, chosen.colors))
    if is_hard(results.items):
        panel.show(*map(table, cost_tables(standings[0])), *map(note, _notes(chosen)))
        return
    for each in standings:
        _ranking(chosen, each)
        if each.is_of_classes:
            _class_overview(chosen, each)
    panel.show(*map(table, cost_tables(standings[0])), *map(note, _notes(chosen)))
    _split(chosen, by, standings[-1])
    if by != "edit" and has_edits(results):
        _split(chosen, "edit", standings[-1])
    if len((apart := _split_figures(chosen, APART)).figures):
        st.subheader("Reported apart, and in no figure above", anchor=False)
        panel.show(charts.heat_map(apart, standings[-1].runs, to_failures))
    metric = standings[0].metric
    if len(trend := chosen.cached(("trend", metric), lambda: trend_of(results, metrics=[metric]))):
        st.subheader("Over training steps", anchor=False)
        panel.show(page.trend_curves(trend))
    _complexity(chosen, asked or results.statement_metric)
    st.subheader("Shots", anchor=False)
    overall = chosen.cached(("overall", metric), lambda: results.table(OVERALL, [metric]))
    if curve := page.shots_curve(overall, results, chosen.colors):
        panel.show(curve)
    else:
        _without_shots(chosen, metric)
    st.subheader("Limits", anchor=False)
    if len(found):
        panel.show(
            *page.limits_section(found, by_category, chosen.colors), note("Of the whole exams, whatever the filters.")
        )
    if "lower" not in found["limit"]:
        advice.on_missing("the lower limit", ["complexity"], results)
    if "upper" not in found["limit"]:
        advice.on_missing("the upper limit", ["capabilities", "clean"], results)


def _standings(chosen: Selection, metric: str | None = None) -> list[Standings]:
    return chosen.cached(("standings", metric), lambda: standings_of(chosen.results, metric))


def _split_figures(chosen: Selection, by: str) -> SplitFigures:
    metric = selection.chosen_metric()
    return chosen.cached(("split", by, metric), lambda: split_figures(chosen.results, by, metric))


def _notes(chosen: Selection) -> list[str]:
    return chosen.cached(("notes",), lambda: notes_on(chosen.results))


def _ranking(chosen: Selection, standings: Standings) -> None:
    st.subheader(page.ranking_title(standings), anchor=False)
    chart = charts.ranking(standings.board, chosen.colors, to_failures) if standings.board["rank"].count() else None
    panel.show(chart, note(tables.ranking_note(standings)))


def _class_overview(chosen: Selection, standings: Standings) -> None:
    by_class = SplitFigures("class", standings.metric, standings.split, ["Click a cell for its failures."])
    found = ClassTables(standings, standings.classes, link=partial(_to_errors, chosen.results))
    errors = [table(each) for each in (found.errors(), found.confusions()) if each.rows]
    panel.show(charts.heat_map(by_class, standings.runs, to_failures), *errors)


def _to_errors(results: Results, text: str, run: str, name: str) -> Markup:
    """A link to the Failures page for one run and one class."""
    return panel.anchor(text, to_failures(run=run, metric=answering_metric(results, run), **{"class": name}))


def _split(chosen: Selection, by: str, standings: Standings) -> None:
    """Draw the heat map of each run's score for each label of the dimension `by`, with a radar chart for categories."""
    results, split, link = chosen.results, _split_figures(chosen, by), to_failures
    st.subheader(page.split_title(split), anchor=False)
    notes = ["Click a cell for its failures."]
    if by == "hops" and has_hop_counts(results) and not url.get("hops"):
        link = partial(to_failures, quartets="at every hop count")
    if set(split.figures["slice"]) <= {NONE}:
        notes.append(f"These statements have no {readable(by)}.")
    if by != "category" and results.counted_in_overall().sum() > 1:
        notes.append(
            f"A cell counts each of its statements once. The leaderboard counts each {results.averaged_over} once, "
            "so on the same statements the two can rank runs differently."
        )
    if by == "category" and not selection.given_filters() and (absent := absent_categories(results.exam)):
        notes.append(f"No statements: {', '.join(absent)}. The audit says why.")
    left = [charts.heat_map(split, standings.runs, link), *map(note, notes)]
    radar = charts.radar(split.figures, chosen.colors) if by == "category" else None
    wide = len(results.runs) > MOST_RUNS_BESIDE_A_CHART
    panel.show(panel.render("beside", left=left, right=[radar] if radar else [], wide=wide))


def _complexity(chosen: Selection, metric: str) -> None:
    """Draw the score against the number of phrases in a statement.

    If this exam doesn't repeat its quartets at several lengths, a complexity exam with some of the same runs is used.
    """
    st.subheader("Complexity", anchor=False)
    results, key, source = chosen.results, chosen.key, None
    if not has_hop_counts(results):
        others = [other for other in _others(chosen.whole, "complexity") if has_hop_counts(other)]
        if not others:
            advice.on_missing("the curve over the number of phrases in a statement", ["complexity"], results)
            return
        results, key = others[0], cache.results_stamp(others[0].exam.name)
        opened = url.link("results", ["metric"], exam=results.exam.name)
        source = panel.links({"Open it": opened}, f'The whole exam "{results.exam.name}", whatever the filters.')
    (figures, shared), by_category = cache.cached(
        ("hops", key, list(results.runs), results.yes_no_runs, metric),
        lambda: (hop_curve(results, [metric]), hop_curves_by_category(results, [metric])),
    )
    if figures.is_empty():
        panel.message(f"No run has a figure for {readable(metric)} here.")
        return
    left = [charts.curve(figures, chosen.colors, "run", "slice", page.HOPS), note(shared)]
    several = by_category["slice"].n_unique() > 1
    right = [charts.curves_by_slice(by_category, chosen.colors, "run", "hops", "hops")] if several else []
    panel.show(source, panel.render("beside", left=left, right=right, wide=False))


def _without_shots(chosen: Selection, metric: str) -> None:
    every = cache.results_of(chosen.whole.exam.name).runs
    if shot := [name for name, run in every.items() if run.manifest["shots"] and not run.manifest["blind"]]:
        panel.message(f"The runs with shots ({', '.join(shot)}) are not chosen, or have no {readable(metric)} here.")
    else:
        advice.on_no_shots(chosen.results)


def _others(whole: Results, *kinds: str) -> list[Results]:
    """The workspace's readable exams of these kinds, each narrowed to the runs that it shares with `whole`."""
    listing = cache.listing().filter(pl.col("kind").is_in(kinds), pl.col("run").is_in(list(whole.runs)))
    opened = filter(None, map(cache.readable_results, listing["exam"].unique(maintain_order=True)))
    shared = ((other, [run for run in other.runs if run in whole.runs]) for other in opened)
    return [other.of(runs).comparable_for(runs) for other, runs in shared if runs]


def _limits(whole: Results) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The runs' lower and upper limits, overall and by category, from all exams that measure them.

    The lower limit is the change in score on the longest statements, and the upper limit that on the tightest crops.
    """
    exams = _others(whole, "complexity", "clean")
    exams += _others(whole, "capabilities") if exams else []
    key = ("limits", [(cache.results_stamp(results.exam.name), list(results.runs)) for results in exams])
    return cache.cached(key, lambda: (limits(exams), limits_by_category(exams)))


def _all_metrics(chosen: Selection) -> None:
    st.subheader("All metrics", anchor=False)
    boards = chosen.cached(
        ("all metrics",), lambda: [tables.leaderboard_table(each, True) for each in _standings(chosen)]
    )
    panel.show(*map(table, boards), *map(note, _notes(chosen)))


def _classes(chosen: Selection) -> None:
    st.subheader("Classes", anchor=False)
    results = chosen.results
    found = chosen.cached(("classes",), lambda: classes_in(results))
    if not (names := class_order(found)):
        panel.message(NO_CLASSES)
        return
    part, page_links = url.paged("results", len(names), tables.MOST_SLICES)
    shown = ClassTables(_standings(chosen)[0], found, names[part], partial(_to_errors, results)).every()
    count = f"{len(names):,} {'class' if len(names) == 1 else 'classes'}, the surest errors first."
    panel.show(panel.links(page_links, count), *map(note, answers_note(results)), *map(table, shown))


def _weak_spots(chosen: Selection) -> None:
    st.subheader("Weak spots", anchor=False)
    panel.show(page.weak_spots(chosen.cached(("weak spots",), lambda: weak_spots_in(chosen.results)), _to_weak_spot))


def _to_weak_spot(spot: dict) -> str:
    """A link to the failures behind a weak spot.

    A class that the run always denies was found by its yes and no answers, so that link chooses plain accuracy as the
    metric.
    """
    metric = "accuracy" if spot["slice"].endswith(ALWAYS_DENIED) else None
    return to_failures(run=spot["run"], **spot["conditions"], metric=metric)


def _compare(chosen: Selection) -> None:
    st.subheader("Compare two runs", anchor=False)
    runs, metric = _standings(chosen)[0].runs, selection.chosen_metric()
    if len(runs) < 2:
        panel.message("A comparison takes two runs. Score another model, or choose more under Runs.")
        return
    left, right = st.columns(2)
    with left:
        baseline = url.choice("Baseline", "baseline", runs, default=runs[1], resets=["candidate"])
    with right:
        candidate = url.choice("Candidate", "candidate", [run for run in runs if run != baseline])
    two = chosen.results.of([baseline, candidate]).comparable_for([baseline, candidate])
    key = (baseline, candidate)
    changes = chosen.cached(("compare", key, metric), lambda: compare_runs(two, baseline, candidate, metric))
    shown = tables.comparison_table(Comparison(two, baseline, candidate, changes))
    panel.show(table(shown), *map(note, answers_note(two)))
    st.subheader("Where the candidate is weaker", anchor=False)
    panel.show(page.weak_spots(chosen.cached(("weak spots", key), lambda: weak_spots_in(two, baseline)), _to_weak_spot))


def _audit(whole: Results) -> None:
    st.subheader("Audit", anchor=False)
    audit = cache.cached(("audit", cache.exam_stamp(whole.exam.name)), lambda: audit_of(whole.exam))
    blind, make_up, *more = map(table, audit_tables.audit_tables(audit))
    scope = " The audit is of the whole exam, whatever the filters on the other tabs." * bool(selection.given_filters())
    panel.message(audit_tables.verdict(audit) + scope)
    panel.show(panel.render("beside", left=[blind], right=more, wide=False), make_up)
    check = {"Check a sample": url.link("discovery", tab="check", exam=whole.exam.name)}
    panel.show(table(tables.label_error_table(whole.exam)), panel.links(check))
