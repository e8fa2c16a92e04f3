"""A ring of the latest experience."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from structrl.core.errors import TooLargeError
from structrl.core.worlds import Array

MAX_BYTES = 2**31


class Replay(NamedTuple):
    rows: Any  # a tree of arrays, each with the capacity as its first axis
    cursor: Array
    size: Array

    @classmethod
    def empty(cls, row: Any, capacity: int) -> "Replay":
        row_bytes = sum(leaf.nbytes for leaf in jax.tree.leaves(row))
        if row_bytes * capacity > MAX_BYTES:
            raise TooLargeError(
                f"The replay would take {row_bytes * capacity / 2**30:.1f} GiB, and the limit is "
                f"{MAX_BYTES / 2**30:g}. Set replay to {MAX_BYTES // row_bytes:,} or less."
            )
        rows = jax.tree.map(lambda leaf: np.zeros((capacity, *leaf.shape), leaf.dtype), row)
        return cls(rows, np.zeros((), np.int32), np.zeros((), np.int32))

    def including(self, rows: Any) -> "Replay":
        capacity, count = len(jax.tree.leaves(self.rows)[0]), len(jax.tree.leaves(rows)[0])
        places = (self.cursor + jnp.arange(count)) % capacity
        kept = jax.tree.map(lambda old, new: old.at[places].set(new), self.rows, rows)
        size = jnp.minimum(self.size + count, capacity)
        return Replay(kept, (self.cursor + count) % capacity, size)

    def sample(self, draws: Array) -> Any:
        """One row for each uniform number."""
        places = jnp.minimum((draws * self.size).astype(np.int32), self.size - 1)
        return jax.tree.map(lambda leaf: leaf[places], self.rows)
