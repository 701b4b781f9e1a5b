"""Runs an import: reads annotation files, writes them as temporary tables, and loads those into the graph."""

import json
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.graphdb.datasets import PHRASE_TABLES, Dataset, Load
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.importing.class_sheet import write_class_sheet
from sceneprobe.graphdb.importing.reimports import check_no_decisions, match_to_stored, superseded
from sceneprobe.graphdb.opening import open_graph
from sceneprobe.graphdb.scratch import scratch_folder
from sceneprobe.graphdb.segments import with_segments_of
from sceneprobe.graphdb.statistics import tally_of
from sceneprobe.language.lexicon import Lexicon, read_extension, value_groups_extension
from sceneprobe.scenes.imported_classes import ImportedClass, ImportedClasses, check_class_names
from sceneprobe.scenes.scene import Scene, Source
from sceneprobe.scenes.sources import open_sources
from sceneprobe.scenes.staging import Staged, stage
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace

Progress = Callable[[str], object]  # is called with a few words on the current step, such as "Writing to the graph"


def _silent(_: str) -> None:
    pass


@dataclass(frozen=True)
class Imported:
    """The result of importing one data set, from which the command line prints its summary."""

    dataset: Dataset
    previous: Dataset | None  # what the graph held under that name
    notes: dict[str, int]  # for each kind of merge, repair or skipped input, how often it happened
    classes: list[ImportedClass] = field(default_factory=list)  # empty if the data set has no class file
    class_file: Path | None = None  # the file in which the classes' meanings can be corrected
    class_sheet: Path | None = None  # a picture of examples of each class; see class_sheet.py
    complete: list[str] = field(default_factory=list)  # the nouns that were taken as completely marked
    marking: str = ""  # the reason why those nouns, or none, were taken as completely marked
    may_be_exhaustive: bool = False  # whether --exhaustive would be accepted for it
    # The number of images in each of its train, valid and test subsets. Empty if only one subset was imported.
    subsets: dict[str, int] = field(default_factory=dict)

    @property
    def outcome(self) -> str:
        if self.previous is None:
            return "added"
        return "unchanged" if self.previous.loaded == self.dataset.loaded else "replaced"


def import_scenes(
    paths: str | Path | Sequence[str | Path],
    *,
    format: str | None = None,
    images: str | Path | None = None,
    dataset: str | None = None,
    exhaustive: bool = False,
    complete: Names = (),
    subset: str | None = None,
    progress: Progress = _silent,
    workspace: Workspace | None = None,
) -> list[Imported]:
    """Import annotation files, folders or archives. Either all of them are imported, in one commit, or none.

    A stored data set is replaced if it came from the same files, even if they have moved, or if `dataset` names it.
    `subset` imports only the data set's own train, valid or test part. A subset replaces the whole data set in the
    graph, and the whole replaces its subsets.

    `exhaustive` says that every instance of every class is marked. `complete` names the classes for which that is true.
    """
    workspace = workspace or Workspace()
    if exhaustive and complete:
        raise SceneprobeError("--exhaustive says that all classes are completely marked. Drop it, or drop --complete.")

    def opened(paths: str | Path | Sequence[str | Path], dataset: str | None) -> list[Source]:
        sources = open_sources(paths, format=format, images=images, dataset=dataset, subset=subset, workspace=workspace)
        return [_as_exhaustive(source) for source in sources] if exhaustive else sources

    def named(graph: Graph) -> list[tuple[Source, bool]]:
        if dataset is not None:
            return [(source, True) for source in sources]
        found = (match_to_stored(source, graph, lambda files, name: opened(files, name)[0]) for source in sources)
        return [each for own in found for each in own]

    sources = opened(paths, dataset)
    check_class_names(listed(complete), sources)
    return _import(named, progress, workspace, listed(complete))


def _as_exhaustive(source: Source) -> Source:
    if source.format == "photographs":
        raise SceneprobeError(f'"{source.name}" is photographs with nothing marked, so drop --exhaustive.')
    if not source.may_be_exhaustive:
        raise SceneprobeError(f'"{source.name}" is not completely marked: {source.marking}. Drop --exhaustive.')
    if not source.exhaustive:
        source.exhaustive, source.marking = True, "--exhaustive says so"
    return source


def import_sources(
    sources: Sequence[Source], *, progress: Progress = _silent, workspace: Workspace | None = None
) -> list[Imported]:
    """Import scenes that are already read, or made in code. Each replaces the data set of its name."""
    return _import(lambda graph: [(source, True) for source in sources], progress, workspace or Workspace())


def _import(
    named: Callable[[Graph], list[tuple[Source, bool]]],
    progress: Progress,
    workspace: Workspace,
    complete: Sequence[str] = (),
) -> list[Imported]:
    """Stage and load the sources. `named(graph)` returns each source under its final name, with a flag that allows it
    to replace a stored data set of that name which came from other files.
    """
    with open_graph(workspace, write=True) as graph, scratch_folder() as scratch:
        stored = {dataset.name: dataset for dataset in graph.datasets()}
        stagings: dict[str, Staging] = {}
        results = []
        dropped: list[Dataset] = []
        for number, (source, may_replace) in enumerate(named(graph)):
            if source.name in stagings:
                raise SceneprobeError(f'Two data sets are called "{source.name}". Import each with its own --dataset.')
            source.scenes = _counted(checked_name(source.name, "a data set"), source.scenes, progress)
            staging = stagings[source.name] = Staging(source, workspace, scratch / str(number), complete)
            previous = stored.get(source.name)
            for old in superseded(staging.load, source.subset, stored.values(), graph):
                check_no_decisions(old, staging.load.dataset, workspace)
                source.notes[f'images of "{old.name}" were removed from the graph: this import takes its place'] = (
                    old.image_count
                )
                dropped.append(old)
            results.append(staging.result(_dataset_to_store(previous, staging.load.dataset, may_replace), previous))
        progress("Writing to the graph")
        _commit(graph, results, {name: staging.load for name, staging in stagings.items()}, dropped)
        for staging in stagings.values():
            staging.write_class_file()
    for staging in stagings.values():
        staging.draw_class_sheet()
    sync_decisions(workspace)
    return results


class Staging:
    """Reads one source, and writes it to `folder` as the tables that an engine loads. `load` describes the result."""

    def __init__(self, source: Source, workspace: Workspace, folder: Path, complete: Sequence[str] = ()) -> None:
        self._source = source
        own = read_extension(workspace.folder / "lexicon")
        # The subsets of a data set share one class file.
        whole = source.name.removesuffix(f"-{source.subset}")
        file = workspace.folder / "classes" / f"{whole}.toml"
        self._reading = reading = (
            ImportedClasses(source, file, complete, Lexicon([own])) if source.class_names else None
        )
        lexicon = Lexicon([value_groups_extension(source.value_groups), *(reading.extensions if reading else ()), own])
        self._staged = stage(source, lexicon, folder, reading.classes if reading else None)
        self.load = Load(_dataset(source, self._staged, lexicon, workspace, folder), folder)

    def write_class_file(self) -> None:
        if self._reading:
            self._reading.write_file()

    @property
    def _class_sheet(self) -> Path | None:
        """Where the class sheet goes, or None if the source has no classes or no photographs of them."""
        reading = self._reading
        return reading.file.with_name(f"{self._source.name}.png") if reading and reading.classes.examples else None

    def draw_class_sheet(self) -> None:
        if self._reading and self._source.images and (path := self._class_sheet):
            write_class_sheet(self._reading.summary(), self._reading.classes.examples, self._source.images, path)

    def result(self, dataset: Dataset, previous: Dataset | None) -> Imported:
        source, reading = self._source, self._reading
        return Imported(
            dataset,
            previous,
            dict(source.notes),
            reading.summary() if reading else [],
            reading.file if reading else None,
            self._class_sheet,
            self._staged.complete,
            source.marking,
            source.may_be_exhaustive and source.format != "photographs",
            {} if source.subset else source.subsets,
        )


def _dataset(source: Source, staged: Staged, lexicon: Lexicon, workspace: Workspace, folder: Path) -> Dataset:
    return Dataset(
        name=source.name,
        format=source.format,
        files=json.dumps(sorted(map(workspace.portable, source.files))),
        images=workspace.portable(source.images) if source.images else None,
        exhaustive=source.exhaustive,
        fingerprint=staged.fingerprint,
        lexicon=lexicon.fingerprint,
        extension=json.dumps(lexicon.extensions),
        image_count=staged.counts["images"],
        entity_count=staged.counts["entities"],
        phrase_count=sum(staged.counts[table] for table in PHRASE_TABLES),
        tally=tally_of(folder),
        loaded=uuid.uuid4().hex,
    )


def _counted(name: str, scenes: Iterator[Scene], progress: Progress) -> Iterator[Scene]:
    for number, scene in enumerate(scenes):
        if number % 1000 == 0:
            progress(f"Reading {name}: {number:,} images")
        yield scene


def _dataset_to_store(previous: Dataset | None, new: Dataset, may_replace: bool) -> Dataset:
    """The `previous` record with updated paths if the content is the same, or else the `new` one."""
    if previous is None:
        return new
    if all(getattr(previous, name) == getattr(new, name) for name in ("fingerprint", "lexicon", "exhaustive")):
        return replace(previous, format=new.format, files=new.files, images=new.images)
    files = json.loads(previous.files)
    if not may_replace and not set(files) & set(json.loads(new.files)):
        origin = f", from {files[0]}" if files else ""
        raise SceneprobeError(
            f'The graph has another data set called "{new.name}"{origin}. '
            f"Keep both with --dataset NEW_NAME, or replace it with --dataset {new.name}."
        )
    return new


def _commit(graph: Graph, results: list[Imported], loads: dict[str, Load], superseded: list[Dataset]) -> None:
    """Load the data sets that are new or changed, drop those that they replace, and update the paths of the others."""
    changed = [result for result in results if result.outcome != "unchanged"]
    dropped = {each.name: each for each in superseded if each.name not in loads}
    dropped |= {result.dataset.name: result.previous for result in changed if result.previous}
    if changed or dropped:
        graph.change(
            list(dropped.values()),
            [with_segments_of(each.previous, loads[each.dataset.name], graph) for each in changed],
        )
    moved = [each.dataset for each in results if each.outcome == "unchanged" and each.dataset != each.previous]
    graph.edit([("graph/relocate", asdict(dataset)) for dataset in moved])
