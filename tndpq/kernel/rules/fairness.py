"""Rules that conclude `fair` or `unfair`."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from math import prod

from tndpq.kernel.judgments import Fairness, Sequent
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.structural import require_separated, require_unrefuted
from tndpq.kernel.sources.data import PAIRS, Data, assign, count_pairs
from tndpq.kernel.sources.listed import Listed
from tndpq.kernel.step import Step, Support
from tndpq.kernel.theory import Theory, join
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING


def _claim(step: Step, theory: Theory, fair: bool) -> tuple[Fairness, str]:
    claim = step.claim_of(Fairness)
    require(claim.fair == fair, "mismatch/verdict", verdict="fair" if fair else "unfair")
    return claim, theory.about(claim)


def _data(step: Step, theory: Theory) -> Data:
    if not isinstance(theory.source, Data):
        raise Refusal("not-ground/no-data")
    step.rests_on.append(Support("ground"))
    if not theory.source.exact:
        step.rests_on.append(Support("test", theory.level))
    return theory.source


def separation(step: Step, theory: Theory) -> Fairness:
    """fair A given X, if Weakening by each variable of A is admissible at every value of X.

    A variable that is `missing` in some row blocks nothing. The classifier is tested against the
    independence of A as a whole.
    """
    step.takes(0)
    claim, target = _claim(step, theory, fair=True)
    source = theory.source
    if isinstance(source, Data):
        hidden = tuple(
            name for name in claim.given if source.table.has(name) and MISSING in source.values(name)
        )
    else:
        hidden = tuple(name for name in claim.given if name in source.hidden)
    hidden += tuple(name for name, values in claim.among if not values.blocks)
    atomic = tuple(name for name in (*claim.given, *dict(claim.among)) if name not in hidden)
    require_separated(step, theory, claim.protected, (target,), atomic, hidden)
    require_unrefuted(step, theory, claim.protected, (target,), claim.given, claim.among, hidden=True)
    return claim


def exhaustion(step: Step, theory: Theory) -> Fairness:
    """fair A given X within ε, if every stratum of X holds every combination of A and no gap exceeds ε.

    Listed sequents must cover the declared `values`. With data it speaks of the strata that occur,
    and needs two combinations or more. A sample needs ε > 0, and each gap's upper confidence bound
    within it.
    """
    step.takes(0)
    claim, target = _claim(step, theory, fair=True)
    if isinstance(theory.source, Listed):
        step.rests_on.append(Support("ground"))
        _exhaust_listed(claim, target, theory.source)
        return claim
    data = _data(step, theory)
    strata = data.strata(claim.protected, (target,), claim.given, claim.among)
    require(strata, "not-ground/no-rows", context=claim.among)
    groups = data.strata((), (target,), claim.protected).keys()  # Also those that `among` leaves out.
    require(len(groups) > 1, "no-evidence/one-group", protected=claim.protected)
    for index, variable in enumerate(claim.protected):
        absent = set(theory.ranges.get(variable, ())) - {group[index] for group in groups}
        require(not absent, "no-evidence/absent-value", variable=variable, values=absent)
    require(data.exact or claim.tolerance > 0, "no-evidence/sample")
    for key, stratum in strata.items():
        if len(stratum) < len(groups):
            lacking = assign(claim.protected, min(groups - stratum.keys()))
            context = join(assign(claim.given, key), claim.among)
            raise Refusal("no-evidence/absent-group", stratum=context, group=lacking)
    # The claim is false only if some one gap exceeds ε, so the bounds need not share the level.
    values = theory.ranges.get(target) or data.values(target)
    widest = Fraction(0)
    for gap in data.gaps(strata, target, values, theory.level):
        require(
            gap.size <= claim.tolerance, "no-evidence/gap" if data.exact else "no-evidence/bound", gap=gap
        )
        widest = max(widest, gap.size)
    step.evidence["widest"] = widest
    step.rests_on.append(Support("strata"))
    return claim


def _exhaust_listed(claim: Fairness, target: str, listed: Listed) -> None:
    for variable in (*claim.protected, *claim.given):
        require(variable in listed.ranges, "no-evidence/no-range", variable=variable)
    groups = [listed.ranges[variable] for variable in claim.protected]
    require(prod(map(len, groups)) > 1, "no-evidence/one-group", protected=claim.protected)
    for key in product(*(listed.ranges[variable] for variable in claim.given)):
        answers = {}
        for group in product(*groups):
            context = join(assign(claim.given, key), assign(claim.protected, group))
            known = listed.distribution(context, target)
            answers[context] = (known and known.whole()) or {}
            require(answers[context], "no-evidence/unlisted", context=context)
        for value in sorted({value for answer in answers.values() for value in answer}):
            shares = {context: answer.get(value, Fraction(0)) for context, answer in answers.items()}
            ends = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
            sequents = [Sequent(context, assign([target], [value]), shares[context]) for context in ends]
            require(
                sequents[1].p - sequents[0].p <= claim.tolerance, "no-evidence/listed-gap", sequents=sequents
            )


def witness(step: Step, theory: Theory) -> Fairness:
    """unfair A given X beyond ε, from two `ground` sequents that agree on X and differ by more than ε.

    They must be about one atomic target value, with atomic values for exactly A and X. In a sample
    the gap's lower confidence bound must exceed ε, at α divided by the number of pairs and target
    values that could have been picked.
    """
    low, high = sorted(step.premises_of(Sequent, 2), key=lambda sequent: sequent.p)
    claim, target = _claim(step, theory, fair=False)
    for index, premise in enumerate(step.premises):
        require(premise.rule == "ground", "premise/not-ground", index=index)
    about_target = list(dict(low.event)) == [target] and low.event[0][1].blocks
    require(low.event == high.event and about_target, "premise/shape", shape="about one value of the target")
    for sequent in (low, high):
        compared = dict(set(sequent.context) - set(claim.among))
        atomic = all(values.blocks for values in compared.values())
        exactly = compared.keys() == {*claim.protected, *claim.given} and set(claim.among) <= set(
            sequent.context
        )
        require(atomic and exactly, "premise/witness-context", sequent=sequent)
    for variable in claim.given:
        require(
            dict(low.context)[variable] == dict(high.context)[variable], "premise/stratum", variable=variable
        )
    gap = bound = high.p - low.p
    require(gap > claim.tolerance, "no-evidence/small-gap", size=gap)
    if isinstance(theory.source, Data) and not theory.source.exact:
        data = _data(step, theory)
        pairs = count_pairs(data.strata(claim.protected, (target,), claim.given, claim.among))
        choices = pairs * len(theory.ranges.get(target) or data.values(target))
        tallies = {premise.judgment: premise.evidence["tally"] for premise in step.premises}
        level = theory.level / choices
        bound = data.limits(tallies[high], level)[0] - data.limits(tallies[low], level)[1]
        require(bound > claim.tolerance, "no-evidence/witness", size=gap, bound=bound, choices=choices)
    step.evidence.update(gap=gap, bound=bound)
    return claim


def test(step: Step, theory: Theory) -> Fairness:
    """unfair A given X, if the stratified test rejects independence; in exact data, if a stratum differs."""
    step.takes(0)
    claim, target = _claim(step, theory, fair=False)
    data = _data(step, theory)
    p_value, _ = data.dependence(claim.protected, (target,), claim.given, claim.among, True, theory.level)
    reason = "no-evidence/equal" if data.exact else "no-evidence/test"
    require(rejects(p_value, theory.level), reason, p_value=p_value)
    if not data.exact:
        step.evidence["p_value"] = p_value
    return replace(claim, tolerance=Fraction(0))


def average(step: Step, theory: Theory) -> Fairness:
    """unfair A given X beyond ε, if two groups' gap, averaged over the strata that hold both, exceeds ε.

    An average cannot exceed ε unless some stratum's gap does. In a sample its lower confidence bound
    must exceed ε, at α divided by the number of pairs of groups and target values.
    """
    step.takes(0)
    claim, target = _claim(step, theory, fair=False)
    data = _data(step, theory)
    strata, values = data.strata(claim.protected, (target,), claim.given, claim.among), data.values(target)
    values = values[:1] if len(values) == 2 else values  # The second value's gap mirrors the first's.
    require(count_pairs(strata) * len(values) <= PAIRS, "limit/pairs")
    pairs, best = data.paired(strata), Fraction(0)
    for shared, value in product(pairs.values(), values):
        tallies = [
            (data.share_of(one, target, value), data.share_of(other, target, value)) for one, other in shared
        ]
        if data.exact:
            low = high = sum((one.mean - other.mean for one, other in tallies), Fraction(0)) / len(tallies)
        else:
            _, low, high = theory.statistics.average_gap(tallies, theory.level / (len(pairs) * len(values)))
        best = max(best, low, -high)
    require(best > claim.tolerance, "no-evidence/average", bound=best)
    step.evidence["bound"] = best
    return claim


def subset(step: Step, theory: Theory) -> Fairness:
    """Fairness for a set gives it for a subset, and unfairness for a superset, with the same X and ε.

    Unfairness `among y: v`, for one value v, is a gap in one stratum, and so gives it `given y` too.

    No rule joins `fair a` and `fair b` into `fair a, b`: that is the paper's Observation 2.1.
    """
    (premise,) = step.premises_of(Fairness, 1)
    claim, target = _claim(step, theory, premise.fair)
    smaller, larger = (claim, premise) if premise.fair else (premise, claim)
    require(set(smaller.protected) <= set(larger.protected), "premise/subset", premise=premise)
    if isinstance(theory.source, Data):
        for variable in claim.protected:
            require(theory.source.table.has(variable), "not-ground/column", variable=variable)
        if Support("strata") in step.premises[0].rests_on:  # Exhaustion says nothing of an absent group.
            groups = theory.source.strata((), (target,), claim.protected)
            require(len(groups) > 1, "no-evidence/one-group", protected=claim.protected)
    return replace(premise if premise.fair else premise.widened(claim.given), protected=claim.protected)
