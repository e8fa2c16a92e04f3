import contextlib
import os
import pty
import select
import signal
import subprocess
import sys
import termios

import pytest
from PIL import Image
from typer.testing import CliRunner

import structrl as srl
from structrl.cli import app
from structrl.core.loop import train
from structrl.files.write import Step
from structrl.play.keys import bind_keys
from structrl.play.pictures import picture_of
from structrl.play.wins import Goal, first_win

SENT = {"↑": b"\x1b[A", "↓": b"\x1bOB", "→": b"\x1b[C", "←": b"\x1b[D", "a": b"a", "b": b"B"}
OTHER_SCREEN, OWN_SCREEN, CURSOR = "\x1b[?1049h", "\x1b[?1049l", "\x1b[?25h"
# The child takes the terminal itself, since a `preexec_fn` can deadlock beside threads.
IN_THE_TERMINAL = """
import fcntl, runpy, termios
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
runpy.run_module("structrl", run_name="__main__")
"""
FRAGILE = """
import structrl as srl

class Fragile(srl.Taxi):
    def picture(self, state):
        self.drawn = getattr(self, "drawn", 0) + 1
        if self.drawn > 2:
            raise RuntimeError("the picture broke")
        return "\\x1b]0;title\\x07"
"""


class Terminal:
    """The command in a pseudo-terminal of its own."""

    def __init__(self, directory, *arguments):
        self.outer, self.inner = pty.openpty()
        self.mode, self.received = termios.tcgetattr(self.inner), b""
        self.process = subprocess.Popen(
            [sys.executable, "-c", IN_THE_TERMINAL, "play", *arguments],
            stdin=self.inner,
            stdout=self.inner,
            stderr=self.inner,
            cwd=directory,
            env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "40"},
            start_new_session=True,
        )

    @property
    def text(self):
        return self.received.decode(errors="replace")

    def read_until(self, done):
        for _ in range(6000):
            over = self.process.poll() is not None
            while select.select([self.outer], [], [], 0.02)[0]:
                self.received += os.read(self.outer, 65536)
            if done(over):
                return
            assert not over, self.text
        raise TimeoutError(self.text)

    def press(self, keys, then=""):
        os.write(self.outer, keys)
        self.read_until(lambda _: then in self.text)

    def finish(self):
        """The exit status, once the terminal is seen to be as it was."""
        self.read_until(lambda over: over)
        assert termios.tcgetattr(self.inner) == self.mode
        after = self.text.rpartition(OTHER_SCREEN)[2]
        assert OWN_SCREEN in after and CURSOR in after
        return self.process.returncode


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(*arguments):
            terminal = Terminal(tmp_path, *arguments)
            stack.callback(os.close, terminal.outer)
            stack.callback(os.close, terminal.inner)
            stack.enter_context(terminal.process)
            stack.callback(terminal.process.kill)
            terminal.press(b"", "Step 0")
            return terminal

        yield start


def best_actions(domain, seed):
    class Expert:
        best, taken = srl.solve(domain), []

        def act(self, state):
            self.taken.append(self.best.action(state))
            return self.taken[-1]

        def observe(self, *step):
            pass

    train(Expert(), domain, seed=seed, episodes=1)
    return Expert.taken


def test_the_disguised_game_is_won_compared_and_recorded(start, tmp_path):
    taxi = srl.make_domain("taxi")
    key_of = {action: key for key, action in bind_keys(taxi, shuffle=True, seed=3).items()}
    actions = ["dropoff", *best_actions(taxi, 3)]
    terminal = start(
        *("taxi", "--disguised", "--shuffle-arrows", "--seed=3", "--against=r-max", "--seeds=3"),
        *("--record=game.gif", "--record=game.csv"),
    )
    # Unbound keys, Delete and F1 count for nothing, and an arrow may arrive in two pieces.
    typed = b"x\x1b[3~\x1bOP" + b"".join(SENT[key_of[action]] for action in actions)
    cut = typed.index(b"\x1b", 8) + 1
    terminal.press(typed[:cut], "Step 1")
    terminal.press(typed[cut:])
    assert terminal.finish() == 0
    game, _, ending = terminal.text.partition(OWN_SCREEN)
    for word in ("taxi", "passenger", "pickup", "north", "reward", "goal"):
        assert word not in game.lower()
    assert f"You won in {len(actions)} steps" in ending
    middle = sorted(first_win("r-max", Goal(taxi), 3, seed) for seed in range(3))[1]
    assert f"{middle:,}" in ending.partition("r-max")[2]
    log = srl.make_domain(tmp_path / "game.csv")
    assert [log.actions[action] for action in log.steps.action] == actions
    assert srl.learn_from_log(srl.make_agent("q-learning", taxi), log) == len(actions)
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(actions) + 1


@pytest.mark.parametrize(("ending", "status"), [(b"q", 0), (b"\x03", 130), (signal.SIGTERM, 143)])
def test_the_terminal_and_the_log_survive_any_ending(ending, status, start, tmp_path):
    terminal = start("taxi", "--against=q-learning", "--record=game.csv")
    assert "A pickup" in terminal.text
    assert not termios.tcgetattr(terminal.inner)[3] & termios.ECHO
    terminal.press(b"\x1a" + SENT["↑"], "Step 1: north")
    terminal.press(ending) if isinstance(ending, bytes) else terminal.process.send_signal(ending)
    assert terminal.finish() == status
    assert "Traceback" not in terminal.text
    assert len(srl.make_domain(tmp_path / "game.csv").steps) == 1


def test_an_error_restores_the_terminal_and_a_picture_stays_text(start, tmp_path):
    (tmp_path / "fragile.py").write_text(FRAGILE)
    terminal = start("fragile.py:Fragile", "--against=q-learning")
    terminal.press(b"aa")
    assert terminal.finish() == 2
    assert "the picture broke" in terminal.text.partition(OWN_SCREEN)[2]
    assert "\x1b]0;" not in terminal.text


def test_a_saved_agent_is_watched(start, tmp_path):
    agent = srl.make_agent("r-max", "taxi", known_after=1)
    srl.train(agent, agent.origin, 20_000)
    agent.save(tmp_path / "a")
    (tmp_path / "game.csv").write_text("earlier")
    terminal = start("--watch=a", "--pause=0.01", "--seed=5", "--record=game.csv")
    assert terminal.finish() == 0
    assert (tmp_path / "game.csv").read_text() == "earlier"
    assert srl.make_domain(tmp_path / "game-2.csv").episodes == 1
    assert f"An episode of {len(best_actions(agent.origin, 5))} steps" in terminal.text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["taxi", "--against=q-learning"], "needs a terminal"),
        (["FrozenLake-v1"], "has no picture"),
        (["lock", "--shuffle-arrows"], "no arrows"),
        (["taxi", "--against=r-maks"], "Did you mean"),
    ],
)
def test_a_game_that_cannot_be_played_says_why(arguments, message):
    error = CliRunner().invoke(app, ["play", *arguments]).exception
    assert isinstance(error, srl.StructRLError) and message in str(error)


def test_a_shuffle_moves_every_arrow_and_nothing_else():
    taxi = srl.make_domain("taxi")
    usual = bind_keys(taxi)
    assert list(usual) == list("↑↓→←ab")
    for seed in range(10):
        keys = bind_keys(taxi, shuffle=True, seed=seed)
        assert [key for key in usual if keys[key] == usual[key]] == ["a", "b"]
        assert set(keys.values()) == set(taxi.actions)


@pytest.mark.parametrize("spec", ["taxi", "cliff-walking"])
def test_a_disguise_hides_the_names_and_no_state(spec):
    domain = srl.make_domain(spec)
    pictures = set(map(picture_of(domain, disguised=True), domain.state_space))
    assert len(pictures) == len(domain.state_space)
    assert not any(symbol.isalpha() for picture in pictures for symbol in picture)


def test_a_hole_is_no_win_and_a_diagonal_into_the_goal_is():
    lake = Goal(srl.make_domain("FrozenLake-v1"))
    assert lake.is_reached(Step(14, 2, 1.0, 15, True))
    assert not lake.is_reached(Step(4, 2, 0.0, 5, True))
    grid = Goal(srl.GridWorld("S.\n.G", moves=8))
    assert grid.is_reached(Step((0, 0), "southeast", -(2**0.5), (1, 1), True))
