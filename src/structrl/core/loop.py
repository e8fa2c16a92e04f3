"""The one loop that owns resets, budgets, seeds and the ends of episodes."""

from typing import Any

from structrl.core.agent import Agent
from structrl.core.compiling import check_interrupt, compiled, uncompiled
from structrl.core.discrete import DiscreteAgent
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, UnsuitableError, whole
from structrl.core.outside import OutsideAgent
from structrl.core.progress import Progress
from structrl.core.run import CURVE_POINTS, Recorder, Run
from structrl.core.simulators import Simulator

UNLIMITED = 2**62


@compiled
def _drive(
    agent: DiscreteAgent, simulator: Simulator, recorder: Recorder, steps: int, episodes: int
) -> None:
    state = simulator.state
    for step in range(steps):
        if step & 63 == 0:
            check_interrupt()
        if not simulator.episode_length:
            state = simulator.start()
        action = agent.choose(state)
        next_state, reward, terminated, truncated, duration = simulator.step(state, action)
        length, earned = simulator.episode_length + 1, simulator.episode_return + reward
        truncated = truncated | (length == simulator.step_limit)
        agent.learn(state, action, reward, next_state, terminated, truncated, duration)
        recorder.note_step(reward)
        simulator.state = state = next_state
        if terminated or truncated:
            simulator.episode_length, simulator.episode_return = 0, 0.0
            recorder.note_episode(earned, length)
            episodes -= 1
            if episodes == 0:
                return
        else:
            simulator.episode_length, simulator.episode_return = length, earned


class Training:
    """An agent in a domain, to be advanced a stretch at a time.

    It goes on from where the agent's last training stopped, in mid-episode too, unless the domain
    or the seed is another.
    """

    def __init__(self, agent: Any, domain: Domain, seed: int | None = None) -> None:
        if seed is not None:
            seed = whole("seed", seed, 0, 2**64)
        self.agent = _as_discrete(agent, domain)
        self.simulator = _simulator_for(self.agent, domain, seed)
        native = self.agent.is_compiled and hasattr(type(self.simulator).step, "dispatcher")
        self.compiled = native
        self._drive = _drive if native else uncompiled(_drive)

    def advance(self, recorder: Recorder, steps: int, episodes: int = UNLIMITED) -> None:
        """Take `steps` steps, or fewer if `episodes` episodes end first."""
        self.simulator.resume()
        self._drive(self.agent, self.simulator, recorder, steps, episodes)


def train(
    agent: Any,
    domain: Domain,
    steps: int | None = None,
    seed: int | None = None,
    *,
    episodes: int | None = None,
    keep_episodes: bool = True,
    points: int = CURVE_POINTS,
) -> Run:
    """Let `agent` learn for `steps` steps or `episodes` episodes, whichever ends first.

    `seed` seeds the world, and defaults to the agent's. An agent with a method `train_on`, which
    takes these same arguments, drives itself.
    """
    if steps is None and episodes is None:
        raise StructRLError("train needs steps or episodes.")
    if steps is None and not (domain.can_end or domain.step_limit):
        raise StructRLError(f"Episodes of {domain.name} never end, so train needs steps.")
    steps = UNLIMITED if steps is None else whole("steps", steps)
    episodes = UNLIMITED if episodes is None else whole("episodes", episodes, 1)
    points = whole("points", points, 1, 10**6)
    if hasattr(agent, "train_on"):
        run: Run = agent.train_on(
            domain, steps, seed, episodes=episodes, keep_episodes=keep_episodes, points=points
        )
        return run
    recorder = Recorder(steps, keep_episodes, points)
    training = Training(agent, domain, seed)
    training.advance(recorder, steps, episodes)
    training.simulator.pause()
    return recorder.run()


def _as_discrete(agent: Any, domain: Domain) -> DiscreteAgent:
    cls = type(agent)
    if isinstance(agent, DiscreteAgent):
        _check_fit(agent, domain)
        if cls.act is DiscreteAgent.act and cls.observe is DiscreteAgent.observe:
            return agent
    if isinstance(agent, type) or not (hasattr(agent, "act") and hasattr(agent, "observe")):
        raise StructRLError(f"{agent!r} is not an agent: make one with make_agent.")
    own = isinstance(agent, Agent) and hasattr(agent, "origin")
    shared = {"seed": agent.seed, "gamma": agent.gamma} if own else {}
    return OutsideAgent(domain, agent=agent, **shared)


def _check_fit(agent: DiscreteAgent, domain: Domain) -> None:
    if domain is agent.origin:
        return
    spaces = ((agent.states, domain.state_space), (agent.actions, domain.action_space))
    for ours, theirs in spaces:
        if ours.signature != theirs.signature:
            raise UnsuitableError(
                f"This {agent.title} was made for {agent.origin.name}, whose {ours.kind}s are not "
                f"those of this {domain.name}."
            )
    agent.check_knowledge(domain)


def _simulator_for(agent: DiscreteAgent, domain: Domain, seed: int | None) -> Simulator:
    progress = agent.progress
    if progress is None or seed not in (None, progress.seed) or not progress.is_in(domain):
        agent.abandon_episode()
        progress = Progress(agent.seed if seed is None else seed)
    if progress.simulator is None or progress.domain is not domain:
        stored = progress.simulator_state()
        agent.adopt_actions(domain)
        simulator = domain.simulator(agent.states, agent.choices, progress.seed, agent.gamma)
        if stored is not None:
            simulator.restore(stored)
        progress.domain, progress.simulator = domain, simulator
    agent.progress = progress
    return progress.simulator
