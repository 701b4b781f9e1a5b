import base64
import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image

from sceneprobe.analysis.exports import export, harnesses
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, record
from sceneprobe.models import import_answers
from sceneprobe.workspace import Workspace
from testbed.simulated import quartet_rows, store_exam, store_run

SCRIPTS = Path(__file__).resolve().parents[3] / "scripts"
RED, BLUE = [255, 0, 0], [0, 0, 255]
# For each of the exam's three quartets: the size of its images, and their top left pixel.
SEEN = [[[100, 100], RED]] * 4 + [[[100, 100], BLUE]] * 4 + [[[30, 20], BLUE]] * 4


def python_of(tool):
    return subprocess.run(
        [SCRIPTS / f"install-{tool}.sh"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


def run_in(tool, folder, *arguments):
    environment = os.environ | {"HF_HOME": str(folder / "hf"), "HF_HUB_OFFLINE": "1", "XDG_DATA_HOME": str(folder)}
    result = subprocess.run([python_of(tool), *arguments], cwd=folder, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def rows(workspace, tmp_path):
    """Three quartets on images that are red on the left and blue on the right: as they are, mirrored and cropped."""
    for number in range(6):
        Image.fromarray(np.array([[RED] * 50 + [BLUE] * 50] * 100, np.uint8)).save(tmp_path / f"{number}.png")
    views = [None] * 4 + [{"crop": None, "mirror": True}] * 4 + [{"crop": [60, 0, 30, 20], "mirror": False}] * 4
    shot = pl.int_range(12) // 2
    rows = quartet_rows(3).with_columns(
        view=pl.Series(views), image=pl.format("made/{}", shot), image_path=pl.format("{}.png", shot)
    )
    store_run(store_exam(rows, workspace, images=tmp_path), rows.head(8), np.arange(8) / 2)
    return rows


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_json_lines_hold_the_rows_with_each_runs_margin(rows, cli, tmp_path):
    cli("export", "exam", "out.jsonl")
    lines = lines_of(tmp_path / "out.jsonl")
    assert [line["scores"]["run"] for line in lines] == [0, 0.5, 1, 1.5, 2, 2.5, 3, 3.5, None, None, None, None]
    assert {name: lines[9][name] for name in ("group", "image_path", "view", "label", "witness", "phrases")} == {
        "group": "g2h1",
        "image_path": str(tmp_path / "4.png"),
        "view": {"crop": [60, 0, 30, 20], "mirror": False},
        "label": False,
        "witness": "exclusive value",
        "phrases": [[rows["concept"][9], "is", "b2"]],
    }


def test_the_same_exam_gives_the_same_bytes_under_any_name_and_workspace(tmp_path):
    for name in ("one", "other"):
        store_exam(quartet_rows(), Workspace(tmp_path / name), name, images=tmp_path)
        export(name, tmp_path / f"{name}.jsonl", workspace=Workspace(tmp_path / name))
    assert (tmp_path / "one.jsonl").read_bytes() == (tmp_path / "other.jsonl").read_bytes()
    assert lines_of(tmp_path / "one.jsonl")[0]["scores"] == {}


@pytest.mark.parametrize("to", ["jsonl", "parquet", "inspect"])
def test_a_rejected_label_is_left_out_with_its_quartet(rows, workspace, tmp_path, to):
    record(workspace, [Decision("reject", rows["claim"][5])])
    assert export("exam", tmp_path / "out", to, workspace=workspace).statements == 8


def test_an_unreadable_image_takes_its_quartet_out_and_is_named(rows, workspace, tmp_path):
    (tmp_path / "3.png").write_text("not an image")
    exported = export("exam", tmp_path / "out", "imagefolder", workspace=workspace)
    assert exported == (8, 4, (f"{tmp_path / '3.png'}: not an image.",))
    assert {line["group"] for line in lines_of(tmp_path / "out/test/metadata.jsonl")} == {"g0h1", "g2h1"}


def test_an_exam_without_pixels_goes_to_parquet_but_to_no_harness(workspace, tmp_path):
    store_exam(quartet_rows(3).drop("image_path"), workspace)
    export("exam", tmp_path / "exports/out.parquet", "parquet", workspace=workspace)
    assert pl.read_parquet(tmp_path / "exports/out.parquet")["image"].null_count() == 12
    with pytest.raises(SceneprobeError, match="no image file"):
        export("exam", tmp_path / "exports/task", "inspect", workspace=workspace)
    assert sorted(path.name for path in (tmp_path / "exports").iterdir()) == ["out.parquet", "out.parquet.md"]


def test_nothing_of_the_users_or_the_workspaces_is_overwritten(rows, workspace, tmp_path):
    for out, to in (
        (tmp_path, "imagefolder"),
        (workspace.folder / "exams/exam.parquet", "parquet"),
        (tmp_path, "jsonl"),
    ):
        with pytest.raises(SceneprobeError, match=str(out)):
            export("exam", out, to, workspace=workspace)


def test_the_data_card_gives_sources_seed_and_audit(rows, workspace, tmp_path):
    export("exam", tmp_path / "out", "imagefolder", workspace=workspace)
    card = (tmp_path / "out/README.md").read_text()
    assert all(part in card for part in ("| made | gqa |", "| seed | 7 |", "| overall | 50.0"))


def test_the_vlmevalkit_table_follows_its_format(rows, workspace, tmp_path):
    export("exam", tmp_path / "out", "vlmevalkit", workspace=workspace)
    ((name, data),) = json.loads((tmp_path / "out/config.json").read_text())["data"].items()
    table = pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t", index_col="index")
    assert data == {"class": "ImageYORNDataset", "dataset": name}
    assert table["answer"].tolist() == ["Yes", "No", "No", "Yes"] * 3
    assert all(question.endswith(text) for question, text in zip(table["question"], rows["text"], strict=True))
    encoded = [image if len(image) > 64 else table["image"][int(image)] for image in table["image"]]
    images = [Image.open(io.BytesIO(base64.b64decode(image))) for image in encoded]
    assert [[list(image.size), list(image.getpixel((0, 0)))] for image in images] == SEEN


@pytest.mark.slow
def test_the_real_datasets_library_loads_both_layouts_with_views_applied(rows, workspace, tmp_path):
    export("exam", tmp_path / "out.parquet", "parquet", workspace=workspace)
    export("exam", tmp_path / "out", "imagefolder", workspace=workspace)
    program = """import datasets, json
for rows in (datasets.load_dataset("parquet", data_files="out.parquet", split="train"),
             datasets.load_dataset("imagefolder", data_dir="out", split="test")):
    print(json.dumps([[row["image"].size, row["image"].getpixel((0, 0)), row["label"]] for row in rows]))"""
    expected = [[*seen, label] for seen, label in zip(SEEN, rows["label"], strict=True)]
    assert [json.loads(line) for line in run_in("lmms-eval", tmp_path, "-c", program).splitlines()] == [expected] * 2


@pytest.mark.programs
def test_the_real_lmms_eval_runs_the_task(rows, workspace, tmp_path):
    export("exam", tmp_path / "out", "lmms-eval", workspace=workspace)
    task = ["--tasks", "sceneprobe_exam", "--include_path", "out", "--output_path", "logs", "--log_samples"]
    run_in("lmms-eval", tmp_path, "-m", "lmms_eval", "--model", "dummy", "--model_args", "response=Yes.", *task)
    (results,) = (tmp_path / "logs").rglob("*results.json")
    scores = json.loads(results.read_text())["results"]["sceneprobe_exam"]
    assert [scores[f"{name},none"] for name in ("accuracy", "yes_rate", "quartet_accuracy")] == [0.5, 1, 0]


@pytest.mark.programs
def test_the_real_inspect_runs_the_task(rows, workspace, tmp_path):
    export("exam", tmp_path / "out", "inspect", workspace=workspace)
    program = """import base64, io, json, inspect_ai
from inspect_ai.model import ModelOutput, ModelUsage, get_model
reply = ModelOutput.from_content("mockllm/model", "Yes.")
reply.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
model = get_model("mockllm/model", custom_outputs=[reply] * 12)
(log,) = inspect_ai.eval("out/task.py", model=model, display="none")
samples = inspect_ai.log.read_eval_log(log.location, resolve_attachments=True).samples
print(json.dumps([log.results.scores[0].metrics["accuracy"].value, [s.input[0].content[0].image for s in samples]]))"""
    accuracy, addresses = json.loads(run_in("inspect", tmp_path, "-c", program))
    images = [Image.open(io.BytesIO(base64.b64decode(address.split(",")[1]))) for address in addresses]
    assert accuracy == 0.5
    (run,) = import_answers("exam", next(tmp_path.rglob("*.eval")), workspace=workspace)
    assert run.scores()["margin"].to_pylist() == [1] * 12
    assert [[list(image.size), list(image.getpixel((0, 0)))] for image in images] == SEEN


@pytest.mark.parametrize(("to", "mine"), [("jsonl", "out"), ("parquet", "out"), ("parquet", "out.md")])
def test_an_export_replaces_its_own_file_but_no_other_and_none_that_was_edited(rows, workspace, tmp_path, to, mine):
    (tmp_path / mine).write_text("annotations")
    with pytest.raises(SceneprobeError, match="did not write it"):
        export("exam", tmp_path / "out", to, workspace=workspace)
    assert (tmp_path / mine).read_text() == "annotations"
    (tmp_path / mine).unlink()
    export("exam", tmp_path / "out", to, workspace=workspace)
    record(workspace, [Decision("reject", rows["claim"][5])])
    assert export("exam", tmp_path / "out", to, workspace=workspace).statements == 8
    (tmp_path / mine).write_bytes((tmp_path / mine).read_bytes() + b"a correction")
    with pytest.raises(SceneprobeError, match="changed since"):
        export("exam", tmp_path / "out", to, workspace=workspace)


def test_a_large_vlmevalkit_table_names_its_images_by_paths_that_open_as_they_stand(
    rows, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(harnesses, "MOST_EMBEDDED_BYTES", 0)
    export("exam", tmp_path / "out", "vlmevalkit", workspace=workspace)
    table = pd.read_csv(tmp_path / "out/sceneprobe_exam_openended.tsv", sep="\t")
    images = [Image.open(path) for path in table["image_path"]]
    assert "image" not in table
    assert [[list(image.size), list(image.getpixel((0, 0)))] for image in images] == SEEN


def test_a_training_exam_is_exported_as_the_training_split(rows, workspace, tmp_path):
    store_exam(rows, workspace, "lessons", images=tmp_path, options={"split": "train"})
    with pytest.raises(SceneprobeError, match='the test "exam" shows too'):
        export("lessons", tmp_path / "out", "imagefolder", workspace=workspace)
    (workspace.folder / "runs/exam/run.parquet").unlink()
    export("lessons", tmp_path / "out", "imagefolder", workspace=workspace)
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "README.md",
        "sceneprobe-exam.parquet",
        "train",
    ]
    assert 'split="train"' in (tmp_path / "out/README.md").read_text()
