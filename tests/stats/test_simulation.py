"""The cases of benchmarks/simulation.py, each judged by Wald's sequential test on seeded runs.

A run is wrong if it raises a false alarm or misses a gap. A case passes once its runs are 100 times
likelier at an error rate of 5% than at 20%, which takes 27 runs if none is wrong.
"""

import runpy
from collections import Counter
from pathlib import Path

import pytest

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "simulation.py"))
GOOD, BAD, ODDS, MOST_RUNS = 0.05, 0.2, 100, 200


def convincing(wrong, runs):
    return (GOOD / BAD) ** wrong * ((1 - GOOD) / (1 - BAD)) ** (runs - wrong) >= ODDS


def chance_of_passing(rate):
    going_on, passed = {0: 1.0}, 0.0  # The chance of each number of wrong runs, with no pass yet.
    for runs in range(1, MOST_RUNS + 1):
        after = Counter()
        for wrong, chance in going_on.items():
            after[wrong] += chance * (1 - rate)
            after[wrong + 1] += chance * rate
        going_on = {wrong: chance for wrong, chance in after.items() if not convincing(wrong, runs)}
        passed += sum(chance for wrong, chance in after.items() if wrong not in going_on)
    return passed


def test_the_criterion_tells_a_bad_rate_from_a_good_one():
    assert chance_of_passing(0.2) < 0.01
    assert chance_of_passing(0.05) > 0.99


@pytest.mark.parametrize("case", SIMULATION["CASES"], ids=lambda case: case.name)
def test_false_alarms_and_missed_gaps_are_rare(case):
    wanted, wrong = case.target == SIMULATION["POWER"], 0
    for run in range(MOST_RUNS):
        verdict = SIMULATION["verdict"](case, run)
        assert verdict != "fair" or "tolerance" in case.options
        wrong += (verdict == case.verdict) != wanted
        if convincing(wrong, run + 1):
            return
    pytest.fail(f"{wrong} of {MOST_RUNS} runs were wrong")
