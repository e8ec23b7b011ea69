"""Given a nearly continuous column, most strata hold one cell. None may be lost, or take another's rows."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from tndpq import stats
from tndpq.auditing.options import TableOptions
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.evidence import Scope
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import Value, Values
from tndpq.tables import open_table


@pytest.mark.parametrize("kind", ["csv", "parquet", "frame"])
@pytest.mark.parametrize("among", [EVERYONE, Context.one("k", ~Values.of(Value("0")))])
def test_the_strata_are_those_of_the_rows(tmp_path, kind, among):
    draw = np.random.default_rng(len(kind))
    choices = {"x": [*np.arange(250) / 8, np.nan], "g": ["a", "b", None], "t": ["yes", "no", "no", None]}
    choices |= {"k": range(3), "n": range(3), "keep": [0, 1, 1]}
    data = rows = pd.DataFrame({name: draw.choice(each, 900) for name, each in choices.items()})
    if kind != "frame":
        getattr(rows, f"to_{kind}")(data := tmp_path / f"rows.{kind}", index=False)
    table = open_table(data, TableOptions(weight="n", where="keep = 1").spec("t"))
    strata = Strata.counted(Scope(("g",), ("t",), ("x",), among), False, table, stats)

    expected = {}
    for row in rows.itertuples():
        x, g, t = (Value("" if pd.isna(cell) else str(cell)) for cell in (row.x, row.g, row.t))
        if t and row.n and row.keep and (row.k or not among):
            expected.setdefault((x,), {}).setdefault((g,), Counter())[t] += row.n
    assert {key: {g: strata.outcomes(key, g) for g in strata.groups(key)} for key in strata.keys} == expected
    sizes = {key: sum(each.total() for each in groups.values()) for key, groups in expected.items()}
    compared = {key for key, groups in expected.items() if len(groups) > 1}
    assert set(strata.compared) == compared and 0 < len(compared) < len(expected)
    assert strata.coverage == Fraction(sum(map(sizes.get, compared)), sum(sizes.values()))
    assert strata.pairs == sum(len(groups) * (len(groups) - 1) // 2 for groups in expected.values())
