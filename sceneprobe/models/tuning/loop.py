"""The training loop: optimizer steps, checks on the validation set, early stopping, and saving and resuming."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from pickle import UnpicklingError
from random import Random
from typing import Any, TypeVar

import torch

from sceneprobe.errors import SceneprobeError
from sceneprobe.models import hardware
from sceneprobe.models.notes import note, progress
from sceneprobe.models.tuning.batches import VIEWS_PER_STEP, batches, in_parts
from sceneprobe.models.tuning.checks import Check, check_of
from sceneprobe.models.tuning.examples import Example, ModelInput
from sceneprobe.models.tuning.folder import OUT_OF_TIME, Tuned, TuningFolder, as_record, check_from
from sceneprobe.models.tuning.learner import Learner
from sceneprobe.models.tuning.objective import loss_of
from sceneprobe.models.tuning.settings import TuningSettings
from sceneprobe.storage import replacing

WARM_UP_STEPS = 8
MAX_GRADIENT_NORM = 1.0
# The limits on the number of steps between two checks. Within these limits there are two checks an epoch.
FEWEST_STEPS, MOST_STEPS = 15, 200
PATIENCE = 3  # The training stops after this many checks in a row without a new highest `mean_probability`.
SECONDS_BETWEEN_SAVES = 30

Result = TypeVar("Result")


class Training:
    """One run of the loop. It resumes from the folder's saved state, if there is one.

    Each step's batch and learning rate follow from the seed, so a resumed training equals one that never stopped.
    """

    def __init__(
        self,
        learner: Learner,
        examples: list[Example],
        validation: list[Example],
        settings: TuningSettings,
        folder: TuningFolder,
    ) -> None:
        self._learner, self._validation, self._settings, self._folder = learner, validation, settings, folder
        random = Random(settings.seed)
        self._batches = [batch for _ in range(settings.epochs) for batch in batches(examples, random)]
        self._steps_per_check = min(max(math.ceil(len(self._batches) / settings.epochs / 2), FEWEST_STEPS), MOST_STEPS)
        self._optimizer = torch.optim.AdamW(learner.parameters.values(), settings.learning_rate, fused=True)
        # float16 has too small a range for gradients, unless the loss is scaled up.
        self._scaler = torch.amp.GradScaler(learner.model.device.type, enabled=learner.scorer.precision == "float16")
        self._views_per_pass = VIEWS_PER_STEP
        self._base: dict[ModelInput, float] = {}  # the base model's margins, as far as they have been needed
        self._step = self._statements = 0
        self._checks: list[Check] = []
        self._best = learner.weights()  # the weights at the best of `_checks`. A new adapter's change nothing.
        self._earlier_seconds = self._earlier_encoding = 0.0
        self._started = self._saved_at = time.monotonic()
        if folder.state.exists():
            self._resume()

    def run(self, deadline: float, scratch: Path) -> Tuned:
        """Trains until `deadline` at most, on the monotonic clock, and writes the best adapter."""
        label = self._learner.scorer.label
        if not self._checks:
            self._checks.append(self._check())
        with progress(f"Tuning {label}", len(self._batches), "steps") as advance:
            advance(self._step)
            while not (stopped := self._reason_to_stop(deadline)):
                self._take_step()
                advance(1)
                if self._step % self._steps_per_check == 0:
                    self._checks, self._best = self._with_check()
                if time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
                    self._save()
        # Save before the final check, so that a resumed training has only the checks that an unbroken one has.
        self._save()
        checks, best = (self._checks, self._best) if self._checks[-1].step == self._step else self._with_check()
        kept = _best_of(checks)
        verdict = "none" if not kept.step else "gain" if kept.is_clear_gain() else "unclear"
        tuned = Tuned(self._folder.path, verdict, kept, checks, self._step, stopped, self._statements, *self._seconds())
        self._learner.set_weights(best)
        self._learner.save_adapter(scratch / "adapter")
        self._folder.finish(scratch / "adapter", tuned)
        return tuned

    def _reason_to_stop(self, deadline: float) -> str | None:
        if self._step == len(self._batches):
            return "its epochs were done"
        # The base model's check is left out, since an overconfident model often gets worse before it gets better.
        probabilities = [check.mean_probability for check in self._checks[1:]]
        if len(probabilities) > PATIENCE and max(probabilities[-PATIENCE:]) <= max(probabilities[:-PATIENCE]):
            return "it had stopped improving"
        return OUT_OF_TIME if time.monotonic() >= deadline else None

    def _take_step(self) -> None:
        batch = self._readable(self._batches[self._step])
        self._step += 1
        if not batch:
            return
        self._fetch_base(batch, Example.held)

        def gather_gradients(parts: list[list[Example]]) -> None:
            self._optimizer.zero_grad()
            for part in parts:
                loss = loss_of(part, self._learner, self._base) / len(batch)
                if not loss.isfinite():
                    raise SceneprobeError(
                        f"The loss overflowed at step {self._step}. Lower --learning-rate, or raise --precision."
                    )
                self._scaler.scale(loss.to(self._learner.model.device)).backward()

        self._within_memory(batch, gather_gradients)
        remaining = 1 - (self._step - 1) / len(self._batches)
        for group in self._optimizer.param_groups:
            group["lr"] = self._settings.learning_rate * min(self._step / WARM_UP_STEPS, 1) * remaining
        self._scaler.unscale_(self._optimizer)
        torch.nn.utils.clip_grad_norm_(self._learner.parameters.values(), MAX_GRADIENT_NORM)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._statements += sum(len(example.rows) for example in batch)

    def _readable(self, examples: Sequence[Example]) -> list[Example]:
        return [example for example in examples if all(map(self._learner.try_to_encode, example.file_views))]

    def _fetch_base(self, examples: Sequence[Example], statements: Callable[[Example], list[ModelInput]]) -> None:
        """Adds the base model's margins of each example's `statements` to `_base`, where they are missing."""

        def missing(example: Example) -> list[ModelInput]:
            return [each for each in statements(example) if each not in self._base]

        self._base |= self._margins(examples, missing, self._learner.base_margins)

    def _margins(
        self,
        examples: Sequence[Example],
        statements: Callable[[Example], list[ModelInput]],
        forward: Callable[[list[ModelInput]], list[float]],
    ) -> dict[ModelInput, float]:
        def of_parts(parts: list[list[Example]]) -> dict[ModelInput, float]:
            found: dict[ModelInput, float] = {}
            for part in parts:
                if inputs := list(dict.fromkeys(each for example in part for each in statements(example))):
                    found.update(zip(inputs, forward(inputs), strict=True))
            return found

        return self._within_memory(examples, of_parts)

    def _within_memory(self, examples: Sequence[Example], work: Callable[[list[list[Example]]], Result]) -> Result:
        """Calls `work` with the examples cut into parts, and again with smaller parts if memory runs out."""
        while True:
            try:
                return work(list(in_parts(examples, self._views_per_pass)))
            except RuntimeError as error:
                if not hardware.is_out_of_memory(error):
                    raise
            if self._views_per_pass <= 2:
                raise SceneprobeError(
                    f"{self._learner.scorer.label} runs out of memory on one quartet. Try --no-tiling."
                )
            self._views_per_pass //= 2
            note(f"Out of memory. Going on with {self._views_per_pass} views a pass, and the same steps.")

    def _check(self) -> Check:
        """Evaluates the adapter as it is now on the validation set."""
        validation: list[Example] = []
        tuned: dict[ModelInput, float] = {}
        with progress("Checking", len(self._validation), "quartets") as advance:
            for part in in_parts(self._validation, VIEWS_PER_STEP):
                validation += (readable := self._readable(part))
                self._fetch_base(readable, Example.labelled)
                if self._step:
                    tuned |= self._margins(readable, Example.labelled, self._learner.tuned_margins)
                advance(len(part))
        if not any(example.is_taught for example in validation):
            raise SceneprobeError("None of the photographs that were set aside to check the training can be read.")
        return check_of(self._step, validation, self._base, tuned or self._base, self._learner.scorer.decides)

    def _with_check(self) -> tuple[list[Check], dict[str, Any]]:
        """Makes a check now. Returns all checks with this one, and the weights of the best of them."""
        checks = [*self._checks, check := self._check()]
        if shown := check.paired or check.raw:
            note(f"Step {check.step:,}: {shown.after:.0%} on the photographs set aside, from {shown.before:.0%}.")
        return checks, self._learner.weights() if _best_of(checks) is check else self._best

    def _seconds(self) -> tuple[float, float]:
        """The time spent in all and on encoding views, with that of the runs before a resume."""
        spent = self._earlier_seconds + time.monotonic() - self._started
        return spent, self._earlier_encoding + self._learner.encoding_seconds

    def _save(self) -> None:
        state = {
            "counts": (self._step, self._statements, *self._seconds()),
            "checks": list(map(as_record, self._checks)),
            "weights": self._learner.weights(),
            "best": self._best,
            "optimizer": self._optimizer.state_dict(),
            "scaler": self._scaler.state_dict(),
            "base": {_key(inputs): margin for inputs, margin in self._base.items()},
        }
        with replacing(self._folder.state) as draft, draft.open("wb") as file:
            torch.save(state, file)
        self._saved_at = time.monotonic()

    def _resume(self) -> None:
        try:
            state = torch.load(self._folder.state, "cpu", weights_only=True)
        except (RuntimeError, UnpicklingError, EOFError, OSError):
            raise SceneprobeError(f"{self._folder.state} is damaged. Add --replace to start again.") from None
        self._step, self._statements, self._earlier_seconds, self._earlier_encoding = state["counts"]
        self._checks, self._best = list(map(check_from, state["checks"])), state["best"]
        self._learner.set_weights(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._scaler.load_state_dict(state["scaler"])
        examples = {example for batch in (self._validation, *self._batches) for example in batch}
        inputs = {each for example in examples for each in [*example.labelled(), *example.held()]}
        self._base = {each: state["base"][_key(each)] for each in inputs if _key(each) in state["base"]}
        note(f"Resuming after step {self._step:,}.")


def _best_of(checks: Sequence[Check]) -> Check:
    """The best check that is worth keeping, or else the first one, which is the base model's."""
    return max(filter(Check.is_worth_keeping, checks), key=lambda check: check.mean_probability, default=checks[0])


def _key(inputs: ModelInput) -> str:
    return f"{inputs.file_view.key}\n{inputs.query.text}\n{inputs.query.context}"
