"""The criteria, rates and impact ratios of `metrics` in each slice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.slices.slicing import Slicing, worst_slices_first
from tndpq.kernel.context import Context
from tndpq.kernel.values import Value
from tndpq.observational.measures.rates import Group, GroupsByStratum, IntervalEstimator, count_groups
from tndpq.observational.measures.selection import Impact
from tndpq.observational.results import OfSubset, SlicedCriteria
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.criteria import Criterion
from tndpq.observational.verdicts.results import Decided, worst_of
from tndpq.prover.contrasts import telling_values

Decide = Callable[[Sequence[Criterion], GroupsByStratum], list[Decided]]


@dataclass(frozen=True)
class SliceAnalysis:
    """`decide` and `impact` are as for all the rows."""

    study: Study
    auditor: Auditor
    estimator: IntervalEstimator
    slicing: Slicing
    decide: Decide
    impact: Callable[[list[Group]], Impact | None]

    def slices(self, criteria: Sequence[Criterion]) -> list[SlicedCriteria]:
        return worst_slices_first(list(self._slices(criteria)))

    def _slices(self, criteria: Sequence[Criterion]) -> Iterator[SlicedCriteria]:
        study, slicing, given = self.study, self.slicing, self.study.request.given
        whole = {names: self._split(names, ()) for names in study.subsets}
        strata = {names: self._split(names, given) for names in study.subsets} if given else whole
        asked: dict[tuple[Value | None, tuple[str, ...]], list[Criterion]] = {}
        for each in criteria:
            asked.setdefault((each.slice, each.protected), []).append(each)
        event, of = self._counted()
        for value in slicing.values:
            groups = {names: whole[names][value].get((), []) for names in study.subsets}
            decided = [
                found
                for names in study.subsets
                for found in self.decide(asked.get((value, names), []), strata[names][value])
            ]
            rates = [slicing.rates(self.auditor, names, event, of, value) for names in study.subsets]
            worst = worst_of(decided)
            verdict = slicing.verdict(value, worst.verdict, worst.sentence, rates, worst.protected)
            impacts = [(names, self.impact(each)) for names, each in groups.items() if each]
            yield SlicedCriteria(
                **vars(verdict),
                criteria=decided,
                groups=[group for each in groups.values() for group in each],
                impact=[OfSubset(names, impact) for names, impact in impacts if impact],
            )

    def _split(self, protected: tuple[str, ...], given: tuple[str, ...]) -> dict[Value, GroupsByStratum]:
        found: dict[Value, GroupsByStratum] = {value: {} for value in self.slicing.values}
        for key, groups in count_groups(
            self.study, self.estimator, protected, (self.slicing.by, *given)
        ).items():
            found[key[0]][key[1:]] = groups
        return found

    def _counted(self) -> tuple[Context, str]:
        """The favourable result; for a score alone, its better half; for classes, the most telling."""
        study = self.study
        if study.flag:
            side = study.favours_positive
            return study.flag.event(side), study.flag.label(side).replace(": ", " is ")
        if study.score and (half := study.score.better_half):
            side_words = "above" if study.favours_positive else "below"
            return half, f"{study.request.score} is {side_words} its median"
        value = telling_values(self.auditor.data, study.target)[0]
        return Context.of([study.target], [value]), f"{study.target} is {value}"
