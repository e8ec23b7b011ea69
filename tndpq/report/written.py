"""What is said of the files that a command wrote."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tndpq.report.document import Block, Command, Document, Guide
from tndpq.text import listing

_OF_BUNDLE = (
    "This command checks every step of the certificates in the bundle. Without tndpq, unpack the bundle and"
    " run its recheck.py, which needs only Python. Neither reads this page."
)


@dataclass(frozen=True)
class WrittenFile:
    """`individuals` says how it holds individuals' rows, if it does. A bundle says so of each member."""

    name: str
    individuals: str = ""
    members: Mapping[str, str] = field(default_factory=dict)
    is_page: bool = False

    def personal(self) -> Iterator[tuple[str, str]]:
        """Yield each file that holds individuals' rows, with the reason."""
        parts = {f"{self.name}/{name}": why for name, why in self.members.items()}
        return ((name, why) for name, why in {self.name: self.individuals, **parts}.items() if why)


def check_command(bundle: str) -> str:
    return shlex.join(["tndpq", "check", f"./{bundle}" if bundle.startswith("-") else bundle])


def written_sentences(written: Sequence[WrittenFile], short: bool = False) -> list[str]:
    """Return which files were written, and which hold rows. If `short`, only such members are named."""
    if not written:
        return []
    names = [
        f"{file.name} (with {', '.join(file.members)})" if file.members and not short else file.name
        for file in written
    ]
    wrote = f"Wrote {listing(names, len(names))}."
    if personal := [f"{name} ({why})" for file in written for name, why in file.personal()]:
        rows = f"Individuals' rows are in {listing(personal, len(personal))}."
        return [wrote, rows] if short else [f"{wrote} {rows}"]
    rows = "It holds no individual's row." if len(written) == 1 else "None holds an individual's row."
    return [f"{wrote} {rows}"]


def naming_files(document: Document, written: Sequence[WrittenFile]) -> Document:
    """Return the document with the files named in its closing, before any command to run next."""
    closing = list(document.closing)
    at = next((place for place, block in enumerate(closing) if isinstance(block, Command)), len(closing))
    checks = (Command("To check the bundle:", check_command(file.name)) for file in written if file.members)
    added: list[Block] = [*written_sentences(written), *checks]
    return replace(document, closing=[*closing[:at], *added, *closing[at:]])


def in_bundle(document: Document, bundle: str) -> Document:
    """Return the document of a page whose foot says how to check this bundle."""

    def guide() -> Guide:
        own = document.guide()
        return replace(own, basis=replace(own.basis, recheck=check_command(bundle)), recheck=_OF_BUNDLE)

    return replace(document, guide=guide)
