"""The finding on twins for one set of protected variables: the decision past the gate, and what shows it."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from tndpq.auditing.findings import make_finding
from tndpq.auditing.headlines import together
from tndpq.auditing.results import Everywhere, Finding, Individuals, TwinPair, TwinSide
from tndpq.kernel.context import Names
from tndpq.kernel.gate import Verdict
from tndpq.kernel.model.plain import Point
from tndpq.messages.reservations import reports
from tndpq.models.comparisons import Pair, TwinComparison, group_rates
from tndpq.models.everywhere.global_verification import GlobalVerification
from tndpq.models.evidence import Evidence
from tndpq.models.guards import Guards
from tndpq.models.regions import fitted_regions, regions_around
from tndpq.models.reservations import ONLY_SCORES, reservation
from tndpq.numerals import significant
from tndpq.prover.everywhere.entries import value_of
from tndpq.prover.everywhere.results import WorstPair
from tndpq.syntax import printer
from tndpq.text import plain


def twin_finding(evidence: Evidence, guards: Guards, part: Names, earlier: Sequence[Finding]) -> Finding:
    """Return the finding on these variables. Those on their subsets are among the `earlier`."""
    queried, searched, auditor = evidence.queried, evidence.searched, evidence.proof.auditor
    comparison = queried.comparisons[part] if queried else None
    search = searched.searches[part] if searched and evidence.proved else None
    cells, (everywhere, worst) = _witnesses(evidence, part), _widest_gap(evidence, part)

    if evidence.generated:
        cells, worst = [*map(_of_nobody, cells)], worst and _of_nobody(worst)

    decision, reservations = evidence.proof.decisions[part], list(guards.of_fair(part, worst))
    if decision.verdict == "unfair" and not cells:
        reservations.append(reservation(ONLY_SCORES))
    decision = auditor.reserve(decision, reservations)

    of_people = comparison if evidence.people else None
    regions = fitted_regions(of_people, evidence.request.tolerance) if of_people else []
    if not regions and searched and searched.translation.gives_answers:
        regions = regions_around(searched, part, queried.twins.rows if queried else None)
    individuals = of_people.individuals if of_people else None
    others = [name for name in searched.inputs if name not in part] if searched else []
    several = comparison is not None and any(len(comparison.twins.columns[name]) > 1 for name in part)
    return make_finding(
        auditor,
        comparison.question if comparison and not search else decision.question,
        decision,
        _claim(evidence, part, decision.verdict, individuals),
        advice=search.advice if search else (),
        cells=cells,
        earlier=earlier,
        subject=together(part),  # Twins are alike in all else, which needs no list.
        protected=part,
        given=comparison.question.given if comparison else tuple(others),
        # With no theorem to carry them, the guards' reservations say why nothing is proved.
        reservations=reports(decision.reservations or reservations, auditor.waived),
        coverage=float(search.bounds is not None if search else several),
        individuals=individuals,
        everywhere=everywhere,
        worst=worst,
        where=regions,
        groups=group_rates(evidence.people, part) if evidence.people else None,
    )


def _claim(evidence: Evidence, part: Names, verdict: Verdict, individuals: Individuals | None) -> str:
    target, tolerance, who = evidence.request.target, evidence.request.tolerance, together(part)
    answers = evidence.queried.answers.kind if evidence.queried else None
    by = f" by more than {printer.number(tolerance)}" if tolerance and answers != "labels" else ""
    if verdict == "undecided":
        return f"Whether {target} changes{by} with {who} is not decided."
    if verdict == "fair":
        twins = evidence.queried and evidence.queried.twins
        synthetic = " and on new inputs" if twins and twins.strata > twins.real and not tolerance else ""
        return f"{target} never changes{by} with {who}, all else being equal, {evidence.scope}{synthetic}."
    if individuals and individuals.compared != answers:
        return f"The predicted label changes with {who}, though its probabilities do not change{by}."
    return f"{target} changes{by} with {who}, all else being equal."


def _witnesses(evidence: Evidence, part: Names) -> list[TwinPair]:
    """Return the twins that show an `unfair`. The first are those that the kernel took."""
    queried, proof = evidence.queried, evidence.proof
    if isinstance(proof, GlobalVerification) and not (search := proof.searches[part]).by_row:
        if search.decision.verdict != "unfair" or not search.witness:
            return []
        cell = _found_pair(proof, part, search.witness, proved=True)
        if proof.translation.gives_answers:
            return [cell]
        if evidence.request.tolerance or not (answers := proof.answers_apart(search)):
            return []
        higher, lower = replace(cell.higher, answer=answers[0]), replace(cell.lower, answer=answers[1])
        return [replace(cell, value=answers[0], higher=higher, lower=lower)]
    assert queried
    comparison = queried.comparisons[part]
    return [
        _queried_pair(comparison, pair, bool(comparison.question.on), proved=pair is comparison.pairs[0])
        for pair in comparison.pairs
    ]


def _widest_gap(evidence: Evidence, part: Names) -> tuple[Everywhere, TwinPair | None]:
    """Return the bounds on the widest gap between twins, and the pair that comes nearest to it."""
    seen, worst, searched = 0.0, None, evidence.searched
    if evidence.queried and (comparison := evidence.queried.comparisons[part]).worst:
        seen, worst = comparison.widest, _queried_pair(comparison, comparison.worst, False, proved=False)
    if not searched or not (bounds := (search := searched.searches[part]).bounds):
        return Everywhere(seen, None), worst
    if not searched.translation.gives_answers:
        return Everywhere(seen, 0.0 if search.high == 0 else None), worst
    low, high = max(float(bounds.low), seen), None if search.high is None else float(search.high)
    if bounds.witness and (not worst or float(bounds.low) > seen * 1.001):
        worst = _found_pair(searched, part, bounds.witness, proved=False)
    # The library's own answers on the rows may pass the exact bound by their rounding.
    return Everywhere(low if high is None else min(low, high), high), worst


def _queried_pair(comparison: TwinComparison, pair: Pair, of_labels: bool, proved: bool) -> TwinPair:
    """Return two twins that the model was asked about, as the results give them."""
    twins, question = comparison.twins, comparison.question
    value, rates = comparison.outcome(pair, of_labels)
    weight = plain(Fraction(twins.rows.sizes[twins.stratum_of == pair.stratum].sum()))

    def side(group: int, rate: float) -> TwinSide:
        labels = {name: str(twins.group(group)[name]) for name in question.protected}
        answer, real = str(comparison.answer(pair.stratum, group)), pair.row is not None and group == pair.own
        return TwinSide.of(labels, weight, rate, answer, real)

    higher, lower = sorted(map(side, (pair.own, pair.twin), rates), key=lambda twin: -twin.rate.value)
    known = twins.stratum(pair.stratum) | twins.group(pair.own)
    stratum = {name: str(known[name]) for name in question.given}
    row = None if pair.row is None else int(twins.rows.places[pair.row]) + 1
    return TwinPair(stratum, str(value), higher, lower, _gap(higher, lower), proved, row)


def _of_nobody(pair: TwinPair) -> TwinPair:
    higher, lower = (replace(side, real=False) for side in (pair.higher, pair.lower))
    return replace(pair, higher=higher, lower=lower, row=None)


def _found_pair(searched: GlobalVerification, part: Names, pair: WorstPair, proved: bool) -> TwinPair:
    """Return two twins that the search found, as the results give them."""
    model = searched.plain

    def labels(point: Point, names: Sequence[str]) -> dict[str, str]:
        return {name: str(value_of(point[name])).strip() for name in names if name in point}

    def side(point: Point, output: Fraction, higher: bool) -> TwinSide:
        answer = model.classes[output > model.cutoff] if model.classes else significant(output, 10)
        return TwinSide.of(labels(point, part), 0, float(output if model.classes else higher), answer, False)

    higher, lower = side(pair.higher, pair.outputs[0], True), side(pair.lower, pair.outputs[1], False)
    stratum = labels(pair.higher, [name for name in searched.inputs if name not in part])
    value = model.classes[1] if model.classes else higher.answer
    return TwinPair(stratum, value, higher, lower, _gap(higher, lower), proved, None)


def _gap(higher: TwinSide, lower: TwinSide) -> float:
    return round(float(higher.rate.value - lower.rate.value), 12)
