"""No command does a part of what was asked and then reports success."""

import shlex

import pytest
from click.testing import CliRunner

import sceneprobe
from sceneprobe.analysis.audit import sheets
from sceneprobe.analysis.exports import with_images
from sceneprobe.cli.main import sceneprobe as command
from sceneprobe.discovery import loop, review
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import standing
from sceneprobe.exams.runs.run import run_names
from sceneprobe.graphdb import backups
from tests.discovery import swatches
from tests.running import run
from tests.test_stored import unpacked

JUDGE = f"{swatches.__file__}:sees_colors"


@pytest.fixture
def project(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    swatches.import_swatches(tmp_path, workspace, count=8, annotated=lambda number, _: number > 1)
    return sceneprobe.build("exam", categories="color")


def refusal_of(line):
    result = CliRunner().invoke(command, shlex.split(line))
    assert result.exit_code != 0, result.output
    return f"{result.exception} {result.output}"


def test_undo_takes_back_all_the_answers_of_the_last_command_and_no_others(project, workspace):
    run("discover", "--person", "--topic", "color", "--limit", 2, input="teal\nnavy\n")
    answers = standing(workspace)
    assert len(answers) == 2
    run("review", "check", "exam", "--limit", 3, input="u\n" * 3)
    assert sum(each.kind == "check" for each in standing(workspace)) == 3
    run("review", "undo")
    assert standing(workspace) == answers
    run("review", "undo")
    assert standing(workspace) == []


def test_a_name_or_an_option_that_would_have_no_effect_is_refused(workspace, monkeypatch):
    monkeypatch.chdir(unpacked("workspace-v2.tar.xz", workspace).folder)
    classes = workspace.folder / "classes" / "pets.toml"
    classes.write_text(classes.read_text().replace('["white-dog"]', '["whit-dog"]'))
    causes = {
        "review list --round 9": "no round 9",
        "review confirm --round 9": "no round 9",
        "review list --decisions --round 1": "choose among proposals",
        "review confirm --as navy --all toy/2": "one ID at a time",
        "review accept bare/b1 --open preson": "'preson' is no kind",
        "build new --slice \"UNWIND ['toy/5', 'toy/55'] AS key RETURN key\"": "'toy/55', which is no image's",
        "build new --from theirs.jsonl --images bare": "holds none of the images",
        "import scenes --images bare": "holds none of the images",
        "import pets.zip": "no class 'whit-dog'",
        "report test crops --trend": '"crops" has no such two',
        "report test --classes --by size": "--by splits the figures",
        "audit test --hide-labels": "Add --sheet",
    }
    for line, cause in causes.items():
        assert cause in refusal_of(line)
    with pytest.raises(SceneprobeError, match="No status 'confirmed'"):
        review.proposals("confirmed")


@pytest.mark.parametrize(
    ("line", "module", "step"),
    [
        ("export exam out --to inspect", with_images, "data_card"),
        ("export exam out --to parquet", with_images, "data_card"),
        ("audit exam --sheet sheets --count 4", sheets, "_sheet"),
        ("graph backup graph.zip", backups, "dump_all"),
    ],
)
def test_a_second_command_is_refused_while_the_first_writes_the_same_place(project, monkeypatch, line, module, step):
    real, refusals = getattr(module, step), []

    def starts_the_same_command(*arguments):
        monkeypatch.setattr(module, step, real)
        refusals.append(refusal_of(line))
        return real(*arguments)

    monkeypatch.setattr(module, step, starts_the_same_command)
    run(*line.split())
    assert "Another command is writing" in refusals[0]


def test_an_exam_or_rendered_scenes_have_one_writer_at_a_time(project):
    refusals = []
    sceneprobe.build("new", size=8, progress=lambda _: refusals.append(refusal_of("build new --size 4")))
    sceneprobe.render("scenes", 2, pixels=False, progress=lambda _: refusals.append(refusal_of("render scenes")))
    assert ["Another command is writing" in each for each in refusals] == [True, True]
    assert sceneprobe.Exam("new").manifest["statements"] == 8


def scoring_with(meanwhile):
    """A model that has `meanwhile` happen during its first answer."""
    waiting = [meanwhile]

    def judge(image, statements):
        while waiting:
            waiting.pop()()
        return swatches.sees_colors(image, statements)

    return judge


def test_a_runs_name_has_one_scorer_at_a_time(project):
    refusals = []
    model = scoring_with(lambda: refusals.append(refusal_of(f"score exam --model {JUDGE} --name mine --replace")))
    sceneprobe.score("exam", model, name="mine")
    assert 'Another command is writing the run "mine"' in refusals[0]
    assert run_names(project) == ["mine"]


def test_no_run_is_stored_for_an_exam_that_was_built_again_meanwhile(project):
    with pytest.raises(SceneprobeError, match="was built again meanwhile"):
        sceneprobe.score("exam", scoring_with(lambda: sceneprobe.build("exam", size=4)))
    assert run_names(project) == []


def test_two_people_who_answer_at_once_are_shown_pictures_of_their_own(project):
    pictures = []

    def first(question, picture):
        pictures.append(picture)
        loop.interview(lambda _, other: pictures.append(other), topics="color", detector=None)

    loop.interview(first, topics="color", detector=None)
    assert len(set(pictures)) == 2
