"""Finds a model's files on the Hugging Face hub or on disk, and fingerprints them.

Nothing here imports torch, so a wrong name is refused at once.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.statement import short_hash
from sceneprobe.storage import digest_file
from sceneprobe.terminal import first_line

# Matches the files that a trainer leaves beside the weights. They don't affect margins, so fingerprints skip them.
BOOKKEEPING = re.compile(
    r"optimizer|scheduler|scaler|rng_state|trainer_state|training_args|tuning\.json|events\.out|README|\."
)
ADAPTER_CONFIG = "adapter_config.json"
MODEL_FILE = re.compile(r".*\.(safetensors|bin|json|model|jinja|py|tiktoken)|(vocab|merges)\.txt")


@dataclass(frozen=True)
class Checkpoint:
    """Where a model's files are, and its parsed `config.json`. No weights are loaded."""

    source: str  # a hub name or a folder, as `from_pretrained` takes it
    revision: str | None  # the hub's commit, or None for a folder
    config: dict[str, Any]
    weights_file: str | None = None  # set if the user named one .safetensors file of the folder
    adapter: "Checkpoint | None" = None  # the LoRA adapter that goes on top of these weights

    @property
    def architecture(self) -> str:
        return (self.config.get("architectures") or [""])[0]

    def has_any(self, files: tuple[str, ...]) -> bool:
        if self.revision is None:
            return any(Path(self.source, file).exists() for file in files)
        with suppress(SceneprobeError):
            return bool(_first_on_hub(self.source, self.revision, list(files)))
        return False

    def fingerprint(self) -> str:
        """A string that changes whenever the weights, the tokenizer or a configuration file change."""
        return self._own_fingerprint() + (f"+{self.adapter.fingerprint()}" if self.adapter else "")

    def first_log(self) -> str | None:
        """A hash of the first loss that transformers' Trainer logged, or None. All checkpoints of one training share
        it.
        """
        with suppress(OSError, ValueError, LookupError, TypeError, StopIteration):
            history = json.loads(Path(self.source, "trainer_state.json").read_bytes())["log_history"]
            return short_hash(json.dumps(next(line for line in history if "loss" in line), sort_keys=True))
        return None

    def _own_fingerprint(self) -> str:
        if self.revision is not None:
            return self.revision
        files = sorted(file for file in Path(self.source).iterdir() if file.is_file() and self._matters(file))
        return short_hash(" ".join(f"{file.name} {digest_file(file)}" for file in files))

    def _matters(self, file: Path) -> bool:
        if self.weights_file and file.suffix == ".safetensors":
            return file.name == self.weights_file
        return bool(MODEL_FILE.fullmatch(file.name)) and not BOOKKEEPING.match(file.name)


def find_checkpoint(name: str, revision: str | None = None, needing: str = "config.json") -> Checkpoint:
    """Finds the model `name`: a hub name, a folder or a .safetensors file. It must have the file `needing`.

    For a LoRA adapter, the result is its base model's checkpoint, with the adapter in `adapter`.
    """
    path = Path(name).expanduser()
    if path.is_file() and path.suffix != ".safetensors":
        raise SceneprobeError(f"{name} is not a .safetensors file. Name the folder that save_pretrained wrote.")
    if path.is_file() and path.name != "adapter_model.safetensors":
        return Checkpoint(str(path.absolute().parent), None, _read_config(path.parent / needing), path.name)
    candidates = [ADAPTER_CONFIG, needing] if needing == "config.json" else [needing]
    if path.exists():
        folder = path.resolve() if path.is_dir() else path.absolute().parent
        config = next((folder / file for file in candidates if (folder / file).exists()), folder / needing)
        found = Checkpoint(str(folder), None, _read_config(config))
    else:
        config = _first_on_hub(name, revision, candidates[::-1])
        found = Checkpoint(name, config.parent.name, _read_config(config))
    return _with_base(found) if config.name == ADAPTER_CONFIG else found


def _with_base(adapter: Checkpoint) -> Checkpoint:
    """Finds the base model that an adapter's configuration names, and returns its checkpoint with the adapter."""
    kind, name = adapter.config.get("peft_type"), adapter.config.get("base_model_name_or_path")
    if kind != "LORA":
        raise SceneprobeError(f"{adapter.source} is a {kind} adapter, and only LoRA is read. Merge it into its base.")
    advice = f'Set "base_model_name_or_path" in its {ADAPTER_CONFIG} to the model\'s hub name or folder.'
    # A trainer records its base as it was typed, which may be relative to any folder above the adapter.
    above = Path(adapter.source).parents if adapter.revision is None else ()
    places = (folder / str(name) for folder in (*above, Path()) if (folder / str(name) / "config.json").exists())
    name = str(next(places, name or ""))
    if not name or Path(name).resolve() == Path(adapter.source).resolve() or (Path(name) / ADAPTER_CONFIG).exists():
        raise SceneprobeError(f"The adapter {adapter.source} names no base model of its own. {advice}")
    try:
        return replace(find_checkpoint(name, adapter.config.get("revision")), adapter=adapter)
    except SceneprobeError as error:
        raise SceneprobeError(f"The base of the adapter {adapter.source} is missing. {error} {advice}") from error


def _first_on_hub(name: str, revision: str | None, files: list[str]) -> Path:
    """Downloads the first of `files` that the hub has for this model. If it has none, the first one's error is
    raised.
    """
    try:
        return _download(name, revision, files[0])
    except SceneprobeError:
        for file in files[1:]:
            with suppress(SceneprobeError):
                return _download(name, revision, file)
        raise


def _download(name: str, revision: str | None, file: str) -> Path:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, file, revision=revision))
    except errors.HFValidationError as error:
        raise SceneprobeError(f'No model "{name}": there is no such folder, and it is not a hub name.') from error
    except errors.GatedRepoError as error:
        raise SceneprobeError(f'"{name}" is gated. Accept its terms on the hub, then run: hf auth login') from error
    except errors.RevisionNotFoundError as error:
        raise SceneprobeError(f'The model "{name}" has no revision "{revision}".') from error
    except OSError as error:
        raise SceneprobeError(
            f'No model "{name}": there is no such folder, and the Hugging Face hub did not give its {file}'
            f" ({first_line(error.__cause__ or error)[:60]}). Check the name, your connection and your login."
        ) from error


def _read_config(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise SceneprobeError(f"{path.parent} has no {path.name}. Is it a model's folder?")
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise SceneprobeError(f"{path} is damaged: {first_line(error)}.") from error
