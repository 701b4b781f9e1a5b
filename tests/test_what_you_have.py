"""Each row of the manual's table "What you have, and what you get" is followed from import to report.

Every sample has the same photographs: a reddish one shows a zebra, and a bluish one a giraffe. A model that goes by
that color must then be right on every statement, which it is only if each label has reached its own picture.
"""

import io
import re

import numpy as np
import pytest
from PIL import Image

import sceneprobe
from tests.running import run
from tests.scenes.samples import blotches, lines, parquet, write
from tests.test_docs import ROOT

KINDS, COLORS = ("zebra", "giraffe"), ("red", "blue")
SHOWN = {str(number): KINDS[number % 2] for number in range(100, 116)}
BOX, OUTLINE = [40, 30, 200, 180], [40, 30, 240, 30, 240, 120, 140, 210, 40, 210]


def encoded(image, format):
    content = io.BytesIO()
    image.save(content, format)
    return content.getvalue()


def photograph(name):
    tint = Image.new("RGB", (320, 240), COLORS[KINDS.index(SHOWN[name])])
    return encoded(Image.blend(blotches(int(name)).resize(tint.size), tint, 0.6), "JPEG")


def mask(kind):
    image = Image.new("L", (320, 240))
    image.paste(1 + KINDS.index(kind), (40, 30, 240, 210))
    return encoded(image, "PNG")


def by_color(image, statements):
    red, _, blue = np.asarray(image).mean(axis=(0, 1))
    unseen = (KINDS[1], COLORS[1]) if red > blue else (KINDS[0], COLORS[0])
    return [-1.0 if any(re.search(rf"\b{word}", text) for word in unseen) else 1.0 for text in statements]


def each(row):
    return [row(name, kind) for name, kind in SHOWN.items()]


def turns(kind):
    said = (text for asked in KINDS for text in (f"<image>\nIs there a {asked}?", "Yes." if asked == kind else "No."))
    return [{"from": ("human", "gpt")[number % 2], "value": text} for number, text in enumerate(said)]


def with_images(files):
    return files | {f"images/{name}.jpg": photograph(name) for name in SHOWN}


def yolo(numbers):
    labels = each(lambda name, kind: (f"labels/{name}.txt", f"{KINDS.index(kind)} {' '.join(map(str, numbers))}"))
    return with_images(dict(labels) | {"data.yaml": f"names: {list(KINDS)}"})


def vqa():
    asked = [(name, noun, "yes" if noun == kind else "no") for name, kind in SHOWN.items() for noun in KINDS]
    questions = [{"question_id": n, "question": f"Is there a {noun}?"} for n, (_, noun, _) in enumerate(asked)]
    answers = [{"question_id": n, "image_id": row[0], "multiple_choice_answer": row[2]} for n, row in enumerate(asked)]
    return with_images({"questions.json": {"questions": questions}, "answers.json": {"annotations": answers}})


def objects(name, kind):
    return {"file_name": f"images/{name}.jpg", "objects": {"bbox": [BOX], "category": [kind]}}


def graph(name, kind):
    return name, {"objects": {"1": {"name": kind} | dict(zip("xywh", BOX, strict=True))}}


def labelled_parquet():
    rows = each(lambda name, kind: {"image": {"bytes": photograph(name), "path": None}, "label": KINDS.index(kind)})
    return {"train.parquet": parquet(rows, {"label": {"_type": "ClassLabel", "names": KINDS}})}


def table(headings, row):
    return with_images({"table.csv": "\n".join([headings, *each(row)])})


# By the words that start a row: its files, and whether it is imported with --exhaustive.
BY_CLASS = {
    "Boxes": (lambda: yolo([0.5, 0.5, 0.6, 0.7]), True),
    "Outlines": (lambda: yolo([number / (320, 240)[n % 2] for n, number in enumerate(OUTLINE)]), True),
    "Masks as PNG": (
        lambda: with_images(
            dict(each(lambda name, kind: (f"masks/{name}.png", mask(kind)))) | {"classes.txt": "\n".join(KINDS)}
        ),
        True,
    ),
    "A folder for each": (lambda: dict(each(lambda name, kind: (f"{kind}/{name}.jpg", photograph(name)))), False),
    "A table of images": (lambda: table("image,label", "{}.jpg,{}".format), False),
    "A Hugging Face data set": (labelled_parquet, False),
    "A Hugging Face image folder": (lambda: with_images({"metadata.jsonl": lines(*each(objects))}), True),
}
FROM_ANSWERS = {
    "Conversations": (
        lambda: with_images({"a.json": each(lambda name, kind: {"image": name, "conversations": turns(kind)})}),
        False,
    ),
    "VQA": (vqa, False),
}
ROWS = {
    **BY_CLASS,
    **FROM_ANSWERS,
    "Scene graphs": (lambda: with_images({"sceneGraphs.json": dict(each(graph))}), False),
    "A table that you type": (lambda: table("image,subject", "{}.jpg,{}".format), True),
    "Captions": (
        lambda: table("image,caption", lambda name, kind: f"{name}.jpg,A {kind} in a field."),
        False,
    ),
}


def test_frames_of_one_video_are_one_photograph_and_never_each_others_twins(tmp_path, workspace):
    frames = {f"{video}/frame_{name}": kind for video in ("gate", "yard") for name, kind in SHOWN.items()}
    rows = "".join(f"{frame},{kind}\n" for frame, kind in frames.items())
    sceneprobe.import_scenes(
        write(tmp_path, {"t.csv": "image,subject\n" + rows}) / "t.csv", exhaustive=True, workspace=workspace
    )
    exam = sceneprobe.build("exam", categories=["presence"], workspace=workspace).frame()
    assert set(exam.groupby("group")["photo"].agg(frozenset)) == {frozenset({"gate/frame", "yard/frame"})}


def test_every_row_of_the_table_has_a_sample():
    section = (ROOT / "docs" / "data.md").read_text().partition("| What you have |")[2].partition("\n\n")[0]
    rows = [line.lstrip("| [") for line in section.splitlines()[2:]]
    assert [next((start for start in ROWS if row.startswith(start)), row) for row in rows] == list(ROWS)


@pytest.mark.parametrize("row", ROWS)
def test_a_model_that_sees_gets_a_perfect_report(tmp_path, workspace, row):
    if row == "Captions":
        pytest.importorskip("en_core_web_sm")
    files, exhaustive = ROWS[row]
    sceneprobe.import_scenes(write(tmp_path / "zoo", files()), exhaustive=exhaustive, workspace=workspace)
    exam = sceneprobe.build("exam", categories=["presence"], workspace=workspace)
    sceneprobe.score("exam", by_color, name="seeing", workspace=workspace)
    assert len(exam.frame()) >= 16
    assert set(sceneprobe.report("exam", metrics="paired_accuracy", workspace=workspace)["value"]) == {1}
    if row in BY_CLASS:
        classes = sceneprobe.classes("exam", workspace=workspace)
        assert dict(zip(classes["class"], classes["auc"], strict=True)) == dict.fromkeys(KINDS, 1)
    if row in FROM_ANSWERS:
        assert "may have been trained on" in run("report", "exam")
