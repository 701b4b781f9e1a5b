"""`build`, which writes an exam, and three functions that say what a build would find without writing one."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa

from sceneprobe.arguments import Names, listed
from sceneprobe.errors import SceneprobeError
from sceneprobe.exams.decisions import rejected_keys, standing
from sceneprobe.exams.exam import Exam, located, write_exam
from sceneprobe.exams.ladders import OF_HARD_EXAMS
from sceneprobe.exams.statement import Statement, to_table
from sceneprobe.generators.building.classes_first import with_class_questions
from sceneprobe.generators.building.hard import ladder_groups, why_empty
from sceneprobe.generators.building.options import DEFAULT_HOPS, DEFAULT_SIZE, BuildOptions, parse_hops
from sceneprobe.generators.building.rows import NO_CROP, Groups, groups_of
from sceneprobe.generators.building.schedule import scheduled
from sceneprobe.generators.building.selection import allowed_images
from sceneprobe.generators.building.streams import NO_TWIN
from sceneprobe.generators.building.task import BuildTask
from sceneprobe.generators.pairing.candidates import SMALL_SHARE, ImageScope
from sceneprobe.generators.pairing.sighting import LITTLE_CONTEXT
from sceneprobe.generators.scene_reader import SceneReader
from sceneprobe.graphdb import Graph, open_graph
from sceneprobe.graphdb.edits import sync_decisions
from sceneprobe.graphdb.queries import query_source
from sceneprobe.graphdb.slices import Slice, select
from sceneprobe.graphdb.statistics import stats
from sceneprobe.language.categories import CATEGORIES
from sceneprobe.scenes.garbage_collection import without_collection
from sceneprobe.scenes.geometry import VISIBLE_SHARE
from sceneprobe.storage import checked_name
from sceneprobe.workspace import Workspace

# The version of the rules. Raise it with every change that makes the same graph, options and seed give another exam.
RULES = 4
ROWS_AT_A_TIME = 20_000


def build(
    name: str,
    *,
    kind: str | None = None,
    size: int | None = None,
    seed: int = 0,
    hops: str | int | None = None,
    context: str = "own",
    negatives: str = "twins",
    slice: str | Path | None = None,
    split: str | None = None,
    exclude_images: str | Path | None = None,
    categories: Names = CATEGORIES,
    min_share: float = VISIBLE_SHARE,
    edits: bool = True,
    ladders: Names = OF_HARD_EXAMS,
    replace: bool = False,
    progress: Callable[[int], None] | None = None,
    workspace: Workspace | None = None,
) -> Exam:
    """Build the exam `name`. `progress` is called with the number of statements in each batch that is made.

    `kind` is "capabilities", unless `hops` asks for more than one. By default a complexity exam has 1 to 5 hops, and
    chains have 1 to 3. A hard exam has the `ladders` named. Without `edits`, nothing is repainted. If an exam of this
    name has runs, and its statements or images would change, this raises an error and leaves it as it is, unless
    `replace` is true.
    """
    workspace = workspace or Workspace()
    checked_name(name, "an exam")
    counts = parse_hops(DEFAULT_HOPS.get(kind or "", 1) if hops is None else hops)
    kind = kind or ("capabilities" if counts == (1,) else "complexity")
    size = DEFAULT_SIZE if size is None else size
    wanted = tuple(dict.fromkeys(listed(categories)))
    climbed = tuple(dict.fromkeys(listed(ladders)))
    options = BuildOptions(kind, size, seed, counts, context, negatives, split, wanted, min_share, edits, climbed)
    with _opened(workspace) as graph:
        chosen = None if slice is None else select(graph, slice)
        task = _task(graph, workspace, options, chosen, exclude_images)
        held = stats(workspace=workspace)
        manifest: dict[str, Any] = {
            "kind": kind,
            "rules": RULES,
            "options": asdict(options)
            | {
                "slice": None if slice is None else query_source(slice),
                "exclude_images": exclude_images and Path(exclude_images).name,
            },
            "graph": graph.fingerprint(),
            "datasets": _datasets(graph),
            "annotated_phrases": held["phrases"] - held["origins"].get("derived", 0),
        }
        # The graph's own counts say nothing of a part of it.
        phrases = held["categories"] if chosen is None and not split and exclude_images is None else {}
        return write_exam(name, _tables(task, phrases, manifest, progress), manifest, workspace, replace)


def candidates(size: int = 2000, images: set[str] | None = None, *, workspace: Workspace | None = None) -> pa.Table:
    """The rows of the quartets that will enter exams once a person has confirmed the phrases that decide them."""
    workspace = workspace or Workspace()
    with _opened(workspace) as graph:
        task = _task(graph, workspace, BuildOptions(size=size), _slice_of(images), candidates=True)
        return located(to_table(list(_rows(task))), _datasets(graph), workspace)


def count_statements(images: set[str] | None = None, *, workspace: Workspace | None = None) -> dict[str, int]:
    """The number of statements by category in a default exam of all images, or of the `images` with these keys."""
    workspace = workspace or Workspace()
    with _opened(workspace) as graph:
        return dict(Counter(row.category for row in _rows(_task(graph, workspace, BuildOptions(), _slice_of(images)))))


def can_build(
    kind: str = "capabilities",
    hops: str | None = None,
    images: set[str] | None = None,
    *,
    workspace: Workspace | None = None,
) -> bool:
    """Whether `build` would find any statement for such an exam, on all images or on those with these keys."""
    workspace = workspace or Workspace()
    counts = parse_hops(hops or DEFAULT_HOPS.get(kind, 1))
    options = BuildOptions(kind, size=4 * len(counts), hops=counts)  # one quartet at every hop count
    with _opened(workspace) as graph:
        return next(_rows(_task(graph, workspace, options, _slice_of(images))), None) is not None


def _slice_of(images: set[str] | None) -> Slice | None:
    return None if images is None else Slice(images, set(), set())


@contextmanager
def _opened(workspace: Workspace) -> Iterator[Graph]:
    """Opens the graph with people's latest decisions applied.

    The garbage collector is paused meanwhile. Every scene that is read is kept to the end, so searching them for
    garbage would double the time and free nothing.
    """
    sync_decisions(workspace)
    with without_collection(), open_graph(workspace) as graph:
        yield graph


def _datasets(graph: Graph) -> dict[str, dict[str, str | None]]:
    return {each.name: {"format": each.format, "images": each.images} for each in graph.datasets()}


def _task(
    graph: Graph,
    workspace: Workspace,
    options: BuildOptions,
    chosen: Slice | None = None,
    exclude_images: str | Path | None = None,
    candidates: bool = False,
) -> BuildTask:
    total = graph.image_count()
    if chosen is None and not options.split and exclude_images is None:
        scope = ImageScope(total, options.seed)
    else:
        images, starting = allowed_images(graph, options.split, chosen, exclude_images)
        starts = pl.Series(sorted(starting), dtype=pl.Int64) if len(starting) < len(images) else None
        few = images.select(image="id", salt="salt") if len(images) < SMALL_SHARE * total else None
        scope = ImageScope(len(starting), options.seed, images["id"], starts, few)
    confirmed = (decision.key for decision in standing(workspace) if decision.kind in ("confirm", "answer"))
    reader = SceneReader(graph, scope.ranges()[0], confirmed, candidates)
    rejected = rejected_keys(workspace)
    return BuildTask(reader, scope, options, rejected | _with_nouns(rejected, reader.lexicon.class_nouns), chosen)


def _with_nouns(keys: set[str], class_nouns: dict[str, str]) -> set[str]:
    """The rejection `keys`, with each class name replaced by the noun that the class file now gives it.

    A claim that was rejected of a "white-bishop" then stays rejected once that class is read as a bishop.
    """
    name = re.compile(r"(?:(?<=: )|(?<=\|))[^|:]+?(?=(?: on the (?:left|right))?(?:\||$))")
    return {name.sub(lambda found: class_nouns.get(found[0], found[0]), key) for key in keys if class_nouns}


def _quartets(task: BuildTask) -> Iterator[Groups]:
    return filter(None, (groups_of(quartet, task) for quartet in scheduled(task)))


def _rows(task: BuildTask) -> Iterator[Statement]:
    """The exam's rows, up to its size. A quartet is never split, and one that repeats a statement is skipped."""
    room = task.options.size
    said: set[int] = set()
    for groups in ladder_groups(task) if task.options.kind == "hard" else with_class_questions(task, _quartets):
        for rows in groups:
            if len(rows) > room:
                return
            # Two foci in one view can make the same true sentence.
            ids = {int(row.id, 16) for row in rows}
            if len(ids) == len(rows) and said.isdisjoint(ids):
                said |= ids
                room -= len(rows)
                yield from rows
        if not room:
            return


def _tables(
    task: BuildTask, phrases: dict[str, int], manifest: dict[str, Any], progress: Callable[[int], None] | None
) -> Iterator[pa.Table]:
    """The exam's rows in batches. After the last, it adds to the `manifest` what was dropped and why.

    `phrases` is the graph's number of phrases in each category.
    """
    rows = _rows(task)
    made: Counter[str] = Counter()
    levels: Counter[tuple[str, int | None]] = Counter()
    while batch := list(islice(rows, ROWS_AT_A_TIME)):
        made.update(row.category for row in batch)
        levels.update((row.ladder, row.level) for row in batch if row.ladder)
        if progress:
            progress(len(batch))
        yield to_table(batch)
    if task.options.kind == "hard":
        manifest["ladders"] = {
            ladder: {str(level): count for (each, level), count in levels.items() if each == ladder}
            for ladder in task.options.ladders
        }
    dropped = task.dropped = +task.dropped
    for category in task.options.categories:
        # None of its phrases was read, since Cypher found no twin.
        if phrases.get(category) and not made[category] and not any(each == category for each, _ in dropped):
            dropped[category, NO_TWIN] = phrases[category]
    if not made:
        part = "slice" if task.chosen else "graph"
        raise SceneprobeError(f"The {part} supports no statement for this exam. {_main_causes(task)}")
    manifest["dropped"] = {
        category: {rule: count for (each, rule), count in sorted(dropped.items()) if each == category}
        for category in CATEGORIES
    }


def _main_causes(task: BuildTask) -> str:
    """For the error message of a build that found no statement: the likeliest causes, and what to do."""
    options, rules = task.options, {rule for _, rule in task.dropped}
    if options.kind == "hard":
        return " ".join(why_empty(ladder, options.categories) for ladder in options.ladders)
    if options.kind == "chains":
        return "A chain needs completely marked things of one name with different values, as render --chains draws."
    if options.kind == "complexity" and (LITTLE_CONTEXT in rules or options.is_connected):
        return "Its images have too few phrases for so many hops. Lower --hops."
    if NO_CROP in rules:
        return "Its statements have no boxes to crop to, or their things fill the picture already."
    causes = [f"{count:,} in {category} ({rule})" for (category, rule), count in task.dropped.most_common(3)]
    advice = "If your annotations mark every instance, import them with --exhaustive."
    return (
        f"Most phrases dropped: {'; '.join(causes)}. {advice}" if causes else "No phrase in it has a twin to pair with."
    )
