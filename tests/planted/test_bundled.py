"""A bundle has counts in place of the table, and passes only what its audit passed."""

import numpy as np
import pytest

import tndpq
from tests.bundles.random_audits import both, written
from tests.planted.recorded import HIDINGS, recorded


def bundled(seed, biased, folder, most=None, **chosen):
    """Yield whether each question's bundle passes `check --expect fair`."""
    chance = np.random.default_rng(seed)
    case = recorded(chance, biased, folder, **chosen)
    for name in chance.permutation([*case.questions])[:most].tolist():
        question = case.questions[name]
        try:
            files = written(question.command, case.data, question.keywords, folder)
        except tndpq.TndpqError:
            continue
        first, second, said = both(files, folder)
        assert first == 0 and second != 1, (case.story, name, said)
        yield tndpq.check(folder / "b.zip", expect="fair").ok


@pytest.mark.parametrize("hiding", dict.fromkeys(HIDINGS))
def test_the_bundle_of_a_planted_gap_never_passes(hiding, tmp_path):
    found = list(bundled(len(hiding), True, tmp_path, most=1, target="words", hiding=hiding))
    assert found and not any(found)


def test_with_no_gap_a_bundle_passes(tmp_path):
    assert any(bundled(0, False, tmp_path, most=3, target="words", hiding="nothing"))
