"""Bounds that pass over most pairs of groups agree with trying every pair."""

from fractions import Fraction
from itertools import combinations, permutations, product
from random import Random

import pytest

from tndpq import stats
from tndpq.api.proofs import check_text
from tndpq.kernel.table.ranking import ranked_pairs
from tndpq.kernel.trusted import Shares, Tally

LEVEL = Fraction(1, 100)
SEEDS = range(8)


def random_cells(seed, strata=3, groups=12):
    """(hits, rows) by stratum and group. Cells range from one row to many, and some are absent."""
    chance = Random(seed)
    sizes = {cell: chance.choice([1, 4, 30, 500]) for cell in product(range(strata), range(groups))}
    return {cell: (chance.randint(0, n), n) for cell, n in sizes.items() if chance.random() < 0.9}


@pytest.mark.parametrize("seed", SEEDS)
def test_every_pair_comes_once_and_the_highest_first(seed):
    chance = Random(seed)
    firsts, seconds = ({n: (chance.randrange(5), chance.randrange(5)) for n in range(15)} for _ in "12")

    def score(one, other):
        return min(one[0] + other[0], one[1] * other[1])

    ranked = list(ranked_pairs([("", firsts, seconds)], score))
    every = [(score(firsts[one], seconds[other]), "", one, other) for one, other in permutations(firsts, 2)]
    assert sorted(ranked) == sorted(every)
    assert [size for size, *_ in ranked] == sorted((size for size, *_ in every), reverse=True)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("surely", [True, False])
@pytest.mark.parametrize("factor", [Fraction(1), Fraction(4, 5)])
def test_the_highest_score_bound_is_that_of_some_pair(seed, surely, factor):
    cells = [Shares(n, [k, n - k], seed % 3) for k, n in random_cells(seed, 1).values()]
    of_pairs = (stats.extreme_gap(pair, factor, LEVEL, surely).size for pair in combinations(cells, 2))
    assert stats.extreme_gap(cells, factor, LEVEL, surely).size == max(of_pairs)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_clearest_pair_has_the_highest_pooled_limit(seed):
    cells = random_cells(seed)
    strata = [{g: Tally(n, k) for (x, g), (k, n) in cells.items() if x == key} for key in range(3)]

    def low(one, other):
        return stats.average_gap([(s[one], s[other]) for s in strata if one in s and other in s], LEVEL)[1]

    highest = max(low(*pair) for pair in permutations(range(12), 2))
    assert low(*stats.clearest_pair(strata, Fraction(1), LEVEL)) == pytest.approx(highest, abs=1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_exact_mean_gap_is_the_highest_of_all_pairs(seed, tmp_path):
    cells = random_cells(seed)
    lines = (f"{x},{g},1,{k}\n{x},{g},0,{n - k}\n" for (x, g), (k, n) in cells.items())
    (tmp_path / "t.csv").write_text("x,g,t,n\n" + "".join(lines))

    def mean(own, other):
        mine = {x: cell for (x, g), cell in cells.items() if g == own}
        gaps = {
            x: abs(Fraction(*cell) - Fraction(*cells[x, other])) if (x, other) in cells else 1
            for x, cell in mine.items()
        }
        return Fraction(sum(n * gaps[x] for x, (_, n) in mine.items()), sum(n for _, n in mine.values()))

    head = 'data "t.csv" exact\nweight n\nprotected g\ntarget t\n'
    (step,) = check_text(head + "1. fair g given x within 1 on average by mean", folder=tmp_path).steps
    assert step.theorem.evidence.mean == max(mean(*pair) for pair in permutations(range(12), 2))
