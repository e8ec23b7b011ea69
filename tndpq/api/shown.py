"""What the results of `verify`, `metrics`, `compare` and `causes` have in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from typing import Any, cast

from tndpq.errors import TndpqError
from tndpq.report.document import Detail, Document
from tndpq.report.notebook import snippet
from tndpq.report.text.layout import lines
from tndpq.report.text.screen import screen
from tndpq.report.text.terminal import wrapped
from tndpq.report.written import WrittenFile, naming_files, written_sentences
from tndpq.serialisation import as_json
from tndpq.text import listing

_BACKENDS = ("pandas", "polars", "pyarrow")


class AuditResult(ABC):
    _result: object
    notes: list[str]
    _written: Sequence[WrittenFile] = ()

    def __init__(self, result: Any) -> None:
        self._result, self.notes = result, as_json(result.notes)

    def _noting(self, notes: Sequence[str]) -> None:
        """Put these before its own notes."""
        cast(Any, self._result).notes[:0] = notes
        self.notes[:0] = as_json(notes)

    def to_dict(self) -> dict[str, Any]:
        """What the command prints with `--json`."""
        keys = dict(as_json(self._result))
        if self._written:
            keys["written"] = [file.name for file in self._written]
            keys["individuals_in"] = [
                {"file": name, "why": why} for file in self._written for name, why in file.personal()
            ]
        return keys

    def to_frame(self, backend: str | None = None) -> Any:
        """The main figures in `pandas`, `polars` or `pyarrow`: by default the first installed."""
        import narwhals

        installed: list[Any] = [name for name in _BACKENDS if backend in (None, name) and find_spec(name)]
        if not installed:
            wanted = f"`{backend}`, which is not available" if backend else "a frame library"
            advice = f"install and name one of {listing(_BACKENDS)}"
            raise TndpqError("usage", f"a frame needs {wanted}", advice)
        return narwhals.from_dict(as_json(self._columns()), backend=installed[0]).to_native()

    @abstractmethod
    def _columns(self) -> Mapping[str, list[Any]]: ...

    @abstractmethod
    def _document(self, detail: Detail) -> Document: ...

    def _terminal_lines(self, verbose: bool = False) -> list[str]:
        if verbose:
            return lines(naming_files(self._document(Detail.BRIEF), self._written))
        return screen(self._document, self._written)

    def text(self, verbose: bool = False) -> str:
        """What the command prints: one screen, which `print` shows too, or all that `--verbose` has."""
        return "\n".join(self._terminal_lines(verbose))

    def _written_lines(self) -> Iterator[str]:
        return (line for sentence in written_sentences(self._written) for line in wrapped(sentence))

    def __repr__(self) -> str:
        return self.text()

    def _repr_html_(self) -> str:
        return snippet(naming_files(self._document(Detail.BRIEF), self._written))
