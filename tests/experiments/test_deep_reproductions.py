import math

import numpy as np

from structrl.agents.deep.lanes import Evaluation
from structrl.experiments.reproductions import deep_runs, mlsh_bandits


def test_solved_means_the_third_good_evaluation_in_a_row():
    successes = [1, 1, 0.7, 0.8, 1, 0.9, 0]
    evaluations = [Evaluation(10 * i, 0.0, each) for i, each in enumerate(successes, 1)]
    assert deep_runs.solved_at(evaluations, 0.8) == 60
    assert deep_runs.solved_at(evaluations, 0.9) == math.inf


def test_unsolved_seeds_count_against_the_median():
    results = [deep_runs.Solved(steps, [0.0]) for steps in (1000, math.inf, math.inf)]
    assert deep_runs.summary(results) == "1 of 3, median unsolved"


def test_specialised_means_one_subpolicy_for_each_target():
    def specialised(*scores):
        return mlsh_bandits._Result(np.array(scores), []).specialised

    assert specialised([40, 3], [2, 41]) and specialised([3, 40], [41, 2])
    assert not specialised([40, 3], [41, 2]) and not specialised([40, 20], [2, 41])
