"""Option-Critic against plain NumPy, and discovery on large maps."""

import networkx as nx
import numpy as np
from timing import seconds, show

import structrl as srl
from structrl.planning.discovery.graph import MoveGraph

STEPS, PLAIN_STEPS = 2_000_000, 40_000
ALPHA, POLICY_ALPHA, TERMINATION_ALPHA, EPSILON = 0.5, 2.0, 0.25, 0.01
METHODS = ("bottlenecks", "betweenness", "eigenoptions")


def plain_option_critic(rooms, options, steps):
    """The same updates on the same table, with one softmax per step. Returns episode lengths."""
    model, rng = rooms.model, np.random.default_rng(0)
    q_u, preferences = np.zeros((2, model.n_states, options, model.n_actions))
    q, stop_logits = np.zeros((2, model.n_states, options))
    lengths, length, option = [], 0, None
    for _ in range(steps):
        if not length:
            state = model.start_states[rng.integers(len(model.start_states))]
        if option is None:
            explores = rng.random() < EPSILON
            among = np.arange(options) if explores else np.flatnonzero(q[state] == q[state].max())
            option = among[rng.integers(len(among))]
        chances = np.exp(preferences[state, option] - preferences[state, option].max())
        chances /= chances.sum()
        action = chances.cumsum()[:-1].searchsorted(rng.random())
        pair = state * model.n_actions + action
        first, end = model.offsets[pair], model.offsets[pair + 1]
        outcome = first + model.cumulative[first : end - 1].searchsorted(rng.random())
        reached, target, stops = model.next_states[outcome], model.rewards[outcome], 1.0
        if not model.terminated[outcome]:
            stops, best = 1 / (1 + np.exp(-stop_logits[reached, option])), q[reached].max()
            advantage = q[reached, option] - best
            target += rooms.gamma * (best + (1 - stops) * advantage)
            stop_logits[reached, option] -= TERMINATION_ALPHA * stops * (1 - stops) * advantage
        q_u[state, option, action] += ALPHA * (target - q_u[state, option, action])
        q[state, option] = chances @ q_u[state, option]
        step = POLICY_ALPHA * (q_u[state, option, action] - q[state, option])
        preferences[state, option] -= step * chances
        preferences[state, option, action] += step
        state, length = reached, length + 1
        if model.terminated[outcome] or length == rooms.max_steps:
            lengths.append(length)
            length = 0
        if not length or rng.random() < stops:
            option = None
    return lengths


def our_option_critic(rooms, options, steps):
    rates = {"alpha": ALPHA, "policy_alpha": POLICY_ALPHA, "termination_alpha": TERMINATION_ALPHA}
    agent = srl.OptionCritic(rooms, options=options, epsilon=EPSILON, **rates)
    return srl.train(agent, rooms, steps).lengths


def option_critic_row(options):
    rooms = srl.FourRooms("option-critic")
    ours = seconds(lambda: our_option_critic(rooms, options, STEPS)) / STEPS
    plain = seconds(lambda: plain_option_critic(rooms, options, PLAIN_STEPS), 2) / PLAIN_STEPS
    runs = (
        learn(rooms, options, PLAIN_STEPS) for learn in (our_option_critic, plain_option_critic)
    )
    return [options, 1e9 * ours, 1e9 * plain, plain / ours, *(np.mean(r[-200:]) for r in runs)]


def large_rooms(side):
    """Four rooms with slippery floors, and their doorways."""
    cells, half, quarter = np.ones((side, side), bool), side // 2, side // 4
    cells[half], cells[:, half] = False, False
    doorways = np.array([(half, quarter), (half, half + quarter)])
    doorways = np.concatenate([doorways, doorways[:, ::-1]])
    cells[tuple(doorways.T)] = True
    return srl.GridWorld(cells, slip=0.2), doorways


def discovery_row(side, method):
    (rooms, doorways), found = large_rooms(side), []
    taken = seconds(lambda: found.append(srl.discover_options(rooms, method)), 1)
    near = [any(abs(door - each).sum() <= 1 for each in found[0].subgoals) for door in doorways]
    return [f"{len(rooms.cells):,}", method, taken, sum(near) if found[0].subgoals else ""]


def betweenness_row():
    rooms = large_rooms(33)[0]
    graph = nx.DiGraph(MoveGraph(rooms.model).forward)
    ours = seconds(lambda: srl.discover_options(rooms, "betweenness"))
    theirs = seconds(lambda: nx.betweenness_centrality(graph, normalized=False), 1)
    return [f"{len(rooms.cells):,}", ours, theirs, theirs / ours]


if __name__ == "__main__":
    show(
        "Option-Critic in four rooms: nanoseconds per step, and steps per episode at the end",
        ["options", "structrl", "NumPy", "ratio", "structrl's episodes", "NumPy's episodes"],
        [option_critic_row(options) for options in (4, 8)],
    )
    for method in METHODS:
        srl.discover_options(large_rooms(21)[0], method)  # so that compiling is left out
    show(
        "Four options, with their policies",
        ["states", "method", "seconds", "doorways found"],
        [discovery_row(side, method) for side in (101, 317) for method in METHODS],
    )
    show(
        "Exact betweenness, in seconds: ours with the options, NetworkX's scores alone",
        ["states", "structrl", "NetworkX", "ratio"],
        [betweenness_row()],
    )
