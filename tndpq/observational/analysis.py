"""The whole of `metrics`: from a study to everything that is reported about it."""

from dataclasses import dataclass
from fractions import Fraction

from tndpq.audit.auditor import Auditor
from tndpq.audit.effects import labelled
from tndpq.kernel.values import Key
from tndpq.observational import scores
from tndpq.observational.comparisons import RateGap, against_baseline, clearest_gap
from tndpq.observational.conflicts import conflicts
from tndpq.observational.criteria import RATES_OF, Criterion, decide_criteria
from tndpq.observational.distances import distances, target_values, value_label
from tndpq.observational.rates import Group, GroupsByStratum, Json, Ruler, baseline_of, count_groups
from tndpq.observational.selection import demographic_disparity, favoured, impact_ratios
from tndpq.observational.study import Score, Study
from tndpq.observational.verdicts import criterion_dict, verdict_dict
from tndpq.progress import working
from tndpq.text import plain

PROXY = "The outcome is the one recorded, which may be a proxy for the one that matters."


@dataclass(frozen=True)
class Part:
    """One subset of the protected variables: its groups in all the rows, and in each stratum."""

    protected: tuple[str, ...]
    groups: list[Group]
    strata: GroupsByStratum
    baseline: Group | None
    gaps: dict[str, RateGap | None]

    def heading(self) -> Json:
        return {"protected": list(self.protected)}


class Analysis:
    def __init__(self, study: Study, alpha: Fraction) -> None:
        self.study = study
        self.auditor: Auditor
        self.auditor, self.criteria = decide_criteria(study, alpha)
        self.ruler = Ruler(self.auditor.data, alpha)
        self.parts: dict[tuple[str, ...], Part] = {}
        with working("Working out the rates", len(study.subsets)) as task:
            for protected in study.subsets:
                self.parts[protected] = self._part(protected)
                task.done += 1

    def _part(self, protected: tuple[str, ...]) -> Part:
        study, given = self.study, self.study.request.given
        overall = count_groups(study, self.ruler, protected, ())
        strata = count_groups(study, self.ruler, protected, given) if given else overall
        gaps = {name: clearest_gap(strata, name) for name in ("selection", "fpr", "fnr", "ppv", "npv")}
        return Part(protected, overall[()], strata, baseline_of(study, overall[()]), gaps)

    def gaps_of(self, criterion: Criterion) -> list[RateGap]:
        names = () if criterion.cutoff else RATES_OF.get(criterion.name, ())
        return [gap for name in names if (gap := self.parts[criterion.protected].gaps[name])]

    def to_dict(self) -> Json:
        with working("Comparing the groups"):
            return self._roles() | self._findings() | {"notes": list(map(str, self.study.table.notes))}

    def _roles(self) -> Json:
        study, request = self.study, self.study.request
        flag, outcome = study.flag, study.outcome
        without = sum(group.flagged[None].n for group in self.parts[study.subsets[0]].groups)
        return {
            "rows": plain(study.table.rows.used),
            "target": str(request.target),
            "positive": flag and flag.label(),
            "values": [value_label(study, value) for value in target_values(study)],
            "favourable": flag and flag.label(study.favours_positive)
            if request.favourable is not None
            else None,
            "outcome": outcome and outcome.label(),
            "outcome_note": outcome and PROXY,
            "without_outcome": outcome and plain(without),
            "protected": list(request.protected),
            "given": list(request.given),
            "tolerance": float(request.tolerance),
            "every_subset": request.every_subset,
            "reference": request.reference and {str(key): float(p) for key, p in request.reference.items()},
        }

    def _findings(self) -> Json:
        study, parts = self.study, list(self.parts.values())
        given, flag = study.request.given, study.flag
        failed: dict[tuple[str, ...], set[str]] = {protected: set() for protected in self.parts}
        for criterion in self.criteria:
            if criterion.verdict == "fails" and criterion.cutoff is None:
                failed[criterion.protected].add(criterion.name)
        return {
            "criteria": [
                criterion_dict(
                    study, self.auditor, criterion, self.gaps_of(criterion), failed[criterion.protected]
                )
                for criterion in self.criteria
                if criterion.cutoff is None
            ],
            "groups": [group.to_dict(study) for part in parts for group in part.groups],
            "comparisons": [
                part.heading()
                | {
                    "baseline": part.baseline.heading(),
                    "groups": against_baseline(part.groups, part.baseline),
                }
                for part in parts
                if flag and part.baseline
            ],
            "conflicts": [self._conflicts(part) for part in parts if study.outcome],
            "score": study.score and self._score(study.score),
            "impact": [part.heading() | audit for part in parts if (audit := self._impact(part.groups))],
            "strata": [self._stratum(part, key) for part in parts if given for key in part.strata],
            "disparity": [
                part.heading()
                | {"favourable": flag.label(study.favours_positive)}
                | demographic_disparity(part.groups, part.strata, study.favours_positive)
                for part in parts
                if given and flag
            ],
            "distances": [
                entry
                for part in parts
                for entry in distances(study, self.ruler.data, part.groups, part.baseline)
            ],
        }

    def _conflicts(self, part: Part) -> Json:
        known = [group for group in part.groups if group.known]
        whole = not self.study.request.given and known == part.groups
        fpr = part.gaps["fpr"] if whole else clearest_gap({(): known}, "fpr")
        base = clearest_gap({(): known}, "base")
        found = conflicts(part.groups, fpr, self.study.score.scale if self.study.score else None)
        return part.heading() | {"base_rates": base and base.to_dict(())} | found

    def _impact(self, groups: list[Group]) -> Json | None:
        if self.study.request.favourable is None:
            return None
        tallies = [(group, favoured(group, self.study.favours_positive)) for group in groups]
        return impact_ratios(tallies, self.ruler)

    def _stratum(self, part: Part, key: Key) -> Json:
        study, groups = self.study, part.strata[key]
        baseline = next((each for each in groups if part.baseline and each.key == part.baseline.key), None)
        return {
            **part.heading(),
            "stratum": labelled(study.request.given, key),
            "rows": plain(sum(group.n for group in groups)),
            "groups": [group.to_dict(study) for group in groups],
            "comparisons": against_baseline(groups, baseline) if baseline and study.flag else [],
            "impact": self._impact(groups),
        }

    def _score(self, score: Score) -> Json:
        study, scale = self.study, score.scale
        scored = {each: scores.scored_groups(scale, study.request.protected, each) for each in self.parts}
        shown = {
            protected: [scores.scored_dict(group, scale, self.ruler) for group in groups]
            for protected, groups in scored.items()
        }
        return {
            "name": scale.variable,
            "without_score": plain(study.table.rows.used - sum(each.weight for each in scale.slices)),
            "lowest": scores.number(scale.values[0]),
            "highest": scores.number(scale.values[-1]),
            "median": plain(scale.median),
            "banded": scale.banded,
            "bands": scores.band_labels(scale),
            "groups": [group for groups in shown.values() for group in groups],
            "cutoffs": [
                {"protected": list(each.protected), "cutoff": scores.number(each.cutoff)}
                | verdict_dict(self.auditor, each)
                for each in self.criteria
                if each.cutoff is not None
            ],
            "balance": [
                {
                    "protected": list(protected),
                    "negative": scores.balance(groups, False),
                    "positive": scores.balance(groups, True),
                }
                for protected, groups in scored.items()
                if study.outcome
            ],
            "nearest_cutoffs": [
                {"protected": list(protected)} | nearest
                for protected, groups in shown.items()
                if (nearest := scores.nearest_cutoffs(groups))
            ],
            "impact": [
                {"protected": list(protected)}
                | impact_ratios([(group, group.above_median(scale)) for group in groups], self.ruler)
                for protected, groups in scored.items()
                if study.request.favourable is not None
            ],
        }
