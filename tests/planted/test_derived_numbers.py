"""No gap passes by way of derived numbers, `observed` counts or a supposition."""

import pytest

from tndpq.api.proofs import check_text

ROLES = "protected g\ntarget t\nvalues g = f, m\n"
BINARY = ROLES + "values t = yes, no\n"
WISHFUL = (
    BINARY + "graph g, t\nground |~ t: yes @ 0.5\n1. |~ t: yes @ 0.5 by ground\n"
    "2. g: f |~ t: yes @ 0.5 by weakening 1\n3. g: m |~ t: yes @ 0.5 by weakening 1\n"
)
GAP = "ground g: f |~ t: yes @ 0.1\nground g: m |~ t: yes @ 0.9\n"


def observed(*lines):
    return "".join(f"observed {context} |- t: {value} @ {hits} of 10000\n" for context, value, hits in lines)


EVEN = observed(("g: f", "yes", 5000), ("g: m", "yes", 5000))
CASES = {
    "a graph that nothing tests": WISHFUL + "4. fair g by exhaustion 2, 3",
    "the same, with a tolerance": WISHFUL + "4. fair g within 0.01 by exhaustion 2, 3",
    "the same, as an independence": WISHFUL
    + "4. independent t of g by exhaustion 2, 3\n5. fair g by definition 4",
    "assumed numbers": BINARY
    + "assume a. g: f |~ t: yes @ 0.5\nassume b. g: m |~ t: yes @ 0.5\n1. fair g by auto",
    "a group left out": BINARY.replace("f, m", "f, m, x")
    + WISHFUL.removeprefix(BINARY)
    + "waive untested\n4. fair g by exhaustion 2, 3",
    "a supposition": BINARY + GAP + "suppose h. fair g\ntheorem t. fair g by subset h",
    "a supposition that denies itself": BINARY
    + GAP
    + "suppose h. unfair g\nsuppose k. fair g\n1. fair g by contraposition h, h, k",
    "an unrelated contradiction": BINARY
    + GAP
    + "assume a. independent x of y\nassume b. dependent x of y\nsuppose h. unfair g\n"
    "1. fair g by contraposition h, a, b",
    "an uncounted group": BINARY.replace("f, m", "f, m, x") + EVEN + "1. fair g within 0.1 by auto",
    "uncounted outcomes": ROLES + EVEN + "1. fair g within 0.1 by auto",
    "an uncounted stratum": BINARY
    + "values s = a, b\n"
    + observed(("s: a, g: f", "yes", 50), ("s: a, g: m", "yes", 50))
    + "1. fair g given s within 0.1 by auto",
    "outcomes that are mostly unknown": ROLES
    + "values t = yes, no, missing\n"
    + observed(*((f"g: {g}", v, n) for g in "fm" for v, n in (("yes", 1000), ("missing", 8000))))
    + "1. fair g within 0.1 by auto",
    "nobody is approved": BINARY
    + observed(("g: f", "yes", 0), ("g: m", "yes", 0))
    + "1. fair g within 0.1 by auto",
    "counts against lines": BINARY + GAP + EVEN + "1. fair g within 0.1 by margin",
    "exact equality from counts": BINARY + EVEN + "1. fair g by auto",
    "a gap spread over many outcomes": ROLES
    + "values t = a, b, c, d, e, f\n"
    + observed(*(("g: f", v, n) for v, n in zip("abcde", (2000, 2000, 2000, 1300, 1300), strict=True)))
    + observed(*(("g: m", v, n) for v, n in zip("abcde", (1300, 1300, 1300, 2000, 2000), strict=True)))
    + "1. fair g within 0.1 by auto",
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_no_pass(name):
    result = check_text(CASES[name])
    assert not result.invalid and result.verdict != "fair"


@pytest.mark.parametrize(
    "text",
    [
        BINARY + EVEN + "1. fair g within 0.1 by auto",
        WISHFUL + "waive untested\n4. fair g by exhaustion 2, 3",
    ],
)
def test_its_honest_twin_passes(text):
    assert check_text(text).verdict == "fair"


BY_THE_GRAPH = (
    "1. g: f, z: a |~ t: yes @ 0.5 by ground\n2. g: f |~ t: yes @ 0.5 by strengthening 1\n"
    "3. g: m |~ t: yes @ 0.5 by ground\n"
)


@pytest.mark.parametrize(
    ("blank", "proof"),
    [
        ("f,a,1,", BY_THE_GRAPH + "4. fair g within 0.01 by exhaustion 2, 3"),
        ("f,a,1,", BY_THE_GRAPH + "4. independent t of g by exhaustion 2, 3\n5. fair g by definition 4"),
        (
            "f,a,,no",
            "where x > 0\n1. independent t of g by exhaustion\n2. independent t of z given g by separation\n"
            "3. independent t of g, z by contraction 1, 2\n4. independent t of g by subset 3\n"
            "5. fair g by definition 4",
        ),
    ],
)
def test_a_needless_use_of_the_graph_hides_no_empty_cell(blank, proof, tmp_path):
    rows = [f"{g},{z},1,{t}" for g in "fm" for z in "ab" for t in ("yes", "no")] * 30
    text = f'data "t.csv" exact\n{BINARY}graph g -> t, z\n{proof}'
    for blanks in (0, 8):
        (tmp_path / "t.csv").write_text("\n".join(["g,z,x,t", *rows, *[blank] * blanks]))
        assert (check_text(text, folder=tmp_path).verdict == "fair") == (not blanks)


def test_contraposition_does_not_escape_the_rank_test(tmp_path):
    rows = [f"{g},{score + shift}" for g, shift in (("f", 0), ("m", 30)) for score in range(200)]
    (tmp_path / "t.csv").write_text("\n".join(["g,t", *rows]))
    text = (
        f'data "t.csv"\n{ROLES}ordered t\ngraph g, t\n1. independent g of t by separation\n'
        "suppose h. unfair g beyond 0.05\n2. dependent t of g by definition h\n"
        "3. fair g within 0.05 by contraposition h, 2, 1"
    )
    assert [bool(step.theorem) for step in check_text(text, folder=tmp_path).steps] == [True] * 3 + [False]
