import json
import re

import numpy as np
import pytest

from sceneprobe.analysis.api import compare, list_runs, summary, trend
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.trend import series_in
from sceneprobe.errors import SceneprobeError
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run
from tests.running import run


@pytest.fixture
def nights(workspace):
    """Ten nights, from 94% to 81% right, each with luck of its own. The first two are still learning."""
    rows = quartet_rows(200, 200)
    exam = store_exam(rows, workspace)
    for night, skill in enumerate([0.2, 0.7, *np.linspace(1.1, 0.62, 10)]):
        store_run(exam, rows, margins_of(rows, skill, 20 + night), f"night-{night * 50}", step=night * 50)
    store_run(exam, rows, margins_of(rows, 99), "reference")


def test_a_slow_drift_passes_from_night_to_night_but_not_against_the_best_earlier_run(nights, workspace, cli):
    nightly = [
        compare("exam", f"night-{step}", f"night-{step + 50}", workspace=workspace) for step in range(100, 550, 50)
    ]
    assert sum("worse" in set(changes["verdict"]) for changes in nightly) <= 2
    gated = cli("compare", "exam", "night-550", "--best", "--json", fails=True)
    assert (gated.returncode, json.loads(gated.stdout)["baseline"] in ("night-100", "night-150", "night-200")) == (
        3,
        True,
    )
    assert compare("exam", None, "night-100", workspace=workspace).attrs["baseline"] == "night-50"
    for candidate, cause in (("night-0", "before 0"), ("reference", "has no step"), ("noon", "No run")):
        with pytest.raises(SceneprobeError, match=cause):
            compare("exam", None, candidate, workspace=workspace)


def test_the_luckiest_of_many_equal_runs_seldom_fails_the_next(workspace):
    rows = quartet_rows(100, 100, ["color"])
    exam = store_exam(rows, workspace)
    for step in range(40):
        store_run(exam, rows, margins_of(rows, 0.6, step), f"run{step}", step=step)
    verdicts = [compare("exam", None, f"run{step}", workspace=workspace)["verdict"][0] for step in range(30, 40)]
    assert "worse" not in verdicts


def test_the_trend_has_each_category_at_each_step_in_order(nights, workspace):
    found = trend("exam", workspace=workspace)
    assert set(zip(found["slice"], found["step"], strict=True)) == {
        (name, step) for name in ("overall", "color", "presence", "spatial") for step in range(0, 600, 50)
    }
    printed = run("report", "exam", "--trend")
    assert re.search(r"It was clearly better at step .*\nslice +step 0 +step 50 +step 100 ", printed, re.DOTALL)
    assert list_runs(workspace=workspace)["run"].tolist()[:4] == ["reference", "night-0", "night-50", "night-100"]
    changes = next(text for text in summary("exam", workspace=workspace)["exam"] if text.startswith("From step 0"))
    assert "got clearly better overall" in changes
    assert "It was clearly better at step" in changes


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ({"tuesday": 2, "monday": 1, "other": None}, [["monday", "tuesday"]]),
        ({"base": 0, "a-5": 5, "a-10": 10, "b-5": 5, "b-7": 7}, [["base", "a-5", "a-10"], ["base", "b-5", "b-7"]]),
        ({"base": 0, "v2-2": 2, "v2-9": 9, "final": 12}, [["base", "v2-2", "v2-9", "final"]]),
        ({"base": 0, "a-5": 5, "b-5": 5}, [["base", "a-5"], ["base", "b-5"]]),
        ({"a-5": 5, "b-5": 5}, []),
        ({"alone": 3}, []),
    ],
)
def test_runs_that_record_no_training_are_grouped_by_their_models(workspace, steps, expected):
    rows = quartet_rows(3)
    exam = store_exam(rows, workspace)
    for name, step in steps.items():
        store_run(exam, rows, margins_of(rows), name, step=step)
    store_run(exam, rows, margins_of(rows), "a-20", step=20, shots=2)
    assert sorted(series_in(Results(exam)).values()) == expected
