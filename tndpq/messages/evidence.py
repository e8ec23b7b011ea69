"""Numbers, counts and supports in words."""

from collections.abc import Mapping
from fractions import Fraction
from itertools import groupby, islice
from typing import TYPE_CHECKING, get_args

from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.step import AssumptionKind, Support
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Tally
from tndpq.messages.caveats import doubt_notes, fit_assumption, reading_caveats, scrutiny_text
from tndpq.messages.models import domain_text, model_text
from tndpq.numerals import amount, at_least, at_most, p_value, significant
from tndpq.prose import Caveat, filled
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.text import counted

if TYPE_CHECKING:
    from tndpq.tables import CountedTable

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
        parts.append(scrutiny_text(evidence.scrutiny))
    # Where little was compared, a large p-value would reassure for no reason.
    if evidence.p_value is not None and not (evidence.scrutiny and evidence.scrutiny.untested):
        parts.append(p_value(evidence.p_value))
    if evidence.level is not None:
        parts.append(f"α = {significant(evidence.level)}")
    return "; ".join(parts)


def supports(
    rests_on: frozenset[Support], theory: Theory, table: "CountedTable | None", supposed: Mapping[str, str]
) -> list[str]:
    """Return what a result rests on, the shakiest first."""
    ordered = sorted(rests_on, key=lambda each: (get_args(AssumptionKind).index(each.kind), str(each.detail)))
    texts = list[str]()
    for kind, alike in groupby(ordered, key=lambda each: each.kind):
        if kind == "positivity":  # A sum over strata needs each of them.
            people = dict.fromkeys(_people(each.detail) for each in alike)
            more = [f"{len(people) - _MOST_CONTEXTS:,} more"] if len(people) > _MOST_CONTEXTS else []
            texts.append(f"its being possible to have {'; '.join([*islice(people, _MOST_CONTEXTS), *more])}")
        else:
            texts += (text for support in alike for text in _support(support, theory, table, supposed))
    return texts


def _people(detail: object) -> str:
    return printer.context(detail) if isinstance(detail, Context) else "each group's values in each stratum"


def _support(
    support: Support, theory: Theory, table: "CountedTable | None", supposed: Mapping[str, str]
) -> list[str]:
    kind, detail = support
    if kind == "assume":
        return [Caveat.of("supposed", f"the hypothesis `assume {detail}`: {supposed[str(detail)]}")]
    if kind == "sorry":
        return [Caveat.of("supposed", f"a hole: step {detail} is `by sorry`: {supposed[str(detail)]}")]
    if kind == "possible":
        return [f"its being possible to have {_people(detail)}"]
    if kind == "ground" and (model := theory.model):
        narrowed = model.declared or model.narrowings
        return [model_text(model) + (f", {domain_text(model)}" if narrowed else "")]
    if kind == "ground" and table:
        spec = table.spec
        role = "exact: the table is the classifier" if spec.exact else "a sample"
        pinned = f", sha256 {table.sha256[:12]}…" if table.sha256 else ""
        weight = [] if spec.weight is None else [s.WeightLine(spec.weight)]
        missing = [s.MissingLine(spec.missing)] if spec.missing else []
        lines: list[s.Statement] = [*spec.wheres, *spec.lets, *weight, *missing, *spec.probabilities]
        lines += [s.DistinctLine(spec.distinct)] if spec.distinct else []
        lines += [] if spec.unit is None else [s.UnitLine(spec.unit, spec.by)]
        name = table.name if table.path else f"in {table.name}"
        data = f"the data {name} ({role}{pinned}): {table.rows.sentence()}"
        protected = sorted(theory.protected)
        said = [*doubt_notes(table, protected), *reading_caveats(table, protected)]
        return [data, *map(printer.statement, lines), *said]
    if kind == "graph" and theory.graph:
        nodes = counted(len(theory.graph.nodes), "node")
        edges = counted(len(theory.graph.edges) + len(theory.graph.confounded), "edge")
        return [f"the causal graph ({nodes}, {edges}), taken to be complete"]
    if kind == "fitted":
        return [f"the assumption {fit_assumption(str(detail))}"]
    level = significant(detail) if isinstance(detail, Fraction) else ""
    trusted = "graph" if theory.graph else "hypothesis"
    looks = f", for one of {theory.looks} looks" if theory.looks > 1 else ""
    words = {
        "disputed": "a listed line that other lines contradict, so that they cannot all be true",
        "untested": "an independence that is untested: the classifier's answers could hardly have refuted it",
        "estimate": "shares of a sample, so its number is an estimate",
        "picked": f"a stratum picked from {detail}, which its test allows for",
        "searched": f"a search of {detail} subgroups, which its test allows for",
        "ground": "the listed ground sequents",
        "observed": filled("the listed `observed` counts"),
        "strata": "the strata that occur in the data; it says nothing of others",
        "unrefuted": f"a test at level α = {level} that did not refute the {trusted}",
        "test": f"a test at level α = {level}{looks}",
        "prior": f"the prior of step {detail}",
    }
    return [words[kind]]
