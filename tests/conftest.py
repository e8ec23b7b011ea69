import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from tndpq.cli import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data():
    """The folder of public tables and graphs, which may not be committed."""
    folder = Path(os.environ.get("TNDPQ_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data is absent: set TNDPQ_DATA to its folder")
    return folder


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run `tndpq ARGUMENTS` in this process."""

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call
