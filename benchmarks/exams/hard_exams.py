"""The size of each level of a hard exam, and its `count` labels against an independent checker of pixels.

Run it in a workspace that has the exam: python -m benchmarks.exams.hard_exams EXAM [VIEWS]
"""

import sys
from collections import Counter

import polars as pl

from sceneprobe.analysis.display.pictures import picture
from sceneprobe.exams.exam import Exam
from testbed.collage_checker import patches, verdict


def main(name: str, views: int) -> None:
    rows = pl.DataFrame(Exam(name).table())
    for (ladder, level), part in rows.sort("ladder", "level").group_by("ladder", "level", maintain_order=True):
        print(f"{ladder} {level}: {part['group'].n_unique()} quartets on {part['photo'].n_unique()} photographs")
    related = rows.filter(pl.col("text").str.contains("blue box"), "label")
    relations = related.unique(pl.col("phrase_keys").list.first().alias("key"))
    print("relations that decide a statement:", dict(Counter(each[0][1] for each in relations["phrases"])))
    collages = rows.filter(ladder="count").partition_by("pair")
    checked: Counter[str] = Counter()
    for pair in collages[:: max(1, len(collages) // views) | 1]:
        found = patches(picture(pair.row(0, named=True)))
        for text, label in pair.select("text", "label").rows():
            checked[{None: "unpainted", label: "agreed", not label: "disputed"}[verdict(text, found)]] += 1
    print("count labels:", dict(checked))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 10_000)
