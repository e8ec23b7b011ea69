"""Files that a library reads into a frame: Feather, Stata, SPSS and SAS."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from tndpq import limits
from tndpq.errors import TndpqError, missing_extra
from tndpq.progress import working
from tndpq.tables.engines.frames.grouping import Frame
from tndpq.tables.engines.frames.kinds import columns_of
from tndpq.tables.notes import Note, Remark
from tndpq.tables.read.layout import require_width
from tndpq.tables.read.stored import Stored

_NAMES = {"feather": "Feather", "stata": "Stata", "spss": "SPSS", "sas": "SAS", "xport": "SAS transport"}
_READERS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat", "xport": "read_xport"}


class TypedFile(Frame):
    """It is read whole, so its bytes are those that were hashed from then on."""

    def __init__(self, stored: Stored, frame: Any, notes: Sequence[Note] = ()) -> None:
        stored.require_unchanged()
        super().__init__(columns_of(frame))
        require_width(len(self.header), stored.label)
        self.name, self.path, self.notes, self._sha256 = stored.name, stored.path, [*notes], stored.sha256

    @property
    def sha256(self) -> str:
        return self._sha256


@contextmanager
def _reading(stored: Stored, what: str, *libraries: str) -> Iterator[None]:
    if not all(map(find_spec, libraries)):
        raise missing_extra("formats", f"{stored.label} holds {what}, and reading that")
    try:
        with working(f"reading {stored.name}"):
            yield
    except (TndpqError, MemoryError):
        raise
    except Exception as problem:  # Each library has errors of its own.
        reason = str(problem).strip().partition("\n")[0][:200] or type(problem).__name__
        raise TndpqError(
            "data", f"cannot read {stored.label}: {reason}", "is it damaged or cut off?"
        ) from None


def open_typed(stored: Stored, kind: str) -> TypedFile:
    what = f"{_NAMES[kind]} data"
    if kind == "feather":
        with _reading(stored, what, "pyarrow"):
            return TypedFile(stored, _arrow_table("pyarrow.feather", stored))
    with _reading(stored, what, "pyreadstat", "pandas"):
        import pyreadstat

        read, path = getattr(pyreadstat, _READERS[kind]), str(stored.content)
        columns = max(1, read(path, metadataonly=True)[1].number_columns)
        frame, facts = read(path, row_limit=limits.TYPED_CELLS // columns + 1)
        _require_small(stored, frame.size)
        if not (labelled := facts.variable_value_labels):
            return TypedFile(stored, frame)
        for name, labels in labelled.items():
            frame[name] = [labels.get(cell, cell) for cell in frame[name]]
        return TypedFile(stored, frame, [Remark("value labels are read in place of their codes")])


def parquet_as_arrow(stored: Stored, header: Sequence[str]) -> TypedFile:
    """For the columns whose types Parquet itself has no name for."""
    with _reading(stored, "periods or durations", "pyarrow"):
        return TypedFile(stored, _arrow_table("pyarrow.parquet", stored).select(header))


def _arrow_table(module: str, stored: Stored) -> Any:
    import pyarrow

    if find_spec("pandas"):  # It teaches Arrow its periods and intervals when it first converts one.
        pyarrow.array(import_module("pandas").array([], dtype="period[D]"))
    table = import_module(module).read_table(str(stored.content))
    _require_small(stored, table.num_rows * table.num_columns)
    table.validate(full=True)
    return table


def _require_small(stored: Stored, cells: int) -> None:
    if cells > limits.TYPED_CELLS:
        message = f"{stored.label} has more cells than the limit of {limits.TYPED_CELLS:,} for its format"
        raise TndpqError("limit", message, "save the columns that you need as CSV or plain Parquet")
