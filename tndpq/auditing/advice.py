"""What would decide an undecided finding, or make a thin one stronger."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from math import ceil
from typing import Any

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.caveats import has_rare_values
from tndpq.auditing.phrases import argument, new_target, where_present, with_flags
from tndpq.kernel import reasons as no
from tndpq.kernel.judgments import ByRatio, FairnessClaim, OnAverage
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.gap_reasons import LowRatio, NeverExactlyEqual, TooManyPairs, WideBound, WideMean
from tndpq.kernel.table.reasons import SpellingsDiffer
from tndpq.kernel.table.reservations import RareValues
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import MISSING, Value
from tndpq.numerals import significant, whole_percent
from tndpq.prose import Prose, aside, joined, prose
from tndpq.prover.decision import Decision
from tndpq.syntax import printer
from tndpq.text import counted

LOW_COVERAGE = 0.8
_WIDEST_TOLERANCE = Fraction(1, 2)


def quantile_cuts(counts: Mapping[Any, Weight], parts: int) -> tuple[Value, ...]:
    """Return the cuts that split a counted column of numbers into about equal parts. Text has none."""
    present = {value: weight for (value,), weight in counts.items() if value != MISSING}
    if any(value.number is None for value in present):
        return ()
    cuts, reached, total = list[Value](), 0, sum(present.values())
    below: Weight = 0
    for value in sorted(present, key=lambda value: value.number):
        if below * parts // total > reached:
            reached = below * parts // total
            cuts.append(value)
        below += present[value]
    return tuple(cuts)


def advise(auditor: Auditor, decision: Decision, coverage: float, obstacle: Refusal | None) -> Iterator[str]:
    """Yield the ways on. `obstacle` is the refusal, if blanks or spellings stand in the way."""
    question = decision.question
    is_open = decision.verdict == "undecided" and not decision.reserved
    several = auditor.known_groups(question) > 1
    if decision.verdict != "unfair" and has_rare_values(auditor, question):
        yield from _real_decision(auditor, decision)
    if is_open and obstacle:
        yield _way_round(auditor, question, obstacle)
        return
    if is_open and (refusal := decision.refusals.get("separation")):
        why = auditor.explain(refusal, question, "separation")
        # With no graph of the user's, a path would run through a cause that the audit made up.
        what, notes = ("graph does", why.notes[:2]) if auditor.terms.declared_graph else ("inputs do", ())
        yield prose(f"The {what} not settle it: ", joined([why.message, *notes, why.help], "; "), ".")
    if several and question.given and coverage < LOW_COVERAGE:
        yield _thin(auditor, question)
    if is_open and several:
        yield from _more_evidence(auditor, question, decision.shortfall)
    elif is_open:
        yield prose(
            "Rows from a second known group would decide it; check ", Prose("--where", "the filters"), "."
        )


def _more_evidence(auditor: Auditor, question: FairnessClaim, shortfall: Refusal | None) -> Iterator[str]:
    if isinstance(shortfall, WideMean | LowRatio):
        yield _measured(auditor, shortfall)
    elif isinstance(shortfall, NeverExactlyEqual | WideBound):
        yield _tolerance(auditor, question)
    elif shortfall:
        way_on = "Rows for that group, or fewer variables, would decide it."
        if isinstance(shortfall, no.WideGap):
            way_on = with_flags("That gap involves a missing value; leave such rows out with {--where}.")
        elif isinstance(shortfall, TooManyPairs):
            way_on = "Fewer groups, given variables or values of the target would decide it."
        yield joined([_not_shown(auditor, question, shortfall), way_on])
    if isinstance(question, ByRatio | OnAverage):
        return
    if (p := auditor.p_value(question)) is not None and auditor.theory.level < p <= auditor.theory.alpha:
        held = f"To hold α over all findings, a test must reach {significant(auditor.theory.level)}"
        yield f"{held}; more rows may show a difference."
    if auditor.graph is None and not auditor.data.exact:
        graph = prose("A causal graph", aside("--graph, --inputs"))
        yield prose(graph, " or the model itself", aside("--model"), " could also decide it.")


def _not_shown(auditor: Auditor, question: FairnessClaim, refusal: Refusal) -> Prose:
    why = auditor.explain(refusal, question, "exhaustion")
    return prose("Fairness is not shown: ", joined([why.message, *why.notes], "; "), ".")


def _enough(bound: Fraction, how: str = "") -> Prose:
    """Return the sentence that names the least tolerance, in hundredths, that this bound meets."""
    most = printer.number(Fraction(ceil(bound * 100), 100))
    tolerance = Prose(f"--tolerance {most}", f"a tolerance of {most}")
    return prose(f"These rows can show fairness{how} within ", tolerance, "; more rows would narrow it.")


def _measured(auditor: Auditor, refusal: WideMean | LowRatio) -> str:
    if auditor.data.exact:
        return with_flags(
            "Rows with no counterpart, or of an unknown group, leave it open; {--where} can leave them out."
        )
    if isinstance(refusal, WideMean) and refusal.bound <= _WIDEST_TOLERANCE:
        return _enough(refusal.bound, " on average")
    return "More rows of each group in each set of people who are alike would decide it."


def _real_decision(auditor: Auditor, decision: Decision) -> Iterator[str]:
    """Yield advice on a target that seldom repeats. A reservation about that has the general advice."""
    target = auditor.theory.about(decision.question)
    if cuts := quantile_cuts(auditor.table.count([target]), 2):
        flags = new_target("flag", f"{printer.name(target)} >= {printer.value(cuts[0])}")
        yield with_flags(
            "Audit the cutoff that decides, as in {flags}, or use {--probability} if it is one.", flags=flags
        )
    elif not any(isinstance(reservation, RareValues) for reservation in decision.reservations):
        flags = new_target("flag", f"{printer.name(target)} in (…)")
        yield prose("Audit the decision that it stands for, as in ", flags, ".")


def _way_round(auditor: Auditor, question: FairnessClaim, refusal: Refusal) -> str:
    if isinstance(refusal, SpellingsDiffer):
        how = Prose(f"with --distinct {argument([refusal.variable])}", f"in {refusal.variable}")
        return with_flags("Keep the spellings apart {how}, or merge them on purpose with {--let}.", how=how)
    return with_flags(
        "{why} Fill them in, or leave them out with {where}. "
        "If an empty cell is a decision too, count it with {--let}.",
        why=_not_shown(auditor, question, refusal),
        where=where_present(auditor.theory.about(question)),
    )


def _tolerance(auditor: Auditor, question: FairnessClaim) -> str:
    """Return advice with the narrowest tolerance within which this sample would show fairness."""
    strata, theory = auditor.strata(question), auditor.theory
    lead = "" if question.tolerance else "No sample can show that rates are exactly equal. "
    close = prose(lead, "To show them close", aside("--tolerance"))
    if strata.lacking(len(auditor.table.count(question.protected))) is not None:
        return prose(
            close, ", every set of people who are alike must hold every group: give fewer variables."
        )
    # With a tolerance, a finding of several strata takes one more test.
    level = theory.level if question.tolerance or len(strata) == 1 else theory.level / 2
    try:
        most = _widest_bound(auditor.data, strata, level)
    except Refusal:
        most = Fraction(1)
    if most > _WIDEST_TOLERANCE:
        return prose(close, ", each group needs more rows in every set of people who are alike.")
    weaker = with_flags(" Fairness {--on-average} is a weaker claim, and needs fewer.")
    return prose(lead, _enough(most), weaker if question.tolerance and len(strata) > 1 else "")


def _widest_bound(data: Data, strata: Strata, level: Fraction) -> Fraction:
    """Return what the kernel would make of the widest gap, with the blanks at their worst."""
    *_, blanks = data.fillings(scope := strata.scope)
    if scope.about[0] in data.ordered:
        return Bound([(strata, None), (data.cumulative(scope), None)]).upper(level, blanks).size
    bound = Bound(
        [(strata, data.possible(*scope.about))], interval="exact" if strata.by_probability else "score"
    )
    return bound.upper(level, blanks).size


def _thin(auditor: Auditor, question: FairnessClaim) -> str:
    """Return advice that names the given variable whose removal would raise coverage most."""

    def without(name: str) -> float:
        rest = tuple(other for other in question.given if other != name)
        return float(auditor.strata(replace(question, given=rest)).coverage)

    gain, values, culprit = max(
        (without(name), len(auditor.table.count([name])), name) for name in question.given
    )
    advice = with_flags(
        "Coverage is low mostly because of {culprit}, with {values}; without it, {gain}. "
        "Leave it out of {--given}, or ask the classifier itself {how}.",
        culprit=culprit,
        values=counted(values, "value"),
        gain=whole_percent(gain),
        how=Prose("with --model", "by auditing the model"),
    )
    if auditor.data.exact:
        return advice
    names = argument(question.given)
    adjust = Prose(
        f"give --adjust {names} in place of --given", f"adjust for {names} instead of holding them equal"
    )
    alone = with_flags(", without {--graph} or {--inputs}") if auditor.graph else ""
    return prose(advice, " To compare people who are only nearly alike, ", adjust, alone, ".")
