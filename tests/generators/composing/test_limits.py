"""Whether a complexity exam can show that a model stops reading."""

import pyarrow as pa
import pytest

from sceneprobe import limits
from sceneprobe.exams.runs.run import SCHEMA, write_run
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.scenes.rendering import render


@pytest.mark.slow
def test_a_model_that_reads_two_phrases_falls_with_the_hops_and_one_that_reads_all_does_not(workspace, tmp_path):
    import_scenes([render(tmp_path / "scenes", 120, pixels=False)], workspace=workspace)
    exam = build("hops", kind="complexity", size=1600, workspace=workspace)
    rows = exam.table().to_pylist()
    for name, reads in (("two", 2), ("all", 8)):
        margins = [1.0 if row["label"] or (row["focus_at"] or 0) >= reads else -1.0 for row in rows]
        scores = {"id": [row["id"] for row in rows], "margin": margins, "outcome": ["scored"] * len(rows)}
        manifest = {"model": name, "family": "function", "shots": 0, "blind": False, "decides": True}
        write_run(name, exam, pa.table(scores, SCHEMA), manifest)
    found = limits("hops", workspace=workspace).query("hops == 5 and by == 'overall'").set_index("run")
    assert found.loc["two", "high"] < 0
    assert found.loc["all", "low"] <= found.loc["all", "difference"] == 0 <= found.loc["all", "high"]
