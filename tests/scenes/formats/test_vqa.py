import pytest

from sceneprobe.errors import SceneprobeError
from tests.scenes.samples import photograph, read, staged_phrases, write


def vqa(*asked):
    """Each is an image's id, a question and its ten replies."""
    return {
        "questions.json": {"questions": [{"question_id": n, "question": each[1]} for n, each in enumerate(asked)]},
        "annotations.json": {
            "annotations": [
                {"question_id": n, "image_id": image, "answers": [{"answer": reply} for reply in replies]}
                for n, (image, _, replies) in enumerate(asked)
            ]
        },
    }


def test_answers_become_phrases_where_eight_of_ten_agree(tmp_path):
    files = vqa(
        (25, "What color is the man's shirt?", ["gray"] * 5 + ["grey"] * 3 + ["blue"] * 2),
        (25, "How many dogs are there?", ["2"] * 10),
        (25, "Is there a cat?", ["no"] * 9 + ["yes"]),
        (25, "Is the man smiling?", ["no"] * 10),
        (25, "Is it sunny?", ["yes"] * 7 + ["no"] * 3),
    )
    photograph(tmp_path / "train2014/COCO_train2014_000000000025.jpg")
    tables, phrases = staged_phrases(write(tmp_path, files))
    assert phrases == {
        ("man", "wearing", "shirt", "answered", "accepted", None),
        ("shirt", "is", "gray", "answered", "accepted", None),
        ("man", "is", "smiling", "answered", "denied", None),
        ("", "counts", "dog", "answered", "accepted", 2),
        ("", "contains", "dog", "answered", "accepted", None),
        ("", "contains", "cat", "answered", "denied", None),
        ("", "contains", "man", "derived", "accepted", None),
        ("", "contains", "shirt", "derived", "accepted", None),
    }
    assert sorted(tables["entities"].select("name", "x", "source").rows()) == [
        ("man", None, "VQA v2"),
        ("shirt", None, "VQA v2"),
    ]
    cat = tables["globals"].filter(object="cat").select("source", "question", "confidence")
    assert cat.rows() == [("VQA v2", "Is there a cat?", 0.1)]
    assert tables["images"].select("name", "path").rows() == [
        ("000000000025", "train2014/COCO_train2014_000000000025.jpg")
    ]


def test_a_narrower_answer_agrees_with_the_broader_one(tmp_path):
    files = vqa(
        (1, "What shape is the plate?", ["circle"] * 6 + ["round"] * 4),
        (1, "What color is the car?", ["navy"] * 4 + ["blue"] * 4 + ["black"] * 2),
        (1, "What color is the bus?", ["navy"] * 4 + ["blue"] * 3 + ["black"] * 3),
    )
    _, phrases = staged_phrases(write(tmp_path, files))
    assert {each[:3] for each in phrases if each[0]} == {("plate", "is", "round"), ("car", "is", "blue")}


def test_answers_that_contradict_each_other_are_dropped(tmp_path):
    asked = [("How many dogs?", "3"), ("What color is the dog?", "brown"), ("What room is this?", "kitchen")]
    asked += [("Is there a cat?", "no"), ("Is the cat sleeping?", "yes")]
    _, phrases = staged_phrases(write(tmp_path, vqa(*((1, question, [reply] * 10) for question, reply in asked))))
    assert {phrase[2:4] for phrase in phrases} == {("kitchen", "answered"), ("indoor", "derived")}


def test_visual7w_has_one_answer_for_each_question(tmp_path):
    pairs = [{"question": "How many zebras are there?", "answer": "Two.", "multiple_choices": ["One.", "Six."]}]
    photograph(tmp_path / "images/v7w_7.jpg")
    tables, phrases = staged_phrases(
        write(tmp_path, {"telling.json": {"images": [{"image_id": 7, "qa_pairs": pairs}]}})
    )
    assert ("", "counts", "zebra", "answered", "accepted", 2) in phrases
    assert tables["images"]["path"].to_list() == ["v7w_7.jpg"]


def test_naming_the_answers_finds_their_questions_or_asks_for_them(tmp_path):
    write(tmp_path, vqa((1, "Is it sunny?", ["yes"] * 10)))
    assert list(read(tmp_path / "annotations.json")[1]) == ["000000000001"]
    (tmp_path / "questions.json").unlink()
    with pytest.raises(SceneprobeError, match="need their questions"):
        read(tmp_path / "annotations.json")
