"""Numbers, counts and supports in words."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import islice
from typing import get_args

from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence, Tally
from tndpq.kernel.step import AssumptionKind, Support, Theorem
from tndpq.kernel.theory import Theory
from tndpq.messages.caveats import SAME_SIGNS, fit_assumption
from tndpq.numerals import amount, at_least, at_most, p_value, significant
from tndpq.prose import Caveat, filled
from tndpq.syntax import printer
from tndpq.text import counted

_MOST_CONTEXTS = 4


def figure(number: Fraction) -> str:
    """Return a number as it is if that is short, and else rounded."""
    text = printer.number(number)
    if len(text) <= 8 or abs(number) > 1:
        return text if len(text) < 60 else text[:57] + "…"
    return "about " + printer.number(printer.rounded(number)).lstrip("~")


def tally(counts: Tally) -> str:
    if counts.squares is not None:
        return f"a mean of {figure(counts.mean)} over {counted(counts.n, 'row')}"
    return f"{amount(counts.total)} of {amount(counts.n)}"


def evidence_text(evidence: Evidence) -> str:
    """Return what a rule measured: counts, intervals, p-value and level."""
    shown = [tally(counts) for counts in evidence.tallies]
    for index, (low, high) in enumerate(evidence.intervals):
        shown[index] += f", interval [{significant(low)}, {significant(high)}]"
    parts = [" against ".join(shown)] if shown else []
    if evidence.gap is not None:
        sampled = evidence.bound not in (None, evidence.gap)
        parts.append(f"{'estimated gap' if sampled else 'gap'} {significant(evidence.gap)}")
    if evidence.bound is not None and evidence.bound != evidence.gap:
        parts.append(f"gap at least {at_least(evidence.bound)}")
    if evidence.widest is not None:
        parts.append(f"every gap at most {at_most(evidence.widest)}")
    if evidence.least_change is not None:
        parts.append(f"a gap widens by at least {at_least(evidence.least_change)}")
    if evidence.most_change is not None:
        parts.append(f"no gap widens by more than {at_most(max(evidence.most_change, Fraction(0)))}")
    if evidence.mean is not None:
        parts.append(f"mean absolute gap at most {at_most(evidence.mean)}")
    if evidence.scrutiny:
        from tndpq.messages.scrutiny import scrutiny_text

        parts.append(scrutiny_text(evidence.scrutiny))
    # Where little was compared, a large p-value would reassure for no reason.
    if evidence.p_value is not None and not (evidence.scrutiny and evidence.scrutiny.untested):
        parts.append(p_value(evidence.p_value))
    if evidence.level is not None:
        parts.append(f"α = {significant(evidence.level)}")
    return "; ".join(parts)


def supports(theorem: Theorem, theory: Theory, source_words: Sequence[str]) -> list[str]:
    """Return what a result rests on, the shakiest first."""
    texts = list[str]()
    for kind in filter(theorem.rests, get_args(AssumptionKind)):
        alike = sorted((one for one in theorem.rests_on if one.kind == kind), key=lambda one: str(one.detail))
        if kind == "ground":
            texts += source_words
        elif kind == "positivity":  # A sum over strata needs each of them.
            people = dict.fromkeys(_people(support.detail) for support in alike)
            more = [f"{len(people) - _MOST_CONTEXTS:,} more"] if len(people) > _MOST_CONTEXTS else []
            texts.append(f"its being possible to have {'; '.join([*islice(people, _MOST_CONTEXTS), *more])}")
        else:
            texts += (_support(support, theory) for support in alike)
    return texts


def _people(detail: object) -> str:
    return printer.context(detail) if isinstance(detail, Context) else "each group's values in each stratum"


def _support(support: Support, theory: Theory) -> str:
    kind, detail, claim = support
    if claim:
        hole = f"a hole: step {detail} is `by sorry`"
        lead = hole if kind == "sorry" else f"the hypothesis `{kind} {detail}`"
        lead += ", untested and not discharged" if kind == "suppose" else ""
        return Caveat.of("supposed", f"{lead}: {printer.judgment(claim)}")
    if kind == "graph" and (graph := theory.graph):
        edges = counted(len(graph.edges) + len(graph.confounded), "edge")
        return f"the causal graph ({counted(len(graph.nodes), 'node')}, {edges}), taken to be complete"
    level = significant(detail) if isinstance(detail, Fraction) else ""
    trusted = "graph" if theory.graph else "hypothesis"
    looks = f", for one of {theory.looks} looks" if theory.looks > 1 else ""
    words = {
        "disputed": "a listed line that other lines contradict, so that they cannot all be true",
        "untested": "an independence that is untested: the classifier's answers could hardly have refuted it",
        "estimate": "shares of a sample, so its number is an estimate",
        "picked": f"a stratum picked from {detail}, which its test allows for",
        "searched": f"a search of {detail} subgroups, which its test allows for",
        "possible": f"its being possible to have {_people(detail)}",
        "fitted": f"the assumption {fit_assumption(str(detail))}",
        "unseen": f"the assumption that the path of {detail} classifiers was fixed without these rows",
        "covariance": f"the untested assumption that {SAME_SIGNS}",
        "calibrated": f"the assumption that the probabilities of {detail} are calibrated in these rows",
        "observed": filled("the listed `observed` counts"),
        "strata": "the strata that occur in the data; it says nothing of others",
        "unrefuted": f"a test at level α = {level} that did not refute the {trusted}",
        "test": f"a test at level α = {level}{looks}",
        "prior": f"the prior of step {detail}",
    }
    return words[kind]
