import structrl as srl
from structrl.experiments.reproductions import bit_lock, pacman


def test_taxi_scaling_keeps_its_promises():
    claims = srl.reproduce("taxi-scaling", seeds=2, jobs=1).claims
    assert [claim.claim for claim in claims if claim.required and not claim.holds] == []


def test_occam_overtakes_doormax_on_the_lock(monkeypatch):
    monkeypatch.setattr(bit_lock, "SIZES", (6, 7, 8))
    result = srl.reproduce("bit-lock", seeds=1, jobs=1)
    _, doormax, occam = result.sections[0].rows[-1]
    assert doormax >= 2**8 * 7 / 8 > occam


def test_pacman_learns_the_ghosts_moves(monkeypatch):
    for name, value in {"CHECKPOINTS": (0, 200), "GAMES": 2, "LOOKAHEAD": 30}.items():
        monkeypatch.setattr(pacman, name, value)
    claims = srl.reproduce("pacman", seeds=1, jobs=1).claims
    assert all(c.holds for c in claims if "chances" in c.claim or "DOORmax" in c.claim)
