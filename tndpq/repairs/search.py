"""From the two samples to the least changed classifier that is proved, or else the nearest miss."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from tndpq.errors import TndpqError
from tndpq.kernel.evidence import Sweep
from tndpq.observational.study.sides import TRUE
from tndpq.progress import working
from tndpq.repairs.claims import audit_tests
from tndpq.repairs.comparisons import Claim
from tndpq.repairs.methods.method import Method, Repair
from tndpq.repairs.path import Path
from tndpq.repairs.path_table import path_table
from tndpq.repairs.proving import Attempt, PathSearch
from tndpq.repairs.samples import Sample
from tndpq.tables.counts.arrays import Array, Mask
from tndpq.text import printable, shortened

_MOST_ROUNDED = 0.02
"""The share of decisions that rounding in a saved model may change. More would be a fault.

A path of one classifier is no search, so its file may settle any number of ties as it likes.
"""


@dataclass(frozen=True)
class Choice:
    """The `step` that was picked, with its `scores`. `decisions` has each step that differs from the last.

    A step that was `reached` has been built, and its decisions are then those of its saved file.
    """

    step: int
    scores: Array
    decisions: Mapping[int, Mask]
    reached: frozenset[int]
    repair: Repair | None
    attempt: Attempt | None = None
    times_needed: float | None = None
    has_blanks: bool = False


@working("Searching the path")
def choose(
    method: Method,
    path: Path,
    claims: Mapping[Claim, str],
    proving: Sample,
    left_out: Sample | None,
    alpha: Fraction,
) -> Choice:
    """Return the choice. `left_out` are the fitting rows, if they come from the proving rows' table."""
    scorer, decisions, last = method.scorer(proving), dict[int, Mask](), None
    for step, theta in enumerate(path.steps):
        # A classifier that decides as the one before it does meets the very same tests.
        if not np.array_equal(favoured := scorer(theta) >= 0, last):  # type: ignore[arg-type]
            decisions[step] = last = favoured
    if not claims:
        repair = method.built(path.steps[0])
        return Choice(0, scorer(path.steps[0]), {0: repair.favours(proving)}, frozenset([0]), repair)
    steps, built = list(decisions), dict[int, Repair]()
    while True:
        table, columns = path_table(proving, left_out, decisions)
        sweep = Sweep(columns, TRUE, path.order)
        search = PathSearch(table, claims, sweep, alpha, audit_tests(proving.study, list(claims)))
        shortfalls = search.shortfalls()
        reached = frozenset(step for step, shortfall in zip(steps, shortfalls, strict=True) if shortfall <= 0)
        step = min(reached, default=steps[int(shortfalls.argmin())])
        if not reached or step in built:
            break
        built[step] = method.built(path.steps[step])
        if not (changed := (saved := built[step].favours(proving)) != decisions[step]).any():
            break
        if len(path.steps) > 1 and changed.mean() > _MOST_ROUNDED:
            message = "the repaired model, once saved and loaded, does not decide as its leaves add up to"
            raise TndpqError("model", message, "ask for --method cutoffs, and end --out in .csv")
        decisions[step] = saved
    # `check` speaks of the rate of true, and only this name tells a reviewer which decision that is.
    favourable = proving.flag.label(proving.study.favours_positive).replace(": ", " is ", 1)
    name = f"repaired {printable(shortened(favourable, 60))}"
    attempt, times = search.attempt(steps.index(step), name), None if reached else search.times_needed()
    return Choice(
        step, scorer(path.steps[step]), decisions, reached, built.get(step), attempt, times, search.has_blanks
    )
