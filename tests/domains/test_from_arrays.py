import pickle
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

import structrl as srl

MOVES = np.random.default_rng(0).dirichlet(np.ones(3), (3, 2))
REWARDS = np.arange(6.0).reshape(3, 2)
BY_ACTION = MOVES.transpose(1, 0, 2)


@pytest.mark.parametrize(
    ("transitions", "layout"),
    [
        (MOVES.tolist(), "sas"),
        (sparse.coo_matrix(MOVES.reshape(6, 3)), "sas"),
        (BY_ACTION, "ass"),
        ([sparse.csr_array(each) for each in BY_ACTION], "ass"),
        (sparse.csr_array(BY_ACTION.reshape(6, 3)), "ass"),
    ],
)
def test_every_layout_gives_the_same_table(transitions, layout):
    model = srl.from_arrays(transitions, REWARDS, layout).model
    assert model.probabilities.tolist() == MOVES.ravel().tolist()
    assert model.rewards.tolist() == REWARDS.repeat(3).tolist()


def test_the_table_is_its_own_and_survives_copying():
    matrix, rewards = sparse.csr_array(MOVES.reshape(6, 3)), REWARDS.copy()
    model = srl.from_arrays(matrix, rewards).model
    matrix.data[:], rewards[:] = 0, 0
    expected = srl.from_arrays(MOVES, REWARDS).model.fingerprint
    assert pickle.loads(pickle.dumps(model)).fingerprint == replace(model).fingerprint == expected
    assert replace(model, rewards=2 * model.rewards).pair_rewards(0.9)[2, 1] == 10


def test_a_missing_action_may_have_any_reward():
    rewards = np.where(REWARDS == 5, -np.inf, REWARDS)
    domain = srl.from_arrays(MOVES, rewards, available=np.isfinite(rewards), terminal=[0])
    assert srl.solve(domain, 0.0).values.tolist() == [0, 3, 4]


@pytest.mark.parametrize(
    ("transitions", "rewards", "cause"),
    [
        (MOVES, np.where(REWARDS == 3, np.nan, REWARDS), "action 1 in state 1 is nan"),
        (MOVES * [[[1], [0.5]]], REWARDS, "action 1 in state 0 sum to 0.5"),
        (MOVES * [[[1], [0]]], REWARDS, "action 1 in state 0 sum to 0,"),
        (-MOVES, REWARDS, "action 0 in state 0 has the probability -"),
        (BY_ACTION, REWARDS, r"\(3, 2, 3\) or \(6, 3\), not \(2, 3, 3\)"),
        (MOVES, REWARDS.ravel(), r"shape \(S, A\)"),
    ],
)
def test_bad_arrays_are_refused_by_state_and_action(transitions, rewards, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.from_arrays(transitions, rewards)
