"""Trains every model variant of the IMVQG paper's tables with three seeds, and saves the questions that each asks.

    python -m benchmarks.discovery.imvqg_tables prepare FOLDER
    python -m benchmarks.discovery.imvqg_training FOLDER OUT

The runs go in parallel, and are meant for a GPU. They need no images and no database, only
the examples and features in FOLDER.
"""

import argparse
import gzip
import json
from dataclasses import asdict, replace
from itertools import product
from pathlib import Path

import torch
from joblib import Parallel, delayed

from sceneprobe.models.imvqg.evaluation.plot import plot_spaces
from sceneprobe.models.imvqg.evaluation.trial import try_model
from sceneprobe.models.imvqg.examples import read_examples
from sceneprobe.models.imvqg.settings import VARIANTS
from sceneprobe.models.imvqg.training import fit

SEEDS = (0, 1, 2)
# One extra variant has the KL weight of a standard VAE. That is 1/7 here, since the likelihood is a mean over about
# seven words rather than their sum.
ROWS = VARIANTS | {"v-ic2q, full KL": replace(VARIANTS["v-ic2q"], t_prior_weight=1 / 7)}
PLOTTED = ("without-a", "imvqg")


def run(folder: Path, out: Path, variant: str, seed: int) -> dict:
    torch.set_num_threads(1)
    examples, array = read_examples(folder / "examples.parquet")
    features = torch.from_numpy(array)
    model = fit(examples, features, replace(ROWS[variant], seed=seed))
    if variant in PLOTTED and seed == SEEDS[0]:
        plot_spaces({variant: model}, examples, features, out / f"{variant}.png")
    return {"variant": variant, "seed": seed, "trial": asdict(try_model(model, examples, features))}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    given.out.mkdir(parents=True, exist_ok=True)
    runs = Parallel(given.jobs)(delayed(run)(given.folder, given.out, *each) for each in product(ROWS, SEEDS))
    (given.out / "trials.json.gz").write_bytes(gzip.compress(json.dumps(runs).encode()))


if __name__ == "__main__":
    main()
