"""Learning the models of options."""

import numpy as np
import pytest

import structrl as srl


def test_one_update():
    grid = srl.GridWorld("S..G", gamma=0.5)
    east = srl.Option("run", lambda state: "east", 0.25)
    agent = srl.OptionModelLearner(grid, options=[east], alpha=1)
    agent.rewards[1, 4], agent.arrivals[1, 4, 2] = 8, 0.5
    agent.observe((0, 0), "east", -1, (0, 1))
    models = agent.models()
    assert models.reward((0, 0), east) == -1 + 0.5 * 0.75 * 8
    assert models.arrivals((0, 0), east) == {(0, 1): 0.5 * 0.25, (0, 2): 0.5 * 0.75 * 0.5}


@pytest.mark.parametrize("intra_option", [True, False])
def test_learned_models_approach_the_exact_ones_and_serve_planning(intra_option):
    rooms = srl.FourRooms(start=(), max_steps=40)
    drift = srl.Option("drift", lambda state: {"south": 0.7, "east": 0.3}, 0.5)
    options = [*rooms.options(), drift, srl.Option.sequence(["east", "east"])]
    agent = srl.OptionModelLearner(
        rooms, options=options, intra_option=intra_option, alpha=srl.linear(0.1, 0.001, 2_000_000)
    )
    srl.train(agent, rooms, 2_000_000, keep_episodes=False)
    exact, learned = srl.option_models(rooms, options), agent.models()
    best = exact.solve().values
    errors = (
        learned.option_values(best)[exact.available] - exact.option_values(best)[exact.available]
    )
    assert np.abs(errors).mean() < 0.015
    assert learned.solve().values == pytest.approx(best, abs=0.08)
