"""What a reader must know of the table and the graph, whatever the verdict."""

from collections.abc import Iterable, Iterator, Sequence

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.phrases import argument, new_target, with_flags
from tndpq.auditing.request import Request
from tndpq.kernel.values import MISSING
from tndpq.messages.table_notes import blanks_by_group
from tndpq.prose import Prose, filled, prose, quoted
from tndpq.syntax import printer
from tndpq.table_spec import columns_read
from tndpq.tables import CountedTable
from tndpq.text import is_visible, name_listing, printable


def table_notes(auditor: Auditor, request: Request) -> Iterator[str]:
    table, graph = auditor.table, auditor.theory.graph
    yield from blanks_by_group(table, request.protected)
    yield from map(str, table.notes)
    for name in request.variables:
        if graph and name not in graph.nodes:
            inputs = with_flags("name what the classifier reads with {--inputs}")
            way = inputs if name == request.target else "add it with its edges"
            yield filled(
                "the graph says nothing of `{name}`, which is not one of its nodes; {way}", name=name, way=way
            )
    if ordered := sorted(request.ordered):
        yield order_note(ordered)
    yield from _unanswered(table, request)
    yield from invisible_in(
        auditor, request.variables, [*(request.inputs or ()), *(graph.nodes if graph else ())]
    )


def order_note(names: Sequence[str]) -> str:
    way = Prose(f"give --codes {argument(names)}", f"audit {argument(names)} again as codes")
    return prose("the numbers of ", name_listing(names), " are read in order; if they are mere codes, ", way)


def invisible_in(auditor: Auditor, variables: Sequence[str], names: Iterable[str] = ()) -> Iterator[str]:
    """Yield the note on invisible characters in these variables, their values, and further names."""
    worded = (name for name in filter(auditor.table.has, variables) if not auditor.table.is_continuous(name))
    return invisible(
        [*variables, *names, *(str(value) for name in worded for value in auditor.data.values(name))]
    )


def invisible(names: Iterable[str]) -> Iterator[str]:
    """Yield a note on invisible characters, since two names that differ only in them would pass for one."""
    if odd := [printable(name) for name in dict.fromkeys(names) if not is_visible(name)]:
        yield prose(
            "invisible or direction-changing characters are shown as escapes in ", name_listing(odd, 5)
        )


def _unanswered(table: CountedTable, request: Request) -> Iterator[str]:
    """Yield notes on rows without a target, which can take away a whole group or a whole answer."""
    if not table.rows.without_target:
        return
    if request.target != table.probability_variable and len(table.count([request.target])) == 1:
        flags = new_target("decided", f"{printer.name(request.target)} != missing")
        one = " has one value in the rows used; if an empty cell is a decision too, give "
        yield prose(quoted(request.target), one, flags)
    filters = {name for where in table.spec.wheres for name in columns_read(where.condition)}
    for name in (name for name in request.protected if name not in filters and table.has(name)):
        if lost := sorted(set(table.found(name)) - {MISSING, *(value for (value,) in table.count([name]))}):
            groups, kept = name_listing(lost, 5), " kept" if filters else ""
            yield prose(
                "in ", quoted(name), f", no row{kept} of ", groups, " has a target, so no verdict covers them"
            )
