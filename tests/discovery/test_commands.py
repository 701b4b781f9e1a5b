"""`discover`, `review` and `vqg`, as users run them."""

import json
import shutil

import pandas as pd
import pytest

from sceneprobe.analysis.api import report
from sceneprobe.cli.discovery import discover
from sceneprobe.discovery import loop, review, vqg
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import rejected_groups
from sceneprobe.exams.exam import Exam
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes
from sceneprobe.models import score
from tests.discovery import swatches
from tests.discovery.swatches import contents, import_swatches, sees_colors, statuses
from tests.running import run


def test_a_wrong_label_is_traced_to_its_file_and_left_out_once_rejected(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=8, annotated=lambda *_: True)
    exam = build("first", categories=["color"])
    score("first", sees_colors)
    row = next(row for row in exam.table().to_pylist() if row["label"])
    counted = report("first")["statements"].max()

    lines = json.loads(run("review", "list", "--exam", "first", row["id"], "--json"))
    details = {line["what"]: line["detail"] for line in lines}
    assert details["annotation file"] == str(tmp_path / "toy" / "sceneGraphs.json")
    assert details["phrase"].endswith(f'annotated on the image "{row["photo"]}", accepted')

    run("review", "reject", "--exam", "first", row["id"])
    assert statuses(workspace, row["image"])[row["phrase_keys"][0]] == "rejected"
    assert row["group"] in rejected_groups(exam)
    assert report("first")["statements"].max() == counted - 4 * len(rejected_groups(exam))
    assert row["claim"] not in build("second", categories=["color"]).table()["claim"].to_pylist()

    run("review", "undo")
    assert build("third", categories=["color"]).table().equals(exam.table())


def test_a_row_of_someone_elses_exam_is_rejected_with_no_graph(workspace, tmp_path):
    rows = [{"image_path": "a.jpg", "text": f"There is a {noun}.", "label": noun == "dog"} for noun in ("dog", "cat")]
    (tmp_path / "theirs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run("build", "theirs", "--from", tmp_path / "theirs.jsonl")
    exam = Exam("theirs", workspace)
    row = exam.table().to_pylist()[0]
    run("review", "reject", "--exam", "theirs", row["id"])
    assert rejected_groups(exam) == {row["group"]}
    assert "(rejected)" in run("review", "list", "--exam", "theirs", row["id"])


@pytest.mark.slow
def test_a_models_proposals_are_listed_and_confirmed_by_id(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=1)
    said = run("discover", "--model", f"{swatches.__file__}:sees_colors", "--topic", "color")
    assert "New concepts: blue, red" in said
    bed, bus = json.loads(run("review", "list", "--json"))
    assert (bed["text"], bus["text"], bus["box"]) == ("the bed is blue", "the bus is red", [10, 20, 80, 60])
    assert bus["id"] in run("review", "list")

    run("review", "confirm", bus["id"])
    run("review", "reject", "--false", "--all")
    (round,) = json.loads(run("review", "list", "--rounds", "--json"))
    assert (round["pending"], round["accepted"], round["denied"]) == (0, 1, 1)
    assert "2 additions removed" in run("review", "undo", "--round", 1)


def test_a_persons_answers_count_at_once_and_outlast_a_slip(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=2)
    run("discover", "--person", "--topic", "color", input="Teal\n???\n\n")
    (answer,) = review.proposals("accepted").to_dict("records")
    assert (answer["text"], answer["question"], answer["round"]) == ("the bed is teal", "What color is the bed?", 1)
    assert len(loop.questions(topics=["color"])) == 3


@pytest.mark.parametrize("option", ["--topic color", "--generator imvqg", "--confidence 0", "--dry-run"])
def test_detect_only_refuses_an_option_that_it_would_ignore(workspace, option):
    with pytest.raises(SceneprobeError, match="takes only --limit and --detector"):
        discover.command.main(["--detect-only", *option.split()], standalone_mode=False)


def test_rounds_that_run_side_by_side_keep_their_own_numbers_and_logs(workspace, tmp_path):
    import_swatches(tmp_path, workspace, count=1)
    inner = []

    def starts_another_round(image, statements):
        inner.extend([] if inner else [loop.discover(sees_colors, topics="scene", generator=None)])
        return sees_colors(image, statements)

    outer = loop.discover(starts_another_round, topics="color", generator=None)
    assert (inner[0].number, outer.number) == (1, 2)
    assert review.proposals(round=2)["text"].tolist() == ["the bed is blue", "the bus is red"]
    logs = [pd.read_parquet(workspace.folder / "rounds" / f"{number}.parquet") for number in (1, 2)]
    assert [set(log["topic"]) for log in logs] == [{"scene"}, {"color"}]


@pytest.mark.slow
def test_a_refusal_is_one_line(cli):
    assert cli("review", "confirm", fails=True).stderr.count("\n") == 1
    assert "sceneprobe import" in cli("review", "list", fails=True).stderr


@pytest.mark.model
def test_imvqg_learns_from_the_graph_and_words_the_loops_questions(workspace, tmp_path, monkeypatch):
    import_swatches(tmp_path, workspace, count=16, annotated=lambda number, _: number > 0)
    sizes = {"hidden": 64, "latent": 16, "epochs": 4, "min_steps": 60, "learning_rate": 0.005}
    counts = vqg.train(**sizes).set_index("category")
    assert counts.loc["color"].sum() == 30 + 16  # and an unanswered one for each image
    image = tmp_path / "toy" / "images" / "0.png"

    assert "color" in run("vqg", "ask", image, "--category", "color")
    assert "color" in run("vqg", "ask", image, "--answer", "Blue")
    assert json.loads(run("vqg", "ask", image, "--json"))[0]["category"] in ("object", "attribute", "color", "material")
    for goal, message in (({"category": "food"}, "has not learned"), ({"answer": "zebra"}, "has never seen")):
        with pytest.raises(SceneprobeError, match=message):
            vqg.ask(image, **goal)

    (tmp_path / "toy").rename(tmp_path / "moved")
    measures = json.loads(run("vqg", "evaluate", "--json"))["measures"]
    (tmp_path / "moved").rename(tmp_path / "toy")
    assert [(row["space"], row["on category"] > 90) for row in measures] == [("z", True), ("t", True)]
    assert (workspace.folder / "vqg" / "imvqg" / "spaces.png").read_bytes().startswith(b"\x89PNG")

    log = loop.discover(sees_colors, topics=["color"], generator="imvqg").log
    assert log["outcome"].tolist() == ["kept", "kept"]
    assert all(wording.startswith("generated") for wording in log["wording"])
    # The toy images give the picker nothing to go by, and only their colors can be asked for.
    run("review", "undo", "--round", 1)
    monkeypatch.setattr("sceneprobe.models.imvqg.questioner.Questioner.pick", lambda _, rows: ["color"] * len(rows))
    assert set(loop.discover(sees_colors, open=True, limit=4).log["wording"]) == {"open"}


@pytest.mark.model
def test_a_bare_photograph_gets_entities_and_colors_to_confirm(workspace, shared_data, tmp_path):
    (tmp_path / "photos").mkdir()
    shutil.copy(shared_data / "vqa" / "images" / "COCO_train2014_000000000025.jpg", tmp_path / "photos" / "zoo.jpg")
    import_scenes(tmp_path / "photos", dataset="photos")

    assert {"giraffe", "animal", "outdoor"} <= set(loop.discover(topics=["scene"], generator=None).new_concepts)
    round = loop.discover(sees_colors, topics=["color"], generator=None, limit=1)
    assert set(statuses(workspace, "photos/zoo").values()) == {"pending"}
    with pytest.raises(SceneprobeError, match="still a proposal"):
        review.mark_complete("photos/zoo", "giraffes")

    color = round.log["key"].iloc[-1]
    review.confirm(color)
    accepted = {key for key, each in contents(workspace, "photos/zoo").items() if each.status == "accepted"}
    assert {color, color.partition("|")[0], "photos/zoo|contains|giraffe"} <= accepted
    assert "photos/zoo|is|outdoor" in review.proposals()["key"].tolist()


@pytest.mark.model
def test_a_round_on_photographs_adds_concepts_and_once_confirmed_statements(graph_workspace, shared_data, tmp_path):
    scenes = json.loads((shared_data / "visual-genome" / "sceneGraphs.json").read_bytes())
    jackets = {}
    for name, scene in scenes.items():
        marked = [each for each in scene["objects"].values() if each["name"] == "jacket"]
        if len(marked) == 1 and marked[0]["w"] > scene["width"] / 3 and len(jackets) < 6:
            jackets[name] = scene | {"objects": {"jacket": marked[0] | {"attributes": [], "relations": []}}}
    (tmp_path / "jackets.json").write_text(json.dumps(jackets))
    import_scenes(tmp_path / "jackets.json", images=shared_data / "visual-genome" / "images", exhaustive=True)
    import_swatches(tmp_path, graph_workspace, annotated=lambda *_: True)
    before = build("before").table()

    assert loop.discover(topics=["color"], generator=None).new_concepts
    assert build("pending").table().equals(before)
    review.confirm(review.proposals()["id"])
    assert len(build("confirmed").table()) > len(before)
