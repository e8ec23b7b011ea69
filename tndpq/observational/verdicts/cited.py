"""The two rates that are shown beside a verdict."""

from collections.abc import Iterator, Sequence

from tndpq.auditing.assessment import Assessment
from tndpq.auditing.kinds.ratio import RatioAssessment
from tndpq.auditing.labels import labelled
from tndpq.auditing.rates import clearest_pair
from tndpq.kernel.context import Context
from tndpq.kernel.values import Key, Value
from tndpq.observational.measures.comparisons import RateGap, lowest_ratio_first
from tndpq.observational.measures.rates import RateName
from tndpq.observational.study.opening import Study
from tndpq.observational.study.sides import FALSE, TRUE
from tndpq.observational.verdicts.criteria import RATES_OF, Criterion
from tndpq.syntax import printer
from tndpq.text import key_order


def cited_rates(study: Study, criterion: Criterion, gaps: Sequence[RateGap] = ()) -> RateGap | None:
    """Return the kernel's witnesses, the lowest ratio beside a ratio or a tolerance, or the clearest gap."""
    if (assessment := criterion.assessment) and study.is_observed(criterion.protected):
        witnessed = assessment.theorem and assessment.theorem.rule == "witness"
        pair = assessment.decision.witness if witnessed else None
        if pair := assessment.lowest if isinstance(assessment, RatioAssessment) else pair:
            groups = [pair.higher, pair.lower]
            return _Cells(study, criterion, assessment).between(pair.stratum, groups, pair.value)
        if assessment.verdict == "fair" and criterion.question.tolerance:
            return min(_Cells(study, criterion, assessment).extremes(), key=lowest_ratio_first, default=None)
    return min(gaps, key=lambda gap: (gap.p_value or 0, -gap.difference), default=None)


class _Cells:
    """The cells that the kernel compared, in the terms of the report."""

    def __init__(self, study: Study, criterion: Criterion, assessment: Assessment) -> None:
        self.study, self.criterion, self.strata = study, criterion, assessment.strata
        self.auditor, self.scope = assessment.auditor, self.strata.scope

    def extremes(self) -> Iterator[RateGap]:
        of_flag = self.study.flag and self.criterion.name in RATES_OF
        for key in sorted(self.strata.keys, key=key_order):
            groups = sorted(self.strata.groups(key), key=key_order)
            if len(groups) > 1:
                for value in self.strata.values(key)[: 1 if of_flag else None]:
                    yield self.between(key, groups, value)

    def between(self, key: Key, groups: list[Key], value: Value) -> RateGap:
        """Return the clearest pair of these groups. Of a flag, it counts the criterion's own value."""
        held, protected = dict(zip(self.scope.given, key, strict=True)), self.criterion.protected
        name, event, counted, shown = self._rate(held, value)
        tallies = {group: self.strata.tally(key, group, counted) for group in groups}
        rated = self.auditor.group_rates(self.scope.groups, tallies, protected)
        stratum = labelled(shown, tuple(held[variable] for variable in shown))
        return RateGap(name, stratum, *clearest_pair(rated), event)

    def _rate(
        self, held: dict[str, Value], value: Value
    ) -> tuple[RateName | None, str | None, Value, tuple[str, ...]]:
        """Return the rate's name or else its event, the value that it counts, and its stratum's variables."""
        flag, outcome, given = self.study.flag, self.study.outcome, self.study.request.given
        names = RATES_OF.get(self.criterion.name, ()) if flag else ()
        if flag and names == ("selection",):
            if self.study.favours_positive:
                return "selection", None, flag.positive, given
            return None, flag.label(False), flag.negative, given
        if not (flag and outcome and names):
            return None, printer.event(Context.of(self.scope.about, [value])), value, self.scope.given
        second = held.get(outcome.variable) == outcome.positive or held.get(flag.variable) == flag.negative
        name = names[-1] if second else names[0]
        yes, no = (flag.positive, flag.negative) if self.criterion.cutoff is None else (TRUE, FALSE)
        counts = {"fpr": yes, "fnr": no, "ppv": outcome.positive, "npv": outcome.negative}
        return name, None, counts[name], given
