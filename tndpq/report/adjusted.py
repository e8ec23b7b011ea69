"""An adjusted gap in sentences, for `verify` and `metrics` alike."""

from collections.abc import Iterator

from tndpq.auditing.adjusted.results import AfterControls, GapAfterControls, MatchedPair
from tndpq.numerals import in_points, whole_percent
from tndpq.prose import Prose, prose
from tndpq.text import counted, group_words, listing

_GAPS_SHOWN, _DIFFERENCES = 3, 5


def gap_sentence(gap: GapAfterControls, about: str) -> str:
    size = f"{in_points(gap.gap)} points (interval {in_points(gap.low)} to {in_points(gap.high)})"
    what = f"percentile of {about}" if gap.value is None else f"rate of {about} {gap.value}"
    higher, lower = group_words(gap.higher), group_words(gap.lower)
    return f"Adjusted, the {what} is {size} higher for {higher} than for {lower}."


def adjusted_sentences(adjusted: AfterControls, pairs: int = 3) -> Iterator[str]:
    first, *others = adjusted.gaps
    more = [gap for gap in others if gap.shown]
    yield from (gap_sentence(gap, adjusted.about) for gap in [first, *more][:_GAPS_SHOWN])
    if hidden := more[_GAPS_SHOWN - 1 :]:
        yield prose(Prose("--json", "The audit's JSON output"), f" has {counted(len(hidden), 'more gap')}.")
    yield (
        f"Overlap: {whole_percent(first.higher_overlap)} of the rows with {group_words(first.higher)}, and "
        f"{whole_percent(first.lower_overlap)} of those with {group_words(first.lower)}, have a counterpart "
        "in the other group. The gap is about them."
    )
    if adjusted.passed_over:
        groups = listing([group_words(group) for group in adjusted.passed_over], 4)
        yield f"Not compared, for too few rows or no overlap: {groups}."
    yield f"It assumes {adjusted.assumption}."
    if pairs and (matches := adjusted.matches) and matches.pairs:
        yield (
            f"Of the {counted(matches.pairs, 'pair')} most alike, {adjusted.about} differs that way in "
            f"{matches.along} and the other way in {matches.against}. "
            "Pairs illustrate the gap, and prove nothing."
        )
        yield from (_pair_sentence(pair, first, adjusted.about) for pair in matches.closest[:pairs])


def _pair_sentence(pair: MatchedPair, gap: GapAfterControls, about: str) -> str:
    one, other = pair.higher.controls, pair.lower.controls
    apart = [f"{name} {one[name]} vs {other[name]}" for name in one if one[name] != other[name]]
    same = [f"{name} {one[name]}" for name in one if one[name] == other[name]]
    alike = f"the same in {counted(len(same), 'control')}" if same[_DIFFERENCES:] else f"both {listing(same)}"
    controls = "; ".join(filter(None, [listing(apart, _DIFFERENCES), alike if same else ""]))
    return (
        f"Pair: {about} {pair.higher.result} for {group_words(gap.higher)}, {pair.lower.result} for "
        f"{group_words(gap.lower)} ({controls})."
    )
