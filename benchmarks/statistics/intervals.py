"""Simulates how often the 95% intervals cover, and how often weak spots are found and invented."""

import sys
from tempfile import TemporaryDirectory

from sceneprobe.analysis.figures.metrics import METRICS
from sceneprobe.workspace import Workspace
from testbed import trials
from testbed.simulated import quartet_rows

DESIGNS = ((150, 100), (600, 60), (1500, 500))  # quartets, photos


def main(count: int) -> None:
    metrics = [name for name in METRICS if name != "neither"]
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        for quartets, photos in DESIGNS:
            results = trials.tried(workspace, quartet_rows(quartets, photos), count)
            print(f"{4 * quartets:,} statements on {photos} photos, {count:,} trials")
            for by in ("overall", "category"):
                shares = trials.coverage(results, by, metrics)
                print(f"  coverage, {by}:", ", ".join(f"{name} {shares[name]:.1%}" for name in metrics))
            holds, alarms = trials.between_equals(results)
            print(f"  equal runs: coverage of the difference {holds:.1%}, false regressions {alarms:.1%}")
        for skill in (0.6, 1.8):
            print(f"false weak spot, skill {skill}: {trials.false_alarms(workspace, count, skill):.1%} of trials")
        for skill in (0.1, 0.6, 1.2, 1.8):
            holds, share, truth = trials.coverage_within(workspace, count // 5, skill)
            print(f"score --within 5 at {truth:.0%}: coverage {holds:.1%}, on {share:.0%} of 12,000 statements")
        print(f"planted weak spot found: {trials.planted_finds(workspace, count // 5):.1%} of trials")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
