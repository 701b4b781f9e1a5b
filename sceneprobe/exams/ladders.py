"""The ladders of a hard exam, and their levels. `build` and the reports both use these definitions.

A *ladder* is a way to make a quartet harder step by step without changing its labels, and a *level* is one step:

- `size` shrinks the image.
- `count` pastes more and more copies of a thing to be counted.
- `which` draws a box on the thing that is meant, and brings a *rival* (another thing of the same noun) closer.
- `length` adds phrases to the sentence.
"""

from typing import NamedTuple

import polars as pl

SIZE, COUNT, WHICH, LENGTH = "size", "count", "which", "length"

# The levels of `which`. At the control level the model only has to say what is in a drawn box. At the others it must
# tell the boxed thing from a rival that is closer and closer.
CONTROL, DISTANT, NEAR, TOUCHING, OVERLAPPING = range(5)
WHICH_LEVELS = ("control", "distant", "near", "touching", "overlapping")


class Ladder(NamedTuple):
    levels: tuple[int, ...]  # its levels from the easiest to the hardest, without the control level of `which`
    meaning: str  # what the number in a row's `level` measures, as reports say it
    is_ratio: bool  # true if difficulty grows with the ratio between levels, so that curves use a log scale


LADDERS = {
    SIZE: Ladder((64, 45, 32, 23, 16, 11, 8, 6, 4, 3), "the side of the subject, in pixels", True),
    COUNT: Ladder((2, 4, 6, 8, 12, 16, 24, 32, 48, 64), "the number of copies to count", True),
    WHICH: Ladder((DISTANT, NEAR, TOUCHING, OVERLAPPING), "how close the rival is", False),
    LENGTH: Ladder(tuple(range(1, 9)), "the number of phrases in a statement", False),
}
# The ladders that `build --kind hard` makes. The ladder `length` is the complexity exam, where `hops` is the level.
OF_HARD_EXAMS = (SIZE, COUNT, WHICH)

# Selects the rows whose labels people are asked to check. Of a ladder, that is only the easiest level, since the harder
# ones are meant to be hard for people too.
CAN_BE_CHECKED = pl.col("ladder").is_null() | pl.any_horizontal(
    (pl.col("ladder") == name) & (pl.col("level") == ladder.levels[0]) for name, ladder in LADDERS.items()
)
