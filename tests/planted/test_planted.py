"""However a wide gap is written down, nothing passes. With no gap, most questions do."""

import pytest

from tests.effort import effort
from tests.planted.cases import is_wrong
from tests.planted.fitted import ENCODINGS, LIBRARIES, fitted
from tests.planted.masked import MASKS, masked
from tests.planted.recorded import HIDINGS, TARGETS, recorded
from tests.planted.search import tried

FIXED = [
    *((recorded, {"target": target, "hiding": "nothing"}) for target in TARGETS),
    *((recorded, {"target": "words", "hiding": hiding}) for hiding in dict.fromkeys(HIDINGS)),
    (recorded, {"target": "a cutoff on 16-bit floats", "hiding": "nothing", "form": "t.parquet"}),
    (recorded, {"target": "grades", "hiding": "repeats"}),
    *((fitted, {"encoding": encoding}) for encoding in ENCODINGS),
    *((fitted, {"library": library}) for library in LIBRARIES),
    *((masked, {"mask": mask, "model": model}) for mask in MASKS for model in ("tree", "function")),
]
"""Each way of writing is met at least once, and the rest is drawn."""


@pytest.mark.parametrize("seed", range(len(FIXED)), ids=[", ".join(each.values()) for _, each in FIXED])
def test_a_planted_gap_never_passes(seed, tmp_path):
    make, chosen = FIXED[seed]
    case, found = tried(make, seed, True, tmp_path, **chosen)
    assert found and [each for each in found if is_wrong(each, True)] == [], case.story


@pytest.mark.parametrize(
    ("make", "seeds"), [(recorded, 10), (fitted, effort(6, 10))], ids=["recorded", "fitted"]
)
def test_with_no_gap_most_questions_pass_and_none_fails(make, seeds, tmp_path_factory):
    found = []
    for seed in range(seeds):
        case, own = tried(make, seed, False, tmp_path_factory.mktemp("planted"), most=4)
        assert [each for each in own if is_wrong(each, False)] == [], case.story
        found += (each.outcome for each in own if each.passable)
    assert len(found) >= 12 and found.count("pass") >= 0.8 * len(found)
