"""Feudal Q-learning."""

import numpy as np
import pytest
from scipy import ndimage

import structrl as srl
from structrl.agents.hierarchical.pieces import SEARCH
from structrl.core.explanation import Map


def corridor(step_reward=-7.0):
    return srl.GridWorld("S..G", step_reward=step_reward, gamma=1.0)


def test_an_order_to_leave_hides_the_reward_and_a_search_does_not():
    agent = srl.FeudalQ(corridor(), alpha=1, penalty=4)
    for _ in range(2):
        for column in (0, 1):
            agent.act((0, column))
            agent.observe((0, column), "east", -7, (0, column + 1))
    pieces = agent.pieces
    leave, east = pieces.commands[pieces.following[pieces.piece(0, 1)]], 2
    worker = agent.worker
    assert worker.values[worker.row(1, leave), east] == -1
    assert worker.values[worker.row(1, SEARCH), east] == -7 - 4 * 7
    assert worker.values[worker.row(0, SEARCH), east] == -7


def test_an_order_that_times_out_is_charged_for_its_time():
    agent = srl.FeudalQ(corridor(), alpha=1, patience=1.5)
    for step in range(3):
        assert agent.managers.n_blocks == 1, step
        agent.act((0, 0))
        agent.observe((0, 0), "west", -7, (0, 0))
    search = agent.pieces.piece(0, 1)
    assert agent.managers.values[agent.managers.row(search, SEARCH), 0] == -21
    assert agent.depth == 1


def test_without_levels_it_is_q_learning():
    rooms, settings = srl.FourRooms(), {"alpha": 0.5, "epsilon": 0.1}
    feudal, flat = srl.FeudalQ(rooms, levels=[], **settings), srl.QLearning(rooms, **settings)
    runs = [srl.train(agent, rooms, 20_000) for agent in (feudal, flat)]
    assert runs[0].lengths.tolist() == runs[1].lengths.tolist()
    assert np.array([feudal.q_values(state) for state in rooms.states()]) == pytest.approx(flat.q)


def test_it_overtakes_flat_learning_in_the_maze():
    maze = srl.UMaze()
    assert srl.solve(maze).start_value == pytest.approx(-20.8, abs=0.05)
    feudal, flat = (
        np.mean(
            [
                srl.train(make(maze, seed=s, epsilon=0), maze, episodes=200).lengths[50:]
                for s in range(5)
            ]
        )
        for make in (srl.FeudalQ, srl.QLearning)
    )
    assert feudal < 50 < 100 < flat


def rubble(seed):
    generator = np.random.default_rng(seed)
    labels = ndimage.label(generator.random((21, 27)) > 0.36)[0]
    cells = labels == np.bincount(labels[labels > 0]).argmax()
    return srl.GridWorld(cells, goal=tuple(generator.choice(np.argwhere(cells))), gamma=1.0)


@pytest.mark.parametrize("settings", [{}, {"alpha": 1, "epsilon": 0}])
def test_walls_through_regions_stall_nothing(settings):
    for seed in range(10):
        for maze in (srl.UMaze(goal=(23, 8)), rubble(seed)):
            run = srl.train(srl.FeudalQ(maze, seed=seed, **settings), maze, 10**6, episodes=600)
            assert len(run.lengths) == 600
            assert run.lengths[-200:].mean() < -2.5 * srl.solve(maze).start_value


@pytest.mark.parametrize("rules", ["options", "option-critic"])
def test_the_defaults_learn_from_a_sparse_reward_with_noise(rules):
    rooms = srl.FourRooms(rules)
    runs = [srl.train(srl.FeudalQ(rooms, seed=seed), rooms, episodes=1000) for seed in range(5)]
    assert (
        np.mean([run.lengths[-200:] for run in runs]) < {"options": 40, "option-critic": 22}[rules]
    )


def test_levels_that_are_no_grid():
    taxi = srl.Taxi()
    levels = [("passenger", "destination"), lambda s: (s.passenger, s.destination, s.x // 3)]
    agent = srl.FeudalQ(taxi, levels=levels)
    assert srl.train(agent, taxi, 200_000).returns[-500:].mean() > -25
    assert agent.told == ["states", "levels of 20, 40 regions"]
    assert "go to TaxiState" in str(agent.explain())
    with pytest.raises(srl.StructRLError, match=r"nested.*level 2 puts TaxiState"):
        srl.FeudalQ(taxi, levels=["x", "y"])


def test_each_levels_orders_are_mapped():
    maze = srl.UMaze(8, goal=(1, 1))
    agent = srl.FeudalQ(maze)
    srl.train(agent, maze, episodes=500)
    top, below = [part for part in agent.explain().sections if isinstance(part, Map)][:2]
    assert (top.title, below.title) == ("Orders at level 1", "Orders at level 2")
    assert [top.symbols[0][0], top.symbols[0][7], top.symbols[7][0]] == ["*", "←", "↑"]
