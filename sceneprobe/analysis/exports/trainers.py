"""Exports an exam as training data for TRL or LLaMA-Factory. Statements are asked with the prompt that `score` uses."""

import json
import re
from pathlib import Path

from sceneprobe.analysis.exports.card import task_name
from sceneprobe.analysis.exports.harnesses import questions
from sceneprobe.analysis.exports.views import Views

# LLaMA-Factory would take "<image>" and the like inside a statement for further media, so they get a space.
_PLACEHOLDER = re.compile(r"<(?=(?:image|video|audio)>)")
_KEPT = ("id", "group", "category")  # the exam's columns that are copied into each training example


def write_trl(views: Views, folder: Path, _: Path) -> None:
    """Writes each statement as a prompt and a completion, so that TRL computes its loss on the answer alone."""
    with (views.folder / "metadata.jsonl").open("w", encoding="utf-8") as file:
        for row, question, answer in questions(views):
            prompt = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}]
            completion = [{"role": "assistant", "content": [{"type": "text", "text": answer}]}]
            example = {"file_names": [row["file"]], "prompt": prompt, "completion": completion}
            file.write(json.dumps(example | {name: row[name] for name in _KEPT}) + "\n")
    views.move_to(folder / "train")


def write_llama_factory(views: Views, folder: Path, _: Path) -> None:
    with (folder / "train.jsonl").open("w", encoding="utf-8") as file:
        for row, question, answer in questions(views):
            said = {"user": "<image>" + _PLACEHOLDER.sub("< ", question), "assistant": answer}
            messages = [{"role": role, "content": text} for role, text in said.items()]
            example = {"messages": messages, "images": [f"images/{row['file']}"]}
            file.write(json.dumps(example | {name: row[name] for name in _KEPT}) + "\n")
    views.move_to(folder / "images")
    layout = {
        "file_name": "train.jsonl",
        "formatting": "sharegpt",
        "columns": {"messages": "messages", "images": "images"},
        "tags": {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"},
    }
    (folder / "dataset_info.json").write_text(json.dumps({task_name(views.exam): layout}, indent=2) + "\n")
