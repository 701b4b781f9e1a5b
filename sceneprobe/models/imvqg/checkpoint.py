"""Saves and loads a question generator as one safetensors file. An unfinished one also holds the optimizer's state."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from sceneprobe.errors import SceneprobeError
from sceneprobe.models.hardware import choose_device
from sceneprobe.models.imvqg.questioner import Questioner
from sceneprobe.models.imvqg.settings import Settings
from sceneprobe.models.imvqg.vocabulary import Vocabulary
from sceneprobe.storage import check_version, replacing

FORMAT_VERSION = 1
OPTIMIZER = "optimizer/"


def save_model(model: Questioner, path: Path, optimizer: torch.optim.Optimizer | None = None) -> None:
    tensors = dict(model.state_dict())
    for number, state in (optimizer.state_dict()["state"] if optimizer else {}).items():
        tensors |= {f"{OPTIMIZER}{number}/{name}": tensor for name, tensor in state.items()}
    manifest = {
        "version": FORMAT_VERSION,
        "settings": asdict(model.settings),
        "words": model.vocabulary.words,
        "counts": model.counts,
        "fingerprint": model.fingerprint,
        "epochs_done": model.epochs_done,
    }
    with replacing(path) as draft:
        # On a GPU an LSTM's weights share one buffer, which safetensors refuses; copies don't.
        copies = {name: tensor.to("cpu", copy=True) for name, tensor in tensors.items()}
        save_file(copies, draft, {"sceneprobe": json.dumps(manifest)})


def load_model(path: Path) -> Questioner:
    try:
        with safe_open(path, "pt") as file:
            manifest = json.loads((file.metadata() or {})["sceneprobe"])
            check_version(manifest["version"], FORMAT_VERSION, path)
            settings, vocabulary = Settings(**manifest["settings"]), Vocabulary(manifest["words"])
            model = Questioner(settings, vocabulary, manifest["counts"], manifest["fingerprint"])
            model.load_state_dict({name: file.get_tensor(name) for name in model.state_dict()})
    except (SafetensorError, KeyError) as error:
        raise SceneprobeError(
            f"{path} is damaged, or is not a question generator. Delete it and train again."
        ) from error
    model.epochs_done = manifest["epochs_done"]
    return model.to(choose_device(None))


def restore_optimizer(optimizer: torch.optim.Optimizer, path: Path) -> None:
    state: dict[int, dict[str, torch.Tensor]] = {}
    with safe_open(path, "pt") as file:
        for key in filter(lambda key: key.startswith(OPTIMIZER), file.keys()):
            _, number, name = key.split("/")
            state.setdefault(int(number), {})[name] = file.get_tensor(key)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
