"""Numbers, counts and supports in words."""

from collections.abc import Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from tndpq.kernel.step import Support
from tndpq.kernel.trusted import Tally
from tndpq.numerals import amount, p_value
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.text import counted, plain

if TYPE_CHECKING:
    from tndpq.checker.setting import Setting

_ORDER = ("sorry", "assume", "prior", "ground", "observed", "strata", "graph", "unrefuted", "test")


def figure(number: Fraction) -> str:
    """A number as it is if that is short, and else rounded."""
    text = printer.number(number)
    if len(text) <= 8 or abs(number) > 1:
        return text if len(text) < 60 else text[:57] + "…"
    return "about " + printer.number(printer.rounded(number)).lstrip("~")


def tally(counts: Tally) -> str:
    if counts.squares is not None:
        return f"a mean of {figure(counts.mean)} over {counted(counts.n, 'row')}"
    return f"{amount(counts.total)} of {amount(counts.n)}"


def evidence_text(evidence: Mapping[str, Any]) -> str:
    """What a rule measured: counts, intervals, p-value and level."""
    parts = [tally(evidence["tally"])] if "tally" in evidence else []
    shown = [tally(counts) for counts in evidence.get("tallies", ())]
    for index, (low, high) in enumerate(evidence.get("intervals", ())):
        shown[index] += f", interval [{float(low):.3g}, {float(high):.3g}]"
    parts += [" against ".join(shown)] if shown else []
    if "gap" in evidence:
        parts.append(f"gap {float(evidence['gap']):.3g}")
    if "bound" in evidence and evidence["bound"] != evidence.get("gap"):
        parts.append(f"gap at least {float(evidence['bound']):.3g}")
    if "widest" in evidence:
        parts.append(f"every gap at most {float(evidence['widest']):.3g}")
    if "p_value" in evidence:
        parts.append(p_value(evidence["p_value"]))
    if "level" in evidence:
        parts.append(f"α = {float(evidence['level']):.3g}")
    return "; ".join(parts)


def evidence_dict(evidence: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {
        key: float(evidence[key]) for key in ("p_value", "level", "gap", "bound", "widest") if key in evidence
    }
    if tallies := [evidence["tally"]] if "tally" in evidence else evidence.get("tallies"):
        found["counts"] = [{"k": plain(counts.total), "n": plain(counts.n)} for counts in tallies]
    if "intervals" in evidence:
        found["intervals"] = [[float(low), float(high)] for low, high in evidence["intervals"]]
    return found


def supports(rests_on: frozenset[Support], setting: "Setting") -> list[str]:
    """What a result rests on, the shakiest first."""
    ordered = sorted(rests_on, key=lambda support: (_ORDER.index(support.kind), str(support.detail)))
    return [text for support in ordered for text in _support(support, setting)]


def _support(support: Support, setting: "Setting") -> list[str]:
    kind, detail = support
    theory, table = setting.theory, setting.table
    if kind == "ground" and table:
        recipe = table.recipe
        role = "exact: the table is the classifier" if recipe.exact else "a sample"
        pinned = f", sha256 {table.sha256[:12]}…" if table.sha256 else ""
        weight = [] if recipe.weight is None else [s.WeightLine(recipe.weight)]
        missing = [s.MissingLine(recipe.missing)] if recipe.missing else []
        lines: list[s.Statement] = [*recipe.wheres, *recipe.lets, *weight, *missing, *recipe.probabilities]
        return [
            f"the data {'in ' * (table.path is None)}{table.name} ({role}{pinned}): {table.rows.sentence()}",
            *map(printer.statement, lines),
        ]
    if kind == "graph" and theory.graph:
        edges = counted(len(theory.graph.edges) + len(theory.graph.confounded), "edge")
        return [
            f"the causal graph ({counted(len(theory.graph.nodes), 'node')}, {edges}), taken to be complete"
        ]
    level = f"{float(detail):.3g}" if isinstance(detail, Fraction) else ""
    return [
        {
            "ground": "the listed ground sequents",
            "observed": "the listed `observed` counts",
            "strata": "the strata that occur in the data; it says nothing of others",
            "unrefuted": f"a test at level α = {level} that did not refute the graph",
            "test": f"a test at level α = {level}",
            "prior": f"the prior of step {detail}",
            "assume": f"the hypothesis `assume {detail}`",
            "sorry": f"a hole: step {detail} is `by sorry`",
        }[kind]
    ]
