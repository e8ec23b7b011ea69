import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import tndpq


@pytest.fixture(scope="session")
def _people():
    rng, n = np.random.default_rng(5), 120
    frame = pd.DataFrame(
        {
            "sex": rng.choice(["Male", "Female"], n),
            "race": rng.choice(["a", "b", "c"], n),
            "job": rng.choice(["clerk", "cook", "pilot"], n),
            "age": rng.integers(20, 60, n),
            "hours-worked": rng.normal(40, 5, n).round(1),
        }
    )
    score = (frame["sex"] == "Male") + (frame["age"] - 40) / 10 + rng.normal(0, 1, n)
    return frame.assign(hired=np.where(score > 0.5, "yes", "no"))


@pytest.fixture
def people(_people):
    return _people.copy()


@pytest.fixture
def fit():
    def fitted(frame, texts, numbers=("age", "hours-worked"), last=None, y="hired", handed=None):
        encoder = OneHotEncoder(handle_unknown="ignore")
        first = make_column_transformer((encoder, list(texts)), (StandardScaler(), list(numbers)))
        pipeline = make_pipeline(first, LogisticRegression() if last is None else last)
        return pipeline.fit(frame[handed or [*texts, *numbers]], frame[y])

    return fitted


@pytest.fixture
def audit(tmp_path):
    """Every audit's certificate must check, and prove just what the findings say."""

    def run(data, model, protected=("sex", "race"), target="hired", confirm=True, **keywords):
        proof, keywords = tmp_path / "audit.tndpq", {"twins_only": data is not None, **keywords}
        result = tndpq.verify(
            data, model=model, protected=list(protected), target=target, certificate=proof, **keywords
        )
        assert tndpq.check(proof, model=model if confirm else None).ok
        theorems = [line for line in proof.read_text().splitlines() if line.startswith("theorem")]
        decided = [each for each in result.findings if each.verdict != "undecided"]
        claims = [line.partition(". ")[2].rpartition(" by ")[0] for line in theorems]
        assert sorted(claims) == sorted(each.judgment for each in decided)
        assert repr(result) and result._repr_html_()
        result.verdicts = [each.verdict for each in result.findings]
        return result

    return run
