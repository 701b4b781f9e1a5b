"""The base class of a model under training. It adds the LoRA adapter and stores the encoded views."""

import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch
from PIL import Image

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.file_view import FileView
from sceneprobe.exams.views import UnreadableImage
from sceneprobe.models.families.pretrained import PretrainedScorer
from sceneprobe.models.notes import note
from sceneprobe.models.tuning.examples import ModelInput
from sceneprobe.models.tuning.settings import TuningSettings
from sceneprobe.storage import writing
from sceneprobe.terminal import first_line


class Outputs(NamedTuple):
    """What a forward pass gives: two tensors with gradients, each with one value for each statement."""

    margins: Any
    yes_or_no: Any  # the log-probability that the reply is yes or no at all; 0 for a model that gives no reply


class Learner(ABC):
    """A scorer's model with a new adapter, whose margins can be differentiated.

    The layers below the adapter never change, so they encode each view only once. Their output is stored as files in
    `scratch`, since a large model's output for thousands of views would not fit in memory.
    """

    def __init__(self, scorer: PretrainedScorer, settings: TuningSettings, scratch: Path) -> None:
        self.scorer, self.model, self._scratch = scorer, scorer.model, scratch
        self.encoding_seconds = 0.0
        self._files: dict[Hashable, Path] = {}
        self._unreadable: set[FileView] = set()
        if not (names := self._adapted_layers()):
            raise SceneprobeError(f"{scorer.label} has no attention layers that tune knows how to adapt.")
        # A pattern and not a list, which PEFT would save in an order that varies.
        pattern = "|".join(map(re.escape, names))
        config = peft.LoraConfig(r=settings.rank, lora_alpha=2 * settings.rank, target_modules=pattern)
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(settings.seed)
            self._adapted = peft.get_peft_model(self.model, config).eval()
        config.base_model_name_or_path, config.revision = scorer.checkpoint.source, scorer.checkpoint.revision
        self._adapted.peft_config[self._adapted.active_adapter] = config
        self.parameters = {name: each for name, each in self.model.named_parameters() if each.requires_grad}

    @abstractmethod
    def _adapted_layers(self) -> list[str]:
        """The names of the linear layers that get an adapter."""

    @abstractmethod
    def _encode(self, image: Image.Image) -> Any:
        """Runs the layers below the adapter. `forward` reads the result back with `_stored`."""

    @abstractmethod
    def forward(self, inputs: Sequence[ModelInput]) -> Outputs:
        """Runs the model with its adapter. `try_to_encode` must have returned True for each view."""

    def try_to_encode(self, file_view: FileView) -> bool:
        """Encodes the view if it is new. Returns False if it can't be read or the model can't take it."""
        if file_view not in self._files and file_view not in self._unreadable:
            start = time.monotonic()
            try:
                self._store(file_view, lambda: self._encode(file_view.load()))
            except (UnreadableImage, ValueError, ZeroDivisionError) as error:
                self._unreadable.add(file_view)
                cause = str(error) if isinstance(error, UnreadableImage) else f"{file_view.path}: {first_line(error)}"
                note(f"Left out the quartets of one view. {cause}")
            self.encoding_seconds += time.monotonic() - start
        return file_view in self._files

    def _store(self, key: Hashable, compute: Callable[[], Any]) -> None:
        path = self._scratch / f"{len(self._files)}.pt"
        with torch.no_grad():
            value = compute()
        with writing(path), path.open("wb") as file:
            torch.save(value, file)
        self._files[key] = path

    def _stored(self, key: Hashable) -> Any:
        # The folder is private, and only this object has written to it.
        return torch.load(self._files[key], weights_only=False)

    def _in_precision(self) -> AbstractContextManager[None]:
        """Under "mixed", training computes all of its products in bfloat16, and not only the vision tower's."""
        return torch.autocast(self.model.device.type, torch.bfloat16, enabled=self.scorer.precision == "mixed")

    @torch.no_grad()
    def tuned_margins(self, inputs: Sequence[ModelInput]) -> list[float]:
        return self.forward(inputs).margins.tolist()

    def base_margins(self, inputs: Sequence[ModelInput]) -> list[float]:
        """The margins of the model without its adapter."""
        with self._adapted.disable_adapter():
            return self.tuned_margins(inputs)

    def weights(self) -> dict[str, Any]:
        """A copy of the adapter's weights, on the CPU."""
        return {name: each.detach().to("cpu", copy=True) for name, each in self.parameters.items()}

    def set_weights(self, weights: dict[str, Any]) -> None:
        with torch.no_grad():
            for name, each in self.parameters.items():
                each.copy_(weights[name])

    def save_adapter(self, folder: Path) -> None:
        self._adapted.save_pretrained(folder, save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # PEFT's model card is an empty form.
        if self.scorer.options.processor is not None:
            self.scorer.processor.save_pretrained(folder)


def linear_layers(model: Any, blocks: Sequence[Any], words: str = "") -> list[str]:
    """The names in `model` of the linear layers in these blocks, whose paths inside their block match `words`."""
    wanted = {
        layer
        for block in blocks
        for path, layer in block.named_modules()
        if type(layer) is torch.nn.Linear and re.search(words, path)
    }
    return [name for name, layer in model.named_modules() if layer in wanted]
