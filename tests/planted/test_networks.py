"""A gap that is planted in a network never passes, and a network that has none does not fail."""

import pytest

from tests.planted.cases import answers, is_wrong
from tests.planted.networks import KINDS, networks
from tests.planted.search import tried


@pytest.mark.parametrize(("seed", "library"), list(enumerate(KINDS)))
def test_a_planted_gap_never_passes(seed, library, tmp_path):
    encoding = ("a flag", "one-hot", "a standardised flag")[seed % 3]
    case, _ = tried(networks, seed, True, tmp_path, 0, library=library, encoding=encoding, form="pandas")
    found = list(answers(case, tmp_path, ["twins_within"]))
    assert [each.outcome for each in found] == ["fail", "fail"], case.story


def test_with_no_gap_twins_pass(tmp_path):
    case, _ = tried(networks, 0, False, tmp_path, 0, library="perceptron", encoding="a flag", form="pandas")
    found = list(answers(case, tmp_path, ["twins"]))
    assert found[0].outcome == "pass" and not any(is_wrong(each, False) for each in found), case.story
