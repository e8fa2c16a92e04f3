import math

import numpy as np
import pytest

import structrl as srl
from structrl.domains.grid import MOVES

WALLED = """
    ..#.
    .#..
    ....
"""


def chances(domain, state, action):
    return {each.next_state: each.probability for each in domain.outcomes(state, action)}


def test_coordinates_count_from_the_top_left_and_the_picture_is_the_input():
    grid = srl.GridWorld("..G\nS..")
    assert grid.starts() == {srl.Cell(row=1, column=0): 1.0}
    assert srl.solve(grid, 1.0).start_value == pytest.approx(-3)
    assert (grid.picture(), grid.picture((0, 1))) == ("..G\nS..", ".@G\nS..")
    placed = srl.GridWorld(np.ones((2, 3), bool), start=(1, 0), goal=(0, 2))
    assert placed.fingerprint == grid.fingerprint


@pytest.mark.parametrize("text", ["S.\r\n#G\r\n", "S \n#G", "S.  \n#G\n\n", "\n  S.\n  #G\n  "])
def test_line_ends_spaces_and_indentation_change_nothing(text):
    assert srl.GridWorld(text).picture() == "S.\n#G"


@pytest.mark.parametrize(
    ("grid", "settings", "cause"),
    [
        ("...\n...", {"goal": (2, 0)}, r"goal \(2, 0\) is outside"),
        ("...\n...", {"goal": (-1, 0)}, "outside"),
        (".#.", {"goal": (0, 1)}, "inside a wall"),
        ("..G", {"start": (0, 2)}, "is a goal"),
        ("...", {"start": "left"}, "is a cell"),
        ("...\n..", {}, "Line 2 of the grid has 2 cells"),
        ("...\n.x.", {}, "Line 2, column 2"),
        (" \n", {}, "empty"),
        ("#G", {}, "no open cell"),
        (".CG", {}, "needs a start"),
        ([[1, 0]], {}, "Boolean"),
        ("..", {"moves": 6}, "moves"),
        ("..", {"slip": 1.5}, "slip"),
        ("..", {"step_reward": math.nan}, "step_reward"),
    ],
)
def test_a_bad_grid_is_named(grid, settings, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.GridWorld(grid, **settings)


def test_a_grid_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setenv("STRUCTRL_MAX_STATES", "5")
    with pytest.raises(srl.TooLargeError):
        srl.GridWorld("...\n...")


@pytest.mark.parametrize("state", [(0, 2), (3, 0), (-1, 0), 4, (0.5, 1)])
def test_only_open_cells_are_states(state):
    with pytest.raises(srl.StructRLError):
        srl.GridWorld(WALLED).state_space.index(state)


def test_the_variables_are_the_rows_and_columns_in_use():
    space = srl.GridWorld("####\n#.#.\n#..#").state_space
    assert space.variables == (("row", (1, 2)), ("column", (1, 2, 3)))
    assert space.codes.tolist() == [[0, 0], [0, 2], [1, 0], [1, 1]]


def test_each_slip_meets_its_own_wall_and_stays_add_up():
    grid = srl.GridWorld(WALLED, slip=0.2)
    assert chances(grid, (0, 1), "east") == pytest.approx({(0, 1): 1})
    assert chances(grid, (1, 0), "east") == pytest.approx({(1, 0): 0.8, (0, 0): 0.1, (2, 0): 0.1})


@pytest.mark.parametrize("moves", [4, 8])
@pytest.mark.parametrize("slip_to", ["sides", "others", "neighbours"])
def test_rotating_a_grid_rotates_its_table(moves, slip_to):
    cells = np.random.default_rng(0).random((5, 6)) < 0.7
    grid, turned = (
        srl.GridWorld(each, moves=moves, slip=0.3, slip_to=slip_to)
        for each in (cells, np.rot90(cells))
    )
    names = {step: name for name, step in MOVES.items()}
    for row, column in grid.states():
        for action in grid.actions:
            down, right = MOVES[action]
            expected = {(5 - c, r): p for (r, c), p in chances(grid, (row, column), action).items()}
            assert chances(turned, (5 - column, row), names[-right, down]) == pytest.approx(
                expected
            )


@pytest.mark.parametrize(
    ("text", "length"), [("S.\n.G", 2**0.5), ("S#\n.G", 2), ("S..\n#.G", 1 + 2**0.5)]
)
def test_diagonals_cost_their_length_and_cut_no_corner(text, length):
    assert srl.solve(srl.GridWorld(text, moves=8), 1.0).start_value == pytest.approx(-length)


def test_a_grid_of_many_blocks_has_the_distances_as_values():
    grid = srl.GridWorld(np.ones((90, 100), bool), goal=(0, 0))
    assert srl.solve(grid, 1.0).values == pytest.approx(-grid.cells.rows - grid.cells.columns)


def test_a_fall_returns_to_the_start_and_does_not_end_the_episode():
    cliff = srl.make_domain("cliff-walking")
    assert cliff.outcomes((3, 0), "east") == [srl.Outcome(1, (3, 0), -100, False)]
    assert srl.solve(cliff).start_value == pytest.approx(-13)


@pytest.mark.parametrize(
    ("spec", "state", "value"),
    [
        ("dyna-maze", (2, 0), 0.95**13),
        ("river-swim", 0, 6137.931464),
        ("river-swim", 5, 16795.559027),
        ("four-rooms", (7, 9), 1),
        ("four-rooms", (1, 1), 0.08380),
        ("four-rooms(goal=(9, 9))", (1, 1), 0.05629),
        ("four-rooms(rules='mlsh')", (7, 9), 0.99**5 / 0.01),
    ],
)
def test_known_values(spec, state, value):
    assert srl.solve(srl.make_domain(spec)).value(state) == pytest.approx(value, abs=1e-5)


def test_the_rules_of_four_rooms():
    rooms, critic = srl.FourRooms(), srl.FourRooms("option-critic")
    assert [rooms.state_space.index(cell) for cell in rooms.hallways] == [25, 51, 62, 88]
    assert chances(rooms, (1, 1), "east") == pytest.approx(
        {(1, 2): 2 / 3, (2, 1): 1 / 9, (1, 1): 2 / 9}
    )
    assert chances(critic, (1, 1), "north") == pytest.approx(
        {(1, 1): 2 / 3, (1, 2): 1 / 6, (2, 1): 1 / 6}
    )
    assert srl.Outcome(pytest.approx(0.75), (7, 9), 1, True) in critic.outcomes((6, 9), "south")
    assert len(critic.starts()) == 103
    assert not srl.FourRooms("mlsh").can_end
    assert not srl.FourRooms(goal=()).can_end


def test_a_map_puts_each_states_symbol_and_value_in_its_cell():
    grid = srl.GridWorld("S#\nCG")
    drawn = grid.to_map("Title", ["a", "b"], [1.5, -math.inf])
    assert (drawn.symbols, drawn.values) == ([["a", None], ["C", "b"]], [[1.5, None], [None, None]])
    with pytest.raises(srl.StructRLError, match="2 states"):
        grid.to_map("Title", values=[1])
