"""The row names that R's write.table puts before each row, and gives no heading."""

import re
from collections.abc import Sequence

from tndpq.errors import TndpqError

_BARE = r"(?:NA|NaN|TRUE|FALSE|-?Inf|-?[0-9][-+0-9e]*(?:[.,][-+0-9e]+)?|[-0-9]+ [:.0-9]+)"
"""What R leaves unquoted: no text."""


def has_row_names(header: str, rows: Sequence[str], separator: str) -> bool:
    """Return whether each row has a quoted number, and then a field for each quoted name.

    Refuses rows that could as well end with a stray separator.
    """
    mark = re.escape(separator)
    if len(rows) < 2 or not re.fullmatch(rf'"[^"]*"(?:{mark}"[^"]*")+\s*', header):
        return False
    if separator == "," and all(re.search("[0-9],[0-9]", line) for line in rows):
        return False  # An id and a decimal comma would also make one field too many.
    field, names = re.compile(rf'"(?:\\.|[^"])*+"|[^"\r\n{mark}]++'), header.count('"') // 2
    _refuse_empty_last_column(rows, field, mark, names)
    if not all(re.fullmatch(rf'"[0-9]+"(?:{mark}(?:{field.pattern})){{{names}}}\s*', line) for line in rows):
        return False
    fields = [text.strip() for line in rows for text in field.findall(line)[1 : names + 1]]
    bare = [text for text in fields if not text.startswith('"')]
    if not all(re.fullmatch(_BARE, text) for text in bare):
        return False  # A text that holds the separator, or a day and its time, may be the field too many.
    # So may an empty last field, or any other from a program that quotes even numbers.
    all_quoted = not bare and any(re.fullmatch(f'"{_BARE}"', text) for text in fields)
    return separator == " " or not (all_quoted or fields[names - 1] == fields[-1] == '""')


def _refuse_empty_last_column(rows: Sequence[str], field: re.Pattern[str], mark: str, names: int) -> None:
    """Refuse numbered rows that end with a separator. R writes them so if told to leave NA empty."""
    cut_short = rf"(?:{mark}(?:{field.pattern})?){{{names - 1}}}{mark}[\r\n]*"
    if not all(re.fullmatch(f'"{n}"{cut_short}', line) for n, line in enumerate(rows, 1)):
        return
    # A program that quotes an id would also quote the other numbers.
    if any(re.fullmatch(_BARE, text) for line in rows for text in field.findall(line)):
        message = "each row has one field too many: either a row name, as R writes, or an empty last one"
        advice = "give that column a heading, or write the table with row.names = FALSE"
        raise TndpqError("ragged-row", message, advice)
