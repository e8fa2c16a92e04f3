"""Option models, planning with them, and interruption."""

import numpy as np
import pytest
from corridor import Corridor

import structrl as srl

G1, G2 = (7, 9), (9, 9)


@pytest.fixture(scope="module")
def rooms():
    return srl.FourRooms()


def test_a_model_holds_the_discount():
    walk = srl.Option("walk", lambda state: "on", termination={3})
    models = srl.option_models(Corridor(), [walk])
    assert models.reward(0, walk) == pytest.approx(3)
    assert models.arrivals(0, "walk") == {3: pytest.approx(1 / 8)}


def test_stochastic_policies_and_terminations_have_their_closed_form():
    dither = srl.Option("dither", {0: {"on": 0.5, "stay": 0.5}}, lambda state: 0.5)
    models = srl.option_models(Corridor(), [dither])
    again = 0.5 * 0.5 * 0.5
    assert models.reward(0, dither) == pytest.approx(0.5 / (1 - again))
    assert models.arrivals(0, dither) == pytest.approx({0: 0.125 / 0.875, 1: 0.25 / 0.875})


def test_sequences_and_options_of_options_compose():
    twice = srl.Option.sequence(["on", "on"])
    outer = srl.Option("outer", {0: twice, 1: "stay", 2: "on"}, termination={3})
    models = srl.option_models(Corridor(), [srl.Option.sequence([twice, "stay"], "rest")])
    assert (models.reward(0, "rest"), models.arrivals(0, "rest")) == (2, {2: 1 / 8})
    models = srl.option_models(Corridor(), [outer])
    assert (models.reward(0, outer), models.arrivals(0, outer)) == (3, {3: 1 / 8})


@pytest.mark.parametrize(
    ("goal", "chosen", "reached", "sweeps", "value"),
    [
        (G1, "A", [3, 9, 19, 29], 14, 0.08380),
        (G1, "H", [53, 104], 2, 0.08347),
        (G1, "AH", [53, 104], 2, 0.08380),
        (G2, "A", [5, 13, 20, 26], 16, 0.05629),
        (G2, "AH", [5, 13, 53, 104], 4, 0.05629),
    ],
)
def test_values_spread_room_by_room(goal, chosen, reached, sweeps, value):
    empty = srl.FourRooms(goal=())
    models = srl.option_models(empty, None if "H" in chosen else [], primitives="A" in chosen)
    history = models.sweeps(200, {goal: 1.0})
    counts = (history > 0).sum(axis=1).tolist()
    assert counts[1 : len(reached) + 1] == reached
    assert counts.index(104) == sweeps
    assert history[-1, 0] == pytest.approx(value, abs=5e-6)


def test_models_that_stop_at_the_goal_spread_sooner():
    history = srl.option_models(srl.FourRooms(goal=G2)).sweeps(3, {G2: 1.0})
    assert (history[1:] > 0).sum(axis=1).tolist() == [22, 79, 104]


@pytest.mark.parametrize(("goal", "corner", "anywhere"), [(G1, 25.80, 15.01), (G2, 30.03, 15.57)])
def test_the_least_expected_steps(rooms, goal, corner, anywhere):
    grid = srl.GridWorld(rooms.open, goal=goal, slip=1 / 3, slip_to="others")
    best = srl.solve(grid, 1.0)
    assert (-best.value((1, 1)), -best.start_value) == pytest.approx((corner, anywhere), abs=0.006)


def test_planning_with_options_agrees_with_the_flat_solver(rooms):
    assert len(rooms.options()) == 8
    flat = srl.solve(rooms).values
    assert srl.option_models(rooms).solve().values == pytest.approx(flat, abs=1e-5)
    hallways = srl.option_models(rooms, primitives=False).solve()
    assert hallways.value((1, 1)) == pytest.approx(0.08347, abs=1e-5)
    assert hallways.action((1, 1)) == "northwest to (3, 6)"


def test_undiscounted_planning_with_options():
    taxi = srl.Taxi(rainy=True)
    assert srl.option_models(taxi).solve().start_value == pytest.approx(srl.solve(taxi).start_value)


def test_interruption_never_lowers_a_value_and_raises_some():
    models = srl.option_models(srl.FourRooms(goal=G2), primitives=False)
    best = models.solve()
    before = models.evaluate(best.policy())
    after = models.interrupted(best.policy()).evaluate(best.policy())
    assert before == pytest.approx(best.values, abs=1e-5)
    assert (after >= before - 1e-12).all() and (after > before + 1e-3).any()


def test_a_stochastic_policy_over_options_is_evaluated():
    models = srl.option_models(Corridor(), [srl.Option.primitive("on", "step")])
    values = models.evaluate(lambda state: {"step": 0.5, "stay": 0.5})
    assert values[3] == pytest.approx(4 / 0.75)


def test_a_far_subgoal_is_reached_by_a_shortest_path():
    grid = srl.GridWorld(np.ones((2, 400), bool), goal=())
    option = srl.subgoal_option(grid, (0, 399))
    arrivals = srl.option_models(grid, [option], gamma=1.0)
    assert arrivals.reward((1, 0), option) == pytest.approx(-400)


def looping():
    first = srl.Option("first", lambda state: second, 0.0)
    second = srl.Option("second", lambda state: first, 0.0)
    return first


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (looping, "first → second → first"),
        (lambda: srl.Option("o", lambda state: "fly", 1), "'o': Unknown action 'fly'"),
        (lambda: srl.Option("o", lambda state: {"on": 0.5}, 1), "sum to 0.5"),
        (lambda: srl.Option("o", lambda state: ["on"], 1), "Give one choice"),
        (lambda: srl.Option("o", lambda state: "on", lambda state: 2), "termination of option 'o'"),
        (lambda: srl.Option("o", lambda state: "on", {9}), "Unknown state 9"),
        (lambda: srl.Option("on", lambda state: "on", 1), "the name 'on'"),
        (lambda: srl.Option("idle", lambda state: "stay", 0), "'idle' never does from 0"),
        (lambda: srl.Option.from_arrays(Corridor(), "o", policy=[7] * 5, termination=1), "policy"),
        (lambda: srl.subgoal_option(srl.Taxi(), lambda state: state.x == 0), "other states"),
        (lambda: srl.subgoal_option(Corridor(), 0), "cannot reach"),
        (lambda: "walk", "list of Option"),
    ],
)
def test_a_faulty_option_is_named(make, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.option_models(Corridor(), [make()], gamma=1.0)
