"""The whole of `metrics`: from a study to everything that is reported about it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache

from tndpq.auditing.basis import Basis
from tndpq.auditing.labels import labelled
from tndpq.auditing.notes import invisible_in
from tndpq.auditing.rates import GroupRate, Named
from tndpq.auditing.slices.slicing import Slicing, slices_sentence, worst_slices_first
from tndpq.kernel.context import Context, Names
from tndpq.kernel.gate import gate
from tndpq.kernel.values import Key, Value
from tndpq.messages.all_rows import all_rows_notes
from tndpq.messages.reservations import reports
from tndpq.observational import results
from tndpq.observational.measures import scores
from tndpq.observational.measures.comparisons import RateGap, against_baseline, clearest_gap
from tndpq.observational.measures.conflicts import conflicts
from tndpq.observational.measures.distances import distances, target_values
from tndpq.observational.measures.rates import Group, GroupsByStratum, baseline_of, count_groups
from tndpq.observational.measures.risk import risk
from tndpq.observational.measures.selection import Impact, disparity, favoured, impact_ratios
from tndpq.observational.measures.stratified import impact_given
from tndpq.observational.results import Metrics, OfSubset, Part, T
from tndpq.observational.study.opening import Score, Study
from tndpq.observational.study.scale import number
from tndpq.observational.verdicts.cited import cited_rates
from tndpq.observational.verdicts.criteria import (
    RATES_OF,
    VERDICTS,
    Criterion,
    decide_criteria,
    sliced_criteria,
    whole_criteria,
)
from tndpq.observational.verdicts.required import require_computed, requirement
from tndpq.observational.verdicts.results import CriterionResult, worst_of
from tndpq.observational.verdicts.words import criterion_result, kernel_verdict
from tndpq.progress import working
from tndpq.prover.contrasts import telling_values
from tndpq.serialisation import LazyList
from tndpq.stats.rates import NO_ROWS
from tndpq.syntax import printer
from tndpq.text import key_order, plain

PROXY = "The outcome is the one recorded, which may be a proxy for the one that matters."


class Analysis:
    """Decides the criteria of a study, and measures what is shown beside them."""

    def __init__(self, study: Study, alpha: Fraction) -> None:
        self.study, request = study, study.request
        criteria, slicing = list(whole_criteria(study)), None
        named = [criterion for criterion in criteria if criterion.cutoff is None]
        require_computed(request.required, list(dict.fromkeys(criterion.public_name for criterion in named)))
        if request.tolerances is not None:
            criteria = [criterion for criterion in named if criterion.public_name in request.required]
        if request.by is not None:
            judged = [criterion for criterion in named if request.judges(criterion.public_name)]
            slicing = Slicing(study.table, request.by, request.protected, len(judged))
            criteria += sliced_criteria(study, slicing, judged)
        self.auditor, self.every_criterion = decide_criteria(study, alpha, criteria, slicing)
        self._asked = defaultdict[tuple[Value | None, Names], list[Criterion]](list)
        for criterion in self.every_criterion:
            self._asked[criterion.slice, criterion.protected].append(criterion)
        self.estimator = self.auditor.estimator
        self.parts: list[Part] = []
        with working("Working out the rates", len(study.subsets)) as task:
            for protected in filter(study.is_observed, study.subsets):
                self.parts.append(self._part(protected))
                task.done += 1
        with working("Comparing the groups in each slice"):
            self.slices = worst_slices_first(self._slices(slicing)) if slicing else None

    @property
    def judged(self) -> list[Criterion]:
        """The required criteria, of all rows and of each slice. If none is required, every one."""
        if not (required := self.study.request.required):
            return self.every_criterion
        whole = (criterion for criterion in self.every_criterion if criterion.cutoff is None)
        return [criterion for criterion in whole if criterion.public_name in required]

    def verdict(self) -> str:
        answers = (
            criterion.assessment.theorem if criterion.assessment else None for criterion in self.judged
        )
        return VERDICTS[gate(answers, self.auditor.waived)]

    def _part(self, protected: Names) -> Part:
        study, estimator = self.study, self.estimator
        request, given = study.request, study.request.given
        overall = count_groups(study, estimator, protected, ())
        groups, strata = overall[()], count_groups(study, estimator, protected, given) if given else overall
        flag, scale, base = study.flag, study.score.scale if study.score else None, baseline_of(study, groups)
        scored = list(scores.scored(study, scale, protected, estimator)) if scale else []
        above = scores.scoring_rates(study, study.score.of_all, protected) if study.score else {}
        halves = self.auditor.group_rates(protected, above)
        rated = scale and (request.favourable is not None or request.score_alone)
        own = [criterion for criterion in self._asked[None, protected] if criterion.cutoff is None]
        comparisons = results.Comparisons(base.who, against_baseline(groups, base)) if flag and base else None
        within = [self._stratum(key, members, base) for key, members in strata.items() if given]
        audits = {stratum.key: stratum.impact for stratum in within if stratum.impact}
        return Part(
            protected,
            criteria=self._criterion_results(own, strata),
            groups=groups,
            comparisons=comparisons,
            conflicts=conflicts(groups, scale, estimator.alpha) if study.outcome and flag else None,
            impact=self._impact(groups),
            impact_given=impact_given(study, estimator, groups, strata, audits) if audits else None,
            strata=within,
            disparity=disparity(groups, strata, flag, study.favours_positive) if given and flag else None,
            distances=distances(study, estimator.data, groups, base),
            scored=scored,
            halves=halves,
            cutoffs=[
                results.CutoffVerdict(number(asked.cutoff), kernel_verdict(asked), cited_rates(study, asked))
                for asked in self._asked[None, protected]
                if asked.cutoff is not None
            ],
            nearest=scores.nearest_cutoffs(scored),
            score_impact=impact_ratios(halves, estimator.alpha) if rated else None,
        )

    def _criterion_results(
        self, criteria: Sequence[Criterion], strata: GroupsByStratum
    ) -> list[CriterionResult]:
        """Return the entries for one subset's criteria. Raw gaps would only mislead beside adjusted ones."""
        request = self.study.request
        failed = {criterion.name for criterion in criteria if criterion.verdict == "fails"}
        clearest = cache(lambda rate: clearest_gap(strata, rate, request.given))

        def gaps(name: str) -> list[RateGap]:
            rates = () if request.adjust or name == "impact_ratio" else RATES_OF.get(name, ())
            return list(filter(None, map(clearest, rates)))

        return [
            criterion_result(self.study, criterion, gaps(criterion.name), failed) for criterion in criteria
        ]

    def _slices(self, slicing: Slicing) -> Iterator[results.SlicedCriteria]:
        study, event = self.study, self._counted_event()
        whole = {names: self._in_slices(slicing, names, ()) for names in study.subsets}
        strata = whole
        if given := study.request.given:
            strata = {names: self._in_slices(slicing, names, given) for names in study.subsets}
        for value in slicing.values:
            groups = {names: whole[names][value].get((), []) for names in study.subsets}
            criteria = [
                entry
                for names in study.subsets
                for entry in self._criterion_results(self._asked[value, names], strata[names][value])
            ]
            worst = worst_of(criteria)
            verdict = slicing.verdict(
                self.auditor, value, event, worst.verdict, worst.sentence, worst.protected
            )
            yield results.SlicedCriteria(
                **vars(verdict),
                criteria=criteria,
                groups=[group for own in groups.values() for group in own],
                impact=[
                    OfSubset(names, impact)
                    for names, own in groups.items()
                    if own and (impact := self._impact(own))
                ],
            )

    def _in_slices(self, slicing: Slicing, protected: Names, given: Names) -> dict[Value, GroupsByStratum]:
        split: dict[Value, GroupsByStratum] = {value: {} for value in slicing.values}
        for key, groups in count_groups(self.study, self.estimator, protected, (slicing.by, *given)).items():
            split[key[0]][key[1:]] = groups
        return split

    def _counted_event(self) -> tuple[Context, str]:
        """Return what the slices' rates are of: the favourable result, a score's better half, or a class."""
        study, side = self.study, self.study.favours_positive
        if study.flag:
            return study.flag.event(side), study.flag.label(side, " is ")
        if study.score and (half := study.score.better_half):
            return half, f"{study.request.score} is {'above' if side else 'below'} its median"
        value = telling_values(self.auditor.data, study.target)[0]
        return Context.of([study.target], [value]), f"{study.target} is {value}"

    def _impact(self, groups: list[Group]) -> Impact | None:
        if self.study.request.favourable is None or not self.study.flag:
            return None
        rates = (self.estimator.rate(favoured(group, self.study.favours_positive)) for group in groups)
        rated = [GroupRate(group.who, rate) for group, rate in zip(groups, rates, strict=True) if rate]
        return impact_ratios(rated, self.estimator.alpha)

    def _stratum(self, key: Key, groups: list[Group], overall: Group | None) -> results.InStratum:
        baseline = next((group for group in groups if overall and group.who.key == overall.who.key), None)
        compared = against_baseline(groups, baseline) if baseline and self.study.flag else []
        stratum, rows = labelled(self.study.request.given, key), plain(sum(group.weight for group in groups))
        return results.InStratum(stratum, rows, groups, compared, self._impact(groups), key)

    def _lacking(self, part: Part) -> Iterator[results.Lacking]:
        """Yield every group's rows that lack something, if any group has such rows."""
        study = self.study
        used = {group.who.key: group.weight for group in part.groups}
        blank = study.table.unanswered(part.protected)
        read = {key: used.get(key, 0) + blank.get(key, 0) for key in {*used, *blank}}
        kinds = [("score" if study.request.score_alone else "target", blank, read)]
        if study.outcome:
            kinds.append(("outcome", {group.who.key: group.flagged[None].n for group in part.groups}, used))
        if study.score:
            scored = scores.scoring_rates(study, study.score.scale, part.protected)
            kinds.append(("score", {key: used[key] - scored.get(key, NO_ROWS).n for key in used}, used))
        for what, lacking, rows in kinds:
            for key in sorted(rows, key=key_order) if any(lacking.values()) else ():
                who = Named.of(part.protected, key, study.shared)
                yield results.Lacking(what, who, plain(lacking.get(key, 0)), plain(rows[key]))

    def _listed(self, pick: Callable[[Part], Iterable[T | None]]) -> list[OfSubset[T]]:
        return [OfSubset(part.protected, entry) for part in self.parts for entry in pick(part) if entry]

    def result(self, basis: Basis) -> Metrics:
        study, request, parts = self.study, self.study.request, self.parts
        flag, outcome, score, required = study.flag, study.outcome, study.score, request.required
        wanted = flag if request.favourable is not None else None
        singles = [part for part in parts if len(part.protected) == 1]
        added = set(score.cutoffs.values() if score else ())
        of_parts = {part.protected: part.criteria for part in parts}
        criteria = [
            entry
            for names in study.subsets  # Groups known only by probability have no rates, and no part.
            for entry in (
                of_parts[names]
                if names in of_parts
                else self._criterion_results(self._asked[None, names], {})
            )
        ]
        judged = [entry for entry in criteria if request.judges(entry.name)]
        sliced = None
        if request.by and self.slices:
            sliced = slices_sentence(request.by, self.slices, worst_of(judged).verdict)
            judged += [entry for own in self.slices for entry in own.criteria]
        grouping = [*request.protected, *request.given, *filter(None, [request.by])]
        warnings = study.table.dependence_warnings(
            request.protected, [study.target], [*request.given, *request.adjust]
        )
        everyone = parts[0].groups if parts else count_groups(study, self.estimator, (), ())[()]
        without_outcome = sum(group.flagged[None].n for group in everyone)
        return Metrics(
            rows=plain(study.table.rows.used),
            target=str(request.target),
            positive=flag.label() if flag else None,
            values=[str(value) for value in target_values(study)],
            favourable=wanted.label(study.favours_positive) if wanted else None,
            outcome=outcome.label() if outcome else None,
            outcome_note=PROXY if outcome else None,
            without_outcome=plain(without_outcome) if outcome else None,
            protected=request.protected,
            given=request.given,
            tolerance=float(request.tolerance),
            every_subset=request.every_subset,
            reference=request.reference,
            criteria=criteria,
            groups=[group for part in parts for group in part.groups],
            comparisons=self._listed(lambda part: [part.comparisons]),
            conflicts=self._listed(lambda part: [part.conflicts]),
            score=self._score(score) if score else None,
            impact=self._listed(lambda part: [part.impact]),
            impact_given=self._listed(lambda part: [part.impact_given]),
            strata=self._listed(lambda part: part.strata),
            disparity=self._listed(lambda part: [part.disparity]),
            distances=LazyList(lambda: self._listed(lambda part: part.distances)),
            lacking_by_group=[entry for part in singles for entry in self._lacking(part)],
            notes=[
                *all_rows_notes(study.table, request.protected, [study.target]),
                *map(str, study.table.notes),
                *invisible_in(self.auditor, grouping, [*self.auditor.terms.compared, request.score or ""]),
            ],
            basis=basis,
            parts={part.protected: part for part in parts},
            adjust=request.adjust or None,
            cautions=[report.sentence() for report in reports(warnings, self.auditor.waived)] or None,
            level=self.auditor.theory.level,
            definitions=[printer.statement(let) for let in study.table.spec.lets if let.name not in added],
            risk=risk(study, self.auditor.data),
            required=requirement(required, self.verdict(), judged, sliced) if required else None,
            by=request.by,
            slices=self.slices,
            slices_summary=sliced,
        )

    def _score(self, score: Score) -> results.ScoreMetrics:
        request, scale = self.study.request, score.scale
        has_direction = request.score_alone and request.favourable is not None
        return results.ScoreMetrics(
            name=scale.variable,
            without_score=plain(self.study.table.rows.used - sum(scored.weight for scored in scale.cells)),
            lowest=number(scale.steps[0]),
            highest=number(scale.highest),
            median=plain(score.of_all.median),
            banded=scale.banded,
            bands=scale.band_labels(),
            groups=[group for part in self.parts for group in part.scored],
            cutoffs=self._listed(lambda part: part.cutoffs),
            balance=self._listed(lambda part: [scores.balance(part.scored)]) if self.study.outcome else [],
            nearest_cutoffs=self._listed(lambda part: [part.nearest]),
            impact=self._listed(lambda part: [part.score_impact]),
            floors=scale.floors,
            alone=request.score_alone,
            favourable=("high" if self.study.favours_positive else "low") if has_direction else None,
        )
