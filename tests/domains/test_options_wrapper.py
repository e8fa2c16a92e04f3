"""Options as a Gymnasium environment's actions."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import structrl as srl


def test_a_step_runs_a_whole_option():
    grid = srl.GridWorld("S...G")
    run = srl.Option("run", lambda state: "east", termination={(0, 3)})
    env = srl.OptionsWrapper(srl.make_env(grid), [run], gamma=0.5)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1] * 5
    observation, reward, terminated, _, info = env.step(4)
    assert (observation, reward, terminated) == (3, -1.75, False)
    assert (info["duration"], info["discount"], info["rewards"]) == (3, 1 / 8, [-1] * 3)
    assert env.action_masks().tolist() == [True] * 4 + [False]


def test_its_steps_match_the_exact_model():
    rooms = srl.FourRooms()
    drift = srl.Option("drift", lambda state: {"south": 0.7, "east": 0.3}, 0.5)
    option = srl.Option.sequence(["east", drift, rooms.options()[0]])
    env = srl.OptionsWrapper(srl.make_env(rooms), [option], gamma=0.9)
    env.reset(seed=0)
    total = 0.0
    for _ in range(300):
        env.reset()
        info = env.step(4)[4]
        total += info["discount"] * (info["state"] == (3, 6))
    exact = srl.option_models(rooms, [option]).arrivals((1, 1), option)
    assert total / 300 == pytest.approx(exact[3, 6], abs=0.03)


def test_a_time_limit_cuts_a_macro_action_on_continuous_observations():
    inner = gymnasium.make("MountainCar-v0", max_episode_steps=12)
    env = srl.OptionsWrapper(inner, [srl.Option.sequence([2] * 10)], primitives=False)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [0, 0, 0, 1]
    steps = [env.step(3) for _ in range(2)]
    assert [(step[1], step[3]) for step in steps] == [(-10, False), (-2, True)]


def test_a_masked_choice_is_replaced_or_refused():
    lenient, strict = (
        srl.OptionsWrapper(srl.make_env("four-rooms"), strict=s) for s in (False, True)
    )
    mask = lenient.reset(seed=0)[1]["action_mask"]
    assert (len(mask), mask.sum()) == (12, 6)
    assert mask[lenient.step(int(np.argmin(mask)))[4]["choice"]]
    strict.reset(seed=0)
    with pytest.raises(srl.StructRLError, match="not available"):
        strict.step(int(np.argmin(mask)))


@pytest.mark.filterwarnings("ignore:.*(different from the unwrapped|spec)")
def test_gymnasiums_checker_accepts_it():
    check_env(srl.OptionsWrapper(srl.make_env("four-rooms")))
