"""A quick run of benchmarks/simulation.py, through `tndpq.verify`."""

import runpy
from pathlib import Path

import pytest
from scipy.stats import binom

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "simulation.py"))
RUNS = 10


@pytest.mark.parametrize("case", SIMULATION["CASES"], ids=lambda case: case.name)
def test_the_rate_is_in_keeping_with_its_target(case):
    found = [SIMULATION["verdict"](case, run) for run in range(RUNS)]
    low, high = case.target
    assert binom.ppf(0.01, RUNS, low) <= found.count(case.verdict) <= binom.ppf(0.99, RUNS, high)
    assert "fair" not in found or "tolerance" in case.options
