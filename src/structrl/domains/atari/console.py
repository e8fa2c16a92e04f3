"""The emulator, moved by macro-actions and seen as objects."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from structrl.core.errors import missing_extra
from structrl.core.simulators import Simulator, Step
from structrl.core.spaces import Space
from structrl.domains.atari.sprites import Eye, Pixels, Sight

if TYPE_CHECKING:
    from structrl.domains.atari.game import AtariGame

LONGEST_WAIT = 600  # frames that a macro-action may be kept going
CARRY_ON = -1  # in a record of actions: an episode began where the last had ended


class Turn(NamedTuple):
    """What one macro-action did."""

    state: Sight
    reward: float  # by default, the points
    terminated: bool
    frames: int
    points: float  # the game's own
    carries_on: bool = False  # whether the next episode begins here, and not with a new game


def emulator() -> Any:
    try:
        import ale_py
    except ModuleNotFoundError as error:
        raise missing_extra("An Atari game", "atari", error) from error
    ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)
    return ale_py


class Console:
    """One running game, with sticky actions off. `watch`, if set, is given every frame."""

    def __init__(self, game: "AtariGame") -> None:
        ale_py = emulator()
        self.game, self.eye = game, Eye(game.sprites, game.in_front)
        self.watch: Callable[[Pixels], Any] | None = None
        self.ale = ale_py.ALEInterface()
        self.ale.setInt("random_seed", 0)
        self.ale.setFloat("repeat_action_probability", 0.0)
        self.ale.loadROM(ale_py.roms.get_rom_path(game.rom))
        self.buttons = ale_py.Action.__members__
        self.state: Sight = ()
        self.carries_on = False
        self.taken: list[int] = []  # since the game began

    def begin(self) -> Sight:
        """The first state of an episode."""
        if self.carries_on:
            self.taken.append(CARRY_ON)
        else:
            self.ale.reset_game()
            self.taken = []
        self.eye.forget()
        self.state, self.carries_on = self.eye.see(self.ale.getScreenRGB()), False
        return self.state

    def play(self, action: Any) -> Turn:
        self.taken.append(self.game.action_space.index(action))
        ale, lives = self.ale, self.ale.lives()
        presses = [button for button, frames in self.game.macros[action] for _ in range(frames)]
        points, frames = sum(map(self._press, presses)), len(presses)
        limit = frames + LONGEST_WAIT
        while frames % self.game.beat or (
            frames < limit and not ale.game_over() and self.game.busy(action, ale.getRAM())
        ):
            points, frames = points + self._press(presses[-1]), frames + 1
        ended = ale.game_over() or ale.lives() < lives
        turn = Turn(self.eye.see(ale.getScreenRGB()), points, ended, frames, points)
        turn = self.game.judge(self.state, turn)
        self.state, self.carries_on = turn.state, turn.carries_on
        return turn

    def _press(self, button: str) -> float:
        points = float(self.ale.act(self.buttons[button]))
        if self.watch:
            self.watch(self.ale.getScreenRGB())
        return points

    def replay(self, taken: list[int]) -> None:
        """Begin a new game, and bring it to where another console's `taken` had led."""
        self.carries_on = False
        self.begin()
        for action in taken:
            if action == CARRY_ON:
                self.begin()
            else:
                self.play(self.game.action_space[action])


class ConsoleSimulator(Simulator):
    """No state of the emulator is stored: a game is resumed by playing its actions again."""

    def __init__(self, game: "AtariGame", states: Space) -> None:
        super().__init__(game.step_limit)
        self.game, self.states = game, states
        self._console: Console | None = None
        self._taken: list[int] = []

    @property
    def console(self) -> Console:
        if self._console is None:
            self._console = Console(self.game)
            self._console.replay(self._taken)
        return self._console

    def start(self) -> int:
        return self.states.index(self.console.begin())

    def step(self, state: int, action: int) -> Step:
        turn = self.console.play(self.game.action_space[action])
        return self.states.index(turn.state), turn.reward, turn.terminated, False, turn.frames

    def snapshot(self) -> dict[str, Any]:
        taken = self._taken if self._console is None else self._console.taken
        return super().snapshot() | {"taken": np.array(taken, np.int32)}

    def restore(self, snapshot: dict[str, Any]) -> None:
        super().restore(snapshot)
        self._console, self._taken = None, snapshot["taken"].tolist()

    def __reduce__(self) -> Any:
        return type(self), (self.game, self.states), self.snapshot()

    __setstate__ = restore
