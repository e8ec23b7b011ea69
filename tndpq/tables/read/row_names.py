"""The row names that R's write.table puts before each row, and gives no heading."""

import re
from collections.abc import Sequence


def has_row_names(header: str, rows: Sequence[str], separator: str) -> bool:
    """Return whether each row has a quoted number, and then a field for each quoted name."""
    mark = re.escape(separator)
    if len(rows) < 2 or not re.fullmatch(rf'"[^"]*"(?:{mark}"[^"]*")+\s*', header):
        return False
    if separator == "," and all(re.search("[0-9],[0-9]", line) for line in rows):
        return False  # An id and a decimal comma would also make one field too many.
    field, names = rf'{mark}(?:"(?:\\.|[^"])*+"|[^"\s{mark}]++)', header.count('"') // 2
    return all(re.fullmatch(rf'"[0-9]+"(?:{field}){{{names}}}\s*', line) for line in rows)
