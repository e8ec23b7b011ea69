"""The certificate and the report that `verify` and `metrics` may write."""

import os
from collections.abc import Callable
from pathlib import Path

from tndpq.audit.certificate import counts_path
from tndpq.files import as_path, refuse_overwrite, write_whole
from tndpq.progress import working
from tndpq.report.html import require_extra

Files = dict[Path, str | bytes]


class Outputs:
    """Refuses at once what could not be written, since the audit itself can be long."""

    def __init__(self, certificate: object, report: object, *inputs: object) -> None:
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
