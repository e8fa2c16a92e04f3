"""A person at the keyboard and a saved agent, as players of the same loop."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from structrl.files.write import Step
from structrl.play.keys import QUIT
from structrl.play.wins import GameOver


class View:
    """Shows each state above a line of news, and keeps these `frames` for a recording."""

    def __init__(self, picture: Callable[[Any], str], disguised: bool, footer: str = "") -> None:
        self.picture, self.disguised, self.footer = picture, disguised, footer
        self.show: Callable[[str], None] = print
        self.frames: list[str] = []
        self.count, self.earned, self.fresh = 0, 0.0, True

    def arrive(self, state: Any) -> None:
        """Show `state` if an episode begins with it."""
        if self.fresh:
            self.fresh, self.earned = False, 0.0
            self._draw(state, "a new start" if self.count else "")

    def follow(self, step: Step) -> None:
        self.count, self.earned = self.count + 1, self.earned + step.reward
        self.fresh = step.terminated or step.truncated
        news = f"{step.action}, reward {step.reward:g}, return {self.earned:g}"
        self._draw(step.next_state, "" if self.disguised else news)

    def _draw(self, state: Any, news: str) -> None:
        self.frames.append(f"{self.picture(state)}\n\nStep {self.count}{news and ': '}{news}")
        self.show(f"{self.frames[-1]}\n{self.footer}")


class Person:
    def __init__(self, view: View, bindings: dict[str, Any], keys: Iterator[str]) -> None:
        self.view, self.bindings, self.keys = view, bindings, keys

    def act(self, state: Any, available: list[Any] | None = None) -> Any:
        self.view.arrive(state)
        for key in self.keys:
            if key == QUIT:
                break
            if key in self.bindings and (available is None or self.bindings[key] in available):
                return self.bindings[key]
        raise GameOver

    def observe(self, *step: Any, **duration: Any) -> None:
        self.view.follow(Step(*step, **duration))


class Watched:
    """Follows a policy, and learns nothing."""

    def __init__(self, view: View, policy: Any, pause: float) -> None:
        self.view, self.policy, self.pause = view, policy, pause
        self.steps: list[Step] = []

    def act(self, state: Any, available: list[Any] | None = None) -> Any:
        self.view.arrive(state)
        time.sleep(self.pause)
        return self.policy(state)

    def observe(self, *step: Any, **duration: Any) -> None:
        self.steps.append(Step(*step, **duration))
        self.view.follow(self.steps[-1])
        if self.view.fresh:
            time.sleep(3 * self.pause)
