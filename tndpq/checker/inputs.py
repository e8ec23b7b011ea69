"""What a proof is made of besides its own text: the files that it imports, its table and its graph files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tndpq.syntax import statements as s
from tndpq.syntax.statements import Broken, Line
from tndpq.table_spec import TableSpec

if TYPE_CHECKING:
    from tndpq.kernel.graph import Graph
    from tndpq.kernel.model.plain import PlainModel
    from tndpq.tables import CountedTable


@dataclass
class Development:
    """The statements of all the files, each file after those that it imports.

    Every path starts from the first file's folder. An imported step that is no `theorem` is private:
    it is named `FILE:NAME`, which nothing can cite.
    """

    lines: list[Line]
    broken: list[Broken] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)
    """The imported files, under the names that errors give them."""
    paths: list[Path] = field(default_factory=list)
    """Every file that an `import` names, even if it could not be read."""

    def inputs(self, folder: Path) -> list[Path]:
        """Return all the files that the first one, in this folder, imports or names."""
        return [*self.paths, *(folder / name for name in s.files_named(self.lines))]


class Supplier:
    """Reads each file whenever it is asked to."""

    def table(self, path: Path, spec: TableSpec) -> "CountedTable":
        from tndpq.tables import open_table

        return open_table(path, spec)

    def graph(self, path: Path) -> "Graph":
        from tndpq.graphs.files import read_graph

        return read_graph(path)

    def model(self, path: Path, sha256: str | None) -> tuple["PlainModel", str]:
        """Return a plain model and its file's hash, which must be `sha256` if that is given."""
        import hashlib

        from tndpq.plain.documents import pinned_bytes
        from tndpq.plain.reading import parse_model

        raw = pinned_bytes(path, sha256)
        return parse_model(raw, str(path)), hashlib.sha256(raw).hexdigest()


AFRESH = Supplier()
