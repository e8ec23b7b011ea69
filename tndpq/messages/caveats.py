"""What a reader must know beside a result. `check` and the audits say it in the same words."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import product
from typing import TYPE_CHECKING, cast

from tndpq.kernel.evidence import Scope, Scrutiny
from tndpq.kernel.judgments import CausalClaim, FairnessClaim, Independence
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.reservations import RepeatedId
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.cutoffs import numeric
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Value
from tndpq.messages.interventions import causal_assumption
from tndpq.messages.models import model_caveats
from tndpq.messages.reach import blind_spots
from tndpq.numerals import amount, in_points, whole_percent
from tndpq.prose import prose, quoted
from tndpq.syntax import printer
from tndpq.text import listing, value_order

if TYPE_CHECKING:
    from tndpq.tables import CountedTable

ESTIMATE = "an estimate from a sample"
_MOST_CAUSES, _MOST_GROUPS = 6, 8
Rows = Fraction | float


def assumption_text(verdict: FairnessClaim, theory: Theory) -> str:
    """Return what a `fair` from the graph takes on trust: "the only cause of hired is job"."""
    graph, about = theory.graph, theory.about(verdict)
    whole = "the causal graph lacks no edge"
    if graph is None or about not in graph.nodes:
        return whole
    if isinstance(verdict, CausalClaim):
        return causal_assumption(verdict, theory)
    held = {name for name in verdict.given if not theory.source.hides(name)}
    held |= set(verdict.among.atomic.variables)
    # What a `let` reads is no assumption, so the question moves back to the causes of that.
    outputs, causes = [about], dict[str, None]()
    for node in outputs:
        for parent in graph.parents[node]:
            if parent not in theory.defined.get(node, ()) or parent in held:
                causes[parent] = None
            elif parent not in outputs:
                outputs.append(parent)
    hidden = any(graph.spouses[node] for node in outputs)
    names = [*map(printer.name, causes), *(["a hidden cause"] if hidden else [])]
    if len(names) > _MOST_CAUSES:
        named = f"the only causes of {printer.name(about)} are its {len(names):,} parents in the graph"
    elif len(names) > 1:
        named = f"the only causes of {printer.name(about)} are {listing(names)}"
    elif names:
        named = f"the only cause of {printer.name(about)} is {names[0]}"
    else:
        named = f"nothing in the graph is a cause of {printer.name(about)}"
    effects = {child for node in outputs for child in graph.children[node]} - {*outputs, *theory.defined}
    fixed = all(name in held or held.issuperset(theory.defined.get(name, [name])) for name in causes)
    # Unless its causes are all held fixed, the verdict also needs the paths to them to be closed.
    enough = fixed and not hidden and not effects
    return named if enough else f"{named}, and that the graph lacks no other edge"


def theorem_assumption(theorem: Theorem, theory: Theory) -> str:
    """The same for a step. What a copy's `fair` assumes is about its original."""
    while (first := theorem.origin).rule == "transfer":
        theorem = first.premises[0]
    return f"that {assumption_text(cast(FairnessClaim, theorem.judgment), theory)}"


def fit_assumption(controls: str) -> str:
    """What an adjusted gap takes on trust."""
    return (
        f"that smooth curves and boosted trees in {controls} capture how these go with the group or "
        "with the target"
    )


def scrutiny_text(scrutiny: Scrutiny) -> str:
    """How far an assumption was put to the test. It starts with "untested" where it hardly was."""
    coverage, missed = scrutiny.coverage, scrutiny.missed
    if coverage is None or missed is None:
        return (
            "untested: no listed lines compare two groups" if scrutiny.untested else "the listed lines agree"
        )
    if not coverage:
        return "untested: no row could test it, so any gap could have been missed"
    if missed >= 1:
        left = "could have missed any gap"
    elif missed:
        left = f"could have missed an average gap of {in_points(missed)} points"
    else:
        left = "they show no gap"
    tested = f"{whole_percent(coverage)} of the rows could test it, and {left}"
    return f"untested: {tested}" if scrutiny.untested else tested


def qualifiers(theorem: Theorem, theory: Theory | None) -> list[str]:
    """What must stand beside a judgment wherever it is shown."""
    said = [ESTIMATE] if theorem.estimated else []
    if theory and isinstance(theory.source, ModelSource) and not isinstance(theorem.judgment, FairnessClaim):
        said += model_caveats(theorem.judgment, theory.source)
    if theory and isinstance(verdict := theorem.judgment, FairnessClaim):
        if verdict.on is None:
            said.append(f"target {printer.name(theory.about(verdict))}")
        said += blind_spots(verdict, theory) if verdict.fair else ()
        if theorem.rests("fitted"):
            said.append("assuming that the fit captures the controls")
        if theorem.assumed:
            said.append(f"ASSUMED {theorem_assumption(theorem, theory)}")
    if theorem.rests("graph") and (isinstance(theorem.judgment, Independence) or theorem.judgment.imposed):
        said.append("ASSUMED that the causal graph lacks no edge or hidden cause")
    return [*said, "untested"] if theorem.rests("untested") else said


def blanks_by_group(table: "CountedTable", protected: Iterable[str]) -> Iterator[str]:
    """A sentence for each protected variable, if some rows have no target. The worst group is first."""
    if not table.rows.without_target:
        return
    for name in protected:
        if not table.has(name) or name == table.probability_variable:
            continue
        blanks, used = table.unanswered([name]), table.count([name])
        groups = sorted({*table.found(name), *(value for (value,) in blanks)}, key=value_order)
        counts = [(group, blanks.get((group,), 0), used.get((group,), 0)) for group in groups]
        yield blanks_text("a target", name, [(group, blank, blank + rest) for group, blank, rest in counts])


def blanks_text(lacking: str, name: str, counts: Iterable[tuple[Value, Rows, Rows]]) -> str:
    """From each group of a variable, its rows that lack something, and all its rows."""
    sizes = sorted((each for each in counts if each[2]), key=lambda each: -each[1] / each[2])
    shares = [f"{amount(blank)} of {amount(rows)} for {printer.value(group)}" for group, blank, rows in sizes]
    return f"rows without {lacking}, by {printer.name(name)}: {listing(shares, _MOST_GROUPS)}"


def reading_caveats(table: "CountedTable", protected: Sequence[str]) -> list[str]:
    """The rows that were left out or skipped, and the spellings that were merged."""
    undrawn = all_rows_notes(table, protected, [*filter(None, [table.spec.target])])
    return [*undrawn, *blanks_by_group(table, protected), *map(str, table.notes)]


def all_rows_notes(table: "CountedTable", protected: Sequence[str], targets: Sequence[str]) -> Iterator[str]:
    """Under `unit`, each protected variable's widest gap when every row counts."""
    if not (table.rows.repeated and (every := table.undrawn)):
        return
    from tndpq import stats
    from tndpq.kernel.table.guards.undrawn import widest_gap

    names = [name for name in protected if every.has(name) and name != every.probability_variable]
    every.use([*names, *targets])
    data = Data(every, False, stats, {}, {name for name in targets if numeric(every, name)})
    for name, target in product(names, targets):
        if gap := widest_gap(data, Scope((name,), (target,))):
            (higher,), (lower,), (one, other) = gap.higher, gap.lower, gap.tallies
            yield (
                f"over all {amount(every.rows.used)} rows, not one for each {table.spec.unit}, the gap by "
                f"{name} is {in_points(gap.size)} points: {target} is {gap.value} for "
                f"{whole_percent(one.mean)} of {higher} and {whole_percent(other.mean)} of {lower}"
            )


def doubt_notes(table: "CountedTable", protected: Sequence[str], held: Sequence[str] = ()) -> Iterator[str]:
    """Signs that the rows are not independent, for a result in which no reservation gives them."""
    if "dependence" not in table.spec.waived:
        for doubt in table.doubts([name for name in protected if table.has(name)], (), held):
            kind = "a repeated id" if isinstance(doubt, RepeatedId) else "survey weights"
            yield prose(
                quoted(doubt.column), f" looks like {kind}, so tests and intervals may overstate the evidence"
            )
