"""The one family of errors that bad input raises."""

from dataclasses import dataclass

from tndpq.prose import Suggestion


@dataclass(frozen=True)
class Place:
    """A span in a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int = 1
    width: int = 1
    source: str = ""

    def __post_init__(self) -> None:
        from tndpq.passwords import without_passwords

        vars(self).update(file=without_passwords(self.file), source=without_passwords(self.source))


@dataclass(frozen=True)
class Diagnostic:
    """What is wrong, the facts that show it, and a way forward."""

    code: str
    message: str
    help: str = ""
    notes: tuple[str, ...] = ()
    place: Place | None = None

    def __post_init__(self) -> None:
        from tndpq.passwords import without_passwords

        # A database's URL may be typed where any file or command belongs, and is then quoted.
        vars(self).update(message=without_passwords(self.message), help=without_passwords(self.help))

    @property
    def meant(self) -> str | None:
        """The name, value or file that `help` suggests in place of a misspelt one."""
        return self.help.meant if isinstance(self.help, Suggestion) else None


class TndpqError(Exception):
    """Bad syntax, declarations, data or usage, or a limit passed.

    `about` is the thing at fault, such as a variable's name or a `Where`, so that the checker can
    point at the statement that it came from.
    """

    def __init__(
        self,
        code: str,
        message: str,
        help: str = "",
        *,
        notes: tuple[str, ...] = (),
        place: Place | None = None,
        about: object = None,
    ) -> None:
        self.code = code
        self.diagnostic = Diagnostic(code, message, help, notes, place)
        super().__init__(code, str(self.diagnostic.message), str(self.diagnostic.help))
        self.about = about

    @classmethod
    def of(cls, diagnostic: Diagnostic) -> "TndpqError":
        return cls(
            diagnostic.code,
            diagnostic.message,
            diagnostic.help,
            notes=diagnostic.notes,
            place=diagnostic.place,
        )

    def __str__(self) -> str:
        diagnostic = self.diagnostic
        where = f"{diagnostic.place.file}:{diagnostic.place.line}: " if diagnostic.place else ""
        return "\n".join(filter(None, (where + diagnostic.message, *diagnostic.notes, diagnostic.help)))


def missing_extra(extra: str, purpose: str) -> TndpqError:
    """The error for an optional dependency that is not installed."""
    from importlib.metadata import requires

    own = (line.partition(";") for line in requires("tndpq") or ())
    packages = " ".join(f'"{package.strip()}"' for package, _, marker in own if extra in marker)
    advice = f'in a checkout of tndpq, run: pip install ".[{extra}]"'
    notes = (f"with no checkout, run: pip install {packages}",) if packages else ()
    return TndpqError("missing-extra", f"{purpose} needs the `{extra}` extra", advice, notes=notes)
