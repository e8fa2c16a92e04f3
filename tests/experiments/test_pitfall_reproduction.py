import io

from PIL import Image

import structrl as srl


def test_the_required_claims_hold_and_the_run_is_filmed():
    result = srl.reproduce("pitfall", seeds=1, jobs=1)
    assert [claim.holds for claim in result.claims if claim.required] == [True, True]
    assert Image.open(io.BytesIO(result.files["pitfall.gif"])).n_frames > 80
    text = "\n".join(line for section in result.sections for line in section.text())
    assert "contact, 1 of 1 seeds: equal terms, different results, as in jump_right" in text
    assert "harry.x += 20" in text
