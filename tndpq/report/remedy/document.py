"""The document of `remedy`."""

from collections.abc import Iterator
from dataclasses import astuple, replace
from fractions import Fraction

from tndpq.auditing.basis import Basis
from tndpq.auditing.estimates import Estimate
from tndpq.numerals import amount, percent, proportion
from tndpq.prose import joined
from tndpq.repairs import words
from tndpq.repairs.results import CriterionChange, FrontierPoint, Remedy
from tndpq.report import guide
from tndpq.report.document import (
    Block,
    Cell,
    Command,
    Detail,
    Document,
    DotChart,
    Figure,
    Gist,
    Guide,
    KeyFigures,
    LineChart,
    Section,
    Table,
    Tile,
    headings,
    more,
)
from tndpq.requirements.requirement import IMPACT_RATIO
from tndpq.text import capitalised, group_words

_BRIEF_GROUPS, _COSTS = 4, 6
_DESCRIBE = "Only the requirements are proved. The other figures just describe these rows."


def remedy_document(result: Remedy, audit_command: str | None, detail: Detail) -> Document:
    """`audit_command` audits the repaired model, if one can."""
    closing = [joined(result.caveats), *guide.closing(result.basis, result.notes)]
    sections = [Section("What is proved, and what it costs", [_measures(result, detail)])]
    if detail.full:
        sections.append(Section("The frontier", list(_frontier(result))))
    sections.append(Section("Who gains and who loses", [_groups(result, detail)], aside=True))
    if detail.full and result.cutoffs:
        rows = [[group_words(own.group), f"{own.favourable_if} {own.cutoff!r}"] for own in result.cutoffs]
        sections.append(
            Section("The cutoffs", [Table(headings("group", "favourable if the score is"), rows)])
        )
    return Document(
        opening=[result.headline, ""],
        sections=sections,
        closing=[
            *filter(None, closing),
            *([Command("To audit it:", audit_command)] if audit_command else []),
        ],
        conclusion="" if audit_command else result.advice,
        gist=lambda: _gist(result, audit_command),
        guide=lambda: _guide(result),
    )


def _users_basis(result: Remedy) -> Basis:
    """Return the basis without the repair's own `let`s, and the weight or filter that splits the table."""
    basis = replace(result.basis, let=[])
    if not result.split:
        return basis
    if basis.weight and not basis.unit:
        return replace(basis, weight=None)
    said = basis.rows_in_words
    if not basis.unit and (dropped := basis.rows.filtered - Fraction(result.fitting_rows)) >= 0:
        parts = [
            f"{amount(result.fitting_rows)} fitted on",
            f"{amount(dropped)} filtered out" if dropped else "",
        ]
        said = said.replace(f"{amount(basis.rows.filtered)} filtered out", joined(parts, "; "))
    return replace(basis, where=basis.where[:-1], rows_in_words=said)


def _gist(result: Remedy, audit_command: str | None) -> Gist:
    return Gist(
        verdict="repaired" if result.verdict == "fair" and result.step else result.verdict,
        headline=result.headline,
        caveats=[*filter(None, [joined(result.caveats)])],
        notes=result.notes,
        basis=_users_basis(result),
        step=Command("To audit it:", audit_command) if audit_command else result.advice,
    )


def _after(result: Remedy) -> str:
    return "nearest miss" if result.shortfall else "repaired"


def _row(criterion: CriterionChange, remark: str = "") -> list[Cell]:
    figures = (words.figure(criterion, number) for number in (criterion.original, criterion.repaired))
    return [*headings(words.title(criterion)), *figures, remark]


def _gain(criterion: CriterionChange) -> float:
    rise = (criterion.repaired or 0) - (criterion.original or 0)
    return rise if criterion.name == IMPACT_RATIO else -rise


def _measures(result: Remedy, detail: Detail) -> Figure | Table:
    rows = [
        _row(own, f"{words.limit(own)}: {'proved' if own.verdict == 'fair' else 'not proved'}")
        for own in sorted(result.requirements, key=lambda own: own.verdict == "fair")
    ]
    figures = {
        "accuracy" if result.accuracy else "same decision": result.accuracy or result.agreement,
        "AUC": result.auc,
    }
    for name, own in figures.items():
        if own:
            original, repaired, constant = map(proportion if name == "AUC" else percent, astuple(own))
            rows.append([*headings(name), original, repaired, f"a constant: {constant}"])
    others, most = result.other_criteria, min(detail.rows, len(result.requirements) + _COSTS)
    if detail.short and len(rows) + len(others) > most:  # What the repair makes worse is cut last.
        others = sorted(others, key=_gain)
    rows += map(_row, others)
    columns = headings("measure", "original", _after(result), "beside")
    if not detail.short:
        return Table(columns, rows)
    shown = rows[:most]
    return Figure("", "", Table(columns, shown), note=more(len(rows) - len(shown), "more measure"))


def _groups(result: Remedy, detail: Detail) -> Figure:
    shown = result.groups[: detail.rows if detail.full else min(detail.rows, _BRIEF_GROUPS)]
    rows = [
        [own.label, amount(own.n), *map(percent, (own.original, own.repaired, own.gained, own.lost))]
        for own in shown
    ]
    columns = [f"{result.favourable}", *headings("rows", "original", _after(result), "gain it", "lose it")]
    dots = [(own.label, [Estimate(own.original), Estimate(own.repaired)]) for own in shown[:12]]
    chart = DotChart("rates", dots, ["Original", capitalised(_after(result))])
    caption = "The last two columns are the shares of the whole group whose decision changes."
    note = more(len(result.groups) - len(shown), "smaller group")
    return Figure(f"Who gets {result.favourable}", caption, Table(columns, rows), [chart], note)


def _merit(point: FrontierPoint) -> float:
    return 1 - point.changed if point.accuracy is None else point.accuracy


def _frontier(result: Remedy) -> Iterator[Block]:
    points = [point for point in result.frontier if point.measure is not None]
    if len(points) < 2:
        return
    first, (up, kept) = result.requirements[0], words.merit(result)
    scale = 1 if first.name == IMPACT_RATIO else 100
    # Past its fairest point the path only turns the gap around, for the proof's sake.
    fairest = max(points, key=lambda point: (point.measure or 0) * (1 if first.name == IMPACT_RATIO else -1))
    points = [point for point in points if point.step <= max(fairest.step, result.step)]

    def place(measure: float | None, accuracy: float | None) -> tuple[float, Estimate]:
        return scale * (measure or 0), Estimate(accuracy)

    along = [place(point.measure, _merit(point)) for point in points]
    ends = min(x for x, _ in along), max(x for x, _ in along)
    lines = {
        "The path": along,
        capitalised(_after(result)): [place(first.repaired, kept.repaired)],
        "Original": [place(first.original, kept.original)],
        "A constant answer": [(x, Estimate(kept.constant)) for x in ends],
    }
    across = capitalised(words.title(first)) + ("" if scale == 1 else ", in points")
    every = -(-len(points) // 8)
    rows = [
        [
            f"{point.step}{' (chosen)' if point.step == result.step else ''}",
            words.figure(first, point.measure),
            percent(_merit(point)),
            percent(point.changed),
            "yes" if point.reached else "no",
        ]
        for at, point in enumerate(points)
        if not at % every or point.step == result.step
    ]
    table = Table(headings("step", words.title(first), up, "decisions changed", "within the proof"), rows)
    caption = (
        "Each point is one classifier of the path. The one chosen is the least changed whose figure is past"
        " the requirement by more than chance could explain."
    )
    yield Figure(
        f"{up} against the {words.title(first)}",
        caption,
        table,
        [LineChart(lines, across, up, from_zero=False)],
    )


def _guide(result: Remedy) -> Guide:
    first, (up, kept) = result.requirements[0], words.merit(result)
    tiles = [
        Tile(
            words.figure(first, first.repaired),
            words.title(first),
            f"was {words.figure(first, first.original)}",
        ),
        Tile(percent(1 - (result.agreement.repaired or 0)), "of decisions change"),
    ]
    if result.accuracy:
        tiles.insert(1, Tile(percent(kept.repaired), up.lower(), f"was {percent(kept.original)}"))
    facts = guide.facts(result.basis, result.notes)
    facts.pop("Causal graph")
    return Guide(
        title=f"Search for a fairer way to decide {result.target}",
        basis=_users_basis(result),
        verdict=result.verdict,
        headline=result.headline,
        lead=result.caveats,
        key_figures=KeyFigures(f"The {_after(result)}{'' if result.shortfall else ' classifier'}", tiles),
        steps=[result.advice],
        meanings={
            "undecided": "No classifier that was tried is both proved and better than a constant.",
            "fair": "The repaired classifier meets the requirements, and the proof allows for the search."
            " That says nothing of the original, of other groups or of other ideas of fairness.",
        },
        cautions=[_DESCRIBE, guide.PROXY, guide.NO_OPINION],
        facts={"Method": [result.method], "Written to": [result.out or "No file"], **facts},
        recheck=guide.recheck(result.basis),
    )
