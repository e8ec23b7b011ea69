import gc
import json
import os
import random
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import settings

from tndpq.cli import run
from tndpq.kernel.graph import Graph

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The tests already run on every core, where the libraries' own threads would only wait for each other.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# As the command does. Python's default would search the many imported libraries for cycles again and again.
gc.set_threshold(50_000, 20, 50)

ROOT = Path(__file__).parent.parent


def pytest_collection_finish():
    """What was imported and collected lives to the end, so no search for cycles need look at it."""
    gc.freeze()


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


@pytest.fixture
def random_graph():
    def make(seed, size=7, hidden=True):
        chance = random.Random(seed)
        nodes = [f"v{index}" for index in range(size)]
        chance.shuffle(nodes)
        density = chance.uniform(0.2, 0.55)
        edges = [pair for pair in combinations(nodes, 2) if chance.random() < density]
        confounded = [pair for pair in combinations(nodes, 2) if hidden and chance.random() < 0.07]
        latent = [node for node in nodes if hidden and node not in ("v0", "v1") and chance.random() < 0.15]
        return Graph(edges, confounded, sorted(nodes), latent)

    return make
