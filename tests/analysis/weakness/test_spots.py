import shlex

import numpy as np
import polars as pl
import pytest

from sceneprobe import Exam, import_scenes, query, report
from sceneprobe.analysis.api import suspect_labels, weak_spots
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.findings.failures import failed_groups
from sceneprobe.analysis.weakness import weak_spots_in
from sceneprobe.analysis.weakness.slice_queries import exam_name_for, fresh_exam_command, slice_query
from sceneprobe.storage import checked_name
from testbed import trials
from testbed.simulated import HOSTILE, NOUNS, margins_of, quartet_rows, store_exam, store_run
from tests.running import run


def test_a_planted_weakness_is_found(workspace):
    assert trials.planted_finds(workspace, 10) == 1


def test_a_model_without_one_gets_a_false_weak_spot_in_at_most_5_percent_of_trials(workspace):
    assert trials.false_alarms(workspace, 100) <= 0.05


def test_a_weakness_is_named_once_and_not_again_for_each_slice_that_overlaps_it(workspace):
    rows = quartet_rows(3000, 800)
    weak = ((rows["category"] == "spatial") & (rows["side"] < 18)) | (rows["concept"] == "thing7")
    store_run(store_exam(rows, workspace), rows, margins_of(rows, np.where(weak, -0.3, 1.2)))
    spots = weak_spots("exam", workspace=workspace)
    assert set(spots["slice"]) - {"category spatial"} == {"concept thing7", "category spatial, size small"}
    assert (spots["high"] < spots["expected"]).all()


def test_a_weakness_that_both_runs_have_is_no_loss_to_the_other(workspace):
    rows = quartet_rows(3000, 800)
    exam, hard = store_exam(rows, workspace), rows["concept"] == "thing1"
    store_run(exam, rows, margins_of(rows, np.where(hard, -0.5, 1), 1), "old")
    store_run(exam, rows, margins_of(rows, np.where(hard | (rows["concept"] == "thing2"), -0.5, 1), 2), "new")
    assert weak_spots("exam", "new", against="old", workspace=workspace)["slice"].tolist() == ["concept thing2"]


def test_labels_that_every_good_model_disputes_are_the_suspects(workspace):
    rows = quartet_rows(300)
    exam, mislabelled = store_exam(rows, workspace), rows["pair"].is_in(["g7h1i0", "g90h1i1"])
    for seed, name in enumerate(["first", "second"]):
        own_mistakes = rows["number"] == 20 + seed
        store_run(exam, rows, margins_of(rows, np.where(mislabelled | own_mistakes, -9, 9), seed), name)
    store_run(exam, rows, margins_of(rows, 0), "guessing")
    assert set(suspect_labels("exam", workspace=workspace)["id"]) == set(rows.filter(mislabelled)["id"])


def test_a_blind_run_of_a_judge_does_not_change_the_doubt(workspace):
    rows = quartet_rows(300)
    exam, skill = store_exam(rows, workspace), np.where(rows["number"] < 3, -9, 9)
    for seed, name in enumerate(["first", "second"]):
        store_run(exam, rows, margins_of(rows, skill, seed), name, model=name)
    before = suspect_labels("exam", workspace=workspace)
    store_run(exam, rows, margins_of(rows, 0), "first-blind", model="first", blind=True)
    assert len(before) == 12 and suspect_labels("exam", workspace=workspace).equals(before)


def test_calibrated_mistakes_are_listed_in_the_same_order_whatever_the_margins_offset(workspace):
    rows = quartet_rows(300)
    exam, margins = store_exam(rows, workspace), margins_of(rows, 1)
    for name, offset in ("centered", 0), ("shifted", -16):
        store_run(exam, rows, margins + offset, name)
    results = Results(exam)
    centered, shifted = (failed_groups(results, run, "calibrated_accuracy") for run in ("centered", "shifted"))
    assert len(centered) > 20 and centered[:20].tolist() == shifted[:20].tolist()


def test_two_runs_of_one_model_are_one_opinion(workspace):
    rows = quartet_rows(300).with_columns(wrong=pl.col("number") == 7)
    exam = store_exam(rows, workspace)
    for shots in (0, 2):
        store_run(exam, rows, margins_of(rows, np.where(rows["wrong"], -9, 9)), f"run{shots}", model="one", shots=shots)
    assert suspect_labels("exam", workspace=workspace).empty


def test_the_fresh_exam_of_a_whole_category_needs_no_query(workspace):
    exam = store_exam(quartet_rows(5), workspace)
    whole = "sceneprobe build fresh --seed 8 --exclude-images exam --categories spatial"
    assert fresh_exam_command({"category": "spatial"}, exam, name="fresh") == whole
    assert fresh_exam_command({"category": "spatial", "concept": "dog"}, exam, name="fresh").startswith(
        f"{whole} --slice "
    )


def test_each_weak_spots_exam_has_a_usable_name_of_its_own(workspace):
    exam = store_exam(quartet_rows(5), workspace)
    nouns = ["dog", "hot dog", "hot-dog", "script", *HOSTILE, "long" * 40, "long" * 41]
    slices = [*({"concept": noun} for noun in nouns), {"hypernym": "dog"}, {"category": "color", "size": "small"}]
    names = [checked_name(exam_name_for(conditions, exam), "an exam") for conditions in slices]
    assert len(set(names)) == len(slices)
    assert (names[0], names[-1]) == ("exam-concept-dog", "exam-color-size-small")


@pytest.mark.slow
def test_a_weak_spots_command_keeps_to_the_training_side_and_repeats_nothing_of_the_test(tested):
    spots = weak_spots("test", workspace=tested)
    run(*shlex.split(spots.set_index("slice")["command"]["category color"])[1:])
    fresh, test = (Exam(name, tested).frame() for name in ("test-color", "test"))
    assert set(fresh["category"]) == {"color"} and not set(fresh["image"]) & set(test["image"])
    assert Exam("test-color", tested).manifest["options"]["split"] == "train"


ANIMALS = ["dog", "cat", "horse", "zebra", "shark", "stingray"]


@pytest.mark.parametrize(
    ("weak", "name"), [(ANIMALS, "hypernym animal"), (["shark", "stingray"], "hypernym fish"), (["dog"], "concept dog")]
)
def test_the_broadest_slice_that_explains_the_loss_is_named_and_no_broader(workspace, weak, name):
    rows = quartet_rows(500 if weak == ANIMALS else 2000, 600, nouns=[*ANIMALS, *NOUNS])
    results = trials.tried(workspace, rows, 5, np.where(rows["concept"].is_in(weak), 0, 1.5), 0.2, 0.2)
    assert [spot["slice"] for spot in weak_spots_in(results)] == [name] * 5


def test_a_hypernyms_query_and_filter_select_the_same_things(tested):
    results = Results(Exam("test", tested))
    nouns = set(results.exam.frame()["concept"][results.having(hypernym="furniture").chosen & results.items.label])
    selected = query(slice_query({"hypernym": "furniture"}) + ".name AS name", workspace=tested)
    assert len(nouns) > 1 and set(selected["name"]) == nouns
    assert "furniture" in set(report("test", "hypernym", workspace=tested)["slice"])


def test_a_hypernyms_query_selects_its_kinds_at_any_depth_on_both_engines(graph_workspace, tmp_path):
    rows = "".join(f"\n1,{noun},is,{value}" for noun, value in (("poodle", "black"), ("cat", "wet"), ("bus", "red")))
    (table := tmp_path / "t.csv").write_text(f"image,subject,predicate,object{rows}\n2,animal,is,white")
    import_scenes(table, workspace=graph_workspace)

    def selected(**conditions):
        text = slice_query({"hypernym": "animal"} | conditions).rpartition("RETURN")[0]
        return set(query(f"{text} RETURN e.name AS name", workspace=graph_workspace)["name"])

    assert (selected(), selected(category="attribute")) == ({"poodle", "cat", "animal"}, {"cat"})


def test_a_wording_is_a_weak_spot_whose_command_names_its_categories(workspace):
    rows = quartet_rows(1500, 500).with_columns(wording=pl.format("form {}", pl.col("number") % 5))
    store_run(store_exam(rows, workspace), rows, margins_of(rows, np.where(rows["wording"] == "form 3", 0, 1.5)))
    (spot,) = weak_spots("exam", workspace=workspace).itertuples()
    assert (spot.slice, set(spot.command.split()[-1].split(","))) == ("wording form 3", set(rows["category"]))


def test_a_class_that_is_always_denied_is_a_weak_spot_though_every_pair_is_right(workspace):
    rows = quartet_rows(600, 300, ["presence"])
    rows = rows.with_columns(phrases=pl.concat_arr("concept", pl.lit("is"), pl.lit("present")).reshape((-1, 1, 3)))
    exam, right = store_exam(rows, workspace), np.where(rows["label"], 1, -1)
    store_run(exam, rows, right - 5 * (rows["concept"] == "thing4").to_numpy(), "denies")
    store_run(exam, rows, right, "sees")
    (spot,) = weak_spots("exam", workspace=workspace).itertuples()
    assert (spot.run, spot.slice, spot.value, spot.expected) == ("denies", "class thing4, always denied", 0, 1)
    assert "--categories presence" in spot.command and "e.name = 'thing4'" in spot.cypher
    assert len(weak_spots("exam", "denies", against="sees", workspace=workspace)) == 1
