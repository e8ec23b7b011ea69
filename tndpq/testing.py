"""Fairness as an assertion in a test suite."""

from typing import Any

from tndpq.api.metrics import MetricsResult, metrics
from tndpq.api.verify import VerifyResult, verify
from tndpq.errors import TndpqError
from tndpq.text import printable

__all__ = ["assert_criteria", "assert_fair"]


def assert_fair(
    data: Any, *, allow_undecided: bool = False, allow_assumed: bool = True, **keywords: Any
) -> VerifyResult:
    """Fail, with the findings and their witnesses, unless `tndpq.verify(data, **keywords)` says fair.

    `data` may also be a result of `verify`. Undecided fails too, unless `allow_undecided`. A `fair` that
    rests on a graph or on `inputs` prints what it assumes, and fails unless `allow_assumed`. If the rows
    could not test that, it is undecided, unless `verify` is given `allow_untested`.
    With a table and a `model`, whole groups must pass as well as twins, unless `twins_only`.
    """
    __tracebackhide__ = True
    if isinstance(data, VerifyResult) and keywords:
        message = f"a result is decided already, so `{next(iter(keywords))}` comes too late"
        raise TndpqError("usage", message, "give that keyword to `verify`")
    result = data if isinstance(data, VerifyResult) else verify(data, **keywords)
    if result.verdict == "unfair" or (result.verdict == "undecided" and not allow_undecided):
        message = f"the classifier is not shown to be fair: the verdict is {result.verdict}"
        raise AssertionError(f"{message}\n{printable(result.headline)}\n\n{result.text(verbose=True)}")
    findings = [*map(vars, result.findings), *(keys for part in result.slices for keys in part["findings"])]
    if assumed := [finding["summary"] for finding in findings if finding["assumed"]]:
        assumption = printable(result.headline if result.assumed else assumed[0])
        if not allow_assumed:
            raise AssertionError(
                f"the classifier is fair only on an assumption\n{assumption}\n\n{result.text(verbose=True)}"
            )
        print(assumption)
    return result


def assert_criteria(data: Any, *, allow_undecided: bool = False, **keywords: Any) -> MetricsResult:
    """Fail, with the rates, unless the criteria in `require` hold in `tndpq.metrics(data, **keywords)`.

    `data` may also be a result of `metrics` with `require`. Undecided fails too, unless `allow_undecided`.
    """
    __tracebackhide__ = True
    result = data if isinstance(data, MetricsResult) and not keywords else metrics(data, **keywords)
    if result.verdict is None:
        raise TndpqError("usage", "no criterion is required", 'name some, as in require="independence"')
    if result.verdict == "fails" or (result.verdict == "undecided" and not allow_undecided):
        summary = printable(result.to_dict()["required"]["summary"])
        raise AssertionError(
            f"the required criteria are not shown to hold\n{summary}\n\n{result.text(verbose=True)}"
        )
    return result
