"""Error rates and power of ordered targets, score bounds, `--on-average`, `--ratio` and `--search`.

    python -m benchmarks.measures [--runs 1000] [--only WORD]

Exits 1 if a rate misses its target.

Seeded counts are handed to the auditor of `verify`. A subgroup is named if the first one reported has both
of its conditions.
"""

import argparse
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.kinds import questions_of
from tndpq.auditing.order import ordered_among
from tndpq.auditing.request import Request
from tndpq.kernel.values import Value
from tndpq.syntax import printer
from tndpq.table_spec import TableSpec
from tndpq.tables.model_rows import table_of_counts

Random = np.random.Generator
Counts = dict[tuple[int, ...], int]
Draw = Callable[[Random], Counts]
"""One sample's counts, by stratum x or the searched columns, then group a and target t."""

FALSE_ALARMS, REACHED = (0.0, 0.065), (0.8, 1.0)
TOLERANCE = {"tolerance": Fraction(1, 20)}
AVERAGE = {**TOLERANCE, "on_average": True}
RATIO = {"ratio": Fraction(4, 5), "favourable": Value("1")}
SEARCHED = {"job": 4, "age": 4, "site": 4, "grade": 3, "owner": 2, "degree": 2}
SEARCH = {"search": tuple(SEARCHED), "codes": ("job", "site"), "given": ()}
VALUES = [Value(str(number)) for number in range(40)]


@dataclass(frozen=True)
class Case:
    name: str
    draw: Draw
    target: tuple[float, float]
    """The least and the greatest share of the runs that may end in `verdict`."""
    verdict: str = "unfair"
    options: dict[str, Any] = field(default_factory=dict)


def drawn(chances: Any, rows: int) -> Draw:
    """So many rows, from the relative chance of each cell."""
    law = np.array(chances)

    def draw(random: Random) -> Counts:
        counts = random.multinomial(rows, law.ravel() / law.sum()).reshape(law.shape)
        return dict(zip(map(tuple, np.argwhere(counts).tolist()), counts[counts > 0].tolist(), strict=True))

    return draw


def rates(pairs: Sequence[tuple[float, float]], rows: int) -> Draw:
    return drawn([[(1 - p, p) for p in pair] for pair in pairs], rows)


def levels(shift: float) -> Draw:
    """A normal score in 40 levels."""

    def draw(random: Random) -> Counts:
        a = random.integers(0, 2, 800)
        t = np.clip(np.floor(random.normal(shift * a) * 8 + 20), 0, 39).astype(int)
        return Counter(zip([0] * 800, a.tolist(), t.tolist(), strict=True))

    return draw


def tilted(gap: float, rows: int) -> Draw:
    """Ten levels, of which the upper five have this much more of the second group."""
    return drawn([[[0.1] * 10, [0.1 - gap / 5] * 5 + [0.1 + gap / 5] * 5]], rows)


def hidden(gap: float) -> Draw:
    """The gap lies where job is 0 and age is 3: in a sixteenth of the rows."""
    law = np.full((*SEARCHED.values(), 2, 2), 0.5)
    law[0, 3, ..., 1, :] = 0.5 + gap, 0.5 - gap
    return drawn(law, 5000)


CANCELLING = [(0.4, 0.6), (0.6, 0.4)] * 5
BARELY = [(0.4, 0.451), (0.451, 0.4)] * 5
CASES = (
    Case("40 levels, a shift of 0.2 SD, 800 rows", levels(0.2), (0.6, 1.0)),
    Case("40 levels, no shift", levels(0), FALSE_ALARMS),
    Case("within 0.05: rates of 0.5, 4,000 rows", rates([(0.5, 0.5)], 4000), REACHED, "fair", TOLERANCE),
    Case("within 0.05: a gap of 0.051", rates([(0.5, 0.551)], 4000), FALSE_ALARMS, "fair", TOLERANCE),
    Case("within 0.05: 0 and 0.051, 300 rows", rates([(0, 0.051)], 300), FALSE_ALARMS, "fair", TOLERANCE),
    Case("every cutoff: a gap of 0.051", tilted(0.051, 20_000), FALSE_ALARMS, "fair", TOLERANCE),
    Case("on average: 10 strata, 10,000 rows", rates([(0.5, 0.5)] * 10, 10_000), REACHED, "fair", AVERAGE),
    Case("on average: gaps of ±0.051", rates(BARELY, 100_000), FALSE_ALARMS, "fair", AVERAGE),
    Case("on average: gaps of ±0.2", rates(CANCELLING, 10_000), FALSE_ALARMS, "fair", AVERAGE),
    Case("ratio 0.8: a ratio of 0.799", rates([(0.5, 0.3995)], 2000), FALSE_ALARMS, "fair", RATIO),
    Case("ratio 0.8: a ratio of 0.801", rates([(0.5, 0.4005)], 2000), FALSE_ALARMS, "unfair", RATIO),
    Case("search: 30 points in a sixteenth", hidden(0.3), (0.9, 1.0), "named", SEARCH),
    Case("search: no gap", hidden(0), FALSE_ALARMS, "unfair", SEARCH),
)


def ends_in(case: Case, run: int) -> bool:
    """A subgroup is `named` if the first that is reported has both of its conditions."""
    request = Request(**{"target": "t", "protected": ("a",), "given": ("x",), **case.options})
    counts = case.draw(np.random.default_rng([zlib.crc32(case.name.encode()), run]))
    cells = {tuple(map(VALUES.__getitem__, cell)): n for cell, n in counts.items()}
    table = table_of_counts(
        "sample", [*request.search, *request.given, "a", "t"], cells, TableSpec(target="t")
    )
    request = replace(request, ordered=ordered_among(table, ["t", *request.search], request.codes))
    auditor = Auditor.of_table(
        table, request.protected, request.alpha, questions_of(request), ordered=request.ordered
    )
    (decision,) = auditor.decide(questions_of(request))
    if case.verdict != "named":
        return decision.verdict == case.verdict
    first = "".join(printer.judgment(each.judgment) for each in decision.named[:1])
    return "job = 0" in first and "age = 3" in first


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="runs a case (default: 1000)")
    parser.add_argument("--only", default="", metavar="WORD", help="run the cases whose names hold this")
    given, missed = parser.parse_args(), False
    print(f"| Case, {given.runs:,} runs | Verdict | Rate | Target | Met |\n|---|---|---|---|---|")
    for case in (case for case in CASES if given.only in case.name):
        (low, high), rate = case.target, sum(ends_in(case, run) for run in range(given.runs)) / given.runs
        target, met = f"at least {low:.0%}" if low else f"at most {high:.1%}", low <= rate <= high
        print(
            f"| {case.name} | {case.verdict} | {rate:.1%} | {target} | {'yes' if met else 'no'} |", flush=True
        )
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
