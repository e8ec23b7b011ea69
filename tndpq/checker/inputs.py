"""Where a theory gets its table and its graph files."""

from pathlib import Path
from typing import TYPE_CHECKING

from tndpq.kernel.graph import Graph
from tndpq.table_spec import TableSpec

if TYPE_CHECKING:
    from tndpq.tables import CountedTable


class Supplier:
    """Reads each file whenever it is asked to."""

    def table(self, path: Path, spec: TableSpec) -> "CountedTable":
        from tndpq.tables import open_table

        return open_table(path, spec)

    def graph(self, path: Path) -> Graph:
        from tndpq.graphs.files import read_graph

        return read_graph(path)


AFRESH = Supplier()
