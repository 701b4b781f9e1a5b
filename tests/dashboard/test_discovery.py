"""The review desk in a browser. The tests share one dashboard, and each has reviewers and items of its own."""

import re

import pytest
from playwright.sync_api import expect

from sceneprobe import Workspace, build, label_error
from sceneprobe.discovery import review
from sceneprobe.discovery.answers import new_entity
from sceneprobe.exams.decisions import conflicts, standing
from sceneprobe.exams.exam import Exam
from sceneprobe.graphdb import patiently
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.image_graph import StoredPhrase
from testbed.browser import Dashboard, Reviewer
from testbed.detections import image_of, import_detected, propose
from testbed.simulated import HOSTILE
from tests.discovery.swatches import import_swatches

pytestmark = pytest.mark.browser
COLOR, SCENE, PROPOSALS = "tab=questions&topic=color", "tab=questions&topic=scene", "tab=proposals"


def propose_materials(workspace, count):
    buses = ((f"toy/{number}", f"toy/{number}/bus@10,20,80,60") for number in range(count))
    propose(workspace, [StoredPhrase("attributes", *bus, "made of", "metal", "proposed") for bus in buses])


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    workspace = Workspace(folder / "workspace", "embedded")
    import_swatches(folder, workspace, count=48, annotated=lambda number, _: number < 8)
    build("colors", categories="color", workspace=workspace)
    propose_materials(workspace, 40)
    hostile = StoredPhrase("attributes", "toy/0", "toy/0/bed@110,20,80,60", "is", HOSTILE[0], "proposed")
    propose(workspace, [hostile, StoredPhrase("globals", "toy/0", "toy/0", "is", "classroom", "proposed")])
    return workspace


@pytest.fixture(scope="module")
def furnished(shared):
    return shared


@pytest.fixture
def desk(dashboard, shared):
    forget_reservations(shared)
    return dashboard


def forget_reservations(workspace):
    """As if their time had run out."""
    (workspace.folder / ".reservations.json").write_text("{}")


def decided(reviewer, workspace):
    reviewer.settle()
    return sorted((each.kind, each.key) for each in standing(workspace) if each.details["by"] == reviewer.name)


def applied(workspace, image):
    patiently(lambda: sync_decisions(workspace))
    return image_of(workspace, image)


def test_photographs_take_one_key_or_a_few_and_end_in_an_exam(workspace, browser, tmp_path):
    import_detected(tmp_path, workspace, count=12)
    with Dashboard(workspace, browser) as dashboard, Reviewer(dashboard, "ann", COLOR) as ann:
        gap = ann.key
        ann.sees("is only a detection")
        ann.press("1")
        ann.is_told("counts once that is confirmed")
        entity = gap.removeprefix("color ")
        assert applied(workspace, entity.rpartition("/")[0]).entities[entity].status == "pending"

        ann.open("")
        ann.sees("0 statements")
        ann.deal_with("Enter")
        ann.is_told("photos/00: 1 dog, 1 horse; kinds absent: 2.")
        ann.press("1", "x", "ArrowRight", "r")
        ann.enter("zebrra")
        ann.press("a", "Shift+ArrowRight", "ArrowDown", "Enter")
        ann.enter("cat")
        ann.drag((150, 200, 60, 80))
        ann.enter("dog")
        ann.press("o", "Enter")
        ann.sees('Use "zebra"')
        ann.deal_with("1")
        image = applied(workspace, "photos/01")
        assert {each.name for each in image.marked("rejected")} == {"bus", "horse"}
        boxes = {each.name: each.box for each in image.marked("accepted")}
        assert (boxes["zebra"], boxes["cat"]) == ((20, 40, 120, 150), (160, 127, 90, 60))
        assert boxes["dog"] == pytest.approx((150, 200, 60, 80), abs=1)
        assert {"zebra", "cat", "bus", "giraffe"} <= image.complete and "dog" not in image.complete

        for _ in range(10):
            ann.deal_with("Enter")
        ann.sees("No photograph is waiting")
        ann.button("Build the exam").click()
        ann.sees('Built "reviewed-1"')
        manifest = Exam("reviewed-1", workspace).manifest
        assert manifest["categories"]["presence"] > 0
        ann.sees(re.compile(f"^{manifest['statements']} statements: "))


def test_proposals_are_put_in_plain_words_and_nothing_covers_a_button(desk, shared):
    with Reviewer(desk, "bea", PROPOSALS) as bea:
        bea.sees(f"The bed is {HOSTILE[0]}.")
        first = bea.deal_with("n")
        second = bea.deal_with("f")
        bea.sees("This is a classroom.")
        bea.press("r")
        bea.enter("kitchen")
        bea.is_told("Rejected: this is a classroom. Stored: this is a kitchen.")
        changes = [
            ("answer", "toy/0|is|kitchen"),
            ("deny", second),
            ("reject", first),
            ("reject", "toy/0|is|classroom"),
        ]
        assert decided(bea, shared) == changes
        notice = bea.notice.bounding_box()
        for name in ("Confirm", "Reject", "It is false", "Answer"):
            box = bea.button(name).bounding_box()
            assert notice["y"] + notice["height"] <= box["y"] <= 800 - box["height"]


def test_two_reviewers_get_different_items_and_neither_moves_the_others(desk, shared):
    with Reviewer(desk, "cal", PROPOSALS) as cal, Reviewer(desk, "dee", PROPOSALS) as dee:
        shown = dee.key
        confirmed = [cal.deal_with("y") for _ in range(3)]
        assert decided(cal, shared) == sorted(("confirm", key) for key in confirmed)
        assert shown not in confirmed

        review.confirm(shown, workspace=shared)
        assert dee.deal_with("n") == shown
        dee.sees("Conflict.")
        assert applied(shared, shown.partition("/bus")[0]).phrases[shown].status == "accepted"
        dee.button("Keep the second").click()
        assert decided(dee, shared) == [("reject", shown)]
        assert applied(shared, shown.partition("/bus")[0]).phrases[shown].status == "rejected"
        expect(dee.page.locator(".conflict")).to_have_count(0)


def test_opposite_answers_to_one_question_are_a_conflict_and_only_one_counts(desk, shared):
    with Reviewer(desk, "eve", SCENE) as eve:
        gap = eve.key
        forget_reservations(shared)
        with Reviewer(desk, "fay", SCENE) as fay:
            assert fay.key == gap
            eve.deal_with("1")
            eve.settle()
            fay.deal_with("2")
            for reviewer in (eve, fay):
                reviewer.sees("fay: Stored: the scene is outdoor.")
            said = applied(shared, gap.removeprefix("scene ")).of("globals", "accepted")
            assert [each.object for each in said if each.category == "scene"] == ["indoor"]
            eve.button("Keep the first").click()
            eve.settle()
            assert conflicts(shared) == []


def test_a_typed_word_is_checked_first_and_the_notice_says_what_was_stored(desk, shared):
    with Reviewer(desk, "gus", COLOR) as gus:
        gus.deal_with(*"idk", "Enter")
        gus.is_told("Nothing was stored")
        assert gus.key and gus.field.input_value() == ""
        gus.enter("gren")
        gus.sees('Use "green"')
        assert decided(gus, shared) == []
        gus.deal_with("1")
        gus.enter("blue and whte")
        gus.sees('Use "white"')
        gus.deal_with("1")
        gus.is_told(re.compile(r"Stored: the \w+ is blue\. Stored: the \w+ is white\."))
        gus.enter("wood")
        gus.is_told('"wood" is listed under material, not color.')
        gus.press("Escape", "Escape")
        gus.enter("glaucous")
        gus.sees('Keep "glaucous"')
        gus.deal_with("k")
        assert sorted(key.rpartition("|")[2] for _, key in decided(gus, shared)) == [
            "blue",
            "glaucous",
            "green",
            "white",
        ]


def test_a_can_is_an_answer_and_no_doubt(desk, shared):
    for number in (1, 2):
        review.add_entity(f"toy/{number}", "man", (0, 0, 60, 90), workspace=shared)
    image = image_of(shared, "toy/1")
    cup, man = new_entity(image, "cup", None, "proposed"), "toy/1/man@0,0,60,90"
    propose(shared, [cup, holding := StoredPhrase("relations", "toy/1", man, "holding", cup.key, "proposed")])
    review.confirm(holding.key, workspace=shared)
    with Reviewer(desk, "hal", "tab=questions&topic=holding") as hal:
        hal.deal_with(*"a can", "Enter")
        hal.is_told("Stored: the man is holding the can.")


def test_undo_reopens_the_same_question_also_after_a_reload(desk, shared):
    with Reviewer(desk, "ida", COLOR) as ida:
        gaps = [ida.deal_with("1"), ida.deal_with("Escape"), ida.deal_with("2")]
        ida.settle()
        ida.page.reload()
        assert ida.key not in gaps
        for gap in reversed(gaps):
            ida.press("Control+z")
            expect(ida.item).to_have_attribute("data-key", gap)
        assert decided(ida, shared) == []


def test_a_double_click_answers_once_and_typed_text_stays_with_its_question(desk, shared):
    with Reviewer(desk, "jon", COLOR) as jon:
        gap = jon.key
        jon.field.fill("navy")
        jon.button("Answer").dblclick()
        expect(jon.item).not_to_have_attribute("data-key", gap)
        jon.settle()
        jon.is_told("is navy.")
        jon.field.fill("mar")
        jon.button("purple").dblclick()
        assert sorted(key.rpartition("|")[2] for _, key in decided(jon, shared)) == ["navy", "purple"]
        assert jon.field.input_value() == ""


def test_keys_and_clicks_are_kept_while_the_server_is_busy(desk, shared):
    with Reviewer(desk, "kim", PROPOSALS) as kim:
        expected = [("confirm", kim.key)]
        with desk.frozen():
            kim.button("Confirm").click()
            expected += [("reject", kim.deal_with("n")), ("deny", kim.deal_with("f")), ("confirm", kim.key)]
            kim.button("Confirm").click()
        assert decided(kim, shared) == sorted(expected)


def test_twenty_answers_are_one_round_that_lists_them_and_each_can_be_undone(desk, shared, monkeypatch):
    monkeypatch.setenv("SCENEPROBE_REVIEWER", "lou")
    with Reviewer(desk, "lou", COLOR) as lou:
        for count in range(20):
            lou.deal_with("5")
            if count == 10:
                lou.settle()
                lou.page.reload()
        assert len(decided(lou, shared)) == 20
        (number,) = {each.round for each in standing(shared) if each.details["by"] == "lou"}
        lou.open(f"tab=rounds&round={number}")
        expect(lou.page.get_by_role("cell", name=re.compile("^the (bus|bed) is red$"))).to_have_count(20)

        row = Exam("colors", shared).table().to_pylist()[0]
        patiently(lambda: review.reject_row("colors", row["id"], workspace=shared))
        lou.open("tab=history&person=lou")
        lou.sees("21 in all")
        label = lou.page.get_by_role("row").filter(has_text=f'Rejected the label of "{row["text"]}"')
        label.get_by_role("link", name="Undo").click()
        expect(label).to_contain_text("undone")
        assert len(decided(lou, shared)) == 20
        lou.open(f"tab=history&round={number}")
        lou.sees("20 in all")


def test_a_blind_check_of_a_sample_gives_the_exam_its_label_error(desk, shared):
    labels = dict(zip(*Exam("colors", shared).table(["id", "label"]).to_pydict().values(), strict=True))
    with Reviewer(desk, "max", "tab=check&exam=colors") as max:
        for slip in ("", "", "wrong", "", "unclear"):
            label = labels[max.key.rpartition("|")[2]]
            cards = max.page.locator(".desk").evaluate("root => JSON.stringify(root.desk.data.cards)")
            assert not re.search(r"\b(true|false|witness)\b", cards)
            max.deal_with("u" if slip == "unclear" else "ft"[label != bool(slip)])
        max.sees("20.0 (3.6-62.4)")
    assert label_error("colors", workspace=shared)[["checked", "wrong", "unclear"]].values.tolist() == [[5, 0.2, 0.2]]


def test_rounds_with_no_new_concept_say_so_and_draw_no_empty_chart(workspace, browser, tmp_path):
    import_swatches(tmp_path, workspace, count=5, annotated=lambda number, _: number > 0)
    propose(workspace, [StoredPhrase("attributes", "toy/0", "toy/0/bus@10,20,80,60", "is", "red", "proposed")])
    with Dashboard(workspace, browser) as dashboard:
        dashboard.open("discovery?tab=rounds", "No round has brought a concept")
        dashboard.sees("What became of each round's additions")
        assert dashboard.page.locator(".bars").count() == 0


@pytest.mark.neo4j
def test_two_reviewers_on_one_neo4j_lose_and_misplace_nothing(neo4j_workspace, browser, tmp_path):
    import_swatches(tmp_path, neo4j_workspace, count=30)
    propose_materials(neo4j_workspace, 30)
    other = Workspace(tmp_path / "other", neo4j_workspace.graph)
    with (
        Dashboard(neo4j_workspace, browser) as here,
        Dashboard(other, browser) as there,
        Reviewer(here, "ned", PROPOSALS) as ned,
        Reviewer(there, "oda", PROPOSALS) as oda,
    ):
        meant = [
            pair for _ in range(12) for pair in ((ned.deal_with("y"), "accepted"), (oda.deal_with("n"), "rejected"))
        ]
        ned.settle()
        oda.settle()
        for workspace in (neo4j_workspace, other, neo4j_workspace):
            patiently(lambda workspace=workspace: sync_decisions(workspace))
    assert len(dict(meant)) == 24
    statuses = dict(review.proposals(None, workspace=other)[["key", "status"]].values)
    assert {key: status for key, status in statuses.items() if status != "pending"} == dict(meant)
    assert standing(other) == standing(neo4j_workspace) and conflicts(other) == []
