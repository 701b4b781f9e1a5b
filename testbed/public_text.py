"""Reads GQA's word counts and the FACTUAL captions, and scores the caption parser against FACTUAL's scene graphs."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from sceneprobe.language.lexicon import Lexicon

Triplet = tuple[str, str, str]


class Word(NamedTuple):
    text: str
    occurrences: int
    type: str


def read_words(path: Path, separator: str) -> list[Word]:
    rows = ([*line.strip().split(separator), ""] for line in path.read_text().splitlines())
    return [Word(row[0], int(row[1]), row[2].strip()) for row in rows if row[1].isdigit()]


def read_captions(path: Path) -> tuple[list[str], list[list[Triplet]]]:
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    graphs = (re.findall(r"\( ([^(),]+) , ([^(),]+) , ([^(),]+) \)", row["scene_graph"]) for row in rows)
    return [row["caption"] for row in rows], list(graphs)


def canonical(lexicon: Lexicon, triplet: Triplet) -> Triplet:
    """The triplet with its spelling normalised, and nothing more. So a value that was left inside a noun is a miss."""

    def noun(text: str) -> str:
        name, _, values = lexicon.parse_noun(text)
        return " ".join([*values, name])

    subject, (predicate, swapped), object = noun(triplet[0]), lexicon.parse_predicate(triplet[1]), triplet[2]
    if predicate == "is":
        return subject, predicate, lexicon.parse_value(object)
    return (noun(object), predicate, subject) if swapped else (subject, predicate, noun(object))


def caption_scores(lexicon: Lexicon, texts: list[str], graphs: list[list[Triplet]]) -> tuple[float, float, float]:
    """Precision, recall and F1 over all triplets."""
    from sceneprobe.language.captions import parse_captions

    counts: Counter[str] = Counter()
    for parsed, written in zip(parse_captions(texts), graphs, strict=True):
        ours, theirs = ({canonical(lexicon, triplet) for triplet in graph} for graph in (parsed, written))
        counts.update(ours=len(ours), theirs=len(theirs), both=len(ours & theirs))
    both = counts["both"]
    return both / counts["ours"], both / counts["theirs"], 2 * both / (counts["ours"] + counts["theirs"])
