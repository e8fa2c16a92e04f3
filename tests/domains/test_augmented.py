import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv

import structrl as srl
from structrl.core.tabulate import tabulate

MAZE = "S..\n.#.\n..G"


class LiveLake(FrozenLakeEnv):
    """A subclass is stepped live, since its table may be untrue."""


class Unlisted(srl.Domain):
    actions, enumerable = ("on", "back"), False

    def starts(self):
        return [0]

    def available(self, state):
        return self.actions if state else ["on"]

    def outcomes(self, state, action):
        reached = state + 1 if action == "on" else state - 1
        return [srl.Outcome(1, reached, -1, reached == 3)]


@pytest.mark.parametrize("spec", ["four-rooms", "cliff-walking", "two-queues"])
@pytest.mark.parametrize(("options", "termination"), [(1, 0.3), (3, 0), (2, 1), (4, 0.5)])
def test_optimal_values_are_the_flat_ones(spec, options, termination):
    values = srl.solve(srl.augmented(spec, options, termination)).values.reshape(-1, options + 1)
    assert np.abs(values - srl.solve(spec).values[:, None]).max() <= 2e-6


def test_a_running_option_is_the_only_one_and_stops_by_a_coin():
    domain = srl.augmented(srl.GridWorld(MAZE), 3, 0.25)
    assert len(list(domain.available(((0, 0), 0)))) == 12
    assert {action.option for action in domain.available(((0, 0), 2))} == {2}
    outcomes = {
        each.next_state: each.probability for each in domain.outcomes(((0, 0), 0), ("east", 2))
    }
    assert outcomes == {((0, 1), 0): 0.25, ((0, 1), 2): 0.75}


def test_the_table_built_from_arrays_is_that_of_the_plain_definition():
    domain = srl.augmented(srl.GridWorld(MAZE, slip=0.2), 2, 0.3)
    fast, plain = domain.model, tabulate(domain)
    probe = np.random.default_rng(0).random(fast.n_states)
    worth = [m.expected(m.rewards + probe[m.next_states] * ~m.terminated) for m in (fast, plain)]
    assert np.array_equal(fast.available, plain.available)
    assert worth[0] == pytest.approx(worth[1])


def test_a_flat_learner_solves_it():
    domain = srl.make_domain("augmented(of='cliff-walking', options=2)")
    agent = srl.QLearning(domain)
    srl.train(agent, domain, 200_000)
    assert srl.evaluate(domain, agent, 1.0).start_value == pytest.approx(-13)


def test_a_live_environment_is_augmented_and_resumes_exactly():
    domain = srl.augmented(LiveLake(), 2)
    agent, fresh = srl.QLearning(domain), srl.QLearning(domain)
    srl.train(agent, domain, 503)
    fresh.restore(agent.snapshot())
    runs = [srl.train(each, domain, 500).lengths.tolist() for each in (agent, fresh)]
    assert runs[0] == runs[1]
    assert agent.step_size.visits.reshape(16, 3, 4, 2)[:, 1, :, 1].sum() == 0


def test_a_domain_without_a_list_of_states_is_augmented():
    class Random(srl.Agent):
        def act(self, state, available=None):
            seen.add(state)
            allowed = list(domain.available(state))
            return allowed[rng.integers(len(allowed))]

        def observe(self, *step, **timing):
            pass

    domain, seen, rng = srl.augmented(Unlisted(), 2), set(), np.random.default_rng(0)
    assert srl.train(Random(domain), domain, 500).lengths.min() == 3
    assert seen == {(state, option) for state in range(3) for option in range(3)}


@pytest.mark.parametrize("settings", [{"options": 0}, {"termination": 1.5}])
def test_bad_settings_are_named(settings):
    with pytest.raises(srl.StructRLError, match=next(iter(settings))):
        srl.augmented("taxi", **settings)
