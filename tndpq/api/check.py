import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from tndpq.api.check_json import checked_json
from tndpq.api.proofs import check_file, confirmer
from tndpq.checker import results
from tndpq.errors import TndpqError
from tndpq.files import as_path
from tndpq.kernel.gate import Verdict
from tndpq.messages.reservations import waivers
from tndpq.report.text.check import check_lines
from tndpq.text import counted, printable

__all__ = ["CheckResult", "check"]


class CheckResult:
    """A checked proof file. It is true, and `ok`, when every step was accepted and none is a hole.

    With `expect="fair"`, its `verdict` must also be `fair`.
    """

    def __init__(self, checked: results.CheckedFile, path: Path) -> None:
        self._checked, self._path = checked, path

    @property
    def ok(self) -> bool:
        return self._checked.ok

    @property
    def verdict(self) -> Verdict | None:
        """`fair`, `unfair` or `undecided`. None if a step is rejected, or nothing is about fairness."""
        return self._checked.verdict

    @property
    def steps(self) -> list[dict[str, Any]]:
        return list(self.to_dict()["steps"])

    @property
    def errors(self) -> list[dict[str, Any]]:
        return list(self.to_dict()["errors"])

    def to_dict(self) -> dict[str, Any]:
        """Return what `tndpq check --json` prints."""
        return checked_json(self._checked)

    def __bool__(self) -> bool:
        return self.ok

    def _repr_html_(self) -> str:
        from tndpq.report.notebook import preformatted

        return preformatted(check_lines(self._checked, str(self._path)))

    def __repr__(self) -> str:
        return "\n".join(map(printable, check_lines(self._checked, str(self._path))))


def check(
    path: str | os.PathLike[str],
    *,
    data: str | os.PathLike[str] | None = None,
    expect: Literal["fair"] | None = None,
    model: Any = None,
    trust: str | Sequence[str] | None = None,
    allow_untested: bool = False,
    independent: bool = False,
) -> CheckResult:
    """Check a proof file. `data` says where its table now lies.

    With `expect="fair"` it is `ok` only if it proves a `fair` and no `unfair`, and leaves nothing open.
    A reservation blocks that, unless the file waives it, or `allow_untested` or `independent` does.
    With a `model`, or its file, it is `ok` only if it is about that model.
    A rejected step is a result. Bad syntax, declarations or data raise `TndpqError`.
    """
    if expect not in (None, "fair"):
        raise TndpqError("usage", f"`expect` cannot be {expect!r}", 'give "fair", or leave it out')
    file = as_path(path, "a proof")
    checked = check_file(file, None if data is None else as_path(data, "`data`"))
    if error := checked.fault:
        others = len(checked.errors) - 1
        more = (f"`tndpq check` shows {counted(others, 'more error')}",) if others else ()
        raise TndpqError.of(replace(error, notes=error.notes + more))
    checked = confirmer(model, trust.split(",") if isinstance(trust, str) else trust or ())(checked)
    return CheckResult(checked.expecting(bool(expect), waivers(allow_untested, independent)), file)
