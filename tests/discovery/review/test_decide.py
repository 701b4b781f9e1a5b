"""The graph follows the journal, on both engines."""

import json
import os
import signal
import subprocess
import sys

import pytest

from sceneprobe.discovery import loop, review
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import Decision, journal, record
from sceneprobe.generators import build
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.graphdb.statistics import stats
from sceneprobe.workspace import Workspace
from tests.discovery.swatches import BED, BUS, contents, import_swatches, sees_colors, snapshot, statuses

DOG = "toy/0/dog@150,82,30,16"


def propose(workspace):
    return loop.discover(sees_colors, topics=["color"], generator=None, workspace=workspace)


def rows(exam):
    return exam.table().drop_columns("image_path").to_pylist()


@pytest.mark.slow
def test_proposals_enter_exams_only_once_confirmed_and_a_round_can_be_undone(graph_workspace, tmp_path):
    import_swatches(tmp_path, graph_workspace)
    untouched, before = snapshot(graph_workspace), rows(build("before"))

    round = propose(graph_workspace)
    assert (round.number, round.new_concepts) == (1, ["blue", "green", "red", "yellow"])
    red = contents(graph_workspace)[f"{BUS}|is|red"]
    assert (red.origin, red.status, red.category, red.round) == ("proposed", "pending", "color", 1)
    assert (red.source, red.question) == ("swatches.py:sees_colors", "What color is the bus?")
    assert red.confidence == pytest.approx(1, abs=0.001)
    assert review.new_concepts().values.tolist() == [[1, color, False] for color in round.new_concepts]
    assert rows(build("pending")) == before

    review.confirm(review.proposals()["id"])
    after = rows(build("after"))
    assert len(after) > len(before)
    assert {row["proposer"] for row in after if row["category"] == "color"} == {"swatches.py:sees_colors"}
    assert review.rounds()[["round", "pending", "accepted"]].values.tolist() == [[1, 0, 8]]

    assert review.undo_round(1) == 8
    assert snapshot(graph_workspace) == untouched
    assert review.new_concepts().empty
    assert propose(graph_workspace).number == 2


@pytest.mark.slow
def test_a_reimport_keeps_every_kind_of_decision(graph_workspace, tmp_path):
    import_swatches(tmp_path, graph_workspace)
    propose(graph_workspace)
    review.confirm(f"{BUS}|is|red")
    review.deny(f"{BED}|is|blue")
    review.reject(f"{BUS}|to the left of|{BED}")
    review.add_entity("toy/0", "Dog", (150, 82, 30, 16))
    review.mark_complete("toy/0", "dogs")
    review.mark_absent("toy/0", "cat")
    decided = {key: each for key, each in snapshot(graph_workspace)[0].items() if each.image == "toy/0"}

    import_swatches(tmp_path, graph_workspace, count=5)

    after, complete, _, hypernyms = snapshot(graph_workspace)
    assert {key: each for key, each in after.items() if each.image == "toy/0"} == decided
    assert after[f"{BUS}|is|red"].status == after[DOG].status == "accepted"
    assert after[f"{BED}|is|blue"].status == after["toy/0|contains|cat"].status == "denied"
    assert after[f"{BUS}|to the left of|{BED}"].status == "rejected"
    assert complete["toy/0"] == {"dog"}
    assert ("dog", "animal") in hypernyms
    assert sync_decisions() == 0


@pytest.mark.slow
def test_an_answer_outlives_a_kill_before_it_reached_the_graph(graph_workspace, tmp_path):
    import_swatches(tmp_path, graph_workspace)
    script = (
        "import os; from sceneprobe.discovery import loop; from sceneprobe.graphdb import Graph\n"
        "Graph.edit = lambda *_: os.kill(os.getpid(), 9)\n"
        f"loop.answer(next(q for q in loop.questions(topics=['color']) if q.gap.entity.key == {BUS!r}), 'Navy.')"
    )
    assert subprocess.run([sys.executable, "-c", script], env=os.environ).returncode == -signal.SIGKILL
    assert f"{BUS}|is|navy" not in statuses(graph_workspace)

    assert sync_decisions() == 1
    navy = contents(graph_workspace)[f"{BUS}|is|navy"]
    assert (navy.origin, navy.status, navy.source) == ("answered", "accepted", None)


def test_a_new_entity_brings_what_an_import_would_derive_and_takes_it_away_again(graph_workspace, tmp_path):
    import_swatches(tmp_path, graph_workspace)
    untouched, counted = snapshot(graph_workspace), stats()
    bus = "toy/0/bus@150,82,30,16"

    review.add_entity("toy/0", "bus", (150, 82, 30, 16))

    added = {key: each for key, each in contents(graph_workspace).items() if not each.imported}
    assert set(added) == {
        bus,
        "toy/0|counts|bus",
        f"{BUS}|to the left of|{bus}",
        *(f"{other}|{relation}|{bus}" for other in (BUS, BED) for relation in ("higher than", "larger than")),
    }
    assert added["toy/0|counts|bus"].amount == 2
    assert (stats()["entities"], stats()["phrases"]) == (counted["entities"] + 1, counted["phrases"] + 6)

    review.undo()
    assert snapshot(graph_workspace) == untouched
    assert stats() == counted


@pytest.mark.neo4j
def test_teammates_share_decisions_through_the_server(neo4j_workspace, tmp_path):
    import_swatches(tmp_path, neo4j_workspace)
    teammate = Workspace(tmp_path / "teammate", neo4j_workspace.graph)
    (decision,) = review.reject(BED, workspace=neo4j_workspace)

    assert sync_decisions(teammate) == 0
    assert journal(teammate) == [decision]

    review.undo(decision.id[:8], workspace=teammate)
    sync_decisions(neo4j_workspace)
    assert review.decisions(workspace=neo4j_workspace)["undone"].tolist() == [True]
    assert statuses(neo4j_workspace)[BED] == "accepted"


@pytest.mark.neo4j
def test_the_order_of_decisions_and_the_engine_do_not_change_the_graph(workspace, neo4j_workspace, tmp_path):
    things = [("dog", (150, 82, 30, 16)), ("cat", (0, 0, 30, 16)), ("toilet", None)]
    for each, order in ((workspace, things), (neo4j_workspace, things[::-1])):
        import_swatches(tmp_path, each)
        for name, box in order:
            review.add_entity("toy/0", name, box, workspace=each)
    assert snapshot(workspace) == snapshot(neo4j_workspace)


def test_with_nothing_to_apply_a_sync_needs_no_write_lock(workspace, tmp_path):
    import_swatches(tmp_path, workspace)
    review.reject(BED)
    with open_graph(workspace, write=True):
        assert sync_decisions() == 0


def test_rejecting_an_entity_retires_what_was_derived_from_it(workspace, tmp_path):
    import_swatches(tmp_path, workspace)
    record(workspace, [Decision("reject", BED)])
    sync_decisions()
    accepted = {key for key, status in statuses(workspace).items() if status == "accepted"}
    assert {BUS, "toy/0|contains|bus"} <= accepted
    assert not any("bed" in key for key in accepted)


@pytest.mark.slow
def test_undoing_a_change_of_mind_brings_back_the_first_decision(workspace, tmp_path):
    import_swatches(tmp_path, workspace)
    review.mark_absent("toy/0", "dog")
    review.add_entity("toy/0", "dog", (150, 82, 30, 16))
    assert statuses(workspace)["toy/0|contains|dog"] == "accepted"
    review.reject(DOG)
    assert statuses(workspace)[DOG] == "rejected"

    review.undo()
    assert statuses(workspace)[DOG] == "accepted"
    review.undo()
    assert DOG not in statuses(workspace)
    assert statuses(workspace)["toy/0|contains|dog"] == "denied"


def test_that_all_are_marked_lapses_with_one_of_the_marks(workspace, tmp_path):
    import_swatches(tmp_path, workspace)
    (dog,) = review.add_entity("toy/0", "dog", (150, 82, 30, 16))
    review.mark_complete("toy/0", "dog")
    review.undo(dog.id)
    assert snapshot(workspace)[1]["toy/0"] == set()


def test_what_an_import_made_complete_in_one_image_outlasts_decisions_on_it(workspace, tmp_path):
    image = {"id": 1, "file_name": "1.jpg", "width": 99, "height": 99, "not_exhaustive_category_ids": []}
    lvis = {
        "images": [image | {"neg_category_ids": [2]}],
        "categories": [{"id": 1, "name": "dog"}, {"id": 2, "name": "bus"}],
    }
    lvis["annotations"] = [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [1, 1, 50, 50]}]
    (tmp_path / "lvis.json").write_text(json.dumps(lvis))
    import_scenes(tmp_path / "lvis.json", dataset="lvis")
    review.add_entity("lvis/1", "cat", (60, 60, 20, 20))
    review.mark_complete("lvis/1", "cat")
    assert snapshot(workspace)[1] == {"lvis/1": {"bus", "cat", "dog"}}
    review.undo()
    assert snapshot(workspace)[1] == {"lvis/1": {"bus", "dog"}}


def test_a_correction_replaces_an_annotation_and_is_undone_as_one(workspace, tmp_path):
    import_swatches(tmp_path, workspace, annotated=lambda *_: True)
    untouched = snapshot(workspace)
    review.correct(f"{BUS}|is|red", "Grey")
    assert [statuses(workspace)[f"{BUS}|is|{color}"] for color in ("red", "gray")] == ["rejected", "accepted"]
    review.undo()
    assert snapshot(workspace) == untouched


def test_slips_are_refused_and_leave_no_decision(workspace, tmp_path):
    import_swatches(tmp_path, workspace, annotated=lambda *_: True)
    slips = {
        "No proposal, entity or phrase 'abc'": lambda: review.confirm([BUS, "abc"]),
        "No image 'toy/9'": lambda: review.mark_absent("toy/9", "dog"),
        "is marked in this image": lambda: review.mark_absent("toy/0", "vehicle"),
        "No dog is marked": lambda: review.mark_complete("toy/0", "dog"),
        "is not inside toy/0": lambda: review.add_entity("toy/0", "dog", (190, 0, 20, 20)),
        "is no name or value": lambda: review.add_entity("toy/0", " "),
        "Reject it instead": lambda: review.deny(f"{BUS}|is|red"),
        "nothing to undo": review.undo,
        "no round 3": lambda: review.undo_round(3),
    }
    for message, slip in slips.items():
        with pytest.raises(SceneprobeError, match=message):
            slip()
    assert journal(workspace) == []
