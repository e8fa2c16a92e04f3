"""Intra-option learning against simpleoptions, and MAXQ and Feudal against flat Q-learning."""

import random
from bisect import bisect
from itertools import accumulate

import simpleoptions
from timing import seconds, show

import structrl as srl

STEPS, PEER_STEPS = 1_000_000, 30_000
ALPHA, EPSILON = 0.125, 0.1
OVER = -1


class PeerRooms(simpleoptions.BaseEnvironment):
    """The same table as plain lists over state numbers, so the peer spends its time on learning."""

    def __init__(self, rooms):
        super().__init__()
        number = rooms.state_space.index
        self.start, self.actions = number(next(iter(rooms.starts()))), list(range(4))
        self.table = {}
        for state in rooms.state_space:
            for action, name in enumerate(rooms.actions):
                outcomes = rooms.outcomes(state, name)
                results = [
                    (OVER if each.terminated else number(each.next_state), each.reward)
                    for each in outcomes
                ]
                totals = list(accumulate(each.probability for each in outcomes))
                self.table[number(state), action] = totals[:-1], results

    def reset(self, state=None):
        self.current_state = self.start
        return self.start

    def step(self, action, state=None):
        totals, results = self.table[self.current_state, action]
        self.current_state, reward = results[bisect(totals, random.random())]
        return self.current_state, reward, self.current_state == OVER, {}

    def get_state_space(self):
        return {state for state, _ in self.table}

    def get_action_space(self):
        return set(self.actions)

    def get_available_actions(self, state=None):
        return self.actions

    def is_state_terminal(self, state=None):
        return state == OVER

    def get_initial_states(self):
        return [self.start]

    get_successors = render = close = None


class PeerOption(simpleoptions.BaseOption):
    def __init__(self, option, primitives):
        self.starts, self.stops = option.initiation.tolist(), option.termination.tolist()
        self.choices = [primitives[action] for action in option.policy]
        self.key = hash(option.name)

    def initiation(self, state):
        return self.starts[state]

    def policy(self, state, test=False):
        return self.choices[state]

    def termination(self, state):
        return 1.0 if state == OVER else self.stops[state]

    def __hash__(self):
        return self.key


def peer_seconds(rooms):
    env = PeerRooms(rooms)
    primitives = [simpleoptions.PrimitiveOption(action, env) for action in env.actions]
    env.set_options([*primitives, *(PeerOption(each, primitives) for each in rooms.options())])
    settings = {"macro_alpha": ALPHA, "intra_option_alpha": ALPHA, "gamma": rooms.gamma}

    def work():
        random.seed(0)
        agent = simpleoptions.OptionAgent(env, epsilon=EPSILON, **settings)
        return agent.run_agent(1, PEER_STEPS, verbose_logging=False)

    return seconds(work) / PEER_STEPS, work()[0] / PEER_STEPS


def own_seconds(spec, domain, **settings):
    """Per step, from a new agent, whose making is counted."""

    def work():
        agent = srl.make_agent(spec, domain, **settings)
        return srl.train(agent, domain, STEPS, keep_episodes=False)

    return seconds(work) / STEPS


def main():
    rooms, settings = srl.FourRooms(), {"alpha": ALPHA, "epsilon": EPSILON}
    peer, peer_reward = peer_seconds(rooms)
    rows = [["simpleoptions", 1 / peer, 1.0, 1000 * peer_reward]]
    for name in ("intra-option-q", "smdp-q"):
        own = own_seconds(name, rooms, **settings)
        run = srl.train(srl.make_agent(name, rooms, **settings), rooms, PEER_STEPS)
        rows.append([name, 1 / own, peer / own, 1000 * run.total_reward / PEER_STEPS])
    columns = ["learner", "steps/s", "ratio", f"goals per 1,000 of the first {PEER_STEPS:,} steps"]
    show("Four rooms with its hallway options", columns, rows)

    rows, greedy = [], {"alpha": 1.0, "epsilon": 0.0}
    cases = {
        "taxi": ["maxq", "maxq(execution='hierarchical')"],
        "taxi(size=10)": ["maxq"],
        "u-maze": ["feudal-q"],
        "u-maze(size=256)": ["feudal-q"],
        "four-rooms": ["feudal-q"],
    }
    for name, specs in cases.items():
        domain = srl.make_domain(name)
        for label, chosen in (("default", {}), ("alpha 1, greedy", greedy)):
            flat = own_seconds("q-learning", domain, **chosen)
            for spec in specs:
                own = own_seconds(spec, domain, **chosen)
                rows.append([name, spec, label, own * 1e9, flat * 1e9, own / flat])
    columns = ["domain", "agent", "settings", "ns/step", "flat Q", "ratio"]
    show("Time per step against flat Q-learning", columns, rows)


if __name__ == "__main__":
    main()
