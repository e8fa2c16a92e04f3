"""Which options are available, and running one step by step."""

import numpy as np

from structrl.core.arrays import Flags, Floats, Indices, Ints
from structrl.core.choices import Choices
from structrl.core.compiling import Compiled, compiled, inlined
from structrl.core.option_table import OptionTable
from structrl.core.rng import Rng


class OptionRunner(Compiled):
    """An option is `ready` where all that it may take next is available; elsewhere it stops.

    `menu` holds what may be chosen in each state: the offered options that can start there, and
    the actions if `primitives` is set or no option can.
    """

    n_actions: int
    n_options: int
    primitives: bool
    choices: Choices
    menu: Choices
    ready: Flags
    offered: Flags  # these eight as in OptionTable
    initiation: Flags
    termination: Floats
    offsets: Ints
    taken: Indices
    chances: Floats
    step_offsets: Ints
    steps: Indices
    depth: int  # 0 while no option runs
    stack: Ints  # the running option, then the one that it took, and so on
    positions: Ints  # how many steps each sequence on the stack has done

    def __init__(self, table: OptionTable, choices: Choices, primitives: bool) -> None:
        self.n_actions, self.n_options = table.n_actions, len(table.names)
        self.primitives, self.choices = primitives, choices
        self.offered, self.initiation = table.offered, table.initiation
        self.termination, self.offsets = table.termination, table.offsets
        self.taken, self.chances = table.taken, table.chances
        self.step_offsets, self.steps = table.step_offsets, table.steps
        self.depth = 0
        self.stack, self.positions = (np.zeros(self.n_options, np.int64) for _ in range(2))
        self.ready = np.zeros_like(table.initiation)
        self.menu = Choices(self.n_options, self.ready)
        self.review(0, len(self.ready))

    @inlined
    def notice(self, state: int) -> None:
        """Catch up with the actions that `state` has now."""
        if state < len(self.choices.rows):
            self.review(state, state + 1)

    @compiled
    def review(self, first: int, end: int) -> None:
        """Work out `ready` and `menu` for these states."""
        for state in range(first, end):
            any_option = False
            for option in range(self.n_options):
                if option < self.n_actions:
                    self.ready[state, option] = self.choices.has(state, option)
                    continue
                start, stop = self.entries(state, option)
                ready = stop > start
                for entry in range(start, stop):
                    ready &= self.can_start(state, self.taken[entry])
                self.ready[state, option] = ready
                self.menu.rows[state, option] = self.offered[option] & self.can_start(state, option)
                any_option |= self.menu.rows[state, option]
            wanted = self.primitives or not any_option
            for action in range(self.n_actions):
                self.menu.rows[state, action] = wanted & self.ready[state, action]

    @inlined
    def entries(self, state: int, option: int) -> tuple[int, int]:
        pair = state * self.n_options + option
        return self.offsets[pair], self.offsets[pair + 1]

    @inlined
    def can_start(self, state: int, option: int) -> bool:
        return bool(self.ready[state, option] & self.initiation[state, option])

    @inlined
    def stop_chance(self, state: int, option: int) -> float:
        return float(self.termination[state, option]) if self.ready[state, option] else 1.0

    @inlined
    def is_sequence(self, option: int) -> bool:
        return bool(self.step_offsets[option + 1] > self.step_offsets[option])

    @inlined
    def draw(self, state: int, option: int, rng: Rng) -> int:
        """What the option takes first, if it starts in `state`."""
        entry, end = self.entries(state, option)
        remaining = rng.uniform() if end - entry > 1 else 0.0
        while entry < end - 1 and remaining >= self.chances[entry]:
            remaining -= self.chances[entry]
            entry += 1
        return int(self.taken[entry])

    @compiled
    def descend(self, state: int, option: int, rng: Rng) -> int:
        """Start `option`, and whatever it takes in turn, down to an action."""
        while option >= self.n_actions:
            self.stack[self.depth], self.positions[self.depth] = option, 0
            self.depth += 1
            option = self.draw(state, option, rng)
        return option

    @compiled
    def go_on(self, state: int, rng: Rng) -> int:
        """The running option's next action, or −1 if the state no longer allows it."""
        option = self.stack[self.depth - 1]
        if not self.is_sequence(option):
            ready = self.ready[state, option]
            return self.descend(state, self.draw(state, option, rng), rng) if ready else -1
        step = self.steps[self.step_offsets[option] + self.positions[self.depth - 1]]
        return self.descend(state, step, rng) if self.can_start(state, step) else -1

    @inlined
    def arrive(self, state: int, rng: Rng) -> None:
        """After a step to `state`, drop the options that stop there, innermost first."""
        while self.depth:
            option = self.stack[self.depth - 1]
            if self.is_sequence(option):
                self.positions[self.depth - 1] += 1
                step = self.step_offsets[option] + self.positions[self.depth - 1]
                if step < self.step_offsets[option + 1] and self.can_start(state, self.steps[step]):
                    return
            else:
                chance = self.stop_chance(state, option)
                if chance == 0 or (chance < 1 and rng.uniform() >= chance):
                    return
            self.depth -= 1
