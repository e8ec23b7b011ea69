"""`Dept: ? |~ Admit: yes @ ?`: one query for each value, answered by `auto` and not kept."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from math import prod

from tndpq import limits
from tndpq.checker.results import CheckedStep
from tndpq.errors import TndpqError
from tndpq.kernel import judgments as j
from tndpq.kernel.values import MISSING, Value
from tndpq.messages.evidence import evidence_text
from tndpq.repl.entries import read_entry
from tndpq.repl.work import Work, checked_in
from tndpq.report.text.columns import table
from tndpq.syntax import printer
from tndpq.syntax.spans import place, tokens
from tndpq.syntax.statements import Passage, StepLine
from tndpq.syntax.words import Slip, unquoted
from tndpq.text import suggest, unused

Row = tuple[tuple[Value, ...], CheckedStep]


def wildcards(text: str) -> list[tuple[str, int]]:
    """Return each variable whose value is `?`, with the offset of that."""
    words = tokens(text) if "?" in text else []
    triples = zip(words, words[1:], words[2:], strict=False)
    try:
        return [
            (unquoted(name[0]), mark.start()) for name, colon, mark in triples if colon[0] + mark[0] == ":?"
        ]
    except Slip:
        return []


def tabulated(work: Work, source: Passage) -> list[Row]:
    asked, session = wildcards(source.text), work.scratch_session()
    name, blank = unused("row", session.steps.__contains__), source.text
    for _, at in asked:  # Of the same width, so that an error keeps its column.
        blank = f"{blank[:at]}_{blank[at + 1 :]}"
    _require_query(read_entry(replace(source, text=blank), name).step, name, source)
    vocabulary, choices = work.vocabulary(), []
    for variable, at in asked:
        values = vocabulary.values(variable)
        if not values:
            advice = suggest(variable, set(vocabulary.variables()) - {variable}, "variables")
            where = place(source, at, at + 1)
            raise TndpqError("unknown-value", f"no value of `{variable}` is known", advice, place=where)
        hidden = MISSING not in values and work.session.proof.theory.source.hides(variable)
        choices.append([*values, MISSING] if hidden else values)
    if (size := prod(map(len, choices))) > limits.QUERY_ROWS:
        message = f"this table would have {size:,} rows, and the limit is {limits.QUERY_ROWS:,}"
        raise TndpqError("limit", message, "give a variable a value, or put it in bins with `let`")
    rows = []
    for index, key in enumerate(product(*choices)):
        text = source.text
        for (_, at), value in reversed(list(zip(asked, key, strict=True))):
            text = f"{text[:at]}{printer.value(value)} {text[at + 1 :]}"
        entry = read_entry(replace(source, text=text), unused(f"row{index}", session.steps.__contains__))
        if entry.step:
            rows.append((key, checked_in(session, entry, entry.step)))
    return rows


def _require_query(step: StepLine | None, name: str, source: Passage) -> None:
    """Refuse all but a query. A table of verdicts would make many tests, and share α among none."""
    shares = (j.Sequent, j.Conditional, j.Frequency)
    if not (step and step.name == name and not step.theorem and step.rule not in ("assume", "suppose")):
        message = "a table is not kept, so it has no name and declares nothing"
    elif not isinstance(step.claim, shares):
        message = "only probabilities and counts come as a table"
    elif (step.claim.hits if isinstance(step.claim, j.Frequency) else step.claim.probability) is not None:
        message = "a table leaves its numbers open"
    else:
        return
    advice = "write it like `Dept: ? |~ Admit: yes @ ?`"
    raise TndpqError("usage", message, advice, place=place(source, 0, len(source.text)))


def table_lines(source: Passage, rows: list[Row]) -> Iterator[str]:
    """Yield the table. What all the rows rest on is said once, and the rest in each row."""
    proved = [checked for _, checked in rows if checked.theorem]
    shared = (
        [support for support in proved[0].rests_on if all(support in one.rests_on for one in proved)]
        if proved
        else []
    )
    counts = any(isinstance(checked.step.claim, j.Frequency) for _, checked in rows)
    names = [printer.name(variable) for variable, _ in wildcards(source.text)]
    if len(set(names)) < len(names):  # A variable that is both observed and set has two columns.
        words = tokens(source.text)
        set_at = {mark.start() for word, mark in zip(words, words[3:], strict=False) if word[0] == "do"}
        names = ["do " * (at in set_at) + printer.name(name) for name, at in wildcards(source.text)]
    cells = [(*names, "count" if counts else "probability", "")]
    for key, checked in rows:
        if theorem := checked.theorem:
            number = printer.judgment(theorem.judgment).rpartition(" @ ")[2]
            if "/" in number and isinstance(judgment := theorem.judgment, j.Sequent | j.Conditional):
                number = f"{printer.number(printer.rounded(j.exact(judgment.probability)))} ({number})"
            remarks = ["NOT PROVED" if theorem.hole else "", evidence_text(theorem.evidence)]
            remarks += [f"by {theorem.rule}", *checked.qualifiers]
            remarks += (f"rests on {support}" for support in checked.rests_on if support not in shared)
        else:
            number, remarks = "none", [checked.error.message if checked.error else "a premise does not hold"]
        cells.append((*map(printer.value, key), number, "; ".join(filter(None, remarks))))
    yield from table(cells, left=len(cells[0]))
    yield from (f"{' ' * 8 if index else 'rests on'} {support}" for index, support in enumerate(shared))
