"""Random times, recipes on them, and what Python's own calendar makes of each."""

import random
from collections import Counter
from datetime import date, datetime, timedelta

from tndpq.syntax.parser import parse_flag
from tndpq.table_spec import TableSpec

DAY, CUT = date(2024, 12, 31), datetime(2024, 12, 31, 9, 30, 15)


def spec(*lets, where=(), **more):
    wheres = tuple(parse_flag("where", text) for text in where)
    return TableSpec(lets=tuple(parse_flag("let", text) for text in lets), wheres=wheres, **more)


def random_times(seed, size, days=40):
    chance, midnight = random.Random(seed), datetime(2024, 12, 31)
    edges = [CUT, midnight, midnight + timedelta(1)]
    times = [None, *(edge + timedelta(seconds=step) for edge in edges for step in (-1, 0, 1))]
    seconds = days * 86_400
    return times + [CUT + timedelta(seconds=chance.randrange(-seconds, seconds)) for _ in range(size - 10)]


def _periods(time):
    week, quarter = time.strftime("%G-W%V"), f"{time.year}-Q{(time.month - 1) // 3 + 1}"
    day = time.date()
    return day, week, time.strftime("%Y-%m"), quarter, time.year, day == DAY, day <= DAY, day > DAY


def _cut(time):
    band = f"<{CUT}" if time < CUT else f"[{CUT},2025-01-01)" if time.year < 2025 else ">=2025-01-01"
    return band, time == CUT, time > CUT


SPECS = [
    (
        spec(
            *(f"{unit} = {unit} of d" for unit in ("day", "week", "month", "quarter", "year")),
            *("same = d = 2024-12-31", "upto = d <= 2024-12-31", 'after = d > "2024-12-31"'),
        ),
        _periods,
    ),
    (
        spec(
            f"b = bins d at {CUT}, 2025-01-01", f"same = d = {CUT}", "after = d > 2024-12-31T11:30:15+02:00"
        ),
        _cut,
    ),
    (
        spec("m = month of d", "other = d != 2024-12-31", "q = d in (2025-Q1)", "late = m >= 2025-01"),
        lambda time: (time.strftime("%Y-%m"), time.date() != DAY, time.year == 2025, time.year == 2025),
    ),
]


def expected(times, oracle):
    def cell(time):
        parts = oracle(time) if time else [""] * len(oracle(CUT))
        return "|".join(str(part).lower() if isinstance(part, bool) else str(part) for part in parts)

    return Counter(map(cell, times))
