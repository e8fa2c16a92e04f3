"""Intervals over seeds."""

from collections.abc import Sequence

import numpy as np

from structrl.core.arrays import Floats

RESAMPLES = 2000


def mean_band(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean over the first axis (seeds), and its 95% percentile-bootstrap interval."""
    count = len(samples)
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    low, high = np.quantile(weights @ samples / count, [0.025, 0.975], axis=0)
    return samples.mean(axis=0), low, high


def mean_interval(samples: Sequence[float] | Floats) -> tuple[float, tuple[float, float]]:
    """The mean of one number per seed, and its interval."""
    mean, low, high = mean_band(np.asarray(samples, float))
    return float(mean), (float(low), float(high))
