"""The loop and the planner serve agents that imagine states, keep a stack, or are plain Python."""

import random

import numpy as np
import pytest

import structrl as srl
from structrl.agents.optimistic import OptimisticAgent
from structrl.core.arrays import Ints
from structrl.core.spaces import OpenSpace
from structrl.planning.optimistic import SweepPlanner


class Line(srl.Domain):
    actions = (-1, 1)
    gamma, best_return, max_steps = 1.0, 0.0, 50

    def starts(self):
        return [0]

    def outcomes(self, state, action):
        yield srl.Outcome(1, max(0, state + action), -1, state + action == 5)


class EndlessLine(Line):
    enumerable = False


class Imaginer(srl.Compiled):
    """Generalises each action's shift to states that it has not visited, through Python."""

    def __init__(self, states):
        self.states, self.nodes = states, OpenSpace()

    def node_of(self, state: int) -> int:
        return self.nodes.index(self.states[state])

    def imagine(self, node: int, shift_from: int, shift_to: int) -> int:
        return self.nodes.index(self.nodes[node] + self.nodes[shift_to] - self.nodes[shift_from])

    @srl.compiled
    def locate(self, planner, state: int) -> int:
        node = self.node_of(state)
        planner.reserve(node + 1)
        return node

    @srl.compiled
    def learn(self, planner, node, action, reward, next_node, terminated, discount) -> None:
        planner.begin(node, action, reward)
        if not terminated:
            planner.add(next_node, discount)
            planner.reserve(self.imagine(next_node, node, next_node) + 1)


class ImaginingAgent(OptimisticAgent):
    needs = ()

    def __init__(self, domain):
        super().__init__(domain)
        self.learner = Imaginer(self.states)
        self.planner = SweepPlanner(0, self.n_actions, self.gamma, self.optimism.value, None)


@pytest.mark.parametrize("domain", [Line, EndlessLine])
def test_an_agent_can_imagine_states_through_python(domain):
    domain = domain()
    agent = ImaginingAgent(domain)
    run = srl.train(agent, domain, 200)
    assert run.returns[-1] == -5
    assert [agent.policy()(state) for state in range(5)] == [1] * 5


class StackAgent(srl.DiscreteAgent):
    stack: Ints
    depth: int

    def __init__(self, domain):
        super().__init__(domain)
        self.stack, self.depth = np.ones(3, np.int64), 0

    @srl.compiled
    def choose(self, state: int) -> int:
        self.depth = self.depth or len(self.stack)
        return self.stack[self.depth - 1]

    @srl.compiled
    def learn(self, state, action, reward, next_state, terminated, truncated, duration) -> None:
        self.depth = 0 if terminated or truncated else self.depth - 1

    def abandon_episode(self):
        self.depth = 0


def test_a_stack_lasts_across_calls_and_is_dropped_with_its_episode():
    domain = Line()
    agent = StackAgent(domain)
    srl.train(agent, domain, 1, seed=0)
    assert agent.depth == 2
    assert srl.train(agent, domain, 4, seed=0).lengths.tolist() == [5]
    srl.train(agent, domain, 1, seed=0)
    srl.train(agent, domain, 0, seed=1)
    assert agent.depth == 0


class PlainAgent:
    def __init__(self, domain, seed=0):
        self.random, self.seen = random.Random(seed), []

    def act(self, state):
        return 1 if self.random.random() < 0.9 else -1

    def observe(self, *step):
        self.seen.append(step)

    def policy(self):
        return lambda state: 1


def test_a_plain_agent_sees_the_users_own_states_and_actions():
    agent = PlainAgent(None)
    run = srl.train(agent, Line(), 100)
    assert agent.seen[0] == (0, 1, -1.0, 1, False, False)
    assert sum(step[4] for step in agent.seen) == len(run.returns) > 5


def test_a_plain_agent_enters_the_leaderboard():
    (row,) = srl.leaderboard(Line(), [PlainAgent], seeds=2, jobs=1).rows
    assert all(5 <= steps < 30 for steps in row.steps)
