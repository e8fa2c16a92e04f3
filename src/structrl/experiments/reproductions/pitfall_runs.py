"""Learning Pitfall episode by episode, with the policy tried on a second console after each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from structrl.agents.objects.doormax_rules import BrokenAssumptionError
from structrl.agents.objects.terms import Terms
from structrl.domains.atari.console import Console, Turn
from structrl.domains.atari.pitfall import Pitfall
from structrl.domains.atari.sprites import Sight
from structrl.registry.agents import make_agent

PUBLISHED_ACTIONS, ALLOWED_FRAMES = 494, 300


class Move(NamedTuple):
    before: Sight
    action: str
    turn: Turn

    @property
    def leaves_right(self) -> bool:
        return self.turn.terminated and self.turn.reward > self.turn.points

    def __str__(self) -> str:
        return " → ".join(str(state[0][0][:2]) for state in (self.before, self.turn.state))


@dataclass
class Learning:
    """What one seed did. Counts are of actions, and None if it never got so far."""

    first_exit: int | None = None
    learned: int | None = None
    route: list[Move] = field(default_factory=list)  # of the last policy that was tried
    cause: tuple[str, str] | None = None  # of a broken assumption: its kind, and this instance
    rules: list[str] = field(default_factory=list)
    told: list[str] = field(default_factory=list)
    further: int = 0  # screens crossed after the first

    @property
    def frames(self) -> int:
        return sum(move.turn.frames for move in self.route)

    @property
    def clean(self) -> bool:
        lost = any(move.turn.points < 0 for move in self.route)
        return self.route[-1].leaves_right and not lost and self.frames <= ALLOWED_FRAMES


def learn(spec: str, terms: str, seed: int, more_actions: int | None = None) -> Learning:
    """Train until the policy is clean, or for as long as the paper did. Trying it does not teach.

    With `more_actions`, which may be 0, the agent then goes on to the next screens.
    """
    game, result = Pitfall(terms=terms), Learning()
    agent, moves = make_agent(spec, game, seed=seed), list[Move]()
    learning, trying = Console(game), Console(game)
    try:
        while len(moves) < PUBLISHED_ACTIONS and result.learned is None:
            _train(agent, learning, moves, PUBLISHED_ACTIONS)
            if result.first_exit is None and moves[-1].leaves_right:
                result.first_exit = len(moves)
            if result.first_exit is not None:
                result.route = follow(agent.policy(), trying, ALLOWED_FRAMES)
                result.learned = len(moves) if result.clean else None
    except BrokenAssumptionError:
        result.cause = _cause(game, moves)
    result.rules, result.told = agent.explain().sections[0].text(), agent.told
    if more_actions is not None and result.learned is not None:
        result.further = _further(agent, Console(Pitfall(onward=True, terms=terms)), more_actions)
    return result


def follow(policy: Callable[[Sight], str], console: Console, frames: float) -> list[Move]:
    """One episode, which is given up after so many frames."""
    state, route = console.begin(), list[Move]()
    while frames >= 0 and len(route) < console.game.step_limit:
        action = policy(state)
        turn = console.play(action)
        route.append(Move(state, action, turn))
        state, frames = turn.state, frames - turn.frames
        if turn.terminated:
            break
    return route


def _train(agent: Any, console: Console, moves: list[Move], budget: int) -> None:
    """One episode, added to `moves`. Unlike `train`, it keeps each step for `_cause`."""
    state = console.begin()
    for left in reversed(range(min(console.game.step_limit, budget - len(moves)))):
        action = agent.act(state)
        turn = console.play(action)
        moves.append(Move(state, action, turn))
        agent.observe(
            state, action, turn.reward, turn.state, turn.terminated, not left, turn.frames
        )
        state = turn.state
        if turn.terminated:
            return


def _further(agent: Any, console: Console, more_actions: int) -> int:
    """The most screens in a row after the first: by the policy as it is, or while it learns on."""
    policy, most = agent.policy(), 0
    while follow(policy, console, 4 * ALLOWED_FRAMES)[-1].leaves_right:
        most += 1
    moves, in_a_row = list[Move](), 0
    while len(moves) < more_actions:
        _train(agent, console, moves, more_actions)
        in_a_row = in_a_row + 1 if moves[-1].leaves_right else 0
        most = max(most, in_a_row)
    return max(most - 1, 0)


def _cause(game: Pitfall, moves: list[Move]) -> tuple[str, str]:
    """Whether the step that DOORmax gave up on contradicts an earlier one under the same terms."""
    objects, last = game.objects(), moves[-1]
    terms = Terms(objects)

    def situation(move: Move) -> Any:
        return move.action, terms.context(objects.scene(move.before).layout)

    def results(move: Move) -> set[Any]:
        (old,), (new,) = move.before[0], move.turn.state[0]
        return {("add", new.x - old.x, new.y - old.y), ("set", new.x, new.y)}

    for move in moves:
        if situation(move) == situation(last):
            if not results(move) & results(last):
                return "equal terms, different results", f"{last.action}: {move}, but {last}"
            if move.turn.terminated != last.turn.terminated:
                return "equal terms, different endings", f"{last.action}: {move}, but {last}"
    return (
        "no two steps conflict, but no single conjunction fits the effect",
        f"{last.action}: {last}",
    )
