import pytest

from sceneprobe import Workspace, report
from sceneprobe.cli import demo
from sceneprobe.cli.main import sceneprobe


@pytest.mark.model
def test_the_demo_reports_on_three_exams_after_each_model_in_a_workspace_of_its_own(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SCENEPROBE_GRAPH", "bolt://127.0.0.1:1")
    for name, size in zip(demo.EXAMS, (16, 8, 4), strict=True):
        monkeypatch.setitem(demo.EXAMS, name, demo.EXAMS[name] | {"size": size, "categories": "color"})
    sceneprobe(["demo"], standalone_mode=False)
    first, second = capsys.readouterr().out.split("Scoring HuggingFaceTB")
    assert "repaired" not in first and "What to try next" in second
    assert all(words in part for words in ("in short", "lower limit", "upper limit") for part in (first, second))
    assert [path.name for path in tmp_path.iterdir()] == ["sceneprobe-demo"]
    assert "SmolVLM" in (tmp_path / "sceneprobe-demo/report.html").read_text()
    figures = report(
        "demo", by="category", metrics="paired_accuracy", workspace=Workspace("sceneprobe-demo", "embedded")
    )
    color = figures[figures["slice"] == "color"]
    assert len(color) == 2
    assert (color["value"] > 0.7).all()
