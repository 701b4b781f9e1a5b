"""Exports an exam as a task for an evaluation harness: lmms-eval, VLMEvalKit or Inspect AI.

Each writer takes the exam's `Views`, the temporary folder to fill, and the path that it will have in the end.
"""

import base64
import csv
import json
from collections.abc import Iterator
from pathlib import Path

from sceneprobe.analysis.display.formats import inert
from sceneprobe.analysis.display.pictures import Row
from sceneprobe.analysis.exports.card import filled, task_name
from sceneprobe.analysis.exports.huggingface import plain_columns, write_imagefolder
from sceneprobe.analysis.exports.views import Views, split_of
from sceneprobe.models.prompts import choose_prompt

PROMPT = choose_prompt("chat", None)
# Images are embedded in VLMEvalKit's TSV only up to this total size, to which Base64 adds a third. From a TSV above 1
# GB, VLMEvalKit drops the images and opens `image_path` instead.
MOST_EMBEDDED_BYTES = 400 << 20


def write_lmms_eval(views: Views, folder: Path, destination: Path) -> None:
    (folder / "data").mkdir()
    write_imagefolder(views, folder / "data", destination)
    task = task_name(views.exam)
    _write(
        folder / f"{task}.yaml",
        filled("lmms_task.yaml", task=task, data=str(destination / "data"), split=split_of(views.exam)),
    )
    _write(folder / "utils.py", filled("lmms_utils.py", prompt=PROMPT))


def write_inspect(views: Views, folder: Path, _: Path) -> None:
    with (folder / "samples.jsonl").open("w", encoding="utf-8") as file:
        for row, question, answer in questions(views):
            content = [{"type": "image", "image": f"images/{row.pop('file')}"}, {"type": "text", "text": question}]
            sample = {"id": row.pop("id"), "input": [{"role": "user", "content": content}], "target": answer}
            file.write(json.dumps(sample | {"metadata": row}) + "\n")
    views.move_to(folder / "images")
    _write(folder / "task.py", filled("inspect_task.py", task=task_name(views.exam)))


def write_vlmevalkit(views: Views, folder: Path, destination: Path) -> None:
    # Unless the name ends like this, VLMEvalKit treats an unknown data set as multiple choice, and has some models
    # answer with a letter.
    task = f"{task_name(views.exam)}_openended"
    # VLMEvalKit looks for image files here first. If it finds them, it does not decode the table's copies and save them
    # again with loss.
    images = Path("images", task)
    embedded = sum(path.stat().st_size for path in views.folder.iterdir()) <= MOST_EMBEDDED_BYTES
    first_use: dict[str, int] = {}
    with (folder / f"{task}.tsv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(["index", *["image"] * embedded, "image_path", "question", "answer", "category", "id", "group"])
        for index, (row, question, answer) in enumerate(questions(views)):
            if not embedded:
                image = [destination / images / row["file"]]
            elif first_use.setdefault(row["file"], index) == index:
                image = [base64.b64encode((views.folder / row["file"]).read_bytes()).decode(), row["file"]]
            else:  # For an image that repeats, VLMEvalKit accepts an earlier row's index.
                image = [first_use[row["file"]], row["file"]]
            names = (inert(row[column]) for column in ("category", "id", "group"))
            writer.writerow([index, *image, inert(question), answer, *names])
    (folder / "images").mkdir()
    views.move_to(folder / images)
    config = {"model": {}, "data": {task: {"class": "ImageYORNDataset", "dataset": task}}}
    _write(folder / "config.json", json.dumps(config, indent=2) + "\n")


def questions(views: Views) -> Iterator[tuple[Row, str, str]]:
    """Yields each exported row with its question, in the prompt that `score` uses, and its answer "Yes" or "No"."""
    for rows in views.batches():
        for row in plain_columns(rows).iter_rows(named=True):
            yield row, PROMPT.around(row["text"], row["context"]), "Yes" if row["label"] else "No"


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8")
