"""Exams from detection data, whose class names hold nouns and values."""

from sceneprobe.exams.decisions import Decision, record
from sceneprobe.generators import build
from sceneprobe.graphdb.importing import import_scenes
from tests.generators.made_up import rows_of
from tests.scenes.formats.test_detection import coco
from tests.scenes.samples import write

BOX = (20, 10, 100, 80)


def exam_of(folder, workspace, *names, **options):
    """Two images for each class, with one thing in each."""
    file = coco(*((f"{number}.jpg", [(name, BOX)]) for number, name in enumerate(names * 2)))
    import_scenes(write(folder / "d", {"a.json": file}), exhaustive=True, workspace=workspace)
    return rows_of(build("e", workspace=workspace, **options))


def test_values_of_sibling_classes_are_set_against_each_other_and_a_code_is_never_stated(tmp_path, workspace):
    rows = exam_of(tmp_path, workspace, "Hardhat", "NO-Hardhat", "class_3", "fresh apple", "rotten apple")
    values = {row["phrases"][0][2] for row in rows if row["category"] == "attribute"}
    assert values == {"fresh", "rotten"}
    assert not [row["text"] for row in rows if "class" in row["text"] or "to be not" in row["text"]]


def test_sibling_classes_are_first_twins_even_where_others_confuse_them(tmp_path, workspace):
    rows = exam_of(tmp_path, workspace, "car", "van", "dog", "cat", "car", "dog", categories="presence")
    twins = {frozenset(each["concept"] for each in rows if each["quartet"] == row["quartet"]) for row in rows}
    assert twins == {frozenset({"car", "van"}), frozenset({"dog", "cat"})}


def test_a_rejection_under_the_bare_class_name_still_holds(tmp_path, workspace):
    def claims():
        return {row["claim"] for row in exam_of(tmp_path, workspace, "white-rook", "black-pawn", categories="presence")}

    assert "d/0: rook|is|present" in claims()
    record(workspace, [Decision("reject", "d/0: white-rook|is|present")])
    assert "d/0: rook|is|present" not in claims()
