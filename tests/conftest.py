import gc
import json
import os
import random
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import settings

from tests.effort import THOROUGH
from tndpq.cli import run
from tndpq.kernel.graph import Graph

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The tests already run on every core, where the libraries' own threads would only wait for each other.
# LightGBM's estimators ask joblib for the number of cores. Threads that start anyway must not spin.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "LOKY_MAX_CPU_COUNT"):
    os.environ.setdefault(variable, "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

# As the command does. Python's default would search the many imported libraries for cycles again and again.
gc.set_threshold(50_000, 20, 50)

ROOT = Path(__file__).parent.parent


def pytest_collection_finish():
    """What was imported and collected lives to the end, so no search for cycles need look at it."""
    gc.freeze()


OWN_DATABASES = tuple(
    ROOT / "tests" / name for name in ("tables/read", "tables/engines", "cli", "test_docs.py")
)
"""Where each file is read by a database that is sealed to all others, as it is for a user."""


@pytest.fixture(scope="session")
def _shared_database(tmp_path_factory):
    from tndpq.tables.engines.duck import sealed_database  # NumPy must load after the threads are set.

    return cache(lambda: sealed_database("allowed_directories = ['/']", tmp_path_factory.mktemp("spill")))


@pytest.fixture(scope="module", autouse=True)
def _one_database(request, _shared_database):
    """Starting DuckDB takes longer than counting a small table, so most tests connect to one that runs."""
    with pytest.MonkeyPatch.context() as patch:
        if not THOROUGH and not any(map(request.path.is_relative_to, OWN_DATABASES)):
            patch.setattr("tndpq.tables.engines.duck.sealed_database", lambda *_: _shared_database().cursor())
        yield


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
