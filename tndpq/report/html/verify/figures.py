"""The report of `verify`: its pictures, counted from the audit's own table."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice
from xml.etree import ElementTree as xml

from tndpq.audit.auditor import Auditor
from tndpq.audit.contrasts import labelled, telling_values
from tndpq.audit.unawareness import blocking
from tndpq.audit.verify import Audit
from tndpq.errors import TndpqError
from tndpq.graphs.paths import Trail, open_path
from tndpq.kernel.graph import Graph
from tndpq.kernel.sources.data import Key, Outcomes
from tndpq.kernel.values import MISSING, Value
from tndpq.numerals import percent
from tndpq.observational.comparisons import ratio_limits
from tndpq.observational.rates import Named, Ruler, as_dict, key_order
from tndpq.observational.rates import Rate as Measured
from tndpq.report.drawing import draw
from tndpq.report.html import figures
from tndpq.report.html.basis import PICTURES, Json
from tndpq.report.html.charts.dots import rate_chart
from tndpq.report.html.content import Figure, PageTable, Section
from tndpq.report.html.rates import ChartRow, Estimate, RateEstimate, rate_of, ratio_of
from tndpq.report.text import verify as verify_text
from tndpq.text import listing, value_order

_VALUES = 3
_STRATA = 3
_HEAT_MAPS = 6
_DRAWN_NODES = 60
_DRAWN_EDGES = 200


def sections(result: Json, audit: Audit) -> Iterator[Section]:
    if "model" in result:
        yield _twins(result)
    else:
        yield from _Rates(result, audit).sections()
    if graph := audit.auditor.theory.graph:
        yield _graph_section(graph, audit)


def _twins(result: Json) -> Section:
    """The audit's table holds a model's answers about people who do not exist, so it gives no rates."""
    findings = result["findings"][: figures.CHARTED]
    shares = {"changed": "Output changes", "flipped": "Label flips"}
    if all(each["individuals"]["flipped"] is None for each in findings):
        del shares["flipped"]
    rows = [
        (verify_text.title(each), [Estimate(each["individuals"][key]) for key in shares]) for each in findings
    ]
    title, columns = "The share of individuals whose answer differs from a twin's", list(shares.values())
    figure = Figure(
        title,
        "A twin is a copy of a row with only the named variables changed.",
        PageTable(
            ["Changed", *columns], [[name, *(percent(each.value) for each in found)] for name, found in rows]
        ),
        rate_chart(columns, rows, title),
        f"These are the first {len(rows)} findings." * (len(rows) < len(result["findings"])),
    )
    why = "Twins are not real people, so no rates by group are charted. For those, audit the predictions."
    return Section("Individuals and their twins", [why], [figure])


def _rows(outcomes: Outcomes) -> float:
    return float(sum(outcomes.values()))


class _Rates:
    def __init__(self, result: Json, audit: Audit) -> None:
        self.findings, self.request, self.data = result["findings"], audit.request, audit.auditor.data
        self.target, self.ruler = audit.request.target, Ruler(self.data, audit.request.alpha)
        self.every_value = sorted(telling_values(self.data, self.target), key=value_order)
        named = [
            about["value"]
            for finding in self.findings
            for about in (*finding["cells"], finding["effect"])
            if about
        ]
        self.values = sorted(self.every_value, key=lambda value: str(value) not in named)[:_VALUES]

    def sections(self) -> Iterator[Section]:
        protected = self.request.protected
        said = [PICTURES]
        if len(self.every_value) > len(self.values):
            said.append(f"Of the {len(self.every_value):,} values of {self.target}, {_VALUES} are charted.")
        for name in protected:
            yield Section(f"Rates by {name}", said * (name == protected[0]), list(self._figures((name,))))
        if len(protected) > 1:
            pairs = list(islice(combinations(protected, 2), _HEAT_MAPS + 1))
            said = ["Groups that look alike on each variable alone may still differ in combination."]
            said += [f"The first {_HEAT_MAPS} pairs of variables are mapped."] * (len(pairs) > _HEAT_MAPS)
            maps = [self._heat_map(pair, self.values[0]) for pair in pairs[:_HEAT_MAPS]]
            yield Section("Intersections", said, [*maps, *self._figures(protected)])

    def _measured(self, outcomes: Outcomes | None, value: Value) -> Measured | None:
        return self.ruler.rate(self.data.share_of(outcomes, self.target, value)) if outcomes else None

    def _rate(self, measured: Measured | None) -> RateEstimate:
        return rate_of(as_dict(measured), self.data.exact, self.target == self.data.table.chance_variable)

    def _ratio(self, own: Measured | None, base: Measured | None) -> Estimate:
        if not (own and base and base.value):
            return Estimate(None)
        low, high = (None, None) if own is base else ratio_limits(own, base)
        return ratio_of({"ratio": float(own.value / base.value), "low": low, "high": high}, self.data.exact)

    def _panels(self, names: tuple[str, ...]) -> tuple[list[str], list[Mapping[Key, Outcomes]], str]:
        """All rows, then the strata that a finding names, then the largest."""
        given, whole = self.request.given, self.data.strata(names, (self.target,), ())[()]
        if not given:
            return ["All rows"], [whole], ""
        strata = self.data.strata(names, (self.target,), given)
        named = [
            cell["stratum"]
            for finding in self.findings
            if tuple(finding["protected"]) == names
            for cell in finding["cells"]
        ]
        ranked = sorted(
            strata,
            key=lambda key: (labelled(given, key) not in named, -sum(map(_rows, strata[key].values())), key),
        )
        shown = sorted(ranked[:_STRATA], key=key_order)
        caption = figures.strata_caption(given, len(shown), len(strata))
        titles = ["All rows", *(verify_text.group(labelled(given, key)) for key in shown)]
        return titles, [whole, *(strata[key] for key in shown)], caption

    def _figures(self, names: tuple[str, ...]) -> Iterator[Figure]:
        by, (titles, panels, caption) = " × ".join(names), self._panels(names)
        sizes = {key: _rows(panels[0][key]) for key in sorted(panels[0], key=key_order)}
        known, alpha = [key for key in sizes if MISSING not in key], float(self.request.alpha)
        # Intervals are slow, so only the groups that a table can show get them.
        shown = {
            key
            for keys in (list(sizes), known)
            for key in figures.largest(keys, figures.TABULATED, sizes.__getitem__)
        }
        for value in self.values:
            found = {key: [self._measured(panel.get(key), value) for panel in panels] for key in shown}
            groups = [
                ChartRow(Named(names, key).label, sizes[key], [*map(self._rate, found.get(key, ()))])
                for key in sizes
            ]
            title, columns = f"how often {self.target} is {value}, by {by}", titles if caption else ["Rate"]
            yield figures.rates_figure(f"H{title[1:]}", caption, by, columns, groups, alpha)
            if len(known) > 1 and len(names) == 1:
                base = max(known, key=sizes.__getitem__)
                ratios = {
                    key: ChartRow(
                        Named(names, key).label,
                        sizes[key],
                        [*map(self._ratio, found.get(key, ()), found[base])],
                    )
                    for key in known
                }
                columns = titles if caption else ["Ratio"]
                yield figures.ratios_figure(
                    f"Ratios of {title}", by, columns, [*ratios.values()], ratios[base], alpha
                )

    def _heat_map(self, pair: tuple[str, str], value: Value) -> Figure:
        whole = self.data.strata(pair, (self.target,), ())[()]
        labels = [
            {
                each: Named((pair[side],), (each,)).label
                for each in sorted({key[side] for key in whole}, key=value_order)
            }
            for side in (0, 1)
        ]
        return figures.heat_figure(
            f"How often {self.target} is {value} in each combination of {listing(pair)}, over all rows",
            pair,
            labels,
            {(first, second): _rows(outcomes) for (first, second), outcomes in whole.items()},
            lambda key: self._rate(self._measured(whole.get(key), value)),
            not self.data.exact,
        )


def _open_paths(graph: Graph, auditor: Auditor, target: str, given: Sequence[str]) -> dict[str, Trail | None]:
    """As the rule `separation` reads them: a given variable with empty cells blocks nothing."""
    atomic, gappy = blocking(auditor.table, [name for name in given if name in graph.nodes])
    return {
        name: open_path(graph, name, target, atomic, gappy)
        for name in auditor.protected
        if {name, target} <= graph.nodes
    }


def _graph_section(graph: Graph, audit: Audit) -> Section:
    request = audit.request
    paths = _open_paths(graph, audit.auditor, request.target, request.given)
    given = f" given {listing(request.given)}" if request.given else ""
    said = [
        "An arrow says that one variable may affect another. Along an open path, a protected variable can"
        " be related to the target; an open path alone does not show that it is."
    ]
    for name in request.protected:
        if name not in paths:
            said.append(f"The graph says nothing of {name} and {request.target}: it lacks one of them.")
        elif trail := paths[name]:
            said.append(f"From {name}, a path is open{given}: {_arrows(trail)}.")
        else:
            said.append(f"From {name}, every path is blocked{given}.")
    unfair = [
        each.protected[0] for each in audit.findings if each.verdict == "unfair" and len(each.protected) == 1
    ]
    shown = next(filter(None, (paths.get(name) for name in (*unfair, *paths))), None)
    picture = _drawing(graph, audit, shown)
    caption = (
        f"The thick line is the open path from {shown.nodes[0]}." if shown else "No open path is marked."
    )
    nodes = list(graph.nodes)[: figures.TABULATED]
    rows = [
        [
            node,
            _roles(node, graph, audit),
            listing(graph.parents[node]) or "–",
            listing(graph.spouses[node]) or "–",
        ]
        for node in nodes
    ]
    width = 4 if graph.confounded else 3
    columns = ["Variable", "Role", "Direct causes", "Shares a hidden cause with"][:width]
    figure = Figure(
        "The causal graph",
        caption
        if picture is not None
        else "It is too large to read on a page; tndpq graph draw makes a file of it.",
        PageTable(columns, [row[:width] for row in rows], width),
        picture,
        f"The table lists {len(nodes)} of the {len(graph.nodes):,} variables."
        * (len(nodes) < len(graph.nodes)),
    )
    return Section("Causal paths", said, [figure])


def _arrows(trail: Trail) -> str:
    signs = {"->": "→", "<-": "←", "<->": "↔"}
    return Trail(trail.nodes, tuple(signs[arrow] for arrow in trail.arrows)).text()


def _roles(node: str, graph: Graph, audit: Audit) -> str:
    request = audit.request
    roles = {"protected": request.protected, "target": [request.target], "given": request.given}
    return (
        ", ".join(role for role, names in (*roles.items(), ("latent", graph.latent)) if node in names) or "–"
    )


def _drawing(graph: Graph, audit: Audit, trail: Trail | None) -> xml.Element | None:
    if len(graph.nodes) > _DRAWN_NODES or len(graph.edges) + len(graph.confounded) > _DRAWN_EDGES:
        return None
    request = audit.request
    try:
        drawn = draw(
            graph, protected=request.protected, target=request.target, given=request.given, open_path=trail
        )
    except TndpqError as problem:
        if problem.code != "limit":
            raise
        return None
    return xml.fromstring(drawn)
