"""What the Results page says of workspaces in awkward states."""

import re
import shutil
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from sceneprobe import build, import_scenes, render
from sceneprobe.workspace import Workspace
from testbed.browser import Dashboard
from testbed.simulated import class_rows, margins_of, quartet_rows, store_exam, store_run
from testbed.simulated_ladders import LadderModel, ladder_rows
from tests.running import run

pytestmark = pytest.mark.browser
ROWS = quartet_rows(150, 100, nouns=["fish", "shark"])


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("states") / "workspace", "embedded")
    with Dashboard(workspace, browser) as dashboard:
        yield workspace, dashboard


@pytest.fixture
def workspace(served):
    served[1].page.goto("about:blank")
    shutil.rmtree(served[0].folder, ignore_errors=True)
    return served[0]


@pytest.fixture
def dashboard(served):
    yield served[1]
    served[1].page.set_viewport_size({"width": 1400, "height": 900})


@pytest.fixture
def exam(workspace):
    exam = store_exam(ROWS, workspace)
    store_run(exam, ROWS, margins_of(ROWS, 1.5), "chat", model="lab/chat-2b")
    store_run(exam, ROWS, margins_of(ROWS, 0.5, 1), "dual", decides=False, family="dual encoder")
    return exam


def ranking(dashboard):
    return dashboard.page.locator(".ranges").first.get_by_role("link")


def test_advice_fits_what_the_workspace_holds(dashboard, workspace, exam):
    dashboard.open("?category=spatial", "For the lower limit, another exam must be built from the graph.")
    expect(dashboard.page.get_by_text("No statements:")).to_have_count(0)
    store_exam(quartet_rows(150, 100, hops=(1, 2)), workspace, "long", "complexity")
    dashboard.open("", "score long --model lab/chat-2b --name chat")
    expect(dashboard.page.get_by_text("--kind complexity")).to_have_count(0)


def test_only_builds_that_the_graph_supports_are_advised(dashboard, workspace, tmp_path):
    scenes = render(tmp_path / "scenes", 12)
    import_scenes(scenes.parent / "images", format="photographs", dataset="bare", workspace=workspace)
    dashboard.open("", "bare has no annotations")
    expect(dashboard.page.get_by_text("build exam")).to_have_count(0)
    lines = (f"{number},bus,is,{('red', 'blue')[number % 2]}" for number in range(8))
    (table := tmp_path / "colors.csv").write_text("\n".join(["image,subject,predicate,object", *lines]))
    import_scenes(table, workspace=workspace)
    dashboard.open("", "build exam")
    score_at_random(build("exam", workspace=workspace))
    dashboard.open("", "There is no way to measure the upper limit here")
    expect(dashboard.page.get_by_text("--kind")).to_have_count(0)
    import_scenes(scenes, workspace=workspace)
    score_at_random(build("crops", size=100, seed=7, workspace=workspace))
    dashboard.open("?exam=crops", "build crops-2 --kind clean --seed 7 --size 100")
    dashboard.sees("build hops --kind complexity")


def score_at_random(exam):
    rows = exam.scan().collect()
    store_run(exam, rows, np.random.default_rng(0).normal(size=len(rows)))


def test_damaged_files_and_unrelated_runs_block_nothing_else(dashboard, workspace, exam):
    store_exam(ROWS, workspace, "a-cut").path.write_text("PAR1")
    store_run(exam, ROWS, margins_of(ROWS), "torn").path.write_text("PAR1")
    for name, part in (("front", ROWS.head(400)), ("back", ROWS.tail(200))):
        store_run(exam, part, margins_of(part, 0.7), name)
    dashboard.open("", "torn is left out.")
    expect(ranking(dashboard)).to_have_text(["chat", "dual", "front"])
    dashboard.sees("back is not ranked: it answered 33% of the statements.")
    dashboard.choose("Exam", "a-cut", "a-cut.parquet is damaged")
    dashboard.open("?tab=compare&baseline=front&candidate=back&metric=auc", '"front" and "back" have no statement with')
    dashboard.choose("Candidate", "chat", "auc on the statements that both runs scored")


def test_whatever_the_address_asks_for_is_applied_or_is_said_not_to_be(dashboard, exam):
    dashboard.open("?metric=f1&runs=ghost&by=colour&tab=money", "Leaderboard")
    for name in ("f1", "ghost", "colour", "money"):
        dashboard.sees(f'there is no "{name}" here')
    dashboard.open("failures?run=ghost", 'Run: there is no "ghost" here, so this shows "chat".')
    dashboard.open("?tab=audit&category=color", "The audit is of the whole exam")
    expect(
        dashboard.page.locator(".filters").or_(dashboard.page.get_by_role("combobox", name="Category"))
    ).to_have_count(0)


def test_each_metric_ranks_the_best_run_first_and_explains_who_is_missing(dashboard, exam):
    store_run(exam, ROWS, margins_of(ROWS, 9), "a-shy", np.where(ROWS["number"] % 10 < 3, "neither", "scored"))
    dashboard.open("?metric=neither", "fewest first")
    expect(ranking(dashboard).last).to_have_text("a-shy")
    dashboard.follow("a-shy", "45 quartets where a-shy replied with neither yes nor no: 180 of 600")
    dashboard.open("?metric=accuracy&by=hops&hops=1", "dual is not ranked: it gives no yes or no.")
    expect(ranking(dashboard)).to_have_text(["chat", "a-shy"])
    dashboard.sees("The leaderboard counts each category once")


def test_the_links_between_pages_keep_each_pages_view(dashboard, workspace, exam):
    store_run(store_exam(ROWS, workspace, "other"), ROWS, margins_of(ROWS), "chat")
    dashboard.open("?exam=other&metric=auc&by=size&tab=weak+spots&category=color", "None was confirmed")
    start = dashboard.page.url
    dashboard.go("Failures", "category: color")
    expect(dashboard.page).to_have_url(re.compile("failures.exam=other&metric=auc"))
    dashboard.go("Results", "None was confirmed")
    dashboard.go("Graph", "is empty")
    dashboard.go("Results", "None was confirmed")
    expect(dashboard.page).to_have_url(start)


def test_classes_and_statements_apart_lead_to_their_own_mistakes(dashboard, workspace):
    rows = ROWS.with_columns(
        category=pl.lit("presence"),
        phrases=pl.concat_arr("concept", pl.lit("is"), pl.lit("present")).reshape((-1, 1, 3)),
        source=pl.when(pl.col("number") < 20).then(pl.lit("VQA v2")),
        origin=pl.lit("answered"),
    )
    margins = margins_of(rows, 9) - 99 * (rows["concept"] == "shark").to_numpy()
    store_run(store_exam(rows, workspace), rows, np.where(rows["number"] < 20, -9, margins))
    sharks = len(rows.filter(pl.col("concept") == "shark", pl.col("number") >= 20))
    dashboard.open("?tab=classes", "misses / false alarms")
    dashboard.follow("100 / 0", f"{sharks // 2} of {sharks} statements are answered wrongly")
    dashboard.open("?tab=weak+spots", "its own level")
    dashboard.follow("class shark, always denied", f"{sharks // 2} of {sharks} statements are answered wrongly")
    dashboard.open("", "Reported apart")
    dashboard.follow("run, presence, from VQA", "20 quartets with a mistake by run, by paired accuracy: 80 of 80")


def test_the_first_screen_leads_with_the_users_classes_and_no_heat_map_is_cut_off_on_a_laptop(dashboard, workspace):
    rows = pl.concat([class_rows(), ROWS], how="diagonal_relaxed")
    exam, sharks = store_exam(rows, workspace), (rows["class_name"] == "shark").fill_null(False).to_numpy()
    store_run(exam, rows, margins_of(rows, 4) - 9 * sharks * (rows["number"].to_numpy() % 10 < 7), "misses-sharks")
    for number in range(3):
        store_run(exam, rows, margins_of(rows, 2, number), f"a-model-with-a-long-name-{number}b-instruct")
    dashboard.page.set_viewport_size({"width": 1280, "height": 720})
    dashboard.open("", "Limits")
    expect(dashboard.text("misses-sharks misses shark (70% of the frames with it)")).to_be_in_viewport()
    expect(dashboard.page.locator(".stMain h3").first).to_have_text("Your classes")
    expect(dashboard.page.locator(".heat")).to_have_count(2)
    assert not dashboard.page.locator(".scroll").evaluate_all("all => all.some(e => e.scrollWidth > e.clientWidth)")
    dashboard.follow("70 / 0", "56 of 160 statements are answered wrongly")


def test_checkpoints_are_drawn_over_their_steps_and_keep_their_colors(dashboard, exam):
    def color():
        return dashboard.page.locator(".legend span").filter(has_text="dual").first.get_attribute("class")

    dashboard.open("", "Limits")
    before = color()
    for step in (100, 200, 1000):
        store_run(exam, ROWS, margins_of(ROWS, step / 1000, step), f"a-tuned-{step}", step=step)
    dashboard.open("", "From step 100 (a-tuned-100) to step 1,000 (a-tuned-1000), the model got clearly better")
    for name in ("overall", "color", "presence", "spatial"):
        expect(dashboard.page.get_by_role("img", name=f"{name} by training step").locator("circle")).to_have_count(3)
    assert color() == before


def test_a_hard_exam_leads_with_breaking_points_and_their_curves(dashboard, workspace):
    rows = ladder_rows()
    exam = store_exam(rows, workspace, kind="hard")
    for name, point in (("weak", 6), ("strong", 24)):
        store_run(exam, rows, LadderModel(point).margins(rows), name)
    dashboard.open("", "Breaking points")
    dashboard.settle()
    expect(dashboard.page.locator(".stMain").get_by_text("Breaking points", exact=True)).to_have_count(1)


def test_on_a_phone_the_reports_charts_are_wide_and_no_column_is_hidden(dashboard, workspace, exam, tmp_path):
    long = quartet_rows(150, 100, hops=(1, 2))
    store_run(
        store_exam(long, workspace, "hops", "complexity"),
        long,
        margins_of(long),
        "a-model-with-a-long-name-3b-instruct",
    )
    run("report", "exam", "hops", "--html", tmp_path / "report.html", "--workspace", workspace.folder)
    page = dashboard.page
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    assert min(page.locator(".track").evaluate_all("all => all.map(each => each.clientWidth)")) > 300
    assert (
        page.locator("html, .scroll").evaluate_all("all => all.filter(e => e.scrollWidth > e.clientWidth).length") == 0
    )
    for axis in page.locator(".axis").all():
        boxes = [label.bounding_box() for label in axis.locator("i").all()]
        assert all(left["x"] + left["width"] < right["x"] for left, right in pairwise(boxes))
