"""What would decide an undecided finding, or make a thin one stronger."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import Any

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import obstacle
from tndpq.auditing.effects import loosest_strata
from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import ByRatio, FairnessClaim, OnAverage
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import RareValues
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.guards.shares import rare_values
from tndpq.kernel.table.reasons import (
    LowRatio,
    NeverExactlyEqual,
    SpellingsDiffer,
    TooManyPairs,
    WideBound,
    WideMean,
)
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import MISSING, Value
from tndpq.numerals import significant, whole_percent
from tndpq.prover.decider import Decision
from tndpq.syntax import printer
from tndpq.text import counted

LOW_COVERAGE = 0.8


def let_flag(definition: str) -> str:
    """`--let` with this definition, ready to paste into a shell."""
    return f"--let {shlex.quote(definition.removeprefix('let '))}"


def quantile_cuts(counts: Mapping[Any, Weight], parts: int) -> tuple[Value, ...]:
    """Cuts that split a counted column of numbers into about equal parts. Text has none."""
    present = {value: weight for (value,), weight in counts.items() if value != MISSING}
    if any(value.number is None for value in present):
        return ()
    cuts, reached, total = list[Value](), 0, sum(present.values())
    below: Weight = 0
    for value in sorted(present, key=lambda each: each.number):
        if below * parts // total > reached:
            reached = below * parts // total
            cuts.append(value)
        below += present[value]
    return tuple(cuts)


def advise(auditor: Auditor, decision: Decision, covered: float) -> list[str]:
    question, refusals = decision.question, decision.refusals
    several = auditor.known_groups(question) > 1
    thin = [_thin(auditor, question)] if several and question.given and covered < LOW_COVERAGE else []
    target, found = auditor.theory.about(question), []
    by_value = target not in auditor.ordered and not isinstance(question, ByRatio)
    if decision.verdict != "unfair" and by_value and rare_values(auditor.data, target):
        found += _cutoff(auditor, decision, target)
    if decision.verdict != "undecided" or decision.reserved:
        return found + thin
    if in_the_way := obstacle(auditor, decision):
        return [*found, _way_round(auditor, question, in_the_way)]
    if refusal := refusals.get("separation"):
        why = auditor.explain(refusal, question, "separation")
        found.append(f"The graph does not settle it: {'; '.join([why.message, *why.notes[:2], why.help])}.")
    if not several:
        return [*found, "Rows from a second known group would decide it; check --where."]
    found += thin
    exhaustion = decision.shortfall
    if isinstance(exhaustion, WideMean | LowRatio):
        return [*found, _measured(auditor, exhaustion)]
    if isinstance(exhaustion, NeverExactlyEqual | WideBound):
        found.append(_tolerance(auditor, question))
    elif exhaustion:
        why = auditor.explain(exhaustion, question, "exhaustion")
        way_on = "Rows for that group, or fewer variables, would decide it."
        if isinstance(exhaustion, no.WideGap):
            way_on = "That gap involves a missing value; leave such rows out with --where."
        elif isinstance(exhaustion, TooManyPairs):
            way_on = "Fewer groups, strata or values of the target would decide it."
        found.append(f"Fairness is not shown: {'; '.join([why.message, *why.notes])}. {way_on}")
    if isinstance(question, ByRatio | OnAverage):
        return found
    if (p := auditor.p_value(question)) is not None and auditor.theory.level < p <= auditor.theory.alpha:
        held = f"To hold α over all findings, a test must reach {significant(auditor.theory.level)}"
        found.append(f"{held}; more rows may show a difference.")
    if auditor.graph is None and not auditor.data.exact:
        found.append("A causal graph (--graph, --inputs) or the model itself (--model) could also decide it.")
    return found


def _measured(auditor: Auditor, refusal: WideMean | LowRatio) -> str:
    if auditor.data.exact:
        return "Rows with no counterpart, or of an unknown group, leave it open; --where can leave them out."
    if isinstance(refusal, WideMean) and refusal.bound <= Fraction(1, 2):
        enough = printer.number(Fraction(ceil(refusal.bound * 100), 100))
        return (
            f"These rows can show fairness on average within --tolerance {enough}; more rows would narrow it."
        )
    return "More rows of each group in each stratum would decide it."


def _cutoff(auditor: Auditor, decision: Decision, target: str) -> list[str]:
    """Advice on a target that seldom repeats. A reservation about that has the general advice already."""
    name = printer.name(target)
    if cuts := quantile_cuts(auditor.table.count([target]), 2):
        flag = let_flag(f"flag = {name} >= {printer.value(cuts[0])}")
        return [
            f"Audit the cutoff that decides, as in {flag} --target flag, or use --probability if it is one."
        ]
    if any(isinstance(each, RareValues) for each in decision.reservations):
        return []
    flag = let_flag(f"flag = {name} in (…)")
    return [f"Audit the decision that it stands for, as in {flag} --target flag."]


def _way_round(auditor: Auditor, question: FairnessClaim, refusal: Refusal) -> str:
    if isinstance(refusal, SpellingsDiffer):
        flag = f"--distinct {shlex.quote(refusal.variable)}"
        return f"Keep the spellings apart with {flag}, or merge them on purpose with --let."
    why = auditor.explain(refusal, question, "exhaustion")
    answered = f"{printer.name(auditor.theory.about(question))} != missing"
    return (
        f"Fairness is not shown: {'; '.join([why.message, *why.notes])}. Fill them in, or leave them out "
        f"with --where {shlex.quote(answered)}. If an empty cell is a decision too, count it with --let."
    )


def _tolerance(auditor: Auditor, question: FairnessClaim) -> str:
    """The narrowest tolerance within which this sample would show fairness."""
    strata, theory, data = auditor.strata(question), auditor.theory, auditor.data
    lead = "" if question.tolerance else "No sample can show that rates are exactly equal. "
    close, groups = "To show them close (--tolerance)", len(auditor.table.count(question.protected))
    if strata.lacking(groups) is not None:
        return f"{lead}{close}, every stratum must hold every group: give fewer variables."
    # With a tolerance, a finding of several strata takes one more test.
    level = theory.level if question.tolerance or len(strata) == 1 else theory.level / 2
    try:
        most = _widest_bound(data, strata, level)
    except Refusal:
        most = Fraction(1)
    if most <= Fraction(1, 2):
        enough = printer.number(Fraction(ceil(most * 100), 100))
        said = f"{lead}These rows can show fairness within --tolerance {enough}; more rows would narrow it."
        average = question.tolerance and len(strata) > 1
        return f"{said} Fairness --on-average is a weaker claim, and needs fewer." if average else said
    return f"{lead}{close}, each group needs more rows in every stratum."


def _widest_bound(data: Data, strata: Strata, level: Fraction) -> Fraction:
    """What the kernel would make of the widest gap, with the blanks at their worst."""
    *_, blanks = data.fillings(scope := strata.scope)
    if scope.about[0] in data.ordered:
        return Bound([(strata, None), (data.cumulative(scope), None)]).upper(level, blanks).size
    loosest, values = strata if blanks else loosest_strata(data, strata, level), data.possible(*scope.about)
    return (
        Bound([(loosest, values)], interval="exact" if strata.by_probability else "score")
        .upper(level, blanks)
        .size
    )


def _thin(auditor: Auditor, question: FairnessClaim) -> str:
    """Names the given variable whose removal would raise coverage most."""
    table = auditor.table

    def without(name: str) -> float:
        rest = tuple(other for other in question.given if other != name)
        return float(auditor.strata(replace(question, given=rest)).coverage)

    gain, values, culprit = max((without(name), len(table.count([name])), name) for name in question.given)
    lead = f"Coverage is low mostly because of {culprit}, with {counted(values, 'value')};"
    lead += f" without it, {whole_percent(gain)}."
    ways = "Leave it out of --given, or ask the classifier itself with --model."
    if auditor.data.exact:
        return f"{lead} {ways}"
    flag = f"--adjust {shlex.quote(','.join(map(printer.name, question.given)))}"
    alone = ", without --graph or --inputs" if auditor.graph else ""
    return (
        f"{lead} {ways} To compare people who are only nearly alike, give {flag} in place of --given{alone}."
    )
