"""What a run costs: estimated before, limited during, and recorded after."""

import random
import re

import pytest
from click.testing import CliRunner

import sceneprobe
from sceneprobe.cli.main import sceneprobe as main
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.run import run_names
from sceneprobe.models import dry_run, load_scorer, score
from tests.models.conftest import NOUNS, looks_red, noise, verdicts
from tests.models.endpoint.fake_server import completion, judge
from tests.running import run

USAGE = {"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}}
PRICE = (5, 50)  # A request costs a cent.
SECRET = 'very "secret" value'


@pytest.fixture
def billing(endpoint):
    endpoint.behaviour = lambda body: (200, {}, judge(body)[2] | {"usage": USAGE})
    return endpoint


def test_a_dry_run_asks_and_stores_nothing_and_learns_from_a_small_run(billing, make_exam, workspace):
    exam = make_exam(pairs=6)
    printed = run("score", "exam", "--model", billing.url, "--price", "5,50", "--dry-run")
    assert "needs 48 requests" in printed and "rough guess" in printed
    assert (billing.requests, run_names(exam), list(workspace.folder.glob("scores/*"))) == ([], [], [])
    score("exam", billing.url, limit=8, revision="1", workspace=workspace)
    expected = dry_run("exam", billing.url, revision="1", price=PRICE, workspace=workspace)
    assert (expected.requests, expected.reply_tokens, expected.measured_on) == (40, 4000, 8)
    assert (expected.prompt_tokens, expected.cost) == pytest.approx((40_000, 0.4), rel=0.02)
    assert dry_run("exam", billing.url, request={"seed": 1}, workspace=workspace).measured_on == 0
    score("exam", billing.url, revision="1", workspace=workspace)
    assert len(billing.requests) == 8 + expected.requests
    assert dry_run("exam", looks_red, workspace=workspace)[:2] == (48, None)


def test_a_run_stops_under_its_cost_and_resumes_to_the_totals_of_an_unbroken_one(billing, make_exam, workspace):
    exam, stops = make_exam(pairs=6), 0
    while not run_names(exam):
        billing.requests.clear()
        try:
            (done,) = score("exam", billing.url, price=PRICE, max_cost=0.205, workspace=workspace)
        except SceneprobeError as error:
            assert str(error).startswith("Stopped after spending $0.20, ")
            stops += 1
        assert len(billing.requests) <= 20 and stops <= 2
    assert (stops, verdicts(done)) == (2, [True] * 48)
    usage = done.manifest["usage"]
    assert (usage["prompt_tokens"], usage["reply_tokens"], usage["cost"]) == (48_000, 4800, pytest.approx(0.48))


def test_a_model_that_samples_its_answers_keeps_what_was_paid_for(endpoint, make_exam, workspace, capsys):
    """One answer in ten flips by chance, so a sample seldom repeats exactly."""
    chance = random.Random(0)
    endpoint.behaviour = lambda _: (200, {}, completion("No" if chance.random() < 0.1 else "Yes")[2] | {"usage": USAGE})
    make_exam(pairs=8, nouns=NOUNS)
    options = {"price": PRICE, "max_cost": 0.3, "request": {"temperature": 1}, "concurrency": 1, "workspace": workspace}
    for _ in range(8):
        with pytest.raises(SceneprobeError, match="Stopped"):
            score("exam", endpoint.url, **options)
    assert "starts again" not in capsys.readouterr().err


def test_each_exam_gets_the_cost_of_its_own_statements_even_when_they_are_reused(billing, make_exam, workspace):
    make_exam("a", nouns=NOUNS[:1]), make_exam("b", nouns=NOUNS[:2])
    score(["a", "b"], billing.url, revision="1", workspace=workspace)
    runs = score(["a", "b"], billing.url, revision="1", price="5,50,0", workspace=workspace)
    assert [each.manifest["usage"]["cost"] for each in runs] == pytest.approx([12 * 0.008, 24 * 0.008])
    assert len(billing.requests) == 24


def test_reports_show_tokens_cost_and_time_beside_accuracy(billing, make_exam, workspace):
    make_exam()
    billing.behaviour = lambda body: (200, {}, judge(body)[2] | {"usage": USAGE, "model": "org/seer-2026-01-31"})
    score("exam", billing.url, price=PRICE, workspace=workspace)
    score("exam", looks_red, workspace=workspace)
    printed = run("report", "exam", "--markdown")
    assert re.search(r"\| seer +\| +100.0 .*\| +24,000 +\| +2,400 +\| +\S*\$0.24 +\| +[\d.]+ s +\|", printed)
    assert "org/seer-2026-01-31" in printed
    board = sceneprobe.leaderboard("exam", workspace=workspace).set_index("run")
    assert board["cost"].fillna(-1).to_dict() == pytest.approx({"seer": 0.24, "looks_red": -1})
    assert (board["seconds"] > 0).all()


def test_a_cost_that_cannot_be_counted_is_not_promised(endpoint, make_exam, workspace):
    make_exam()
    with pytest.raises(SceneprobeError, match="does not count tokens"):
        score("exam", endpoint.url, price=PRICE, max_cost=1, workspace=workspace)
    assert len(endpoint.requests) == 1


def test_request_fields_are_sent_as_given_and_tell_runs_apart(endpoint, make_exam, workspace):
    exam = make_exam(pairs=1)
    asking = ["score", "exam", "--model", endpoint.url, "--revision", "1"]
    run(*asking)
    run(*asking, "--request", "effort=high")
    run(*asking, "--request", '{"max_completion_tokens": 99}', "--request", "a.b=False", "--request", "logprobs=null")
    assert run_names(exam) == ["seer", "seer-b-false-logprobs-none-max_completion_tokens-99", "seer-high"]
    fields = {name: value for name, value in endpoint.requests[-1][1].items() if name not in ("model", "messages")}
    assert (len(endpoint.requests), fields) == (24, {"temperature": 0, "max_completion_tokens": 99, "a": {"b": False}})
    with pytest.raises(SceneprobeError, match="differs in its request"):
        sceneprobe.score("exam", endpoint.url, name="seer-high", revision="1", workspace=workspace)


def test_a_users_own_field_is_never_given_up(endpoint):
    endpoint.behaviour = lambda body: (400, {}, {"error": "No temperature."}) if "temperature" in body else judge(body)
    with pytest.raises(SceneprobeError, match="No temperature"):
        load_scorer(endpoint.url, request={"temperature": 0.5}).margins(noise(0), ["a"])


def test_a_headers_value_is_sent_but_never_stored_or_shown(endpoint, make_exam, workspace):
    make_exam(pairs=1)
    endpoint.behaviour = lambda body: (200, {}, judge(body)[2] | {"model": SECRET})
    asking = ["score", "exam", "--model", endpoint.url, "--revision", "1", "--header"]
    printed = CliRunner().invoke(main, [*asking, f"X-Key: {SECRET}"], catch_exceptions=False).output
    assert endpoint.last_headers["X-Key"] == SECRET
    assert not any(b"secret" in file.read_bytes() for file in workspace.folder.rglob("*") if file.is_file())
    endpoint.behaviour = lambda _: (401, {}, {"error": f"Wrong key {SECRET}"})
    for header in f"X-Key: {SECRET}", SECRET, f"{SECRET}: x", f"X-Key: {SECRET}\nmore":
        result = CliRunner().invoke(main, [*asking, header, "--blind"])
        assert result.exit_code != 0
        printed += result.output + str(result.exception)
    assert "Wrong key ***" in printed and "secret" not in printed


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"price": "1.25"}, "is no price"),
        ({"price": (1, -1)}, "is no price"),
        ({"max_cost": 5}, "needs --price"),
        ({"price": PRICE, "max_cost": 0}, "above 0"),
        ({"request": {"stream": True}}, 'sets the request field "stream" itself'),
        ({"headers": {"api-key": ""}}, 'header "api-key" is empty'),
        ({"price": PRICE}, "--price is for a model behind an API"),
    ],
)
def test_options_that_cannot_be_kept_are_refused(options, cause):
    with pytest.raises(SceneprobeError, match=cause):
        load_scorer(looks_red, **options)
