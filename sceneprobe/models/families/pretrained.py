"""`PretrainedScorer`: the base class of the families whose models are loaded with transformers."""

import copy
import math
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import hardware
from sceneprobe.models.families.adapters import with_adapter
from sceneprobe.models.families.checkpoint import Checkpoint, find_checkpoint
from sceneprobe.models.families.linear import keep_attention_keys_contiguous, run_linears_in_onednn
from sceneprobe.models.families.tower import run_in_bfloat16, tower_of
from sceneprobe.models.families.tower_cache import TowerCache
from sceneprobe.models.options import ModelOptions
from sceneprobe.models.prompts import choose_prompt
from sceneprobe.models.replies import NEITHER
from sceneprobe.models.scorer import Prepared, Scorer
from sceneprobe.terminal import first_line

# The most tokens of an answer to an open question.
ANSWER_TOKENS = 16
# Margins stored under an earlier version may be those of an adapter that was loaded only in part.
ADAPTER_READER_VERSION = 3
PROCESSOR_FILES = ("processor_config.json", "preprocessor_config.json")


class PretrainedScorer(Scorer):
    """Loads a checkpoint's processor at once, and its weights and any adapter on the first call of `load`.

    A subclass sets `family`, and passes its `prompt_style`, which names a table of `prompts.toml`. Its own constructor
    takes just the checkpoint and the options. It defines `recognises`, `_model_class`, `prepare` and `_score`.
    """

    def __init__(self, checkpoint: Checkpoint, options: ModelOptions, prompt_style: str) -> None:
        self.checkpoint, self.options = checkpoint, options
        source = (checkpoint.adapter or checkpoint).source
        self.label = Path(checkpoint.weights_file).stem if checkpoint.weights_file else Path(source).name
        self.first_log = (checkpoint.adapter or checkpoint).first_log()
        if checkpoint.adapter is not None:
            self.reader_version = ADAPTER_READER_VERSION
        self.device = hardware.choose_device(options.device)
        self.precision = options.precision or hardware.choose_precision(self.device)
        self.batch_tokens = options.batch_tokens or hardware.choose_batch_tokens(self.device)
        self.prompt = choose_prompt(prompt_style, options.prompt)
        self.identity = {
            "model": source,
            "family": self.family,
            "weights": checkpoint.fingerprint(),
            "precision": self.precision,
            "prompt": self.prompt._asdict(),
        }
        self.processor = self._load_processor()
        # A tokenizer keeps its padding settings as state, so the model's thread needs a copy apart from the preparing
        # threads'.
        self.tokenizer = copy.deepcopy(self.processor.tokenizer)
        self.model: Any = None
        self._tower_cache: TowerCache | None = None

    @staticmethod
    @abstractmethod
    def recognises(checkpoint: Checkpoint, trust_remote_code: bool) -> bool:
        """Whether the checkpoint belongs to this family, judging by its configuration."""

    @abstractmethod
    def _model_class(self) -> Any:
        """The class of transformers whose `from_pretrained` loads the model."""

    @abstractmethod
    def _score(self, batch: Sequence[Prepared]) -> Sequence[Sequence[float | None]]:
        """For each item of the batch, the margin of each of its queries. None is a reply that is neither yes nor no."""

    def load(self) -> None:
        if self.model is None:
            self.model = self._load_model().eval()
            if not self.options.compile:  # The compiler chooses its own kernels.
                run_linears_in_onednn(self.model)
                keep_attention_keys_contiguous(self.model)

    def cache_in(self, folder: Path | None) -> None:
        """Caches the vision tower's outputs in `folder`, but only on a CPU. A GPU encodes faster than a disk reads."""
        limit, tower = int(self.options.cache_gb * 1e9), tower_of(self.model)
        if folder is None or tower is None or not limit or self.device != "cpu":
            self._tower_cache = None
        elif self._tower_cache is None or self._tower_cache.folder != folder:
            self._tower_cache = TowerCache(self.model, tower, self.precision, folder, limit)

    def cached_tower(self) -> AbstractContextManager[None]:
        """A context manager in which the vision tower uses its cache. Call the tower on one image at a time there."""
        return self._tower_cache.in_use() if self._tower_cache else nullcontext()

    def running(self) -> AbstractContextManager[None]:
        return hardware.single_threaded_preprocessing(self.device)

    def score(self, batch: Sequence[Prepared]) -> list[list[float]]:
        try:
            with inference():
                margins = self._score(batch)
        except RuntimeError as error:
            if hardware.is_out_of_memory(error):
                raise MemoryError(first_line(error)) from None
            raise
        if not all(math.isfinite(margin) for row in margins for margin in row if margin is not None):
            raise SceneprobeError(f"{self.label} overflows in {self.precision}, or its weights hold NaN.")
        return [[NEITHER if margin is None else margin for margin in row] for row in margins]

    def on_device(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        return hardware.on_device(inputs, self.model)

    def _load_processor(self) -> Any:
        """Loads the processor from --processor if that is given, else from the adapter if it has one, else from the
        model.
        """
        origin, adapter = self.checkpoint, self.checkpoint.adapter
        if adapter is not None and adapter.has_any(PROCESSOR_FILES):
            origin = adapter
        if self.options.processor is not None:
            origin = find_checkpoint(self.options.processor, needing="tokenizer_config.json")
            self.identity["weights"] += f"+{origin.fingerprint()}"
        advice = "If it was saved without one, name its base model with --processor."
        with quietly_loading(f"the processor of {origin.source}", advice):
            processor = transformers.AutoProcessor.from_pretrained(origin.source, **self._hub_options(origin))
            if not hasattr(processor, "image_processor") or len(processor.tokenizer) < 16:
                raise ValueError("its image processor or its vocabulary is missing")
        return processor

    def _load_model(self) -> Any:
        source, hub = self.checkpoint.source, self._hub_options(self.checkpoint)
        dtype = "float32" if self.precision == "mixed" else self.precision
        with quietly_loading(source, ""):
            config = transformers.AutoConfig.from_pretrained(source, **hub)
            if self.checkpoint.weights_file:
                config.transformers_weights = self.checkpoint.weights_file
            model, report = self._model_class().from_pretrained(
                source, config=config, dtype=dtype, device_map=self.device, output_loading_info=True, **hub
            )
        # transformers would fill missing weights with random numbers, and the run would score those.
        if missing := sorted(report["missing_keys"]):
            raise SceneprobeError(f"{source} lacks {len(missing)} of its weights, such as {missing[0]}.")
        if self.precision == "mixed" and (tower := tower_of(model)) is not None:
            run_in_bfloat16(tower)
        if (adapter := self.checkpoint.adapter) is None:
            return model
        with quietly_loading(f"the adapter {adapter.source}", ""):
            return with_adapter(model, adapter)

    def _hub_options(self, checkpoint: Checkpoint) -> dict[str, Any]:
        return {"revision": checkpoint.revision, "trust_remote_code": self.options.trust_remote_code}


@contextmanager
def inference() -> Iterator[None]:
    # cuDNN would otherwise round float32 convolutions, and differently for each batch size.
    with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield


@contextmanager
def quietly_loading(what: str, advice: str) -> Iterator[None]:
    """Silences transformers' warnings in the block, and turns its errors into "Can't load WHAT: cause. ADVICE"."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise SceneprobeError(f"Can't load {what}: {first_line(error).rstrip('.')}. {advice}".strip()) from error
    finally:
        logging.set_verbosity(verbosity)
