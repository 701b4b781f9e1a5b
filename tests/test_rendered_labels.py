import pytest

from testbed.rendered_checker import verdict, wrong_rows
from testbed.rendered_exams import EXAMS, rendered_exams
from testbed.rendered_grammar import Unparsed


def thing(name, x, y, w, h, *attributes):
    return {"name": name, "x": x, "y": y, "w": w, "h": h, "attributes": attributes}


THINGS = [
    thing("table", 100, 300, 250, 140, "blue", "plain"),
    thing("cup", 120, 240, 70, 60, "red", "dotted"),
    thing("cup", 250, 240, 70, 60, "green", "dotted"),
    thing("clock", 500, 50, 100, 100, "white", "plain", "round"),
]
SCENE = {"width": 640, "height": 480, "location": "indoors", "objects": dict(enumerate(THINGS))}
MIRROR, FIRST_CUP = {"crop": None, "mirror": True}, {"crop": [110, 230, 90, 80], "mirror": False}


@pytest.fixture(scope="module")
def rendered(tmp_path_factory):
    return rendered_exams(tmp_path_factory.mktemp("rendered"), 4800)


@pytest.mark.parametrize("exam", EXAMS)
@pytest.mark.slow
def test_no_label_is_wrong_and_every_flipped_one_is_caught(rendered, exam):
    graphs, rows = rendered[0], rendered[1][exam]
    assert len(rows) > 700
    assert wrong_rows(rows, graphs) == []
    assert len(wrong_rows([row | {"label": not row["label"]} for row in rows], graphs)) == len(rows)


@pytest.mark.slow
def test_the_checked_rows_include_crops_mirrors_and_long_statements(rendered):
    rows = [row for rows in rendered[1].values() for row in rows]
    assert all(any((row["view"] or {}).get(key) for row in rows) for key in ("crop", "mirror"))
    assert {row["category"] for row in rows} >= {
        "presence",
        "counting",
        "compare",
        "color",
        "shape",
        "attribute",
        "spatial",
    }
    assert max(row["hops"] for row in rows) == 8


@pytest.mark.parametrize(
    ("text", "view", "expected"),
    [
        ("The table is to the left of the clock.", None, True),
        ("The table is to the left of the clock.", MIRROR, False),
        ("The cup on the left is red.", None, True),
        ("The cup on the left is red.", MIRROR, False),
        ("The cup is red.", None, None),
        ("The cup is red.", FIRST_CUP, True),
        ("There are exactly two cups.", None, True),
        ("There are exactly two cups.", FIRST_CUP, False),
        ("The clock is round, and a green cup is on top of a blue table.", None, True),
        ("The clock is round, and a green cup is on top of a red table.", None, False),
        (
            "The red cup on top of a table is dotted, and the table takes up more of the picture than a clock.",
            None,
            True,
        ),
        ("The clock is round, a red cup is on top of a table, and the cup is green.", None, False),
        ("The table is in the left half of the picture.", {"crop": [0, 0, 450, 480], "mirror": False}, None),
    ],
)
def test_the_checker_reads_statements_as_a_person_does(text, view, expected):
    assert verdict(text, SCENE, view) is expected


@pytest.mark.parametrize(
    "text", ["The cup is not red.", "The dog is red.", "There is a umbrella.", "The cup is red today."]
)
def test_the_checker_passes_nothing_that_it_does_not_understand(text):
    with pytest.raises(Unparsed):
        verdict(text, SCENE)
