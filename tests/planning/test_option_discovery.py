import networkx as nx
import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import structrl as srl
from structrl.planning.discovery import eigenoptions
from structrl.planning.discovery.graph import MoveGraph
from structrl.reports.figures import render

ROOMS = srl.FourRooms(goal=(), start=())
METHODS = ("bottlenecks", "betweenness", "eigenoptions")
each_method = pytest.mark.parametrize("method", METHODS)


class Network(srl.Domain):
    """Moves along the edges of a directed graph, whose nodes have names and no geometry."""

    def __init__(self, graph):
        self.graph, self.actions = graph, list(range(max(1, *dict(graph.out_degree).values())))

    def starts(self):
        return [f"n{node}" for node in self.graph]

    def outcomes(self, state, action):
        heads = list(self.graph[int(state[1:])])
        return [srl.Outcome(1, f"n{heads[action]}" if action < len(heads) else state)]


class LiveLake(FrozenLakeEnv):
    """A subclass is stepped live, since its table may be untrue."""


@pytest.mark.parametrize("steps", [None, 4000])
@pytest.mark.parametrize("seed", range(3))
def test_bottlenecks_are_the_doorways(steps, seed):
    found = srl.discover_options(ROOMS, steps=steps, seed=seed)
    assert set(found.subgoals) == set(ROOMS.hallways)
    assert found.steps == steps


def test_betweenness_peaks_beside_the_doorways():
    found = srl.discover_options(ROOMS, "betweenness", 20, spacing=0)
    beside = {(3, 5), (3, 7), (5, 2), (7, 2), (6, 9), (8, 9), (10, 5), (10, 7)}
    assert set(found.subgoals[:8]) == beside
    unordered = [found.scores[ROOMS.cells.index(cell)] / 2 for cell in ((3, 7), (3, 6))]
    assert unordered == pytest.approx([1524, 1461], abs=0.5)


def test_betweenness_agrees_with_networkx_on_a_directed_graph():
    graph = nx.gnp_random_graph(40, 0.06, seed=1, directed=True)
    domain, expected = Network(graph), nx.betweenness_centrality(graph, normalized=False)
    scores = srl.discover_options(domain, "betweenness").scores
    assert scores == pytest.approx([expected[int(name[1:])] for name in domain.state_space])


def test_sampled_betweenness_estimates_the_exact_scores():
    exact, sampled = (srl.discover_options(ROOMS, "betweenness", sources=n) for n in (104, 50))
    assert sampled.scores.sum() == pytest.approx(exact.scores.sum(), rel=0.05)
    assert np.corrcoef(exact.scores, sampled.scores)[0, 1] > 0.97


def test_more_shortest_paths_than_a_float_holds_do_no_harm():
    diamonds = [
        (3 * i + a, 3 * i + b) for i in range(1100) for a, b in ((0, 1), (0, 2), (1, 3), (2, 3))
    ]
    found = srl.discover_options(Network(nx.DiGraph(diamonds)), "betweenness", 1, sources=4000)
    assert found.subgoals == ["n1650"]
    assert found.scores.max() == pytest.approx(1650**2)


@pytest.mark.parametrize(("dense", "widest"), [(300, 2000), (0, 2000), (0, 0)])
def test_every_eigensolver_gives_the_known_eigenvalues(dense, widest, monkeypatch):
    monkeypatch.setattr(eigenoptions, "DENSE_STATES", dense)
    monkeypatch.setattr(eigenoptions, "WIDEST_FACTORED", widest)
    found = srl.discover_options(ROOMS, "eigenoptions", 8)
    known = np.repeat([0.007007, 0.008495, 0.017414, 0.093982], 2)
    assert found.eigenvalues == pytest.approx(known, abs=2e-6)


def test_eigenoptions_run_to_the_ends_of_each_separate_corridor():
    corridors = srl.GridWorld(".....#...")
    found = srl.discover_options(corridors, "eigenoptions", 2)
    ends = [np.flatnonzero(option.termination).tolist() for option in found]
    assert sorted(ends[0] + ends[1]) == [0, 4, 5, 7]
    assert [len(each) for each in ends] == [2, 2]


@pytest.mark.parametrize("method", METHODS[:2])
def test_the_bridge_between_two_cliques_is_found(method):
    found = srl.discover_options(Network(nx.barbell_graph(6, 1).to_directed()), method, 1)
    assert found.subgoals == ["n6"]


@pytest.mark.parametrize("method", METHODS[:2])
def test_each_option_reaches_its_subgoal_from_every_start(method):
    taxi = srl.Taxi()
    found = srl.discover_options(taxi, method)
    assert len(found) == 4
    for option, subgoal in zip(found, found.subgoals, strict=True):
        for state in filter(option.can_start, taxi.state_space):
            for _ in range(40):
                if option.stop_chance(state) == 0:
                    state = next(taxi.outcomes(state, *option.choices(state))).next_state
            assert state == subgoal


def test_gaps_are_filled_by_the_bounding_box_on_a_grid():
    grid = srl.GridWorld(np.ones((5, 5), bool))
    member = np.arange(25) == grid.cells.index((1, 1))
    filled = MoveGraph(grid.model).between(member, grid.cells.index((2, 3))).reshape(5, 5)
    assert filled[1:3, 1:4].all()
    assert filled.sum() == 6


@each_method
def test_a_domain_without_moves_has_no_options(method):
    found = srl.discover_options(srl.GridWorld(".#."), method)
    assert list(found) == []
    assert "No options" in repr(found)


@each_method
@pytest.mark.parametrize("steps", [None, 1, 60])
def test_any_small_domain_gives_options_whose_actions_exist(method, steps):
    class Tangle(srl.Domain):
        actions, max_steps = range(3), 20

        def __init__(self, size):
            self.heads = rng.integers(size, size=(size, 3, 2)).tolist()
            self.ends, self.chance = rng.random((size, 3)) < 0.2, rng.choice([1e-9, 0.3, 1])

        def starts(self):
            return [0]

        def available(self, state):
            return range(1 + state % 3)

        def outcomes(self, state, action):
            one, other = self.heads[state][action]
            ends = bool(self.ends[state, action])
            return [srl.Outcome(self.chance, one, -1), srl.Outcome(1 - self.chance, other, 0, ends)]

    rng = np.random.default_rng(0)
    for domain in map(Tangle, range(1, 21)):
        for option in srl.discover_options(domain, method, 6, steps=steps):
            starts = np.flatnonzero(option.initiation)
            assert len(starts)
            assert domain.model.available[starts, option.policy[starts]].all()


@each_method
def test_a_live_environment_is_explored_and_the_steps_are_reported(method):
    lake = srl.make_domain(LiveLake())
    found = srl.discover_options(lake, method, 1)
    assert (len(found), found.steps) == (1, 10 * 16 * 4)
    assert "1 option found in 640 steps of experience" in srl.SMDPQ(lake, options=found).told


def test_experience_may_be_a_list_or_a_log():
    pairs = [(state, action) for state in ROOMS.cells for action in ROOMS.actions]
    sure = srl.FourRooms(goal=(), slip=0)
    steps = [(s, a, 0, sure.outcomes(s, a)[0].next_state, False) for s, a in pairs]
    log = pd.DataFrame(steps, columns=["s", "a", "r", "sp", "terminated"])
    for experience in (iter(steps), log):
        found = srl.discover_options(ROOMS, experience=experience)
        assert (set(found.subgoals), found.steps) == (set(ROOMS.hallways), len(steps))


@each_method
def test_options_stay_where_the_experience_was(method):
    found = srl.discover_options(srl.FourRooms(goal=(), max_steps=3), method, steps=500)
    assert len(found)
    for option in found:
        assert all(sum(cell) <= 5 for cell in ROOMS.cells if option.can_start(cell))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"method": "bottleneck"}, "Did you mean 'bottlenecks'"),
        ({"n_options": 0}, "n_options must be at least 1"),
        ({"steps": 0}, "steps must be at least 1"),
        ({"task": 3}, "Did you mean 'tasks'"),
        ({"count": 3}, "Unknown setting 'count'"),
        ({"steps": 5, "experience": []}, "not both"),
        ({"experience": [(1, 2)]}, "Step 1 of the experience"),
        ({"method": "eigenoptions", "gamma": 1}, "gamma must be in"),
    ],
)
def test_bad_input_is_named(settings, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.discover_options(ROOMS, **settings)


def test_figures_show_counts_subgoals_and_initiation_sets():
    found = srl.discover_options(ROOMS)
    counts, first, *_ = found.maps(found.layout)
    row, column = found.subgoals[0]
    assert (counts.symbols[row][column], first.symbols[row][column]) == ("1", "★")
    assert np.nansum(np.array(first.values, float)) == found[0].initiation.sum()
    assert render(srl.plot_options(found), "png").startswith(b"\x89PNG")
    with pytest.raises(srl.UnsuitableError, match="on a grid"):
        srl.plot_options(srl.discover_options("taxi"))
