"""The review desk in a browser. The tests share one dashboard and two pages, and each has names of its own."""

import re

import pytest
from playwright.sync_api import expect

from sceneprobe import Workspace, build, label_error
from sceneprobe.discovery import review
from sceneprobe.discovery.answers import new_entity
from sceneprobe.exams.decisions import conflicts, standing
from sceneprobe.exams.exam import Exam
from sceneprobe.graphdb import retry_while_busy
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.image_graph import StoredPhrase
from testbed.browser import Dashboard, Reviewer
from testbed.detections import image_of, import_detected, propose
from testbed.simulated import HOSTILE
from tests.discovery.swatches import import_swatches

pytestmark = pytest.mark.browser
COLOR, SCENE, PROPOSALS = "tab=questions&topic=color", "tab=questions&topic=scene", "tab=proposals"
DOUBLE_CLICK = """async (item) => {
  const click = () => new MouseEvent("click", { bubbles: true }), first = click();
  await new Promise((done) => setTimeout(done, 260));
  const second = click();
  item.querySelector(".choices button").dispatchEvent(first);
  await new Promise((done) => setTimeout(done, 700));
  item.querySelector(".choices button").dispatchEvent(second);
}"""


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


@pytest.fixture(scope="module")
def person(dashboard):
    with Reviewer(dashboard, "", PROPOSALS) as reviewer:
        yield reviewer


@pytest.fixture(scope="module")
def colleague(dashboard):
    with Reviewer(dashboard, "", PROPOSALS) as reviewer:
        yield reviewer


def forget_reservations(workspace):
    """As if their time had run out."""
    (workspace.folder / ".reservations.json").write_text("{}")


def decided(reviewer, workspace):
    reviewer.settle()
    return sorted((each.kind, each.key) for each in standing(workspace) if each.details["by"] == reviewer.name)


def applied(workspace, image):
    retry_while_busy(lambda: sync_decisions(workspace))
    return image_of(workspace, image)


def marks_shown(reviewer):
    return reviewer.page.locator(".marks button:not(.removed)")


def test_corrections_of_photographs_outlast_every_slip_and_end_in_an_exam(workspace, browser, tmp_path):
    import_detected(tmp_path, workspace, count=12)
    with Dashboard(workspace, browser) as dashboard, Reviewer(dashboard, "ann", COLOR) as ann:
        ann.sees("is only a detection")
        entity = ann.deal_with("1").removeprefix("color ")
        ann.is_told("counts once that is confirmed")
        assert applied(workspace, entity.rpartition("/")[0]).entities[entity].status == "pending"

        ann.go("")
        ann.sees("0 statements")
        ann.press("Control+z")
        ann.is_told("nothing to undo in this queue")
        ann.enter("ox")
        ann.click("These are all")
        ann.is_told('"ox" has no box.')
        ann.deal_with("Escape", "Enter")
        ann.is_told("photos/00: 1 dog, 1 horse; kinds absent: 2.")

        ann.press("1", "Delete", "ArrowRight", *"zebrra", "Enter", "+", "Shift+ArrowRight", "ArrowDown")
        ann.click("These are all")
        ann.is_told("The new box has no name.")
        ann.enter("cat")
        ann.press("3", "?", "Escape", "Escape", "2")
        ann.is_told("This photograph has corrections.")
        ann.click("Remove")
        ann.press("Control+z")
        ann.is_told('Undone. Removed box 2, "zebrra".')
        ann.page.get_by_role("link", name="History").click()
        expect(ann.page.locator(".history img")).to_have_count(2)
        ann.page.get_by_role("link", name="Photographs").click()
        expect(marks_shown(ann)).to_have_text(["2 zebrra", "3 cat"])
        ann.click("Zoom in")
        expect(ann.page.locator("svg.picture")).to_have_attribute("viewBox", "75 56.25 250 187.5")
        ann.drag((150, 150, 60, 80))
        ann.press(*"dog")
        ann.click("These are all")
        ann.sees('Use "zebra"')
        corrected = ann.deal_with("1")
        ann.settle()
        image = applied(workspace, "photos/01")
        assert {each.name for each in image.entities_with("rejected")} == {"bus", "horse"}
        boxes = {each.name: each.box for each in image.entities_with("accepted")}
        assert (boxes["zebra"], boxes["cat"]) == ((20, 40, 120, 150), (160, 127, 90, 60))
        assert boxes["dog"] == pytest.approx((150, 150, 60, 80), abs=1)
        assert {"zebra", "dog", "bus", "giraffe"} <= image.complete and "cat" not in image.complete
        ann.press("Control+z")
        expect(marks_shown(ann)).to_have_text(["2 zebra", "3 cat", "4 dog"])
        assert ann.deal_with("Enter") == corrected

        for _ in range(10):
            ann.deal_with("Enter")
        ann.sees(f"sceneprobe --workspace {workspace.folder} discover --detect-only")
        ann.button("Build the exam").click()
        ann.sees(f"sceneprobe --workspace {workspace.folder} score reviewed-1")
        manifest = Exam("reviewed-1", workspace).manifest
        assert manifest["categories"]["presence"] > 0
        ann.sees(f"decisions have added {manifest['statements']} statements")


def test_proposals_take_digits_as_commands_and_letters_as_text(person, shared):
    bea = person.become("bea", PROPOSALS)
    bea.sees(f"The bed is {HOSTILE[0]}.")
    first = bea.deal_with("2")
    second = bea.deal_with("f", "Enter")
    bea.sees("This is a classroom.")
    bea.press(*"nursery")
    bea.click("Confirm")
    bea.is_told('You typed "nursery".')
    bea.deal_with("Escape", *"kitchen", "Enter")
    bea.is_told("Rejected: this is a classroom. Stored: this is a kitchen.")
    changes = [("answer", "toy/0|is|kitchen"), ("deny", second), ("reject", first), ("reject", "toy/0|is|classroom")]
    assert decided(bea, shared) == changes
    notice = bea.notice.bounding_box()
    for name in ("Confirm", "Reject", "It is false", "Answer"):
        box = bea.button(name).bounding_box()
        assert notice["y"] + notice["height"] <= box["y"] <= 800 - box["height"]


def test_two_reviewers_get_different_items_and_settling_their_conflict_can_be_undone(person, colleague, shared):
    cal, dee = person.become("cal", PROPOSALS), colleague.become("dee", PROPOSALS)
    shown = dee.key
    confirmed = [cal.deal_with("1") for _ in range(3)]
    assert decided(cal, shared) == sorted(("confirm", key) for key in confirmed)
    assert shown not in confirmed

    def status():
        dee.settle()
        return applied(shared, shown.partition("/bus")[0]).phrases[shown].status

    retry_while_busy(lambda: review.confirm(shown, workspace=shared))
    assert dee.deal_with("2") == shown
    expect(dee.page.locator(".conflict img")).to_have_count(1)
    assert status() == "accepted"
    dee.click("Keep the second")
    assert status() == "rejected"
    dee.press("Control+z")
    dee.is_told("Undone. The conflict is open again.")
    assert status() == "accepted"
    dee.click("Keep the first")
    expect(dee.page.locator(".conflict")).to_have_count(0)
    dee.press("Control+z", "Control+z")
    dee.is_told("Undone. Rejected: the bus is made of metal.")
    assert (status(), decided(dee, shared), conflicts(shared)) == ("accepted", [], [])


def test_opposite_answers_to_one_question_are_a_conflict_and_only_one_counts(person, colleague, shared):
    eve = person.become("eve", SCENE)
    gap = eve.key
    forget_reservations(shared)
    fay = colleague.become("fay", SCENE)
    assert fay.key == gap
    eve.deal_with("1")
    eve.settle()
    fay.deal_with("2")
    for reviewer in (eve, fay):
        reviewer.sees("fay: Stored: the scene is outdoor.")
    said = applied(shared, gap.removeprefix("scene ")).phrases_in("globals", "accepted")
    assert [each.object for each in said if each.category == "scene"] == ["indoor"]
    eve.click("Keep the first")
    eve.settle()
    assert conflicts(shared) == []
    fay.page.goto("about:blank")


def test_a_typed_word_is_checked_first_and_the_notice_says_what_was_stored(person, shared):
    gus = person.become("gus", COLOR)
    gus.deal_with(*"idk", "Enter")
    gus.is_told("Nothing was stored")
    assert gus.key and gus.field.input_value() == ""
    gus.enter("blakc")
    gus.sees('Keep "blakc"')
    assert decided(gus, shared) == []
    gus.deal_with(*"black", "Enter")
    gus.enter("blue and whte")
    gus.sees('Use "white"')
    gus.deal_with("1")
    gus.is_told(re.compile(r"Stored: the \w+ is blue\. Stored: the \w+ is white\."))
    gus.enter("wood")
    gus.is_told('"wood" is listed under material, not color.')
    gus.press("Escape", "Escape")
    gus.enter("glaucous")
    gus.sees('Keep "glaucous"')
    gus.deal_with("0")
    assert sorted(key.rpartition("|")[2] for _, key in decided(gus, shared)) == ["black", "blue", "glaucous", "white"]
    gus.sees("3 done, 1 skipped")


def test_a_can_is_an_answer_and_no_doubt(person, shared):
    for number in (1, 2):
        retry_while_busy(
            lambda number=number: review.add_entity(f"toy/{number}", "man", (0, 0, 60, 90), workspace=shared)
        )
    image = applied(shared, "toy/1")
    cup, man = new_entity(image, "cup", None, "proposed"), "toy/1/man@0,0,60,90"
    holding = StoredPhrase("relations", "toy/1", man, "holding", cup.key, "proposed")
    retry_while_busy(lambda: propose(shared, [cup, holding]))
    retry_while_busy(lambda: review.confirm(holding.key, workspace=shared))
    applied(shared, "toy/1")
    hal = person.become("hal", "tab=questions&topic=holding")
    hal.deal_with(*"a can", "Enter")
    hal.is_told("Stored: the man is holding the can.")


def test_undo_reopens_the_same_question_after_a_reload_but_not_in_a_copy_of_the_tab(person, shared):
    ida = person.become("ida", COLOR)
    gaps = [ida.deal_with("1"), ida.deal_with("Escape"), ida.deal_with("2")]
    ida.settle()
    with ida.page.expect_popup() as opened:  # It gets a copy of the tab's storage, as a duplicated tab does.
        ida.page.evaluate("void open(location.href)")
    with opened.value as copy:
        expect(copy.locator(".desk .item")).to_have_attribute("data-key", re.compile("."))
        copy.keyboard.press("Control+z")
        expect(copy.locator(".desk .notice")).to_contain_text("nothing to undo")
    ida.page.reload()
    assert ida.key not in gaps
    for gap in reversed(gaps):
        ida.press("Control+z")
        expect(ida.item).to_have_attribute("data-key", gap)
    assert decided(ida, shared) == []


def test_a_slow_double_click_answers_once_and_in_the_name_that_was_just_typed(person, shared):
    jon = person.become("jo", COLOR)
    jon.name, gap = "jon", jon.look()
    jon.page.locator(".reviewer").fill("jon")
    # The page makes the clicks, 260 ms apart on any machine. It gets to the second one late, as a busy browser would.
    jon.item.evaluate(DOUBLE_CLICK)
    assert jon.key != gap
    assert [key.rpartition("|")[2] for _, key in decided(jon, shared)] == ["white"]


def test_answers_are_one_round_that_lists_them_and_each_can_be_undone(person, shared, monkeypatch):
    monkeypatch.setenv("SCENEPROBE_REVIEWER", "lou")
    lou = person.become("lou", COLOR)
    for _ in range(10):
        lou.deal_with("5")
    assert len(decided(lou, shared)) == 10
    (number,) = {each.round for each in standing(shared) if each.details["by"] == "lou"}
    lou.visit(f"tab=rounds&round={number}")
    expect(lou.page.get_by_role("cell", name=re.compile("^the (bus|bed) is red$"))).to_have_count(10)

    row = Exam("colors", shared).table().to_pylist()[0]
    retry_while_busy(lambda: review.reject_row("colors", row["id"], workspace=shared))
    lou.visit("tab=history&person=lou")
    lou.sees("11 in all")
    expect(lou.page.locator(".history img")).to_have_count(11)
    label = lou.page.get_by_role("row").filter(has_text=f'Rejected the label of "{row["text"]}"')
    label.get_by_role("link", name="Undo").click()
    expect(label).to_contain_text("undone")
    assert len(decided(lou, shared)) == 10
    lou.visit(f"tab=history&round={number}&person=lou")
    lou.sees("10 in all")


def test_a_check_of_a_sample_stays_blind_and_stays_with_its_exam(person, shared):
    labels = dict(zip(*Exam("colors", shared).table(["id", "label"]).to_pydict().values(), strict=True))
    max = person.become("max", "tab=check&exam=colors")
    for slip in ("", "", "wrong", "", "unclear"):
        label = labels[max.key.rpartition("|")[2]]
        sent = max.page.evaluate("desk.data")
        assert not {"count", "gain"} & sent.keys()
        # Only the statement and its picture differ between cards.
        assert len({str(card | dict.fromkeys(["key", "title", "picture", "size"])) for card in sent["cards"]}) == 1
        max.deal_with("3" if slip == "unclear" else "21"[label != bool(slip)])
    max.settle()
    expect(max.page.locator(".stMain table")).to_have_count(0)
    max.page.get_by_role("link", name="History").click()
    max.sees("Judged unclear")
    max.page.get_by_role("link", name="Check", exact=True).click()
    max.sees('This is a sample of the exam "colors".')
    max.page.get_by_role("link", name="Finish, and see the label error").click()
    max.sees("20.0 (3.6-62.4)")
    assert label_error("colors", workspace=shared)[["checked", "wrong", "unclear"]].values.tolist() == [[5, 0.2, 0.2]]


def test_keys_pressed_while_the_server_is_down_are_stored_when_another_has_started(person, dashboard, shared):
    kim = person.become("kim", PROPOSALS)
    expected = [("confirm", kim.deal_with("1"))]
    kim.settle()
    with dashboard.down():
        expected += [("reject", kim.deal_with("2")), ("deny", kim.deal_with("3"))]
    assert decided(kim, shared) == sorted(expected)
    kim.press("Control+z", "Control+z", "Control+z")
    assert (decided(kim, shared), kim.key) == ([], expected[0][1])


def test_rounds_with_no_new_concept_say_so_and_draw_no_empty_chart(workspace, browser, tmp_path):
    import_swatches(tmp_path, workspace, count=5, annotated=lambda number, _: number > 0)
    propose(workspace, [StoredPhrase("attributes", "toy/0", "toy/0/bus@10,20,80,60", "is", "red", "proposed")])
    with Dashboard(workspace, browser) as dashboard:
        dashboard.open("discovery?tab=rounds", "No round has brought a concept")
        dashboard.sees("What became of each round's additions")
        assert dashboard.page.locator(".bars").count() == 0


def test_a_key_counts_while_streamlit_creates_the_desk_again(workspace, browser, tmp_path):
    import_swatches(tmp_path, workspace, count=4)
    propose_materials(workspace, 4)
    with Dashboard(workspace, browser) as dashboard, Reviewer(dashboard, "ned", PROPOSALS) as ned:
        key = ned.look()
        ned.page.evaluate(
            """() => {
                desk.root.replaceWith(desk.root.cloneNode(true));
                document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "1" }));
            }"""
        )
        expect(ned.item).not_to_have_attribute("data-key", key)
        ned.settle()
    assert [decision.subject for decision in standing(workspace)] == [key]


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
            pair for _ in range(12) for pair in ((ned.deal_with("1"), "accepted"), (oda.deal_with("2"), "rejected"))
        ]
        ned.settle()
        oda.settle()
        for workspace in (neo4j_workspace, other, neo4j_workspace):
            retry_while_busy(lambda workspace=workspace: sync_decisions(workspace))
    assert len(dict(meant)) == 24
    statuses = dict(review.proposals(None, workspace=other)[["key", "status"]].values)
    assert {key: status for key, status in statuses.items() if status != "pending"} == dict(meant)
    assert standing(other) == standing(neo4j_workspace) and conflicts(other) == []
