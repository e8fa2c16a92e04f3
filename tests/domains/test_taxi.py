import pytest

import structrl as srl
from structrl.domains.taxi import ABOARD, FickleState, TaxiState

DEPOT = """
+-----+
|A: |B|
| : : |
+-----+"""


def chances(taxi, state, action, key):
    totals = {}
    for outcome in taxi.outcomes(state, action):
        name = key(outcome.next_state)
        totals[name] = totals.get(name, 0) + outcome.probability
    return totals


@pytest.mark.parametrize(
    ("size", "states", "lengths"),
    [(5, 500, [10, 14, 13, 13, 10, 13]), (10, 7200, [17, 22, 20, 24, 13, 21])],
)
def test_the_probes_take_the_thesis_lengths(size, states, lengths):
    taxi = srl.Taxi(size=size)
    best = srl.solve(taxi)
    assert len(taxi.state_space) == states
    assert [1 - best.value(probe) for probe in taxi.probes] == pytest.approx(lengths)


def test_gymnasiums_rewards_and_starts_give_its_value():
    taxi = srl.Taxi(delivery_reward=20, start_at_destination=False)
    assert srl.solve(taxi).start_value == pytest.approx(7.93)


def test_only_delivery_ends_an_episode():
    taxi, at_goal = srl.Taxi(), TaxiState(0, 4, "R", "R")
    assert taxi.payoff(at_goal, "dropoff") == (-10, False)
    assert taxi.payoff(at_goal, "pickup") == (-1, False)
    assert taxi.payoff(at_goal._replace(passenger=ABOARD), "pickup") == (-10, False)
    assert taxi.payoff(at_goal._replace(passenger=ABOARD), "dropoff") == (0, True)


def test_each_slip_meets_its_own_wall():
    taxi, state = srl.Taxi(rainy=True), TaxiState(3, 0, "R", "G")
    east, west = (chances(taxi, state, move, lambda s: s[:2]) for move in ("east", "west"))
    assert east == pytest.approx({(4, 0): 0.8, (3, 1): 0.1, (3, 0): 0.1})
    assert west == pytest.approx({(3, 0): 0.9, (3, 1): 0.1})


def test_the_passenger_wavers_once_when_the_taxi_first_moves():
    taxi = srl.Taxi(fickle=True)
    (pickup,) = taxi.outcomes(FickleState(0, 4, "R", "G"), "pickup")
    blocked, moved = (
        chances(taxi, pickup.next_state, move, lambda s: s[3:]) for move in ("north", "south")
    )
    assert blocked == {("G", True): 1}
    assert moved == pytest.approx({(d, False): 0.7 if d == "G" else 0.1 for d in "RGYB"})


def test_a_map_file_is_drawn_as_it_was_read(tmp_path):
    path = tmp_path / "depot.txt"
    path.write_text(DEPOT)
    taxi = srl.make_domain(f"taxi(map={str(path)!r})")
    assert taxi.map.draw({}) == DEPOT.strip()
    assert srl.solve(taxi).value(TaxiState(0, 1, "A", "B")) == pytest.approx(-5)


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (DEPOT.replace("| : : |", "| : :  |"), "Line 4"),
        (DEPOT.replace("B", "A"), "second landmark A"),
        (DEPOT.replace("B", " "), "two landmarks"),
        (DEPOT.replace("| : : |", "| : | |"), "cuts"),
        ("|A:B|\n", "borders"),
    ],
)
def test_a_wrong_map_is_explained(picture, message):
    with pytest.raises(srl.StructRLError, match=message):
        srl.Taxi(map=picture)
