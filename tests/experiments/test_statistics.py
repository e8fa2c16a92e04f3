import numpy as np
import pytest
from scipy import stats

from structrl.experiments.statistics import (
    MANY,
    improvement_interval,
    iqm_interval,
    mean_interval,
    resampled,
)

SKEWED = np.random.default_rng(1).exponential(size=60)


@pytest.mark.parametrize("count", [1, 2, 5, 8, 31])
def test_the_interquartile_mean_and_its_resamples_are_scipys_trimmed_mean(count):
    ordered = np.sort(SKEWED[:count])
    value, interval = iqm_interval(SKEWED[:count])
    samples = np.array([np.repeat(ordered, row.astype(int)) for row in resampled(count)])
    assert value == pytest.approx(stats.trim_mean(ordered, 0.25))
    assert interval == pytest.approx(
        np.quantile(stats.trim_mean(samples, 0.25, axis=1), [0.025, 0.975])
    )


def test_the_mean_has_scipys_interval():
    theirs = stats.bootstrap([SKEWED], np.mean, method="percentile", rng=0).confidence_interval
    assert mean_interval(SKEWED)[1] == pytest.approx(tuple(theirs), abs=0.02)


def test_a_tie_counts_half():
    assert improvement_interval([1, 2], [2, 0, 5])[0] == pytest.approx((1 + 1.5) / 6)
    assert improvement_interval([3, 3], [3, 3]) == (0.5, (0.5, 0.5))


def test_the_probability_of_improvement_has_scipys_interval():
    def share(x, y, axis):
        return stats.mannwhitneyu(x, y, axis=axis).statistic / (x.shape[axis] * y.shape[axis])

    samples = SKEWED[:30] + 0.3, SKEWED[30:]
    theirs = stats.bootstrap(samples, share, n_resamples=2000, method="percentile", rng=0)
    value, interval = improvement_interval(*samples)
    assert value == pytest.approx(share(*samples, 0))
    assert interval == pytest.approx(tuple(theirs.confidence_interval), abs=0.025)


def test_the_normal_limit_takes_over_from_the_bootstrap_without_a_jump():
    ours, theirs = np.random.default_rng(2).exponential([[1.0], [0.7]], (2, MANY + 1))
    for estimate in (mean_interval, iqm_interval, improvement_interval):
        samples = [ours, theirs] if estimate is improvement_interval else [ours]
        low, high = estimate(*(each[:MANY] for each in samples))[1]
        assert estimate(*samples)[1] == pytest.approx((low, high), abs=0.06 * (high - low))
