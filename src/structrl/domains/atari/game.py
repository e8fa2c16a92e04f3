"""An Atari game as a domain of objects."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from structrl.core.choices import Choices
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, one_of, whole
from structrl.core.gym_results import TIMED
from structrl.core.objects import Objects, Relation
from structrl.core.simulators import Simulator
from structrl.core.spaces import RangeSpace, Space
from structrl.domains.atari.boxes import Box
from structrl.domains.atari.console import Console, ConsoleSimulator, Turn, emulator
from structrl.domains.atari.sprites import Colour, Eye, Pixels, Sight, Sprite

Macro = Sequence[tuple[str, int]]  # buttons, each with the frames for which it is held
CELL = 4, 8  # the pixels of one character in the picture
SCREEN = 160, 210


class AtariGame(Domain):
    """Subclass it with `rom`, `sprites`, `macros` and `relations`; the rest is optional.

    A state holds, for each sprite, the boxes found on the screen. A step lasts as many units of
    time as it has frames, so γ is per frame. Losing a life ends the episode.
    """

    rom: str = ""  # as ale-py names it
    sprites: Sequence[Sprite] = ()  # the player's first
    macros: Mapping[str, Macro] = {}
    beat = 1  # a macro's last button stays down until its frames are a multiple of this
    relations: Sequence[Relation | Sequence[Relation]] = ()
    fixed: Sequence[Box] = ()  # objects that the screen does not show, such as a goal
    in_front: Sequence[Colour] = ()  # the colours of what moves, and hides other objects
    told: Sequence[str] = ()  # what `busy`, `judge` and `fixed` give away
    gamma = 0.999
    enumerable = False

    def __init__(self) -> None:
        ale_py = emulator()
        one_of("rom", self.rom, ale_py.roms.get_all_rom_ids())
        whole("beat", self.beat, 1, 10**5)
        Eye(self.sprites, self.in_front)
        for action, macro in self.macros.items():
            if np.shape(np.array(macro, object))[1:] != (2,):
                raise StructRLError(f"The macro {action} must be a list of (button, frames).")
            for button, frames in macro:
                one_of("button", button, ale_py.Action.__members__)
                whole(f"The frames of {action}", frames, 1, 10**5)
        self.actions = list(self.macros)

    def busy(self, action: str, ram: NDArray[np.uint8]) -> bool:
        """Whether the macro's last button stays down for another frame."""
        return False

    def judge(self, before: Sight, turn: Turn) -> Turn:
        """The step as the agent gets it. Change its reward or its ending here to set a goal."""
        return turn

    def objects(self) -> Objects:
        kinds = list(dict.fromkeys(sprite.kind for sprite in self.sprites))
        return Objects(kinds, chain.from_iterable, self.relations, self.fixed, told=self.told)

    def picture(self, state: Sight) -> str:
        """Each box filled with its class's initial, and the player's with @."""
        grid = np.full((SCREEN[1] // CELL[1], SCREEN[0] // CELL[0]), " ")
        for number, boxes in reversed(list(enumerate(state))):
            for box in boxes:
                rows, columns = (
                    _cells(box.y, box.height, CELL[1]),
                    _cells(box.x, box.width, CELL[0]),
                )
                grid[rows, columns] = type(box).__name__[0] if number else "@"
        return "\n".join(f"|{''.join(row)}|" for row in grid)

    def why_no_table(self) -> str:
        return f"{self.name} runs on an emulator"

    def simulator(self, states: Space, choices: Choices, seed: int, gamma: float) -> Simulator:
        return ConsoleSimulator(self, states)

    def to_env(self, render_mode: str | None = None) -> gymnasium.Env[Any, Any]:
        return ScreenEnv(self, render_mode)


def _cells(start: int, length: int, cell: int) -> slice:
    return slice(max(start // cell, 0), max((start + length - 1) // cell + 1, 0))


class ScreenEnv(gymnasium.Env[Any, Any]):
    """Observations are pixels. `info` holds the objects as `state`, and the step's `duration`."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": 8} | TIMED

    def __init__(self, game: AtariGame, render_mode: str | None = None) -> None:
        if render_mode not in (None, "rgb_array"):
            raise UnsuitableError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}.")
        self.game, self.console, self.render_mode = game, Console(game), render_mode
        self.observation_space = spaces.Box(0, 255, self._screen().shape, np.uint8)
        self.action_space = spaces.Discrete(len(game.action_space))
        self._numbers = RangeSpace(len(game.action_space), kind="action")
        self.elapsed = -1

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """A seed always begins a new game."""
        super().reset(seed=seed)
        self.console.carries_on &= seed is None
        state, self.elapsed = self.console.begin(), 0
        return self._screen(), {"state": state}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self.elapsed < 0:
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        turn = self.console.play(self.game.action_space[self._numbers.index(action)])
        self.elapsed += 1
        truncated = 0 < self.game.step_limit <= self.elapsed
        info = {"state": turn.state, "duration": turn.frames}
        return self._screen(), turn.reward, turn.terminated, truncated, info

    def render(self) -> Any:
        return self._screen() if self.render_mode else None

    def _screen(self) -> Pixels:
        pixels: Pixels = self.console.ale.getScreenRGB()
        return pixels
