"""Runs a trained generator on the test images, and keeps its output as plain text and numbers for the judges."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import nn

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.statement import short_hash
from sceneprobe.models.imvqg.answers import ANSWER_CATEGORIES
from sceneprobe.models.imvqg.examples import Example, rows_in
from sceneprobe.models.imvqg.questioner import Questioner

# The settings of the classifier that `probe` fits.
HIDDEN = 256
BATCH = 256
EPOCHS = 10
MIN_STEPS = 500


@dataclass
class Trial:
    """What the generator produced. The first three fields are keyed by latent space, "z" or "t".

    A *code* is a point in a latent space. The two probes are the accuracy with which a small classifier reads the
    answer, or its category, from a code.
    """

    questions: dict[str, list[str]]  # a question for each of `held_out_rows`, from its mean code
    answer_probe: dict[str, float]
    category_probe: dict[str, float]
    drawn: dict[str, list[str]]  # by category, a question for each of `held_out_images`, from a code sampled in t
    picked: list[tuple[str, str]]  # the picker's category and its question, for each of `held_out_images`


def held_out_rows(examples: Sequence[Example]) -> list[int]:
    """The indices of the test split's examples that have an answer."""
    rows = [row for row in rows_in("test", examples) if examples[row].answer]
    if not rows:
        raise SceneprobeError("None of the model's answered questions is about a test image. Train on more images.")
    return rows


def held_out_images(examples: Sequence[Example]) -> list[int]:
    """The index of one example for each test photograph, uncropped if there is one, in a fixed random order."""
    rows = sorted(held_out_rows(examples), key=lambda row: examples[row].shown.crop is None)
    by_photo = {examples[row].photo: row for row in rows}
    return [by_photo[photo] for photo in sorted(by_photo, key=short_hash)]


def codes_of(model: Questioner, space: str, examples: Sequence[Example], features: torch.Tensor) -> torch.Tensor:
    return model.codes(
        space, features, [example.expected if space == "z" else example.category for example in examples]
    )


def try_model(model: Questioner, examples: Sequence[Example], features: torch.Tensor) -> Trial:
    """Has the generator write questions for the test examples and images, and probes its codes."""
    test, seed = held_out_rows(examples), model.settings.seed
    train = [row for row in rows_in("train", examples) if examples[row].answer]
    if not train:
        raise SceneprobeError("None of the model's training questions has an answer. Train on annotated images.")
    trial = Trial({}, {}, {}, {}, [])
    for space in model.settings.spaces:
        codes = codes_of(model, space, examples, features)
        trial.questions[space] = model.questions(codes[test])
        trial.answer_probe[space] = probe(codes, [example.answer for example in examples], train, test, seed)
        trial.category_probe[space] = probe(codes, [example.category for example in examples], train, test, seed)
    if model.settings.t_space:
        images = features[held_out_images(examples)]
        for number, category in enumerate(ANSWER_CATEGORIES):
            if category in model.counts:
                codes = model.codes("t", images, [category] * len(images), seed * len(ANSWER_CATEGORIES) + number)
                trial.drawn[category] = model.questions(codes)
        picked = model.pick(images)
        trial.picked = list(zip(picked, model.questions(model.codes("t", images, picked)), strict=True))
    return trial


def probe(codes: torch.Tensor, labels: Sequence[str], train: list[int], test: list[int], seed: int) -> float:
    """The accuracy on the `test` rows of a three-layer perceptron that was fitted to the `train` rows."""
    torch.manual_seed(seed)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels[row] for row in train))}
    targets = torch.tensor([numbers.get(label, -1) for label in labels], device=codes.device)
    codes = (codes - codes[train].mean(0)) / codes[train].std()
    layers = nn.Linear(codes.shape[1], HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, HIDDEN), nn.ReLU()
    classifier = nn.Sequential(*layers, nn.Linear(HIDDEN, len(numbers))).to(codes.device)
    optimizer = torch.optim.Adam(classifier.parameters(), fused=True)
    draws = torch.randint(len(train), (max(MIN_STEPS, EPOCHS * len(train) // BATCH), BATCH))
    for rows in torch.tensor(train)[draws].to(codes.device):
        optimizer.zero_grad()
        nn.functional.cross_entropy(classifier(codes[rows]), targets[rows]).backward()
        optimizer.step()
    return float((classifier(codes[test]).argmax(-1) == targets[test]).float().mean())
