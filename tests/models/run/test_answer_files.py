import json
import math

import pandas as pd
import pytest

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.runs.run import Run
from sceneprobe.models import import_answers
from tests.models.conftest import margins, verdicts


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


SHAPES = {
    "margin": lambda key, label: {"id": key, "margin": 2.5 if label else -math.inf},
    "probability": lambda key, label: {"id": key, "probability": 1 if label else 0.4},
    "boolean": lambda key, label: {"id": key, "answer": label},
    "number": lambda key, label: {"ID": key, "Prediction": int(label)},
    "lmms-eval": lambda key, label: {
        "doc_id": 0,
        "filtered_resps": [" Yes." if label else " No."],
        "quartet_accuracy": {"id": key},
    },
    "VLMEvalKit": lambda key, label: {"id": key, "answer": "Yes", "prediction": "Yes" if label else "No"},
    "Inspect": lambda key, label: {"id": key, "output": {"completion": "yes" if label else "no"}},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_other_harnesses_answers_become_a_run(make_exam, workspace, tmp_path, shape):
    rows = [SHAPES[shape](row["id"], row["label"]) for row in make_exam().table().to_pylist()]
    (run,) = import_answers("exam", write_lines(tmp_path / "theirs.jsonl", rows), workspace=workspace)
    assert (run.name, verdicts(run)) == ("theirs", [True] * 24)
    assert all(map(math.isfinite, margins(run).values()))


def test_a_spreadsheets_gaps_are_neither_and_missing_rows_are_untried(make_exam, tmp_path, cli):
    exam = make_exam()
    ids = exam.table()["id"].to_pylist()[:3]
    frame = pd.DataFrame({"id": [*ids, "stranger"], "answer": ["Yes", "", "maybe", "No"]})
    frame.to_csv(tmp_path / "a.csv", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    result = cli("score", "exam", "--from", "a.csv", "--name", "theirs")
    assert "1 statements scored, 2 neither yes nor no" in result.stdout
    assert "skipped 1 answers" in result.stderr and "21 of 24 statements have no answer" in result.stderr
    assert margins(Run("theirs", exam)) == dict(zip(ids, [1, None, None], strict=True))


@pytest.mark.parametrize(("separator", "encoding"), [(";", "utf-8-sig"), ("\t", "utf-16"), (", ", "utf-8")])
def test_a_table_is_read_as_a_spreadsheet_saves_it(make_exam, workspace, tmp_path, separator, encoding):
    first, second = make_exam().table()["id"].to_pylist()[:2]
    lines = [["Our results"], [], ["ID", "Margin"], [first, '"1,5"'], ["", ""], [], [second, "-2"]]
    (tmp_path / "a.csv").write_text("\r\n".join(map(separator.join, lines)), encoding)
    (run,) = import_answers("exam", tmp_path / "a.csv", workspace=workspace)
    assert margins(run) == {first: 1.5, second: -2}
    (tmp_path / "a.csv").write_text("\n".join(map(separator.join, [*lines, ["third", "high"]])), encoding)
    with pytest.raises(SceneprobeError, match="row 8: 'high' is no"):
        import_answers("exam", tmp_path / "a.csv", workspace=workspace)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"id": "a", "answer": "yes"}\n{"id": ', "line 2: can't be read"),
        ('{"id": "a", "label": true}', "line 1: needs an \"id\" and one of .* Found: 'id', 'label'"),
        ('{"id": "a", "probability": 7}', 'line 1: 7 is no "probability"'),
        ('{"id": "a", "answer": "yes"}\n{"id": "a", "answer": "no"}', "line 2: a second, different answer"),
        ('{"id": "a", "answer": "yes"}', 'answers no statement of "exam"'),
        ("", 'answers no statement of "exam"'),
    ],
)
def test_a_bad_file_is_refused_with_its_place(make_exam, workspace, tmp_path, content, cause):
    make_exam()
    (tmp_path / "a.jsonl").write_text(content)
    with pytest.raises(SceneprobeError, match=cause):
        import_answers("exam", tmp_path / "a.jsonl", workspace=workspace)
    assert not (workspace.folder / "runs").exists()


def table_of(exam, path, **columns):
    """Each column is a value, or a function of a row's label."""
    rows = exam.frame()
    cells = {name: rows["label"].map(value) if callable(value) else value for name, value in columns.items()}
    rows[["id"]].assign(**cells).to_csv(path, index=False)
    return path


def key(label):
    return "Yes" if label else "No"


@pytest.mark.parametrize("heading", ["response", "Model Output", "prediction"])
def test_replies_are_preferred_to_the_answer_key_beside_them(make_exam, workspace, tmp_path, heading):
    file = table_of(make_exam(), tmp_path / "a.csv", answer=key, **{heading: "Yes"})
    assert set(margins(import_answers("exam", file, workspace=workspace)[0]).values()) == {1}


@pytest.mark.parametrize("others", [{"llava_said": "Yes"}, {"question": "Is it?"}, {"p": 0.7}])
def test_a_column_that_may_be_the_key_is_refused(make_exam, workspace, tmp_path, others):
    with pytest.raises(SceneprobeError, match=rf"may be the key.*{next(iter(others))}"):
        import_answers("exam", table_of(make_exam(), tmp_path / "a.csv", answer=key, **others), workspace=workspace)


def test_a_row_without_a_reply_does_not_fall_back_on_the_key(make_exam, workspace, tmp_path):
    rows = [{"id": row["id"], "answer": key(row["label"])} for row in make_exam().table().to_pylist()]
    rows[0]["prediction"], rows[1]["prediction"] = "No", "Failed to obtain answer via API."
    (run,) = import_answers("exam", write_lines(tmp_path / "a.jsonl", rows), workspace=workspace)
    assert list(margins(run).values()) == [-1] + [None] * 22


@pytest.mark.parametrize("heading", ["margin", "prediction"])
@pytest.mark.parametrize("numbers", [(0.2, 0.9), (0, 1), (-1, 1)])
def test_numbers_are_read_for_what_they_are(make_exam, workspace, tmp_path, heading, numbers):
    file = table_of(make_exam(), tmp_path / "a.csv", **{heading: lambda label: numbers[label]})
    assert verdicts(import_answers("exam", file, workspace=workspace)[0]) == [True] * 24


@pytest.mark.parametrize(
    ("columns", "cause"),
    [({"prediction": lambda label: 1 + label}, "numbers up to 2"), ({"reply": key, "probability": 0.9}, "contradicts")],
)
def test_numbers_that_mean_something_else_are_refused(make_exam, workspace, tmp_path, columns, cause):
    with pytest.raises(SceneprobeError, match=cause):
        import_answers("exam", table_of(make_exam(), tmp_path / "a.csv", **columns), workspace=workspace)


def test_a_damaged_inspect_log_is_refused(make_exam, workspace, tmp_path):
    make_exam()
    (tmp_path / "a.eval").write_text("no archive")
    with pytest.raises(SceneprobeError, match=r"a\.eval: can't be read"):
        import_answers("exam", tmp_path / "a.eval", workspace=workspace)


def test_a_parquet_file_may_hold_lists_and_nulls(make_exam, workspace, tmp_path):
    first, second = make_exam().table()["id"].to_pylist()[:2]
    pd.DataFrame({"id": [first, second], "filtered_resps": [["Yes."], None]}).to_parquet(tmp_path / "a.parquet")
    (run,) = import_answers("exam", tmp_path / "a.parquet", workspace=workspace)
    assert margins(run) == {first: 1, second: None}
