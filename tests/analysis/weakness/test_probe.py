import json

import pytest

import sceneprobe
from sceneprobe.errors import SceneprobeError
from tests.models.conftest import NOUNS, looks_red
from tests.models.conftest import make_exam as make_exam
from tests.models.endpoint.fake_server import completion, judge
from tests.models.endpoint.fake_server import endpoint as endpoint
from tests.running import run


class BadAtKites:
    def __init__(self, stop_at=None):
        self.asked, self.stop_at = [], stop_at

    def __call__(self, image, statements):
        if self.stop_at is not None and len(self.asked) >= self.stop_at:
            raise KeyboardInterrupt
        self.asked += [(image.tobytes(), text) for text in statements]
        margins = looks_red(image, statements)
        return [-margin if "kite" in text else margin for text, margin in zip(statements, margins, strict=True)]


@pytest.fixture
def exam(make_exam):
    return make_exam(pairs=40, nouns=NOUNS)


def test_a_probe_keeps_to_its_budget_and_confirms_on_photographs_that_it_had_not_used(exam, workspace):
    model = BadAtKites()
    probed = sceneprobe.probe("exam", model, 300, workspace=workspace)
    assert probed.weak_spots[["slice", "value", "expected"]].to_numpy().tolist() == [["concept kite", 0, 1]]
    assert len(model.asked) == probed.asked == probed.statements == probed.run.scores().num_rows <= 300
    # Some last part of the questions holds all that confirm, and shows no picture that came before it.
    pictures = [picture for picture, _ in model.asked]
    breaks = [place for place in range(1, len(pictures)) if not set(pictures[:place]) & set(pictures[place:])]
    assert probed.weak_spots["statements"][0] in [sum("kite" in text for _, text in model.asked[n:]) for n in breaks]


def test_a_probe_resumes_and_reuses_stored_margins(exam, workspace):
    with pytest.raises(KeyboardInterrupt):
        sceneprobe.probe("exam", BadAtKites(100), 300, revision="1", workspace=workspace)
    resumed = sceneprobe.probe("exam", BadAtKites(), 300, revision="1", workspace=workspace)
    unbroken = sceneprobe.probe("exam", BadAtKites(), 300, revision="2", workspace=workspace)
    assert resumed.asked <= unbroken.asked - 100 and resumed.run.scores() == unbroken.run.scores()
    sceneprobe.score("exam", BadAtKites(), revision="3", workspace=workspace)
    assert sceneprobe.probe("exam", BadAtKites(), 300, revision="3", workspace=workspace).asked == 0


def test_a_probes_sample_never_passes_for_a_score(exam, workspace):
    name = sceneprobe.probe("exam", BadAtKites(), 300, workspace=workspace).run.name
    with pytest.raises(SceneprobeError, match="only probes"):
        sceneprobe.report("exam", workspace=workspace)
    sceneprobe.score("exam", looks_red, workspace=workspace)
    assert set(sceneprobe.report("exam", workspace=workspace)["run"]) == {"looks_red"}
    with pytest.raises(SceneprobeError, match="is a probe"):
        sceneprobe.compare("exam", "looks_red", name, workspace=workspace)
    with pytest.raises(SceneprobeError, match="differs in its probe"):
        sceneprobe.probe("exam", looks_red, 300, name="looks_red", workspace=workspace)


@pytest.mark.slow
def test_the_command_prints_json_with_the_tokens_that_an_endpoint_counted(exam, endpoint):
    def behaviour(body):
        reply = completion("No") if "kite" in body["messages"][0]["content"][1]["text"] else judge(body)
        return 200, {}, reply[2] | {"usage": {"prompt_tokens": 90, "completion_tokens": 1}}

    endpoint.behaviour = behaviour
    found = json.loads(run("probe", "exam", "--model", endpoint.url, "--budget", 300, "--json"))
    assert found["statements"] == found["asked"] == len(endpoint.requests) <= 300
    assert found["tokens"] == {"prompt": 90 * found["asked"], "reply": found["asked"]}
    assert found["weak_spots"][0]["slice"] == "concept kite"
    assert "Spent 298 of 300 statements. The model was asked 298." in run(
        "probe", "exam", "--model", endpoint.url, "--budget", 300
    )


def test_a_budget_or_an_exam_that_is_too_small_is_refused(make_exam, workspace):
    make_exam(pairs=1)
    with pytest.raises(SceneprobeError, match="at least 100"):
        sceneprobe.probe("exam", looks_red, 10, workspace=workspace)
    with pytest.raises(SceneprobeError, match="too small to search"):
        sceneprobe.probe("exam", looks_red, workspace=workspace)
