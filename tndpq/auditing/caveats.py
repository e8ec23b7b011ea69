"""What would change the mind of someone who read only a verdict. `qualified` attaches it to a finding."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import cast

from tndpq.auditing.adjusted.adjusting import skipped_graph_check
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.order import require_no_lost_order
from tndpq.auditing.phrases import bins_caveat, cell_words, cutoff_words, unknown_alone
from tndpq.auditing.request import Request
from tndpq.auditing.results import Finding, GraphAssumption
from tndpq.kernel.adjustment import DependentAdjusted
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Scrutiny
from tndpq.kernel.judgments import AtCutoffs, Fairness, FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.reservations import JointGap, RareValues
from tndpq.kernel.table.guards.shares import rare_values
from tndpq.kernel.table.reasons import BlankCell, BlankDoubt, BlankGap, SpellingsDiffer, UnevenBlanks
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Value, Values
from tndpq.messages.caveats import assumption_text, scrutiny_text
from tndpq.numerals import amount, in_points, p_value
from tndpq.prover.decider import Decision
from tndpq.syntax import printer
from tndpq.table_spec import Bins, Comparison, atoms, share_a_column, source_columns
from tndpq.tables import CountedTable
from tndpq.text import listing, value_order

_MOST_GROUPS = 6
_RANGE = re.compile(r"(\d+(?:\.\d+)?)[kK]?\s*(?:[-–,]\s|[-–]|to\s|,(?=[\d.]+[)\]]))\s*(\d+(?:\.\d+)?)")


def qualified(
    found: Finding,
    auditor: Auditor,
    request: Request,
    decision: Decision,
    earlier: Iterable[Finding],
) -> Finding:
    """The finding with its caveats. The findings on the parts of its variables are among the `earlier`."""
    if found.verdict == "unfair":
        alike = [each for each in earlier if each.verdict == "unfair" and each.given == found.given]
        parts = [each for each in alike if set(each.protected) < set(found.protected)]
        of_known = found.rule in ("witness", "cutoffs", "mean", "ratio", "search")
        known = of_known or decision.witness or not all(each.only_unknown for each in parts)
        unknown = [] if known else only_unknown(auditor, decision.question)
        adjusted = auditor.merged.columns(decision.question)
        bins = [name for name in binned(auditor.table, found.given) if name not in adjusted]
        caveats = [unknown_alone(unknown)] if unknown else []
        caveats += coarse_controls(auditor.table, found.given, adjusted)
        return replace(found, only_unknown=unknown, binned=bins, caveats=caveats)
    if found.verdict == "fair" or any(
        isinstance(each, JointGap | RareValues) for each in decision.reservations
    ):
        require_no_lost_order(auditor.table, decision.question, request.target, request.codes)
    found = replace(found, assumption=_assumption(auditor, request, decision))
    return replace(found, caveats=list(_against_fair(found, auditor, request, decision)))


def coarse_controls(
    table: CountedTable, given: Sequence[str], adjusted: Container[str] = ()
) -> Iterator[str]:
    """How bins or merged values that are held fixed, and not `adjusted` for, may have made a gap."""
    if bins := [name for name in binned(table, given) if name not in adjusted]:
        yield bins_caveat(bins)
    for name in given:
        if name not in bins and name not in adjusted and (loose := _loose_columns(table, name, given)):
            yield f"Merging may be the cause: people alike in {name} can still differ in {listing(loose)}."


def _against_fair(found: Finding, auditor: Auditor, request: Request, decision: Decision) -> Iterator[str]:
    table, target = auditor.table, request.target
    if assumed := found.assumption:
        yield assumed.sentence()
        yield from skipped_graph_check(auditor, decision.question)
    if found.adjusted and not found.adjusted.gaps[0].shown:
        gap = found.adjusted.gaps[0]
        room = in_points(max(gap.high, -gap.low))
        yield f"The adjusted test does not contradict it, and leaves room for a gap of {room} points."
    elif (
        isinstance(refuted := decision.refusals.get("separation"), DependentAdjusted) and not decision.theorem
    ):
        told = "--inputs" if request.inputs else "the graph"
        yield f"The rows contradict {told}: a gap remains after adjusting ({p_value(refuted.p_value)})."
    if found.rates:
        yield f"Within the tolerance, {cell_words(found.rates, target, 'with')}."
    if found.verdict == "fair" and request.by_probability:
        yield "This is about mean probabilities: a cutoff can part groups whose means are alike."
        if found.cutoff:
            yield f"The widest gap at any cutoff is {cutoff_words(found.cutoff, target)}."
    if isinstance(refusal := obstacle(auditor, decision), SpellingsDiffer):
        yield f"Spellings of {refusal.variable} that count as one value differ far beyond chance."
    elif refusal:
        yield f"The rows without a target, {amount(table.rows.without_target)} in all, could hide a gap."
    if not (target in auditor.ordered or request.ratio) and rare_values(auditor.data, target):
        yield (
            f"The {len(table.count([target])):,} values of {target} seldom repeat, and each is compared "
            "alone, so even a wide gap would neither refute a graph nor exceed a tolerance."
        )
    if found.verdict == "fair":
        yield from narrowings(table, [target], found.protected, found.given)


def narrowings(
    table: CountedTable, compared: Sequence[str], protected: Sequence[str], given: Sequence[str]
) -> Iterator[str]:
    """How the user's own `given` and `where` may have hidden a gap in what is `compared`."""
    spec = table.spec

    for name in given:
        for other in (*compared, *protected):
            if share_a_column(spec, name, other):
                yield f"{name} is given but shares a column with {other}, so it may hide a gap."
    for where in spec.wheres:
        read = [atom.column for atom in atoms(where) if atom != Comparison(atom.column, "!=", MISSING)]
        for other in compared:
            if any(share_a_column(spec, name, other) for name in read):
                yield f"A filter reads the column behind {other}, so it may hide a gap."
    for name in protected if spec.wheres else ():
        if gone := table.found(name) - {MISSING, *(value for (value,) in table.count([name]))}:
            groups = listing([printer.value(each) for each in sorted(gone, key=value_order)], _MOST_GROUPS)
            yield f"No row of {name} {groups} is left to compare."


def blanks_filtered(table: CountedTable, variables: Iterable[str]) -> list[str]:
    """The columns behind these variables whose empty cells a `where … != missing` leaves out."""
    spec = table.spec
    behind = {column for name in variables for column in source_columns(spec, name)}
    tests = (atom for where in spec.wheres for atom in atoms(where))
    names = dict.fromkeys(atom.column for atom in tests if atom == Comparison(atom.column, "!=", MISSING))
    return [name for name in names if behind & {*source_columns(spec, name)} and MISSING in table.found(name)]


def _assumption(auditor: Auditor, request: Request, decision: Decision) -> GraphAssumption | None:
    theorem = decision.theorem or decision.reserved
    if not (theorem and theorem.assumed and (scrutiny := theorem.evidence.scrutiny)):
        return None
    if request.inputs:
        on = f"the classifier reads only {listing(request.inputs)} (--inputs)"
        on += ", and that the causal graph lacks no edge (--graph)" if request.graph else ""
    else:
        on = assumption_text(decision.question, auditor.theory).removeprefix("that ") + " (--graph)"
    return scrutinised(on, scrutiny)


def scrutinised(on: str, scrutiny: Scrutiny) -> GraphAssumption:
    coverage, missed = float(scrutiny.coverage or 0), min(float(scrutiny.missed or 0), 1.0)
    return GraphAssumption(on, scrutiny.untested, coverage, missed, scrutiny_text(scrutiny))


def obstacle(auditor: Auditor, decision: Decision) -> Refusal | None:
    """The refusal, if merged spellings or rows without a target stand in the way of `fair`."""
    if decision.verdict != "undecided":
        return None
    question, theory = decision.question, auditor.theory
    try:  # A rule may have stopped before it came to the spellings.
        if isinstance(question, Fairness | AtCutoffs):
            auditor.data.require_unmerged(theory.scope(question), question.tolerance, theory.alpha)
    except SpellingsDiffer as refusal:
        return refusal
    kinds = SpellingsDiffer | BlankGap | BlankCell | BlankDoubt | UnevenBlanks
    return next((each for each in decision.refusals.values() if isinstance(each, kinds)), None)


def only_unknown(auditor: Auditor, question: FairnessClaim) -> list[str]:
    """The protected variables with empty cells, if nothing shows such a gap between the known groups."""
    data, theory = auditor.data, auditor.theory
    unknown = [name for name in question.protected if data.hides(name)]
    if not unknown:
        return []
    scope = theory.scope(question)
    known = scope.among.join(*(Context.one(name, ~Values.of(MISSING)) for name in unknown))
    views = [view for view, _ in data.views(scope._replace(among=known))]
    strata = views[-1]
    # The whole of α, so that a gap that merely misses one test's share of it is not called absent.
    tests = (rejects(view.p_value(theory.alpha), theory.alpha) for view in views)
    if not strata.pairs or (data.sampled and not any(tests)):
        return unknown
    for key in strata.compared:
        for value in strata.values(key):
            rates = [strata.tally(key, each, value).mean for each in strata.groups(key)]
            if max(rates) - min(rates) > question.tolerance:
                return []
    return unknown


def binned(table: CountedTable, given: Sequence[str]) -> list[str]:
    """The given variables that were cut from numbers: by `let`, or before, if they read like `25-45`."""
    lets = {let.name: let for let in table.spec.lets}

    def cut(name: str) -> bool:
        return name in lets and any(
            isinstance(atom, Bins)
            or (isinstance(atom, Comparison) and atom.operator not in ("=", "!="))
            or cut(atom.column)
            for atom in atoms(lets[name])
        )

    def ranges(name: str) -> bool:
        if table.is_continuous(name):
            return False
        values = [cast(Value, value) for (value,) in table.count([name]) if value != MISSING]
        if not all(value.number is None and any(map(str.isdigit, value)) for value in values):
            return False
        found = [ends for value in values if len(ends := _RANGE.findall(value[:100])) == 1]
        return bool(found) and all(float(low) < float(high) for ((low, high),) in found)

    return [
        name
        for name in given
        if (cut(name) and _loose_columns(table, name, given)) or (name not in lets and ranges(name))
    ]


def _loose_columns(table: CountedTable, name: str, given: Sequence[str]) -> list[str]:
    """What a given `let` reads, and is not itself given."""
    return [column for column in source_columns(table.spec, name) if column not in given]
