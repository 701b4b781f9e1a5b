import re
import time
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from sceneprobe.analysis.api import report, weak_spots
from sceneprobe.analysis.weakness.slice_queries import cypher_string, slice_query
from sceneprobe.discovery import review
from sceneprobe.exams.decisions import rejected_groups, rejected_keys
from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.graphdb import open_graph
from sceneprobe.graphdb.edits import write_back
from sceneprobe.graphdb.image_graph import StoredPhrase
from sceneprobe.graphdb.neo4j.connection import connect
from sceneprobe.graphdb.queries import query, recipes
from testbed.browser import PATIENCE
from testbed.simulated import HOSTILE
from tests.dashboard.furnishing import add_run

pytestmark = pytest.mark.browser
# For tests that read only exams and runs, which are the same with either engine.
on_one_engine = pytest.mark.parametrize("furnished", ["embedded"], indirect=True)
NAMES = [name.lower() for name in HOSTILE]


def figure(workspace, run, by, name, metric="paired_accuracy", **options):
    table = report("exam", [by], runs=run, metrics=metric, **options, workspace=workspace)
    return f"{100 * table[table['slice'] == name]['value'].item():.1f}"


@on_one_engine
def test_results_show_the_reports_figures_and_every_chart(dashboard, furnished):
    dashboard.open("", "No statements: scene, room")
    expect(dashboard.page.get_by_label("weak, color")).to_contain_text(figure(furnished, "weak", "category", "color"))
    for chart in ("Radar chart of the categories", "Curve over hops", "Curve over shots"):
        expect(dashboard.page.get_by_role("img", name=chart)).to_be_visible()
    for words in ("3 phrases (lower limit)", "tight crop (upper limit)", "No run is clearly the best"):
        dashboard.sees(words)
    expect(dashboard.page.get_by_test_id("stSidebar")).to_contain_text("a model that ignores the image scores 50%")
    dashboard.page.get_by_role("link", name="See the audit").click()
    for words in ("No blind rule is clearly off chance", "50.0 exactly", "Thin categories"):
        dashboard.sees(words)
    dashboard.follow("All metrics", "calibrated")
    expect(dashboard.page.get_by_role("row", name="weak")).to_contain_text(
        figure(furnished, "weak", "overall", "overall", "auc")
    )
    dashboard.follow("Compare", "on the statements that both runs scored")
    dashboard.choose("Baseline", "weak", "Where the candidate is weaker")
    expect(dashboard.page.get_by_role("row", name="overall")).to_contain_text("better")


@on_one_engine
def test_choices_go_into_an_address_that_shows_the_same_view_afresh(dashboard, furnished):
    dashboard.open("", "Leaderboard")
    dashboard.choose("Metric", "auc", "AUC by category")
    dashboard.choose("Split by", "concept", "AUC by concept")
    dashboard.choose("Runs", "weak", "AUC by concept")
    expect(dashboard.page).to_have_url(re.compile("runs=weak"))
    dashboard.open(dashboard.page.url.removeprefix(f"{dashboard.address}/"), "AUC by concept")
    expect(dashboard.page.locator(".heat").first.locator(".run")).to_have_text(["weak"])
    for name in NAMES:
        cell = dashboard.page.get_by_role("link", name=f"weak, {name}", exact=True)
        expect(cell).to_contain_text(figure(furnished, "weak", "concept", name, "auc"))
    dashboard.choose("Also filter by", "size", "AUC by concept")
    dashboard.choose("Size", "medium", "size: medium")
    dashboard.choose("Also filter by", "nothing", "AUC by concept")
    expect(dashboard.page.locator(".filters")).to_have_count(0)
    dashboard.page.go_back()
    dashboard.sees("size: medium")
    dashboard.choose("Exam", "hops", "hops: 1,")
    expect(dashboard.page.locator(".filters")).to_have_count(0)


def test_a_cell_leads_to_its_quartets_where_a_label_can_be_rejected_and_restored(dashboard, furnished):
    dashboard.open("", "Leaderboard")
    dashboard.follow("weak, color", "with a mistake by weak")
    cards, exam = dashboard.page.locator(".quartet"), Exam("exam", furnished)
    expect(cards).to_have_count(8)
    expect(cards.first).to_contain_text(re.compile(r"color.*margin [+-]\d.*witness: ", re.DOTALL))
    expect(cards.first.locator("img")).to_have_count(2)
    worst = cards.first.text_content()
    dashboard.follow("Reject label", "Reports leave out")
    expect(cards.first).not_to_have_text(worst)
    assert rejected_groups(exam)
    dashboard.follow("Undo", "Undone.")
    expect(cards.first).to_have_text(worst)
    assert not rejected_groups(exam)
    dashboard.page.get_by_role("link", name="Next").last.click()
    dashboard.sees("Previous")
    expect(dashboard.text("Back to the results")).to_be_in_viewport()
    cards.first.get_by_role("link", name="shapes/").first.click()
    dashboard.sees("Local level")
    dashboard.go("Failures", "Previous")
    dashboard.choose("Show", "likely wrong labels", "Judged by rival, strong")
    dashboard.follow("Back to the results", "Leaderboard")


def test_a_weak_spot_leads_to_its_quartets_and_its_query_to_its_statements(dashboard, furnished):
    dashboard.open("?runs=strong", "Leaderboard")
    dashboard.follow("Weak spots", "its own level")
    dashboard.follow("category color", "with a mistake by strong")
    (cypher,) = weak_spots("exam", "strong", workspace=furnished).query("slice == 'category color'")["cypher"]
    assert figure(furnished, "strong", "category", "color", slice=cypher) == figure(
        furnished, "strong", "category", "color"
    )


def test_the_query_of_any_slice_selects_its_statements_whatever_the_names(furnished):
    for by in ("concept", "size", "position", "relation", "dataset"):
        sizes = report("exam", by, runs="weak", metrics="neither", workspace=furnished).query("by == @by")
        largest = sizes[sizes["slice"] != "(none)"].nlargest(1, "statements")["slice"]
        for name in NAMES if by == "concept" else largest:
            inside = report(
                "exam", by, runs="weak", metrics="neither", slice=slice_query({by: name}), workspace=furnished
            )
            found, whole = (table[table["slice"] == name]["statements"].item() for table in (inside, sizes))
            # The rest say that there is none of the thing.
            assert found > 0.8 * whole, (by, name)


def test_an_image_stands_beside_its_graph_with_odd_names_as_text(dashboard, furnished):
    dashboard.open("graph", "60 images.")
    dashboard.follow("Next", "Previous")
    for name in NAMES:
        cypher = f"MATCH (i:Image)-[:DEPICTS]->(e:Entity) WHERE e.name = {cypher_string(name)} RETURN i.key AS key"
        key = query(cypher, workspace=furnished)["key"].min()
        dashboard.page.get_by_role("textbox", name="Image").fill(key)
        dashboard.page.keyboard.press("Enter")
        expect(dashboard.page.get_by_role("img", name=key).and_(dashboard.page.locator(".scene"))).to_contain_text(name)
        expect(dashboard.page.get_by_test_id("stGraphVizChart").last).to_contain_text(name)
    dashboard.choose("Phrases", "all", "to the left of")
    dashboard.follow("Distributions", "Entity combination")


def test_a_query_can_be_browsed_applied_to_the_results_and_built_into_an_exam(dashboard, furnished):
    dashboard.open("graph?tab=query", "Recipe")
    dashboard.choose("Recipe", "Small things: under 2% of the picture", " rows.")
    cypher = "MATCH (e:Entity) WHERE e.name = '<script>' RETURN e"
    dashboard.page.get_by_role("textbox", name="Cypher").fill(cypher)
    dashboard.press("Run", f"{len(query(cypher, workspace=furnished))} rows.")
    dashboard.sees("<script>, in shapes/")
    # The exam is of the query in the box, though that has not been run.
    cypher = "MATCH (e:Entity) WHERE e.name IN ['<script>', '=1+1'] RETURN e"
    dashboard.page.get_by_role("textbox", name="Cypher").fill(cypher)
    dashboard.page.get_by_role("textbox", name="New exam's name").fill("exam")
    dashboard.press("Build an exam of it", "Choose another name")
    dashboard.sees(f"{len(query(cypher, workspace=furnished))} rows.")
    dashboard.page.get_by_role("textbox", name="New exam's name").fill("scripts")
    dashboard.press("Build an exam of it", "score scripts")
    assert Exam("scripts", furnished).manifest["options"]["slice"] == cypher
    dashboard.follow("Browse its images", f"query: {cypher}")
    dashboard.follow("Query", " rows.")
    dashboard.follow("Apply to the results", f"slice: {cypher}")
    expected = figure(furnished, "weak", "category", "spatial", slice=cypher)
    expect(dashboard.page.get_by_label("weak, spatial")).to_contain_text(expected)
    dashboard.open("?exam=scripts", "score scripts --model NAME --name")


def test_a_query_that_writes_or_names_a_file_is_refused(dashboard, furnished, scenes):
    dashboard.open(f"graph?tab=query&query={quote('MATCH (n) DETACH DELETE n')}", "may only read")
    assert len(query("MATCH (i:Image) RETURN i.key", workspace=furnished)) == 60
    dashboard.open(f"?slice={quote(str(scenes))}", "That is no query")


def test_every_recipe_on_offer_finds_something_and_a_phrase_links_to_its_image(dashboard, furnished):
    dashboard.open("graph?tab=query", "Recipe")
    dashboard.option("Recipe", "Images of shapes")
    offered = set(dashboard.page.get_by_role("option").all_inner_texts())
    found = {title for title, cypher in recipes() if len(query(cypher, workspace=furnished))}
    assert offered & dict(recipes()).keys() == found
    assert len(offered) >= 7
    cypher = "MATCH (:Image {key: 'shapes/rendered-s0-000031'})-[:DEPICTS]->()-[r:RELATION]->() RETURN r"
    dashboard.open(f"graph?tab=query&query={quote(cypher)}", re.compile(r"\S to the left of \S.*, in shapes/"))
    dashboard.follow("shapes/rendered-s0-000031", "Local level")
    expect(dashboard.page.locator(".scene")).to_have_attribute("aria-label", "shapes/rendered-s0-000031")


SLOW = (
    "MATCH (a:Entity), (b:Entity), (c:Entity), (d:Entity), (e:Entity) WHERE a.x * b.x + c.x * d.x + e.x < -999 RETURN a"
)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE / 1000
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_stop_ends_a_query_and_one_that_ran_out_of_time_is_not_run_again_by_another_tab(dashboard, furnished):
    def running():
        if furnished.graph == "embedded":
            return dashboard.processes()
        with connect(furnished.graph) as connection:
            listed = connection.values("SHOW TRANSACTIONS YIELD transactionId, currentQuery")
        return {id for id, text in listed if "-999" in text}

    dashboard.open(f"graph?tab=query&seconds=600&query={quote(SLOW)}", "Running the query")
    wait_until(running)
    dashboard.page.get_by_role("button", name="Stop").click()
    dashboard.sees("The query was stopped.")
    wait_until(lambda: not running())
    dashboard.page.get_by_role("spinbutton", name="Time limit").fill("1")
    dashboard.press("Run", "time limit of 1 s")
    wait_until(lambda: not running())
    dashboard.page.get_by_role("link", name="Images", exact=True).click()
    runs = set()  # A query that is run again would be seen here, since it lasts a second.
    wait_until(
        lambda: (
            runs.update(running())
            or (
                all(dashboard.text(each).is_visible() for each in ("query: MATCH", "time limit of 1 s"))
                and not dashboard.is_running()
            )
        )
    )
    assert not runs
    dashboard.page.get_by_title("Remove this filter").click()
    dashboard.sees("60 images.")


def test_an_image_is_found_by_part_of_its_name_or_by_what_it_shows(dashboard, furnished):
    showing = query("MATCH (i:Image)-[:DEPICTS]->({name: '=1+1'}) RETURN DISTINCT i.key", workspace=furnished)
    dashboard.open("graph?image=nothing", 'has no image "nothing"')
    for words, then in (
        ("S0-00004", "10 images."),
        ("=1+1", f"{len(showing)} images."),
        ("yeti", 'No image has "yeti"'),
    ):
        dashboard.page.get_by_role("textbox", name="Image").fill(words)
        dashboard.page.keyboard.press("Enter")
        dashboard.sees(then)


def test_a_long_statement_asks_which_phrase_is_wrong_and_says_what_each_takes_with_it(dashboard, furnished):
    dashboard.open("failures?exam=hops&run=weak&hops=3", "Decided by: ")
    statement = dashboard.page.locator(".statement").first
    expect(statement.locator("mark").first).to_be_visible()
    dashboard.follow("Reject label", "Which phrase is wrong")
    options = dashboard.page.locator(".outcome .links").filter(has_text="Rejecting it removes")
    expect(options.first).to_contain_text(statement.get_by_text("Decided by: ").inner_text().partition(": ")[2])
    assert options.count() >= 3 and not rejected_keys(furnished)
    promised = re.search(r"removes (([\d,]+) quartet.*)\.", options.last.inner_text())
    options.last.get_by_role("link").click()
    dashboard.sees(f"Reports leave out {promised[1]}")
    lost = sum(len(rejected_groups(Exam(name, furnished))) for name in exam_names(furnished))
    assert str(lost) == promised[2]
    (key,) = rejected_keys(furnished)
    image = "/".join(key.split("/")[:2])
    cypher = (
        f"MATCH (:Image {{key: '{image}'}})-[:DEPICTS]->()-[r:RELATION|ATTRIBUTE]->() RETURN r ORDER BY r.status DESC"
    )
    dashboard.open(f"graph?tab=query&query={quote(cypher)}", "(rejected)")
    dashboard.follow(image, "things and phrases that are rejected or known to be false: ")
    review.undo(workspace=furnished)


def counted(dashboard):
    """The quartets on the Failures page, the wrong statements in them, and all statements of the figure."""
    words = re.search(
        r"([\d,]+) quartets? .*: ([\d,]+) of ([\d,]+) statements", dashboard.text("quartets with").inner_text()
    )
    return [int(number.replace(",", "")) for number in words.groups()]


@pytest.mark.parametrize(
    ("exam", "by", "name", "metric"),
    [("exam", "category", "shape", "accuracy"), ("hops", "hops", "1", "paired_accuracy")],
)
@on_one_engine
def test_a_cell_leads_to_the_mistakes_behind_its_figure_and_back_to_the_same_view(
    dashboard, furnished, exam, by, name, metric
):
    table = report(exam, by, runs="rival", metrics=metric, workspace=furnished)
    (cell,) = table[table["slice"] == name].itertuples()
    dashboard.open(f"?exam={exam}&by={by}&metric={metric}&runs=rival", "Leaderboard")
    start = dashboard.page.url
    for way_back in (
        dashboard.page.go_back,
        dashboard.text("Back to the results").click,
        dashboard.tab("Results").click,
    ):
        dashboard.follow(f"rival, {name}", "with a mistake by rival")
        quartets, wrong, statements = counted(dashboard)
        assert (wrong, statements) == (round((1 - cell.value) * cell.statements), cell.statements)
        assert 0 < wrong / 4 <= quartets <= wrong
        way_back()
        dashboard.sees("Leaderboard")
        expect(dashboard.page).to_have_url(start)


@on_one_engine
def test_a_run_that_finishes_appears_without_a_reload(dashboard, furnished):
    dashboard.open("?exam=crops", "Limits")
    add_run(Exam("crops", furnished), "latecomer", 1)
    dashboard.sees("latecomer")


def test_a_pending_proposal_about_a_whole_image_is_drawn_as_one(dashboard, furnished):
    key = "shapes/rendered-s0-000040"
    with open_graph(furnished, write=True) as graph:
        write_back(graph, furnished, [StoredPhrase("globals", key, key, "is", "foggy", "proposed", "pending", round=1)])
    dashboard.open(f"graph?image={key}", "Global level")
    nodes = dashboard.page.get_by_test_id("stGraphVizChart").first.locator(".node")
    expect(nodes.filter(has=dashboard.page.locator("[stroke-dasharray]"))).to_have_text([re.compile(r"foggy\?")])
    dashboard.page.set_viewport_size({"width": 390, "height": 800})
    dashboard.open(f"graph?image={key}&phrases=all", "to the left of")
    assert dashboard.page.get_by_test_id("stGraphVizChart").last.locator("text").first.bounding_box()["height"] > 12
    dashboard.page.set_viewport_size({"width": 1400, "height": 900})
