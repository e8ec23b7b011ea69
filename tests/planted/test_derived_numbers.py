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
