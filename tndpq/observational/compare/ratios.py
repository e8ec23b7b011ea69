"""The verdict of `compare` on the ratios of groups' rates."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from math import inf

from tndpq.kernel.table.pairs import GapAt
from tndpq.kernel.table.ratio_changes import RatioChange, RatioMayHaveFallen, ratio_changes
from tndpq.kernel.values import MISSING
from tndpq.numerals import significant
from tndpq.observational.compare import words
from tndpq.observational.compare.assessment import KEPT_GAPS, ShiftAssessment
from tndpq.observational.compare.results import GapShift, ShiftFinding
from tndpq.prose import Caveat


class RatioShiftAssessment(ShiftAssessment):
    """It is worse if some ratio has fallen and is below the one asked for."""

    @cached_property
    def _changes(self) -> list[RatioChange]:
        """Those that bear most on the verdict come first, and then the lowest new ratios."""

        def order(change: RatioChange) -> tuple[bool, bool, bool, float]:
            higher, lower = (side.shares()[1] for side in self._pairs.sides(change.place))
            unknown = MISSING in (*change.place.one, *change.place.other)
            return (
                not change.fell,
                change.meets or change.kept,
                unknown,
                float(lower / higher) if higher else inf,
            )

        return sorted(ratio_changes(self._pairs, self.change, self.theory.level), key=order)

    @cached_property
    def _leading(self) -> list[GapAt]:
        places = (change.place for change in self._changes if change.fell)
        return [place for place in places if MISSING not in (*place.one, *place.other)]

    @cached_property
    def gaps(self) -> list[GapShift]:
        places: dict[object, GapAt] = {}
        for change in self._changes:  # Each pair once, in the order that matters more.
            places.setdefault((change.place.stratum, frozenset(change.place[1:3])), change.place)
        return [self._gap(place, None, self._picked_level) for place in [*places.values()][:KEPT_GAPS]]

    @cached_property
    def lowest_ratio(self) -> GapShift | None:
        return None

    @cached_property
    def narrowed(self) -> list[GapAt]:
        return []

    @property
    def _meets(self) -> bool:
        return self.verdict == "fair" and all(change.meets for change in self._changes)

    def entry(self) -> ShiftFinding:
        return replace(super().entry(), meets_ratio=self._meets, all_gaps=self._pairs.strata.pairs)

    def remarks(self) -> Iterator[Caveat]:
        yield from ()

    def advice(self) -> list[str]:
        if (
            self.theorem
            or self.decision.reserved
            or not isinstance(self.decision.shortfall, RatioMayHaveFallen)
        ):
            return super().advice()
        return ["More rows may settle it. A low ratio that has not moved needs a tolerance."]

    def claim(self) -> str:
        if not self.gaps:
            return super().claim()
        least, whose = significant(self.change.ratio or 0, 6), self._gap_words.removeprefix("gap in ")
        fallen = f"{whose} has fallen and is below {least}"
        leads = {
            "unfair": f"A {fallen}.",
            "fair": f"Every {whose} is now at least {least}." if self._meets else f"No {fallen}.",
        }
        lead = leads.get(self.verdict, f"That a {fallen} is neither shown nor ruled out.")
        return f"{lead} For {words.between(self.gaps[0])}, it {words.ratio_change_words(self.gaps[0])}."
