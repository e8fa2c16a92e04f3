"""A seeded generator that compiled code and Python share."""

import hashlib
import math

import numpy as np

from structrl.core.arrays import Floats
from structrl.core.compiling import Compiled, compiled, inlined


def derive_seed(seed: int, stream: str) -> int:
    """A 63-bit seed for one named use of `seed`, so that no two components share their draws."""
    digest = hashlib.blake2b(f"{seed} {stream}".encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1


class Rng(Compiled):
    """SplitMix64 (Steele, Lea and Flood, 2014). Its whole state is one word."""

    word: int

    def __init__(self, seed: int, stream: str) -> None:
        self.word = derive_seed(seed, stream)

    @inlined
    def uniform(self) -> float:
        """A draw from [0, 1)."""
        bits = np.uint64(np.int64(self.word)) + np.uint64(0x9E3779B97F4A7C15)
        self.word = np.int64(bits)  # type: ignore[assignment]
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53

    @inlined
    def below(self, count: int) -> int:
        """A whole number from 0 to `count` − 1."""
        return int(self.uniform() * count)

    @compiled
    def exponential(self, mean: float) -> float:
        return -mean * math.log1p(-self.uniform())

    @inlined
    def from_cumulative(self, cumulative: Floats, first: int, end: int) -> int:
        """A position from `first` to `end` − 1, given running totals that start at `first`."""
        count = end - first
        if count == 1:
            return first
        draw = self.uniform()
        while count > 1:  # A binary search without branches, which random draws would mispredict.
            half = count >> 1
            first += half * int(draw >= cumulative[np.uint64(first + half - 1)])
            count -= half
        return first

    @inlined
    def weighted(self, weights: Floats) -> int:
        """A position, in proportion to `weights`, which need not sum to 1."""
        remaining = self.uniform() * weights.sum()
        chosen = 0
        for position in range(len(weights)):
            if weights[position] > 0:
                chosen = position
                remaining -= weights[position]
                if remaining < 0:
                    break
        return chosen
