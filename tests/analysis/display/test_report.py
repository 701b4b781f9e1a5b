import csv
import io
import json
import os
import re
import shlex
from html.parser import HTMLParser

import numpy as np
import polars as pl
import pytest
from PIL import Image

from sceneprobe.analysis.display.formats import markdown_text
from sceneprobe.analysis.display.html.charts import run_colors
from sceneprobe.analysis.display.html.page import write_page
from sceneprobe.analysis.display.pictures import outlined_in, picture
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.report import Report, open_results
from sceneprobe.errors import SceneprobeError
from sceneprobe.workspace import Workspace
from testbed.simulated import HOSTILE, margins_of, quartet_rows, store_exam, store_run
from tests.running import run


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = [], [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.addresses += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def scored(workspace, tmp_path):
    for number in range(30):
        Image.new("RGB", (100, 100), "teal").save(tmp_path / f"{number}.png")
    rows = quartet_rows(200, 30, hops=(1, 2), nouns=[*HOSTILE, "[red]dog\x1b[2J"])
    exam = store_exam(rows, workspace, kind="complexity", images=tmp_path)
    store_run(exam, rows, margins_of(rows, np.where(rows["number"] < 20, -9, 9)), "strong")
    store_run(exam, rows, margins_of(rows, 0.3), "dual", decides=False, model="strong", shots=2)


def test_the_table_ranks_runs_and_shows_intervals_and_chance(scored, cli):
    lines = [line.split() for line in cli("report", "exam").stdout.splitlines()]
    start = [line[:2] for line in lines].index(["run", "paired"]) + 2
    strong, dual, chance = lines[start : start + 3]
    assert [strong[0], dual[0], chance] == ["strong", "dual", ["chance", "50.0", "50.0", "50.0", "50.0", "6.2", "50.0"]]
    low, high = map(float, strong[2].strip("()").split("-"))
    assert low < float(strong[1]) < high
    assert float(strong[1]) == pytest.approx(90, abs=1)
    assert dual[4:6] == ["-", "-"]


@pytest.mark.slow
def test_odd_names_stay_text_in_the_terminal_in_json_and_in_a_spreadsheet(scored, cli):
    terminal = cli("report", "exam", "--by", "concept").stdout
    assert all(name in terminal for name in (*HOSTILE, "[red]dog\\x1b[2J"))
    figures = json.loads(cli("report", "exam", "--by", "concept", "--json").stdout)["figures"]
    assert set(HOSTILE) < {figure["slice"] for figure in figures}
    cells = {
        row["slice"] for row in csv.DictReader(io.StringIO(cli("report", "exam", "--by", "concept", "--csv").stdout))
    }
    assert {"'=1+1", "<script>"} < cells


@pytest.mark.parametrize(
    ("name", "written"),
    [("<script>", r"\<script\>"), ("![x](http://a.b)", r"\!\[x\](http\://a.b)"), ("a|b\nc", r"a\|b\\nc")],
)
def test_odd_names_stay_text_in_markdown(name, written):
    assert markdown_text(name) == written


@pytest.mark.slow
def test_the_page_stands_alone_with_charts_and_failures_and_keeps_odd_names_text(scored, cli, tmp_path):
    cli("report", "exam", "--by", "concept", "--by", "category", "--by", "hops", "--html", "report.html")
    page = Page((tmp_path / "report.html").read_text())
    assert page.tags.count("svg") == 6  # the radar, the curves over hops and shots, and hops in each category
    assert page.addresses
    assert all(address.startswith(("data:image/", "#")) for address in page.addresses)
    assert "script" not in page.tags
    assert all(name in page.text for name in (*HOSTILE, "witness: exclusive value"))


def test_a_default_report_has_its_weak_spots_before_any_detail_and_prints_no_template(workspace, tmp_path):
    wordings = pl.Series(["{subject} {is} {value}", "the color of {subject} is {value}"])
    rows = quartet_rows(300, 200)
    rows = rows.with_columns(wording=wordings.gather(rows["number"] % 2), distractor=pl.col("number") % 3 == 0)
    store_run(store_exam(rows, workspace), rows, margins_of(rows, np.where(rows["number"] % 2, 2, 0)))
    printed = run("report", "exam", "--html", tmp_path / "page.html")
    html = (tmp_path / "page.html").read_text()
    for text in (printed, Page(html.partition("</style>")[2]).text):
        assert "wording X is ..." in text
        assert not re.search(r"\{\w+\}|by distractor|by wording", text)
    headings = dict(re.findall(r'<h3 id="(.*?)">(.*?)</h3>', html))
    assert list(headings.values())[:4] == ["In short", "Leaderboard", "Paired accuracy by category", "Weak spots"]
    assert [address[1:] for address in Page(html).addresses if address.startswith("#")] == list(headings)
    assert "the color of X is ..." in run("report", "exam", "--by", "wording")


def test_an_exam_with_edited_views_is_split_by_its_edits_unasked(workspace):
    rows = quartet_rows(90)
    store_run(store_exam(rows, workspace, "plain"), rows, margins_of(rows))
    rows = rows.with_columns(edit=pl.Series([None, "repaint", "swap"]).gather(rows["number"] % 3))
    store_run(store_exam(rows, workspace), rows, margins_of(rows, np.where(rows["number"] % 3 == 2, -99, 99)))
    table = run("report", "exam").partition("paired accuracy by edit")[2].splitlines()
    assert [line.split()[:3] for line in table[3:6]] == [
        ["unedited", "120", "100.0"],
        ["repaint", "120", "100.0"],
        ["swap", "120", "0.0"],
    ]
    assert table[6].startswith("Edit: whether")
    assert "by edit" not in run("report", "plain")


def test_an_exam_rebuilt_while_it_is_being_read_is_refused_and_not_mixed_up(scored, workspace):
    (results,) = open_results(["exam"], workspace=workspace)
    store_exam(quartet_rows(400, seed=1), workspace)
    with pytest.raises(SceneprobeError, match="rebuilt"):
        results.table("size")


def test_an_exam_without_scores_says_what_to_run(workspace, cli):
    store_exam(quartet_rows(5), workspace)
    assert cli("report", "exam", fails=True).stderr.endswith("Run: sceneprobe score exam --model NAME\n")


@pytest.mark.slow
def test_a_run_that_matches_no_row_of_a_rebuilt_exam_gets_dashes_and_a_note(workspace, cli):
    rows = quartet_rows(20)
    store_run(store_exam(rows, workspace), rows, margins_of(rows))
    store_exam(rows.with_columns(id=pl.col("id") + "new"), workspace)
    printed = cli("report", "exam", "--html", "report.html").stdout
    assert "80 of 80 statements were not scored" in printed
    assert " 0.0" not in printed


def test_the_page_replaces_an_earlier_page_but_no_other_file(scored, workspace, tmp_path):
    report, path = Report(open_results(["exam"], ["dual"], workspace=workspace)), tmp_path / "page.html"
    for _ in range(2):
        write_page(report, path)
    path.write_text("my own page")
    with pytest.raises(SceneprobeError, match="is no report"):
        write_page(report, path)
    assert path.read_text() == "my own page"


def test_a_new_run_changes_no_other_runs_color_and_ten_runs_have_ten(workspace):
    rows = quartet_rows(5)
    exam, colors = store_exam(rows, workspace), {}
    for number in range(10):
        os.utime(store_run(exam, rows, margins_of(rows), f"model{9 - number}").path, (number, number))
        earlier, colors = colors, run_colors(Results(exam))
        assert earlier.items() < colors.items()
    assert len(set(colors.values())) == 10


@pytest.mark.parametrize("crop", [None, [900, 900, 400, 400]])
def test_a_box_is_as_thick_in_a_small_crop_as_in_a_large_photograph(tmp_path, crop):
    Image.new("RGB", (3000, 3000), "white").save(tmp_path / "a.jpg")
    view = crop and {"crop": crop, "mirror": False}
    row = {"image_path": tmp_path / "a.jpg", "width": 3000, "height": 3000, "view": view}
    row |= {"category": "presence", "concept": "dog"}
    shown = picture(row | {"boxes": [[1000, 1000, 200, 200]]}, boxes=True).resize((360, 360))
    across = np.asarray(shown)[180 if crop else 132]
    assert 6 <= ((across[:, 0] > 200) & (across[:, 2] < 100)).sum() <= 10


@pytest.mark.parametrize("mirror", [False, True])
def test_a_box_in_a_corner_of_the_view_keeps_its_four_sides(tmp_path, mirror):
    Image.new("RGB", (400, 400), "white").save(tmp_path / "a.png")
    row = {"image_path": tmp_path / "a.png", "width": 400, "height": 400, "category": "counting", "concept": "dog"}
    row |= {"view": {"crop": [100, 100, 200, 200], "mirror": mirror}, "boxes": [[90, 100, 60, 50], [250, 250, 50, 50]]}
    yellow = (np.asarray(picture(row, boxes=True)) == (255, 214, 10)).all(axis=2)[:, :: -1 if mirror else 1]
    for middle in (25, 175):
        assert np.diff(yellow[middle].astype(int)).tolist().count(1) == 2
        assert np.diff(yellow[:, middle].astype(int)).tolist().count(1) == 2


def test_boxes_are_named_for_their_own_things_whichever_the_sentence_names_first():
    row = {"image": "a/1", "category": "spatial", "concept": "cup", "boxes": [[5, 6, 7, 8], [1, 2, 3, 4]]}
    row["entity_keys"] = ["a/1/cup#1", "a/1/plate@5,6,7,8", "a/1/fork@1,2,3,4"]
    assert [(each.name, each.boxes) for each in outlined_in(row)] == [
        ("plate", [[5, 6, 7, 8]]),
        ("fork", [[1, 2, 3, 4]]),
    ]


@pytest.mark.parametrize("form", [[], ["--json"], ["--csv"], ["--markdown"]])
@pytest.mark.parametrize("part", ["--classes", "--weak-spots", "--suspects"])
def test_each_part_of_a_report_prints_in_each_format(scored, form, part):
    printed = run("report", "exam", part, *form)
    if form == ["--json"]:
        assert list(json.loads(printed)) == [part[2:].replace("-", "_")]
    else:
        assert {"--classes": "false", "--weak-spots": "spot" if form != ["--csv"] else "cypher"}.get(
            part, "label"
        ) in printed


def test_every_printed_command_names_the_workspace_that_was_given(tmp_path, cli):
    rows = quartet_rows(100).with_columns(
        category=pl.when(pl.col("number") < 2).then(pl.lit("room")).otherwise("category")
    )
    elsewhere = Workspace(tmp_path / "my data")
    store_exam(rows, elsewhere, "unscored")
    store_run(store_exam(rows, elsewhere), rows, margins_of(rows))
    flags = ["--workspace", elsewhere.folder]
    printed = run("report", "exam", *flags) + run(*flags, "list") + cli("report", "unscored", *flags, fails=True).stderr
    commands = [shlex.split(line)[:4] for line in re.findall(r"sceneprobe .*", printed)]
    assert commands == [
        ["sceneprobe", "--workspace", str(elsewhere.folder), name] for name in ("audit", "score", "score")
    ]
