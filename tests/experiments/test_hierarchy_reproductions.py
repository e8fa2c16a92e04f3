"""The reproductions with given hierarchies, on few seeds."""

import pytest

from structrl.experiments.reproduce import reproduce
from structrl.experiments.reproductions import feudal_maze, maxq_taxi


@pytest.mark.parametrize("name", ["hallway-options", "maxq-taxi", "feudal-maze"])
def test_the_required_claims_hold(name, monkeypatch, tmp_path):
    monkeypatch.setattr(maxq_taxi, "GRID", maxq_taxi.GRID[-2:])
    for module in (maxq_taxi, feudal_maze):
        monkeypatch.setattr(module, "TUNING_SEEDS", 1)
    result = reproduce(name, seeds=5, jobs=1)
    assert [each for each in result.claims if each.required and not each.holds] == []
    assert result.save(tmp_path, name)[0].stat().st_size > 10_000
