"""Imports a run's file from another workspace, such as a colleague's run on an export of one of our exams."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.exam import Exam
from sceneprobe.exams.parquet import MANIFEST_KEY, read_manifest, reading
from sceneprobe.exams.runs.run import FORMAT_VERSION, SCHEMA, Run, write_run
from sceneprobe.exams.runs.trainings import ASKING
from sceneprobe.exams.statement import short_hash
from sceneprobe.models.notes import note
from sceneprobe.models.run.names import Naming, RunName, default_name

# The manifest's entries that two runs of one name must agree in.
SETTINGS = ("model", "family", "weights", "probe", *ASKING)


def is_run_file(file: Path) -> bool:
    try:
        stored = pq.read_metadata(file)
    except pa.ArrowInvalid:
        return False
    return MANIFEST_KEY in (stored.metadata or {}) and set(SCHEMA.names) <= set(stored.schema.names)


def import_run(exams: Sequence[Exam], file: Path, naming: Naming, step: int | None) -> list[Run]:
    """Stores the run in `file` as a run on each of these exams, keeping its record of the model and the options."""
    manifest = read_manifest(file, FORMAT_VERSION)
    with reading(file):
        scores = pl.DataFrame(pq.read_table(file))
    tables = [_scores_for(exam, scores, file) for exam in exams]
    if naming.training is None and manifest.get("training"):
        naming = naming._replace(training=_own_name_for_training(manifest))
    settings = {name: manifest.get(name) for name in SETTINGS}
    checkpoint = {name: manifest.get(name) for name in ("step", "revision", "first_log")}
    checkpoint |= {} if step is None else {"step": step}
    default = default_name(file.stem, {"shots": 0, "blind": False})
    with RunName(naming, default, exams, settings, checkpoint, repeatable=False).claimed() as (name, identity):
        manifest |= identity | {"from": file.name}
        return [write_run(name, exam, table, manifest) for exam, table in zip(exams, tables, strict=True)]


def _scores_for(exam: Exam, scores: pl.DataFrame, file: Path) -> pa.Table:
    """The scores that belong to this exam's statements. Raises an error if they were given for other image files."""
    rows = pl.DataFrame(exam.table(["id", "digest"]))
    found = rows.join(scores, "id", suffix="_there", maintain_order="left")
    if found.is_empty():
        raise SceneprobeError(f'{file} answers no statement of "{exam.name}". It is a run on another exam.')
    if "digest_there" in found.columns and (found["digest"] != found["digest_there"]).any():
        raise SceneprobeError(f'{file} is a run on other pictures than "{exam.name}" has now. Export the exam again.')
    if len(found) < max(len(rows), len(scores)):
        note(f"{exam.name}: {len(found):,} of its {len(rows):,} statements are among the run's {len(scores):,}.")
    schema = SCHEMA.append(pa.field("digest", pa.string()))
    return found.select(schema.names).to_arrow().cast(schema)


def _own_name_for_training(manifest: dict[str, Any]) -> str:
    """The sender's name for the training, with a hash added, since this workspace may use that name for another one."""
    origin = short_hash(f"{manifest.get('series')} {manifest.get('first_log')}")
    return f"{manifest['training'][:90]}-{origin[:4]}"
