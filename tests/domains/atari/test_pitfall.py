import copy
import sys

import cloudpickle
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import structrl as srl
from structrl.domains.atari.console import Console

OCCAM = "occam-r-max(deterministic=True, known_after=1)"
TO_THE_HOLE = ["jump_right"] * 2 + ["right"] * 4
CLEAN = ["left"] + ["jump_right"] * 7
X, Y, ROOM, LOG, WALL = 97, 105, 1, 98, 99


def played(actions, spec="pitfall"):
    console = Console(srl.make_domain(spec))
    console.begin()
    return console, [console.play(action) for action in actions]


def test_the_boxes_agree_with_ram_wherever_harry_goes():
    console, _ = played([])
    rng, heights = np.random.default_rng(0), set()
    for episode in range(12):
        console.begin()
        lead = TO_THE_HOLE + [["jump_right"] * 2, ["down", "up"], ["right"]][episode % 3]
        for action in lead + rng.choice(console.game.actions, 15).tolist():
            turn, ram = console.play(action), console.ale.getRAM().tolist()
            if turn.terminated:
                assert ram[ROOM] != 196
                break
            (harry,), holes, ladders, (log,), (wall,) = turn.state
            assert harry == (ram[X] // 4 * 4, (ram[Y] + 72) // 8 * 8, 8, 21)
            assert (log, wall[:3]) == ((ram[LOG] + 1, 118, 6, 14), (ram[WALL], 148, 7))
            assert (holes, ladders) == (((76, 122, 8, 6),), ((78, 136, 4, 42),))
            assert ram[ROOM] == 196 and turn.frames % 8 == 0
            heights.add(ram[Y])
    assert heights == {32, 46, 86}  # the ground, the ladder's top and the tunnel: never in mid-air


def test_rolling_logs_agree_with_ram_and_leave_the_holes_whole():
    console, _ = played(CLEAN, "pitfall(onward=True)")
    holes = console.begin()[1]
    assert [hole.x for hole in holes] == [48, 76, 100]
    for _ in range(18):
        state = console.play("up").state
        assert state[1] == holes
        assert abs(state[3][0].x - 1 - int(console.ale.getRAM()[LOG])) <= 1


def test_a_jump_a_fall_and_a_climb_are_each_one_step():
    _, turns = played([*TO_THE_HOLE, "right", "up", "right"])
    places = [turn.state[0][0][:2] for turn in turns]
    assert places[:3] == [(36, 104), (56, 104), (60, 104)]
    assert places[-3:] == [(72, 152), (76, 112), (96, 104)]
    assert [turn.frames for turn in turns[:3]] == [40, 40, 8]
    assert [(turn.points, turn.reward) for turn in turns[-3:-1]] == [(-100, -101), (0, -1)]


def test_only_the_right_edge_pays():
    _, turns = played(CLEAN)
    assert [turn.reward for turn in turns] == [-1] * 7 + [99]
    assert [turn.terminated for turn in turns] == [False] * 7 + [True]
    _, (left,) = played(["jump_left"])
    assert (left.reward, left.terminated, left.state[0][0].x) == (-1, True, -4)


def test_every_new_game_is_the_same():
    console, first = played([*TO_THE_HOLE, "down", "jump_right", "up"])
    console.begin()
    assert [console.play(action) for action in [*TO_THE_HOLE, "down", "jump_right", "up"]] == first


def test_onward_begins_on_the_next_screen_and_is_replayed():
    console, _ = played(CLEAN, "pitfall(onward=True)")
    assert len(console.begin()[3]) == 2
    console.play("right")
    other = Console(console.game)
    other.replay(console.taken)
    assert other.play("jump_right") == console.play("jump_right")
    assert len(console.begin()[3]) == 1
    assert len(played(CLEAN)[0].begin()[3]) == 1


def test_a_saved_or_copied_agent_goes_on_exactly_from_mid_episode(tmp_path):
    agent = srl.make_agent(OCCAM, srl.make_domain("pitfall"), seed=1)
    srl.train(agent, agent.origin, 37)
    assert agent.progress.simulator.episode_length > 0
    assert any("RAM" in each for each in agent.told)
    agent.save(tmp_path / "agent")
    others = [srl.load_agent(tmp_path / "agent"), copy.deepcopy(agent)]
    others.append(cloudpickle.loads(cloudpickle.dumps(agent)))
    expected = srl.train(agent, agent.origin, 50).curve.rewards
    for other in others:
        assert np.array_equal(srl.train(other, other.origin, 50).curve.rewards, expected)
        assert list(other.states) == list(agent.states)


def test_what_does_not_suit_is_refused():
    pitfall = srl.make_domain("pitfall")
    with pytest.raises(srl.UnsuitableError, match="list of the states"):
        srl.make_agent("r-max", pitfall)
    with pytest.raises(srl.UnsuitableError, match="emulator"):
        srl.solve(pitfall)
    with pytest.raises(srl.StructRLError, match="Unknown terms"):
        srl.make_domain("pitfall", terms="all")


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "ale_py", None)
    with pytest.raises(srl.UnsuitableError, match=r'pip install ".\[atari\]"'):
        srl.make_domain("pitfall")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"rom": "pitfal"}, "Did you mean 'pitfall'"),
        ({"macros": {"go": [("FORWARD", 4)]}}, "Unknown button"),
        ({"macros": {"go": ("UP", 4)}}, r"list of \(button, frames\)"),
        ({"macros": {"go": [("UP", 0)]}}, "at least 1"),
    ],
)
def test_a_bad_game_is_named(changes, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.make_domain(type("Game", (srl.Pitfall,), changes))


def test_it_is_a_gymnasium_environment_of_pixels():
    env = gymnasium.make("structrl.envs:structrl/Pitfall-v0")
    check_env(env.unwrapped, skip_render_check=True)
    pixels, info = env.reset(seed=0)
    assert pixels.shape == (210, 160, 3) and info["state"][0][0].x == 16
    assert "@@" in env.unwrapped.game.picture(info["state"])
