"""Trains a question generator. An interrupted training resumes from its last finished epoch."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
import xxhash

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.hardware import choose_device
from sceneprobe.models.imvqg.checkpoint import load_model, restore_optimizer, save_model
from sceneprobe.models.imvqg.examples import Example, rows_in
from sceneprobe.models.imvqg.network import ExampleTensors
from sceneprobe.models.imvqg.questioner import CHUNK, Questioner
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vocabulary import Vocabulary
from sceneprobe.models.notes import note

SMALLEST_BATCH = 16
MOST_PASSES = 10  # the most passes over the examples in one epoch, since a small set is soon learned by heart
MAX_GRADIENT_NORM = 5.0


def fingerprint_of(examples: Sequence[Example], features: torch.Tensor, settings: Settings) -> str:
    digest = xxhash.xxh3_64(repr((settings, examples)).encode())
    digest.update(features.numpy().tobytes())
    return digest.hexdigest()


def fit(
    examples: Sequence[Example],
    features: torch.Tensor,
    settings: Settings,
    unfinished: Path | None = None,
) -> Questioner:
    """Trains a generator on the examples of the training split.

    A checkpoint is written to `unfinished` after every epoch. Training resumes from that file if it has the same
    examples and settings.
    """
    rows, held_out = rows_in("train", examples), rows_in("validation", examples)
    if not rows:
        photos = len({example.photo for example in examples})
        raise SceneprobeError(f"The questions are about {photos} images, too few to leave any for training.")
    fingerprint = fingerprint_of(examples, features, settings)
    model, optimizer = _resumed(unfinished, fingerprint) or _started([examples[n] for n in rows], settings, fingerprint)
    if model.epochs_done:
        note(f"Resuming after epoch {model.epochs_done}.")
    everything = model.batch(examples, features)
    training = everything.take(torch.tensor(rows))
    while model.epochs_done < settings.epochs:
        loss = _train_epoch(model, optimizer, training)
        model.epochs_done += 1
        if unfinished:
            save_model(model, unfinished, optimizer)
        validation = f", {_likelihood(model, everything, held_out):.3f} in validation" if held_out else ""
        note(f"Epoch {model.epochs_done} of {settings.epochs}: loss per word {loss:.3f} in training{validation}")
    return model


def _started(
    examples: Sequence[Example], settings: Settings, fingerprint: str
) -> tuple[Questioner, torch.optim.Optimizer]:
    torch.manual_seed(settings.seed)
    vocabulary = Vocabulary.of(f"{example.question} {example.expected}" for example in examples)
    counts = dict(Counter(example.category for example in examples).most_common())
    model = Questioner(settings, vocabulary, counts, fingerprint).to(choose_device(None))
    return model, _optimizer(model)


def _resumed(unfinished: Path | None, fingerprint: str) -> tuple[Questioner, torch.optim.Optimizer] | None:
    if unfinished is None or not unfinished.exists() or (model := load_model(unfinished)).fingerprint != fingerprint:
        return None
    optimizer = _optimizer(model)
    restore_optimizer(optimizer, unfinished)
    return model, optimizer


def _optimizer(model: Questioner) -> torch.optim.Optimizer:
    return torch.optim.Adam(model.parameters(), model.settings.learning_rate, fused=True)


def _train_epoch(model: Questioner, optimizer: torch.optim.Optimizer, training: ExampleTensors) -> float:
    settings = model.settings
    # Each epoch has its own seed, so that a resumed run ends as an unbroken one does.
    torch.manual_seed(xxhash.xxh32_intdigest(f"{settings.seed} {model.epochs_done}".encode()))
    optimizer.param_groups[0]["lr"] = settings.learning_rate * settings.decay ** (
        model.epochs_done // settings.decay_every
    )
    model.train()
    likelihoods = []
    for batch in _batches(training, settings):
        losses = model.network(batch)
        optimizer.zero_grad()
        (sum(losses.values()) + model.picker(batch)).backward()
        torch.nn.utils.clip_grad_norm_(model.network.parameters(), MAX_GRADIENT_NORM)
        optimizer.step()
        likelihoods.append(losses["likelihood"].detach())
    return float(torch.stack(likelihoods).mean())


def _batches(training: ExampleTensors, settings: Settings) -> Iterator[ExampleTensors]:
    """Samples one epoch's batches, favoring rare categories. With few examples, batches shrink to keep enough steps."""
    categories = training.categories.cpu()
    size = min(settings.batch, max(SMALLEST_BATCH, len(categories) // settings.min_steps))
    steps = max(min(settings.min_steps, 1 + MOST_PASSES * len(categories) // size), len(categories) // size)
    weights = categories.bincount()[categories].double() ** -settings.balance
    for rows in torch.multinomial(weights, steps * size, replacement=True).split(size):
        yield training.take(rows)


@torch.no_grad()
def _likelihood(model: Questioner, everything: ExampleTensors, rows: list[int]) -> float:
    model.eval()
    pieces = torch.tensor(rows).split(CHUNK)
    return float(sum(model.network(everything.take(piece))["likelihood"] * len(piece) for piece in pieces)) / len(rows)
