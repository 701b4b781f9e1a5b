"""Finds the classes to which a model says no nearly every time that they are there.

Such a model may still give higher margins to the views that have the class. Its pairs are then right, so the main
search would miss the problem, although its plain yes and no are useless for that class.
"""

from typing import Any

import numpy as np
from scipy.special import bdtr

from sceneprobe.analysis.figures.dimensions import NONE
from sceneprobe.analysis.figures.intervals import Slicing
from sceneprobe.analysis.figures.items import Items

MOST_ACCEPTED = 0.1  # A class is "always denied" if the model says yes to at most this share of its true statements.
FALSE_ALARMS = 0.01  # the chance that any class is named by luck
# At most this many classes are reported.
MOST_NAMED = 12
ALWAYS_DENIED = ", always denied"


def denied_classes(
    items: Items,
    named: list[dict[str, Any]],
    rows: np.ndarray,
    said_yes: np.ndarray,
    baseline: np.ndarray | None = None,
) -> list[dict[str, Any]]:
    """A weak spot for each class that the run nearly always denies. `said_yes` is 1, 0 or NaN for each of `rows`.

    `named` are the weak spots that were found already. A class that one of them covers is not reported again.
    `baseline` is `said_yes` for another run, and then a class counts only if that run mostly says yes to it.

    The test asks whether a fair coin, tossed once for each photograph, could have given so few yeses. It is corrected
    for the number of all classes, so unlike the main search it needs no held-out photographs.
    """
    codes, names = classes = items.labels("class")
    true = items.label[rows] & ~classes.rows_of(NONE)[rows] & ~np.isnan(said_yes)
    rows, said_yes = rows[true], said_yes[true]
    counts, yeses = (np.bincount(codes[rows], weights, len(names)) for weights in (None, said_yes))
    # A class is tested only if it has so many statements that a coin would hardly say no to them all.
    tried, share = 0.5**counts < FALSE_ALARMS, yeses / counts.clip(1)
    suspect = (tried & (share <= MOST_ACCEPTED))[codes[rows]]
    if not suspect.any():
        return []
    rows = rows[suspect]
    slicing = Slicing(items.group_photos.take(rows), codes[rows], len(names))
    accepted = slicing.estimate(said_yes[suspect])
    shown = np.unique(codes[rows].astype(np.int64) * len(items.random_key) + items.photo[rows]) // len(items.random_key)
    photos = np.bincount(shown, minlength=len(names))
    p_values = bdtr(np.ceil(share * photos), photos, 0.5) * tried.sum()
    denied = p_values < FALSE_ALARMS
    for conditions in (spot["conditions"] for spot in named if spot["conditions"].keys() & {"concept", "class"}):
        denied &= np.bincount(codes[rows], ~items.rows_with(conditions)[rows], len(names)) > 0
    if baseline is None:
        expected = (yeses.sum() - yeses) / (counts.sum() - counts).clip(1)
    else:
        expected = slicing.estimate(baseline[true][suspect]).value
        denied &= expected >= 0.5
    low, high = accepted.share_interval()
    return [
        {
            "slice": f"class {names[code]}{ALWAYS_DENIED}",
            "conditions": {"class": names[code]},
            "value": float(share[code]),
            "low": float(low[code]),
            "high": float(high[code]),
            "expected": float(expected[code]),
            "statements": int(accepted.statements[code]),
            "p_value": float(p_values[code]),
        }
        for code in sorted(np.flatnonzero(denied), key=p_values.__getitem__)[:MOST_NAMED]
    ]
