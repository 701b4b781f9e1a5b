"""Cuts the graph into blocks of images. Twins are sought within a block, so memory doesn't grow with the graph."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import islice, pairwise

import polars as pl

from sceneprobe.generators.doubts import unlikely_triplets
from sceneprobe.generators.facts import Fact, Facts, Image, Link, Thing
from sceneprobe.graphdb.graph import Graph
from sceneprobe.language.lexicon import Lexicon
from sceneprobe.scenes.geometry import Box
from sceneprobe.scenes.tables import FIRST_ADDED_SLOT, SALTS, SLOTS, salt_ranges

BLOCK_IMAGES = 2000


@dataclass
class Block:
    """Salts are spread evenly, so a block is a random sample of all the data sets."""

    pages: list[tuple[int, int]]  # ranges of salt, each small enough to read at once
    ids: pl.Series | None = None  # of its images, if it doesn't have all that are in its pages

    def read(self, graph: Graph, query: str) -> pl.DataFrame:
        pages = (graph.read(f"exams/{query}", low=low, high=high) for low, high in self.pages)
        rows = pl.concat([self._own(page) for page in pages], how="vertical_relaxed")
        return rows.sort("id") if "id" in rows else rows

    def _own(self, page: pl.DataFrame) -> pl.DataFrame:
        if self.ids is None or "id" not in page or page.is_empty():
            return page
        return page.filter((pl.col("id") - pl.col("id") % SLOTS).is_in(self.ids.implode()))


def cut_into_blocks(total: int, images: pl.DataFrame | None = None) -> list[Block]:
    """`images` are those that the exam may use, if that is not all `total` of them."""
    count = -(-(total if images is None else len(images)) // BLOCK_IMAGES)
    pages = max(1, round(total / count / BLOCK_IMAGES))
    ranges = salt_ranges(count * pages)
    blocks = [Block(ranges[number * pages : (number + 1) * pages]) for number in range(count)]
    if images is not None:
        images = images.sort("salt")
        edges = [low for low, _ in ranges[::pages]] + [SALTS]
        starts = images["salt"].search_sorted(pl.Series(edges), side="left")
        for block, (start, end) in zip(blocks, pairwise(starts), strict=True):
            block.ids = images["id"][start:end]
    return blocks


def words_by_dataset(rows: list[tuple[str, list[str]]]) -> defaultdict[str, frozenset[str]]:
    words: defaultdict[str, frozenset[str]] = defaultdict(frozenset)
    for dataset, more in rows:
        words[dataset] |= set(more)
    return words


def load_facts(graph: Graph, block: Block, lexicon: Lexicon, vocabulary: dict[str, frozenset[str]]) -> list[Facts]:
    complete = words_by_dataset(graph.read("exams/complete_in_datasets").group_by("dataset").agg("noun").rows())
    images = {
        image.id: Facts(image, lexicon, complete[image.dataset], vocabulary[image.dataset])
        for image in map(Image._make, block.read(graph, "images").sort("salt", "key").iter_rows())
    }
    for image_id, noun in block.read(graph, "complete_in_images").iter_rows():
        if image_id in images:
            images[image_id].complete |= {noun}
    things = _add_things(images, block.read(graph, "entities"), lexicon)
    _add_attributes(images, things, block.read(graph, "attributes"))
    _add_links(images, things, block.read(graph, "relations"))
    _add_globals(images, block.read(graph, "globals"))
    unlikely = unlikely_triplets(list(images.values()), lexicon)
    for facts in images.values():
        facts.unlikely = unlikely
    return list(images.values())


def _add_things(images: dict[int, Facts], rows: pl.DataFrame, lexicon: Lexicon) -> dict[int, Thing]:
    things = {}
    for number, key, name, plural, x, y, w, h, status in rows.iter_rows():
        facts = images[number - number % SLOTS]
        width, height = facts.image.width, facts.image.height
        box = None if x is None else Box(x, y, w, h)
        share = w * h / (width * height) if box and width and height else None
        things[number] = thing = Thing(number, key, lexicon.noun(name), plural, box, share, status != "accepted", {})
        facts.add(thing)
        facts.surveyed |= number % SLOTS < FIRST_ADDED_SLOT
    return things


def _add_attributes(images: dict[int, Facts], things: dict[int, Thing], rows: pl.DataFrame) -> None:
    for number, subject, predicate, value, category, origin, source, denied in rows.iter_rows():
        if thing := things.get(subject):
            fact = Fact(number, thing.key, predicate, value, category, origin, source)
            if denied:
                images[number - number % SLOTS].denied.add(fact.key)
            else:
                thing.values[value] = fact


def _add_links(images: dict[int, Facts], things: dict[int, Thing], rows: pl.DataFrame) -> None:
    """Relations are most of a graph, so they are made a column at a time."""
    if rows.is_empty():
        return
    known = pl.Series(list(things), dtype=pl.Int64).implode()
    rows = rows.filter(pl.col("subject").is_in(known), pl.col("object").is_in(known))
    for (denied,), part in rows.partition_by("denied", as_dict=True).items():
        columns = part.drop("denied").to_dict(as_series=False)
        columns |= {end: [things[number] for number in columns[end]] for end in ("subject", "object")}
        links = map(Link, *columns.values())
        for count, image in (part["id"] - part["id"] % SLOTS).rle().struct.unnest().iter_rows():
            if denied:
                images[image].denied.update(link.key for link in islice(links, count))
            else:
                images[image].links = list(islice(links, count))


def _add_globals(images: dict[int, Facts], rows: pl.DataFrame) -> None:
    for number, subject, predicate, concept, category, origin, source, denied in rows.iter_rows():
        facts = images[subject]
        fact = Fact(number, facts.image.key, predicate, concept, category, origin, source)
        if denied:
            facts.denied.add(fact.key)
        else:
            facts.globals[predicate, concept] = fact
