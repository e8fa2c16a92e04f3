import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pytest import approx

import structrl as srl
from structrl.domains.t_maze import EAST, NORTH, SOUTH, WEST

NAMES = ["point-maze", "t-maze", "movement-bandits", "ant-maze", "ant-push", "ant-fall"]


@pytest.mark.filterwarnings("ignore:.*WARN")
@pytest.mark.parametrize("name", NAMES)
def test_each_is_a_gymnasium_environment_that_tables_refuse(name):
    with pytest.raises(srl.UnsuitableError, match="deep agent"):
        srl.make_agent("q-learning", name)
    env = gymnasium.make(f"structrl/{name.title().replace('-', '')}-v0")
    check_env(env.unwrapped, skip_render_check=True)


def test_the_point_turns_drives_and_stops_at_a_wall():
    env = srl.make_env("point-maze(fixed_target=True)")
    env.reset(seed=0)
    env.state = np.array([0, 0, np.pi / 2 - 0.25, 0, 8])
    seen, reward, *_ = env.step([1.0, 9.0])
    assert seen == approx([0, 0.2, 0, 1, 0, 8], abs=1e-6) and reward == approx(-7.8)
    for step in range(2, 501):
        seen, _, terminated, truncated, info = env.step([0.7, 0.0])
        assert not terminated and truncated == (step == 500)
    assert 1.86 < seen[1] < 2 and not info["is_success"]
    env.state[1] = 6.5
    assert env.step([0.0, 0.0])[4]["is_success"]


def test_point_maze_reads_any_map(tmp_path):
    (tmp_path / "maze.txt").write_text("S..\n##.\nG..\n")
    maze = srl.make_domain("point-maze", map=tmp_path / "maze.txt")
    assert maze.world.targets.tolist() == [[-2, -10], [10, 2]]
    assert maze.for_evaluation().to_env().reset(seed=0)[0][4:].tolist() == [0, -8]
    assert maze.fingerprint != maze.for_evaluation().fingerprint
    with pytest.raises(srl.StructRLError, match="one S and one G"):
        srl.make_domain("point-maze", map="S..\n...")
    env = maze.to_env()
    env.reset()
    with pytest.raises(srl.StructRLError, match="nan"):
        env.step([np.nan, 0])


@pytest.mark.parametrize("misleading", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_the_cue_shows_once_and_names_the_arm(seed, misleading):
    env = srl.make_env("t-maze", length=2, misleading=misleading)
    turn = NORTH if env.reset(seed=seed)[0][0] == 1 else SOUTH
    steps = [env.step(action) for action in (turn, WEST, EAST, EAST, EAST, turn)]
    assert [step[1] for step in steps] == [-0.05, -0.05, 0, 0, -0.05, -1 if misleading else 1]
    assert [step[2] for step in steps] == [False] * 5 + [True]
    assert not any(step[0][0] for step in steps)


def test_walking_to_the_paying_target_earns_about_the_optimum():
    env, total = srl.make_env("movement-bandits(target=1)"), 0.0
    for seed in range(100):
        seen, _ = env.reset(seed=seed)
        for _ in range(50):
            gap = seen[4:] - seen[:2]
            axis = np.abs(gap).argmax()
            seen, reward, *_ = env.step(1 + 2 * axis + (gap[axis] < 0))
            total += reward
    assert total / 100 == approx(43.8, abs=0.8)
    rng, bandits = np.random.default_rng(0), srl.make_domain("movement-bandits")
    assert len({bandits.draw_task(rng).fingerprint for _ in range(20)}) == 2


@pytest.mark.parametrize(
    ("name", "target", "height"), [("ant-push", [0, 19], 0), ("ant-fall", [0, 27, 4.5], 4)]
)
def test_the_ant_stands_at_the_start_and_pays_its_distance(name, target, height):
    env = srl.make_env(name)
    env.reset(seed=0)
    for _ in range(20):
        seen, reward, *_ = env.step(np.zeros(8))
    assert seen[29:].tolist() == [0.02, *target] and 0.2 < seen[2] - height < 1
    assert reward == approx(-np.linalg.norm(seen[: len(target)] - target))


def test_the_block_falls_into_the_chasm_and_makes_a_bridge():
    env = srl.make_env("ant-fall").unwrapped
    env.reset(seed=0)
    assert env.data.body("block").xpos.tolist() == [8, 8, 6]
    env.data.qpos[15] = 8
    for _ in range(30):
        env.step(np.zeros(8))
    assert env.data.body("block").xpos == approx([8, 16, 2], abs=0.1)
