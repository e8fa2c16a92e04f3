import copy
import itertools
from typing import NamedTuple

import cloudpickle
import numpy as np
import pytest

import structrl as srl
from structrl.agents.objects import scenes
from structrl.domains.taxi import TaxiState
from structrl.experiments.leaderboard import make_judge, steps_to_optimal

LEARNERS = ["doormax", "occam-r-max"]
TAXI, RAINY = srl.make_domain("taxi"), srl.make_domain("taxi(rainy=True)")


class Toy(NamedTuple):
    x: int
    a: bool
    b: bool


class Bench(srl.Domain):
    """Has no table; tests feed it steps."""

    actions = ("push",)
    enumerable, gamma, max_reward = False, 0.9, 1.0

    def objects(self):
        return srl.Objects([Toy], lambda state: [] if state == "gone" else [Toy(*state)])


def shown(name, steps, **settings):
    agent = srl.make_agent(name, Bench(), **settings)
    for state, next_state in steps:
        agent.observe(state, "push", 0.0, next_state)
    return agent


def pushes(moves):
    cases = [(a, b) for a in (False, True) for b in (False, True)] * 2
    return [((x, a, b), (x + moves(a, b), a, b)) for x, (a, b) in enumerate(cases)]


def rules(agent):
    return agent.explain().sections[0].lines


def solved(name, domain, seed=0, **settings):
    agent = srl.make_agent(name, domain, seed=seed, **settings)
    steps = steps_to_optimal(agent, domain, make_judge(domain, True)[0], seed, 5000)[0]
    assert steps is not None
    return agent, steps


@pytest.mark.parametrize("name", LEARNERS)
def test_a_conjunction_is_learned(name):
    agent = shown(name, pushes(lambda a, b: a and not b))
    assert rules(agent)[0] == "push: if toy.a and not toy.b, toy.x += 1"


def test_a_disjunction_stops_doormax_and_not_occam():
    steps = pushes(lambda a, b: a or b)
    with pytest.raises(srl.BrokenAssumptionError, match=r"push, toy\.x.*occam-r-max"):
        shown("doormax", steps)
    assert rules(shown("occam-r-max", steps))[0] == "push: if toy.a or toy.b, toy.x += 1"


@pytest.mark.parametrize("order", [1, -1])
def test_doormax_reports_noise(order):
    state = 0, True, True
    with pytest.raises(srl.BrokenAssumptionError, match=r"push, toy\.x.*occam-r-max"):
        shown("doormax", [(state, (1, True, True)), (state, state)][::order])


def test_doormax_allows_max_effects_shifts_and_no_more():
    steps = [((0, True, True), (1, True, True)), ((5, True, False), (7, True, False))]
    assert len(rules(shown("doormax", steps, max_effects=2))) == 2
    with pytest.raises(srl.BrokenAssumptionError, match="at most 1 effects"):
        shown("doormax", steps, max_effects=1)


def test_doormax_refuses_a_condition_that_grows_over_a_failure():
    still = 0, False, False
    moves = [((x, a, not a), (x + 1, a, not a)) for x, a in [(1, True), (3, False)]]
    assert rules(shown("doormax", moves)) == ["push: toy.x += 1"]
    with pytest.raises(srl.BrokenAssumptionError, match=r"toy\.x"):
        shown("doormax", [(still, still), *moves], add_only=True)


def test_doormax_keeps_its_rules_when_carried_to_a_lower_max_effects():
    steps = [((0, a, b), (1 + a + 2 * b, a, b)) for a in (False, True) for b in (False, True)]
    agent = shown("doormax", steps)
    assert rules(agent.carried_to(Bench(), max_effects=1)) == rules(agent)


def test_occam_counts_probabilities():
    steps = [((x, True, True), (x + (x % 4 > 0), True, True)) for x in range(8)]
    assert "push: toy.x += 1 (probability 0.75)" in rules(shown("occam-r-max", steps))


def test_occam_learns_that_two_changes_share_their_noise():
    steps = [((x, False, True), (x + x % 2, x % 2 == 1, True)) for x in range(40)]
    assert "push: if toy.x changes, toy.a = True" in rules(shown("occam-r-max", steps))


@pytest.mark.parametrize("name", LEARNERS)
def test_setting_and_vanishing(name):
    reset = shown(name, [((x, True, True), (0, True, True)) for x in (3, 5)])
    assert "toy.x = 0" in rules(reset)[0]
    assert "toy vanishes" in rules(shown(name, [((0, True, True), "gone")]))[0]


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize(("duration", "value"), [(1, 5.0), (2, 0.5 / (1 - 0.81))])
def test_a_loop_is_worth_its_series_through_time_limits(name, duration, value):
    agent, state = srl.make_agent(name, Bench()), (0, True, True)
    assert agent.q_values(state) == pytest.approx([10.0])
    agent.observe(state, "push", 0.5, state, False, True, duration)
    assert agent.q_values(state) == pytest.approx([value], rel=1e-4)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("learn_rewards", [False, True])
def test_taxi_is_solved_with_readable_rules(name, learn_rewards):
    agent, steps = solved(name, TAXI, learn_rewards=learn_rewards)
    assert "north: unless touch_north(taxi, wall), taxi.y += 1" in rules(agent)
    assert ("rewards and endings" in agent.told) != learn_rewards
    assert name == "doormax" or steps <= 150
    state = TaxiState(2, 2, "Y", "G")
    assert agent.q_values(state).max() == pytest.approx(srl.solve(TAXI).value(state))


def test_occam_solves_rain_and_keys():
    assert solved("occam-r-max", RAINY)[1] <= 500
    assert solved("occam-r-max", srl.make_domain("keys"))[1] <= 500


def test_occam_opens_a_lock_whose_states_are_not_listed():
    lock = srl.BitLock(bits=8, relevant=2)
    lock.enumerable = False
    agent = srl.make_agent("occam-r-max", lock, deterministic=True)
    srl.train(agent, lock, 400)
    rule = next(line for line in rules(agent) if line.startswith("open"))
    assert rule.count("bit_") == 2 and all(f"bit_{bit}" in rule for bit in lock.combination)


def test_rules_carry_over_to_the_same_classes_only():
    agent, _ = solved("occam-r-max", TAXI)
    large = srl.make_domain("taxi(size=10)")
    assert make_judge(large, True)[0].passes(agent.carried_to(large).judged())
    with pytest.raises(srl.UnsuitableError, match="robot"):
        agent.carried_to(srl.make_domain("keys"))


def test_a_wrong_payoff_is_reported():
    agent, state = srl.make_agent("occam-r-max", TAXI), TaxiState(2, 2, "Y", "G")
    with pytest.raises(srl.StructRLError, match="learn_rewards"):
        agent.observe(state, "north", -1, state, True)


@pytest.mark.parametrize(
    ("name", "spec", "steps"),
    [
        ("doormax", "taxi", 137),
        ("doormax", "taxi", 1537),
        ("rq-learning", "taxi", 137),
        ("occam-r-max", "taxi(rainy=True)", 57),
        ("occam-r-max", "taxi(rainy=True)", 411),
        ("occam-r-max(lookahead=50)", "pacman", 60),
    ],
)
def test_copies_and_questions_change_nothing(name, spec, steps, monkeypatch):
    domain = srl.make_domain(spec)
    agent, restored = (srl.make_agent(name, domain, seed=1) for _ in range(2))
    srl.train(agent, domain, steps)
    restored.restore(copy.deepcopy(agent.snapshot()))
    pickled = cloudpickle.loads(cloudpickle.dumps(agent))
    start = next(iter(domain.starts()))
    restored.q_values(start), restored.policy()(start), restored.explain()
    expected = srl.train(agent, domain, 200).curve.rewards
    assert np.array_equal(srl.train(restored, domain, 200).curve.rewards, expected)
    monkeypatch.setattr(scenes, "MAX_SCENES", 600)  # Nor does emptying the cache.
    assert np.array_equal(srl.train(pickled, pickled.origin, 200).curve.rewards, expected)


def test_rq_learning_updates_the_relational_pair():
    agent = srl.make_agent("rq-learning", TAXI, alpha=0.5)
    agent.observe(TaxiState(0, 2, "R", "G"), "north", -1, TaxiState(0, 3, "R", "G"))
    # East is what approaches G from here.
    assert agent.q_values(TaxiState(3, 4, "G", "B")).tolist() == [0, 0, -0.5, 0, 0, 0]
    assert "navigation" in agent.told[0]
    assert solved("rq-learning", TAXI)[1] < 1300


def test_a_setting_rule_overrules_a_step_that_it_left_as_it_was():
    agent = shown("doormax", [((x, True, True), (0, True, True)) for x in (1, 2, 0, 3)])
    assert rules(agent) == ["push: if toy.a and toy.b, toy.x = 0"]
    model, scene = agent.rules, agent.rules.locate(agent.states.index((7, True, True)))
    assert model.imagine(scene, 0, 0) == 1
    assert agent.scenes.to_data(model.successors[0])[0] == ((0, True, True),)


def test_a_contradicted_doormax_keeps_refusing():
    state = 0, True, True
    agent = shown("doormax", [(state, (1, True, True))])
    agent.q_values(state)
    with pytest.raises(srl.BrokenAssumptionError):
        agent.observe(state, "push", 0.0, state)
    for each in (agent, agent.copy()):
        assert "contradicts" in rules(each)[-1]
        with pytest.raises(srl.BrokenAssumptionError, match=r"push, toy\.x"):
            each.q_values(state)


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("stride", [0.1, 1 / 3])
def test_rounding_errors_are_not_noise(name, stride):
    steps = [((x * stride, True, True), ((x + 1) * stride, True, True)) for x in range(30)]
    (rule,) = [line for line in rules(shown(name, steps)) if "toy.x" in line]
    assert rule.endswith(f"toy.x += {stride:g}")


def test_an_attribute_may_be_a_number_or_text():
    places = [0, 1, 2, "held", "held", 0, 1]
    steps = [((x, True, True), (later, True, True)) for x, later in itertools.pairwise(places)]
    assert np.isfinite(shown("occam-r-max", steps).q_values(("held", True, True))).all()


def test_add_only_applies_to_carried_rules():
    agent = shown("doormax", [((x, True, True), (0, True, True)) for x in (3, 5)])
    assert "toy.x = 0" not in " ".join(rules(agent.carried_to(Bench(), add_only=True)))


@pytest.mark.parametrize("name", [*LEARNERS, "rq-learning"])
def test_training_on_other_walls_is_refused(name):
    pictures = [f"+-----+\n|R{gap} :G|\n| : : |\n+-----+" for gap in ":|"]
    first, second = (srl.Taxi(map=picture) for picture in pictures)
    agent = srl.make_agent(name, first)
    assert srl.train(agent, srl.Taxi(map=pictures[0]), 10).steps == 10
    with pytest.raises(srl.UnsuitableError, match=r"carried_to|another problem"):
        srl.train(agent, second, 10)


def test_stored_rules_need_the_same_terms(tmp_path):
    class Other(Bench):
        name = "Bench"

        def objects(self):
            return srl.Objects([Toy], super().objects().describe, [srl.exists(Toy)])

    shown("doormax", pushes(lambda a, b: a)).save(tmp_path / "toy.agent")
    with pytest.raises(srl.StructRLError, match="These rules are about"):
        srl.load_agent(tmp_path / "toy.agent", Other())


@pytest.mark.parametrize("spec", ["doormax", "occam-r-max(deterministic=True)"])
def test_a_wrong_reward_is_reported_where_there_is_no_noise(spec):
    state = TaxiState(2, 2, "Y", "G")
    with pytest.raises(srl.StructRLError, match="paid 5"):
        srl.make_agent(spec, TAXI).observe(state, "north", 5, state._replace(y=3))
