"""Stores question generators in a workspace, each in its own folder `vqg/NAME/`."""

from collections.abc import Sequence
from pathlib import Path

import torch
from filelock import FileLock, Timeout

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.imvqg.checkpoint import load_model, save_model
from sceneprobe.models.imvqg.examples import Example, Shown, read_examples, write_examples
from sceneprobe.models.imvqg.features import image_features
from sceneprobe.models.imvqg.questioner import Questioner
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.training import fingerprint_of, fit
from sceneprobe.models.notes import note
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace


class SavedGenerator:
    """The generator with this name in the workspace, which need not have been trained yet."""

    def __init__(self, name: str, workspace: Workspace) -> None:
        self.name = checked_name(name, "a question generator")
        self.folder = workspace.folder / "vqg" / name
        self.cache = workspace.folder / "vqg" / ".features"
        self.path = self.folder / "model.safetensors"

    def model(self) -> Questioner:
        if not self.path.exists():
            found = ", ".join(sorted(path.parent.name for path in self.folder.parent.glob(f"*/{self.path.name}")))
            advice = f"Found: {found}." if found else "Make one with: sceneprobe vqg train"
            raise SceneprobeError(f'No question generator "{self.name}" in {self.folder.parent}. {advice}')
        return load_model(self.path)

    def examples(self, model: Questioner) -> tuple[list[Example], torch.Tensor]:
        """The examples that the model was trained with, of all three splits, and their image features."""
        examples, features = read_examples(self._examples_path(model))
        return examples, torch.from_numpy(features)

    def candidates(self, views: Sequence[Shown], categories: Sequence[str] | None, draws: int) -> list[list[str]]:
        """Up to `draws` questions for each view, aimed at its entry in `categories`, or else at a category that is
        picked.

        A view gets none if its image can't be read, or if the model has not learned the category.
        """
        model, features = self.model(), image_features(views)
        model.check_space("t")
        categories = model.pick(features.nan_to_num()) if categories is None else categories
        rows = [row for row, name in enumerate(categories) if name in model.counts and not features[row].isnan().any()]
        drawn = model.candidates("t", features[rows], [categories[row] for row in rows], draws) if rows else []
        by_row = dict(zip(rows, drawn, strict=True))
        return [by_row.get(row, []) for row in range(len(views))]

    def train(self, examples: Sequence[Example], settings: Settings) -> Questioner:
        """Trains the generator and saves it. An earlier model of this name stays in use until the new one is
        complete.
        """
        examples, features = self._readable(examples)
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            with FileLock(self.folder / ".lock", timeout=0):
                return self._train(examples, features, settings)
        except Timeout:
            raise SceneprobeError(f'Another command is training "{self.name}". Wait, or use another --name.') from None

    def _train(self, examples: list[Example], features: torch.Tensor, settings: Settings) -> Questioner:
        unfinished = self.folder / "unfinished.safetensors"
        if self.path.exists() and (model := self.model()).fingerprint == fingerprint_of(examples, features, settings):
            note(f'"{self.name}" is already trained on these questions with these settings.')
        else:
            model = fit(examples, features, settings, unfinished)
            write_examples(self._examples_path(model), examples, features.numpy())
            save_model(model, self.path)
        for path in {unfinished, *self.folder.glob("examples-*.parquet"), *self.folder.glob(".*.draft*")}:
            if path != self._examples_path(model):
                path.unlink(missing_ok=True)
        return model

    def _examples_path(self, model: Questioner) -> Path:
        return self.folder / f"examples-{model.fingerprint}.parquet"

    def _readable(self, examples: Sequence[Example]) -> tuple[list[Example], torch.Tensor]:
        features = image_features([example.shown for example in examples], self.cache)
        unreadable = features.isnan().any(1)
        kept = [example for example, lost in zip(examples, unreadable.tolist(), strict=True) if not lost]
        if len(kept) < len(examples):
            first = examples[int(unreadable.int().argmax())].shown.path
            if not kept:
                raise SceneprobeError(f"None of the questions' images can be read, such as {first}.")
            note(f"Left out {len(examples) - len(kept):,} questions whose image can't be read, such as {first}.")
        return kept, features[~unreadable]
