"""Of over 2,000 strata only a shortlist is ranked, and averages are taken in arrays. Neither may show."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.errors import TndpqError

STRATA = 2_100
ASKED = {"target": "t", "protected": "g", "given": "x", "weight": "n", "independent": True}


def table(rows, columns="xgtn"):
    return pd.DataFrame(rows, columns=[*columns])


def cell(stratum, group, hits, rows):
    return [(stratum, group, "yes", hits), (stratum, group, "no", rows - hits)]


def test_a_gap_in_one_of_many_tied_strata_is_found_counted_and_proved(tmp_path):
    draw = np.random.default_rng(0)
    sizes = draw.integers(1, 4, (STRATA, 2))
    hits = draw.binomial(sizes, 0.5)
    sizes[1_500], hits[1_500] = (300, 200), (240, 40)
    rows = [
        row
        for (x, group), size in np.ndenumerate(sizes)
        for row in cell(x / 8, "ab"[group], hits[x, group], size)
    ]
    result = tndpq.verify(table(rows), **ASKED, tolerance=0.2, certificate=tmp_path / "proof.tndpq")
    (finding,) = result.to_dict()["findings"]
    assert (finding["rule"], finding["witness"]["stratum"]) == ("witness", {"x": "187.5"})
    weights = sizes.prod(axis=1) / sizes.sum(axis=1)
    gap = np.average(hits[:, 0] / sizes[:, 0] - hits[:, 1] / sizes[:, 1], weights=weights)
    assert (finding["effect"]["gap"], finding["effect"]["strata"]) == (pytest.approx(gap), STRATA)
    assert tndpq.check(tmp_path / "proof.tndpq", independent=True).verdict == "unfair"


def test_strata_that_only_look_starker_do_not_crowd_out_a_witness():
    """Their gaps cancel on average, and their cells are too small for the kernel."""
    rows = [(x, group, 0.9 if (x % 2) ^ (group == "a") else 0.1, 20) for x in range(STRATA) for group in "ab"]
    rows += [(STRATA, "a", 0.6, 2_000), (STRATA, "b", 0.4, 2_000)]
    result = tndpq.verify(table(rows, "xgpn"), **ASKED, probability="t: yes = p", tolerance=0.15)
    assert (result.verdict, result.findings[0].rule) == ("unfair", "witness")


def test_blank_strata_do_not_crowd_out_a_witness():
    rows = [
        (None, *row)
        for x in range(STRATA)
        for group in "ab"
        for row in cell(x, group, 100 * ((x % 2) ^ (group == "a")), 100)
    ]
    rows += [("known", *row) for row in cell(0, "a", 800, 1_000) + cell(0, "b", 200, 1_000)]
    result = tndpq.verify(table(rows, "kxgtn"), **ASKED | {"given": "k,x"}, tolerance=0.2)
    assert (result.verdict, result.findings[0].rule) == ("unfair", "witness")


def test_the_cells_of_a_blank_group_are_shown_from_any_stratum():
    rows = [row for x in range(STRATA + 1) for group in "ab" for row in cell(x, group, 10, 20)]
    rows = [*rows[:-4], *cell(STRATA, "a", 5, 10), *cell(STRATA, "b", 5, 10)]
    rows += cell(STRATA, None, 5_000, 5_000)
    (finding,) = tndpq.verify(table(rows), **ASKED).to_dict()["findings"]
    assert finding["verdict"] == "unfair"
    assert [pair["stratum"] for pair in finding["cells"]] == [{"x": str(STRATA)}]


def test_a_grade_that_only_small_strata_have_is_still_a_cutoff():
    rows = [(x, "a", grade, n) for x in range(STRATA) for grade, n in ((1, 6), (2, 4))]
    rows += [(x, "b", grade, n) for x in range(STRATA) for grade, n in ((1, 4), (2, 6))]
    rows += [(STRATA, "a", 3, 1), (STRATA, "b", 1, 1)]
    (finding,) = tndpq.verify(table(rows), **ASKED).to_dict()["findings"]
    assert (finding["verdict"], finding["cells"][0]["value"]) == ("unfair", "2 or more")


@pytest.mark.parametrize("power", [-350, -200, 0, 200, 350])
def test_the_average_gap_of_an_exact_table_is_the_same_at_any_scale(power):
    rows = [*cell(0, "a", 3, 4), *cell(0, "b", 1, 4), *cell(1, "a", 1, 2), *cell(1, "b", 1, 6)]
    rows = table([(*row[:3], f"{row[3]}e{power}") for row in rows])
    (finding,) = tndpq.verify(rows, **ASKED | {"independent": False}, exact=True).findings
    assert finding.effect["gap"] == pytest.approx(3 / 7)


def test_repeated_strata_are_refused_before_their_cells_fill_the_memory():
    rows = table([(x, f"g{at}", f"t{at}", 1) for x in range(100) for at in range(500)])
    tracemalloc.start()
    try:
        with pytest.raises(TndpqError, match="cells of group by outcome"):
            tndpq.verify(rows, **ASKED)
        assert tracemalloc.get_traced_memory()[1] < 250 * 2**20
    finally:
        tracemalloc.stop()
