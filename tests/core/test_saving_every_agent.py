import numpy as np
import pandas as pd
import pytest

import structrl as srl
from structrl.core.encoding import Encoder
from structrl.registry.families import AGENTS

# Deep agents are slow to compile, so they are left to their own tests.
TABULAR = [name for name, entry in AGENTS.items() if entry.extra is None]


@pytest.fixture(scope="module")
def domains():
    return [srl.make_domain(spec) for spec in ("taxi", "four-rooms", "terrain", "four-rooms-goals")]


def suited(name, domains):
    for domain in domains[:-1]:
        try:
            return srl.make_agent(name, domain, seed=1)
        except srl.UnsuitableError:
            continue
    return srl.make_agent(name, domains[-1], seed=1)


def comparable(agent):
    encoder = Encoder()
    return encoder.encode(agent.snapshot()), [array.tobytes() for array in encoder.arrays]


@pytest.mark.parametrize("name", TABULAR)
def test_a_loaded_agent_goes_on_exactly_from_mid_episode(name, domains, tmp_path):
    agent = suited(name, domains)
    srl.train(agent, agent.origin, 1537)
    agent.save(tmp_path / "a")
    loaded = srl.load_agent(tmp_path / "a")
    assert str(srl.load_explanation(tmp_path / "a")) == str(agent.explain())
    runs = [srl.train(each, each.origin, 1000) for each in (agent, loaded)]
    assert np.array_equal(runs[0].curve.rewards, runs[1].curve.rewards)
    assert comparable(loaded) == comparable(agent)


@pytest.mark.parametrize("name", TABULAR)
def test_an_agent_learns_from_a_log_or_says_that_it_cannot(name, domains):
    agent, rng = suited(name, domains), np.random.default_rng(0)
    domain, rows = agent.origin, []
    state = domain.sample_start(rng)
    for action in map(domain.actions.__getitem__, rng.integers(len(domain.actions), size=50)):
        outcome = domain.sample(state, action, rng)
        rows.append((state, action, outcome.reward, outcome.next_state, outcome.terminated))
        state = domain.sample_start(rng) if outcome.terminated else outcome.next_state
    log, before = pd.DataFrame(rows, columns=["s", "a", "r", "sp", "terminated"]), comparable(agent)
    if getattr(agent, "on_policy", False):
        with pytest.raises(srl.UnsuitableError, match="cannot learn from a log"):
            srl.learn_from_log(agent, log)
    else:
        assert srl.learn_from_log(agent, log) == 50
        assert comparable(agent) != before
