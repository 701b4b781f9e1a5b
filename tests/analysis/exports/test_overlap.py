"""The guard on training exports, and the commands that its refusals print."""

import json
import shlex

import pytest

import sceneprobe
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import exam_names
from sceneprobe.exams.roles import held_out_exams
from tests.pets import likes_dogs, write_pets
from tests.running import run


@pytest.fixture
def pets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_pets(tmp_path / "pets", train=32, test=8)


def follow_the_refusal(exam, cause, to="trl"):
    """Runs the commands that the refused export prints, and returns the last one's exam."""
    with pytest.raises(SceneprobeError, match=cause) as refusal:
        sceneprobe.export(exam, "out", to)
    commands = [shlex.split(line) for line in str(refusal.value).splitlines() if line.startswith("  sceneprobe ")]
    for _, *arguments in commands:
        run(*arguments)
    return commands[-1][2]


def digests(*exams):
    return {digest for exam in exams for digest in sceneprobe.Exam(exam).frame()["digest"]}


def test_a_scored_exam_on_some_photographs_is_left_out_of_training(pets):
    sceneprobe.import_scenes(pets, exhaustive=True)
    for name, seed in (("first", 1), ("second", 2)):
        sceneprobe.build(name, size=8, seed=seed)
    sceneprobe.score("first", likes_dogs)
    sceneprobe.export("second", "task", "inspect")
    sceneprobe.build("lessons", categories="presence", size=60)
    assert follow_the_refusal("lessons", 'the test "first" shows too.*has the run likes_dogs') == "lessons"
    assert digests("lessons").isdisjoint(digests("first", "second"))
    options = sceneprobe.Exam("lessons").manifest["options"]
    assert (options["categories"], options["size"]) == (["presence"], 60)
    assert exam_names(sceneprobe.Workspace()) == ["first", "lessons", "second"]


@pytest.mark.parametrize("exported", ["exam", "lessons"])
@pytest.mark.slow
def test_a_first_exam_on_all_photographs_is_moved_to_the_test_split(pets, tmp_path, exported):
    sceneprobe.import_scenes(pets, exhaustive=True)
    sceneprobe.build("exam")
    sceneprobe.score("exam", likes_dogs)
    sceneprobe.build("lessons", split="train")
    training = follow_the_refusal(exported, '"exam" is a test')
    assert sceneprobe.Exam("exam").manifest["options"]["split"] == "test"
    assert digests(training).isdisjoint(digests("exam"))
    ids = [json.loads(line)["id"] for line in (tmp_path / "out/train/metadata.jsonl").open()]
    assert ids == sceneprobe.Exam(training).frame()["id"].tolist()


@pytest.mark.slow
def test_an_exam_on_a_data_sets_own_test_is_protected_before_it_is_scored(pets):
    sceneprobe.import_scenes(pets, exhaustive=True, subset="test")
    sceneprobe.build("test")
    sceneprobe.import_scenes(pets, exhaustive=True, subset="train")
    sceneprobe.build("lessons")
    follow_the_refusal("lessons", 'the test "test" shows too', "llama-factory")
    assert set(sceneprobe.Exam("lessons").frame()["dataset"]) == {"pets-train"}


def test_an_exam_that_went_to_a_harness_is_not_exported_to_a_trainer(pets):
    sceneprobe.import_scenes(pets, exhaustive=True)
    sceneprobe.build("exam", size=8)
    sceneprobe.export("exam", "task", "inspect")
    with pytest.raises(SceneprobeError, match='"exam" is a test, since it was exported for a harness'):
        sceneprobe.export("exam", "out", "trl")


def test_a_training_exam_is_no_test_even_when_it_is_scored(pets):
    sceneprobe.import_scenes(pets, exhaustive=True)
    sceneprobe.build("half", split="train")
    sceneprobe.build("all")
    sceneprobe.export("all", "first", "trl")
    sceneprobe.score(["half", "all"], likes_dogs)
    assert held_out_exams(sceneprobe.Workspace()) == []
    assert sceneprobe.export("all", "again", "trl").statements == sceneprobe.Exam("all").manifest["statements"]
