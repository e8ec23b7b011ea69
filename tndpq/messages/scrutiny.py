"""How hard the rows could test an assumption, in words."""

from tndpq.kernel.evidence import Scrutiny
from tndpq.numerals import in_points, whole_percent


def scrutiny_text(scrutiny: Scrutiny) -> str:
    """Return how far an assumption was put to the test. It starts with "untested" where it hardly was."""
    coverage, missed = scrutiny.coverage, scrutiny.missed
    if coverage is None or missed is None:
        return (
            "untested: no listed lines compare two groups" if scrutiny.untested else "the listed lines agree"
        )
    if not coverage:
        return "untested: no row could test it, so any gap could have been missed"
    if missed >= 1:
        left = "could have missed any gap"
    elif missed:
        left = f"could have missed an average gap of {in_points(missed)} points"
    else:
        left = "they show no gap"
    tested = f"{whole_percent(coverage)} of the rows could test it, and {left}"
    return f"untested: {tested}" if scrutiny.untested else tested
