"""The lexicon's coverage of GQA's vocabulary, its agreement with GQA's own types, and the caption parser's F1.

python -m benchmarks.lexicon [--data ../shared/data] [--captions dev.csv] [--misses]
"""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

from sceneprobe.language.lexicon import Lexicon

Triplet = tuple[str, str, str]

# Only the types that mean the same on both sides can be compared: GQA's "thing" and "object" hold everything else.
NOUN_KINDS = {
    "person": ("person",),
    "animal": ("animal", "bird"),
    "vehicle": ("vehicle", "watercraft", "aircraft"),
    "furniture": ("furniture",),
    "food": ("food", "vegetable", "fruit", "drink", "baked good", "dessert", "meat", "sauce", "fast food"),
    "clothing": ("clothing", "footwear"),
    "body part": ("body part",),
    "part": ("vehicle part",),
    "place": ("room",),
    "object": ("device", "appliance", "cooking utensil", "utensil", "tableware", "container", "toy", "bag", "bottle"),
}
VALUE_CATEGORIES = {
    "color": ("color",),
    "material": ("material",),
    "shape": ("shape",),
    "activity": ("activity", "pose", "sportActivity"),
    "weather": ("weather",),
    "room": ("room",),
    "sentiment": ("face expression",),
    "attribute": ("size", "pattern", "cleanliness", "texture", "hardness", "height", "length", "age", "width", "depth"),
}
PREDICATE_KINDS = {"action": ("averb",), "spatial": ("direct",), "compare": ("comparative",)}


class Word(NamedTuple):
    text: str
    occurrences: int
    type: str


def read_words(path: Path, separator: str) -> list[Word]:
    rows = ([*line.strip().split(separator), ""] for line in path.read_text().splitlines())
    return [Word(row[0], int(row[1]), row[2].strip()) for row in rows if row[1].isdigit()]


def share(words: list[Word], holds: Callable[[Word], bool]) -> str:
    good = [word for word in words if holds(word)]
    by_occurrence = sum(word.occurrences for word in good) / sum(word.occurrences for word in words)
    return f"{by_occurrence:.1%} of occurrences, {len(good):,} of {len(words):,} words"


def vocabulary_report(lexicon: Lexicon, folder: Path, misses: bool) -> Iterator[str]:
    def noun(text: str) -> tuple[bool, str]:
        found = lexicon.noun(lexicon.parse_noun(text)[0])
        return found.known, found.kind

    def value(text: str) -> tuple[bool, str]:
        found = lexicon.value(lexicon.parse_value(text))
        return found.known, found.category

    def predicate(text: str) -> tuple[bool, str]:
        found = lexicon.predicate(lexicon.parse_predicate(text)[0])
        return found.known, found.kind

    yield from word_report("nouns", read_words(folder / "objects.txt", ","), noun, NOUN_KINDS, misses)
    yield from word_report("values", read_words(folder / "attributes.txt", ";"), value, VALUE_CATEGORIES, misses)
    yield from word_report("predicates", read_words(folder / "relations.txt", ","), predicate, PREDICATE_KINDS, misses)


def word_report(
    title: str,
    words: list[Word],
    look_up: Callable[[str], tuple[bool, str]],
    types: dict[str, tuple[str, ...]],
    misses: bool,
) -> Iterator[str]:
    expected = {theirs: ours for ours, group in types.items() for theirs in group}
    typed = [word for word in words if word.type in expected]
    yield f"{title}: known {share(words, lambda word: look_up(word.text)[0])}"
    yield f"{title}: same type {share(typed, lambda word: look_up(word.text)[1] == expected[word.type])}"
    if misses:
        yield "  unknown: " + ", ".join(word.text for word in words if not look_up(word.text)[0])
        differing = (word for word in typed if look_up(word.text)[1] != expected[word.type])
        yield "  differing: " + ", ".join(f"{word.text} ({word.type}/{look_up(word.text)[1]})" for word in differing)


def read_captions(path: Path) -> tuple[list[str], list[list[Triplet]]]:
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    graphs = (re.findall(r"\( ([^(),]+) , ([^(),]+) , ([^(),]+) \)", row["scene_graph"]) for row in rows)
    return [row["caption"] for row in rows], list(graphs)


def canonical(lexicon: Lexicon, triplet: Triplet) -> Triplet:
    """Spelling alone is evened out: a value left in a noun, or a count left unread, is a miss."""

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


@click.command()
@click.option("--data", type=Path, default="../shared/data")
@click.option("--captions", default="dev.csv", help="Tune on train.csv only.")
@click.option("--misses", is_flag=True, help="List the words that are unknown or typed differently.")
def main(data: Path, captions: str, misses: bool) -> None:
    lexicon = Lexicon()
    for line in vocabulary_report(lexicon, data / "vocabulary", misses):
        print(line)
    texts, graphs = read_captions(data / "captions" / captions)
    precision, recall, f1 = caption_scores(lexicon, texts, graphs)
    print(f"captions: precision {precision:.3f}, recall {recall:.3f}, F1 {f1:.3f} on {len(texts):,} of {captions}")


if __name__ == "__main__":
    main()
