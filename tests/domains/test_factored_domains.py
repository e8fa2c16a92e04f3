from collections import Counter, defaultdict

import numpy as np
import pytest

import structrl as srl
from structrl.core.parents import structures_of
from structrl.planning.solve import solve_model


class Tangle(srl.FactoredDomain):
    """Two variables that are not neighbours move together, and episodes end."""

    actions, gamma = ("stir", "rest"), 0.9

    def __init__(self):
        self.variables = {"a": (0, 1), "b": "xyz", "only": [0], "c": (0, 1)}

    def starts(self):
        return [(0, "x", 0, 0)]

    def parents(self):
        stir = srl.Parents({("a", "c"): ["b"], "b": ["c"]}, reward=[["a"], ["b"]], ending=["c"])
        return {"stir": stir, "rest": srl.Parents(reward=["a", "c"], ending=[])}

    def next_values(self, variable, action, given):
        if variable == ("a", "c"):
            return {(0, 1): 0.3, (1, 0): 0.7} if given["b"] == "x" else {(0, 0): 0.6, (1, 1): 0.4}
        if (variable, action) == ("b", "stir"):
            return {"x": 0.5, "yz"[given["c"]]: 0.5}
        return {given[variable]: 1.0}

    def reward(self, action, given):
        return given.get("a", 0) - given.get("c", 0) + 2 * (given.get("b") == "z")

    def ends(self, action, given):
        return 0.1 + 0.2 * given.get("c", 0)


def chance_of_failing(domain, state, action, machine):
    return sum(o.probability for o in domain.outcomes(state, action) if not o.next_state[machine])


def test_sysadmin_by_arithmetic():
    ring, state = srl.SysAdmin(6), (1, 1, 1, 0, 1, 0)
    failing = [chance_of_failing(ring, state, "reboot m3", machine) for machine in range(6)]
    assert failing == pytest.approx([0.35, 0.05, 0.35, 0, 0.65, 1])
    assert {o.reward for o in ring.outcomes(state, "reboot m3")} == {3}
    assert {o.reward for o in ring.outcomes(state, "wait")} == {4}


@pytest.mark.parametrize(
    ("topology", "failing"), [("one-way", [1, 0.35, 0.05, 0.05]), ("star", [1, 0.35, 0.35, 0.35])]
)
def test_other_topologies(topology, failing):
    domain = srl.SysAdmin(4, topology)
    chances = [chance_of_failing(domain, (0, 1, 1, 1), "wait", i) for i in range(4)]
    assert chances == pytest.approx(failing)


def test_one_machine_has_a_closed_form():
    # Wait while it runs and reboot when it is down, where V(down) = −1 + γ·V(up).
    value = (1 - 0.95 * 0.05) / (1 - 0.95 * 0.95 - 0.95**2 * 0.05)
    assert srl.solve("sysadmin(size=1)").start_value == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("gamma", [0.0, 0.9, 0.999])
@pytest.mark.parametrize(
    "domain", [srl.SysAdmin(5), srl.SysAdmin(5, "one-way"), srl.SysAdmin(5, "star"), Tangle()]
)
def test_backups_through_factors_agree_with_the_flat_table(domain, gamma):
    best = srl.solve(domain, gamma)
    flat = solve_model(domain.require_model("The test"), gamma)
    assert best.method == "factored-backups"
    assert best.error_bound <= 1e-6
    assert np.abs(best.values - flat.values).max() <= best.error_bound + flat.error_bound + 1e-9


def test_twelve_machines_solve_without_a_table():
    domain = srl.SysAdmin(12)
    best, state = srl.solve(domain), (1, 1, 0) * 4
    outcomes = list(domain.outcomes(state, best.action(state)))
    backed_up = sum(o.probability * (o.reward + 0.95 * best.value(o.next_state)) for o in outcomes)
    assert best.value(state) == pytest.approx(backed_up, abs=1e-5)
    assert domain.model is None


@pytest.mark.parametrize(
    ("domain", "state", "action"),
    [(srl.SysAdmin(4), (1, 0, 1, 1), "wait"), (Tangle(), (1, "x", 0, 1), "stir")],
)
def test_both_samplers_match_the_outcomes(domain, state, action):
    states, rng = domain.state_space, np.random.default_rng(0)
    simulator = domain.simulator(states, None, 0, 0.9)
    pair = states.index(state), domain.actions.index(action)
    steps = [simulator.step(*pair) for _ in range(20_000)]
    compiled = Counter((states[step[0]], *step[1:3]) for step in steps)
    plain = Counter(domain.sample(state, action, rng)[1:4] for _ in range(4000))
    for counts in (compiled, plain):
        shares = {outcome: count / counts.total() for outcome, count in counts.items()}
        truth = {o[1:4]: o.probability for o in domain.outcomes(state, action)}
        assert shares == pytest.approx(truth, abs=0.02)


def test_a_huge_ring_is_sampled_but_refused_with_its_size():
    domain = srl.SysAdmin(100)
    step = domain.sample(domain.starts()[0], "wait", np.random.default_rng(0))
    assert step.reward == 100
    for refused in (srl.solve, srl.FactoredRMax, srl.MetRMax):
        with pytest.raises(srl.TooLargeError, match=f"{2**100:,} states"):
            refused(domain)


@pytest.mark.parametrize(
    ("method", "result", "cause"),
    [
        ("next_values", lambda variable, action, given: 0, "expected a dict"),
        ("next_values", lambda variable, action, given: {(0, 0): 0.5}, "sum to 0.5"),
        ("next_values", lambda variable, action, given: {(0, 7): 1.0}, "not among its values"),
        ("reward", lambda action, given: given["c"], "reads c, which is not among"),
        ("reward", lambda action, given: float("nan"), "reward of stir"),
        ("parents", lambda: srl.Parents({"a": ["q"]}), "Unknown variable 'q'"),
        ("parents", lambda: {"stir": srl.Parents()}, "parents of rest"),
        ("parents", lambda: srl.Parents({"a": [], ("a", "b"): []}), "not yet described"),
    ],
)
def test_a_wrong_definition_is_named(method, result, cause):
    domain = Tangle()
    setattr(domain, method, result)
    with pytest.raises(srl.StructRLError, match=cause):
        srl.solve(domain)


@pytest.mark.parametrize("rainy", [False, True])
@pytest.mark.parametrize("fickle", [False, True])
def test_the_parents_of_taxi_reproduce_its_table(rainy, fickle):
    taxi = srl.Taxi(rainy=rainy, fickle=fickle)
    names = [variable.name for variable in taxi.states().variables]
    structures = structures_of(taxi.parents(), names, taxi.action_space)
    for action, (groups, (reward,), ending) in zip(taxi.actions, structures, strict=True):
        rows = {}
        for state in taxi.states():
            outcomes, joint = list(taxi.outcomes(state, action)), defaultdict(float)
            for name, parents in (("reward", reward), ("terminated", ending)):
                seen = {getattr(outcome, name) for outcome in outcomes}
                assert rows.setdefault((name, *(state[i] for i in parents)), seen) == seen
            for outcome in outcomes:
                joint[outcome.next_state] += outcome.probability * (not outcome.terminated)
            product = dict.fromkeys(joint, 1.0)
            for group, parents in groups.items() if any(joint.values()) else ():
                marginal = defaultdict(float)
                for after, chance in joint.items():
                    marginal[tuple(after[i] for i in group)] += chance
                row = {values: round(chance, 9) for values, chance in marginal.items()}
                assert rows.setdefault((group, *(state[i] for i in parents)), row) == row
                for after in joint:
                    product[after] *= marginal[tuple(after[i] for i in group)]
            assert all(abs(product[s] - p) < 1e-9 for s, p in joint.items() if p)


def test_the_terrain_swaps_the_controls():
    terrain = srl.Terrain(stall=0)
    (start,) = terrain.starts()
    ahead = next(terrain.outcomes(start, 2)).next_state
    assert ahead == (6, 7, "east")
    assert next(terrain.outcomes(ahead, 2)).next_state == start
    assert srl.solve(terrain).start_value == pytest.approx(0.75)
