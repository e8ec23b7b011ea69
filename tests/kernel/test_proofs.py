"""The proofs that ship with the package."""

import pytest

from tests.kernel.marks import assert_as_marked
from tndpq.api.proofs import check_file
from tndpq.files import bundled

PROOFS = bundled("proofs")


@pytest.mark.parametrize("path", sorted(PROOFS.glob("*.tndpq")), ids=lambda path: path.stem)
def test_proof_checks(path):
    result = check_file(path)
    assert result.ok, result.errors
    assert any(step.step.theorem for step in result.steps)


@pytest.mark.parametrize("path", sorted(PROOFS.glob("rejected/*.tndpq")), ids=lambda path: path.stem)
def test_near_miss_fails_where_marked(path):
    result = check_file(path)
    assert result.exit_code == 1
    assert_as_marked(path.read_text(encoding="utf-8"), result)


def test_a_hypothesis_is_carried_to_every_result():
    steps = {step.name: step for step in check_file(PROOFS / "die.tndpq").steps}
    hypothesis = "the hypothesis `assume even`: |~ face: six @ 1/6"
    assumed = {name for name, step in steps.items() if hypothesis in step.rests_on}
    assert assumed == {"even", "expected", "plausible", "room", "loaded"}
