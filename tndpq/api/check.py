import os
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from tndpq.api.check_json import checked_json
from tndpq.api.proofs import check_file, check_lines, confirmer
from tndpq.checker import results
from tndpq.errors import TndpqError
from tndpq.files import as_path
from tndpq.kernel.gate import Verdict
from tndpq.messages.reservations import waivers
from tndpq.text import counted, printable

__all__ = ["CheckResult", "check"]


class CheckResult:
    """A checked proof file or bundle. It is true, and `ok`, when every step was accepted and none is a hole.

    With `expect="fair"`, its `verdict` must also be `fair`.
    """

    def __init__(
        self,
        checked: results.CheckedFile,
        lines: Callable[[bool], Iterable[str]],
        keys: Callable[[], dict[str, Any]],
    ) -> None:
        self._checked, self._lines, self._keys = checked, lines, keys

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
        return self._keys()

    def __bool__(self) -> bool:
        return self.ok

    def _repr_html_(self) -> str:
        from tndpq.report.notebook import preformatted

        return preformatted(self._lines(True))

    def text(self, verbose: bool = False) -> str:
        """Return what `tndpq check` prints: one screen, which `print` shows too, or all of `--verbose`."""
        return "\n".join(map(printable, self._lines(verbose)))

    def __repr__(self) -> str:
        return self.text()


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
    """Check a proof file, or a bundle if the name ends in .zip. `data` says where its table now lies.

    With `expect="fair"` it is `ok` only if it proves a `fair` and no `unfair`, and leaves nothing open.
    A reservation blocks that, unless the file waives it, or `allow_untested` or `independent` does.
    With a `model`, or its file, it is `ok` only if it is about that model.
    A rejected step is a result. Bad syntax, declarations or data raise `TndpqError`.
    """
    if expect not in (None, "fair"):
        raise TndpqError("usage", f"`expect` cannot be {expect!r}", 'give "fair", or leave it out')
    file, table = as_path(path, "a proof"), None if data is None else as_path(data, "`data`")
    confirmed = confirmer(model, trust.split(",") if isinstance(trust, str) else trust or ())

    def checked(proof: Path) -> results.CheckedFile:
        result = check_file(proof, table)
        if error := result.fault:
            others = len(result.errors) - 1
            more = (f"`tndpq check` shows {counted(others, 'more error')}",) if others else ()
            raise TndpqError.of(replace(error, notes=error.notes + more))
        return result.expecting(bool(expect), waivers(allow_untested, independent))

    if file.suffix.lower() == ".zip":
        from tndpq.api.check_bundle import check_bundles

        result, lines, keys = check_bundles([file], table, checked, confirmed)
        return CheckResult(result, lines.__getitem__, partial(deepcopy, keys))
    result = confirmed(checked(file))
    return CheckResult(
        result, partial(check_lines, [(result, str(file))], result.notes), partial(checked_json, result)
    )
