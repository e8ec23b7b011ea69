"""The rows of `metrics` that have no target, outcome or score, in words."""

from collections.abc import Iterator
from itertools import groupby

from tndpq.messages.caveats import blanks_text
from tndpq.observational.results import Metrics

_NOUNS = {"target": "a target", "outcome": "an outcome", "score": "a score"}


def lacking_sentences(result: Metrics) -> Iterator[str]:
    for (what, name), groups in groupby(result.lacking_by_group, lambda each: (each.what, *each.who.group)):
        said = blanks_text(_NOUNS[what], name, [(each.who.key[0], each.rows, each.of) for each in groups])
        yield f"{said[0].upper()}{said[1:]}."
