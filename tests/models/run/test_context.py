"""A row's context: models are told it, and it is part of a margin's key."""

import pyarrow as pa
import pytest
import xxhash

from sceneprobe.exams.exam import write_exam
from sceneprobe.models import load_scorer, score
from sceneprobe.models.options import RunOptions
from sceneprobe.models.prompts import Prompt, conversation
from sceneprobe.models.run.plan import FileViewFinder, jobs_for, plan
from sceneprobe.models.scorer import Query
from tests.models.conftest import Counting, noise

LINE = "These are toys."


def with_context(exam, context):
    table = exam.table()
    table = table.set_column(table.schema.get_field_index("context"), "context", pa.array([context] * len(table)))
    return write_exam(exam.name, [table], dict(exam.manifest), exam.workspace)


def test_a_new_context_is_asked_again_and_a_row_without_one_keeps_its_key(make_exam):
    exam = make_exam()
    plain = plan(exam, RunOptions(), FileViewFinder())
    row = plain.row(0, named=True)
    assert row["key"] == xxhash.xxh3_64_intdigest(f"{row['file_view'].key}\n\n{row['text']}".encode())
    told = [plan(with_context(exam, line), RunOptions(), FileViewFinder()) for line in (LINE, "These are cars.")]
    assert len({key for rows in (plain, *told) for key in rows["key"]}) == 3 * len(plain)


def test_a_chat_model_is_told_it_before_each_statement_and_a_function_after(make_exam, workspace):
    exam = with_context(make_exam(), LINE)
    query = (
        next(jobs_for(plan(exam, RunOptions(shots=2), FileViewFinder()))).with_file_contents(lambda _: b"").queries[0]
    )
    turns = conversation(query, Prompt("True? {statement}", ""), has_image=True)
    assert [turn.text for turn in turns[::2]] == [f"{LINE}\nTrue? {each.text}" for each in (*query.shots, query)]
    model = Counting()
    score("exam", model, workspace=workspace)
    assert {text for _, texts in model.calls for text in texts} == {f"{text} {LINE}" for text in exam.frame()["text"]}


@pytest.mark.parametrize("name", ["siglip", "vilt-vqa"])
def test_a_long_context_is_cut_and_the_statement_is_not(tiny_model, name):
    scorer = load_scorer(tiny_model(name), precision="float32")
    scorer.load()
    long = "the cat is red " * 200
    asked = [("black", long), ("white", long), ("black", f"{long} dog"), ("black", None)]
    queries = [Query(f"The dog is {color}.", context=context) for color, context in asked]
    ((black, white, longer, untold),) = scorer.score([scorer.prepare(noise(0, (48, 40)), queries)])
    assert longer == pytest.approx(black, abs=1e-6)
    assert min(abs(black - white), abs(black - untold)) > 1e-5
