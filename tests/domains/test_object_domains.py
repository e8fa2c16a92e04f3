import pytest

import structrl as srl


@pytest.mark.parametrize("spec", ["taxi", "taxi(fickle=True, delivery_reward=20)"])
def test_the_payoff_on_objects_is_taxis_own(spec):
    taxi = srl.make_domain(spec)
    objects = taxi.objects()
    for state in taxi.states():
        for action in taxi.actions:
            assert objects.payoff(objects.scene(state), action) == taxi.payoff(state, action)


def test_a_lock_costs_the_wrong_bits_and_one_step_to_open():
    assert srl.solve(srl.BitLock(5, relevant=3)).start_value == pytest.approx(-(1.5 + 1))


def test_a_door_needs_the_detour_for_its_key():
    assert srl.solve(srl.KeysAndDoors("######\n#kSDG#\n######")).start_value == pytest.approx(-3)


@pytest.mark.parametrize(("powered", "reward", "ends"), [(False, -100, True), (True, 20, False)])
def test_walking_into_a_ghost(powered, reward, ends):
    game = srl.PacMan("#####\n#PG.#\n#####")
    (outcome,) = game.outcomes(game.starts()[0]._replace(powered=powered), "east")
    assert (outcome.reward, outcome.terminated) == (reward, ends)


@pytest.mark.parametrize("picture", ["####\n#S G\n####", "####\n#SX#\n####", "###\n#S#\n###"])
def test_bad_maps_are_refused(picture):
    with pytest.raises(srl.StructRLError, match="map"):
        srl.KeysAndDoors(picture)
