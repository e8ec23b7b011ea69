"""What stands between the fields of a text file."""

import io
import re
from itertools import islice

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.tables.guess.header import guess_header, usual_width
from tndpq.tables.options import both_forms
from tndpq.tables.read.cells import readings
from tndpq.tables.read.delimited import lines, records, with_row_names
from tndpq.tables.read.layout import SAMPLE_ROWS, Record, filled
from tndpq.tables.read.stored import Stored


def guess_separator(stored: Stored, encoding: str, header: int | None) -> str:
    """Return the character that splits the first rows most like a table, or Excel's `sep=`."""
    start = io.StringIO(newline="")
    for line in islice(lines(stored, encoding), (header or 1) - 1, (header or 1) + SAMPLE_ROWS):
        if start.write(line) and start.tell() > 2 * limits.ROW_BYTES:
            break
    text = start.getvalue()
    if hint := re.match(r'"?sep=([,;\t|:])', text, re.IGNORECASE):
        return hint[1]
    if re.match(r'"[^"\r\n]*"( "[^"\r\n]*")+[\r\n]', text):  # As R's write.table has it by default.
        return " "
    scores = {mark: score for mark in ",;\t|" if mark in text and (score := _score(text, mark))}
    best = [mark for mark, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        names = ["tab" if mark == "\t" else mark for mark in best]
        message = f"{stored.label} splits into columns equally well at `{names[0]}` and at `{names[1]}`"
        raise TndpqError("ambiguous-separator", message, f"choose one: {both_forms('separator', names[1])}")
    if best:
        return best[0]
    # One column, whose decimal commas must not split it.
    return ";" if re.search("[0-9],[0-9]", text) and ";" not in text else ","


def _score(text: str, separator: str) -> tuple[float, ...] | None:
    """Return how like a table the text is at this separator, most important sign first, or None."""
    rows: list[Record] = []
    named_rows = with_row_names(io.StringIO(text, newline=""), separator)
    try:
        rows.extend(records(named_rows, separator, ""))
        clean = True
    except TndpqError:
        clean = False  # Or the sample ends within a field: then that is so for the right separator alone.
    header = guess_header(rows)
    if header is None or len(header.cells) < 2:
        return None
    body = [cells for line, cells in rows if line > header.line and filled(cells)]
    if header.line > rows[0].line and all(readings(cell) for cell in header.cells):
        return None
    width = usual_width(rows)
    even = sum(len(cells) == width for cells in body) / max(len(body), 1) if width > 1 else 0
    named = not any(readings(cell) for cell in header.cells)
    decimals = separator == "," and not any(
        re.search(",(?:[^0-9]|(?<=[^0-9],))", ",".join(cells)) for cells in body
    )
    covered = len(body) + 1 >= sum(1 for _, cells in rows if filled(cells))
    return even > 0.5, clean or len(rows) > 20, covered and even == 1, named, even, not decimals, width
