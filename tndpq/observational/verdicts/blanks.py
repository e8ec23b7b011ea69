"""Whether rows without an outcome or a score could hide a gap. The kernel asks only that of the target."""

from collections.abc import Iterator, Mapping
from itertools import product

from tndpq.audit.auditor import Auditor
from tndpq.kernel.bounds import widest
from tndpq.kernel.judgments import AtCutoffs, Ruling
from tndpq.kernel.trusted import Weight
from tndpq.kernel.values import MISSING, Key, Value
from tndpq.observational.study.opening import Study

Row = Mapping[str, Value]


def hiding_columns(study: Study, auditor: Auditor, question: Ruling) -> tuple[str, ...]:
    """For a question proved `fair` of the complete rows, the columns whose empty cells could undo that."""
    request, theory = study.request, auditor.theory
    scope = theory.scope(question)
    among = scope.among.less(study.markers)
    asked = dict.fromkeys((*scope.given, *scope.groups, *among.variables, *scope.about))
    columns = {study.outcome.variable: study.outcome.written.variables} if study.outcome else {}
    if (score := study.score) and request.score:
        columns |= dict.fromkeys((score.compared, score.held, *score.cutoffs.values()), (request.score,))
    columns = {name: found for name, found in columns.items() if name in asked and name != study.target}

    rows = list(_incomplete(study, list(asked), list(columns))) if columns else []
    empty = [name for name in columns if any(row[name] == MISSING for row, _ in rows)]
    if empty and _could_hide(study, auditor, question, rows):
        return (*study.unplaced, *dict.fromkeys(column for name in empty for column in columns[name]))
    return study.unplaced


def _incomplete(study: Study, asked: list[str], needed: list[str]) -> Iterator[tuple[Row, Weight]]:
    table = study.table
    names = [name for name in asked if name != table.chance_variable]
    for cell, weight in table.count(names).items():
        row = {name: value for name, value in zip(names, cell, strict=True) if isinstance(value, Value)}
        if any(row[name] == MISSING for name in needed):
            yield row, weight
    names = [name for name in asked if name != study.target]
    for key, weight in table.unanswered(names).items():
        yield {study.target: MISSING, **dict(zip(names, key, strict=True))}, weight


def _could_hide(study: Study, auditor: Auditor, question: Ruling, rows: list[tuple[Row, Weight]]) -> bool:
    """Each row counts, at its worst, in every stratum that some filling would put it in."""
    strata = auditor.strata(question)
    scope, among = strata.scope, strata.scope.among.less(study.markers)
    fixed = [name in study.request.given for name in scope.given]
    waiting: dict[Key, list[tuple[Key, Weight]]] = {}
    for row, weight in rows:
        if all(row[name] == MISSING or row[name] in values for name, values in among):
            group = tuple(row[name] for name in scope.groups)
            waiting.setdefault(tuple(row[name] for name in scope.given), []).append((group, weight))
    blanks: dict[Key, dict[Key, Weight]] = {}
    placed = set[Key]()
    for key in strata.keys:
        ways = [{value} if stays else {value, MISSING} for value, stays in zip(key, fixed, strict=True)]
        for seen in waiting.keys() & product(*ways):
            placed.add(seen)
            cells = blanks.setdefault(key, {})
            for group, weight in waiting[seen]:
                cells[group] = cells.get(group, 0) + weight
    # A cell of nothing but such rows could hold any share.
    if placed != waiting.keys() or any(each.keys() - strata.groups(key) for key, each in blanks.items()):
        return True
    values, level = auditor.data.possible(*scope.about), auditor.theory.level
    if strata.by_chance:
        return any(gap.size > question.tolerance for gap in strata.gaps(values, level, blanks))
    gaps = [widest(strata, values, blanks, level)]
    if isinstance(question, AtCutoffs):
        gaps.append(widest(auditor.data.cumulative(scope), None, blanks, level))
    return any(gap.size > question.tolerance for gap in gaps)
