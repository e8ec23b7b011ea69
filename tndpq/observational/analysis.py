"""The whole of `metrics`: from a study to everything that is reported about it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction

from tndpq.auditing.basis import Basis
from tndpq.auditing.effects import labelled
from tndpq.auditing.notes import invisible
from tndpq.auditing.slices.slicing import Slicing, slices_sentence
from tndpq.kernel.gate import gate
from tndpq.kernel.values import Key
from tndpq.messages.caveats import all_rows_notes
from tndpq.messages.reservations import reports
from tndpq.observational import results
from tndpq.observational.measures import scores
from tndpq.observational.measures.comparisons import against_baseline, clearest_gap
from tndpq.observational.measures.conflicts import conflicts
from tndpq.observational.measures.distances import distances, target_values
from tndpq.observational.measures.rates import (
    Group,
    GroupsByStratum,
    IntervalEstimator,
    baseline_of,
    count_groups,
    named,
)
from tndpq.observational.measures.risk import risk
from tndpq.observational.measures.selection import Impact, disparity, favoured, impact_ratios
from tndpq.observational.measures.stratified import impact_given
from tndpq.observational.results import Metrics, OfSubset, Part, T
from tndpq.observational.slices import SliceAnalysis
from tndpq.observational.study.opening import Score, Study
from tndpq.observational.study.scale import number
from tndpq.observational.verdicts.adjusted import decided_after_controls
from tndpq.observational.verdicts.cited import cited_rates
from tndpq.observational.verdicts.criteria import (
    RATES_OF,
    VERDICTS,
    Criterion,
    decide_criteria,
    public_name,
    sliced_criteria,
    whole_criteria,
)
from tndpq.observational.verdicts.impact_ratio import by_ratio
from tndpq.observational.verdicts.required import require_computed, requirement
from tndpq.observational.verdicts.results import Decided, worst_of
from tndpq.observational.verdicts.words import decided, ruling, with_reservations
from tndpq.progress import working
from tndpq.serialisation import LazyList
from tndpq.syntax import printer
from tndpq.text import key_order, plain

PROXY = "The outcome is the one recorded, which may be a proxy for the one that matters."


class Analysis:
    def __init__(self, study: Study, alpha: Fraction) -> None:
        self.study, given = study, study.request.given
        criteria, request, slicing = whole_criteria(study), study.request, None
        names = {each: public_name(study, each) for each in criteria if each.cutoff is None}
        require_computed(request.required, list(dict.fromkeys(names.values())))
        if request.by is not None:
            judged = [each for each, name in names.items() if name in (request.required or [name])]
            slicing = Slicing(study.table, request.by, request.protected, len(judged))
            criteria += sliced_criteria(study, slicing, judged)
        self.auditor, self.every_criterion = decide_criteria(study, alpha, criteria, slicing)
        self.criteria = [each for each in self.every_criterion if each.slice is None]
        self.estimator = IntervalEstimator(self.auditor.data, alpha)
        counted = {}
        with working("Working out the rates", len(study.subsets)) as task:
            for protected in study.subsets:
                overall = count_groups(study, self.estimator, protected, ())
                strata = count_groups(study, self.estimator, protected, given) if given else overall
                counted[protected] = overall[()], strata
                task.done += 1
        with working("Comparing the groups"):
            self.parts = [self._part(protected, *counts) for protected, counts in counted.items()]
        self.slices = None
        if slicing:
            with working("Comparing the groups in each slice"):
                sliced = SliceAnalysis(
                    study, self.auditor, self.estimator, slicing, self._decided, self._impact
                )
                self.slices = sliced.slices(self.every_criterion)

    @property
    def judged(self) -> list[Criterion]:
        """The required criteria, of all rows and of each slice. If none is required, every one."""
        if not (required := self.study.request.required):
            return self.every_criterion
        whole = (each for each in self.every_criterion if each.cutoff is None)
        return [each for each in whole if public_name(self.study, each) in required]

    def verdict(self) -> str:
        answers = (each.decision.theorem if each.decision else None for each in self.judged)
        return VERDICTS[gate(answers, self.auditor.waived)]

    def _part(self, protected: tuple[str, ...], groups: list[Group], strata: GroupsByStratum) -> Part:
        study, request, estimator, given = (
            self.study,
            self.study.request,
            self.estimator,
            self.study.request.given,
        )
        flag, scale, base = study.flag, study.score.scale if study.score else None, baseline_of(study, groups)
        scored = list(scores.scored(study, scale, protected, estimator)) if scale else []
        above = scores.scoring_rates(study, study.score.of_all, protected) if study.score else []
        rated = scale and (request.favourable is not None or request.score_alone)
        own = [each for each in self.criteria if each.protected == protected and each.cutoff is None]
        comparisons = results.Comparisons(base.who, against_baseline(groups, base)) if flag and base else None
        within = [self._stratum(key, each, base) for key, each in strata.items() if given]
        audits = {each.key: each.impact for each in within if each.impact}
        return Part(
            protected,
            criteria=self._decided(own, strata),
            groups=groups,
            comparisons=comparisons,
            conflicts=conflicts(groups, scale, estimator.alpha) if study.outcome and flag else None,
            impact=self._impact(groups),
            impact_given=impact_given(study, estimator, groups, strata, audits) if audits else None,
            strata=within,
            disparity=disparity(groups, strata, flag, study.favours_positive) if given and flag else None,
            distances=distances(study, estimator.data, groups, base),
            scored=scored,
            halves=above,
            cutoffs=[
                results.CutoffVerdict(
                    number(each.cutoff),
                    ruling(self.auditor, each),
                    cited_rates(study, self.auditor, each, []),
                )
                for each in self.criteria
                if each.protected == protected and each.cutoff is not None
            ],
            nearest=scores.nearest_cutoffs(scored),
            score_impact=impact_ratios(above, estimator) if rated else None,
        )

    def _decided(self, own: Sequence[Criterion], strata: GroupsByStratum) -> list[Decided]:
        found = zip(own, self._worded(own, strata), strict=True)
        return [with_reservations(self.auditor, *pair) for pair in found]

    def _worded(self, own: Sequence[Criterion], strata: GroupsByStratum) -> list[Decided]:
        if self.study.request.adjust:
            return [decided_after_controls(self.study, self.auditor, each) for each in own]
        failed = {each.name for each in own if each.verdict == "fails"}
        rates = {rate for each in own for rate in RATES_OF.get(each.name, ())}
        gaps = {rate: clearest_gap(strata, rate, self.study.request.given) for rate in rates}
        shown = [[gap for rate in RATES_OF.get(each.name, ()) if (gap := gaps[rate])] for each in own]
        found = [decided(self.study, self.auditor, *pair, failed) for pair in zip(own, shown, strict=True)]
        return [
            by_ratio(self.study, self.auditor, asked, each) if asked.name == "impact_ratio" else each
            for asked, each in zip(own, found, strict=True)
        ]

    def _impact(self, groups: list[Group]) -> Impact | None:
        if self.study.request.favourable is None or not self.study.flag:
            return None
        tallies = [(group.who, favoured(group, self.study.favours_positive)) for group in groups]
        return impact_ratios(tallies, self.estimator)

    def _stratum(self, key: Key, groups: list[Group], overall: Group | None) -> results.InStratum:
        baseline = next((each for each in groups if overall and each.who.key == overall.who.key), None)
        compared = against_baseline(groups, baseline) if baseline and self.study.flag else []
        stratum, rows = labelled(self.study.request.given, key), plain(sum(group.weight for group in groups))
        return results.InStratum(stratum, rows, groups, compared, self._impact(groups), key)

    def _lacking(self, part: Part) -> Iterator[results.Lacking]:
        """If any group lacks something, every group is listed, so that they can be compared."""
        used = {group.who.key: group.weight for group in part.groups}
        blank = dict(self.study.table.unanswered(part.protected))
        unscored = dict(used) if self.study.score else {}
        at = self.study.request.protected.index(part.protected[0])
        for each in self.study.score.scale.slices if self.study.score else ():
            unscored[each.group[at],] -= each.weight
        counts = {
            "target": blank,
            "outcome": {group.who.key: group.flagged[None].n for group in part.groups if self.study.outcome},
            "score": unscored,
        }
        for what, lacking in counts.items():
            if any(lacking.values()):
                for key in sorted({*used, *lacking}, key=key_order):
                    rows = lacking.get(key, 0)
                    whole = used.get(key, 0) + (rows if what == "target" else 0)
                    thing = "score" if what == "target" and self.study.request.score_alone else what
                    yield results.Lacking(
                        thing, named(self.study, part.protected, key), plain(rows), plain(whole)
                    )

    def _invisible(self, singles: list[Part]) -> Iterator[str]:
        """Two names that differ only in such characters would pass for one."""
        request = self.study.request
        names = [*request.target.variables, *request.protected, *request.given, request.score or ""]
        names += [request.by or "", *(each.slice for each in self.slices or ())]
        names += request.outcome.variables if request.outcome else ()
        for part in singles:
            names += (name for group in part.groups for name in group.who.group.values())
        names += (name for each in singles[0].strata for name in each.stratum.values())
        yield from invisible(names)

    def _listed(self, pick: Callable[[Part], Iterable[T | None]]) -> list[OfSubset[T]]:
        return [OfSubset(part.protected, found) for part in self.parts for found in pick(part) if found]

    def result(self, basis: Basis) -> Metrics:
        study, request, parts = self.study, self.study.request, self.parts
        flag, outcome, score = study.flag, study.outcome, study.score
        wanted = flag if request.favourable is not None else None
        singles = [part for part in parts if len(part.protected) == 1]
        added = set(score.cutoffs.values() if score else ())
        judged = [
            each for part in parts for each in part.criteria if each.name in (request.required or [each.name])
        ]
        sliced = None
        if request.by and self.slices:
            sliced = slices_sentence(request.by, self.slices, worst_of(judged).verdict)
            judged += [each for found in self.slices for each in found.criteria]
        doubts = study.table.doubts(request.protected, [study.target], [*request.given, *request.adjust])
        return Metrics(
            rows=plain(study.table.rows.used),
            target=str(request.target),
            positive=flag.label() if flag else None,
            values=[str(value) for value in target_values(study)],
            favourable=wanted.label(study.favours_positive) if wanted else None,
            outcome=outcome.label() if outcome else None,
            outcome_note=PROXY if outcome else None,
            without_outcome=plain(sum(each.flagged[None].n for each in parts[0].groups)) if outcome else None,
            protected=request.protected,
            given=request.given,
            tolerance=float(request.tolerance),
            every_subset=request.every_subset,
            reference=request.reference,
            criteria=[each for part in parts for each in part.criteria],
            groups=[group for part in parts for group in part.groups],
            comparisons=self._listed(lambda part: [part.comparisons]),
            conflicts=self._listed(lambda part: [part.conflicts]),
            score=self._score(score) if score else None,
            impact=self._listed(lambda part: [part.impact]),
            impact_given=self._listed(lambda part: [part.impact_given]),
            strata=self._listed(lambda part: part.strata),
            disparity=self._listed(lambda part: [part.disparity]),
            distances=LazyList(lambda: self._listed(lambda part: part.distances)),
            lacking_by_group=[each for part in singles for each in self._lacking(part)],
            notes=[
                *all_rows_notes(study.table, request.protected, [study.target]),
                *map(str, study.table.notes),
                *self._invisible(singles),
            ],
            basis=basis,
            parts={part.protected: part for part in parts},
            adjust=request.adjust or None,
            cautions=[each.sentence() for each in reports(doubts, self.auditor.waived)] or None,
            level=self.auditor.theory.level,
            definitions=[printer.statement(let) for let in study.table.spec.lets if let.name not in added],
            risk=risk(study, self.auditor.data),
            required=requirement(request.required, self.verdict(), judged, sliced)
            if request.required
            else None,
            by=request.by,
            slices=self.slices,
            slices_summary=sliced,
        )

    def _score(self, score: Score) -> results.ScoreMetrics:
        request, scale = self.study.request, score.scale
        told = request.score_alone and request.favourable is not None
        return results.ScoreMetrics(
            name=scale.variable,
            without_score=plain(self.study.table.rows.used - sum(each.weight for each in scale.slices)),
            lowest=number(scale.values[0]),
            highest=number(scale.values[-1]),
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
            favourable=("high" if self.study.favours_positive else "low") if told else None,
        )
