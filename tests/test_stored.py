"""workspace-v1.tar.xz was written by the first release. It must open whole in every later one, so never rewrite it."""

import json
import tarfile
from pathlib import Path

import pytest

import sceneprobe
from sceneprobe.discovery import loop, review
from sceneprobe.exams.parquet import write_with_manifest
from sceneprobe.exams.statement import SCHEMA
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.backups import restore
from sceneprobe.models.imvqg.store import SavedGenerator
from tests.discovery.swatches import sees_colors
from tests.running import run

REJECTED_ROW = "d112226ca7600eac"


@pytest.fixture
def stored(workspace):
    with tarfile.open(Path(__file__).with_name("workspace-v1.tar.xz")) as archive:
        archive.extractall(workspace.folder, filter="data")
    return workspace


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


def test_a_newer_exam_or_journal_is_refused(stored):
    write_with_manifest(stored.folder / "exams" / "new.parquet", SCHEMA, [], {"version": 2})
    with pytest.raises(sceneprobe.SceneprobeError, match=r"new\.parquet has format version 2"):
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
