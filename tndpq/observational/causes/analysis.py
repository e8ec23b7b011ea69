"""From a table and a graph to the parts of each group's gap."""

from collections.abc import Iterator, Set
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import cast

from tndpq import limits
from tndpq.auditing.auditor import Auditor
from tndpq.auditing.basis import Basis
from tndpq.auditing.caveats import binned, blanks_filtered
from tndpq.checker.graph_sources import respelt
from tndpq.errors import TndpqError
from tndpq.kernel.context import Context, Names
from tndpq.kernel.evidence import Scope
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import Fairness
from tndpq.kernel.names import Internal
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.causal_fairness import BlanksMayMakeGap, require_gap_despite_blanks
from tndpq.kernel.rules.interventions import Unsettable, require_same_selection, require_settable
from tndpq.kernel.table.blanks import blank_variables
from tndpq.kernel.table.reasons import UnevenBlanks
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.trusted import Tally, rejects
from tndpq.kernel.values import MISSING, Key, Value, Values
from tndpq.messages.caveats import reading_caveats
from tndpq.messages.reservations import require_independent
from tndpq.numerals import amount, signed_points, whole_percent
from tndpq.observational.causes.results import ENOUGH_OVERLAP, Causes, GapParts
from tndpq.observational.causes.routes import Routes, routes
from tndpq.observational.study import sides
from tndpq.observational.study.extended import ExtendedTable
from tndpq.observational.study.opening import Study
from tndpq.prose import Prose, joined, prose, quoted
from tndpq.stats.mediation import Counterparts, decompose
from tndpq.stats.rates import NO_ROWS, complement
from tndpq.syntax import printer
from tndpq.table_spec import Comparison, Where, source_columns
from tndpq.text import counted, group_label, listing, plain, suggest, value_order

_ESTIMATES = "These are estimates under the causal graph, not theorems: another graph gives other parts."


class Attribution:
    def __init__(self, study: Study, graph: Graph, alpha: Fraction) -> None:
        request = study.request
        table = study.table.base if isinstance(study.table, ExtendedTable) else study.table
        if len(request.target.variables) > 1:
            raise TndpqError("usage", "the target must be one node of the graph", "define one with --let")
        if study.flag is None:
            raise sides.no_positive(table, request.target)
        self.study, self.table, self.flag, self.target = study, table, study.flag, request.target.variable
        graph = respelt(graph, table.spelling)
        doubts = table.doubts(request.protected, [self.target], list(filter(table.has, graph.nodes)))
        require_independent(doubts, table.spec.waived)
        self.auditor = Auditor.of_table(table, request.protected, alpha, graph=graph)
        try:
            self.auditor.theory.bound_graph  # noqa: B018
        except Refusal as refusal:
            raise TndpqError.of(
                self.auditor.explain(refusal, Fairness(True, request.protected), "")
            ) from None
        self.graph = cast(Graph, self.auditor.bound_graph)
        self.nodes = {name: self._node(name, graph) for name in request.protected}
        self.outcome = self._node(self.target, graph, {*self.nodes, *self.nodes.values()})
        for name in (*self.nodes.values(), self.outcome):
            if name not in self.graph.nodes or name in self.graph.latent:
                advice = f"add it with its edges; {suggest(name, graph.nodes, 'nodes')}"
                raise TndpqError("wrong-graph", f"`{name}` is not an observed node of the graph", advice)

    def _node(self, name: str, declared: Graph, taken: Set[str] = frozenset()) -> str:
        """A `let` of one column stands for that column, unless the graph gives it a node of its own."""
        defined = self.auditor.theory.defined
        while name not in declared.nodes and len(reads := set(defined.get(name, ()))) == 1:
            if reads <= taken:
                break
            (name,) = reads
        return name

    def _routes(self, name: str) -> Routes:
        theory, spec = self.auditor.theory, self.table.spec
        # Leaving out empty cells picks no value of a variable.
        filters = {each for each in theory.selected if each in self.graph.nodes}
        filters -= {
            Internal(printer.statement(Where(Comparison(read, "!=", MISSING))))
            for reads in theory.selected.values()
            for read in reads
        }
        node = self.nodes[name]
        copies = {let.name for let in spec.lets if source_columns(spec, let.name) == [node]}
        found = routes(self.graph, node, self.outcome, filters, copies - {self.outcome})
        try:
            require_settable(theory, (node,), (self.outcome,))
            picked = replace(theory, selected={each: theory.selected[each] for each in filters})
            require_same_selection(picked, (node,), (self.outcome,), tuple(found.confounders))
        except Unsettable as refusal:
            why = f"it is worked out from {refusal.path[0]}, which also acts by {printer.chain(refusal.path)}"
            found = replace(found, identified=False, obstacle=why)
        if found.identified and (gappy := self._blanks_behind_gap(name, found.confounders)):
            why = f"the empty cells of {listing(gappy)} could account for it; fill them in"
            if inputs := [each for each in gappy if each not in self.table.outputs]:
                known = f"{printer.name(inputs[0])} != missing"
                why = prose(
                    why, ", or leave them out with ", Prose(f"--where '{known}'", f"the filter “{known}”")
                )
            found = replace(found, identified=False, obstacle=why)
        return replace(found, protected=name)

    def _blanks_behind_gap(self, name: str, confounders: list[str]) -> Names:
        """The variables whose empty cells keep the kernel from reading a gap in the rows as an effect."""
        data, theory = self.auditor.data, self.auditor.theory
        scope = Scope((name,), (self.target,), tuple(filter(data.hides, confounders)))
        if not (gappy := blank_variables(data, scope)):
            return ()
        known = scope._replace(among=Context.one(name, ~Values.of(MISSING)))
        try:
            data.require_even_blanks(scope, theory.alpha)
            if rejects(data.dependence(known, theory.alpha), theory.alpha):
                require_gap_despite_blanks(theory, scope, Fraction(0), in_order=False)
        except (BlanksMayMakeGap, UnevenBlanks):
            return gappy
        return ()

    def result(self, basis: Basis) -> Causes:
        request = self.study.request
        found = [self._routes(name) for name in request.protected]
        parts = [each for route in found for each in self._parts(route)]
        # By what the interval assures, so that a tiny group does not lead by chance.
        known = [each for each in parts if each.parts]
        widest = max(known, key=lambda each: max(each.total.low, -each.total.high), default=None)
        notes = reading_caveats(self.table, request.protected)
        if self.outcome != self.target:
            edge = f"{printer.name(self.outcome)} -> {printer.name(request.target.variable)}"
            advice = f"; to make that a mediator, add the edge {edge}"
            notes.append(prose("the target stands for ", quoted(self.outcome), advice))
        return Causes(
            target=request.target.variable,
            event=self.flag.label(self.study.favours_positive),
            protected=request.protected,
            rows=plain(basis.rows.used),
            identified=all(route.identified for route in found),
            headline=joined(self._headline(found, widest)),
            routes=found,
            parts=parts,
            notes=notes,
            basis=basis,
            graph=self.graph,
            leading=widest,
        )

    def _headline(self, found: list[Routes], widest: GapParts | None) -> Iterator[str]:
        for route in found:
            if route.obstacle:
                yield prose(f"No table can split the gap by {route.protected}: ", route.obstacle, ".")
        if widest:
            yield _sentence(widest, self.flag.label(self.study.favours_positive), self.study.shared)
            yield from widest.caveats
            if gappy := blanks_filtered(self.table, self.graph.nodes):
                yield f"A filter drops the rows that lack {listing(gappy)}, which may bias the parts."
            yield _ESTIMATES
        if blank := self.table.rows.without_target:
            yield f"The rows without a target, {amount(blank)} in all, are left out."

    def _parts(self, route: Routes) -> Iterator[GapParts]:
        name = route.protected
        sizes = {
            cast(Value, value): n for (value,), n in self.table.count([name]).items() if value != MISSING
        }
        if not 2 <= len(sizes) <= limits.SPLIT_GROUPS:
            message = f"`{name}` has {counted(len(sizes), 'known value')} in the rows used"
            raise TndpqError("data", message, f"a gap needs from 2 to {limits.SPLIT_GROUPS} groups")
        groups = sorted(sizes, key=value_order)
        asked = self.study.request.baseline.get(name)
        if asked is not None and asked not in sizes:
            raise TndpqError("no-rows", f"no row used has the baseline `{asked}`", "choose another")
        baseline = max(groups, key=lambda group: (group == asked, sizes[group]))
        held = (*route.confounders, *route.mediators) if route.identified else ()
        strata = self.auditor.data.strata(Scope((name,), (self.target,), held))
        tally = partial(self._tally, strata)
        level = None if self.auditor.data.exact else self.auditor.theory.alpha
        for group in (group for group in groups if group != baseline):
            cells = [
                Counterparts(key[: len(route.confounders)], tally(key, baseline), tally(key, group))
                for key in strata.keys
            ]
            split = decompose([cell for cell in cells if cell.baseline.n or cell.group.n], level)
            first, *_, last = (rate.value for rate in split.rates)
            rows = plain(sizes[group]), plain(sizes[baseline])
            found = GapParts(name, str(group), str(baseline), *rows, last, first, split.total)
            if route.identified:
                rates = {f"A{index}": rate for index, rate in enumerate(split.rates)}
                found = replace(found, direct=split.direct, indirect=split.indirect, spurious=split.spurious)
                found = replace(found, rates=rates, overlap=split.overlap)
                found = replace(found, caveats=list(self._caveats(found, route, held)))
            yield found

    def _tally(self, strata: Strata, key: Key, group: Value) -> Tally:
        if (group,) not in strata.groups(key):
            return NO_ROWS
        positive = strata.share(key, (group,), self.flag.written)
        return positive if self.study.favours_positive else complement(positive)

    def _caveats(self, found: GapParts, route: Routes, held: tuple[str, ...]) -> Iterator[str]:
        if found.overlap is not None and found.overlap < ENOUGH_OVERLAP:
            yield (
                f"Only {whole_percent(found.overlap)} of the baseline's rows have a counterpart"
                " in this group, so the parts are known only as ranges."
            )
        for part in route.absent:
            if not found.parts[part].low - 1e-9 <= 0 <= found.parts[part].high + 1e-9:
                yield f"The graph has no {part} path, yet the rows show such a part, so it may lack an edge."
        if gappy := [name for name in held if self.auditor.data.hides(name)]:
            yield f"People with an empty cell in {listing(gappy)} count as alike, though they may differ."
        if bins := binned(self.table, held):
            yield f"People who share a bin of {listing(bins)} can still differ, which counts as direct."
        if route.unrecorded:
            yield f"The direct part includes what passes through the latent {listing(route.unrecorded)}."


def _sentence(found: GapParts, event: str, shared: Set[Value]) -> str:
    def points(name: str) -> str:
        span = found.parts[name]
        ends = f"{signed_points(span.low)} to {signed_points(span.high)}"
        if not found.sharp(name):
            return f"from {ends} is {name}"
        return f"{signed_points(span.value)} is {name}" + (f" ({ends})" if span.low < span.high else "")

    base, own = (
        group_label([found.protected], [Value(each)], shared) for each in (found.baseline, found.group)
    )
    gap = f"From {base} to {own}, the rate of {event} changes by {signed_points(found.total.value)} points."
    return f"{gap} Of that, {listing([*map(points, found.parts)])}."
