import math

import pytest

from tndpq.stats.tails import last_positive


@pytest.mark.parametrize(
    ("excess", "inside", "outside", "root"),
    [
        (lambda x: 2 - x * x, 0.0, 2.0, math.sqrt(2)),
        (lambda x: math.exp(40 * x) - 2, 1.0, -1.0, math.log(2) / 40),
        (lambda x: math.sqrt(max(0, 0.3 - x)) - x + 0.3, -1.0, 1.0, 0.3),
        (lambda x: -1 - x * x, -1.0, 1.0, -1.0),
    ],
)
def test_a_limit_is_found_however_curved_its_function(excess, inside, outside, root):
    found = last_positive(excess, inside, outside)
    assert found == pytest.approx(root, abs=1e-15)
    assert found == inside or excess(found) > 0
