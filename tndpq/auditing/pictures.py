"""What the report of `verify` pictures. It is counted only when a report is asked for."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass, replace
from itertools import combinations, islice

from tndpq.auditing.estimates import TABULATED, ChartRow, Estimate, RateEstimate, largest
from tndpq.auditing.headlines import leading
from tndpq.auditing.key_rates import SHOWN, KeyRates, key_rates
from tndpq.auditing.labels import Labels, labelled
from tndpq.auditing.rates import Rate, rate_of, ratio_of
from tndpq.auditing.slices.findings import speaking_slice
from tndpq.auditing.unawareness import blocking
from tndpq.auditing.verify import Audit
from tndpq.graphs.paths import Trail, open_path
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.evidence import Scope
from tndpq.kernel.graph import Graph
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.table.cutoffs import Cumulative
from tndpq.kernel.table.strata import Strata
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.prover.contrasts import ENOUGH_ROWS, telling_values
from tndpq.text import group_label, key_order, value_order

_VALUES = 3
_STRATA = 3
_HEAT_MAPS = 6


@dataclass(frozen=True)
class RateChart:
    """Each group's estimates are for all rows, and then for each of `strata`. Ratios are to `base`."""

    names: tuple[str, ...]
    value: Value
    strata: list[Labels]
    all_strata: int
    rates: list[ChartRow]
    ratios: list[ChartRow]
    base: ChartRow | None


@dataclass(frozen=True)
class RateGrid:
    """`names` are two. A cell's `rate` is worked out only if the page has room for it."""

    names: tuple[str, ...]
    value: Value
    labels: list[dict[Value, str]]
    sizes: dict[tuple[Value, Value], float]
    rate: Callable[[Key], RateEstimate]


@dataclass(frozen=True)
class GroupRates:
    charts: list[RateChart]
    grids: list[RateGrid]
    charted_values: int
    all_values: int
    more_grids: bool


@dataclass(frozen=True)
class Pictures:
    """`paths` has an open one, or None, for each protected variable that the graph relates to the target."""

    rates: GroupRates | None
    graph: Graph | None
    paths: dict[str, Trail | None]
    selected: list[str]
    """The nodes that stand for conditions of `where`."""
    key_rates: KeyRates | None
    groups: "Pictures | None" = None
    """With a model, those of whole groups under its decisions."""


def pictures(audit: Audit) -> Pictures:
    request, graph, paths = audit.request, audit.auditor.bound_graph, {}
    selected = [name for name in audit.auditor.theory.selected if graph and name in graph.nodes]
    if graph and request.target in graph.nodes:
        # As the rule `separation` reads them: a given variable with empty cells blocks nothing.
        given = [name for name in request.given if name in graph.nodes]
        atomic, gappy = blocking(audit.auditor.table, given, selected)
        sources = [name for name in request.protected if name in graph.nodes]
        paths = {name: open_path(graph, name, request.target, atomic, gappy) for name in sources}
        paths = dict.fromkeys(paths) if request.counterfactual else paths
    for route in (finding.counterfactual for finding in audit.findings if len(finding.protected) == 1):
        if route and route.nodes:
            paths[route.nodes[0]] = Trail(route.nodes, ("->",) * (len(route.nodes) - 1))
    # A model's table holds its answers about people who do not exist, so it gives no rates.
    # Groups that are known only by probability have ranges in their place.
    if audit.model or audit.auditor.table.memberships:
        return Pictures(None, graph, paths, selected, None)
    return Pictures(_group_rates(audit), graph, paths, selected, _key_rates(audit))


def _key_rates(audit: Audit) -> KeyRates:
    """Return the rates in the cell that the leading finding names, or else in a large stratum."""
    finding, target, among = leading(audit.findings), audit.request.target, EVERYONE
    worst = leading([finding, *(leading(part.findings) for part in audit.slices or ())]).verdict
    speaker = speaking_slice(worst, audit.slices or ())
    if speaker and (worst == "unfair" or worst != finding.verdict) and speaker.rows:
        finding, among = leading(speaker.findings), Context.of([str(audit.request.by)], [speaker.value])
    subgroup = next(iter(finding.search.subgroups), None) if finding.search else None
    names, cell = finding.protected, subgroup.cell if subgroup else finding.witness or finding.rates
    cell = finding.cutoff or cell if target in audit.request.ordered else cell
    rows = subgroup.among if subgroup else among
    strata, about = _strata(audit, names, finding.given, rows), cell or finding.effect
    named = [key for key in strata.compared if cell and labelled(finding.given, key) == cell.stratum]
    compared = sorted(strata.compared)
    large = [key for key in compared if strata.exact or strata.rows(key) >= 2 * ENOUGH_ROWS]
    if (key := max(named or large, key=strata.rows, default=None)) is None:
        strata, key = _strata(audit, names, (), rows), ()
    values = _values(audit, strata, [about.value] if about else []) + (
        [] if isinstance(strata, Cumulative) else [*audit.auditor.data.possible(target)]
    )
    value = next((value for value in values if about and str(strata.label(value)) == about.value), values[0])
    ends = [cell.higher, cell.lower] if cell else []
    cited, every = [end.who.key for end in ends], sorted(strata.groups(key), key=key_order)
    shown = largest(every, SHOWN, lambda group: (group in cited, float(strata.rows(key, group))))
    groups = audit.auditor.group_rates(names, {group: strata.tally(key, group, value) for group in shown})
    stratum = {name: str(values.single) for name, values in among} | labelled(strata.scope.given, key)
    where = f" among rows with {subgroup.where}" if subgroup and subgroup.where else ""
    rates = key_rates(f"How often {target} is {strata.label(value)}{where}", stratum, groups, ends)
    return replace(rates, all_groups=len(every), largest_of=0 if named else len(strata))


def _group_rates(audit: Audit) -> GroupRates:
    protected = audit.request.protected
    cited = (
        about for finding in audit.findings for about in (*finding.cells, finding.effect, finding.cutoff)
    )
    named, whole = {about.value for about in cited if about}, _strata(audit, ())
    every = _values(audit, whole, named)
    every = every if isinstance(whole, Cumulative) else sorted(every, key=value_order)
    values = sorted(every, key=lambda value: str(whole.label(value)) not in named)[:_VALUES]
    subsets = dict.fromkeys([*combinations(protected, 1), protected])
    charts = [_chart(audit, names, value) for names in subsets for value in values]
    pairs = list(islice(combinations(protected, 2), _HEAT_MAPS + 1))
    grids = [_grid(audit, pair, values[0]) for pair in pairs[:_HEAT_MAPS]]
    return GroupRates(
        charts,
        grids,
        len(values),
        0 if isinstance(whole, Cumulative) else len(every),
        more_grids=len(pairs) > _HEAT_MAPS,
    )


def _strata(
    audit: Audit, names: tuple[str, ...], given: tuple[str, ...] = (), among: Context = EVERYONE
) -> Strata:
    """Return the strata to picture: at cutoffs, for numbers in order."""
    data, scope = audit.auditor.data, Scope(names, (audit.request.target,), given, among)
    return data.cumulative(scope) if audit.request.target in data.ordered else data.strata(scope)


def _values(audit: Audit, strata: Strata, cited: Container[str] = ()) -> list[Value]:
    """Return the values worth a picture, of which the first is the default."""
    data, (target,) = audit.auditor.data, strata.scope.about
    if isinstance(question := audit.findings[0].question, ByRatio):
        return [favoured(question, data, target)]
    if not isinstance(strata, Cumulative):
        return list(telling_values(data, target))
    named = [value for value in strata.cutoffs if strata.label(value).spelling in cited]
    central = sorted(strata.tried, key=lambda cut: abs(2 * strata.tried.index(cut) - len(strata.tried)))
    return list(dict.fromkeys([*named, *central])) or strata.cutoffs


def _rate(audit: Audit, strata: Strata, key: Key, group: Key, value: Value) -> Rate | None:
    has_rows = group in strata.groups(key)
    return audit.auditor.estimator.rate(strata.tally(key, group, value)) if has_rows else None


def _chart(audit: Audit, names: tuple[str, ...], value: Value) -> RateChart:
    """Return a chart with the strata that a finding names, and then the largest."""
    given = audit.request.given
    whole, strata = _strata(audit, names), _strata(audit, names, given)
    named = [
        cell.stratum for finding in audit.findings if finding.protected == names for cell in finding.cells
    ]
    keys: Iterable[Key] = strata.keys
    if any(map(audit.auditor.table.is_continuous, given)):  # The strata that are named are compared.
        keys = {*strata.compared, *audit.auditor.table.count(given).heaviest(_STRATA)}
    ranked = sorted(keys, key=lambda key: (labelled(given, key) not in named, -strata.rows(key), key))
    shown = sorted(ranked[:_STRATA], key=key_order) if given else []
    panels = [(whole, ()), *((strata, key) for key in shown)]
    sizes = {group: float(whole.rows((), group)) for group in sorted(whole.groups(()), key=key_order)}
    known = [group for group in sizes if MISSING not in group]
    tabulated = {key for keys in ([*sizes], known) for key in largest(keys, TABULATED, sizes.__getitem__)}
    rates = {group: [_rate(audit, *panel, group, value) for panel in panels] for group in tabulated}
    rows = {
        key: ChartRow(group_label(names, key), size, [*map(rate_of, rates.get(key, ()))])
        for key, size in sizes.items()
    }
    ratios, base = {}, None
    if len(known) > 1 and len(names) == 1:
        most = max(known, key=sizes.__getitem__)
        for key in known:
            ratios[key] = replace(rows[key], estimates=[*map(ratio_of, rates.get(key, ()), rates[most])])
        ones = [Estimate(ratio.value) for ratio in ratios[most].estimates]  # It is 1, whatever chance does.
        base = ratios[most] = replace(rows[most], estimates=ones)
    labels = [labelled(given, key) for key in shown]
    return RateChart(
        names, whole.label(value), labels, len(strata), [*rows.values()], [*ratios.values()], base
    )


def _grid(audit: Audit, pair: tuple[str, ...], value: Value) -> RateGrid:
    axes = {name: sorted(audit.auditor.data.values(name), key=value_order) for name in pair}
    labels = [{cell: group_label([name], [cell]) for cell in values} for name, values in axes.items()]
    whole = _strata(audit, pair)
    sizes = {(row, column): float(whole.rows((), (row, column))) for row, column in whole.groups(())}
    return RateGrid(
        pair, whole.label(value), labels, sizes, lambda group: rate_of(_rate(audit, whole, (), group, value))
    )
