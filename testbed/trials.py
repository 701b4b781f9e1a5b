"""Simulated experiments that check the statistics: how often intervals hold the truth, and weak spots are real.

Each *trial* is one simulated run on the same exam, with its own random noise.
"""

from itertools import pairwise

import numpy as np

from sceneprobe.analysis.figures.intervals import Slicing
from sceneprobe.analysis.figures.items import Items
from sceneprobe.analysis.figures.results import Results
from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.findings.comparison import compare_runs
from sceneprobe.analysis.weakness import weak_spots_in
from sceneprobe.analysis.within import sample_within
from testbed.simulated import margins_of, quartet_rows, store_exam, store_run


def tried(workspace, rows, trials, skill=0.6, by_photo=0.5, by_quartet=0.3):
    """The `Results` of a new exam of these rows, with `trials` simulated runs of equal skill."""
    exam = store_exam(rows, workspace, f"exam{len(list(workspace.folder.glob('exams/*')))}")
    for trial in range(trials):
        store_run(exam, rows, margins_of(rows, skill, trial, by_photo, by_quartet), f"run{trial}")
    return Results(exam)


def coverage(results, by, metrics):
    """For each metric, how often the interval holds the mean of all trials."""
    table = results.table(by, metrics).to_pandas()
    truth = table.groupby(["metric", "slice"])["value"].transform("mean")
    return ((table["low"] <= truth) & (truth <= table["high"])).groupby(table["metric"]).mean().to_dict()


def between_equals(results):
    """For runs of equal skill: how often a difference's interval holds zero, and how often one is called "worse"."""
    changes = [compare_runs(results, first, second) for first, second in pairwise(results.runs)]
    holds = [change["low"][0] <= 0 <= change["high"][0] for change in changes]
    return np.mean(holds), np.mean([(change["verdict"] == "worse").any() for change in changes])


def false_alarms(workspace, trials, skill=0.6):
    """The share of trials in which a weak spot is reported for a model that has none."""
    results = tried(workspace, quartet_rows(1000, 300), trials, skill)
    return len({spot["run"] for spot in weak_spots_in(results)}) / trials


def planted_finds(workspace, trials):
    """How often a model that is at chance on one noun of 25, and about 85% right elsewhere, is found out."""
    rows = quartet_rows(2500, 600)
    results = tried(workspace, rows, trials, np.where(rows["concept"] == "thing3", 0, 1))
    spots = weak_spots_in(results)
    return len({spot["run"] for spot in spots if spot["conditions"].get("concept") == "thing3"}) / trials


def coverage_within(workspace, trials, skill, points=5, quartets=3000):
    """Simulates `score --within`. Returns how often an interval holds the truth, the share scored, and the true
    accuracy.
    """
    rows = quartet_rows(quartets, 1000)
    items = Items(store_exam(rows, workspace, "within"))
    everything, category = np.arange(len(items)), items.labels("category")
    intervals, truths, shares = [], [], []
    for trial in range(trials):
        margins = margins_of(rows, skill, trial, by_photo=0.5, by_quartet=0.3)
        sample = PairSample(items, margins.__getitem__, trial)
        sample_within(sample, points / 100)
        scored, values = sample.accuracies(everything)
        slicing = Slicing(items.group_photos.take(scored), category.codes[scored], len(category.names))
        intervals.append(slicing.estimate(values).share_interval(2))
        truths.append(np.mean((margins > margins[items.partner])[items.label]))
        shares.append(sample.statements / len(items))
    low, high = np.array(intervals).transpose(1, 0, 2)
    return np.mean((low <= np.mean(truths)) & (np.mean(truths) <= high)), np.mean(shares), np.mean(truths)
