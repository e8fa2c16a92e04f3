"""The flat learners in plain Python, on dictionaries and lists, as baselines for speed.

They make the same updates as the library's, with α = ε = 0.1. None uses NumPy, which is slower on
rows this short.
"""

import heapq
import math
import random
from collections import Counter, defaultdict

ACTIONS = range(4)
ALPHA, EPSILON, GAMMA, LAMBDA, PLANNING = 0.1, 0.1, 0.99, 0.5, 5


class World:
    """An open square whose moves slip to each side with 0.1. A step costs 1; a corner ends it."""

    MOVES = ((-1, 0), (1, 0), (0, 1), (0, -1))
    SIDES = ((2, 3), (2, 3), (0, 1), (0, 1))

    def __init__(self, side, start, max_steps):
        self.side, self.start, self.max_steps = side, start, max_steps

    def reset(self):
        self.length = 0
        self.state = self.start or divmod(random.randrange(1, self.side**2), self.side)
        return self.state

    def step(self, action):
        if random.random() < 0.2:
            action = random.choice(self.SIDES[action])
        row, column = self.state[0] + self.MOVES[action][0], self.state[1] + self.MOVES[action][1]
        if 0 <= row < self.side and 0 <= column < self.side:
            self.state = row, column
        self.length += 1
        return self.state, -1.0, self.state == (0, 0), self.length == self.max_steps


def run(learner, world, steps):
    state = world.reset()
    for _ in range(steps):
        action = learner.act(state)
        next_state, reward, terminated, truncated = world.step(action)
        learner.observe(state, action, reward, next_state, terminated, truncated)
        state = world.reset() if terminated or truncated else next_state


def table(value=0.0):
    return defaultdict(lambda: [value] * 4)


def greedy(values):
    best = max(values)
    return random.choice([action for action in ACTIONS if values[action] == best])


def softmax(preferences):
    best = max(preferences)
    weights = [math.exp(preference - best) for preference in preferences]
    total = sum(weights)
    return [weight / total for weight in weights]


class QLearning:
    def __init__(self):
        self.q = table()

    def act(self, state):
        return random.choice(ACTIONS) if random.random() < EPSILON else greedy(self.q[state])

    def update(self, state, action, reward, next_state, terminated):
        target = reward if terminated else reward + GAMMA * max(self.q[next_state])
        self.q[state][action] += ALPHA * (target - self.q[state][action])

    def observe(self, state, action, reward, next_state, terminated, truncated):
        self.update(state, action, reward, next_state, terminated)


class QLambda(QLearning):
    def __init__(self):
        super().__init__()
        self.traces = {}

    def credit(self, state, action, target, ended):
        error = target - self.q[state][action]
        self.traces[state, action] = 1.0
        for (earlier, taken), trace in self.traces.items():
            self.q[earlier][taken] += ALPHA * error * trace
        fading = 0.0 if ended else GAMMA * LAMBDA
        self.traces = {k: e * fading for k, e in self.traces.items() if e * fading >= 1e-6}

    def observe(self, state, action, reward, next_state, terminated, truncated):
        if self.q[state][action] < max(self.q[state]):
            self.traces.clear()
        target = reward if terminated else reward + GAMMA * max(self.q[next_state])
        self.credit(state, action, target, terminated or truncated)


class SarsaLambda(QLambda):
    next_action = None

    def act(self, state):
        return super().act(state) if self.next_action is None else self.next_action

    def observe(self, state, action, reward, next_state, terminated, truncated):
        next_action = super().act(next_state)
        target = reward if terminated else reward + GAMMA * self.q[next_state][next_action]
        self.credit(state, action, target, terminated or truncated)
        self.next_action = None if terminated or truncated else next_action


class Replay(QLearning):
    def __init__(self):
        super().__init__()
        self.episode = []

    def observe(self, state, action, reward, next_state, terminated, truncated):
        self.update(state, action, reward, next_state, terminated)
        self.episode.append((state, action, reward, next_state, terminated))
        while self.episode and (terminated or truncated):
            self.update(*self.episode.pop())


class DynaQ(QLearning):
    def __init__(self):
        super().__init__()
        self.outcomes, self.tried = defaultdict(Counter), []

    def expected(self, pair):
        total = visits = 0
        for (reward, next_state, terminated), count in self.outcomes[pair].items():
            total += count * (reward if terminated else reward + GAMMA * max(self.q[next_state]))
            visits += count
        return total / visits

    def observe(self, state, action, reward, next_state, terminated, truncated):
        self.update(state, action, reward, next_state, terminated)
        if (state, action) not in self.outcomes:
            self.tried.append((state, action))
        self.outcomes[state, action][reward, next_state, terminated] += 1
        for _ in range(PLANNING):
            pair = state, action = random.choice(self.tried)
            self.q[state][action] += ALPHA * (self.expected(pair) - self.q[state][action])


class PrioritizedSweeping(DynaQ):
    def __init__(self):
        super().__init__()
        self.predecessors, self.heap, self.queued = defaultdict(set), [], {}

    def back_up(self, state, action):
        before = max(self.q[state])
        self.q[state][action] = self.expected((state, action))
        if max(self.q[state]) != before:
            for pair in self.predecessors[state]:
                error = abs(self.expected(pair) - self.q[pair[0]][pair[1]])
                if error > self.queued.get(pair, 1e-6):
                    self.queued[pair] = error
                    heapq.heappush(self.heap, (-error, pair))

    def observe(self, state, action, reward, next_state, terminated, truncated):
        self.outcomes[state, action][reward, next_state, terminated] += 1
        if not terminated:
            self.predecessors[next_state].add((state, action))
        self.back_up(state, action)
        left = PLANNING
        while left and self.heap:
            priority, pair = heapq.heappop(self.heap)
            if self.queued.get(pair) == -priority:
                del self.queued[pair]
                self.back_up(*pair)
                left -= 1


class DelayedQ:
    BATCH, BONUS = 5, 0.01

    def __init__(self):
        self.q, self.sums, self.counts, self.starts = table(-1.0), table(), table(0), table(0)
        self.learning, self.time, self.last_change = table(True), 0, 0

    def act(self, state):
        return greedy(self.q[state])

    def observe(self, state, action, reward, next_state, terminated, truncated):
        self.time += 1
        if self.starts[state][action] <= self.last_change:
            self.learning[state][action] = True
        if not self.learning[state][action]:
            return
        sums, counts = self.sums[state], self.counts[state]
        if counts[action] == 0:
            self.starts[state][action] = self.time
        sums[action] += reward if terminated else reward + GAMMA * max(self.q[next_state])
        counts[action] += 1
        if counts[action] == self.BATCH:
            mean = sums[action] / self.BATCH
            if self.q[state][action] - mean >= 2 * self.BONUS:
                self.q[state][action], self.last_change = mean + self.BONUS, self.time
            elif self.starts[state][action] > self.last_change:
                self.learning[state][action] = False
            sums[action], counts[action] = 0.0, 0


class ActorCritic:
    def __init__(self):
        self.preferences, self.q, self.values = table(), table(), defaultdict(float)

    def act(self, state):
        return random.choices(ACTIONS, softmax(self.preferences[state]))[0]

    def climb(self, state, action, chances, advantage):
        preferences = self.preferences[state]
        for each in ACTIONS:
            preferences[each] += ALPHA * advantage * ((each == action) - chances[each])

    def evaluate(self, state, action, target):
        self.values[state] += ALPHA * (target - self.values[state])
        self.q[state][action] += ALPHA * (target - self.q[state][action])

    def observe(self, state, action, reward, next_state, terminated, truncated):
        target = reward if terminated else reward + GAMMA * self.values[next_state]
        self.climb(state, action, softmax(self.preferences[state]), target - self.values[state])
        self.evaluate(state, action, target)


class Reinforce(ActorCritic):
    def __init__(self):
        super().__init__()
        self.episode = []

    def improve(self, steps):
        chances = [softmax(self.preferences[state]) for state, _, _ in steps]
        for time, (state, action, earned) in enumerate(steps):
            self.climb(state, action, chances[time], GAMMA**time * (earned - self.values[state]))

    def observe(self, state, action, reward, next_state, terminated, truncated):
        self.episode.append((state, action, reward))
        if terminated or truncated:
            earned, steps = 0.0 if terminated else self.values[next_state], []
            while self.episode:
                state, action, reward = self.episode.pop()
                earned = reward + GAMMA * earned
                steps.append((state, action, earned))
            steps.reverse()
            self.improve(steps)
            for step in steps:
                self.evaluate(*step)


class PolicySearch(Reinforce):
    def __init__(self):
        super().__init__()
        self.shifts, self.trials = {}, defaultdict(list)

    def act(self, state):
        if state not in self.shifts:
            self.shifts[state] = random.choices((-1, 0, 1), k=4)
        shifted = [a + b for a, b in zip(self.preferences[state], self.shifts[state], strict=True)]
        return random.choices(ACTIONS, softmax(shifted))[0]

    def improve(self, steps):
        for state, _, earned in steps:
            if state in self.shifts:
                self.trials[state].append((self.shifts.pop(state), earned))
                if len(self.trials[state]) == 15:
                    self.move(state, self.trials.pop(state))

    def move(self, state, trials):
        direction = [0.0] * 4
        for action in ACTIONS:
            groups = [[s for shifts, s in trials if shifts[action] == g] for g in (-1, 0, 1)]
            if all(groups):
                lower, same, higher = (sum(group) / len(group) for group in groups)
                direction[action] = 0.0 if same > max(lower, higher) else higher - lower
        norm = math.hypot(*direction) or 1.0
        moved = [
            p + 0.3 * d / norm for p, d in zip(self.preferences[state], direction, strict=True)
        ]
        self.preferences[state] = [max(preference, max(moved) - 7) for preference in moved]
