"""Margins must belong to today's weights and to the pictures that the labels were made for."""

import json
from collections import Counter

import pytest
from PIL import Image

import sceneprobe
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.run import Run
from sceneprobe.models import score
from tests.models.conftest import looks_red, margins, verdicts

WEIGHTED = """
import json, pathlib
state = json.loads(pathlib.Path(__file__).with_name("state.json").read_text())

def judge(image, statements):
    state["calls"] -= 1
    assert state["calls"] >= 0
    return [state["weight"] * len(statement) for statement in statements]
"""


@pytest.mark.parametrize(("weight", "calls"), [(1, 1 + 3), (2, 2 + 6)])
def test_a_function_resumes_only_if_it_repeats_its_margins(make_exam, workspace, tmp_path, weight, calls):
    make_exam()
    (tmp_path / "own.py").write_text(WEIGHTED)
    (tmp_path / "state.json").write_text(json.dumps({"weight": 1, "calls": 3}))
    with pytest.raises(SceneprobeError, match="AssertionError"):
        score("exam", f"{tmp_path}/own.py:judge", workspace=workspace)
    (tmp_path / "state.json").write_text(json.dumps({"weight": weight, "calls": calls}))
    (run,) = score("exam", f"{tmp_path}/own.py:judge", workspace=workspace)
    assert set(margins(run).values()) == {15 * weight, 16 * weight}


@pytest.mark.parametrize("form", [lambda margin: 1 / (1 + 2**-margin), lambda margin: int(margin > 0)])
def test_a_functions_probabilities_and_labels_are_read_as_such(make_exam, workspace, form):
    make_exam()
    (run,) = score("exam", lambda image, texts: list(map(form, looks_red(image, texts))), workspace=workspace)
    assert verdicts(run) == [True] * 24


def paint_cups(folder, shade=250):
    (folder / "images").mkdir(parents=True, exist_ok=True)
    lines = ["image,subject,predicate,object"]
    for number in range(12):
        Image.new("RGB", (99, 99), (0, number, shade) if number % 2 else (shade, number, 0)).save(
            folder / f"images/{number}.png"
        )
        lines.append(f"{number}.png,cup,is,{'blue' if number % 2 else 'red'}")
    (folder / "labels.csv").write_text("\n".join(lines))


def test_a_picture_that_changed_after_the_import_is_not_scored(workspace, tmp_path):
    paint_cups(tmp_path / "cups")
    sceneprobe.import_scenes(tmp_path / "cups", exhaustive=True, workspace=workspace)
    Image.new("RGB", (99, 99), "blue").save(tmp_path / "cups/images/0.png")
    exam = sceneprobe.build("exam", workspace=workspace)
    (run,) = score("exam", looks_red, workspace=workspace)
    rows = exam.frame()
    touched = rows["group"].isin(rows["group"][rows["image_path"].str.endswith("/0.png")])
    assert touched.any() and run.scores()["outcome"].to_pylist() == ["unreadable" if t else "scored" for t in touched]
    paint_cups(tmp_path / "cups", 200)
    with pytest.raises(SceneprobeError, match="changed since its labels were imported"):
        score("exam", looks_red, workspace=workspace)


def test_a_runs_margins_do_not_outlive_their_pixels_in_a_rebuilt_exam(workspace, tmp_path):
    from sceneprobe.exams.exam import write_exam

    paint_cups(tmp_path)
    rows = [{"image_path": f"images/{n}.png", "text": f"It is {color}.", "label": (color == "red") == (n % 2 == 0)}
            for n in range(4) for color in ("red", "blue")]  # fmt: skip
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    sceneprobe.build_from("exam", tmp_path / "rows.jsonl", workspace=workspace)
    score("exam", looks_red, workspace=workspace)
    Image.new("RGB", (99, 99), "maroon").save(tmp_path / "images/0.png")
    other = sceneprobe.build_from("other", tmp_path / "rows.jsonl", workspace=workspace)
    rebuilt = write_exam("exam", [other.table()], other.manifest, workspace)
    assert Counter(Run("looks_red", rebuilt).scores()["outcome"].to_pylist()) == {"scored": 6, "untried": 2}
    figures = sceneprobe.report("exam", metrics="accuracy", workspace=workspace)
    assert set(figures["statements"]) == {6}
