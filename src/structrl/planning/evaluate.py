"""The exact values of a given policy."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from structrl.core.arrays import Flags, Floats
from structrl.core.domain import Domain
from structrl.core.errors import StructRLError, number, whole
from structrl.core.model import PROBABILITY_TOLERANCE, Model
from structrl.core.policy import Policy
from structrl.planning.exact import graphs
from structrl.planning.exact.bounds import Bounded, discounted, undiscounted
from structrl.planning.exact.horizon import backward_induction, empty_plan
from structrl.planning.exact.methods import Effort
from structrl.planning.exact.problem import Problem, problem_of
from structrl.planning.solution import Solution
from structrl.planning.solve import solution_of, with_caveats


def evaluate(
    domain: Domain,
    policy: Any,
    gamma: float | None = None,
    *,
    tolerance: float = 1e-6,
    horizon: int | None = None,
) -> Solution:
    """The solution of V(s) = E[r + γ^duration · V(s′)] under `policy`, within `tolerance`.

    `policy` is an agent, a Solution, or a function or mapping from a state to an action or to a
    mapping from actions to probabilities. It may also be a list of actions by state number, or an
    (S, A) array of probabilities. The result's actions are the likeliest ones. With γ = 1, a state
    that may circle for ever at a cost is worth −inf.
    """
    model, gamma = domain.require_model("evaluate"), domain.checked_gamma(gamma)
    tolerance = number("tolerance", tolerance, 0.0, above=True)
    problem = problem_of(model, gamma)
    if isinstance(policy, Solution) and policy.plan is not None:
        raise StructRLError(
            "A solution with a horizon has a policy for each step: pass one, as .policy(step)."
        )
    chances = _chances(model, policy)
    chain = _mixed(problem, chances)
    with np.errstate(over="ignore", invalid="ignore"):
        if horizon is not None:
            steps = len(empty_plan(whole("horizon", horizon, 1), model.n_states, 1))
            found = backward_induction(chain, steps, tolerance)
        elif gamma < 1.0:
            found = discounted(chain, tolerance, Effort())
        else:
            found = _total_reward(chain, tolerance, model.states.label)
    solution = replace(solution_of(model, gamma, found), choices=chances.argmax(axis=1))
    return with_caveats(solution, domain)


def _chances(model: Model, policy: Any) -> Floats:
    """(S, A): the probability of each action, checked."""
    if callable(getattr(policy, "policy", None)):
        policy = policy.policy()
    chances = np.zeros((model.n_states, model.n_actions))
    if isinstance(policy, Policy) and (policy.states, policy.actions) == (
        model.states,
        model.actions,
    ):
        chances[np.arange(model.n_states), policy.table()] = 1.0
    elif isinstance(policy, np.ndarray) and policy.shape == chances.shape:
        chances[:] = policy
    else:
        choose = _by_number(model, policy)
        for state in np.flatnonzero(model.has_action).tolist():
            _enter(model, state, choose(state), chances[state])
    chances[~model.has_action] = 0.0
    sums_to_one = np.abs(chances.sum(axis=1) - 1.0) <= PROBABILITY_TOLERANCE
    wrong = model.has_action & ~(sums_to_one & (chances >= 0).all(axis=1))
    if wrong.any():
        state = int(wrong.argmax())
        raise StructRLError(
            f"The policy's probabilities in state {model.states.label(state)} must be 0 or more "
            f"and sum to 1, not {chances[state].tolist()}."
        )
    missing = (chances > 0) & ~model.available
    if missing.any():
        pair = model.pair_label(int(missing.argmax()))
        raise StructRLError(f"The policy takes {pair}, which is not available there.")
    chances[model.has_action] /= chances[model.has_action].sum(axis=1, keepdims=True)
    return chances


def _by_number(model: Model, policy: Any) -> Callable[[int], Any]:
    states = model.states

    def look_up(state: int) -> Any:
        try:
            return policy[states[state]]
        except KeyError:
            raise StructRLError(f"The policy leaves out state {states.label(state)}.") from None

    if isinstance(policy, Mapping):
        return look_up
    if callable(policy):
        return lambda state: policy(states[state])
    if isinstance(policy, list | tuple | np.ndarray) and len(policy) == len(states):
        return list(policy).__getitem__
    raise StructRLError(
        f"A policy is an agent, a function or a mapping, or has one entry for each of the "
        f"{len(states):,} states; not this {type(policy).__name__}."
    )


def _enter(model: Model, state: int, choice: Any, row: Floats) -> None:
    try:
        for action, chance in choice.items() if isinstance(choice, Mapping) else [(choice, 1.0)]:
            row[model.actions.index(action)] = chance
    except (TypeError, ValueError) as error:
        raise StructRLError(
            f"The policy's choice in state {model.states.label(state)} is wrong: {error}"
        ) from error


def _mixed(problem: Problem, chances: Floats) -> Problem:
    """The problem with one pair per state: the mixture of its pairs."""
    shares = np.append(chances, np.zeros(len(problem.rewards) - chances.size))
    pairs, numbers = np.flatnonzero(shares), np.arange(problem.n_states + 1)
    first = np.searchsorted(pairs, problem.first)
    taken = problem.select(pairs, first, numbers)
    owners, shares = taken.owners(), shares[pairs]
    widest = max(1, int(np.diff(first).max()))
    return taken._replace(
        first=numbers,
        offsets=taken.offsets[first],
        weights=taken.weights * np.repeat(shares, np.diff(taken.offsets)),
        rewards=np.bincount(owners, shares * taken.rewards, problem.n_states).astype(float),
        rounding=widest * problem.rounding,
    )


def _total_reward(chain: Problem, tolerance: float, label: Callable[[int], str]) -> Bounded:
    circling = graphs.end_components(chain, np.ones(chain.n_states, bool))[1]
    if not circling.any():
        return undiscounted(chain._replace(most=1.0), tolerance, Effort())

    def may_reach(goals: Flags) -> Flags:
        return graphs.distances(chain, goals)[1] >= 0

    rises = may_reach(circling & (chain.rewards > 0))
    falls = may_reach(circling & (chain.rewards < 0))
    if (rises & falls).any():
        state = label(int((rises & falls).argmax()))
        raise StructRLError(
            f"With gamma = 1 the policy has no value in state {state}: it may go on for ever with "
            "both gains and losses. Use a gamma below 1, or a horizon."
        )
    counted = ~(circling | rises | falls)
    finite = graphs.only(chain, counted)._replace(rewards=counted * chain.rewards, most=1.0)
    found = undiscounted(finite, tolerance, Effort())
    return found._replace(
        values=np.select([rises, falls], [np.inf, -np.inf], found.values),
        caveats=(f"From state {label(int(circling.argmax()))} the policy never ends.",),
    )
