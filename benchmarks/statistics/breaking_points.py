"""Simulates how often a breaking point's interval holds the true one, and how many statements `--within` saves."""

import sys
from tempfile import TemporaryDirectory

import numpy as np

from sceneprobe.analysis.figures.items import Items
from sceneprobe.workspace import Workspace
from testbed.simulated import store_exam
from testbed.simulated_ladders import interval_found, ladder_rows, random_ladder_model

QUARTETS = 125  # at each level


def main(count: int) -> None:
    rows = ladder_rows(QUARTETS)
    with TemporaryDirectory() as folder:
        items = Items(store_exam(rows, Workspace(folder), kind="hard"))
        climbers = [random_ladder_model(seed) for seed in range(count)]
        margins = [climber.margins(rows, seed) for seed, climber in enumerate(climbers)]
        points = np.array([climber.point for climber in climbers])
        designs = [{"quartets": each} for each in (12, 25, 50, QUARTETS)] + [{"within": each} for each in (10, 7, 5)]
        for design in designs:
            low, high, statements = np.array([interval_found(items, each, **design) for each in margins]).T
            holds = np.mean((low <= points) & (points <= high))
            print(
                f"{design}: holds the true point in {holds:.1%} of {count} models; its ends are a factor of "
                f"{np.median(high / low):.2f} apart (median), on {statements.mean():,.0f} statements (mean)"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
