"""Simulated yes/no models with planted weaknesses. `benchmarks/statistics/probing.py` has the whole curve."""

import pytest

from sceneprobe.analysis.figures.sampling import PairSample
from sceneprobe.analysis.weakness.search import BudgetedSearch
from sceneprobe.workspace import Workspace
from testbed.planted import PlantedTrials
from testbed.simulated import NOUNS, quartet_rows, store_exam

PLANTED = [{"hypernym": "animal"}, {"concept": "thing3"}, {"size": "small"}]


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    rows = quartet_rows(4000, 1500, nouns=["dog", "cat", "horse", "zebra", *NOUNS])
    return PlantedTrials(store_exam(rows, Workspace(tmp_path_factory.mktemp("planted"))))


@pytest.mark.parametrize("weak", PLANTED, ids=str)
@pytest.mark.slow
def test_2000_statements_find_a_planted_weakness_and_seldom_anything_else(trials, weak):
    rates = trials.rates(trials.probed, [weak], 2000, 20)
    assert rates.found >= 0.9 and rates.false <= 0.05


def test_the_likeliest_suspect_is_kept(trials):
    sample = PairSample(trials.items, trials.margins(PLANTED[:1], 0).__getitem__, 0, across_views=True)
    search = BudgetedSearch(sample, trials.table)
    search.run(400)
    assert search.likeliest == PLANTED[0]


def test_a_model_without_a_weakness_gets_a_false_one_in_at_most_5_percent_of_trials(trials):
    assert trials.rates(trials.probed, [], 600, 40).false <= 0.05


def test_a_third_of_the_statements_finds_a_noun_as_often_as_uniform_sampling(trials):
    uniform = trials.rates(trials.uniform, PLANTED[1:2], 1500, 30)
    assert 0.5 < uniform.found <= trials.rates(trials.probed, PLANTED[1:2], 500, 30).found
