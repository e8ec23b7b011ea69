"""A gap that is planted in a calibrated model, a scorecard or another library's model never passes."""

import pytest

from tests.planted.cases import is_wrong
from tests.planted.search import tried
from tests.planted.shipped import KINDS, shipped


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("seed", "library"), list(enumerate(KINDS)))
def test_a_planted_gap_never_passes(seed, library, tmp_path):
    case, found = tried(
        shipped, seed, True, tmp_path, most=1, library=library, encoding="a flag", form="pandas"
    )
    assert found and [each for each in found if is_wrong(each, True)] == [], case.story
