from pathlib import Path
from textwrap import dedent

import pytest

from tndpq.api.proofs import check_text


@pytest.fixture
def checked(tmp_path):
    """The steps of a proof, by name. `table` is the text of t.csv."""

    def check(text, table=None):
        if table is not None:
            (tmp_path / "t.csv").write_text(dedent(table).lstrip())
        result = check_text(dedent(text).lstrip(), "p.tndpq", Path(tmp_path))
        assert not result.invalid, result.errors
        return {step.name: step for step in result.steps}

    return check
