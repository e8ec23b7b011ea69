"""A workbook's sheet as a source."""

from itertools import chain, islice

from tndpq.tables.engines.files import TextFile
from tndpq.tables.notes import Remark
from tndpq.tables.options import Options
from tndpq.tables.read.layout import Record
from tndpq.tables.read.merged import filled_down
from tndpq.tables.read.stored import Stored
from tndpq.tables.read.workbook import Sheet


def sheet_table(
    stored: Stored, options: Options, sheet: Sheet, first: list[Record], header: Record
) -> TextFile:
    """Return the table of a sheet whose `first` records have been taken, with its merged cells filled."""
    records = chain(first, sheet.records)
    merges = [merge for merge in sheet.merges if merge.line > max(header.line, options.headings)]
    tall = [merge for merge in merges if merge.last > merge.line] if options.fill_merged else []
    if tall:
        filled = filled_down(records, tall)
        records = chain(first := list(islice(filled, len(first))), filled)
        sheet.notes.append(Remark("a merged cell is read in each of its rows, and in its first column only"))
    elif merges:
        sheet.notes.append(
            Remark("the sheet has merged cells; all but the first of each group are read as empty")
        )
    table = TextFile(stored, options, first, header, records)
    table.notes[:0] = sheet.notes
    table.pins |= {"merged": "filled"} if tall else {}
    table.uncalculated = {own.column: own.cell for own in sheet.uncalculated if own.line > header.line}
    return table
