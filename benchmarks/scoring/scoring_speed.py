"""`sceneprobe score` beside lmms-eval: one SmolVLM folder, the same photographs and prompt, bfloat16, no tiling.

    python -m benchmarks.scoring.scoring_speed WORKSPACE

WORKSPACE holds the exams capabilities, complexity and clean of benchmarks.models.real_results. Neither side's
model loading or warm-up is counted. Our time is all of `score`; lmms-eval's is only its model's loop. Its cost for a
statement is the same however many there are, so it gets the first few of each exam.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import pyarrow as pa
from huggingface_hub import hf_hub_download

from benchmarks import ROOT
from benchmarks.scoring.dense_exams import dense_exam, read_twins
from sceneprobe.analysis.exports import export
from sceneprobe.analysis.exports.card import task_name
from sceneprobe.exams.exam import Exam, write_exam
from sceneprobe.models import import_answers, load_scorer, score
from sceneprobe.workspace import Workspace

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"
REAL_EXAMS = ("capabilities", "complexity", "clean")


def untiled_model(folder: Path) -> Path:
    """lmms-eval has no flag for tiling, so it is switched off in the files that both sides read."""
    load_scorer(MODEL).load()  # downloads it
    shutil.copytree(Path(hf_hub_download(MODEL, "config.json")).parent, folder)
    settings = folder / "preprocessor_config.json"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"do_image_splitting": False}))
    return folder


def sampled(exam: Exam, views: int, workspace: Workspace) -> Exam:
    """Views drawn at random, each with all of its statements: as dense as the exam that they come from."""
    table = exam.table()
    shown = [str(pair) for pair in zip(table["image"].to_pylist(), table["view"].to_pylist(), strict=True)]
    kept = set(random.Random(0).sample(sorted(set(shown)), min(views, len(set(shown)))))
    rows = table.filter(pa.array([view in kept for view in shown]))
    return write_exam(exam.name, [rows], exam.manifest | {"datasets": {}}, workspace)


def timing_exams(source: Workspace, views: int, workspace: Workspace) -> list[Exam]:
    texts = workspace.folder.with_name("statements.jsonl")
    export("capabilities", texts, workspace=source)
    twins = read_twins(texts)
    photos = sorted({Path(path) for path in Exam("capabilities", source).table()["image_path"].to_pylist()})
    random.Random(0).shuffle(photos)
    dense = [dense_exam(f"{count}-an-image", photos[: views // 2], twins, count, workspace) for count in (4, 16, 32)]
    return [dense_exam("warm-up", photos[-2:], twins, 8, workspace), *dense] + [
        sampled(Exam(name, source), views, workspace) for name in REAL_EXAMS
    ]


def run_lmms_eval(
    exams: list[Exam], model: Path, scratch: Path, limit: int, batch: int, clock: str = "perf_counter"
) -> dict[str, float]:
    python = subprocess.check_output([ROOT / "scripts/install-lmms-eval.sh"], text=True).strip()
    for exam in exams:
        export(exam.name, scratch / "tasks" / exam.name, "lmms-eval", workspace=exam.workspace)
    timed = Path(__file__).with_name("lmms_eval_timed.py")
    command = [python, timed, scratch / "seconds.json", clock, "--model", "lfm2_5_vl"]
    command += ["--model_args", f"pretrained={model},device=cpu", "--batch_size", str(batch), "--limit", str(limit)]
    command += ["--tasks", ",".join(map(task_name, exams)), "--include_path", scratch / "tasks"]
    command += ["--log_samples", "--output_path", scratch / "logs"]
    environment = os.environ | {"HF_DATASETS_CACHE": str(scratch / "datasets"), "HF_HUB_OFFLINE": "1"}
    finished = subprocess.run(command, capture_output=True, text=True, env=environment)
    if not list(scratch.glob("logs/**/*samples*")):  # It exits with 0 even when it fails.
        raise SystemExit(finished.stdout[-3000:] + finished.stderr[-3000:])
    return json.loads((scratch / "seconds.json").read_text())


def compare(exam: Exam, scorer, their_seconds: float, samples: Path) -> dict:
    shutil.rmtree(exam.workspace.folder / "scores")  # Nothing may be reused.
    start = time.perf_counter()
    (ours,) = score(exam.name, scorer, workspace=exam.workspace)
    seconds = time.perf_counter() - start
    (theirs,) = import_answers(exam.name, samples, name="lmms-eval", workspace=exam.workspace)
    both = theirs.scores().to_pandas().merge(ours.scores().to_pandas(), on="id", suffixes=("_theirs", ""))
    differing = both[both["margin_theirs"].isna() | ((both["margin_theirs"] > 0) != (both["margin"] > 0))]
    rows = exam.table(["image", "view"]).to_pylist()
    our_rate, their_rate = len(rows) / seconds, len(both) / their_seconds
    return {
        "exam": exam.name,
        "statements a view": len(rows) / len(set(map(str, rows))),
        "lmms-eval /s": their_rate,
        "sceneprobe /s": our_rate,
        "ratio": our_rate / their_rate,
        "same answer": f"{len(both) - len(differing)}/{len(both)}",
        "largest differing margin": differing["margin"].abs().max(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspace", type=Workspace)
    parser.add_argument("--views", type=int, default=48, help="of each real exam; the dense ones get half as many")
    parser.add_argument("--limit", type=int, default=32, help="statements of each exam for lmms-eval")
    parser.add_argument("--batch", type=int, default=1, help="lmms-eval's batch size")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model, workspace = untiled_model(scratch / "SmolVLM"), Workspace(scratch / "workspace")
        warm_up, *exams = timing_exams(arguments.workspace, arguments.views, workspace)
        seconds = run_lmms_eval(exams, model, scratch, arguments.limit, arguments.batch)
        scorer = load_scorer(model, precision="bfloat16", tiling=False, device="cpu")
        score(warm_up.name, scorer, workspace=workspace)
        logs = {task: next(scratch.glob(f"logs/**/*samples_{task}.jsonl")) for task in seconds}
        rows = [compare(exam, scorer, seconds[task_name(exam)], logs[task_name(exam)]) for exam in exams]
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
