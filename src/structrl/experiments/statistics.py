"""Statistics over seeds, with 95% percentile-bootstrap intervals.

A resample is a row of counts, one per seed, so that a statistic of all resamples is one product of
arrays. The resamples are fixed: the same numbers always get the same interval.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from structrl.core.arrays import Floats

RESAMPLES = 2000  # up to 1,000 seeds; from there they fall to FEWEST_RESAMPLES
FEWEST_RESAMPLES = 400

Estimate = tuple[float, tuple[float, float]]
Samples = Sequence[float] | Floats


@functools.lru_cache(maxsize=2)
def resampled(count: int, stream: int = 0) -> Floats:
    """(resamples, count): how often each resample draws each seed."""
    rows = min(RESAMPLES, max(FEWEST_RESAMPLES, RESAMPLES * 1000 // count))
    rng = np.random.default_rng(stream)
    counts = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(rows)]
    return np.array(counts, float)


def interval_of(statistics: Floats, method: Any = "linear") -> tuple[float, float]:
    """The middle 95% of a statistic's values on the resamples."""
    low, high = np.quantile(statistics, [0.025, 0.975], method=method)
    return float(low), float(high)


def mean_band(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean over the first axis (seeds), and its interval."""
    count = len(samples)
    low, high = np.quantile(resampled(count) @ samples / count, [0.025, 0.975], axis=0)
    return samples.mean(axis=0), low, high


def mean_interval(samples: Samples) -> Estimate:
    """The mean of one number per seed, and its interval."""
    mean, low, high = mean_band(np.asarray(samples, float))
    return float(mean), (float(low), float(high))


def iqm_interval(samples: Samples) -> Estimate:
    """The interquartile mean: that of what is left without the lowest and highest quarter."""
    ordered = np.sort(np.asarray(samples, float))
    count, cut = len(ordered), len(ordered) // 4
    ranks = np.clip(resampled(count).cumsum(axis=1), cut, count - cut)
    # Summing by parts weighs each value by how many of its copies lie between the cuts.
    totals = ranks @ -np.diff(ordered, append=0.0) - cut * ordered[0]
    return float(ordered[cut : count - cut].mean()), interval_of(totals / (count - 2 * cut))


def improvement_interval(ours: Samples, theirs: Samples) -> Estimate:
    """The probability that one of `ours` exceeds one of `theirs`; a tie counts half."""
    first, second = np.sort(np.asarray(ours, float)), np.sort(np.asarray(theirs, float))
    below, up_to = second.searchsorted(first, "left"), second.searchsorted(first, "right")
    pairs = 2 * len(first) * len(second)
    our_counts, their_counts = resampled(len(first)), resampled(len(second), 1)
    rows = min(len(our_counts), len(their_counts))
    totals = np.zeros((rows, len(second) + 1))
    np.cumsum(their_counts[:rows], axis=1, out=totals[:, 1:])
    wins = sum(
        np.einsum("ij,ij->i", our_counts[:rows], totals.take(rank, axis=1))
        for rank in (below, up_to)
    )
    return float((below + up_to).sum() / pairs), interval_of(np.asarray(wins) / pairs)
