"""The one way in for tables: files, standard input and frames become weighted counts.

Engines (`duck`, `frames`) only group raw cells. All meaning is given afterwards, in `scanning`.
"""

from tndpq.tables.counting import RowAccount
from tndpq.tables.opening import open_table, table_of_counts
from tndpq.tables.rows import scan_rows
from tndpq.tables.table import CountedTable

__all__ = ["CountedTable", "RowAccount", "open_table", "scan_rows", "table_of_counts"]
