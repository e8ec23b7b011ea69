"""Fairness as an assertion in a test suite."""

from typing import Any

from tndpq.api.verify import VerifyResult, verify

__all__ = ["assert_fair"]


def assert_fair(data: Any, *, allow_undecided: bool = False, **keywords: Any) -> VerifyResult:
    """Fail, with the findings and their witnesses, unless `tndpq.verify(data, **keywords)` says fair.

    `data` may also be a result of `verify`. Undecided fails too, unless `allow_undecided`.
    """
    __tracebackhide__ = True
    result = data if isinstance(data, VerifyResult) and not keywords else verify(data, **keywords)
    if result.verdict == "unfair" or (result.verdict == "undecided" and not allow_undecided):
        message = f"the classifier is not shown to be fair: the verdict is {result.verdict}"
        raise AssertionError(f"{message}\n\n{result}")
    return result
