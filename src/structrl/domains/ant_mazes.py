"""Gymnasium's ant in the three mazes of Nachum et al. (2018)."""

import math
from typing import Any, ClassVar, NamedTuple

import mujoco
import numpy as np
from gymnasium import spaces, wrappers
from gymnasium.envs.mujoco.mujoco_env import MujocoEnv
from gymnasium.utils import EzPickle

from structrl.core.errors import flag
from structrl.core.worlds import Array, Subgoals
from structrl.domains.gym.bridge import GymDomain

CELL, HEIGHT = 8.0, 4.0
TIMESTEP, FRAME_SKIP, TORQUE = 0.02, 5, 30.0
EPISODE_STEPS, SUCCESS_DISTANCE = 500, 5.0
POSITIONS, VELOCITIES = 15, 14  # the ant's own, which come before a block's
GOAL_LIMIT = 5.0
TRAINING_TARGETS = (-4.0, 20.0)


class _Layout(NamedTuple):
    rows: str  # from the largest y down: # wall, . open, S start, B block, _ chasm
    target: tuple[float, ...]
    block_axes: tuple[int, ...] = ()
    block_mass: float = 0.0

    @property
    def raised(self) -> bool:
        return "_" in self.rows

    def cells(self) -> list[tuple[str, float, float]]:
        marks = np.array([list(row) for row in self.rows.split()])
        start = np.argwhere(marks == "S")[0]
        return [
            (str(mark), CELL * (column - start[1]), CELL * (start[0] - row))
            for (row, column), mark in np.ndenumerate(marks)
        ]


LAYOUTS = {
    "maze": _Layout("##### #...# ###.# #S..# #####", (0.0, 16.0)),
    "push": _Layout("##### ##.## #.B.# #.S## #####", (0.0, 19.0), (0, 1), 0.0002),
    "fall": _Layout("#### #..# #__# #.B# #S.# ####", (0.0, 27.0, 4.5), (1, 2), 0.001),
}


def _build(ant_file: str, layout: _Layout) -> Any:
    spec = mujoco.MjSpec.from_file(ant_file)
    spec.option.timestep = TIMESTEP
    for actuator in spec.actuators:
        actuator.gear[0] = TORQUE
    ground = HEIGHT if layout.raised else 0.0
    spec.body("torso").pos[2] += ground
    box = {"type": mujoco.mjtGeom.mjGEOM_BOX, "contype": 1, "conaffinity": 1}
    size = np.array([CELL, CELL, HEIGHT]) / 2
    for mark, x, y in layout.cells():
        centre = [x, y, ground + HEIGHT / 2]
        if layout.raised and mark != "_":
            spec.worldbody.add_geom(pos=[x, y, HEIGHT / 2], size=size, rgba=[0.9] * 3 + [1], **box)
        if mark == "#":
            spec.worldbody.add_geom(pos=centre, size=size, rgba=[0.4] * 3 + [1], **box)
        if mark == "B":
            block = spec.worldbody.add_body(name="block", pos=centre)
            # A block that is to fall must be narrower than the chasm.
            narrowed = size * [0.99, 0.99, 1] if layout.raised else size
            block.add_geom(size=narrowed, mass=layout.block_mass, rgba=[0.9, 0.1, 0.1, 1], **box)
            for axis in layout.block_axes:
                block.add_joint(
                    type=mujoco.mjtJoint.mjJNT_SLIDE,
                    axis=np.eye(3)[axis],
                    armature=0.0,
                    damping=0.0,
                    margin=0.01,
                    limited=layout.raised,
                    range=[-HEIGHT, 0.0] if axis == 2 else [-CELL, CELL],
                )
    return spec.compile()


class AntMazeEnv(MujocoEnv, EzPickle):
    """You observe the ant's 15 positions and 14 velocities, a thousandth of the steps so far, and
    the target. Actions within ±1 are torques within ±30. A step costs the distance to the target.
    """

    metadata = {  # noqa: RUF012
        "render_modes": ["human", "rgb_array"],
        "render_fps": round(1 / (TIMESTEP * FRAME_SKIP)),
    }

    def __init__(self, layout: str, fixed_target: bool, render_mode: str | None = None) -> None:
        EzPickle.__init__(self, layout, fixed_target, render_mode)
        self.layout, self.fixed_target = LAYOUTS[layout], fixed_target
        self.target, self.elapsed = np.array(self.layout.target), 0
        centres = np.array([(x, y) for _, x, y in self.layout.cells()])
        bounds = np.full((POSITIONS + VELOCITIES + 1 + len(self.target), 2), [-math.inf, math.inf])
        target = POSITIONS + VELOCITIES + 1
        bounds[:2] = bounds[target : target + 2] = np.stack([centres.min(0), centres.max(0)], 1)
        space = spaces.Box(bounds[:, 0], bounds[:, 1], dtype=np.float64)
        MujocoEnv.__init__(self, "ant.xml", FRAME_SKIP, space, render_mode)

    def _initialize_simulation(self) -> tuple[Any, Any]:
        model = _build(self.fullpath, self.layout)
        return model, mujoco.MjData(model)

    def reset_model(self) -> Array:
        positions, velocities = self.init_qpos.copy(), self.init_qvel.copy()
        positions[:POSITIONS] += self.np_random.uniform(-0.1, 0.1, POSITIONS)
        velocities[:VELOCITIES] += 0.1 * self.np_random.normal(size=VELOCITIES)
        self.data.qpos[:], self.data.qvel[:] = positions, velocities
        mujoco.mj_forward(self.model, self.data)
        if not self.fixed_target:
            self.target = self.np_random.uniform(*TRAINING_TARGETS, 2)
        self.elapsed = 0
        return self._observation()

    def step(self, action: Array) -> tuple[Array, Any, bool, bool, dict[str, Any]]:
        self.do_simulation(action, self.frame_skip)
        self.elapsed += 1
        distance = math.dist(self.data.qpos[: len(self.target)], self.target)
        if self.render_mode == "human":
            self.mujoco_renderer.render("human")
        info = {"is_success": distance < SUCCESS_DISTANCE}
        return self._observation(), -distance, False, False, info

    def _observation(self) -> Array:
        own = self.data.qpos[:POSITIONS], self.data.qvel[:VELOCITIES]
        return np.concatenate([*own, [self.elapsed / 1000], self.target])


class _AntDomain(GymDomain):
    """Episodes last 500 steps, and success is being within 5 of the target at the last."""

    layout_name: ClassVar[str]
    fixed_target = True
    gamma = 0.98

    def __init__(self) -> None:
        super().__init__(self.to_env())
        self.name = f"ant-{self.layout_name}"

    def to_env(self, render_mode: str | None = None) -> Any:
        env = AntMazeEnv(self.layout_name, self.fixed_target, render_mode)
        return wrappers.TimeLimit(env, EPISODE_STEPS)

    def subgoals(self) -> Subgoals:
        axes = range(len(LAYOUTS[self.layout_name].target))
        time = POSITIONS + VELOCITIES
        hidden = (0, 1, time, *(time + 1 + axis for axis in axes))
        return Subgoals(tuple(axes), (GOAL_LIMIT, GOAL_LIMIT, HEIGHT)[: len(axes)], hidden)


class AntMaze(_AntDomain):
    """A U. Training draws the target from [−4, 20]²; evaluation puts it at (0, 16)."""

    layout_name = "maze"

    def __init__(self, *, fixed_target: bool = False) -> None:
        self.fixed_target = flag("fixed_target", fixed_target)
        super().__init__()

    def for_evaluation(self) -> "AntMaze":
        return AntMaze(fixed_target=True)


class AntPush(_AntDomain):
    """A block stands before the target, and must be pushed aside from the left."""

    layout_name = "push"


class AntFall(_AntDomain):
    """A chasm lies before the target, and a block pushed into it makes a bridge."""

    layout_name = "fall"
