"""An exam in the formats that other tools read."""

from pathlib import Path

from sceneprobe.analysis.exports.jsonl import write_jsonl
from sceneprobe.exams.exam import Exam
from sceneprobe.storage import replacing
from sceneprobe.workspace import Workspace


def export(exam: str, out: str | Path, to: str = "jsonl", *, workspace: Workspace | None = None) -> int:
    with replacing(Path(out)) as draft, draft.open("wb") as file:
        return write_jsonl(Exam(exam, workspace or Workspace()), file)
