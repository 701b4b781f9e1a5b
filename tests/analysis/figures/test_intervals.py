import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sceneprobe.analysis.figures.intervals import GroupPhotos, Slicing, holm
from testbed import trials
from testbed.simulated import quartet_rows


def estimate(values, first, second):
    ties = GroupPhotos(np.minimum(first, second), np.maximum(first, second))
    return Slicing(ties, np.zeros(len(values)), 1).estimate(np.asarray(values, float))


@given(st.integers(0, 10_000))
def test_the_variance_sums_the_products_of_all_rows_that_share_a_photo(seed):
    random = np.random.default_rng(seed)
    first, second = random.integers(40, size=(2, 150))
    values = random.normal(size=40)[first] + random.normal(size=150)
    share = np.array(
        [
            [bool({a, b} & {c, d}) for c, d in zip(first, second, strict=True)]
            for a, b in zip(first, second, strict=True)
        ]
    )
    residuals = (values - values.mean()) / 150
    expected = residuals @ share @ residuals / (1 - share.mean())
    assert estimate(values, first, second).error[0] ** 2 == pytest.approx(expected)


def test_all_right_of_a_few_is_not_certain():
    low, high = estimate([1] * 20, np.arange(20), np.arange(20)).share_interval()
    assert (low[0], high[0]) == pytest.approx((0.82, 1), abs=0.005)


def test_one_quartet_has_a_figure_but_no_interval():
    found = estimate([1, 1, 0, 0], [0] * 4, [1] * 4)
    assert found.value[0] == 0.5
    assert np.isnan(found.share_interval()).all()


def test_holm_multiplies_by_the_number_still_standing():
    assert holm(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@pytest.mark.slow
def test_intervals_cover_93_to_97_percent_when_photos_are_shared(workspace):
    results = trials.tried(workspace, quartet_rows(600, 80), 400)
    for metric, share in trials.coverage(results, "category", ["paired_accuracy", "accuracy", "auc"]).items():
        assert 0.93 <= share <= 0.97, metric
