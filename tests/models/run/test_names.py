import pytest

from sceneprobe.exams.runs.trainings import training_step
from sceneprobe.models import score
from tests.models.conftest import looks_red

STEPS = {
    "checkpoint-500": 500,
    "global_step1200": 1200,
    "epoch=3-step=500": 500,
    "iter_0000040": 40,
    "epoch-3": 3,
    "SmolVLM-256M-Instruct": None,
    "ckpt-7b": None,
    "twitter-2": None,
}


@pytest.mark.parametrize("name", STEPS)
def test_the_step_is_read_from_a_checkpoints_name(name):
    assert training_step(None, name) == STEPS[name]


def test_a_given_step_wins_over_the_name_even_when_it_is_zero(make_exam, workspace):
    make_exam()
    runs = [score("exam", looks_red, revision="step7", step=step, workspace=workspace)[0] for step in (None, 0)]
    assert [run.manifest["step"] for run in runs] == [7, 0]
