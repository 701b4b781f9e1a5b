"""Measures how much of GQA's vocabulary the lexicon knows and types as GQA does, and the caption parser's F1.

python -m benchmarks.data.lexicon [--data ../shared/data] [--captions dev.csv] [--misses]
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import click

from sceneprobe.language.lexicon import Lexicon
from testbed.public_text import Word, caption_scores, read_captions, read_words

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
