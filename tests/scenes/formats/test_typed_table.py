import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.files.rows import header_of, rows_of
from sceneprobe.scenes.files.whole_table import WholeTable
from tests.scenes.samples import only_scene, photograph, read, staged_phrases, things, triplets, write

HEADER = "image,subject,predicate,object\n"
ROWS = [["1.jpg", "dog", "under", "café table", "10.5 20 30 40"], ["1.jpg", "Dog", "is", "brown", ""]]
COLUMNS = ["image", "subject", "predicate", "object", "subject_box"]


def table(delimiter=",", columns=COLUMNS, newline="\n"):
    return "".join(delimiter.join(row) + newline for row in (columns, *ROWS))


SAVED = {
    "plain": table(),
    "excel": "\ufeff" + table(";", newline="\r\n").replace("10.5", "10,5"),
    "excel's unicode text": table("\t").encode("utf-16"),
    "delimiter hint": "sep=;\n" + table(";"),
    "title and blank rows": "My labels, first try\n\n" + table().replace("\n", "\n,,,,\n") + "Checked on Monday\n",
    "other headings": table(", ", ["File name", "SUBJECT", "Relation", "Object ", "Subject BBox"]),
    "pasted together": table() + ",".join(COLUMNS) + "\n",
    "pasted together under other headings": table(columns=[*COLUMNS[:4], "Subject BBox"])
    + f"{HEADER[:-1]},Subject BBox\n",
    "with an index": "".join(
        f"{number},{line}\n" for number, line in zip(("", 0, 1), table().splitlines(), strict=True)
    ),
    "old mac": table(newline="\r"),
    "json lines": "".join(json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in ROWS),
    "json array": [dict(zip(COLUMNS, row, strict=True)) for row in ([*ROWS[0][:4], [10.5, 20, 30, 40]], ROWS[1])],
}


@pytest.mark.parametrize("saved", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, saved):
    scene = only_scene(tmp_path, {"a.csv": SAVED[saved]})
    assert things(scene) == [("dog", (10.5, 20, 30, 40), ["brown"]), ("café table", None, [])]
    assert triplets(scene) == [("dog", "under", "café table")]


def test_numbers_tell_namesakes_apart(tmp_path):
    scene = only_scene(tmp_path, {"a.csv": HEADER + "1,dog#1,is,brown\n1,dog #2,is,white\n1,dog_1,chasing,dog#2\n"})
    assert things(scene) == [("dog", None, ["brown"]), ("dog", None, ["white"])]
    assert [(each.subject, each.object) for each in scene.phrases] == [tuple(each.id for each in scene.entities)]


def test_a_bare_name_is_not_given_to_one_of_two_boxed_namesakes(tmp_path):
    rows = "image,subject,predicate,object,subject_box\n1,dog,,,1 1 5 5\n1,dog,,,9 9 5 5\n1,dog,is,brown,\n"
    assert [words for _, box, words in things(only_scene(tmp_path, {"a.csv": rows})) if box] == [[], []]


def test_rows_give_values_labels_presence_and_counts(tmp_path):
    rows = ["table,made of,wood", "table,color,red", "cat,sleeping,", "weather,is,rainy", ",is,kitchen", "lamp,,"]
    rows += ["image,contains,sofa", "cat,count,3"]
    scene = only_scene(tmp_path, {"a.csv": HEADER + "".join(f"1,{row}\n" for row in rows)})
    named = [(name, words) for name, _, words in things(scene)]
    cats = [("cat", [])] * 2
    assert named == [("table", ["wood", "red"]), ("cat", ["sleeping"]), ("lamp", []), ("sofa", []), *cats]
    assert (scene.labels, scene.phrases) == (["rainy", "kitchen"], [])


def test_corners_and_shares_become_pixels(tmp_path):
    photograph(tmp_path / "1.png", (200, 100))
    rows = "image,subject,subject_xmin,subject_ymin,subject_xmax,subject_ymax\n1,dog,0.25,0.5,0.75,1\n"
    assert things(only_scene(tmp_path, {"a.csv": rows})) == [("dog", (50, 50, 100, 50), [])]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            "image,subject,predicate\n1,dog,on\n",
            r'a.csv, row 2: no "object" column. Found: image, subject, predicate\.',
        ),
        (HEADER + "1,dog,on,bed\n1,cat,sitt", 'row 3: no "object"'),
        (HEADER + "1,dog,on,bed\n,cat,on,bed\n", "row 3: no image"),
        (HEADER + "1,dog,on,\n", 'row 2: no object after "on"'),
        (HEADER + "1,dog,,bed\n", "row 2: no predicate"),
        (HEADER + "1,dog,is,big, brown\n", "row 2: more cells than headings"),
        (HEADER + '1,dog,on,"bed\n2,cat,on,bed\n', "row 2: not valid CSV"),
        (HEADER + '1,"dog,on,bed\n2,cat,on,"bed"\n', "row 2: not valid CSV"),
        (table().encode("cp1252"), "line 2: the text is not UTF-8"),
        (table().replace("10.5 ", ""), "row 2: a box has 4 numbers"),
        (table().replace("10.5", "inf"), 'row 2: "inf" under subject_box is not a number'),
        (table(";").replace("10.5", "1,200"), "could be thousands"),
        ("image;subject;subject_x;subject_y;subject_w;subject_h\n1;dog;10,5;1.200;3;4\n", "could be thousands"),
    ],
)
def test_a_faulty_table_is_refused_with_its_row(tmp_path, content, message):
    with pytest.raises(SceneprobeError, match=message):
        read(write(tmp_path, {"a.csv": content}) / "a.csv")


@pytest.mark.parametrize("exhaustive", [False, True])
def test_a_stated_count_is_annotated_and_wins_over_the_marks(tmp_path, exhaustive):
    rows = "1,geese,accumulate,four\n1,duck,count,1\n1,duck#1,is,brown\n1,duck#2,is,white\n1,cow,count,0\n"
    table = write(tmp_path, {"t.csv": "image,subject,predicate,object\n" + rows})
    _, phrases = staged_phrases(table, exhaustive=exhaustive)
    assert {phrase[2:] for phrase in phrases if phrase[1] == "counts"} == {
        ("goose", "annotated", "accepted", 4),
        ("duck", "annotated", "accepted", 1),
    }
    assert ("", "contains", "cow", "annotated", "denied", None) in phrases


@pytest.mark.parametrize(
    "row",
    [
        *("cow,is,absent", "cows,are,missing", "cow,present,no", "cow,absent,", "cow,is not,visible", "cow,exists,0"),
        *("cow,is,not present", "cow,isn't,there", "no cow,,", "image,does not contain,cow", "there,is,no cow"),
        *("image,contains,no cows", "cow,not in,the picture", "Cow,Absent,TRUE"),
        *(
            "cow,is,nowhere to be seen",
            "cow,cannot be seen,",
            "0 cows,,",
            "image,is free of,cows",
            "cow,status,missing",
        ),
        *("cow,is,out of sight", "NO-cow,,", "cow,is,not detected", "cow,present,\u2717", "cow,notIn,the photo"),
    ],
)
def test_a_thing_that_is_said_not_to_be_there_is_not_put_there(tmp_path, row):
    tables, phrases = staged_phrases(write(tmp_path, {"t.csv": f"{HEADER}1,{row}\n"}))
    assert (phrases, len(tables["entities"])) == ({("", "contains", "cow", "annotated", "denied", None)}, 0)


def test_an_unsure_row_states_nothing_but_its_box(tmp_path):
    rows = ["cow,is,maybe present,", "cat,is,black?,", "nobody,riding,horse,", "dog,is,probably brown,1 2 3 4"]
    source, scenes = read(write(tmp_path, {"a.csv": ",".join(COLUMNS) + "".join(f"\n1,{row}" for row in rows)}))
    assert things(scenes["1"]) == [("dog", (1, 2, 3, 4), [])]
    assert [count for note, count in source.notes.items() if "unsure" in note] == [4]


def test_denied_values_labels_and_relations_are_stored_as_denied(tmp_path):
    rows = ["dog,is not,brown", "dog,is,not wet", "door,open,false", "dog,not sleeping,", "weather,is not,rainy"]
    rows += ["dog,is not on,bed", "bed,,", "man,has no,hat", "man,without,glasses", "red cars,count,2"]
    _, phrases = staged_phrases(write(tmp_path, {"t.csv": HEADER + "".join(f"1,{row}\n" for row in rows)}))
    assert {phrase[2] for phrase in phrases if phrase[4] == "accepted"} == {"dog", "door", "bed", "man", "indoor"}
    assert {phrase[:3] for phrase in phrases if phrase[4] == "denied"} == {
        *(("dog", "is", value) for value in ("brown", "wet", "sleeping")),
        *(("door", "is", "open"), ("", "is", "rainy"), ("dog", "on", "bed")),
    }


def test_a_column_of_verdicts_denies_its_rows_and_a_contradiction_is_refused(tmp_path):
    rows = "image,subject,predicate,object,label\n1,dog,is,brown,True\n1,dog,is,white,False\n1,cat,,,0\n"
    _, phrases = staged_phrases(write(tmp_path, {"t.csv": rows}))
    assert {phrase[2] for phrase in phrases if phrase[4] == "denied"} == {"white", "cat"}
    with pytest.raises(SceneprobeError, match='image 1: one row states "cat", and another denies it'):
        read(write(tmp_path, {"t.csv": rows + "1,cat,is,black,\n"}))


CELLS = st.sampled_from(["image", "Subj", '"a,""b"', '"a\nb"', '12" a']) | st.text('a "\t', max_size=4)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.sampled_from(["", "A title\r\n\n"]),
    st.lists(st.text('a ",\n\r\t', max_size=9) | st.tuples(CELLS, CELLS).map(",".join), max_size=4),
)
def test_the_fast_parser_agrees_with_the_plain_one(title, lines):
    file = InputFile(Path("t.csv"), Path("t.zip"), memoryview("\n".join([f"{title}image,subject", *lines]).encode()))
    header = header_of(file)
    try:
        plain = [(row.cells.get("image"), row.cells.get("subject")) for row in rows_of(file)]
    except SceneprobeError:
        with pytest.raises(SceneprobeError):
            WholeTable(file, header)
    else:
        assert WholeTable(file, header).cells.rows() == plain
