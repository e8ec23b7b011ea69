"""Each group's ranges, where groups are known only by probability."""

from collections.abc import Iterable, Iterator

from tndpq.auditing.labels import stratum_words
from tndpq.auditing.membership.results import MembershipRanges, Span
from tndpq.messages.caveats import SAME_SIGNS
from tndpq.numerals import amount, fixed
from tndpq.report.document import Block, Detail, Figure, Section, Table, headings, more

_CAPTION = (
    "Nobody's group is known, so a rate is a range. Fréchet's range assumes only that the probabilities are "
    "calibrated. The narrower one runs from the weighted estimate to the linear, and assumes that "
    f"{SAME_SIGNS}. Neither estimate alone is the rate. Both ranges are widened for chance."
)


def membership_sections(found: Iterable[MembershipRanges | None], detail: Detail) -> Iterator[Section]:
    """Yield a table for each rate that was compared, or in brief for the first."""
    tables = {(own.what, str(own.stratum), str(own.groups[0].group)): own for own in found if own}
    blocks: list[Block] = [_figure(own, detail) for own in [*tables.values()][: None if detail.full else 1]]
    yield Section("Groups known only by probability", blocks, aside=True)


def _figure(ranges: MembershipRanges, detail: Detail) -> Figure:
    def estimate(number: float | None) -> str:
        return "none" if number is None else fixed(number, 3)

    def span(own: Span) -> str:
        return f"{estimate(own.least)} to {estimate(own.most)}"

    title = f"Rate of {ranges.what}" + (f", where {stratum_words(ranges.stratum)}" if ranges.stratum else "")
    groups = sorted(
        ranges.groups, key=lambda group: (group.label not in (ranges.lower, ranges.higher), -group.rows)
    )
    rows = [
        [
            own.label,
            amount(round(own.rows)),
            *map(estimate, (own.weighted, own.linear)),
            span(own.narrower),
            span(own.frechet),
        ]
        for own in groups[: detail.rows]
    ]
    columns = headings("expected rows", "weighted", "linear", "narrower range", "Fréchet's range")
    where = "".join(f", {name} {value}" for name, value in ranges.stratum.items())
    table = Table(["Group" if detail.full else ranges.what + where, *columns], rows)
    return Figure(title, _CAPTION, table, note=more(len(groups) - len(rows), "more group"))
