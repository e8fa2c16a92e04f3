"""Statistics over seeds, with 95% percentile-bootstrap intervals.

A resample is a row of counts, one per seed, so that a statistic of all resamples is one product of
arrays. The resamples are fixed: the same numbers always get the same interval. Beyond MANY seeds
the bootstrap's normal limit takes its place, which costs nothing.
"""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from structrl.core.arrays import Floats

RESAMPLES = 2000
MANY = 1000
_Z = 1.959964  # standard errors to either side

Estimate = tuple[float, tuple[float, float]]
Samples = Sequence[float] | Floats


@functools.lru_cache(maxsize=2)
def resampled(count: int, stream: int = 0) -> Floats:
    """(resamples, count): how often each resample draws each seed."""
    rows = min(RESAMPLES, max(100, RESAMPLES * MANY // count))
    rng = np.random.default_rng(stream)
    counts = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(rows)]
    return np.array(counts, float)


def interval_of(statistics: Floats, method: Any = "linear") -> tuple[float, float]:
    """The middle 95% of a statistic's values on the resamples."""
    low, high = np.quantile(statistics, [0.025, 0.975], method=method)
    return float(low), float(high)


def mean_band(samples: Floats) -> tuple[Floats, Floats, Floats]:
    """The mean over the first axis (seeds), and its interval."""
    count, mean = len(samples), samples.mean(axis=0)
    if count > MANY:
        margin = _Z * samples.std(axis=0) / np.sqrt(count)
        return mean, mean - margin, mean + margin
    low, high = np.quantile(resampled(count) @ samples / count, [0.025, 0.975], axis=0)
    return mean, low, high


def mean_interval(samples: Samples) -> Estimate:
    """The mean of one number per seed, and its interval."""
    mean, low, high = mean_band(np.asarray(samples, float))
    return float(mean), (float(low), float(high))


def iqm_interval(samples: Samples) -> Estimate:
    """The interquartile mean: that of what is left without the lowest and highest quarter."""
    ordered = np.sort(np.asarray(samples, float))
    count, cut = len(ordered), len(ordered) // 4
    middle = ordered[cut : count - cut]
    if count > MANY:
        winsorised = np.clip(ordered, middle[0], middle[-1])
        return _normal(middle.mean(), winsorised.var() * count / len(middle) ** 2)
    ranks = np.clip(resampled(count).cumsum(axis=1), cut, count - cut)
    # Summing by parts weighs each value by how many of its copies lie between the cuts.
    totals = ranks @ -np.diff(ordered, append=0.0) - cut * ordered[0]
    return float(middle.mean()), interval_of(totals / len(middle))


def improvement_interval(ours: Samples, theirs: Samples) -> Estimate:
    """The probability that one of `ours` exceeds one of `theirs`; a tie counts half."""
    first, second = np.sort(np.asarray(ours, float)), np.sort(np.asarray(theirs, float))
    below, up_to = second.searchsorted(first, "left"), second.searchsorted(first, "right")
    pairs = 2 * len(first) * len(second)
    if min(len(first), len(second)) > MANY:
        won = (below + up_to) / (2 * len(second))
        lost = (first.searchsorted(second, "left") + first.searchsorted(second, "right")) / 2
        variance = won.var() / len(first) + (lost / len(first)).var() / len(second)
        value, (low, high) = _normal(won.mean(), variance)
        return value, (max(low, 0.0), min(high, 1.0))
    our_counts, their_counts = resampled(len(first)), resampled(len(second), 1)
    rows = min(len(our_counts), len(their_counts))
    totals = np.zeros((rows, len(second) + 1))
    np.cumsum(their_counts[:rows], axis=1, out=totals[:, 1:])
    wins = sum(
        np.einsum("ij,ij->i", our_counts[:rows], totals.take(rank, axis=1))
        for rank in (below, up_to)
    )
    return float((below + up_to).sum() / pairs), interval_of(np.asarray(wins) / pairs)


def _normal(value: float, variance: float) -> Estimate:
    margin = _Z * float(np.sqrt(variance))
    return float(value), (float(value) - margin, float(value) + margin)
