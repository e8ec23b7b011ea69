"""The rows of `metrics` that have no target, outcome or score, in words."""

from collections.abc import Iterator

from tndpq.numerals import rough_amount
from tndpq.observational.results import Metrics
from tndpq.text import listing

_MOST_GROUPS = 6


def lacking_sentences(result: Metrics) -> Iterator[str]:
    """The groups that lack most, for their size, come first."""
    for what in dict.fromkeys(each.what for each in result.lacking_by_group):
        groups = [each for each in result.lacking_by_group if each.what == what]
        total = sum(each.rows for each in groups if result.protected[0] in each.who.group)
        groups.sort(key=lambda each: -each.rows / each.of)
        shares = [
            f"{rough_amount(each.rows)} of {rough_amount(each.of)} for {each.who.label}" for each in groups
        ]
        left_out = "left out" if what == "target" else "left out of all that needs one"
        yield f"Rows with no {what}, {left_out}: {rough_amount(total)} ({listing(shares, _MOST_GROUPS)})."
