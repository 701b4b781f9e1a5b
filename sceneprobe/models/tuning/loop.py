"""The training: its steps, its checks on the photographs that are set aside, and its state."""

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
from sceneprobe.models.tuning.checks import Check, check_of
from sceneprobe.models.tuning.folder import OUT_OF_TIME, Tuned, TuningFolder, as_record, check_from
from sceneprobe.models.tuning.learner import Learner
from sceneprobe.models.tuning.lessons import VIEWS_A_STEP, Asked, Lesson, batches, in_parts
from sceneprobe.models.tuning.objective import loss_of
from sceneprobe.models.tuning.settings import TuningSettings
from sceneprobe.storage import replacing

WARM_UP_STEPS = 8
LONGEST_GRADIENT = 1.0
# Steps between checks. Within these limits there are two checks an epoch.
FEWEST_STEPS, MOST_STEPS = 15, 200
PATIENCE = 3  # checks in a row without a new highest merit, after which the training stops
SECONDS_A_SAVE = 30

Result = TypeVar("Result")


class Training:
    """Each step's batch and learning rate follow from the seed, so a resumed training equals one that never stopped."""

    def __init__(
        self,
        learner: Learner,
        lessons: list[Lesson],
        aside: list[Lesson],
        settings: TuningSettings,
        folder: TuningFolder,
    ) -> None:
        self._learner, self._aside, self._settings, self._folder = learner, aside, settings, folder
        random = Random(settings.seed)
        self._batches = [batch for _ in range(settings.epochs) for batch in batches(lessons, random)]
        self._steps_a_check = min(max(math.ceil(len(self._batches) / settings.epochs / 2), FEWEST_STEPS), MOST_STEPS)
        self._optimizer = torch.optim.AdamW(learner.parameters.values(), settings.learning_rate, fused=True)
        # float16 has too small a range for gradients, unless the loss is scaled up.
        self._scaler = torch.amp.GradScaler(learner.model.device.type, enabled=learner.scorer.precision == "float16")
        self._views_a_pass = VIEWS_A_STEP
        self._base: dict[Asked, float] = {}  # the base model's margins, as far as they have been needed
        self._step = self._statements = 0
        self._checks: list[Check] = []
        self._best = learner.weights()  # of the best of `_checks`. A new adapter's weights change nothing.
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
                if self._step % self._steps_a_check == 0:
                    self._checks, self._best = self._with_check()
                if time.monotonic() - self._saved_at >= SECONDS_A_SAVE:
                    self._save()
        # Saved before the last check, which a training that goes on would not have made.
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
        # The base model is no rival here: a model that is surely wrong or right often gets worse before it gets better.
        merits = [check.merit for check in self._checks[1:]]
        if len(merits) > PATIENCE and max(merits[-PATIENCE:]) <= max(merits[:-PATIENCE]):
            return "it had stopped improving"
        return OUT_OF_TIME if time.monotonic() >= deadline else None

    def _take_step(self) -> None:
        batch = self._readable(self._batches[self._step])
        self._step += 1
        if not batch:
            return
        self._fetch_base(batch, Lesson.held)

        def gather_gradients(parts: list[list[Lesson]]) -> None:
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
        torch.nn.utils.clip_grad_norm_(self._learner.parameters.values(), LONGEST_GRADIENT)
        self._scaler.step(self._optimizer)
        self._scaler.update()
        self._statements += sum(len(lesson.rows) for lesson in batch)

    def _readable(self, lessons: Sequence[Lesson]) -> list[Lesson]:
        return [lesson for lesson in lessons if all(map(self._learner.can_show, lesson.file_views))]

    def _fetch_base(self, lessons: Sequence[Lesson], statements: Callable[[Lesson], list[Asked]]) -> None:
        def missing(lesson: Lesson) -> list[Asked]:
            return [each for each in statements(lesson) if each not in self._base]

        self._base |= self._margins(lessons, missing, self._learner.base_margins)

    def _margins(
        self,
        lessons: Sequence[Lesson],
        statements: Callable[[Lesson], list[Asked]],
        judge: Callable[[list[Asked]], list[float]],
    ) -> dict[Asked, float]:
        def of_parts(parts: list[list[Lesson]]) -> dict[Asked, float]:
            found: dict[Asked, float] = {}
            for part in parts:
                if asked := list(dict.fromkeys(each for lesson in part for each in statements(lesson))):
                    found.update(zip(asked, judge(asked), strict=True))
            return found

        return self._within_memory(lessons, of_parts)

    def _within_memory(self, lessons: Sequence[Lesson], work: Callable[[list[list[Lesson]]], Result]) -> Result:
        """Has `work` take the lessons in parts, and again in smaller ones if memory runs out."""
        while True:
            try:
                return work(list(in_parts(lessons, self._views_a_pass)))
            except RuntimeError as error:
                if not hardware.is_out_of_memory(error):
                    raise
            if self._views_a_pass <= 2:
                raise SceneprobeError(
                    f"{self._learner.scorer.label} runs out of memory on one quartet. Try --no-tiling."
                )
            self._views_a_pass //= 2
            note(f"Out of memory. Going on with {self._views_a_pass} views a pass, and the same steps.")

    def _check(self) -> Check:
        """On the photographs that are set aside, with the adapter as it is now."""

        def own(lesson: Lesson) -> list[Asked]:
            return [row.asked for row in lesson.rows]

        aside: list[Lesson] = []
        tuned: dict[Asked, float] = {}
        with progress("Checking", len(self._aside), "quartets") as advance, torch.no_grad():
            for part in in_parts(self._aside, VIEWS_A_STEP):
                aside += (readable := self._readable(part))
                self._fetch_base(readable, own)
                if self._step:
                    tuned |= self._margins(readable, own, lambda asked: self._learner.judge(asked).margins.tolist())
                advance(len(part))
        if not any(lesson.is_taught for lesson in aside):
            raise SceneprobeError("None of the photographs that were set aside to check the training can be read.")
        return check_of(self._step, aside, self._base, tuned or self._base, self._learner.scorer.decides)

    def _with_check(self) -> tuple[list[Check], dict[str, Any]]:
        """The checks with one of this step, and the weights of the best of them."""
        checks = [*self._checks, check := self._check()]
        if shown := check.paired or check.raw:
            note(f"Step {check.step:,}: {shown.after:.0%} on the photographs set aside, from {shown.before:.0%}.")
        return checks, self._learner.weights() if _best_of(checks) is check else self._best

    def _seconds(self) -> tuple[float, float]:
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
            "base": {_key(asked): margin for asked, margin in self._base.items()},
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
        lessons = {lesson for batch in (self._aside, *self._batches) for lesson in batch}
        asked = {each for lesson in lessons for each in [*(row.asked for row in lesson.rows), *lesson.held()]}
        self._base = {each: state["base"][_key(each)] for each in asked if _key(each) in state["base"]}
        note(f"Resuming after step {self._step:,}.")


def _best_of(checks: Sequence[Check]) -> Check:
    """The first check, which is the base model's, unless another is worth keeping."""
    return max(filter(Check.is_worth_keeping, checks), key=lambda check: check.merit, default=checks[0])


def _key(asked: Asked) -> str:
    return f"{asked.file_view.key}\n{asked.query.text}\n{asked.query.context}"
