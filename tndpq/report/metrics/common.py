"""What the sections of `metrics` share: which subsets and groups they show, and a few words."""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import TypeVar

from tndpq.auditing.estimates import largest
from tndpq.messages.table_notes import blanks_text
from tndpq.observational.measures.distances import Distribution
from tndpq.observational.measures.rates import Group, RateName
from tndpq.observational.measures.scores import GroupScores
from tndpq.observational.results import Metrics, Part
from tndpq.prose import prose
from tndpq.report.document import Detail
from tndpq.text import capitalised

SHORT_NAMES: dict[RateName, str] = {
    "base": "base",
    "selection": "selected",
    "fpr": "FPR",
    "fnr": "FNR",
    "ppv": "PPV",
    "npv": "NPV",
}
_NOUNS = {"target": "a target", "outcome": "an outcome", "score": "a score"}
G = TypeVar("G", Group, GroupScores, Distribution)


def shown_parts(result: Metrics, detail: Detail) -> list[Part]:
    """Return every subset. In full, each variable and then all together; if short, only each variable."""
    parts = result.singles if detail.short else result.parts.values()
    return [part for part in parts if not detail.full or len(part.protected) in (1, len(result.observed))]


def largest_groups(groups: Sequence[G], most: int, named: Container[str] = ()) -> list[G]:
    """Return the largest groups, but a `missing` group and those `named` before the others."""
    return largest(groups, most, lambda g: (g.who.missing and len(g.who.key) == 1, g.who.label in named, g.n))


def place(stratum: Mapping[str, str]) -> str:
    return ", ".join(f"{name}: {value}" for name, value in stratum.items())


def lacking_sentences(result: Metrics) -> Iterator[str]:
    """Yield how many rows of each group have no target, outcome or score."""
    for (what, name), groups in groupby(result.lacking_by_group, lambda gap: (gap.what, *gap.who.group)):
        counts = [(group.who.key[0], group.rows, group.of) for group in groups]
        yield prose(capitalised(blanks_text(_NOUNS[what], name, counts)), ".")


def question(result: Metrics) -> str:
    """Return what is compared, and by what."""
    against = f" against {result.outcome}" if result.outcome else ""
    given = f", given {', '.join(result.given)}" if result.given else ""
    given += f", adjusting for {', '.join(result.adjust)}" if result.adjust else ""
    role = "Scores in" if result.score and result.score.alone else "Target"
    return f"{role} {result.positive or result.target}{against}, by {', '.join(result.protected)}{given}"
