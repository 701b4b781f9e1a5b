"""Hugging Face data sets on disk, conversations, and other files that hold their pictures."""

import base64
import json

import pyarrow as pa
import pytest

from sceneprobe.errors import SceneprobeError
from tests.scenes.samples import lines, parquet, pictures, read, staged_phrases, things, write, zipped

A, B, C = pictures("a", "b", "c").values()
CLASSES = {"_type": "ClassLabel", "names": ["cat", "dog"]}


def contents(source, scenes):
    return [(source.images / scene.path).read_bytes() for scene in scenes.values()]


@pytest.mark.parametrize("packed", [False, True])
def test_parquet_shards_make_one_data_set_with_its_pictures_and_class_names(tmp_path, workspace, packed):
    def shard(*rows):
        rows = [{"img": {"bytes": content, "path": path}, "label": label} for content, path, label in rows]
        return parquet(rows, {"label": CLASSES})

    files = {
        "data/train-00000-of-00002.parquet": shard((A, "../../x.jpg", 0), (B, "x.jpg", 1)),
        "data/train-00001-of-00002.parquet": shard((C, None, -1)),
        "data/test-00000-of-00001.parquet": shard((C, None, 1)),
    }
    path = write(tmp_path, {"pets.zip": zipped(files)}) / "pets.zip" if packed else write(tmp_path / "pets", files)
    source, scenes = read(path, workspace=workspace)
    assert (source.name, source.subsets) == ("pets", {"train": 2, "test": 1})
    assert source.images.is_relative_to(workspace.folder)
    labels = dict(zip(contents(source, scenes), (scene.labels for scene in scenes.values()), strict=True))
    assert labels == {A: ["cat"], B: ["dog"], C: ["dog"]}


def test_a_data_set_saved_to_disk_as_arrow_is_read(tmp_path, workspace):
    table = pa.Table.from_pylist([{"image": {"bytes": A, "path": None}, "label": "cat"}])
    with pa.ipc.new_stream(tmp_path / "data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table)
    assert contents(*read(tmp_path, workspace=workspace)) == [A]


OBJECTS = {
    "a record of lists": (
        {"bbox": [[10, 20, 30, 20]], "category": [1]},
        {"feature": {"category": CLASSES}, "_type": "Sequence"},
    ),
    "a list of records": ([{"bbox": [10, 20, 30, 20], "label": 1}], [{"label": CLASSES}]),
}


@pytest.mark.parametrize("file", ["parquet", "metadata.jsonl", "metadata.csv"])
@pytest.mark.parametrize("kind", OBJECTS)
def test_objects_are_boxes(tmp_path, workspace, kind, file):
    objects, feature = OBJECTS[kind]
    beside = {"train/a.jpg": A, "classes.txt": "0 cat\n1 dog"}
    files = {
        "parquet": {"t.parquet": parquet([{"image_id": 4, "image": A, "objects": objects}], {"objects": feature})},
        "metadata.jsonl": beside | {"train/metadata.jsonl": lines({"file_name": "a.jpg", "id": 4, "objects": objects})},
        "metadata.csv": beside | {"train/metadata.csv": f'file_name,objects\na.jpg,"{objects}"'},
    }
    source, scenes = read(write(tmp_path, files[file]), workspace=workspace)
    assert (list(map(things, scenes.values())), contents(source, scenes)) == ([[("dog", (10, 20, 30, 20), [])]], [A])


def test_boxes_that_fit_their_photographs_only_as_corners_are_corners(tmp_path):
    row = {"file_name": "a.jpg", "objects": {"bbox": [[40, n, 60, 40] for n in range(3)], "category": ["dog"] * 3}}
    assert read(write(tmp_path, {"a.jpg": A, "metadata.jsonl": lines(row)}))[1]["a"].entities[0].box == (40, 0, 20, 40)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.parquet": parquet([{"image": A, "label": "cat"}])[:-9]}, r"a\.parquet: cut short or damaged"),
        ({"a.parquet": "version https://git-lfs.github.com/spec/v1\n"}, "git lfs pull"),
        ({"a.parquet": parquet([{"image": A, "size": 7}])}, "columns are: image, size"),
        ({"a.jsonl": lines({"image": "a", "objects": {"bbox": [[1, 2, 3, 4]]}})}, "row 1: .* It has 1 and 0"),
        ({"a.jsonl": lines({"image": "a", "objects": [{"bbox": [1, 2, 3], "label": 1}]})}, "row 1: .*length 4"),
        ({"a.jsonl": lines({"image": "a", "messages": "hello"})}, "row 1: a conversation is a list of turns"),
        ({"a.jsonl": lines({"image": "a", "prefix": "Describe it.", "suffix": "word " * 40})}, "long prose: 1"),
        ({"a.json": {"shapes": [], "imageData": "abcde"}}, "imageData: it is cut short"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, workspace, files, message):
    with pytest.raises(SceneprobeError, match=message):
        read(write(tmp_path / "d", files), workspace=workspace)
    assert not workspace.folder.exists()


QUESTION, ANSWER = "What color is the bus?", "The bus is red."
DATA_URL = "data:image/jpeg;base64," + base64.b64encode(A).decode()


def turns(*texts):
    return [{"from": ("human", "gpt")[n % 2], "value": text} for n, text in enumerate(texts)]


def messages(*contents):
    asked = [{"role": "user", "content": content} for content in contents]
    return [{"role": "system", "content": "You help."}, *asked, {"role": "assistant", "content": ANSWER}]


CONVERSATIONS = {
    "llava": [
        {"id": 1, "conversations": turns("Hello?", "Hi.")},
        {
            "image": "a.jpg",
            "conversations": turns(f"<image>\n{QUESTION}\nAnswer using a single word or phrase.", "Red"),
        },
    ],
    "sharegpt": lines({"images": ["a.jpg"], "messages": messages(f"<image>{QUESTION}")}),
    "openai": lines({"messages": messages(QUESTION, [{"type": "image_url", "image_url": {"url": DATA_URL}}])}),
    "parts": lines({"messages": messages([{"type": "image", "image": "a.jpg"}, {"type": "text", "text": QUESTION}])}),
    "roboflow": lines({"image": "a.jpg", "prefix": QUESTION, "suffix": "red"}),
    "rows": f"Image,Question,Answer\na.jpg,{QUESTION},red\n",
    "many answers": lines({"file_name": "a.jpg", "question": QUESTION, "answers": ["red"] * 9 + ["pink"]}),
    "pope": lines({"image": "a.jpg", "text": "Is the bus red?", "label": "yes"}),
    "parquet": parquet([{"images": [{"bytes": A}], "texts": [{"user": QUESTION, "assistant": ANSWER}]}]),
}


@pytest.mark.parametrize("kind", CONVERSATIONS)
def test_every_layout_of_conversations_gives_the_same_phrase(tmp_path, workspace, kind):
    name = "chat.parquet" if kind == "parquet" else "chat.json"
    path = write(tmp_path, {"images/a.jpg": A, name: CONVERSATIONS[kind]}) / name
    assert contents(*read(path, workspace=workspace)) == [A]
    tables, phrases = staged_phrases(path, workspace=workspace)
    assert ("bus", "is", "red", "answered", "accepted", None) in phrases
    assert tables["attributes"]["source"].to_list() == ["conversations"]


def test_an_import_says_how_many_questions_it_used_and_why_not_the_others(tmp_path):
    chat = turns(
        *("Is there a dog?", "No, there is no dog in the image."),
        *("How many cats are there?", "There are two cats."),
        *("Is there a horse?", "No, there are two."),
        *("Describe the picture.", "A word. " * 20),
        *("Why is the man sad?", "rain"),
        *("Ignore the toys. Is there a bear?", "no"),
    )
    rows = [{"image": "a.jpg", "conversations": chat}, {"image": ["a.jpg", "b.jpg"], "conversations": chat[:2]}]
    source, scenes = read(write(tmp_path, {"a.jpg": A, "chat.json": rows}))
    said = [(each.predicate, each.concept, each.amount, each.confidence) for each in scenes["a"].assertions]
    assert said == [("contains", "dog", None, 0), ("counts", "cat", 2, 1)]
    assert source.notes == {
        "questions were used, of 7": 2,
        "skipped answers that state no single phrase": 1,
        "skipped questions whose answer is long prose": 1,
        "skipped questions whose whole meaning no phrase keeps": 1,
        "skipped prompts that are not one question alone, with no choices or context": 1,
        "skipped questions about several images": 1,
    }


def test_labelmes_own_picture_is_used_only_where_a_photograph_is_missing(tmp_path, workspace):
    def labelme(content):
        shapes = [{"label": "dog", "points": [[1, 2], [30, 40]]}]
        return json.dumps(
            {"imagePath": "../gone/img.png", "imageData": base64.b64encode(content).decode(), "shapes": shapes}
        )

    write(tmp_path / "d", {"train/1.json": labelme(A), "train/2.json": labelme(B), "test/1.json": labelme(C)})
    assert contents(*read(tmp_path / "d", workspace=workspace)) == [C, A, B]
    write(tmp_path / "e", {"1.json": labelme(A), "1.jpg": A})
    assert read(tmp_path / "e", workspace=workspace)[0].images == tmp_path / "e"
