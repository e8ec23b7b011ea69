"""What `verify` and `metrics` hand over on request: a certificate, a report, a frame."""

import os
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tndpq.audit.certificate import counts_path
from tndpq.errors import TndpqError
from tndpq.files import as_path, refuse_overwrite, write_whole
from tndpq.progress import working
from tndpq.report.cover import About, read_cover
from tndpq.report.html import require_extra
from tndpq.text import listing

Files = dict[Path, str | bytes]
_BACKENDS = ("pandas", "polars", "pyarrow")


class Outputs:
    """Refuses at once what could not be written, since the audit itself can be long."""

    def __init__(
        self, certificate: object, report: object, *inputs: object, title: object = None, about: About = None
    ) -> None:
        self.cover = read_cover(title, about)
        if self.cover and report is None:
            raise TndpqError("usage", "--title and --about head a report", "add --report OUT.html")
        self.certificate = None if certificate is None else as_path(certificate, "`certificate`")
        self.report = None if report is None else as_path(report, "`report`")
        self._read = [Path(source) for source in inputs if isinstance(source, str | os.PathLike)]
        refuse_overwrite(filter(None, (self.certificate, self.report)), self._read)
        if self.report:
            require_extra()

    @working("Writing")
    def write(self, proof: Callable[[Path], Files], page: Callable[[], str]) -> None:
        files: Files = {self.report: page()} if self.report else {}
        if self.certificate:
            refuse_overwrite([counts_path(self.certificate)], files)
            files |= proof(self.certificate)
        write_whole(files, self._read)


def frame_of(columns: Mapping[str, list[Any]], backend: str | None) -> Any:
    import narwhals

    installed: list[Any] = [name for name in _BACKENDS if backend in (None, name) and find_spec(name)]
    if not installed:
        wanted = f"`{backend}`, which is not available" if backend else "a frame library"
        raise TndpqError("usage", f"a frame needs {wanted}", f"install and name one of {listing(_BACKENDS)}")
    return narwhals.from_dict(dict(columns), backend=installed[0]).to_native()
