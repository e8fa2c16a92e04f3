import pytest

import structrl as srl


@pytest.mark.parametrize(("name", "claims"), [("combination-lock", 3), ("propagation", 8)])
def test_the_claims_hold(name, claims):
    result = srl.reproduce(name, seeds=20, jobs=1)
    assert [claim.holds for claim in result.claims] == [True] * claims
