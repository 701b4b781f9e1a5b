"""The Discovery page: the review desk's four queues, the history of decisions, and the results of each round."""

import streamlit as st

from sceneprobe.analysis.display.html import charts
from sceneprobe.analysis.display.html.page import table
from sceneprobe.analysis.display.tables import Table, label_error_table
from sceneprobe.dashboard import desk
from sceneprobe.dashboard.ui import actions, panel, url
from sceneprobe.discovery import review
from sceneprobe.discovery.review.desk import Queue
from sceneprobe.discovery.review.history import history
from sceneprobe.discovery.topics import TOPICS
from sceneprobe.exams.decisions import acts, journal
from sceneprobe.exams.exam import Exam, exam_names
from sceneprobe.graphdb import retry_while_busy
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.workspace import Workspace

PAGE = 25  # rows on one page of a list
THUMBNAIL_SIDE = 400
# The URL parameters that are kept when the user switches tabs. If the Check tab lost its exam, it would show the
# candidates instead.
KEPT = ("exam", "topic")


def show() -> None:
    tabs = {"photographs": _photographs, "proposals": _proposals, "questions": _questions, "check": _check}
    tabs |= {"history": _history, "rounds": _rounds}
    tabs[url.tab("discovery", list(tabs), KEPT)]()


def _photographs() -> None:
    advice = "Import a folder of them, and have their things detected with: sceneprobe discover --detect-only"
    desk.show(Queue("photographs"), f"No photograph is waiting. {advice}")


def _proposals() -> None:
    desk.show(Queue("proposals"), "No proposal is waiting. To have a model propose some: sceneprobe discover")


def _questions() -> None:
    with st.sidebar:
        topic = url.choice("Topic", "topic", [url.ALL, *TOPICS])
    desk.show(
        Queue("questions", topic), "No question is open. It takes images with files, whose graphs lack something."
    )


def _check() -> None:
    with st.sidebar:
        options = [url.ALL, *exam_names(Workspace())]
        exam = url.choice("Check", "exam", options, lambda name: f"a sample of {name}" if name else "the candidates")
    if not exam:
        nothing = "No candidate is waiting. To measure an exam's label error, choose it in the sidebar."
        desk.show(Queue("check"), nothing)
    elif url.get("show") == "error":
        onward = panel.links({"Check more": url.here("discovery", show=None)})
        panel.show(table(label_error_table(Exam(exam, Workspace()))), onward)
    else:
        # The table of label errors is on a separate screen. Beside the cards, it would give away each hidden label.
        desk.show(Queue("check", exam), "Every statement that has a picture is checked.")
        panel.show(panel.links({"Finish, and see the label error": url.here("discovery", show="error")}))


def _history() -> None:
    desk.background_worker().start_if_due()
    entries = history(Workspace())
    with st.sidebar:
        numbers = sorted({each.round for each in entries if each.round})
        round = url.choice("Round", "round", [url.ALL, *map(str, numbers)])
        person = url.choice("Person", "person", [url.ALL, *sorted({each.by for each in entries})])
    entries = [each for each in entries if round in (url.ALL, str(each.round)) and person in (url.ALL, each.by)]
    if not entries:
        panel.message("Nothing has been decided yet.")
        return
    part, page_links = url.paged("discovery", len(entries), PAGE)
    by_time = {act[0].time: act for act in acts(each for each in journal(Workspace()) if each.kind != "undo")}
    pictures = desk.thumbnails([by_time[each.time] for each in entries[part]], THUMBNAIL_SIDE)
    rows = [
        (each, each.ids and actions.link("undo", time=each.time), picture)
        for each, picture in zip(entries[part], pictures, strict=True)
    ]
    panel.show(
        panel.links(page_links, f"{len(entries):,} in all, newest first."), panel.render("history", entries=rows)
    )


def _rounds() -> None:
    st.subheader("New concepts by round", anchor=False)
    retry_while_busy(sync_decisions)
    rounds, concepts = retry_while_busy(review.rounds), retry_while_busy(review.new_concepts)
    if rounds.empty:
        panel.message("There has been no round yet. Start one with:", "sceneprobe discover")
        return
    names = {number: list(concepts[concepts["round"] == number]["concept"]) for number in rounds["round"].unique()}
    listed = [[str(number), ", ".join(found)] for number, found in names.items() if found]
    counts = [
        [str(row[0]), row[1] if isinstance(row[1], str) else "a person", *(f"{count:,}" for count in row[2:])]
        for row in rounds.itertuples(index=False)
    ]
    if listed:
        panel.show(
            charts.bars({f"round {number}": len(found) for number, found in names.items()}),
            table(Table("Concepts that the graph lacked", ["round", "concepts"], listed, text_columns=2)),
        )
    else:
        panel.message("No round has brought a concept that the graph lacked.")
    panel.show(table(Table("What became of each round's additions", list(rounds.columns), counts, text_columns=2)))
    _additions([str(number) for number in sorted(names, reverse=True)])


def _additions(numbers: list[str]) -> None:
    with st.sidebar:
        number = url.choice("Round", "round", numbers)
    added = retry_while_busy(lambda: review.proposals(None, int(number)))[
        ["image", "text", "question", "status"]
    ].fillna("")
    part, page_links = url.paged("discovery", len(added), PAGE)
    listed = Table(f"What round {number} added", list(added.columns), added[part].to_numpy().tolist(), text_columns=4)
    decided = {"Its decisions": url.link("discovery", KEPT, tab="history", round=number)}
    panel.show(table(listed), panel.links(decided | page_links))
