"""A training's output folder: the adapter, the record of how it came about, and the state to resume from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.tuning.checks import Change, Check
from sceneprobe.storage import check_version, replacing

FORMAT_VERSION = 1
RECORD, STATE = "tuning.json", "tuning-state.pt"
OUT_OF_TIME = "the time was up"


class Tuned(NamedTuple):
    """The result of a training. Its figures are from the validation set."""

    adapter: Path
    verdict: str  # "gain", "unclear" if chance could explain the gain, or "none" if the adapter changes nothing
    kept: Check  # the check of the step whose weights the adapter has
    checks: list[Check]
    steps: int
    stopped: str  # why the training ended, worded to follow "stopped since"
    statements: int  # the number of statements trained on, counted again in each epoch
    seconds: float
    encoding_seconds: float  # the part of `seconds` that went to encoding views

    def sentences(self) -> list[str]:
        """The summary that the command prints."""
        lines = [
            f"Trained on {self.statements:,} statements in {self.steps:,} steps, and stopped since {self.stopped}."
        ]
        if self.verdict == "none":
            return [
                *lines,
                f"Found no gain: no step did better than the base model on the photographs set aside without doing "
                f"worse elsewhere. The adapter in {self.adapter} changes nothing. More photographs may help.",
            ]
        figures = {"paired accuracy": self.kept.paired, "raw accuracy": self.kept.raw, "other skills": self.kept.held}
        lines.append(f"{self.adapter} has the adapter of step {self.kept.step:,}. On the photographs set aside:")
        lines += [
            f"  {name:16}{each.before:4.0%} -> {each.after:4.0%}  "
            f"({100 * each.gain:+.0f} ± {100 * each.half_width:.0f} points, of {each.answers:,})"
            for name, each in figures.items()
            if each
        ]
        if self.verdict == "unclear":
            return [*lines, "Found no clear gain: chance could explain this much. Only a test can tell."]
        return [*lines, "The step was chosen on those photographs, so a test may show less."]


class TuningFolder:
    """The folder that `--out` names.

    Its record, tuning.json, is written before anything else and identifies the training, so that the same command can
    resume it and another one is refused. The result is added to the record when the training ends.
    """

    def __init__(self, path: Path, training: dict[str, Any], replace: bool) -> None:
        """`training` identifies the model, the settings and the data. Nothing is written before `begin`."""
        self.path, self.state = path, path / STATE
        self._record: dict[str, Any] = {"version": FORMAT_VERSION, "training": json.loads(json.dumps(training))}
        self._stored = self._read_record()
        theirs = self._stored.get("training", {})
        differing = [name for name, value in self._record["training"].items() if theirs.get(name) != value]
        if self._stored and differing and not replace:
            raise SceneprobeError(
                f"{path} holds another training, which differs in its {differing[0].replace('_', ' ')}. Name another "
                "folder, or add --replace."
            )
        self._resumes = bool(self._stored) and not replace

    def _read_record(self) -> dict[str, Any]:
        record = self.path / RECORD
        if not record.exists():
            # A hidden file may be the draft of a record that a kill cut short.
            if self.path.exists() and (not self.path.is_dir() or any(self.path.glob("[!.]*"))):
                raise SceneprobeError(f"{self.path} exists, and tune did not write it. Name a new or an empty folder.")
            return {}
        try:
            stored = dict(json.loads(record.read_bytes()))
            check_version(stored["version"], FORMAT_VERSION, record)
        except (ValueError, TypeError, KeyError):
            raise SceneprobeError(f"{record} is damaged. Remove the folder, or name another.") from None
        return stored

    def finished(self) -> Tuned | None:
        """The stored result, if the folder holds this training and it has run to its end. Otherwise None."""
        result = self._stored.get("result") if self._resumes else None
        if not result or result["stopped"] == OUT_OF_TIME or not (self.path / "adapter_model.safetensors").exists():
            return None
        checks = {"kept": check_from(result["kept"]), "checks": list(map(check_from, result["checks"]))}
        return Tuned(self.path, **result | checks)

    def begin(self) -> None:
        if not self._resumes:
            for name in STATE, *self._stored.get("files", ()):
                (self.path / Path(name).name).unlink(missing_ok=True)
            self._write_record({})

    def finish(self, saved: Path, tuned: Tuned) -> None:
        """Copies the adapter's files here from the folder `saved`, and records the result."""
        # The configuration goes last, since it is what makes the folder an adapter.
        files = sorted(saved.iterdir(), key=lambda file: file.name == "adapter_config.json")
        for file in files:
            with replacing(self.path / file.name) as draft:
                draft.write_bytes(file.read_bytes())
        result = tuned._asdict() | {"kept": as_record(tuned.kept), "checks": list(map(as_record, tuned.checks))}
        del result["adapter"]
        self._write_record({"files": [file.name for file in files], "result": result})
        if tuned.stopped != OUT_OF_TIME:
            self.state.unlink(missing_ok=True)

    def _write_record(self, more: dict[str, Any]) -> None:
        with replacing(self.path / RECORD) as draft:
            draft.write_text(json.dumps(self._record | more, indent=1) + "\n", encoding="utf-8")


def as_record(check: Check) -> dict[str, Any]:
    return {name: each._asdict() if isinstance(each, Change) else each for name, each in check._asdict().items()}


def check_from(record: dict[str, Any]) -> Check:
    fields: dict[str, Any] = {name: Change(**each) if isinstance(each, dict) else each for name, each in record.items()}
    return Check(**fields)
