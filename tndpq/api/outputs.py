"""The files that an audit writes on request: a certificate and a report."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated

from tndpq.auditing.flags import TEXT, Flag, Form
from tndpq.errors import TndpqError, missing_extra
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.files import as_path
from tndpq.progress import working
from tndpq.report.cover import About, read_cover
from tndpq.report.document import Detail, Document

Files = dict[Path, str | bytes]


_PATH = Form(str | os.PathLike[str] | None, lambda argument: as_path(argument.given, f"`{argument.keyword}`"))
_ABOUT = Form(About, lambda argument: argument.given, repeats="listed")


@dataclass(kw_only=True)
class Outputs:
    """Refuses at once what could not be written, since the audit itself can be long."""

    certificate: Annotated[
        Path | None, Flag(_PATH, "OUT.tndpq", "Write the verdicts as a proof file.", "Output")
    ] = None
    report: Annotated[Path | None, Flag(_PATH, "OUT.html", "Write a page to hand over.", "Output")] = None
    title: Annotated[str | None, Flag(TEXT, "TEXT", "The page's heading.")] = None
    about: Annotated[
        About, Flag(_ABOUT, "'KEY: TEXT'", "A line under that heading: 'Auditor: …', 'Tool: …', 'Date: …'.")
    ] = None
    sources: Sequence[object] = ()
    """What the audit reads. Those that are files are never overwritten."""

    def __post_init__(self) -> None:
        self.cover = read_cover(self.title, self.about)
        if self.cover and self.report is None:
            raise TndpqError("usage", "--title and --about head a report", "add --report OUT.html")
        self._read = [Path(source) for source in self.sources if isinstance(source, str | os.PathLike)]
        refuse_overwrite(filter(None, (self.certificate, self.report)), self._read)
        try:
            for library in ("jinja2", "matplotlib", "pygraphviz") if self.report else ():
                import_module(library)
        except ImportError:
            raise missing_extra("report", "--report") from None

    @working("Writing")
    def write(
        self, document: Callable[[Detail], Document], proof: Callable[[Path], Files] | None = None
    ) -> list[Path]:
        """Write the files that were asked for, and return their paths."""
        files: Files = {}
        if self.report:
            from tndpq.report.html.page import render

            files[self.report] = render(document(Detail.FULL), self.cover)
        if self.certificate and proof:
            proved = proof(self.certificate)
            refuse_overwrite(proved, files)
            files |= proved
        write_whole(files, self._read)
        return list(files)
