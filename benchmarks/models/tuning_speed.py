"""Statements trained on in a CPU second, by `tune` and by TRL's trainer, on the same exam with the same adapter.

    python -m benchmarks.models.tuning_speed [--size 48]

The exam has repainted photographs from ../shared/data/coco. Neither trainer tiles, and both compute in bfloat16 where
the CPU has it. Loading the model is left out. `tune` starts with no stored views, and its time includes encoding them,
the base model's margins and its checks. TRL's epochs all cost the same, so it runs one.
"""

import argparse
import tempfile
import time
from pathlib import Path
from unittest import mock

import datasets
import peft
import transformers
import trl

import sceneprobe
from benchmarks import DATA
from sceneprobe.models.hardware import cpu_has_bfloat16
from sceneprobe.models.tuning import TuningSettings
from sceneprobe.models.tuning.loop import Training

MODEL = "HuggingFaceTB/SmolVLM-256M-Instruct"


def trl_rate(folder: Path, workspace: sceneprobe.Workspace) -> float:
    sceneprobe.export("training", folder / "data", "trl", workspace=workspace)
    data = datasets.load_dataset(
        "imagefolder", data_dir=str(folder / "data"), split="train", cache_dir=str(folder / "cache")
    )
    settings = trl.SFTConfig(
        str(folder / "trl"),
        num_train_epochs=1,
        max_length=None,
        use_cpu=True,
        bf16=cpu_has_bfloat16(),
        gradient_checkpointing=False,
        save_strategy="no",
        disable_tqdm=True,
    )
    lora = peft.LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*\.[qkvo]_proj")
    processor = transformers.AutoProcessor.from_pretrained(MODEL, do_image_splitting=False)
    trainer = trl.SFTTrainer(MODEL, settings, train_dataset=data, processing_class=processor, peft_config=lora)
    start = time.process_time()
    trainer.train()
    return len(data) / (time.process_time() - start)


def tune_rate(folder: Path, workspace: sceneprobe.Workspace, epochs: int) -> float:
    run, seconds = Training.run, []

    def timed(*arguments):
        start = time.process_time()
        tuned = run(*arguments)
        seconds.append(time.process_time() - start)
        return tuned

    with mock.patch.object(Training, "run", timed):
        options = {"epochs": epochs, "device": "cpu", "tiling": False, "cache_gb": 0}
        tuned = sceneprobe.tune("training", MODEL, folder / f"tuned-{epochs}", workspace=workspace, **options)
    return tuned.statements / seconds[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--size", type=int, default=48)
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as name:
        workspace = sceneprobe.Workspace((folder := Path(name)) / "workspace", "embedded")
        sceneprobe.import_scenes(DATA / "coco", workspace=workspace)
        sceneprobe.build("training", categories="color", split="train", size=size, workspace=workspace)
        theirs = trl_rate(folder, workspace)
        print(f"TRL: {theirs:.2f} statements a CPU second", flush=True)
        for epochs in TuningSettings.epochs, 1:
            ours = tune_rate(folder, workspace, epochs)
            print(f"tune, --epochs {epochs}: {ours:.2f}, or {ours / theirs:.1f} times as many", flush=True)


if __name__ == "__main__":
    main()
