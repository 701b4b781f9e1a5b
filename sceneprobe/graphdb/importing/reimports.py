"""Recognizes that an import is of a data set which the graph has already.

Every key, and so every decision, starts with its data set's name. A default name comes from a folder's name, so
renaming the folder would otherwise import a second copy, to which none of the decisions apply. This module finds the
stored name instead. It also finds the stored data sets that an import replaces because one is a subset (train, valid or
test) of the other.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import polars as pl

from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import standing
from sceneprobe.graphdb.datasets import Dataset, Load
from sceneprobe.graphdb.graph import Graph
from sceneprobe.scenes.image_files.identity import has_digest
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.workspace import Workspace

COMPARED_IMAGES = 50
_SUBSET = re.compile(r"-(train|valid|test)$")


def match_to_stored(
    source: Source, graph: Graph, reopen: Callable[[list[Path], str], Source]
) -> Iterator[tuple[Source, bool]]:
    """Yield the source under the name that the graph already uses for it, and whether it is a stored data set.

    The source is a stored data set if it has the same annotation files, or if those have moved. If its subsets were
    imported one by one, each is yielded as a source of its own, which `reopen(files, name)` reads. This is only for
    sources that the user did not name with --dataset.
    """
    stored, folder = graph.datasets(), graph.workspace.folder
    files = {each.name: [folder / path for path in json.loads(each.files)] for each in stored}
    if source.name in files:
        yield source, _has_moved(source, next(each for each in stored if each.name == source.name), files, graph)
        return
    # Train, valid and test that were imported one by one stay data sets of their own.
    parts = [name for name, own in files.items() if own and set(own) < set(source.files)]
    if not source.subset and sorted(path for name in parts for path in files[name]) == source.files:
        yield from ((reopen(files[name], name), True) for name in parts)
        return
    for each in stored:
        is_same_part = _SUBSET.findall(each.name) == _SUBSET.findall(source.name)
        if (
            is_same_part
            and source.files
            and (files[each.name] == source.files or _has_moved(source, each, files, graph))
        ):
            source.name = each.name
            yield source, True
            return
    yield source, False


def superseded(new: Load, subset: str | None, stored: Iterable[Dataset], graph: Graph) -> list[Dataset]:
    """The stored data sets that `new` replaces: the whole data set if `new` is a subset of it, or its subsets if `new`
    is the whole.

    They must be related by name or by files, and share most of the smaller one's photographs. Keeping both would store
    photographs twice, and put a data set's training images into an exam on its test images.
    """
    folder = graph.workspace.folder
    files = {folder / path for path in json.loads(new.dataset.files)}
    is_subset = bool(subset or _SUBSET.search(new.dataset.name))

    def is_related(other: Dataset) -> bool:
        if other.name == new.dataset.name or bool(_SUBSET.search(other.name)) == is_subset:
            return False
        theirs = {folder / path for path in json.loads(other.files)}
        is_same_source = any(
            not ours.isdisjoint(_with_parents(rest)) for ours, rest in ((files, theirs), (theirs, files))
        )
        return is_same_source or _SUBSET.sub("", other.name) == _SUBSET.sub("", new.dataset.name)

    related = list(filter(is_related, stored))
    if not related:
        return []
    identity = pl.coalesce("digest", "name").alias("identity")
    ours = new.scan("images").select(identity).collect()
    shared = graph.read("exams/catalogue").select("dataset", identity).join(ours, on="identity", how="semi")["dataset"]
    return [each for each in related if (shared == each.name).sum() > min(each.image_count, len(ours)) / 2]


def check_no_decisions(old: Dataset, new: Dataset, workspace: Workspace) -> None:
    """Refuse to let `new` replace `old` if there are decisions on `old`, since they would no longer apply."""
    if count := sum(decision.key.startswith(f"{old.name}/") for decision in standing(workspace)):
        raise SceneprobeError(
            f'"{new.name}" would take the place of "{old.name}", which has the same photographs, and the {count:,} '
            f"decisions on those would no longer apply. To keep them, import again with --dataset {old.name}. "
            f"To do without them, first run: sceneprobe graph remove {old.name}"
        )


def _with_parents(paths: set[Path]) -> set[Path]:
    return {each for path in paths for each in (path, *path.parents)}


def _has_moved(source: Source, dataset: Dataset, files: dict[str, list[Path]], graph: Graph) -> bool:
    """Whether the source is the stored data set in a new place.

    That is so if the stored annotation files no longer exist, the source has files of the same names, and most of its
    first `COMPARED_IMAGES` images are in the stored data set.
    """
    old = files[dataset.name]
    is_folder = source.format in ("photographs", "yolo", "class-folders", "png-masks")
    has_names = is_folder or not {path.name for path in old}.isdisjoint(path.name for path in source.files)
    if not old or not has_names or any(path.exists() for path in old):
        return False
    first = list(islice(source.scenes, COMPARED_IMAGES))
    source.scenes = chain(first, source.scenes)
    images = graph.read("exams/catalogue").filter(
        pl.col("name").is_in([each.name for each in first]), dataset=dataset.name
    )
    known = {row["name"]: row for row in images.iter_rows(named=True)}

    def is_known(scene: Scene) -> bool:
        if (image := known.get(scene.name)) is None:
            return False
        if image["digest"] and scene.path and source.images:
            return has_digest(source.images / scene.path, image["digest"])
        return (image["width"], image["height"]) == (scene.width, scene.height) and not (image["digest"] or scene.path)

    return sum(map(is_known, first)) > len(first) / 2
