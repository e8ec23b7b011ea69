"""Each side condition has a distribution that needs it, and no rule drops what a result rests on."""

from fractions import Fraction
from itertools import product

import pytest

from tests.kernel.marks import assert_as_marked
from tests.kernel.test_denial_soundness import Joint, holds
from tndpq.api.proofs import check_text
from tndpq.kernel.gate import is_proved
from tndpq.kernel.judgments import Dependence, Fairness, Independence, Positive
from tndpq.syntax import printer

ROLES = "protected A\ntarget R\n"
BASE = Fairness(False, ("A",), on="Y")
SEPARATION = Fairness(True, ("A",), ("Y",))


def cells(**weights):
    """`c011=2` gives A: 0, R: 1, Y: 1 the weight 2."""
    return Joint({tuple(map(int, name[1:])): weight for name, weight in weights.items()})


COUNTEREXAMPLES = {
    "a perfect flag": (
        cells(c000=3, c011=1, c100=1, c111=3),
        [BASE, SEPARATION],
        Fairness(False, ("A",), ("R",), on="Y"),
    ),
    "each alone is positive": (
        cells(c000=3, c011=1, c100=1, c111=3),
        [BASE, SEPARATION, Positive(("R",)), Positive(("Y",)), Positive(("A", "Y"))],
        Fairness(False, ("A",), ("R",), on="Y"),
    ),
    "three outcomes": (
        cells(c000=2, c012=2, c101=2, c111=2),
        [BASE, SEPARATION, Dependence(("R",), ("Y",))],
        Fairness(False, ("A",)),
    ),
    "a useless flag": (
        cells(c000=3, c010=3, c001=1, c011=1, c100=1, c110=1, c101=3, c111=3),
        [BASE, SEPARATION],
        Fairness(False, ("A",)),
    ),
    "equal base rates": (
        cells(c000=3, c010=1, c001=1, c011=3, c100=3, c110=1, c101=1, c111=3),
        [SEPARATION, Positive(("R", "Y")), Dependence(("R",), ("Y",))],
        Fairness(False, ("A",)),
    ),
    "a tolerance is no independence": (
        cells(c000=5, c011=5, c100=4, c111=6),
        [Fairness(True, ("A",), tolerance=Fraction(1, 5)), Fairness(True, ("A",), ("R",), on="Y")],
        Fairness(True, ("A",), on="Y"),
    ),
    "a dependence has no size": (
        cells(c000=50, c011=50, c100=49, c111=51),
        [BASE, Fairness(True, ("A",), ("R",), on="Y")],
        Fairness(False, ("A",), tolerance=Fraction(1, 10)),
    ),
    "a dependence does not pass to a part": (
        cells(c000=1, c011=1, c110=1, c101=1),
        [Dependence(("R",), ("A", "Y"))],
        Fairness(False, ("A",)),
    ),
}


@pytest.mark.parametrize("name", COUNTEREXAMPLES)
def test_a_distribution_needs_the_side_condition(name):
    joint, hypotheses, claim = COUNTEREXAMPLES[name]
    assert all(holds(joint, hypothesis, "R") for hypothesis in hypotheses) and not holds(joint, claim, "R")
    lines = [f"values {name} = {', '.join(map(str, range(width)))}" for name, width in joint.width.items()]
    lines += (f"assume h{at}. {printer.judgment(hypothesis)}" for at, hypothesis in enumerate(hypotheses))
    text = ROLES + "\n".join([*lines, f"1. {printer.judgment(claim)} by auto # rejected"])
    assert_as_marked(text, check_text(text))


def four_variables(weight):
    joint = Joint({(0, 0, 0): 1})
    joint.names = ["A", "R", "Y", "X"]
    joint.weights = {cell: w for cell in product(range(2), repeat=4) if (w := weight(*cell))}
    joint.width = dict.fromkeys(joint.names, 2)
    return joint


def test_the_two_valued_rule_fails_within_strata():
    """In one stratum Y is A, and in the other it is R."""
    joint = four_variables(lambda a, r, y, x: y == (r if x else a))
    premises = Independence(("A",), ("R",), ("X",)), Independence(("A",), ("R",), ("X", "Y"))
    premises += (Dependence(("R",), ("Y",), ("X",)),)
    claim = Independence(("A",), ("Y",), ("X",))
    assert all(holds(joint, premise) for premise in premises) and not holds(joint, claim)
    text = "values Y = 0, 1\n" + "".join(
        f"assume {n}. {printer.judgment(p)}\n" for n, p in enumerate(premises)
    )
    text += "".join(
        f"{by[0]}. {printer.judgment(claim)} by {by} # rejected\n" for by in ("auto", "two_valued 0, 1, 2")
    )
    assert_as_marked(text, check_text(text))


def test_intersection_needs_every_combination_in_every_stratum():
    """R is Y in one stratum, and its opposite in the other."""
    joint = four_variables(lambda a, r, y, x: a == r and y == r ^ x)
    premises = Independence(("A",), ("R",), ("X", "Y")), Independence(("A",), ("Y",), ("R", "X"))
    premises += (Positive(("R", "Y")),)
    claim = Independence(("A",), ("R", "Y"), ("X",))
    assert all(holds(joint, premise) for premise in premises) and not holds(joint, claim)
    text = "".join(f"assume {n}. {printer.judgment(p)}\n" for n, p in enumerate(premises))
    text += "".join(
        f"{by[0]}. {printer.judgment(claim)} by {by} # rejected\n" for by in ("auto", "intersection 0, 1, 2")
    )
    assert_as_marked(text, check_text(text))


@pytest.fixture
def checked(tmp_path):
    """Checks a proof as it is marked. In t.csv the flag has equal error rates, and the base rates differ."""
    rates = {(0, 0): 800, (0, 1): 200, (1, 0): 400, (1, 1): 600}
    rows = (f"{a},{r},{y},{n * (3 if r == y else 1) // 4}" for (a, y), n in rates.items() for r in (0, 1))
    (tmp_path / "t.csv").write_text("A,R,Y,n\n" + "\n".join(rows))

    def check(text):
        assert_as_marked(text, result := check_text(text, folder=tmp_path))
        return result

    return check


SAMPLE = ROLES + 'data "t.csv"\nweight n\nvalues R = 0, 1\nvalues Y = 0, 1\n'
THIRD = """\
suppose h. fair A on Y given R
1. independent A of Y by auto
theorem t. unfair A on Y given R by contraposition h, 1, base
"""


def test_contraposition_keeps_the_test_the_graph_and_the_rows(checked):
    result = checked(
        SAMPLE + "graph A -> Y -> R\nbase. unfair A on Y by test\ns. fair A given Y by separation\n"
        "p. positive R, Y by exhaustion\n" + THIRD
    )
    theorem, (summary,) = result.steps[-1].theorem, result.summaries
    assert (
        theorem.kinds == {"test", "graph", "ground", "unrefuted"} and is_proved(theorem) and theorem.assumed
    )
    assert "ASSUMED" in "".join(result.steps[-1].qualifiers)
    assert summary.tests.made == 1 and not summary.supposed


@pytest.mark.parametrize(
    ("base", "kind"),
    [("assume base. unfair A on Y", "assume"), ("base. unfair A on Y by sorry # hole", "sorry")],
)
def test_contraposition_discharges_only_its_own_hypothesis(checked, base, kind):
    result = checked(f"{ROLES}{base}\nassume s. fair A given Y\nassume p. positive R, Y\n{THIRD}")
    theorem = result.steps[-1].theorem
    assert {(one.kind, one.detail) for one in theorem.rests_on} == {
        (kind, "base"),
        ("assume", "s"),
        ("assume", "p"),
    }
    assert not is_proved(theorem) and theorem.hole == (kind == "sorry") and result.verdict == "undecided"


def test_a_discharged_hypothesis_returns_with_a_step_that_cites_it(checked):
    result = checked(
        "values Y = 0, 1\nassume d. dependent R of Y\nassume h. independent R of Y, Z\n"
        "1. independent R of Y by subset h\n2. dependent R of Y, Z by contraposition h, 1, d\n"
        "suppose k. independent R of Y, Z\n3. dependent R of Y, Z by contraposition k, h, 2 # rejected\n"
        "4. independent R of Y by contraposition d, 2, h"
    )
    resting = {
        step.name: {one.detail for one in step.theorem.rests_on} for step in result.steps if step.theorem
    }
    assert (resting["2"], resting["4"]) == ({"d"}, {"h"})


def test_auto_cites_no_supposition_once_it_is_discharged(checked):
    checked(
        ROLES + "assume base. unfair A on Y\nassume s. fair A on Y given R\ntheorem t. unfair A by auto\n"
        "1. fair A by auto # rejected\n2. independent A of Y by auto # rejected"
    )


def test_an_untested_graph_leaves_the_denial_undecided(checked):
    lines = "ground A: 0 |~ Y: 1 @ 0.2\nground A: 1 |~ Y: 1 @ 0.6\n"
    result = checked(
        ROLES + lines + "graph A -> R -> Y\nbase. unfair A on Y by auto\ns. fair A on Y given R by auto\n"
        "t. unfair A by auto"
    )
    theorem = result.steps[-1].theorem
    assert theorem.kinds >= {"untested", "graph", "positivity"} and theorem.reservations


def test_a_sample_gives_no_exact_verdict_by_way_of_its_estimates(checked):
    checked(
        SAMPLE
        + "1. A: 0 |~ R: 1 @ ? by ground\n2. A: 1 |~ R: 1 @ ? by ground\n3. A: 0 |~ R: 0 @ ? by negation 1\n"
        "4. A: 1 |~ R: 0 @ ? by negation 2\n5. unfair A by witness 3, 4 # rejected\n"
        "6. fair A within 0.2 by exhaustion 1, 2 # rejected\n7. dependent R of A by witness 1, 2 # rejected\n"
        "8. independent R of A by exhaustion 1, 2 # rejected\n"
        "9. positive A, R by exhaustion 1, 2 # rejected\n"
        "assume h. A: 1 |~ R: 1 @ 0.9\n10. unfair A beyond 0.5 by witness 1, h # rejected"
    )


def test_a_sample_does_not_say_what_values_there_are(checked):
    text = (
        'data "t.csv"{}\nweight n\n1. positive R, Y by auto{}\nassume a. independent A of R given Y\n'
        "b. independent A of R by sorry # hole\nc. dependent R of Y by test\n"
    )
    checked(
        text.format("", " # rejected") + "2. independent A of Y by two_valued b, a, c # rejected: premise"
    )
    checked(text.format(" exact", "") + "2. independent A of Y by two_valued b, a, c # rejected: refuted")


def test_a_picked_stratum_is_not_passed_off_by_contraposition(checked):
    checked(
        SAMPLE + "gap. unfair A on Y among R: 1 by test\nsuppose h. fair A on Y among R: 1\n"
        "1. unfair A on Y among R: 1 by contraposition h, h, gap # rejected\n"
        "2. dependent Y of A by definition gap # rejected"
    )


def test_denials_must_match(checked):
    checked(
        ROLES
        + "assume gap. unfair A beyond 0.1\nsuppose a. fair A within 0.1\nsuppose b. fair A within 0.2\n"
        "suppose c. fair A among Y: 1\nassume d. dependent A of R\n"
        "1. unfair A beyond 0.1 by contraposition a, a, gap\n"
        "2. unfair A beyond 0.2 by contraposition b, b, gap # rejected\n"
        "3. unfair A among Y: 1 by contraposition c, c, gap # rejected\n"
        "4. unfair A beyond 0.1 by contraposition a, a, d # rejected\n"
        "5. unfair A beyond 0.1 by contraposition a, a, a # rejected\n"
        "6. fair A within 0.1 by contraposition 1, 1, a # rejected"
    )


def test_an_impossible_context_gives_no_verdict(checked):
    checked(
        ROLES + "values A = 0, 1\nvalues R = 0, 1\nground |~ A: 0 @ 1\nassume a. A: 0 |~ R: 1 @ 0.2\n"
        "assume b. A: 1 |~ R: 1 @ 0.9\n1. unfair A by witness a, b # rejected: refuted\n"
        "2. dependent R of A by witness a, b # rejected: refuted\n"
        "3. fair A within 0.7 by exhaustion a, b # rejected: refuted\n"
        "assume p. positive A # rejected: refuted\nassume q. fair A among Z: 1"
    )
    checked(ROLES + "graph A -> Y -> R\nground |~ Y: 1 @ 0\n1. fair A among Y: 1 by auto # rejected")


def test_a_classifier_s_answers_show_a_dependence_only_among_people_who_exist(checked):
    result = checked(
        ROLES + "ground A: 0 |~ R: 1 @ 0.2\nground A: 1 |~ R: 1 @ 0.9\n1. unfair A by auto\n"
        "2. dependent R of A by definition 1"
    )
    assert [step.theorem.rests("positivity") for step in result.steps] == [False, True]


def test_lines_refute_a_fair_in_some_strata(checked):
    checked(
        ROLES + "graph A -> Y -> R\nground Y: 1, A: 0 |~ R: 1 @ 0.2\nground Y: 1, A: 1 |~ R: 1 @ 0.9\n"
        "assume 1. fair A given Y among Y: 1 + 2 # rejected: refuted\n"
        "assume 2. fair A given Y among Y: 1 within 0.5 # rejected: refuted\n"
        "3. fair A among Y: 1 by separation # rejected: refuted\n4. unfair A among Y: 1 beyond 0.5 by auto\n"
        "5. unfair A given Y beyond 0.5 by subset 4\n6. unfair A among Y: 2 by auto # rejected"
    )


def test_a_split_node_is_not_the_observed_one(checked):
    lines = "values x = 0, 1\nground x: 0 |~ y: 1 @ 0.2\nground x: 1 |~ y: 1 @ 0.7\nground |~ x: 1 @ 0.5\n"
    checked(
        f"graph x -> y, x <-> y\n{lines}1. x: 1, do x: 1 |~ y: 1 @ 0.7 by auto\n"
        "2. do x: 1 |~ x: 0 @ 0.5 by auto\n"
        "3. x: 0, do x: 1 |~ y: 1 @ ? by auto # rejected\n"
        "4. do x: 1 |~ y: 1 @ ? by strengthening 1 # rejected\n"
        "5. x: 0 |~ y: 1 @ 0.2 by ground\n6. x: 0, do x: 1 |~ y: 1 @ ? by exchange 5 # rejected\n"
        "7. x: 0, do x: 1 |~ y: 1 @ ? by action 5 # rejected\n"
        "assume trial. do x: 1 |~ y: 1 @ 0.6\n8. x: 0, do x: 1 |~ y: 1 @ 0.5 by auto"
    )
