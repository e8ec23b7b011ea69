"""The first screen, as the reports share it: the rates behind the verdict, and what to do next."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.key_rates import KeyRates
from tndpq.auditing.labels import stratum_words
from tndpq.numerals import percents_apart
from tndpq.report.html.charts.canvas import NARROW
from tndpq.report.html.charts.dots import rate_chart
from tndpq.report.html.content import KeyFigures, Tile
from tndpq.report.sentences import interval_words, ratio_text, rows_text
from tndpq.text import listing


def glance(rates: KeyRates, alpha: float, given: Sequence[str]) -> KeyFigures | None:
    if not rates.groups:
        return None
    where = stratum_words(rates.stratum)
    title = f"{rates.what}, where {where}" if where else rates.what
    said = []
    if ignored := [name for name in given if name not in rates.stratum]:
        said.append(f"These rates ignore {listing(ignored)}, which the verdict allows for.")
    if rates.largest_of > 1:
        said.append(f"This is the largest of {rates.largest_of:,} sets of people who are alike.")
    if any(group.rate.interval for group in rates.groups):
        said.append(f"A line is a {interval_words(alpha)}.")
    if len(rates.groups) < rates.all_groups:
        said.append(f"Of {rates.all_groups:,} groups, {len(rates.groups)} are shown.")
    picture = rate_chart([""], [(group.label, [group.rate]) for group in rates.groups], title, NARROW)
    return KeyFigures(title, list(_tiles(rates)), picture, " ".join(said))


def _tiles(rates: KeyRates) -> Iterator[Tile]:
    if rates.ends:
        shares = percents_apart(*(group.rate.value or 0 for group in rates.ends))
        yield from (
            Tile(share, g.label, rows_text(g.rate)) for share, g in zip(shares, rates.ends, strict=True)
        )
    if rates.ratio is not None:
        yield Tile(ratio_text(rates.ratio), "Ratio", "lower rate ÷ higher")


def after_a_gap(given: Sequence[str], sampled: bool) -> list[str]:
    cause = "Find out what drives the gap: audit again among people who are alike in what may rightly count."
    if given:
        cause = f"The gap remains among people alike in {listing(given)}. Find out what else drives it."
    return [
        cause,
        "Decide, with whoever answers for the tool, whether that cause is justified.",
        f"If not, change the tool or its cutoff, and audit {'new decisions' if sampled else 'it again'}.",
    ]


def after_no_answer(advice: Sequence[str]) -> list[str]:
    return ["Do not report this as a pass: a real gap may be there, unseen.", *advice[:2]]


def after_no_gap(tolerance: float, assuming: str | None = None) -> list[str]:
    steps = [f"Confirm that {assuming}: the verdict rests on it."] if assuming else []
    if tolerance:
        steps.append("Check that you can accept the tolerance, and the ratio that it allows.")
    return [*steps, "Keep this report, and audit again when the tool or the people that it sees change."]
