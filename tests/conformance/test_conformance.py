"""Whole proof files, each marked with what a checker must say of it."""

from pathlib import Path

import pytest

from tests.kernel.marks import assert_as_marked
from tndpq.api.proofs import check_file

HERE = Path(__file__).parent


@pytest.mark.parametrize("name", sorted(str(path.relative_to(HERE)) for path in HERE.rglob("*.tndpq")))
def test_file_is_judged_as_marked(name, request):
    text = (HERE / name).read_text(encoding="utf-8")
    data = request.getfixturevalue("public_data") / "compas.csv" if "data/compas.csv" in text else None
    assert_as_marked(text, check_file(HERE / name, data))
