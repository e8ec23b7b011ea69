"""The files that an audit writes on request: a certificate, a report and a bundle."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import wraps
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from tndpq import limits
from tndpq.api.shown import AuditResult
from tndpq.auditing.certificate import Files, from_counts
from tndpq.auditing.flags import PATH, TEXT, Flag, Form, switch
from tndpq.auditing.individuals import in_file, on_page
from tndpq.bundles import packing
from tndpq.errors import TndpqError, missing_extra
from tndpq.file_changes import refuse_overwrite, write_whole
from tndpq.files import STANDARD_INPUT
from tndpq.progress import working
from tndpq.report.cover import About, read_cover
from tndpq.report.document import Detail, Document
from tndpq.report.written import WrittenFile, in_bundle

F = TypeVar("F", bound=Callable[..., Any])

_ABOUT = Form(About, lambda argument: argument.given, repeats="listed")
_WRITERS: ContextVar[list["Outputs"]] = ContextVar("writers")


def paths_among(sources: Iterable[object]) -> list[Path]:
    """Return those that are named by a path, and not given as a frame or a model."""
    return [Path(source) for source in sources if isinstance(source, str | os.PathLike)]


def names_its_files(command: F) -> F:
    """Return the command, with a result that names whatever `Outputs` wrote during the call."""

    @wraps(command)
    def run(*arguments: Any, **keywords: Any) -> Any:
        token = _WRITERS.set(writers := list[Outputs]())
        try:
            result = command(*arguments, **keywords)
        finally:
            _WRITERS.reset(token)
        if writers and isinstance(result, AuditResult):
            result._written = [file for outputs in writers for file in outputs.written(result._result)]
        return result

    return cast(F, run)


@dataclass(kw_only=True)
class Outputs:
    """Refuses at once what could not be written, since the audit itself can be long."""

    certificate: Annotated[
        Path | None, Flag(PATH, "OUT.tndpq", "Write the verdicts as a proof file.", "Output", common=True)
    ] = None
    report: Annotated[
        Path | None, Flag(PATH, "OUT.html", "Write a page to hand over.", "Output", common=True)
    ] = None
    bundle: Annotated[
        Path | None,
        Flag(PATH, "OUT.zip", "Write the page and the proof in one file that anyone can check.", common=True),
    ] = None
    bundle_table: Annotated[bool, switch("Put the table in the bundle too, not just its counts.")] = False
    title: Annotated[str | None, Flag(TEXT, "TEXT", "The page's heading.")] = None
    about: Annotated[
        About, Flag(_ABOUT, "'KEY: TEXT'", "A line under that heading: 'Auditor: …', 'Tool: …', 'Date: …'.")
    ] = None
    sources: Sequence[object] = ()
    """What the audit reads, the table first. Those that are files are never overwritten."""

    def __post_init__(self) -> None:
        self.cover = read_cover(self.title, self.about)
        if self.cover and not (self.report or self.bundle):
            raise TndpqError("usage", "--title and --about head a report", "add --report OUT.html")
        if self.bundle and self.bundle.suffix.lower() != ".zip":
            message = f"a bundle's name ends in .zip, and `{self.bundle}` does not"
            raise TndpqError("usage", message, "that is how `tndpq check` knows one")
        self._read = paths_among(self.sources)
        self._table = self._table_to_bundle() if self.bundle_table else None
        self._page: Document | None = None
        self._files: list[WrittenFile] = []
        refuse_overwrite(self.paths, self._read)
        try:
            for library in ("jinja2", "matplotlib", "pygraphviz") if self.report or self.bundle else ():
                import_module(library)
        except ImportError:
            raise missing_extra("report", "--report" if self.report else "--bundle") from None

    @property
    def paths(self) -> list[Path]:
        """The files that were asked for."""
        return list(filter(None, (self.certificate, self.report, self.bundle)))

    def _table_to_bundle(self) -> Path:
        if not self.bundle:
            raise TndpqError("usage", "--bundle-table adds to a bundle", "add --bundle OUT.zip")
        table = next(iter(self.sources), None)
        if (
            not isinstance(table, str | os.PathLike)
            or str(table) in STANDARD_INPUT
            or not os.path.isfile(table)
        ):
            message = "--bundle-table needs a table that is one file"
            raise TndpqError("usage", message, "leave it out: the bundle holds the counts")
        if os.path.getsize(table) > limits.BUNDLE_BYTES:
            raise packing.too_large(f"`{table}`")
        if packing.is_database(Path(table)):
            message = f"`{table}` is a database, which may hold far more than the rows that are audited"
            raise TndpqError("usage", message, "leave out --bundle-table: the bundle holds the counts")
        return Path(table)

    @working("Writing")
    def write(
        self,
        document: Callable[[Detail], Document],
        proof: Callable[[Path], Files] | None = None,
        others: Mapping[Path, str | bytes] | None = None,
    ) -> list[Path]:
        """Write the files that were asked for, with any `others` of the command's, and return their paths.

        `proof` may be called more than once. A file is said to hold individuals' rows unless it is a proof
        or a model, or `individuals.holding` has marked it as free of them.
        """
        files, members = Files(), dict[str, str | bytes]()
        if self.report or self.bundle:
            from tndpq.report.html.page import render

            self._page = document(Detail.FULL)
            if self.report:
                files[self.report] = render(self._page, self.cover)
            if self.bundle:
                members[packing.PAGE] = render(in_bundle(self._page, self.bundle.name), self.cover)
        for more in (proof(self.certificate) if self.certificate and proof else {}, others or {}):
            refuse_overwrite(more, files)
            files |= more
        self._files = [WrittenFile(str(path), in_file(path, content)) for path, content in files.items()]
        if self.bundle:
            refuse_overwrite([self.bundle], files)
            files[self.bundle] = self._packed(self.bundle, members, proof)
        write_whole(files, self._read)
        if files:
            _WRITERS.get([]).append(self)
        return list(files)

    def _packed(
        self, bundle: Path, members: dict[str, str | bytes], proof: Callable[[Path], Files] | None
    ) -> bytes:
        if proof is None:
            raise TndpqError("usage", "this run has no certificate to bundle", "use --report for its page")
        folder = bundle.parent
        with from_counts():
            members |= packing.self_contained(proof(folder / packing.CERTIFICATE), folder)
        rows = {name: in_file(Path(name), content) for name, content in members.items()}
        if self._table:
            name = packing.enclosed_name(self._table)
            recount = packing.self_contained(proof(folder / packing.RECOUNT), folder)
            if name in recount:  # A model's certificate never reads the table, so one of them is enough.
                members |= recount
                rows |= dict.fromkeys(recount, rows[packing.CERTIFICATE])
            else:
                members[name] = packing.enclosed(self._table)
            rows[name] = "the whole table"
        members = packing.with_checker(members)
        self._files.append(WrittenFile(str(bundle), members={name: rows.get(name, "") for name in members}))
        return packing.packed(members)

    def written(self, result: object) -> list[WrittenFile]:
        """Return what `write` wrote. Whose rows its page shows is read from the command's result."""
        shown = on_page(result, self._page) if self._page else ""
        files = []
        for file in self._files:
            if file.members:
                file = replace(file, members={**file.members, packing.PAGE: shown})
            elif file.name == str(self.report):
                file = replace(file, individuals=shown, is_page=True)
            files.append(file)
        return files
