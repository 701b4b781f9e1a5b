import pandas as pd
import pytest

from sceneprobe.exams.decisions import Decision, record
from sceneprobe.models.options import RunOptions
from sceneprobe.models.prompts import Prompt, conversation
from sceneprobe.models.run.plan import FileViewFinder, plan
from sceneprobe.models.scorer import Query
from tests.models.conftest import NOUNS


def planned(exam, **asking):
    rows = pd.DataFrame(plan(exam, RunOptions(**asking), FileViewFinder()).to_dicts())
    return rows.merge(exam.table(["id", "image_path", "label", "concept"]).to_pandas(), on="id")


@pytest.mark.parametrize("seed", range(5))
def test_shots_about_other_images_are_balanced_true_and_never_show_the_quartet(make_exam, seed):
    rows = planned(make_exam(pairs=4, nouns=NOUNS[:3]), shots=4, shots_from="other", seed=seed)
    truth = {(row.image_path, row.text): row.label for row in rows.itertuples()}
    for _, quartet in rows.groupby("group"):
        (shots,) = set(quartet["shots"])
        assert sorted(shot.label for shot in shots) == [False, False, True, True]
        assert all(truth[shot.file_view.path, shot.text] == shot.label for shot in shots)
        assert not {shot.file_view.path for shot in shots} & set(quartet["image_path"])
        assert not {shot.text for shot in shots} & set(quartet["text"])


def test_shots_about_the_same_image_are_true_of_it_and_about_other_things(make_exam):
    rows = planned(make_exam(nouns=NOUNS[:3]), shots=4, shots_from="same")
    truth = {(row.image_path, row.text): row.label for row in rows.itertuples()}
    for row in rows.itertuples():
        assert sorted(shot.label for shot in row.shots) == [False, False, True, True]
        assert all(shot.file_view is None and truth[row.image_path, shot.text] == shot.label for shot in row.shots)
        assert not any(row.concept in shot.text for shot in row.shots)


def test_shots_of_text_alone_stand_in_the_history_before_the_tested_image(make_exam):
    exam = make_exam(pairs=4, nouns=NOUNS[:3])
    shown, alone = (planned(exam, shots=2, shots_from=source) for source in ("other", "text"))
    row = alone.iloc[0]
    assert [shot.text for shot in row.shots] == [shot.text for shot in shown.iloc[0].shots]
    turns = conversation(Query(row.text, row.shots), Prompt("{statement}", "{statement}"), has_image=True)
    assert [turn.image for turn in turns] == [None, None, None, None, "tested"]
    assert set(alone["key"]).isdisjoint(shown["key"])


def test_too_few_safe_shots_means_fewer_not_unbalanced(make_exam):
    rows = planned(make_exam(nouns=NOUNS[:2]), shots=4, shots_from="same")
    assert {tuple(sorted(shot.label for shot in shots)) for shots in rows["shots"]} == {(False, True)}


def test_rejected_labels_and_unreadable_images_are_never_shots(make_exam, workspace, tmp_path):
    exam = make_exam(pairs=4, nouns=NOUNS[:1])
    record(workspace, [Decision("reject", exam.table(["claim"])["claim"][0].as_py())])
    (tmp_path / "2.png").write_text("not an image")
    (tmp_path / "3.png").unlink()
    shown = {shot.file_view.path for shots in planned(exam, shots=8, shots_from="other")["shots"] for shot in shots}
    assert shown == {str(tmp_path / f"{number}.png") for number in (4, 5, 6, 7)}


def test_a_limit_changes_no_rows_shots(make_exam):
    exam = make_exam(pairs=4)
    assert set(planned(exam, shots=2, limit=8)["key"]) < set(planned(exam, shots=2)["key"])
