import subprocess
import sys
from fractions import Fraction
from itertools import product

import pytest
import sympy

from tndpq.observational.tradeoff import IDENTITY, SYMBOLS, tradeoff

TP, FP, FN, TN = sympy.symbols("tp fp fn tn", positive=True)
DEFINITIONS = {
    "prevalence": (TP + FN) / (TP + FP + FN + TN),
    "fpr": FP / (FP + TN),
    "fnr": FN / (TP + FN),
    "ppv": TP / (TP + FP),
}
DEFINED = {SYMBOLS[name]: rate for name, rate in DEFINITIONS.items()}


def test_the_identity_follows_from_the_definitions():
    equations = [
        sympy.numer(sympy.together(rate - symbol))
        for symbol, rate in DEFINED.items()
        if symbol != IDENTITY.lhs
    ]
    (counts,) = sympy.solve(equations, [FP, FN, TN], dict=True)
    assert sympy.simplify(DEFINITIONS["fpr"].subs(counts) - IDENTITY.rhs) == 0


def test_each_symbolic_solution_is_the_rate_it_names():
    solutions = tradeoff([], {}).solutions
    assert [each.unknown for each in solutions] == list(DEFINITIONS)
    for each in solutions:
        formula = sympy.sympify(each.result.exact).xreplace(DEFINED)
        assert sympy.simplify(formula - DEFINITIONS[each.unknown]) == 0


@pytest.mark.parametrize("unknown", DEFINITIONS)
def test_each_rate_of_a_real_table_is_recovered(unknown):
    rates = {
        name: str(rate.subs({TP: 1369, FN: 532, FP: 805, TN: 990})) for name, rate in DEFINITIONS.items()
    }
    wanted = rates.pop(unknown)
    (solution,) = tradeoff([rates.pop("prevalence")] if "prevalence" in rates else [], rates).solutions
    assert solution.result.exact == wanted


def test_the_pairwise_impossibilities_on_a_grid():
    def share(part, whole):
        return part / whole if whole else None

    grid = [Fraction(k, 4) for k in range(5)]
    groups = []
    for p, tpr, fpr in product(grid[1:-1], grid, grid):
        flagged = p * tpr + (1 - p) * fpr
        groups.append((p, tpr, fpr, flagged, (share(p * tpr, flagged), share(p * (1 - tpr), 1 - flagged))))
    for (p, tpr, fpr, flagged, values), (q, tpr2, fpr2, flagged2, values2) in product(groups, repeat=2):
        independence, separation, sufficiency = (
            flagged == flagged2,
            (tpr, fpr) == (tpr2, fpr2),
            values == values2,
        )
        if p != q:
            assert not (independence and sufficiency)
            assert not (independence and separation and tpr != fpr)
            assert not (separation and sufficiency and 0 < fpr < 1)


@pytest.mark.parametrize(
    ("arguments", "differ"),
    [
        ("-p 0.02,0.1 --tpr 0.9 --fpr 0.1", ["ppv"]),
        ("-p 0.51 -p 0.39 --ppv 0.6", ["fpr", "fnr"]),
        ("-p 0.1,10% --fnr 0.1 --fpr 0.1", []),
        ("-p 0.02,0.1 --fnr 0.1 --fpr 0", []),
    ],
)
def test_what_has_to_differ(cli, arguments, differ):
    assert cli("tradeoff", *arguments.split(), "--json").json["two_base_rates"]["must_differ"] == differ
    assert "Applies here" in cli("tradeoff", *arguments.split()).out or not differ


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("-p 0.5 --ppv 0.1 --fnr 0.1", "FPR would have to be 8.1"),
        ("-p 0.3 --fpr 0 --fnr 1", "PPV is undefined"),
        ("--fpr 0 --fnr 0.1 --ppv 1", "leave p open"),
        ("-p 0 --fpr 0.1 --fnr 0.1", "FNR is undefined"),
        ("-p 1.5", "from 0 to 1"),
        ("--fpr 1/2+x", "from 0 to 1"),
        ("--tpr 0.9 --fnr 0.1", "the same thing"),
        ("-p 0.1 --fpr 0.1 --fnr 0.1 --ppv 0.5", "leave out"),
    ],
)
def test_no_answer(cli, arguments, said):
    ran = cli("tradeoff", *arguments.split())
    assert (ran.status, said in ran.err) == (2, True)


def test_only_tradeoff_loads_sympy():
    code = "import sys, tndpq.cli.metrics, tndpq.cli.tradeoff; print('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
