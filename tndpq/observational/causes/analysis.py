"""From a table and a graph to the parts of each group's gap."""

from collections.abc import Iterator, Set
from dataclasses import replace
from fractions import Fraction
from typing import cast

import numpy as np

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
from tndpq.kernel.trusted import rejects
from tndpq.kernel.values import MISSING, Value, Values
from tndpq.messages.reservations import require_independent
from tndpq.messages.table_notes import reading_caveats
from tndpq.numerals import amount, signed_points, whole_percent
from tndpq.observational.causes.results import ENOUGH_OVERLAP, Causes, GapParts
from tndpq.observational.causes.routes import Routes, routes
from tndpq.observational.study import sides
from tndpq.observational.study.opening import Study
from tndpq.progress import working
from tndpq.prose import Prose, joined, prose, quoted
from tndpq.stats.exact import Floats
from tndpq.stats.mediation import Sums, decompose
from tndpq.syntax import printer
from tndpq.table_spec import Comparison, Where, source_columns
from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.dictionaries import ProbabilityDictionary
from tndpq.text import counted, group_label, listing, plain, suggest, value_order

_ESTIMATES = "These are estimates under the causal graph, not proofs: another graph gives other parts."


class Attribution:
    """The split of each group's gap into direct, indirect and spurious parts, under one graph."""

    def __init__(self, study: Study, graph: Graph, alpha: Fraction) -> None:
        request, table = study.request, study.base
        if len(request.target.variables) > 1:
            raise TndpqError("usage", "the target must be one node of the graph", "define one with --let")
        if study.flag is None:
            raise sides.no_positive(table, request.target)
        self.study, self.table, self.flag, self.target = study, table, study.flag, request.target.variable
        graph = respelt(graph, table.spelling)
        warnings = table.dependence_warnings(
            request.protected, [self.target], list(filter(table.has, graph.nodes))
        )
        require_independent(warnings, table.spec.waived)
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
        """Return a variable's node. A `let` of one column stands for it, unless it has a node of its own."""
        defined = self.auditor.theory.defined
        while name not in declared.nodes and len(reads := set(defined.get(name, ()))) == 1:
            if reads <= taken:
                break
            (name,) = reads
        return name

    def _routes(self, name: str) -> Routes:
        theory, spec = self.auditor.theory, self.table.spec
        # Leaving out empty cells picks no value of a variable.
        filters = {column for column in theory.selected if column in self.graph.nodes}
        filters -= {
            Internal(printer.statement(Where(Comparison(read, "!=", MISSING))))
            for reads in theory.selected.values()
            for read in reads
        }
        node = self.nodes[name]
        copies = {let.name for let in spec.lets if source_columns(spec, let.name) == [node]}
        route = routes(self.graph, node, self.outcome, filters, copies - {self.outcome})
        try:
            require_settable(theory, (node,), (self.outcome,))
            picked = replace(theory, selected={column: theory.selected[column] for column in filters})
            require_same_selection(picked, (node,), (self.outcome,), tuple(route.confounders))
        except Unsettable as refusal:
            why = f"it is worked out from {refusal.path[0]}, which also acts by {printer.chain(refusal.path)}"
            route = replace(route, identified=False, obstacle=why)
        if route.identified and (with_blanks := self._blanks_behind_gap(name, route.confounders)):
            why = f"the empty cells of {listing(with_blanks)} could account for it; fill them in"
            if inputs := [column for column in with_blanks if column not in self.table.outputs]:
                known = f"{printer.name(inputs[0])} != missing"
                why = prose(
                    why, ", or leave them out with ", Prose(f"--where '{known}'", f"the filter “{known}”")
                )
            route = replace(route, identified=False, obstacle=why)
        return replace(route, protected=name)

    def _blanks_behind_gap(self, name: str, confounders: list[str]) -> Names:
        """Return the variables whose empty cells keep the kernel from reading a gap as an effect."""
        data, theory = self.auditor.data, self.auditor.theory
        scope = Scope((name,), (self.target,), tuple(filter(data.hides, confounders)))
        if not (with_blanks := blank_variables(data, scope)):
            return ()
        known = scope._replace(among=Context.one(name, ~Values.of(MISSING)))
        try:
            data.require_even_blanks(scope, theory.alpha)
            if rejects(data.dependence(known, theory.alpha), theory.alpha):
                require_gap_despite_blanks(theory, scope, Fraction(0), in_order=False)
        except (BlanksMayMakeGap, UnevenBlanks):
            return with_blanks
        return ()

    @working("Splitting the gaps")
    def result(self, basis: Basis) -> Causes:
        request = self.study.request
        all_routes = [self._routes(name) for name in request.protected]
        parts = [gap for route in all_routes for gap in self._parts(route)]
        # By what the interval assures, so that a tiny group does not lead by chance.
        known = [gap for gap in parts if gap.parts]
        widest = max(known, key=lambda gap: max(gap.total.low, -gap.total.high), default=None)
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
            identified=all(route.identified for route in all_routes),
            headline=joined(self._headline(all_routes, widest)),
            routes=all_routes,
            parts=parts,
            notes=notes,
            basis=basis,
            graph=self.graph,
            leading=widest,
        )

    def _headline(self, all_routes: list[Routes], widest: GapParts | None) -> Iterator[str]:
        for route in all_routes:
            if route.obstacle:
                yield prose(f"No table can split the gap by {route.protected}: ", route.obstacle, ".")
        if widest:
            yield _sentence(widest, self.flag.label(self.study.favours_positive), self.study.shared)
            yield from widest.caveats
            if with_blanks := blanks_filtered(self.table, self.graph.nodes):
                yield f"A filter drops the rows that lack {listing(with_blanks)}, which may bias the parts."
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
        counts = self.table.count([*held, name, self.target])
        cells, cell_of = counts.over(held).grouped()
        strata = cells.over(held[: len(route.confounders)]).grouped()[1].astype(np.intp)
        weights, shares = counts.weights.floats(), self._shares(counts.column(self.target))

        def sums(group: Value) -> Sums:
            own = np.where(counts.column(name).isin([group]), weights, 0)
            return Sums(own, own * shares, own * shares**2).pooled(cell_of)

        of_baseline, level = sums(baseline), None if self.auditor.data.exact else self.auditor.theory.alpha
        for group in (group for group in groups if group != baseline):
            of_group = sums(group)
            used = of_baseline.n + of_group.n > 0
            split = decompose(strata[used], of_baseline.take(used), of_group.take(used), level)
            first, *_, last = (rate.value for rate in split.rates)
            rows = plain(sizes[group]), plain(sizes[baseline])
            gap = GapParts(name, str(group), str(baseline), *rows, last, first, split.total)
            if route.identified:
                rates = {f"A{index}": rate for index, rate in enumerate(split.rates)}
                gap = replace(gap, direct=split.direct, indirect=split.indirect, spurious=split.spurious)
                gap = replace(gap, rates=rates, overlap=split.overlap)
                gap = replace(gap, caveats=list(self._caveats(gap, route, held)))
            yield gap

    def _shares(self, target: Column) -> Floats:
        """Return each row's probability of the favourable side, which for a decision is 0 or 1."""
        ((_, values),) = self.flag.written
        if isinstance(numerators := target.dictionary, ProbabilityDictionary):
            inside = [at for at, value in enumerate(self.table.probability_values) if value in values]
            positive = sum(numerators.part(target.entries, at) for at in inside) / numerators.unit
        else:
            positive = target.isin(values.members) != values.negated
        shares = np.asarray(positive, float)
        return shares if self.study.favours_positive else 1 - shares

    def _caveats(self, gap: GapParts, route: Routes, held: tuple[str, ...]) -> Iterator[str]:
        if gap.overlap is not None and gap.overlap < ENOUGH_OVERLAP:
            yield (
                f"Only {whole_percent(gap.overlap)} of the baseline's rows have a counterpart"
                " in this group, so the parts are known only as ranges."
            )
        for part in route.absent:
            if not gap.parts[part].low - 1e-9 <= 0 <= gap.parts[part].high + 1e-9:
                yield f"The graph has no {part} path, yet the rows show such a part, so it may lack an edge."
        if blank := [name for name in held if self.auditor.data.hides(name)]:
            yield f"People with an empty cell in {listing(blank)} count as alike, though they may differ."
        if bins := binned(self.table, held):
            yield f"People who share a bin of {listing(bins)} can still differ, which counts as direct."
        if route.unrecorded:
            yield f"The direct part includes what passes through the latent {listing(route.unrecorded)}."


def _sentence(gap: GapParts, event: str, shared: Set[Value]) -> str:
    def points(name: str) -> str:
        span = gap.parts[name]
        ends = f"{signed_points(span.low)} to {signed_points(span.high)}"
        if not gap.sharp(name):
            return f"from {ends} is {name}"
        return f"{signed_points(span.value)} is {name}" + (f" ({ends})" if span.low < span.high else "")

    base, own = (group_label([gap.protected], [Value(group)], shared) for group in (gap.baseline, gap.group))
    total = f"From {base} to {own}, the rate of {event} changes by {signed_points(gap.total.value)} points."
    return f"{total} Of that, {listing([*map(points, gap.parts)])}."
