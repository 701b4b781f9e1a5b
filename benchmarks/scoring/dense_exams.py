"""Exams with a chosen number of statements an image, for timing: real photographs, and the texts of a real exam."""

import json
import random
from collections import defaultdict
from pathlib import Path

from sceneprobe.exams.exam import Exam, write_exam
from sceneprobe.exams.statement import Statement, statement_id, to_table
from sceneprobe.workspace import Workspace


def read_twins(export: Path) -> list[list[str]]:
    """The two texts of each quartet in an exported exam."""
    texts = defaultdict(set)
    for line in export.read_text("utf-8").splitlines():
        row = json.loads(line)
        texts[row["group"]].add(row["text"])
    return [sorted(twins) for twins in texts.values() if len(twins) == 2]


def dense_exam(name: str, images: list[Path], twins: list[list[str]], per_image: int, workspace: Workspace) -> Exam:
    """Twins are drawn at random, so an image's statements open alike less often than in a real exam."""
    draw, rows = random.Random(name), []
    for image in images:
        texts: list[str] = []
        while len(texts) < per_image:
            if not set(pair := draw.choice(twins)) & set(texts):
                texts += pair
        for number, text in enumerate(texts):
            group = f"{image.stem}-{number // 2}"
            row = statement_id(image.stem, None, text), group, group, group, image.stem, str(image.resolve())
            rows.append(Statement(*row, None, text, number % 2 == 0, "other", photo=image.stem))
    return write_exam(name, [to_table(rows)], {"kind": "external", "options": {}, "datasets": {}}, workspace)
