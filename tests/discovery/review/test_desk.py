"""The desk's logic, which the page and the command line share."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest

from sceneprobe import SceneprobeError, build, import_scenes, label_error, render, score
from sceneprobe.analysis.figures.label_error import _row
from sceneprobe.discovery import review, statement_counts
from sceneprobe.discovery.review.desk import DeskReply, DeskSession, Queue
from sceneprobe.discovery.review.desk.item import Mark
from sceneprobe.discovery.review.desk.worker import BackgroundWorker
from sceneprobe.exams.decisions import acts, conflicts, journal, rejected_groups, standing
from sceneprobe.generators import candidates, count_statements
from sceneprobe.graphdb import GraphBusy, open_graph, reservations
from sceneprobe.graphdb.edits import sync_decisions
from testbed.detections import image_of, import_detected, kinds_in
from tests.discovery.swatches import BUS, import_swatches, sees_colors, snapshot
from tests.running import run


def test_accepting_in_bulk_gives_an_exam_whose_absences_are_true_and_is_undone_as_one(graph_workspace, tmp_path):
    import_detected(tmp_path, graph_workspace, count=12)
    untouched = snapshot(graph_workspace)
    assert "photos/00: 1 dog, 1 horse; kinds absent: 2." in run("review", "accept", "--all")
    exam = build("exam")
    assert count_statements() == exam.manifest["categories"]
    presence = [row for row in exam.table().to_pylist() if row["category"] == "presence" and not row["view"]]
    assert presence
    assert all(row["label"] == (row["concept"] in kinds_in(int(row["image"][-2:]))) for row in presence)
    assert DeskSession(graph_workspace).items("photographs") == []
    run("review", "undo")
    assert snapshot(graph_workspace) == untouched


@pytest.mark.slow
def test_in_a_large_graph_the_running_count_is_of_the_reviewed_photographs(graph_workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(statement_counts, "MOST_IMAGES_COUNTED", 10)
    import_detected(tmp_path, graph_workspace)
    import_scenes(render(tmp_path / "scenes", 4, pixels=False))
    worker = BackgroundWorker(graph_workspace)
    worker.count()
    assert (worker.statements, worker.counts_all) == ({}, False)
    review.accept_photographs()
    worker.count()
    reviewed = build("exam", slice="MATCH (i:Image {dataset: 'photos'}) RETURN i")
    assert worker.statements == reviewed.manifest["categories"]


def test_a_kind_is_not_absent_where_a_mark_or_an_open_kind_could_be_it(workspace, tmp_path):
    import_detected(tmp_path, workspace)
    session = DeskSession(workspace)
    photograph = session.items("photographs")[0]
    dog, horse = photograph.card().marks
    marks = [Mark("animal", dog.box, dog.key), horse, Mark("cups", (0, 0, 20, 20))]
    session.decide(photograph.key, DeskReply(marks=marks, open_kinds=["vehicle"]))
    sync_decisions()
    assert image_of(workspace, "photos/00").complete == {"animal", "horse"}


def test_a_kind_stops_being_complete_when_one_of_its_marks_is_rejected(workspace, tmp_path):
    import_detected(tmp_path, workspace)
    review.accept_photographs("photos/00")
    review.reject("photos/00/dog@20,40,120,150")
    assert image_of(workspace, "photos/00").complete == {"horse", "bus", "giraffe"}


def test_a_refused_reply_stores_nothing_and_leaves_its_item_in_the_hand(workspace, tmp_path):
    import_detected(tmp_path, workspace)
    session = DeskSession(workspace)
    first = session.items("photographs")[0]
    for mark, message in ((Mark("dgo", (0, 0, 9, 9)), "no known name"), (Mark("dog", (390, 0, 20, 9)), "not inside")):
        with pytest.raises(SceneprobeError, match=message):
            session.decide(first.key, DeskReply(marks=[mark]))
    assert (journal(workspace), session.items("photographs")[0]) == ([], first)


def test_two_people_who_mark_a_photograph_differently_are_in_conflict(workspace, tmp_path, monkeypatch):
    import_detected(tmp_path, workspace, count=1)
    monkeypatch.setattr(reservations, "SECONDS", 0)
    ann, bob = DeskSession(workspace), DeskSession(workspace)
    (photograph,), _ = ann.items("photographs"), bob.items("photographs")
    ann.decide(photograph.key, DeskReply())
    bob.decide(photograph.key, DeskReply(marks=[]))
    stands, waits = json.loads(run("review", "list", "--conflicts", "--json"))
    assert (stands["state"], waits["state"]) == ("stands", "waits")
    assert len(image_of(workspace, "photos/00").entities_with("accepted")) == 2
    run("review", "undo", *stands["ids"].split())
    assert (image_of(workspace, "photos/00").entities_with("accepted"), conflicts(workspace)) == ([], [])


@pytest.mark.parametrize(("queue", "choice"), [(Queue("photographs"), ""), (Queue("questions", "color"), "red")])
def test_a_new_sitting_takes_over_the_cards_of_one_that_was_killed(workspace, tmp_path, queue, choice):
    import_detected(tmp_path, workspace)
    before, after = DeskSession(workspace, "tab"), DeskSession(workspace, "tab")
    first, second, *_ = before.items(*queue)
    stored = before.decide(first.key, DeskReply(choice), "first step")
    after.switch_to(queue)
    assert after.decide(first.key, DeskReply(choice), "first step") == stored
    after.decide(second.key, DeskReply(choice), "second step")
    assert len(acts(journal(workspace))) == 2
    assert after.undo("first step") == f"Undone. {stored.summary}"
    assert {each.details["step"] for each in standing(workspace)} == {"second step"}
    after.reopen([first.key])
    assert after.items(*queue)[0].key == first.key


def test_undo_with_no_id_takes_back_only_ones_own_decisions(workspace, tmp_path, monkeypatch):
    import_swatches(tmp_path, workspace)
    for name, image in (("ann", "toy/0"), ("bob", "toy/1")):
        monkeypatch.setenv("SCENEPROBE_REVIEWER", name)
        review.mark_absent(image, "dog")
    monkeypatch.setenv("SCENEPROBE_REVIEWER", "ann")
    review.undo()
    assert review.decisions()[["by", "undone"]].values.tolist() == [["ann", True], ["bob", False]]


def test_a_reservation_keeps_others_off_until_it_is_released(graph_workspace, tmp_path):
    import_swatches(tmp_path, graph_workspace, count=1)
    with open_graph(graph_workspace) as graph:
        assert reservations.reserve("abc", 2, "ann", graph_workspace) == ["a", "b"]
        assert reservations.reserve("abc", 2, "bob", graph_workspace, released="a") == ["c"]
        assert reservations.reserve("", 0, "ann", graph_workspace, released="a") == []
        assert reservations.reserve("abc", 2, "bob", graph_workspace) == ["a", "c"]
        assert graph.datasets()  # still readable


@pytest.mark.neo4j
def test_a_search_for_gaps_outlasts_a_teammates_decision(neo4j_workspace, tmp_path):
    import_swatches(tmp_path, neo4j_workspace, count=1)
    with open_graph(neo4j_workspace) as graph:
        with graph.ignoring_edits():
            review.reject(BUS, workspace=neo4j_workspace)
            assert graph.datasets()
        review.undo(workspace=neo4j_workspace)
        with pytest.raises(GraphBusy):
            graph.datasets()


@pytest.mark.slow
def test_a_checked_sample_is_reported_and_says_nothing_of_the_exam_built_again(workspace, tmp_path):
    import_scenes(render(tmp_path / "scenes", 8))
    exam = build("exam", categories=["color", "spatial"])
    score("exam", sees_colors)
    assert "label error" not in run("report", "exam")
    run("review", "check", "exam", "--limit", 6, input="t\n" * 6)

    labels = {row["id"]: row["label"] for row in exam.table().to_pylist()}
    judged = [labels[each.key.rpartition("|")[2]] for each in standing(workspace) if each.kind == "check"]
    errors = label_error("exam").set_index("category")
    assert errors["checked"].to_dict() == {"color": 3, "spatial": 3, "overall": 6}
    assert (errors["wrong"] * errors["checked"]).drop("overall").sum() == judged.count(False) > 0
    assert rejected_groups(exam)
    assert "label error" in run("report", "exam")
    assert json.loads(run("report", "exam", "--json"))["label_error"]["exam"][-1]["checked"] == 6

    build("exam", categories=["color", "spatial"], replace=True)
    assert label_error("exam").empty


def import_candidates(folder, workspace):
    """One quartet, of a contrast that no label check has passed."""
    for verb in ("pushing", "pulling"):
        Image.effect_noise((640, 480), 60).save(folder / f"{verb}.png")
    man, cart = {"name": "man", "x": 20, "y": 200, "w": 200, "h": 200}, {"name": "cart", "x": 220, "y": 140}
    graphs = {
        verb: {"objects": {"0": man | {"relations": [{"name": verb, "object": "1"}]}, "1": man | cart}}
        | {"width": 640, "height": 480}
        for verb in ("pushing", "pulling")
    }
    (folder / "graphs.json").write_text(json.dumps(graphs))
    import_scenes(folder / "graphs.json", images=folder, workspace=workspace)


def judge_candidates(workspace, slip=None):
    """Returns the steps that it took."""
    session, steps = DeskSession(workspace), []
    while items := session.items("check"):
        verdict = slip if slip and not steps else str(items[0].row["label"])
        steps.append(f"step {len(steps)}")
        session.decide(items[0].key, DeskReply(verdict), steps[-1])
    return steps


@pytest.mark.slow
def test_a_candidate_enters_exams_while_agreement_with_all_of_its_rows_stands(graph_workspace, tmp_path):
    import_candidates(tmp_path, graph_workspace)
    assert "activity" not in count_statements()
    steps = judge_candidates(graph_workspace)
    assert (len(steps), count_statements()["activity"]) == (4, 4)
    DeskSession(graph_workspace).undo(steps[0])
    assert "activity" not in count_statements()


@pytest.mark.slow
def test_a_candidate_that_is_unclear_is_set_aside(workspace, tmp_path):
    import_scenes(render(tmp_path / "unseen", 2, pixels=False))
    assert DeskSession(workspace).items("check") == []
    import_candidates(tmp_path, workspace)
    assert 0 < len(judge_candidates(workspace, "unclear")) < 4
    assert "activity" not in count_statements()
    assert len(candidates()) == 0


@given(st.integers(0, 40), st.integers(1, 40))
def test_a_categorys_interval_is_wilsons(wrong, right):
    _, checked, share, low, high, *_ = _row("color", [(1, ["wrong"] * wrong + ["right"] * right)])
    expected = binomtest(wrong, checked).proportion_ci(method="wilson")
    assert (share, low, high) == pytest.approx((wrong / checked, *expected), abs=1e-9)


def test_the_overall_error_weighs_categories_by_their_sizes():
    _, checked, share, *_ = _row("overall", [(0.9, ["right"] * 10), (0.1, ["wrong"] * 10)])
    assert (checked, share) == (20, pytest.approx(0.1))
