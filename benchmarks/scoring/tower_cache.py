"""What the cache of encoded views saves SmolVLM on a CPU, whether the margins stay the same, and its bound.

    python -m benchmarks.scoring.tower_cache WORKSPACE

WORKSPACE is that of benchmarks.models.real_results. The model first scores an exam of a few of its photographs.
Each case then runs with that cache and without any.
No margin is reused. Times are CPU time on one thread, without loading the model.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from benchmarks.scoring.report_card import part_of
from benchmarks.scoring.scoring_speed import untiled_model
from sceneprobe import Exam, Workspace, build, score
from sceneprobe.models import load_scorer

PHOTOGRAPHS = "MATCH (i:Image {{dataset: 'coco'}}) WHERE i.path IS NOT NULL RETURN i ORDER BY i.key LIMIT {}"
PROMPT = "Look at the image, and say whether this holds. Answer yes or no.\n{statement}"


def tuned(model: Path, folder: Path) -> Path:
    """A checkpoint with other weights in every layer of its language model."""
    file = shutil.copytree(model, folder) / "model.safetensors"
    weights = {name: 1.01 * each if "text_model" in name else each for name, each in load_file(file).items()}
    save_file(weights, file, {"format": "pt"})
    return folder


def timed(exam: Exam, model: Path, **options: object) -> tuple[float, np.ndarray]:
    shutil.rmtree(exam.workspace.folder / "scores", ignore_errors=True)
    scorer = load_scorer(model, device="cpu", **options)
    scorer.load()
    start = time.process_time()
    (run,) = score(exam.name, scorer, name="run", replace=True, workspace=exam.workspace)
    return time.process_time() - start, run.scores()["margin"].to_numpy()


def views_of(exam: Exam) -> set[str]:
    return set(map(str, exam.table(["image", "view"]).to_pylist()))


def megabytes(workspace: Workspace) -> float:
    return sum(file.stat().st_size for file in workspace.folder.glob("cache/views/*")) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("--photographs", type=int, default=16)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    chosen = PHOTOGRAPHS.format(arguments.photographs)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model, workspace = untiled_model(scratch / "SmolVLM"), Workspace(scratch / "workspace")
        built = (build(f"cache-{seed}", seed=seed, slice=chosen, workspace=arguments.workspace) for seed in (0, 1))
        first, rebuilt = (part_of(each, np.arange(each.manifest["statements"]), each.name, workspace) for each in built)
        timed(first, model)
        known, rows = views_of(first), []
        print(f"{first.manifest['statements']} statements on {len(known)} views take {megabytes(workspace):.0f} MB.")
        for case, exam, checkpoint, options in (
            ("a second checkpoint", first, tuned(model, scratch / "tuned"), {}),
            ("another prompt", first, model, {"prompt": PROMPT}),
            ("rebuilt with another seed", rebuilt, model, {}),
        ):
            (cached, margins), (plain, expected) = (timed(exam, checkpoint, cache_gb=gb, **options) for gb in (4, 0))
            new = len(views_of(exam) - known)
            rows.append((case, len(margins), new, plain, cached, plain / cached, np.nanmax(abs(margins - expected))))
        columns = ["case", "statements", "new views", "seconds", "with the cache", "ratio", "largest change"]
        print(pd.DataFrame(rows, columns=columns).round(3).to_string(index=False))
        limit = megabytes(workspace) / 4
        timed(first, model, cache_gb=limit / 1000)
        print(f"After a run with a bound of {limit:.0f} MB, the cache has {megabytes(workspace):.0f} MB.")


if __name__ == "__main__":
    main()
