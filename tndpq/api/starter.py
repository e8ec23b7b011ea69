"""A first audit file for a table, guessed from its columns, with a comment on every key."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from tndpq.api.commands import Call, Command
from tndpq.auditing.options import TableOptions
from tndpq.errors import TndpqError
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.files import STANDARD_INPUT, require_file
from tndpq.kernel.values import Value
from tndpq.passwords import without_passwords
from tndpq.syntax import printer
from tndpq.table_spec import READ_OPTIONS
from tndpq.tables import open_table
from tndpq.tables.counts.scanning import Scanner
from tndpq.tables.read.bad_cells import MARK
from tndpq.text import listing, name_words, printable, shortened, value_order

_READING = (*READ_OPTIONS, "query")
INIT = Command.of("init", (own for own in Command("init", TableOptions).options if own.keyword in _READING))

_SAMPLED, _MOST_GROUPS, _DESCRIBED, _MOST_PROTECTED = 2_000, 12, 60, 2
_FIRST_PROTECTED = ("sex", "gender", "race", "ethnicity", "ethnic")
_PROTECTED = (
    *_FIRST_PROTECTED,
    "religion",
    "disability",
    "nationality",
    "minority",
    "female",
    "black",
    "age",
)
_GOOD = (
    *("approved", "approve", "accepted", "accept", "hired", "hire", "admitted", "admit"),
    *("granted", "offered", "offer", "shortlisted", "promoted"),
)
_BAD = ("denied", "deny", "rejected", "reject", "declined", "refused", "flagged")
_DECISIONS = (*_GOOD, *_BAD, "decision", "prediction", "predictions", "predicted", "pred", "selected", "flag")
_BAD_OUTCOMES = ("default", "defaulted", "recid")
_OUTCOMES = (*_BAD_OUTCOMES, "repaid", "outcome", "actual", "truth", "label")
_WEIGHTS = ("n", "count", "freq", "frequency")
_YES_NO = (("yes", "no"), ("true", "false"), ("1", "0"))


@dataclass(frozen=True)
class _Column:
    """Its distinct `values` among some of the rows."""

    name: str
    values: Sequence[Value]

    def is_named(self, words: Sequence[str]) -> bool:
        return not set(name_words(self.name).split()).isdisjoint(words)

    @property
    def holds_numbers(self) -> bool:
        return all(value.number is not None for value in self.values)

    @property
    def yes_and_no(self) -> tuple[Value, Value] | None:
        pairs = ((Value(yes), Value(no)) for yes, no in _YES_NO)
        return next((pair for pair in pairs if set(pair) == set(self.values)), None)

    def words(self, rows: int) -> str:
        """Return its values if they are few and repeat. Others may be people's, and the file is for git."""
        if len(self.values) <= min(_MOST_GROUPS, rows / 2):
            return ", ".join(shortened(value.spelling, 30) for value in self.values) or "empty"
        return "numbers" if self.holds_numbers else "text"


@dataclass(frozen=True)
class Starter:
    """The file that was `written`, the keys that were `guessed`, and those that are still `missing`."""

    written: Path
    guessed: Mapping[str, Any]
    missing: Sequence[str]


def write_starter(data: str, out: Path, model: str | None, **reading: Any) -> Starter:
    """Write the file, unless one is there already. `reading` has the flags that say how to read the table."""
    if os.path.lexists(out):
        raise TndpqError("file", f"`{out}` exists already", "edit that, or name another file with --out")
    if data in STANDARD_INPUT:
        raise TndpqError("usage", "an audit's file cannot name standard input", "save the table first")
    refuse_overwrite([out], [])
    if model:
        require_file(Path(model))
    call = Call(INIT, reading)
    source = cast(Scanner, open_table(data, call.read(TableOptions).spec(None)).scanner).source
    texts = source.sampled_rows(_SAMPLED).texts
    columns = [
        _Column(
            name,
            sorted(filter(None, {Value(cell) for cell in set(cells) if MARK not in cell}), key=value_order),
        )
        for name, cells in zip(source.header, texts, strict=True)
        if name
    ]
    guessed = _guesses(columns, model is not None)
    given = {"data": source.argument if source.argument and "://" in data else _seen_from(out, data)}
    given |= {key: without_passwords(str(text)) for key, text in call.given.items()}
    given |= {"model": _seen_from(out, model)} if model else {}
    rows = max(map(len, texts), default=0)
    write_whole({out: "\n".join(_lines(given, guessed, columns, rows)) + "\n"})
    return Starter(out, guessed, [key for key in ("target", "protected") if key not in guessed])


def _seen_from(out: Path, path: str) -> str:
    return Path(path if os.path.isabs(path) else os.path.relpath(path, out.parent.resolve())).as_posix()


def _guesses(columns: Sequence[_Column], has_model: bool) -> dict[str, Any]:
    grouping = [column for column in columns if 2 <= len(column.values) <= _MOST_GROUPS]
    protected = [column for column in grouping if column.is_named(_PROTECTED)]
    protected.sort(key=lambda column: not column.is_named(_FIRST_PROTECTED))
    binary = [column for column in grouping if len(column.values) == 2 and column not in protected]
    outcome = next((own for own in binary if own.is_named(_OUTCOMES) and not own.is_named(_DECISIONS)), None)
    named = [own for own in binary if own.is_named(_DECISIONS) or _favourable(own) is not None]
    named.sort(key=lambda own: name_words(own.name) not in _DECISIONS)  # `decision` before `pre_approved`.
    target = next(iter(named or [own for own in binary[::-1] if own is not outcome] or binary), None)
    guessed: dict[str, Any] = {}
    if target or has_model:
        guessed["target"] = _name(target.name) if target and (named or not has_model) else "decision"
    if target and (named or not has_model) and (favourable := _favourable(target)) is not None:
        guessed["favourable"] = favourable.spelling
    elif target and not has_model and not target.yes_and_no:  # Independence is the same for either value.
        guessed["target"] = f"{printer.name(target.name)}: {printer.value(target.values[-1])}"
    if protected:
        guessed["protected"] = [_name(column.name) for column in protected[:_MOST_PROTECTED]]
    if (
        outcome
        and outcome.yes_and_no
        and (has_model or (outcome is not target and target and target.yes_and_no))
    ):
        guessed["outcome"] = _name(outcome.name)
        # A loan that is approved foretells no default. Else the two error rates would swap names.
        if target and target.is_named(_GOOD) and outcome.is_named(_BAD_OUTCOMES):
            guessed["outcome"] = f"{printer.name(outcome.name)}: {printer.value(outcome.yes_and_no[1])}"
    if weight := next(
        (own for own in columns if own.name.casefold() in _WEIGHTS and own.holds_numbers), None
    ):
        guessed["weight"] = weight.name
    return guessed


def _favourable(column: _Column) -> Value | None:
    """Return the value that people want, only if a name says so: with the wrong one, a ratio may pass."""
    for words, side in ((_GOOD, 0), (_BAD, 1)):
        plain = column.is_named(words) and not column.is_named(
            ("not", "no", "non", *{*_GOOD, *_BAD} - {*words})
        )
        if column.yes_and_no and plain:
            return next(value for value in column.values if value == column.yes_and_no[side])
        if len(said := [value for value in column.values if value.spelling.casefold() in words]) == 1:
            return next(value for value in column.values if (value in said) != side)
    return None


def _name(name: str) -> str:
    """Return a column's name as a flag takes it. Bare, one with a colon would be read as an event."""
    return printer.name(name) if ":" in name or name.startswith('"') else name


def _toml(value: Any) -> str:
    """Return a text or a list of texts. JSON's are TOML's too, but for one character."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _lines(
    given: Mapping[str, str], guessed: Mapping[str, Any], columns: Sequence[_Column], rows: int
) -> Iterator[str]:
    def key(name: str, example: Any, comment: str) -> Iterator[str]:
        known = {**given, **guessed}
        yield f"# {comment}"
        yield f"{name} = {_toml(known[name])}" if name in known else f"# {name} = {_toml(example)}"
        yield ""

    def required(line: str, comment: str, on: bool) -> str:
        return f"{'' if on else '# '}{line}  # {comment}"

    yield "# What a classifier must meet. `tndpq audit` tests it. The keys below are guesses: check each."
    yield from ("# Paths start from this file's folder. Any flag of `verify` and `metrics` can be a key.", "")
    yield from (f"{name} = {_toml(text)}" for name, text in given.items() if name != "model")
    yield ""
    yield from key("model", "model.json", "The model. It adds twins, and what drives a gap.")
    yield from key("target", "COLUMN", "The decision: a column, or with a model a name for its answer.")
    yield from key("favourable", "VALUE", "The decision that people want.")
    yield from key("protected", ["COLUMN"], "What should not sway it. Their intersections are tested too.")
    yield from key("outcome", "COLUMN", "What then happened, for the error rates.")
    yield from key("weight", "COLUMN", "How many people each row stands for.")
    yield from key("where", ["age >= 18"], "Which rows to keep.")
    yield from ("# These figures are examples. Agree on your own before you see the results.", "[require]")
    by_ratio = "favourable" in guessed
    yield required("impact_ratio = 0.8", "The four-fifths rule. It needs `favourable`.", by_ratio)
    yield required(
        "independence = 0.1", "Groups get each decision within 10 points of each other.", not by_ratio
    )
    yield required(
        "separation = 0.1",
        "Their error rates lie within 10 points. It needs `outcome`.",
        "outcome" in guessed,
    )
    yield required(
        "twins = 0.05",
        "What is protected alone moves a probability by 5 points at most. It needs `model`.",
        "model" in given,
    )
    yield from ("", "# The table's columns:")
    yield from (
        printable(f"#   {shortened(own.name, 60)}: {own.words(rows)}") for own in columns[:_DESCRIBED]
    )
    if rest := [own.name for own in columns[_DESCRIBED:]]:
        yield printable(f"#   {listing(rest, 5)}")
