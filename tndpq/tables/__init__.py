"""The one way in for tables: files, standard input and frames become weighted counts.

`guess` proposes the options that were not given, `read` obeys them, `engines` group raw cells, and
`counts` applies the spec.
"""

from tndpq.tables.counts.columns import Column
from tndpq.tables.counts.counting import RowAccount
from tndpq.tables.counts.counts import Counts, Weights
from tndpq.tables.counts.table import CountedTable
from tndpq.tables.opening import open_table

__all__ = [
    "Column",
    "CountedTable",
    "Counts",
    "RowAccount",
    "Weights",
    "open_table",
]
