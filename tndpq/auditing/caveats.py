"""What would change the mind of someone who read only a verdict."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.results import GraphAssumption
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Scrutiny
from tndpq.kernel.judgments import AtCutoffs, ByRatio, Fairness, FairnessClaim
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.table.gap_reasons import BlankGap, BlanksUndecided
from tndpq.kernel.table.guards.shares import rare_values
from tndpq.kernel.table.reasons import BlankCell, SpellingsDiffer, UnevenBlanks
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Value, Values
from tndpq.messages.blind_spots import sharing_a_column
from tndpq.messages.scrutiny import scrutiny_text
from tndpq.messages.table_blind_spots import groups_left_out
from tndpq.prose import Caveat
from tndpq.prover.decision import Decision
from tndpq.table_spec import Bins, Comparison, atoms, source_columns
from tndpq.tables import CountedTable
from tndpq.text import listing

_RANGE = re.compile(r"(\d+(?:\.\d+)?)[kK]?\s*(?:[-–,]\s|[-–]|to\s|,(?=[\d.]+[)\]]))\s*(\d+(?:\.\d+)?)")


def unknown_alone(names: Sequence[str], by_a_margin: bool) -> Caveat:
    differ = "differ that much" if by_a_margin else "differ"
    text = f"The known groups of {listing(names)} are not shown to {differ}, only the unknown one."
    return Caveat.of("unknown-group", text)


def coarse_bins(names: Sequence[str]) -> Caveat:
    return Caveat.of(
        "bins", f"The bins of {listing(names)} may be the cause: people who share a bin can still differ."
    )


def merged_values(table: CountedTable, names: Iterable[str], given: Sequence[str]) -> Iterator[Caveat]:
    """Yield a caveat for each of these `let`s that reads a column which is not itself given."""
    for name in names:
        if loose := _loose_columns(table, name, given):
            differ = f"people alike in {name} can still differ in {listing(loose)}"
            yield Caveat.of("bins", f"Merging may be the cause: {differ}.")


def has_rare_values(auditor: Auditor, question: FairnessClaim) -> bool:
    """Return whether each value of the target is compared alone, though most are too rare to show a gap."""
    target = auditor.theory.about(question)
    by_value = target not in auditor.ordered and not isinstance(question, ByRatio)
    return by_value and bool(rare_values(auditor.data, target))


def shared_columns(
    theory: Theory, held: Iterable[str], compared: Iterable[str], role: str = "given"
) -> Iterator[Caveat]:
    """Yield a caveat for each variable held equal that is worked out from the same column as one compared."""
    for name, other in sharing_a_column(theory, held, compared):
        yield Caveat.of(
            "narrowed", f"{name} is {role} but shares a column with {other}, so it may hide a gap."
        )


def narrowings(auditor: Auditor, protected: Sequence[str], given: Sequence[str]) -> Iterator[Caveat]:
    """Yield how the user's own `given` and `where` may have hidden a gap. `check` finds the same ways."""
    theory, compared, wheres = auditor.theory, auditor.terms.compared, auditor.table.spec.wheres
    yield from shared_columns(theory, given, (*compared, *protected))
    tests = (atom for where in wheres for atom in atoms(where))
    read = [atom.column for atom in tests if atom != Comparison(atom.column, "!=", MISSING)]
    for _, other in sharing_a_column(theory, read, compared):
        yield Caveat.of("narrowed", f"A filter reads the column behind {other}, so it may hide a gap.")
    for name in protected if wheres else ():
        if groups := groups_left_out(auditor.data, name):
            yield Caveat.of("narrowed", f"No row of {name} {groups} is left to compare.")


def blanks_filtered(table: CountedTable, variables: Iterable[str]) -> list[str]:
    """Return the columns behind these variables whose empty cells a `where … != missing` leaves out."""
    spec = table.spec
    behind = {column for name in variables for column in source_columns(spec, name)}
    tests = (atom for where in spec.wheres for atom in atoms(where))
    names = dict.fromkeys(atom.column for atom in tests if atom == Comparison(atom.column, "!=", MISSING))
    return [name for name in names if behind & {*source_columns(spec, name)} and MISSING in table.found(name)]


def scrutinised(on: str, scrutiny: Scrutiny) -> GraphAssumption:
    coverage, missed = float(scrutiny.coverage or 0), min(float(scrutiny.missed or 0), 1.0)
    return GraphAssumption(on, scrutiny.untested, coverage, missed, scrutiny_text(scrutiny))


def obstacle(auditor: Auditor, decision: Decision) -> Refusal | None:
    """Return the refusal, if merged spellings or rows without a target stand in the way of `fair`."""
    if decision.verdict != "undecided":
        return None
    question, theory = decision.question, auditor.theory
    try:  # A rule may have stopped before it came to the spellings.
        if isinstance(question, Fairness | AtCutoffs):
            auditor.data.require_unmerged(theory.scope(question), question.tolerance, theory.alpha)
    except SpellingsDiffer as refusal:
        return refusal
    kinds = SpellingsDiffer | BlankGap | BlankCell | BlanksUndecided | UnevenBlanks
    return next((why for why in decision.refusals.values() if isinstance(why, kinds)), None)


def only_unknown(auditor: Auditor, question: FairnessClaim) -> list[str]:
    """Return the protected variables with empty cells, if the known groups show no such gap."""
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
            rates = [strata.tally(key, group, value).mean for group in strata.groups(key)]
            if max(rates) - min(rates) > question.tolerance:
                return []
    return unknown


def binned(table: CountedTable, given: Sequence[str]) -> list[str]:
    """Return the given variables that were cut from numbers by `let`, or that read like `25-45`."""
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
        spans = [ends for value in values if len(ends := _RANGE.findall(value[:100])) == 1]
        return bool(spans) and all(float(low) < float(high) for ((low, high),) in spans)

    return [
        name
        for name in given
        if (cut(name) and _loose_columns(table, name, given)) or (name not in lets and ranges(name))
    ]


def _loose_columns(table: CountedTable, name: str, given: Sequence[str]) -> list[str]:
    """Return what a given `let` reads, and is not itself given."""
    return [column for column in source_columns(table.spec, name) if column not in given]
