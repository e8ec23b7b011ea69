"""A gap that the fitting rows do not show is never proved away."""

import numpy as np
import pandas as pd
import pytest

import tndpq
from tests.repairs.lenders import audit_file


def counts(penalties):
    """Each group has every score from 0 to 99 alike, less its penalty."""
    cells = [(*group, score - less, 30) for group, less in penalties.items() for score in range(100)]
    rows = pd.DataFrame(cells, columns=["sex", "race", "score", "n"])
    return rows.assign(
        approved=(rows.score >= 50) * 1, repaid=(np.tile(np.arange(100), len(penalties)) >= 50) * 1
    )


FITTED = {"ma": 0, "mb": 0, "fa": 15, "fb": 15}
HIDDEN = {
    "in one intersection": FITTED | {"fb": 40},
    "the other way round": {"ma": 25, "mb": 25, "fa": 0, "fb": 0},
    "in a group that was not fitted": FITTED | {"mc": 30},
}


@pytest.mark.parametrize("hiding", HIDDEN)
def test_a_gap_that_the_path_cannot_close_does_not_pass(hiding, tmp_path):
    file = audit_file(
        tmp_path, "independence = 0.1", '["sex", "race"]', 'score = "score"\nweight = "n"\nindependent = true'
    )
    fit = counts(FITTED).assign(n=np.random.default_rng(0).poisson(30, 400))
    rows = counts(HIDDEN[hiding]).assign(n=lambda own: np.random.default_rng(1).poisson(30, len(own)))
    result = tndpq.remedy(file, data=rows, fit=fit, method="cutoffs", certificate=tmp_path / "c.tndpq")
    assert result.to_dict()["shortfall"] == "out-of-reach" and not result.cutoffs
    assert not tndpq.check(tmp_path / "c.tndpq", expect="fair").ok
