"""The connected pieces of each region, and the ways between them, as experience shows them."""

import numpy as np

from structrl.core.arrays import Indices, Ints, grown
from structrl.core.compiling import Compiled, compiled, inlined

NONE = -1
WORLD = 0  # the one piece of level 0
SEARCH = 0  # the command to search, whatever the piece
SEAT = 2**32 - 1  # a link's command holds its number, and in these bits its seat


class Pieces(Compiled):
    """Two states of a region lie in one piece once a chain of steps inside it has joined them.

    Pieces and links share their numbers, and are the orders. A link leads to a neighbouring
    piece. A piece stands for "search here", and heads the list of its links along `following`.
    """

    regions: Indices  # (S, levels), like the next
    first_piece: Indices  # the piece that the state first lay in; NONE until it is visited
    count: int
    leads_to: Ints  # (orders,), like the rest; a piece leads to itself until it is merged
    following: Ints
    commands: Ints  # the order as the level below gets it; a piece's links differ in their seats
    sizes: Ints
    given: Ints  # how many orders the piece's manager has given

    def __init__(self, regions: Indices) -> None:
        self.regions, self.first_piece = regions, np.full(regions.shape, NONE, np.int32)
        self.first_piece[:, 0], self.count = WORLD, 1
        self.leads_to, self.following = np.array([WORLD]), np.array([NONE])
        self.commands, self.sizes = np.array([SEARCH]), np.array([len(regions)])
        self.given = np.array([0])

    def _grow(self) -> None:
        size = self.count + 256
        self.leads_to, self.following = grown(self.leads_to, size), grown(self.following, size)
        self.commands, self.sizes = grown(self.commands, size), grown(self.sizes, size)
        self.given = grown(self.given, size)

    @compiled
    def _new_order(self, target: int) -> int:
        """A link to `target`, or a new piece if that is NONE."""
        if self.count == len(self.leads_to):
            self._grow()
        order = self.count
        self.count += 1
        self.leads_to[order] = order if target == NONE else target
        self.following[order], self.commands[order] = NONE, SEARCH
        self.sizes[order] = 1
        return order

    @inlined
    def target(self, order: int) -> int:
        """The piece that an order leads to, or that it searches."""
        while self.leads_to[order] != order:
            order = self.leads_to[order]
        return order

    @inlined
    def piece(self, state: int, level: int) -> int:
        """Of a state that has been visited."""
        return self.target(self.first_piece[state, level])

    @inlined
    def is_visited(self, state: int) -> bool:
        return bool(self.first_piece[state, self.regions.shape[1] - 1] != NONE)

    @compiled
    def visit(self, state: int) -> None:
        for level in range(self.regions.shape[1]):
            if self.first_piece[state, level] == NONE:
                piece = self._new_order(NONE)
                self.first_piece[state, level] = piece

    @inlined
    def first_change(self, state: int, next_state: int) -> int:
        """The coarsest level at which the two lie in different regions; past the last if none."""
        level: int = self.regions.shape[1]
        while self.regions[state, level - 1] != self.regions[next_state, level - 1]:
            level -= 1
        return level

    @compiled
    def join(self, state: int, next_state: int, changed: int) -> None:
        """Take in a step from a visited state, which stays in its region above level `changed`."""
        for level in range(changed - 1, 0, -1):
            piece = self.piece(state, level)
            if self.first_piece[next_state, level] == NONE:
                self.first_piece[next_state, level] = piece
                self.sizes[piece] += 1
            elif self.piece(next_state, level) != piece:
                self._merge(piece, self.piece(next_state, level))
            else:
                break  # Pieces are nested, so the coarser ones are joined already.
        if not self.is_visited(next_state):
            self.visit(next_state)

    @compiled
    def _merge(self, kept: int, merged: int) -> None:
        if self.sizes[kept] < self.sizes[merged]:
            kept, merged = merged, kept
        self.leads_to[merged] = kept
        self.sizes[kept] += self.sizes[merged]
        link = self.following[merged]
        while link != NONE:
            self.link(kept, self.target(link))
            link = self.following[link]

    @compiled
    def link(self, piece: int, neighbour: int) -> int:
        """The link between them, made if need be. Merging leaves second ones, which are dropped."""
        found, last = NONE, piece
        while self.following[last] != NONE:
            link = self.following[last]
            if self.target(link) != neighbour:
                last = link
            elif found == NONE:
                found = last = link
            else:
                self.following[last] = self.following[link]
        if found == NONE:
            found = self._new_order(neighbour)
            self.commands[found] = (found << 32) + self._free_seat(piece)
            self.following[last] = found
        return found

    @inlined
    def _free_seat(self, piece: int) -> int:
        seat, order = 1, piece
        while order != NONE:
            taken = self.commands[order] & SEAT == seat
            seat, order = (seat + 1, piece) if taken else (seat, self.following[order])
        return seat
