"""Draws a t-SNE plot of the latent spaces, like figure 5 of the paper."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from sceneprobe.models.imvqg.evaluation.trial import codes_of, held_out_rows
from sceneprobe.models.imvqg.examples import Example
from sceneprobe.models.imvqg.questioner import Questioner
from sceneprobe.storage import replacing

CATEGORIES_SHOWN = 8
POINTS_EACH = 100


def plot_spaces(models: dict[str, Questioner], examples: Sequence[Example], features: torch.Tensor, path: Path) -> None:
    """Writes a PNG with a panel for each latent space of each model, of test examples in the commonest categories."""
    test = held_out_rows(examples)
    shown = [name for name, _ in Counter(examples[row].category for row in test).most_common(CATEGORIES_SHOWN)]
    rows = [row for name in shown for row in [n for n in test if examples[n].category == name][:POINTS_EACH]]
    chosen = [examples[row] for row in rows]
    categories = np.array([example.category for example in chosen])
    panels = [(name, model, space) for name, model in models.items() for space in model.settings.spaces]
    figure = Figure(figsize=(3.6 * len(panels) + 1.2, 3.8), layout="constrained")
    for axes, (name, model, space) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        points = _flattened(codes_of(model, space, chosen, features[rows]).cpu().numpy())
        dots = [axes.scatter(*points[categories == category].T, s=7) for category in shown]
        axes.set(title=f"{name}: {space}", xticks=[], yticks=[])
    figure.legend(dots, shown, loc="outside right center", frameon=False, markerscale=2)
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)


def _flattened(codes: np.ndarray) -> np.ndarray:
    if len(codes) < 3:
        return codes[:, :2]
    return TSNE(perplexity=min(30, len(codes) - 1), max_iter=500, random_state=0).fit_transform(codes)
