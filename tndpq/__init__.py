"""A proof checker for the fairness of classifiers.

The names in `__all__`, and `tndpq.testing`, are the public surface. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tndpq.api.audit import RequirementsResult, audit
    from tndpq.api.causes import CausesResult, causes
    from tndpq.api.check import CheckResult, check
    from tndpq.api.compare import CompareResult, compare
    from tndpq.api.metrics import MetricsResult, metrics
    from tndpq.api.probe import ProbeResult, probe
    from tndpq.api.remedy import RemedyResult, remedy
    from tndpq.api.verify import Finding, VerifyResult, verify
    from tndpq.errors import TndpqError

__all__ = [
    "CausesResult",
    "CheckResult",
    "CompareResult",
    "Finding",
    "MetricsResult",
    "ProbeResult",
    "RemedyResult",
    "RequirementsResult",
    "TndpqError",
    "VerifyResult",
    "audit",
    "causes",
    "check",
    "compare",
    "metrics",
    "probe",
    "remedy",
    "verify",
]

_HOMES = {
    "remedy": "api.remedy",
    "RemedyResult": "api.remedy",
    "audit": "api.audit",
    "RequirementsResult": "api.audit",
    "causes": "api.causes",
    "CausesResult": "api.causes",
    "check": "api.check",
    "CheckResult": "api.check",
    "compare": "api.compare",
    "CompareResult": "api.compare",
    "verify": "api.verify",
    "VerifyResult": "api.verify",
    "Finding": "api.verify",
    "metrics": "api.metrics",
    "MetricsResult": "api.metrics",
    "probe": "api.probe",
    "ProbeResult": "api.probe",
    "TndpqError": "errors",
}


def __getattr__(name: str) -> object:
    if name == "testing":
        return import_module("tndpq.testing")
    if name == "__version__":
        return import_module("importlib.metadata").version("tndpq")
    if name not in _HOMES:
        raise AttributeError(f"module 'tndpq' has no attribute {name!r}")
    return getattr(import_module(f"tndpq.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "testing"]
