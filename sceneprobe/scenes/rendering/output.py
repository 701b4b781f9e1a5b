"""Renders scenes into a folder that `import` can read."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import msgspec

from sceneprobe.errors import SceneprobeError
from sceneprobe.scenes.files.input_file import InputFile
from sceneprobe.scenes.rendering.chains import arrange_chain
from sceneprobe.scenes.rendering.graphs import graph_of
from sceneprobe.scenes.rendering.layout import arrange
from sceneprobe.scenes.rendering.painting import masks_of, paint
from sceneprobe.storage import replacing, sole_writer

MOST_SCENES = 10_000_000
OUR_NAME = re.compile(r"rendered-s-?\d+-(chain-)?\d+")
BATCH = 64


def render(
    folder: str | Path,
    count: int,
    seed: int = 0,
    pixels: bool = True,
    *,
    chains: bool = False,
    progress: Callable[[int], object] = lambda scenes: None,
) -> Path:
    """Renders `count` scenes into `folder`, and returns the path of their `sceneGraphs.json`.

    With `pixels`, the images go into `folder/images`, and the graphs have each thing's exact mask. With `chains`, the
    scenes are pairs that test long references (see chains.py). `progress` is told how many more scenes are done.
    """
    if not 1 <= count <= MOST_SCENES:
        raise SceneprobeError(f"Can't render {count:,} scenes: choose from 1 to {MOST_SCENES:,}.")
    path = Path(folder).expanduser() / "sceneGraphs.json"
    _check_replaceable(path)
    arranged = arrange_chain if chains else arrange
    with sole_writer(path), replacing(path) as draft, draft.open("wb") as graphs, ThreadPoolExecutor(4) as pool:
        for start in range(0, count, BATCH):
            indexes = range(start, min(start + BATCH, count))
            if pixels:
                list(pool.map(partial(_save_picture, path.parent / "images", seed, chains), indexes))
            scenes = {_name(seed, chains, index): arranged(seed, index) for index in indexes}
            batch = msgspec.json.encode(
                {name: graph_of(things, masks_of(things) if pixels else ()) for name, things in scenes.items()}
            )
            graphs.write((b"," if start else b"{") + batch[1:-1])
            progress(len(indexes))
        graphs.write(b"}\n")
    return path


def _name(seed: int, chains: bool, index: int) -> str:
    # With the seed in it, a name always means the same picture, and exams on earlier scenes stay valid.
    return f"rendered-s{seed}-{'chain-' * chains}{index:06}"


def _save_picture(folder: Path, seed: int, chains: bool, index: int) -> None:
    # The two scenes of a pair of chains have the same background.
    things, backdrop = (arrange_chain(seed, index), index // 2) if chains else (arrange(seed, index), index)
    with replacing(folder / f"{_name(seed, chains, index)}.jpg") as draft:
        paint(things, seed, backdrop).save(draft, "JPEG", quality=92, subsampling=0)


def _check_replaceable(path: Path) -> None:
    """Refuses to overwrite a file that holds anything but rendered scenes."""
    if path.parent.exists() and not path.parent.is_dir():
        raise SceneprobeError(f"{path.parent} is a file. Name a folder to render into.")
    try:
        ours = not path.exists() or (bool(names := InputFile(path).members) and all(map(OUR_NAME.fullmatch, names)))
    except SceneprobeError:
        ours = False
    if not ours:
        raise SceneprobeError(f"{path} holds something other than rendered scenes. Render into another folder.")
