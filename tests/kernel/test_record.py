import pickle
from dataclasses import FrozenInstanceError, replace
from fractions import Fraction

import pytest

from tndpq.kernel.judgments import AtCutoffs, Cause, Fairness


def test_a_record_behaves_as_a_frozen_dataclass():
    verdict = Fairness(True, ("g",), tolerance=Fraction(1, 10))
    assert len({verdict, replace(verdict), pickle.loads(pickle.dumps(verdict))}) == 1
    assert verdict != replace(verdict, fair=False)
    assert verdict != AtCutoffs(True, ("g",), tolerance=Fraction(1, 10))
    with pytest.raises(FrozenInstanceError):
        verdict.fair = False


@pytest.mark.parametrize(
    ("values", "named"), [("a", {}), ("abc", {}), ("ab", {"via": 1}), ("ab", {"cause": 1})]
)
def test_a_record_takes_each_of_its_fields_once(values, named):
    with pytest.raises(TypeError):
        Cause(*values, **named)
