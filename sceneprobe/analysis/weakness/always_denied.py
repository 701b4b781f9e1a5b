"""Classes to which a model says no nearly every time that they are there.

Its margins may still be higher on the views that have the class, so the search by pairs would not find this.
"""

from typing import Any

import numpy as np
from scipy.special import bdtr

from sceneprobe.analysis.figures.dimensions import NONE
from sceneprobe.analysis.figures.intervals import Slicing
from sceneprobe.analysis.figures.items import Items

MOST_ACCEPTED = 0.1  # of a class's true statements
FALSE_ALARMS = 0.01  # the chance that any class is named by luck
MOST_NAMED = 12
ALWAYS_DENIED = ", always denied"


def denied_classes(
    items: Items,
    named: list[dict[str, Any]],
    rows: np.ndarray,
    said_yes: np.ndarray,
    baseline: np.ndarray | None = None,
) -> list[dict[str, Any]]:
    """The weak spots of this kind. `said_yes` is 1, 0 or NaN for each of `rows`.

    With the same for a `baseline` run, a class counts only if the baseline mostly accepts it. A class is left out if
    one of the weak spots that are `named` already covers it.

    Every class is tested and none is picked for looking bad, so all photos can be used. The test asks whether a fair
    coin, tossed once for each photo, could have given so few yeses.
    """
    codes, names = classes = items.labels("class")
    true = items.label[rows] & ~classes.rows_of(NONE)[rows] & ~np.isnan(said_yes)
    rows, said_yes = rows[true], said_yes[true]
    counts, yeses = (np.bincount(codes[rows], weights, len(names)) for weights in (None, said_yes))
    # A class with so few statements that a coin might deny them all is not tested.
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
