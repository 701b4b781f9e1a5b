"""Workspaces of earlier releases must open whole in every later one, so never rewrite their archives.

workspace-v1.tar.xz was written by commit 16e0a4b, and workspace-v2.tar.xz by commit 9f60bd6. The figures in these tests
are the ones that those commits gave. All the pictures in them are rendered or made up.
"""

import json
import tarfile
import zlib
from pathlib import Path

import pytest

import sceneprobe
from sceneprobe.discovery import loop, review
from sceneprobe.exams.decisions import rejected_keys
from sceneprobe.exams.parquet import write_with_manifest
from sceneprobe.exams.runs.run import Run
from sceneprobe.exams.statement import SCHEMA
from sceneprobe.exams.views import load_view, view_of
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.backups import restore
from sceneprobe.models.families.function import FunctionScorer
from sceneprobe.models.imvqg.store import SavedGenerator
from tests.discovery.swatches import sees_colors
from tests.running import run

REJECTED_ROW = "d112226ca7600eac"


def unpacked(name, workspace):
    with tarfile.open(Path(__file__).with_name(name)) as archive:
        archive.extractall(workspace.folder, filter="data")
    return workspace


@pytest.fixture
def stored(workspace):
    return unpacked("workspace-v1.tar.xz", workspace)


@pytest.fixture
def second(workspace):
    return unpacked("workspace-v2.tar.xz", workspace)


def test_the_first_releases_exam_scores_and_decisions_open(stored, tmp_path):
    rows = sceneprobe.Exam("exam", stored).frame().set_index("id")
    assert (len(rows), rows.loc[REJECTED_ROW, "text"]) == (120, "Exactly one chair can be seen.")
    sceneprobe.export("exam", tmp_path / "exam.jsonl", workspace=stored)
    exported = [json.loads(line) for line in (tmp_path / "exam.jsonl").read_text().splitlines()]
    assert len(exported) == 116
    assert all(row["scores"] == {"lengths": len(row["text"]) % 7 - 3} for row in exported)


def test_the_first_releases_run_reports_the_figures_that_it_did(stored):
    figures = sceneprobe.report("exam", by="category", metrics="accuracy", workspace=stored).set_index("slice")
    lows = {"counting": 0.098108, "presence": 0.112066, "compare": 0.183071, "color": 0.043223, "shape": 0.160141}
    assert figures["low"][list(lows)].to_dict() == pytest.approx(lows, abs=1e-6)
    assert sceneprobe.list_runs(workspace=stored)[["exam", "run"]].to_numpy().tolist() == [["exam", "lengths"]]
    assert "text only" in run("audit", "exam")


def test_the_first_releases_graph_and_backup_open(stored, tmp_path):
    restored = sceneprobe.Workspace(tmp_path / "restored", "embedded")
    restore(stored.folder / "graph.zip", workspace=restored)
    rejected = sceneprobe.Exam("exam", stored).frame().set_index("id").loc[REJECTED_ROW, "claim"]
    for workspace in (stored, restored):
        assert sceneprobe.stats(workspace=workspace)["phrases"] == 554
        with open_graph(workspace) as graph:
            assert "vehicle" in graph.lexicon().hypernyms("tugger")
        claims = set(sceneprobe.build("again", workspace=workspace).frame()["claim"])
        assert len(claims) > 100
        assert rejected not in claims


def test_the_first_releases_round_proposals_and_answers_open(stored, tmp_path):
    restored = sceneprobe.Workspace(tmp_path / "restored", "embedded")
    restore(stored.folder / "graph.zip", workspace=restored)
    for workspace in (stored, restored):
        assert review.proposals(None, workspace=workspace)[["text", "status", "round"]].to_numpy().tolist() == [
            ["the bed is blue", "accepted", 1],
            ["the bus is navy", "accepted", 2],
            ["the bed is green", "pending", 1],
            ["the bus is blue", "pending", 1],
        ]
    assert loop.discover(sees_colors, topics="scene", limit=1, generator=None, workspace=stored).number == 3


def test_the_first_releases_question_generator_opens_with_its_examples(stored):
    generator = SavedGenerator("imvqg", stored)
    model = generator.model()
    examples, features = generator.examples(model)
    code = model.codes("t", features[:1], ["color"])
    assert (len(examples), model.questions(code)) == (140, ["What shape is the bed?"])
    assert code[0].tolist() == pytest.approx([1.5499, -1.2789, 2.6132, -3.6301], abs=1e-3)


# The number of rows, their hash, and a checksum of the pixels that the first 40 rows show.
SECOND_EXAMS = {
    "crops": (60, "7dfa71264133eef7", 4019695109),
    "exam": (500, "7f70251038660fc8", 2880920722),
    "hops": (120, "8dbd3240b0bcd4ff", 3054230951),
    "places": (600, "61e2761c93359d72", 2691962505),
    "test": (240, "f42971a06eca99e8", 2438778451),
    "train": (120, "3ef9773e4673c8ec", 3800744379),
    "training": (40, "bdfbf66cb5726e48", 3183391394),
}
# The step, the number of statements scored, and paired accuracy with its interval.
SECOND_RUNS = {
    ("crops", "base"): (0, 60, 0.642857, 0.294064, 0.886079),
    ("crops", "elsewhere"): (None, 60, 0.5, 0.196067, 0.803933),  # answers from a file
    ("crops", "seer"): (None, 60, 0.5, 0.196067, 0.803933),  # an endpoint with log-probabilities
    ("crops", "talker"): (None, 60, 0.48, 0.168291, 0.808098),  # an endpoint without, which sometimes says "maybe"
    ("exam", "base"): (0, 500, 0.679943, 0.631139, 0.725102),
    ("exam", "late-probe"): (None, 300),
    ("hops", "base"): (0, 120, 0.5, 0.228788, 0.771212),
    ("places", "base"): (0, 600, 0.733333, 0.678176, 0.782075),
    ("places", "late-within15"): (None, 200, 1.0, 0.903868, 1.0),
    ("test", "base"): (0, 240, 0.633333, 0.517935, 0.735229),
    ("test", "base-limit40"): (None, 40, 0.6),
    ("test", "checkpoint-500"): (500, 240, 0.775, 0.695884, 0.838316),
    ("test", "checkpoint-1000"): (1000, 240, 0.85, 0.778595, 0.901296),
    ("test", "late-probe"): (None, 200),
    ("test", "nightly"): (700, 240, 0.666667, 0.501114, 0.799286),
    ("theirs", "base"): (0, 12, 1.0, 0.475892, 1.0),
    ("theirs", "checkpoint-80"): (80, 12, 1.0, 0.475892, 1.0),  # local models of two trainings
    ("theirs", "checkpoint-80-2"): (80, 12, 0.833333, 0.304361, 0.9828),
    ("theirs", "seer"): (None, 12, 0.416667, 0.150984, 0.741535),
}


def test_the_second_releases_exams_have_the_rows_and_pixels_that_they_had(second):
    for name, expected in SECOND_EXAMS.items():
        exam = sceneprobe.Exam(name, second)
        rows = exam.table().to_pylist()
        views = (load_view(row["image_path"], view_of(row["view"]), (row["width"], row["height"])) for row in rows[:40])
        pixels = zlib.crc32(b"".join(view.tobytes() for view in views))
        assert (len(rows), exam.manifest["rows_hash"], pixels) == expected
    assert sceneprobe.Exam("training", second).manifest["training"]["weak_spots"] == {"category color": 28}
    theirs = sceneprobe.Exam("theirs", second).frame()
    assert (len(theirs), theirs["text"][0], theirs["label"][0]) == (12, "Is the bus red?", True)


def test_the_second_releases_runs_report_the_figures_that_they_did(second):
    listed = sceneprobe.list_runs(workspace=second).dropna(subset="run").set_index(["exam", "run"])
    assert set(listed.index) == set(SECOND_RUNS)
    for (exam, name), (step, scored, *figures) in SECOND_RUNS.items():
        assert listed[["step", "scored"]].fillna(-1).loc[exam, name].tolist() == [-1 if step is None else step, scored]
        if figures:
            overall = sceneprobe.report(exam, runs=name, metrics="paired_accuracy", workspace=second).iloc[0]
            assert overall[["value", "low", "high"][: len(figures)]].tolist() == pytest.approx(figures, abs=1e-6)
    probe = Run("late-probe", sceneprobe.Exam("exam", second))
    assert [spot["slice"] for spot in probe.manifest["weak_spots"]] == ["category color"]


def test_the_second_releases_stored_margins_are_reused_under_their_revision(second, monkeypatch):
    monkeypatch.chdir(second.folder)
    monkeypatch.setattr(FunctionScorer, "load", lambda _: pytest.fail("The function was asked again."))
    (again,) = sceneprobe.score("test", "judge.py:late", name="again", revision="b", workspace=second)
    figures = sceneprobe.report("test", runs=again.name, metrics="paired_accuracy", workspace=second)
    assert figures["value"][0] == pytest.approx(0.85)


def test_the_second_releases_decisions_and_checks_stand(second, tmp_path):
    decisions = review.decisions(workspace=second)
    kinds = {"reject": 9, "check": 6, "answer": 4, "deny": 2, "complete": 2, "confirm": 1}
    assert (decisions["kind"].value_counts().to_dict(), decisions["undone"].sum()) == (kinds, 1)
    errors = sceneprobe.label_error("exam", workspace=second)
    assert errors[["checked", "wrong", "unclear"]].sum().tolist() == [6, 4, 1]
    assert sceneprobe.export("exam", tmp_path / "exam.jsonl", workspace=second).statements == 476


def test_the_second_releases_receipt_lets_its_export_be_replaced(second):
    assert sceneprobe.export("hops", second.folder / "crops.jsonl", workspace=second).statements == 120


@pytest.mark.slow
def test_the_second_releases_graph_backup_and_rounds_open(second, tmp_path):
    restored = sceneprobe.Workspace(tmp_path / "restored", "embedded")
    restore(second.folder / "graph.zip", workspace=restored)
    for workspace in (second, restored):
        assert sceneprobe.stats(workspace=workspace)["phrases"] == 4073
        with open_graph(workspace) as graph:
            assert "vehicle" in graph.lexicon().hypernyms("tugger")
        assert review.proposals(None, workspace=workspace)[["text", "status", "round"]].to_numpy().tolist() == [
            ["there is a dog", "accepted", 0],
            ["there is a cat", "denied", 0],
            ["there is a tugger", "accepted", 0],
            ["the bed is blue", "accepted", 1],
            ["the bus is red", "rejected", 1],
            ["the bed is green", "denied", 1],
            ["the bed is teal", "accepted", 2],
            ["the bus is blue", "rejected", 1],
            ["the bus is navy", "accepted", 1],
            ["the bed is yellow", "pending", 1],
            ["the bus is green", "pending", 1],
        ]
    claims = set(sceneprobe.build("again", size=400, workspace=second).frame()["claim"])
    assert len(claims) > 100
    assert claims.isdisjoint(rejected_keys(second))
    assert loop.discover(sees_colors, topics="scene", limit=1, detector=None, workspace=second).number == 3


def test_the_second_releases_class_file_keeps_its_correction(second):
    (pets,) = sceneprobe.import_scenes(second.folder / "pets.zip", exhaustive=True, workspace=second)
    assert {each.name: each.sentence for each in pets.classes}["D00"] == "There is a longitudinal crack."


def test_the_second_releases_question_generator_opens_with_its_examples(second):
    generator = SavedGenerator("imvqg", second)
    model = generator.model()
    examples, features = generator.examples(model)
    assert len(examples) == 1377
    code = model.codes("t", features[:1], ["color"])
    assert code[0].tolist() == pytest.approx([2.7560, 0.8348, 1.9855, -0.1747], abs=1e-3)


def test_a_newer_exam_or_journal_is_refused(stored):
    write_with_manifest(stored.folder / "exams" / "new.parquet", SCHEMA, [], {"version": 3})
    with pytest.raises(sceneprobe.SceneprobeError, match=r"new\.parquet has format version 3"):
        sceneprobe.Exam("new", stored)
    with (stored.folder / "decisions.jsonl").open("a") as journal:
        journal.write('{"version": 2}\n')
    with pytest.raises(sceneprobe.SceneprobeError, match=r"decisions\.jsonl has format version 2"):
        sceneprobe.report("exam", workspace=stored)


@pytest.mark.parametrize("command", [sceneprobe.audit, sceneprobe.report])
def test_an_exam_damaged_in_the_middle_is_named(stored, command):
    path = stored.folder / "exams" / "exam.parquet"
    content = path.read_bytes()
    path.write_bytes(content[:4] + bytes(6000) + content[6004:])
    with pytest.raises(sceneprobe.SceneprobeError, match=r"exam\.parquet is damaged"):
        command("exam", workspace=stored)
