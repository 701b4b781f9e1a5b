"""One block's share of an exam."""

import gc
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa

from sceneprobe.exams.statement import Statement, to_table
from sceneprobe.generators.blocks import Block, load_facts
from sceneprobe.generators.candidates import Candidates
from sceneprobe.generators.context import Contexts
from sceneprobe.generators.crops import Cropper
from sceneprobe.generators.drawing import Drawing
from sceneprobe.generators.options import Options
from sceneprobe.generators.quartet import Quartet
from sceneprobe.generators.resampling import annotated
from sceneprobe.generators.rows import rows_of
from sceneprobe.generators.selection import is_in_slice
from sceneprobe.generators.truths import Truth, TruthFinder
from sceneprobe.graphdb.graph import Graph
from sceneprobe.graphdb.slices import Slice
from sceneprobe.language.lexicon import Lexicon

QUARTETS_AT_A_TIME = (200, 4000)  # the least and the most
LITTLE_CONTEXT = "its images have too little context"

Dropped = Counter[tuple[str, str]]


@dataclass
class Task:
    block: Block
    size: int
    options: Options
    chosen: Slice | None
    rejected: set[str]
    is_only_block: bool


def examine(graph: Graph, lexicon: Lexicon, task: Task) -> tuple[pa.Table, Dropped]:
    """At most `task.size` statements, in whole groups, and how many phrases each rule dropped in each category."""
    dropped: Dropped = Counter()
    with _no_collection():
        rows = _rows(_quartets(graph, lexicon, task, dropped), Contexts(graph, task.block, task.options), task, dropped)
        return to_table(rows), dropped


@contextmanager
def _no_collection() -> Iterator[None]:
    """A block is a million objects that all live to its end. Looking through them for garbage doubles its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _quartets(graph: Graph, lexicon: Lexicon, task: Task, dropped: Dropped) -> Iterator[Quartet]:
    options, chosen = task.options, task.chosen
    candidates = Candidates(graph, task.block, lexicon)
    images = load_facts(graph, task.block, lexicon, candidates.vocabulary)
    if not images:
        return iter(())
    truths: list[Truth] = []
    for facts in images:
        checked = options.negatives == "twins"
        found = TruthFinder(facts, options.min_share, dropped).truths() if checked else annotated(facts)
        # An annotated phrase and a derived one may make the same claim.
        truths += {truth.claim: truth for truth in found}.values()
    drawing = Drawing(truths, images, candidates, options, dropped)
    return drawing.quartets(lambda truth: chosen is None or is_in_slice(truth, chosen), task.is_only_block)


def _rows(quartets: Iterator[Quartet], contexts: Contexts, task: Task, dropped: Dropped) -> list[Statement]:
    options = task.options
    cropper = Cropper()
    rows: list[Statement] = []
    ids: set[str] = set()
    least, most = QUARTETS_AT_A_TIME
    while batch := list(islice(quartets, min(most, least + (task.size - len(rows)) // (4 * len(options.hops))))):
        for quartet, context in zip(batch, contexts.of(batch), strict=True):
            category = quartet.claims[0].category
            crops = None
            if options.kind == "clean":
                found = cropper.crops(quartet)
                if isinstance(found, str):
                    dropped[category, found] += 1
                    continue
                crops = found
            reached = [hops for hops in options.hops if hops <= 1 + min(map(len, context))]
            if not reached:
                dropped[category, LITTLE_CONTEXT] += 1
            for hops in reached:
                if len(rows) + quartet.size > task.size:
                    return rows
                group = rows_of(quartet, context, hops, crops)
                if task.rejected and any(_is_rejected(row, task.rejected) for row in group):
                    dropped[category, "a person rejected its label"] += 1
                    break
                group_ids = {row.id for row in group}
                if len(group_ids) == len(group) and ids.isdisjoint(group_ids):
                    ids |= group_ids
                    rows += group
    return rows


def _is_rejected(row: Statement, rejected: set[str]) -> bool:
    return not rejected.isdisjoint((row.claim, *row.phrase_keys, *row.entity_keys))
