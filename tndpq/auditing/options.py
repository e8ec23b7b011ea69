"""The flags that say how to read a table, and the declarations that they stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Annotated

from tndpq import limits
from tndpq.auditing.flags import (
    NAME,
    SHARE,
    TEXT,
    TEXTS,
    Flag,
    Texts,
    as_list,
    name_list,
    switch,
    whole,
)
from tndpq.checker.declarations import Declarations
from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.messages.reservations import waivers
from tndpq.passwords import without_passwords
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.syntax.parser import parse_flag
from tndpq.table_spec import READ_OPTIONS, TableSpec
from tndpq.text import suggest

_QUERY = replace(TEXT, spell=without_passwords)


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """The flags of every command that reads a table."""

    let: Annotated[
        Texts,
        Flag(
            TEXTS,
            "'NAME = …'",
            "A derived column: 'flag = score >= 5', 'older = age >= 45'.",
            "Rows and variables",
            common=True,
        ),
    ] = ()
    where: Annotated[
        Texts, Flag(TEXTS, "CONDITION", "Keep only these rows: 'race in (a, b) and age >= 18'.", common=True)
    ] = ()
    weight: Annotated[str | None, Flag(NAME, "COLUMN", "Each row stands for this many.")] = None
    probability: Annotated[
        Texts, Flag(TEXTS, "'T: VALUE = COLUMN'", "A column that holds the probability of a target value.")
    ] = ()
    membership: Annotated[
        Texts, Flag(TEXTS, "'A: GROUP = COLUMN'", "A column that holds the probability of a protected group.")
    ] = ()
    missing: Annotated[Texts, Flag(TEXTS, "TEXT,…", "More spellings of an empty cell.")] = ()
    distinct: Annotated[
        Texts, Flag(TEXTS, "COLUMN,…", "Keep these columns' spellings apart: AA and aa, 1.1 and 1.10.")
    ] = ()
    values: Annotated[Texts, Flag(TEXTS, "'NAME = A, B'", "A variable's whole range.")] = ()

    exact: Annotated[bool, switch("The table is the whole classifier, not a sample.", "Chance")] = False
    alpha: Annotated[
        Fraction | None,
        Flag(SHARE, "LEVEL", "The chance of a false verdict allowed, from 0.001 to 0.2.  [default: 0.05]"),
    ] = None
    unit: Annotated[
        str | None, Flag(NAME, "ID", "The column that says whose each row is, if people have several rows.")
    ] = None
    independent: Annotated[
        bool, switch("The rows are independent, though ids repeat or weights are large.")
    ] = False
    looks: Annotated[
        int | None,
        Flag(
            whole(1, limits.LOOKS), "N", "How many times in all this growing table is tested. They share α."
        ),
    ] = None

    format: Annotated[
        str | None, Flag(TEXT, "NAME", "The table's format, where its content misleads.", "Reading the file")
    ] = None
    encoding: Annotated[str | None, Flag(TEXT, "NAME", "The encoding of a text table.")] = None
    separator: Annotated[str | None, Flag(TEXT, "CHAR", "What stands between its fields.")] = None
    decimal: Annotated[str | None, Flag(TEXT, "CHAR", "Its decimal mark, . or ,")] = None
    dates: Annotated[
        str | None, Flag(TEXT, "ORDER", "How it writes dates: dmy, mdy or ymd; s or ms since 1970.")
    ] = None
    header: Annotated[
        str | None,
        Flag(TEXT, "ROW", "The row that names the columns; 0 for none; 1-2 to skip a row of units."),
    ] = None
    sheet: Annotated[str | None, Flag(TEXT, "NAME", "The sheet of a workbook.")] = None
    query: Annotated[
        str | None, Flag(_QUERY, "SQL", "The rows of a database: a SELECT, or a table's name.")
    ] = None
    escape: Annotated[str | None, Flag(TEXT, "CHAR", None)] = None

    def level(self) -> Fraction:
        """Return α, for all the verdicts together."""
        stated = [] if self.alpha is None else [s.Line(s.Alpha(self.alpha))]
        return Declarations(stated).alpha.alpha

    def distinct_columns(self) -> tuple[str, ...]:
        return tuple({name: None for text in as_list(self.distinct) for name in name_list(text)})

    def with_codes(self, codes: Sequence[str], adjusted: Sequence[str]) -> "TableOptions":
        """Return the options that make categories of `codes`: the adjusted test so reads a `distinct` column.

        `adjusted` are the controls, the given variables and the target.
        """
        if stray := [name for name in codes if name not in adjusted]:
            message = f"--codes names `{stray[0]}`, which is neither a control nor the target"
            raise TndpqError("usage", message, suggest(stray[0], adjusted, "columns that may be"))
        return replace(self, distinct=(*as_list(self.distinct), *map(printer.name, codes)))

    def spec(self, target: str | None, *more: s.Statement) -> TableSpec:
        """Return what the flags declare, with `more` declarations of the caller's own.

        They pass through `Declarations`, so flags are refused exactly where a proof file's lines would be.
        """
        if bare := [text for text in as_list(self.probability) if ":" not in text]:
            message = f"--probability needs a target and a value as well as a column, not just `{bare[0]}`"
            raise TndpqError("usage", message, "write --probability 'TARGET: VALUE = COLUMN'")
        if bare := [text for text in as_list(self.membership) if ":" not in text or "=" not in text]:
            message = f"--membership needs a variable, a group and a column, not just `{bare[0]}`"
            raise TndpqError("usage", message, "write --membership 'race: black = p_black', for each group")
        distinct = self.distinct_columns()
        names = (*READ_OPTIONS, "query")
        options = tuple((name, text) for name in names if (text := getattr(self, name)) is not None)
        statements: list[s.Statement | None] = [
            s.DataLine("", self.exact, None, options),
            s.DistinctLine(distinct),
            *(
                parse_flag(keyword, text, set(distinct))
                for keyword in ("let", "where", "probability", "membership", "values")
                for text in as_list(getattr(self, keyword))
            ),
            s.MissingLine(tuple(Value(name) for text in as_list(self.missing) for name in name_list(text))),
            None if self.weight is None else s.WeightLine(self.weight),
            None if self.unit is None else s.UnitLine(self.unit),
            None if self.looks is None else s.Looks(self.looks),
            s.Waive(tuple(waivers(independent=self.independent))),
            None if target is None else s.Target(target),
            *more,
        ]
        spec = Declarations([s.Line(statement) for statement in statements if statement is not None]).spec()
        if len(columns := spec.probabilities) > 2:  # More than two values can only mean the whole range.
            whole = {columns[0].variable: tuple(column.value for column in columns)}
            return replace(spec, ranges=whole | spec.ranges)
        return spec
