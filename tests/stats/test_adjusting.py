"""The fit and the two tests of the adjusted gap, against scikit-learn and SciPy."""

import numpy as np
import pytest
from scipy.stats import fisher_exact
from sklearn.linear_model import LogisticRegression

from tndpq.kernel.table.adjustment import Control
from tndpq.kernel.values import Value
from tndpq.stats.adjusting import logistic
from tndpq.stats.adjusting.features import features_of
from tndpq.stats.adjusting.tests import cut_strata, within_strata


@pytest.mark.parametrize("many", [10**6, 100], ids=["from nothing", "from a few profiles"])
def test_the_fit_is_scikit_learns(monkeypatch, many):
    for module in ("logistic", "features"):
        monkeypatch.setattr(f"tndpq.stats.adjusting.{module}.MANY", many)
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 600))
    job, rows = random.integers(0, 3, 600).astype(float), random.integers(1, 4, 600).astype(float)
    hit = random.random(600) < 1 / (1 + np.exp(-x * y - job))
    y[::9] = np.nan
    controls = {"x": Control(x), "y": Control(y), "job": Control(job, tuple(map(Value, "abc")))}
    features = features_of(controls, rows)
    first, second = (features.factors[places].astype(float) for places in features.pairs)
    columns = np.vstack([features.main, first * second, features.indicators.toarray().T]).T
    scaled = (columns / np.sqrt(features.ridge))[:, 1:]
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(scaled, hit, rows)
    assert logistic.fitted_scores(features, rows, rows * hit) == pytest.approx(
        theirs.decision_function(scaled), abs=1e-3
    )


def test_one_stratum_is_fishers_test():
    member, outcome, weights = np.array([[1.0, 1, 0, 0], [1, 0, 1, 0], [12, 5, 7, 16]])
    found = within_strata(np.zeros(4, np.intp), member, outcome, weights)
    assert (found.p_value, found.gap) == pytest.approx(
        (fisher_exact([[12, 5], [7, 16]]).pvalue, 12 / 17 - 7 / 23)
    )


def test_strata_hold_twenty_rows_keep_ties_and_part_what_is_given():
    scores = np.r_[np.arange(45.0), np.full(30, 50.0), 60, 61]
    given = np.r_[np.zeros(76, np.intp), 1]
    assert np.bincount(cut_strata(given, scores, np.ones(77))).tolist() == [20, 20, 5, 30, 1, 1]
