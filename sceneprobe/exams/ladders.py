"""The ladders on which a quartet is made harder step by step, and their levels. `build` and the reports share them."""

from typing import NamedTuple

import polars as pl

SIZE, COUNT, WHICH, LENGTH = "size", "count", "which", "length"

# The levels of `which`. At the control level a box only has to be read. At the others it tells a thing from a rival.
CONTROL, DISTANT, NEAR, TOUCHING, OVERLAPPING = range(5)
WHICH_LEVELS = ("control", "distant", "near", "touching", "overlapping")


class Ladder(NamedTuple):
    levels: tuple[int, ...]  # from the easiest to the hardest, without a control level
    meaning: str  # what its `level` is
    is_ratio: bool  # whether equal ratios between levels are equal steps in difficulty, and not equal differences


LADDERS = {
    SIZE: Ladder((64, 45, 32, 23, 16, 11, 8, 6, 4, 3), "the side of the subject, in pixels", True),
    COUNT: Ladder((2, 4, 6, 8, 12, 16, 24, 32, 48, 64), "the number of copies to count", True),
    WHICH: Ladder((DISTANT, NEAR, TOUCHING, OVERLAPPING), "how close the rival is", False),
    LENGTH: Ladder(tuple(range(1, 9)), "the number of phrases in a statement", False),
}
# The ladder of sentence length is the complexity exam, whose rows have `hops` for their level.
OF_HARD_EXAMS = (SIZE, COUNT, WHICH)

# The rows whose labels people are asked to check. Beyond a ladder's easiest level, a reader is meant to be in doubt.
CAN_BE_CHECKED = pl.col("ladder").is_null() | pl.any_horizontal(
    (pl.col("ladder") == name) & (pl.col("level") == ladder.levels[0]) for name, ladder in LADDERS.items()
)
