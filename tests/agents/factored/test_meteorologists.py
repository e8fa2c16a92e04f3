import math

import numpy as np
import pytest

import structrl as srl


class Fixed:
    def __init__(self, answer, after=0):
        self.answer, self.after, self.taught = answer, after, 0

    def predict(self, question):
        return self.answer if self.taught >= self.after else None

    def observe(self, question, outcome):
        self.taught += 1


def test_only_those_that_do_not_know_are_taught():
    learners = [Fixed(0.5), Fixed(0.56, after=2)]
    ensemble = srl.KMeteorologists(learners, epsilon=0.1)
    for _ in range(2):
        assert ensemble.predict("sky") is None
        ensemble.observe("sky", 1)
    assert [learner.taught for learner in learners] == [0, 2]
    assert ensemble.predict("sky") == pytest.approx(0.53)


def test_one_is_dropped_after_m_disagreements_and_not_after_the_first():
    ensemble = srl.KMeteorologists([Fixed(0.2), Fixed(0.8)], disagreements=3)
    for outcome in (0, 1):
        ensemble.observe("sky", outcome)
        assert [ensemble.predict("sky") for _ in range(5)] == [None] * 5
        assert ensemble.live == [0, 1]
    ensemble.observe("sky", 1)
    assert ensemble.live == [1]
    assert ensemble.predict("sky") == 0.8


def test_pairs_within_half_of_epsilon_do_not_duel():
    ensemble = srl.KMeteorologists([Fixed(0.9), Fixed(0.94), Fixed(0.1)], disagreements=1)
    ensemble.observe("sky", 1)
    assert ensemble.live == [0, 1]


def test_ties_never_empty_the_ensemble():
    ensemble = srl.KMeteorologists([Fixed(np.eye(4)[i]) for i in range(3)], disagreements=1)
    ensemble.observe("sky", 3)
    assert len(ensemble.live) == 1


def test_the_midpoint_of_distributions_sums_to_one():
    forecasts = [[0.4, 0.3, 0.3], [0.3, 0.4, 0.3], [0.3, 0.3, 0.4]]
    ensemble = srl.KMeteorologists(map(Fixed, forecasts), epsilon=0.11)
    assert ensemble.predict("sky") == pytest.approx([1 / 3] * 3)


def test_the_default_keeps_the_accurate_learner():
    rng = np.random.default_rng(0)
    ensemble = srl.KMeteorologists(map(Fixed, (0.1, 0.55, 0.95)), epsilon=0.3)
    unknowns = 0
    while ensemble.predict("sky") is None:
        ensemble.observe("sky", rng.random() < 0.55)
        unknowns += 1
    assert ensemble.live == [1]
    assert unknowns == math.ceil(32 / 0.3**2 * math.log(12 / 0.05))


@pytest.mark.parametrize(
    ("learners", "outcome", "cause"),
    [
        ([], 0, "at least one"),
        ([0.5], 0, "needs predict and observe"),
        ([Fixed(0.5), Fixed(1.5)], 0, "from 0 to 1"),
        ([Fixed(0.5), Fixed([0.5, 0.5])], 0, "equally many"),
        ([Fixed(0.1), Fixed(0.9)], 2, "outcome"),
    ],
)
def test_bad_input_is_named(learners, outcome, cause):
    with pytest.raises(srl.StructRLError, match=cause):
        srl.KMeteorologists(learners).observe("sky", outcome)
