import itertools

import numpy as np
import pytest

import structrl as srl
from structrl.experiments.lifelong import adaptation, first_task, task_sequence


class Bandit(srl.Domain):
    actions = (0, 1)

    def __init__(self, best):
        self.best = best

    def starts(self):
        return ["here"]

    def outcomes(self, state, action):
        return [srl.Outcome(1.0, state, float(action == self.best), True)]


class Stubborn:
    """Switches arms after `patience` losses, or at once when told of a change."""

    def __init__(self, domain, seed, patience=30):
        self.arm, self.losses, self.patience = 0, 0, patience

    def act(self, state):
        return self.arm

    def observe(self, state, action, reward, *rest):
        self.losses += not reward
        if self.losses == self.patience:
            self.arm, self.losses = 1 - self.arm, 0


class Told(Stubborn):
    def task_changed(self):
        self.arm = 1 - self.arm


def test_recovery_and_what_is_kept_by_arithmetic():
    agents = {"slow": Stubborn, "told": Told, "never": lambda d, seed: Stubborn(d, seed, 10**6)}
    tasks = srl.Tasks([Bandit(0), Bandit(1)], in_order=True)
    study = srl.compare(tasks, agents, steps=200, change_every=100, seeds=2, jobs=1)
    found = study.adaptation().set_index("agent")
    assert found.kept.tolist() == pytest.approx([-0.3, 0.0, -1.0])
    assert found.after_change.tolist() == [0.0, 1.0, 0.0]
    assert found.recovery.tolist() == [32, 0, np.inf]  # A point covers two steps.
    assert study.frame().groupby("task").step.max().tolist() == [100, 200]
    assert study.optimum() == [1.0, 1.0]
    assert len(study.plot().axes) == 2


def test_an_agent_that_gains_from_earlier_tasks_keeps_something():
    scores = np.array([[[0, 0, 0, 1.0], [0, 1, 1, 1], [0, 1, 1, 1]]] * 3)
    found = adaptation(scores, np.array([10, 20, 30, 40.0]))
    assert (found["kept"], found["recovery"]) == (0.5, 20)


def test_a_meta_learner_is_given_the_distribution():
    given = []

    class Meta(Stubborn):
        meta_learns = True

        def train_on(self, domain, steps, seed, **options):
            given.append((domain, steps))
            return srl.train(Stubborn(domain, seed), domain, steps, seed, **options)

    tasks = srl.Tasks([Bandit(0), Bandit(1)])
    study = srl.compare(tasks, [Meta, Stubborn], steps=500, seeds=1, jobs=1)
    assert given == [(tasks, 500)]
    assert study.adaptation().agent.tolist() == ["Stubborn"]


def test_the_tasks_depend_on_the_seed_alone_and_always_change():
    def goals(seed):
        rooms = srl.make_domain("four-rooms-goals(goals=[(1, 1), (9, 9), (3, 6)])")
        return [task.goals[0] for task in itertools.islice(task_sequence(rooms, seed), 12)]

    assert goals(0) == goals(0) != goals(1)
    assert all(one != other for one, other in itertools.pairwise(goals(0)))


def test_an_old_goal_becomes_an_ordinary_cell():
    corridors = srl.Tasks(["grid(grid='S.G..')", "grid(grid='S...G')"], in_order=True)
    origin = first_task(corridors, 0, 2)
    assert origin.model.available.all(axis=1).tolist() == [True] * 5
    assert srl.solve(corridors, 1.0).start_value == -2
    study = srl.compare(corridors, "q-learning(epsilon=0.0)", steps=4000, change_every=2000, jobs=1)
    assert study.scores("q-learning(epsilon=0.0)").mean(axis=0)[[49, 99]].tolist() == [-2, -4]


def test_q_learning_drops_and_recovers_when_the_goal_moves():
    study = srl.compare("four-rooms-goals", "q-learning", steps=300_000, seeds=10, jobs=1)
    (row,) = study.adaptation_rows
    assert row["after_change"] < row["before_change"] / 2
    assert row["after_change"] < row["later_tasks"]


@pytest.mark.parametrize(
    ("domain", "message"),
    [
        ("tasks(of=['taxi', 'lock'])", "different actions"),
        ("tasks(of=['taxi', 'taxi(size=10)'])", "different states"),
        ("tasks(of=[])", "a list of domains"),
        ("four-rooms-goals(goals=[(0, 0)])", "is a wall"),
        ("four-rooms-goals", "multiple of change_every"),
    ],
)
def test_a_mistake_in_the_tasks_is_named(domain, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.compare(domain, "q-learning", steps=100, change_every=30)
