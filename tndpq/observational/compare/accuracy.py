"""What the change of classifier does beside its gaps: to accuracy, and to how many get each decision.

The headline says that no fix is shown if a decision has become four times as rare, or accuracy has fallen to
a constant answer's. The kernel goes further, and withholds `not-worse`, if the rows without the commonest
decision have fallen to under a tenth of all and a quarter of what they were, or have halved and are too few
to have widened any gap.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from tndpq import stats
from tndpq.kernel.context import Context, Names
from tndpq.kernel.trusted import Swing
from tndpq.kernel.values import Value
from tndpq.numerals import percent
from tndpq.observational.compare.results import AccuracyShift
from tndpq.stats.mediation import Span
from tndpq.tables import CountedTable

_COLLAPSE = 4


def accuracy_shift(
    table: CountedTable, targets: Names, positive: Value, outcome: Context, alpha: Fraction
) -> AccuracyShift | None:
    """Return it over the rows that have both decisions and an outcome, whose positive event is given."""
    ((name, happened),) = outcome
    rows, positives = Counter[tuple[bool, bool]](), Fraction(0)
    for (old, new, seen), n in table.count([*targets, name]).items():
        if old and new and seen:
            rows[(old == positive) == (seen in happened), (new == positive) == (seen in happened)] += n  # type: ignore[assignment]
            positives += n * (seen in happened)
    if not (total := sum(rows.values())):
        return None
    gained, lost, both = rows[False, True], rows[True, False], rows[True, True]
    swings = Swing(total, gained, lost), Swing(total, lost, gained)
    below, above = (0 if table.spec.exact else float(stats.swing_margin(own, alpha)) for own in swings)
    change = float(swings[0].mean)
    return AccuracyShift(
        float((both + lost) / total),
        float((both + gained) / total),
        float(max(positives, total - positives) / total),
        Span(change, change - below, change + above),
    )


def collapse(table: CountedTable, targets: Names, accuracy: AccuracyShift | None) -> Iterator[str]:
    """Yield the signs that gaps have closed only because nearly everyone now gets one decision."""
    old, new = ({cell: n for (cell,), n in table.count([name]).items() if cell} for name in targets)
    for value in old if len({*old, *new}) == 2 else ():
        before, after = (Fraction(own.get(value, 0)) / (sum(own.values()) or 1) for own in (old, new))
        if _COLLAPSE * after < before:
            yield f"Only {percent(after)} of the rows now get {value}, from {percent(before)}."
    if accuracy and accuracy.new <= accuracy.constant < accuracy.old:
        yield f"Its accuracy is no better than a constant answer's {percent(accuracy.constant)}."
