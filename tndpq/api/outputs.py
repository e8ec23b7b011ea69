"""The files that an audit writes on request: a certificate and a report."""

import os
from collections.abc import Callable
from pathlib import Path

from tndpq.errors import TndpqError
from tndpq.files import as_path, refuse_overwrite, write_whole
from tndpq.progress import working
from tndpq.report.cover import About, read_cover
from tndpq.report.html import require_extra

Files = dict[Path, str | bytes]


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
    def write(self, page: Callable[[], str], proof: Callable[[Path], Files] | None = None) -> list[Path]:
        """Returns the files that were written."""
        files: Files = {self.report: page()} if self.report else {}
        if self.certificate and proof:
            proved = proof(self.certificate)
            refuse_overwrite(proved, files)
            files |= proved
        write_whole(files, self._read)
        return list(files)
