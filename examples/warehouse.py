"""A robot fetches a crate from a shelf and takes it to a dock.

Each class below is the one above it with one more kind of knowledge:

    structrl leaderboard examples/warehouse.py:Warehouse
    structrl leaderboard examples/warehouse.py:WithTasks
"""

from typing import NamedTuple

import structrl as srl

FLOOR = """
A.....B
.#.#.#.
.#.#.#.
.......
C..#..D
"""
SQUARES = {
    (x, y): square
    for y, row in enumerate(reversed(FLOOR.split()))
    for x, square in enumerate(row)
    if square != "#"
}
PLACES = {square: cell for cell, square in SQUARES.items() if square.isalpha()}
MOVES = {"north": (0, 1), "south": (0, -1), "east": (1, 0), "west": (-1, 0)}
HELD = "held"


class State(NamedTuple):
    x: int
    y: int
    crate: str  # a place, or HELD
    dock: str


def can_lift(state):
    return PLACES.get(state.crate) == (state.x, state.y)


def can_unload(state):
    return state.crate == HELD and PLACES[state.dock] == (state.x, state.y)


class Warehouse(srl.Domain):
    """The problem itself. Every step costs 1 until the crate is unloaded."""

    actions = (*MOVES, "lift", "unload")
    gamma = 1.0
    best_return = 0.0
    max_steps = 100

    def starts(self):
        orders = [(crate, dock) for crate in PLACES for dock in PLACES if crate != dock]
        return [State(*cell, *order) for cell in SQUARES for order in orders]

    def outcomes(self, state, action):
        if action in MOVES:
            x, y = state.x + MOVES[action][0], state.y + MOVES[action][1]
            state = state._replace(x=x, y=y) if (x, y) in SQUARES else state
        elif action == "lift" and can_lift(state):
            state = state._replace(crate=HELD)
        elif action == "unload" and can_unload(state):
            return [srl.Outcome(1.0, state._replace(crate=state.dock), 0.0, terminated=True)]
        return [srl.Outcome(1.0, state, -1.0)]


class WithVariables(Warehouse):
    """What each variable depends on. One that is left out depends on itself alone."""

    def parents(self):
        cell, everything = ("x", "y"), State._fields
        return {
            **dict.fromkeys(["north", "south"], srl.Parents({"y": cell}, reward=(), ending=())),
            **dict.fromkeys(["east", "west"], srl.Parents({"x": cell}, reward=(), ending=())),
            "lift": srl.Parents({"crate": (*cell, "crate")}, reward=(), ending=()),
            "unload": srl.Parents(reward=everything, ending=everything),
        }


class Robot(NamedTuple):
    x: int
    y: int
    loaded: bool


class Crate(NamedTuple):
    x: int
    y: int


class Dock(NamedTuple):
    x: int
    y: int


class Rack(NamedTuple):
    x: int
    y: int


class WithObjects(WithVariables):
    """What there is and how things can be related, but not what any action does."""

    def objects(self):
        def describe(state):
            yield Robot(state.x, state.y, loaded=state.crate == HELD)
            yield Dock(*PLACES[state.dock])
            if state.crate != HELD:
                yield Crate(*PLACES[state.crate])

        around = {(x + dx, y + dy) for x, y in SQUARES for dx, dy in MOVES.values()}
        return srl.Objects(
            [Robot, Crate, Dock],
            describe,
            [srl.touching(Robot, Rack), srl.on(Robot, Crate), srl.on(Robot, Dock)],
            fixed=[Rack(*cell) for cell in sorted(around - SQUARES.keys())],
        )


class WithTasks(WithObjects):
    """How the job splits into parts, and what each part can ignore."""

    def tasks(self):
        handling = {"lift": can_lift, "unload": can_unload}
        return srl.TaskGraph(
            srl.Task("root", ["fetch", "deliver"]),
            srl.Task(
                "fetch",
                [srl.Call("go", lambda state: state.crate), "lift"],
                terminated=lambda state: state.crate == HELD,
                abstraction=("x", "y", "crate"),
            ),
            srl.Task(
                "deliver",
                [srl.Call("go", lambda state: state.dock), "unload"],
                terminated=lambda state: state.crate != HELD,
                abstraction=("x", "y", "dock"),
            ),
            srl.Task(
                "go",
                list(MOVES),
                parameters=list(PLACES),
                terminated=lambda state, place: (state.x, state.y) == PLACES[place],
                abstraction=("x", "y"),
            ),
            rewards=dict.fromkeys(MOVES, ()) | handling,
            effects=dict.fromkeys(MOVES, ("x", "y")) | handling,
        )
