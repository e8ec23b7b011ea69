"""Words for the result of `metrics`, which the terminal and the page share."""

from collections.abc import Iterator
from itertools import groupby

from tndpq.messages.caveats import blanks_text
from tndpq.numerals import fixed
from tndpq.observational.measures.selection import ImpactRatio
from tndpq.observational.results import Metrics
from tndpq.text import capitalised

BRIO_DISTANCES = {
    "total_variation": "largest difference in a share",
    "jensen_shannon": "Jensen–Shannon",
    "kl": "KL, from the reference",
}
_NOUNS = {"target": "a target", "outcome": "an outcome", "score": "a score"}


def impact_text(found: ImpactRatio) -> str:
    """0.7999 must not be shown as 0.800 beside the mark for a ratio below four fifths."""
    return fixed(min(float(found.ratio), 0.799) if found.below_four_fifths else found.ratio)


def lacking_sentences(result: Metrics) -> Iterator[str]:
    """Of the rows that have no target, outcome or score."""
    for (what, name), groups in groupby(result.lacking_by_group, lambda each: (each.what, *each.who.group)):
        said = blanks_text(_NOUNS[what], name, [(each.who.key[0], each.rows, each.of) for each in groups])
        yield f"{capitalised(said)}."
