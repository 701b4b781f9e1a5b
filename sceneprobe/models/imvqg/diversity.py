"""Strength and inventiveness: section 4.5 of the paper."""

import math
from collections.abc import Iterable, Sequence

import pandas as pd

from sceneprobe.models.imvqg.answers import words_of
from sceneprobe.models.imvqg.examples import Example, rows_in
from sceneprobe.models.imvqg.trial import held_out_rows


def diversity(drawn: dict[str, list[str]], examples: Sequence[Example]) -> pd.DataFrame:
    """Distinct questions, as a percentage of the test set's distinct ones; and the share of them that is new."""
    seen = _distinct(examples[row].question for row in rows_in("train", examples))
    test = [examples[row] for row in held_out_rows(examples)]

    def measure(categories: Sequence[str]) -> tuple[float, float]:
        generated = _distinct(question for category in categories for question in drawn[category])
        written = _distinct(example.question for example in test if example.category in categories)
        strength = 100 * len(generated) / len(written) if written else math.nan
        return strength, 100 * len(generated - seen) / len(generated)

    rows = [(category, *measure([category])) for category in drawn]
    overall = [("overall", *measure(list(drawn)))] if drawn else []
    return pd.DataFrame(rows + overall, columns=["category", "strength", "inventiveness"])


def _distinct(questions: Iterable[str]) -> set[tuple[str, ...]]:
    return {tuple(words_of(question)) for question in set(questions)}
