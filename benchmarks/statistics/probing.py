"""How often `probe` finds a planted weakness, by budget, against uniform sampling with the same search and test.

    python -m benchmarks.statistics.probing [--trials 100]
    python -m benchmarks.statistics.probing shares

The exam is the default one of the Visual Genome and GQA samples in ../shared/data. The simulated model says only yes or
no. It is right on 90% of the statements, and guesses where it is weak. `shares` plants further
slices of many sizes. Two oracles show how few statements could do: an ideal search, and a test that is told the slice.
"""

import argparse
import tempfile

import numpy as np

import sceneprobe
from benchmarks import DATA
from sceneprobe.analysis.weakness.slices import slice_name
from testbed.planted import PlantedTrials

SETS = ("visual-genome", "visual-genome-more", "visual-genome-dense", "gqa")
BUDGETS = (100, 130, 160, 200, 250, 300, 400, 500, 700, 1000, 1400, 2000, 3000, 4000, 6000, 8000)
TOLD_BUDGETS = (20, 28, 36, 44, 52, 60, 80, 100, 140)
PLANTED = ({"hypernym": "animal"}, {"concept": "bus"}, {"size": "small"})
FURTHER = (
    {"position": "left"},
    {"hypernym": "furniture"},
    {"hypernym": "clothing"},
    {"concept": "chair"},
    {"concept": "horse"},
)
POWER, FULL_BUDGET = 0.9, 2000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", nargs="?", choices=["shares"])
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--skill", type=float, default=0.9)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = sceneprobe.Workspace(folder, "embedded")
        sceneprobe.import_scenes([DATA / name for name in SETS], workspace=workspace)
        trials = PlantedTrials(sceneprobe.build("exam", workspace=workspace), arguments.skill)
        print(
            f"{len(trials.rows):,} statements. By budget, percent of trials that found it / that reported a false one."
        )
        if arguments.part:
            for weak in FURTHER:
                compare(trials, [weak], arguments.trials, whole=False)
            return
        for weak in (*([each] for each in PLANTED), list(PLANTED), []):
            compare(trials, weak, arguments.trials, whole=True)


def compare(trials: PlantedTrials, weak: list[dict], count: int, whole: bool) -> None:
    name = " and ".join(f"{slice_name(each)} ({trials.share(each):.1%})" for each in weak) or "none"
    budgets = {0: (200, 500, FULL_BUDGET), 1: BUDGETS}.get(len(weak), BUDGETS[6:])
    curves = {}
    # A uniform trial costs a tenth as much, and its curve is flatter where it passes POWER.
    for method, times in (trials.probed, count), (trials.uniform, 3 * count):
        rates = curves[method] = {}
        for budget in budgets:
            is_over = any(each.found >= (0.98 if whole else POWER) for each in rates.values())
            if not (weak and is_over) or (whole and budget == FULL_BUDGET):
                rates[budget] = trials.rates(method, weak, budget, times)
        cells = (f"{budget:,}: {100 * each.found:.0f}/{100 * each.false:.0f}" for budget, each in rates.items())
        print(f"{name}, {method.__name__}: {', '.join(cells)}", flush=True)
    if weak:
        probed, uniform = (needed({budget: each.found for budget, each in rates.items()}) for rates in curves.values())
        print(f"  For {POWER:.0%}: probe {probed:,.0f}, uniform {uniform:,.0f}, ratio {probed / uniform:.2f}")
    if whole and len(weak) == 1:
        told = {budget: trials.rates(trials.told(*weak), weak, budget, count).found for budget in TOLD_BUDGETS}
        ideal = dict(enumerate(trials.named_ideally(*weak, 250, count), 1))
        print(f"  Oracles: {needed(ideal):.0f} to name it, and {needed(told):.0f} to confirm it", flush=True)


def needed(found: dict[int, float]) -> float:
    """The budget at which the curve first reaches POWER, between the two that were tried on either side."""
    budgets, shares = list(found), list(found.values())
    if (place := next((place for place, share in enumerate(shares) if share >= POWER), None)) is None:
        return np.inf
    around = slice(max(place - 1, 0), place + 1)
    return float(np.interp(POWER, shares[around], budgets[around]))


if __name__ == "__main__":
    main()
