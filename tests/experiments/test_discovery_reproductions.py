import pytest

from structrl.experiments.reproduce import reproduce


@pytest.mark.parametrize(
    ("name", "words"),
    [("bottlenecks", "doorways"), ("option-critic", "deliberation"), ("value-options", "optimal")],
)
def test_the_claims_that_need_few_seeds_hold(name, words, tmp_path):
    result = reproduce(name, seeds=3, jobs=1)
    assert {claim.holds for claim in result.claims if words in claim.claim} == {True}
    assert result.save(tmp_path, name)[0].stat().st_size > 10_000
