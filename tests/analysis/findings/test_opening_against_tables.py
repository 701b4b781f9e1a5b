"""Whatever runs an exam has, each sentence of the opening is checked against the figures that the tables show."""

import re
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sceneprobe.analysis.api import summary
from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.findings.report import Report
from sceneprobe.workspace import Workspace
from testbed.simulated import class_rows, margins_of, quartet_rows, store_exam, store_run
from tests.running import run

GENERAL = quartet_rows(120, 120, ["color", "counting", "spatial"])
WITH_CLASSES = pl.concat([class_rows(("shark", "stingray"), 40), GENERAL], how="diagonal_relaxed")
SLICES = ("color", "counting", "spatial", "shark", "stingray")
NAME, SHARE = r"run\d", r"(\d+)%"

runs = st.fixed_dictionaries(
    {
        "skills": st.tuples(*[st.sampled_from([-0.5, 0, 0.5, 1.2, 4])] * len(SLICES)),
        "kind": st.sampled_from(["margins", "margins", "words", "dual", "partly scored"]),
        "is_checkpoint": st.booleans(),
    }
)


def simulated(skill, kind="margins", is_checkpoint=False):
    return {"skills": skill if isinstance(skill, tuple) else (skill,) * 5, "kind": kind, "is_checkpoint": is_checkpoint}


def stored(workspace, rows, described):
    exam, slices = store_exam(rows, workspace), rows.select(pl.coalesce("^class_name$", "category")).to_series()
    for number, each in enumerate(described):
        skill = slices.replace_strict(SLICES, list(map(float, each["skills"]))).to_numpy()
        margins = margins_of(rows, skill)
        margins = np.sign(margins) if each["kind"] == "words" else margins
        scored = ~slices.is_in(["counting", "shark"]).to_numpy() | (each["kind"] != "partly scored")
        step = {"step": number + 1, "training": "t"} if each["is_checkpoint"] else {}
        store_run(exam, rows.filter(scored), margins[scored], f"run{number}", decides=each["kind"] != "dual", **step)
    return exam


def rounds_to(value, printed):
    return abs(100 * value - int(printed)) <= 0.5 + 1e-3


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(runs, min_size=1, max_size=4), st.sampled_from([None, *METRICS]), st.booleans(), st.booleans())
@example([simulated(1.2)] * 3, None, False, False)
@example([simulated((1.2, 4, 4, 0, 0)), simulated((4, 0, 0, 0, 0))], None, False, False)
@example([simulated(0.5, is_checkpoint=True), simulated(4, "partly scored", True)], None, False, False)
@example([simulated(0, is_checkpoint=True), simulated(1.2, is_checkpoint=True)], "auc", True, True)
@pytest.mark.slow
def test_no_sentence_contradicts_the_figures(described, metric, has_classes, is_filtered):
    with TemporaryDirectory() as folder:
        results = Results(stored(Workspace(folder), WITH_CLASSES if has_classes else GENERAL, described))
        results = results.having(size="large") if is_filtered else results
        report = Report([results], metrics=[metric] if metric else [])
        opening = "\n".join(report.summary["exam"])
        parts = re.split(r"\n(?=General skills)", opening)
        assert len(parts) == len(report.standings["exam"])
        assert ("chosen statements" in parts[0]) == is_filtered
        assert not (is_filtered and "overall" in opening)
        for text, standings in zip(parts, report.standings["exam"], strict=True):
            assert standings.metric == (metric or ("auc" if standings.is_of_classes else "paired_accuracy"))
            check_ranking(text, standings)
            check_slices(text, standings)


def check_ranking(text, standings):
    value = dict(standings.board.filter(pl.col("rank").is_not_null()).select("run", "value").rows())
    for name, printed in [
        *re.findall(rf"({NAME}),? (?:prefers|picks|is right)[a-z ]* {SHARE} of the time", text),
        *re.findall(rf"({NAME}) \({SHARE}\)", text),
        *re.findall(rf"({NAME}) {SHARE}", text),
    ]:
        assert rounds_to(value[name], printed)
    assert set(re.findall(rf"({NAME}) is not ranked", text)) <= set(standings.runs) - set(value)
    if value and standings.metric not in ("yes_rate", "neither"):
        first, *others = value
        changes = [compare_runs(standings.results, other, first, standings.metric, gate=False) for other in others]
        is_clear = bool(others) and all(change["low"][0] > 0 for change in changes)
        assert re.findall(rf"the best run, ({NAME})", text) == [first] * is_clear
        assert not is_clear or all(value[first] > value[other] for other in others)
    for before, after, verdict in re.findall(
        rf"From step \d \(({NAME})\) to step \d \(({NAME})\), the model (.*?)[.;]", text
    ):
        change = value[after] - value[before]  # Both must have an overall figure.
        assert not ("better" in verdict and change <= 0) and not ("worse" in verdict and change >= 0)


def check_slices(text, standings):
    figure = {(row["run"], row["slice"]): row for row in standings.split.to_dicts()}
    for name, listed in re.findall(rf"({NAME}) passes 95% on ([a-z, ]+)", text):
        assert all(figure[name, each]["value"] > 0.95 for each in SLICES if each in listed)
    claims = {
        "does well on": lambda row: row["value"] >= 0.8,
        "beats guessing": lambda row: row["low"] > row["chance"],
        "is no better than guessing": lambda row: row["low"] <= row["chance"],
        "is worse than guessing": lambda row: row["high"] < row["chance"],
    }
    for name, paragraph in re.findall(rf"^({NAME})[ ,](?!gives|and|prefers)(.*)", text, re.MULTILINE):
        if standings.is_of_classes:
            rates = dict(standings.classes.filter(run=name).select("class", "miss_rate").rows())
            named = dict(re.findall(rf"(\w+) \({SHARE} of the frames with it", paragraph))
            assert all(rounds_to(rates[each], printed) for each, printed in named.items())
            assert {each for each, rate in rates.items() if rate and rate >= 0.5} <= set(named)
            continue
        for sentence in paragraph.split(". It "):
            for each, printed in re.findall(rf"(\w+) \({SHARE}\)", sentence):
                assert rounds_to(figure[name, each]["value"], printed)
                assert all(holds(figure[name, each]) for words, holds in claims.items() if words in sentence)


def test_a_partly_scored_checkpoint_gets_no_verdict_and_hides_no_earlier_loss(workspace):
    skills = [(0, 4, 0, 0, 0), (4, 0.5, 4, 0, 0)]
    described = [*(simulated(each, is_checkpoint=True) for each in skills), simulated(4, "partly scored", True)]
    stored(workspace, GENERAL, described)
    expected = "to step 2 (run1), the model got clearly better overall; it is better on color and spatial, and worse on"
    for text in (" ".join(summary("exam", workspace=workspace)["exam"]), run("report", "exam", "--trend")):
        assert f"{expected} counting." in text
        assert "step 3 (run2), is only partly scored, so it has no verdict." in text


def test_the_chosen_metric_decides_the_opening_in_the_terminal_and_on_the_page(workspace, tmp_path):
    exam = store_exam(GENERAL, workspace)
    store_run(exam, GENERAL, margins_of(GENERAL, 4) + 99, "always-yes")
    store_run(exam, GENERAL, margins_of(GENERAL, 0.7), "modest")
    assert "the best run, always-yes," in run("report", "exam")
    printed = run("report", "exam", "--metric", "accuracy", "--html", tmp_path / "page.html")
    assert "the best run, modest, is right" in printed
    assert "the best run, modest, is right" in (tmp_path / "page.html").read_text()
