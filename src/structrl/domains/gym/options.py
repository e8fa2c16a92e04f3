"""Options as the actions of a Gymnasium environment."""

from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import RecordConstructorArgs

from structrl.core.arrays import Flags
from structrl.core.domain import _draw
from structrl.core.errors import StructRLError, UnsuitableError, flag, number, whole
from structrl.core.gym_results import TIMED, ResultReader
from structrl.core.knowledge import require
from structrl.core.options import Option, checked_options
from structrl.core.spaces import RangeSpace
from structrl.domains.gym.env import DomainEnv
from structrl.domains.gym.spaces import numbered


class OptionsWrapper(gymnasium.Wrapper[Any, Any, Any, Any], RecordConstructorArgs):
    """One step runs a whole option. `choices` lists the environment's actions, then the options.

    The reward is the option's sum, discounted by `gamma`. `info` holds the `action_mask`, the
    `duration`, the `discount` for what follows and the single `rewards`. Options see the
    observation or, on one of this library's domains, its own states; there they default to its own.

    Without `primitives`, single actions are available only where no option is. A choice that is not
    available gives way to a random one that is, which `info["choice"]` shows; with `strict` it is
    an error. An option is cut off after `longest` steps.
    """

    def __init__(
        self,
        env: gymnasium.Env[Any, Any],
        options: Any = None,
        *,
        gamma: float = 1.0,
        primitives: bool = True,
        strict: bool = False,
        longest: int = 10_000,
    ) -> None:
        RecordConstructorArgs.__init__(
            self,
            options=options,
            gamma=gamma,
            primitives=primitives,
            strict=strict,
            longest=longest,
        )
        super().__init__(env)
        inner = env.unwrapped
        self.metadata, self._read = env.metadata | TIMED, ResultReader(env, type(inner).__name__)
        self._domain = inner.domain if isinstance(inner, DomainEnv) else None
        if self._domain is not None:
            self._actions = self._domain.action_space
            options = (
                require(self._domain, "options", "OptionsWrapper") if options is None else options
            )
        elif options is None:
            raise UnsuitableError("OptionsWrapper needs options, and this environment has none.")
        else:
            self._actions = numbered(env.action_space, "action", type(inner).__name__)
        self.choices = [*self._actions, *checked_options(options)]
        self.action_space = spaces.Discrete(len(self.choices))
        self._numbers = RangeSpace(len(self.choices), kind="choice")
        self.gamma, self.longest = number("gamma", gamma, 0.0, 1.0), whole("longest", longest, 1)
        self.primitives, self.strict = flag("primitives", primitives), flag("strict", strict)
        self._state: Any = None
        self._own_mask: Any = None
        self._mask = np.zeros(len(self.choices), bool)

    def action_masks(self) -> Flags:
        """Which choices are available now, under the name that masking libraries call."""
        return self._mask.copy()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._see(observation, info)
        return observation, info | {"action_mask": self._offer(terminated=False)}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._mask.any():
            raise gymnasium.error.ResetNeeded("Call reset before step.")
        choice = self._numbers.index(action)
        if not self._mask[choice]:
            if self.strict:
                raise StructRLError(
                    f"{self.choices[choice]} is not available; see the action_mask."
                )
            choice = int(self.np_random.choice(np.flatnonzero(self._mask)))
        rewards, earned, duration = list[float](), 0.0, 0.0
        for primitive in self._run(self.choices[choice]):
            sent = primitive if self._domain is None else self._actions.index(primitive)
            result = self.env.step(sent)
            observation, reward, terminated, truncated, info, lasted = self._read.step(result)
            self._see(observation, info)
            rewards.append(reward)
            earned += self.gamma**duration * rewards[-1]
            duration += lasted
            if terminated or truncated or len(rewards) == self.longest:
                break
        own = {"duration": duration, "discount": self.gamma**duration, "rewards": rewards}
        own |= {"choice": choice, "action_mask": self._offer(terminated)}
        return observation, earned, terminated, truncated, info | own

    def _see(self, observation: Any, info: dict[str, Any]) -> None:
        self._state = observation if self._domain is None else info["state"]
        # Other environments' masks may be mere advice, as Taxi's is.
        self._own_mask = None if self._domain is None else info["action_mask"]

    def _offer(self, terminated: bool) -> Any:
        self._mask[:] = [not terminated and self._can_start(each, ()) for each in self.choices]
        if not self.primitives and self._mask[len(self._actions) :].any():
            self._mask[: len(self._actions)] = False
        return self._mask.astype(np.int8)

    def _can_start(self, choice: Any, callers: tuple[Option, ...]) -> bool:
        if not isinstance(choice, Option):
            index = self._actions.index(choice)
            return self._own_mask is None or bool(self._own_mask[index])
        return choice.can_start(self._state) and bool(self._next(choice, callers))

    def _next(self, option: Option, callers: tuple[Option, ...] = ()) -> dict[Any, float]:
        """What the option may take now; nothing unless all of it is available."""
        if option in callers:
            raise StructRLError(f"Option {option.name!r} takes itself.")
        chances = option.choices(self._state)
        return chances if all(self._can_start(each, (*callers, option)) for each in chances) else {}

    def _run(self, choice: Any) -> Iterator[Any]:
        """The actions that `choice` takes. The state is up to date whenever this resumes."""
        if not isinstance(choice, Option):
            yield choice
        elif choice.steps:
            for step in choice.steps:
                if not self._can_start(step, ()):
                    return
                yield from self._run(step)
        else:
            while chances := self._next(choice):
                yield from self._run(_draw(chances, self.np_random))
                stops = choice.stop_chance(self._state)
                if stops == 1 or (stops > 0 and self.np_random.random() < stops):
                    return
