import json

import numpy as np
import polars as pl
import pytest

from sceneprobe.analysis.api import limits, report
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run
from tests.running import run


def test_limits_are_taken_on_the_quartets_that_exams_share(workspace):
    plain = quartet_rows(100)
    cropped = plain.filter(pl.col("number") >= 60).sort("image")
    long = quartet_rows(100, hops=(2, 4)).filter((pl.col("hops") == 2) | (pl.col("number") < 20))
    for name, kind, rows, wrong in (
        ("plain", "capabilities", plain, plain["number"] >= 80),
        ("cropped", "clean", cropped, cropped["number"] >= 90),
        ("long", "complexity", long, long["number"] < 5),
    ):
        store_run(store_exam(rows, workspace, name, kind), rows, margins_of(rows, np.where(wrong, -99, 99)))
    found = limits(["plain", "cropped", "long"], workspace=workspace).set_index("limit")
    columns = ["hops", "quartets", "before", "after"]
    assert found.loc["upper", columns].tolist() == pytest.approx([1, 40, 0.5, 0.75])
    assert found.loc["lower", columns].tolist() == pytest.approx([4, 20, 1, 0.75])
    assert found.loc["context", columns].tolist() == pytest.approx([2, 100, 0.8, 0.95])
    upper = json.loads(run("report", "plain", "cropped", "--json"))["limits_by_category"]
    assert sum(row["quartets"] for row in upper) == 40
    assert sum(row["quartets"] * row["difference"] for row in upper) == pytest.approx(10)
    assert run("report", "plain", "cropped").count("\ntight crop ") == len(upper) == 3


def test_a_run_that_stopped_early_has_the_limits_of_the_same_model_scored_whole(workspace):
    rows = quartet_rows(20)
    plain, cropped = (store_exam(rows, workspace, kind, kind) for kind in ("capabilities", "clean"))
    for model in "ab":
        sample = {"within": 5, "pictures_hash": None}
        store_run(plain, rows, margins_of(rows, -99), f"{model}-within5", model=model, weights="old", **sample)
        store_run(cropped, rows, margins_of(rows, 99), model, weights="old" if model == "a" else "new")
    found = limits(["capabilities", "clean"], workspace=workspace)
    assert found[["run", "before", "after"]].to_numpy().tolist() == [["a", 0, pytest.approx(1)]]


def test_hop_counts_are_compared_on_the_quartets_that_have_them_all(workspace):
    rows = quartet_rows(100, hops=(1, 2, 10)).filter((pl.col("hops") < 10) | (pl.col("number") < 30))
    store_run(
        store_exam(rows, workspace, kind="complexity"), rows, margins_of(rows, np.where(rows["number"] < 30, 99, -99))
    )
    curve = report("exam", "hops", metrics="paired_accuracy", workspace=workspace).query("by == 'hops'")
    assert curve["slice"].tolist() == ["1", "2", "10"]
    assert (curve["statements"].tolist(), curve["value"].tolist()) == ([120] * 3, pytest.approx([1] * 3))


def test_each_categorys_hop_counts_are_compared_on_those_quartets_too(workspace):
    rows = quartet_rows(100, categories=["color", "spatial"], hops=(1, 3))
    rows = rows.filter((pl.col("hops") == 1) | (pl.col("number") < 30))
    wrong = (rows["number"] >= 30) | ((rows["category"] == "color") & (rows["hops"] == 3))
    store_run(store_exam(rows, workspace, kind="complexity"), rows, margins_of(rows, np.where(wrong, -99, 99)))
    found = report("exam", metrics="paired_accuracy", workspace=workspace).query("by == 'category and hops'")
    assert dict(zip(found["slice"], found["value"], strict=True)) == pytest.approx(
        {"color, 1": 1, "color, 3": 0, "spatial, 1": 1, "spatial, 3": 1}
    )
    assert found["statements"].sum() == 240
