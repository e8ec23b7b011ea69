"""Only a library's own classes are read: a subclass, or a patched instance, might do anything."""

import sys
from typing import Any

from tndpq.models.loading.structure import parts
from tndpq.models.translations.transforms import Untranslatable

_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "optbinning", "statsmodels")


def _is_own(kind: type) -> bool:
    home = sys.modules.get(kind.__module__)
    return kind.__module__.partition(".")[0] in _LIBRARIES and getattr(home, kind.__name__, None) is kind


def class_of(part: Any) -> str:
    """Return the name of the part's class, or raise `Untranslatable` if that is not a library's own."""
    kind = type(part)
    if _is_own(kind):
        return kind.__name__
    for parent in kind.__mro__:
        abstract = parent.__name__.startswith(("_", "Base")) or "Mixin" in parent.__name__
        if _is_own(parent) and not abstract:
            template = "`{kind}` is a subclass of `{parent}`, and may answer otherwise"
            raise Untranslatable(template, kind=kind.__name__, parent=parent.__name__)
    raise unknown(part)


def unknown(part: Any) -> Untranslatable:
    return Untranslatable("it uses `{kind}`, which tndpq cannot read", kind=type(part).__name__)


def require_unpatched(estimator: Any) -> None:
    for part in parts(estimator):
        if _is_own(type(part)):
            require_own_methods(part)


def require_own_methods(part: Any) -> None:
    for name in getattr(part, "__dict__", ()):
        if callable(getattr(type(part), name, None)):
            template = "this `{kind}` has had its `{name}` replaced"
            raise Untranslatable(template, kind=type(part).__name__, name=name)
