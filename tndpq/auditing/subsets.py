"""The subsets of variables that an audit goes through."""

from collections.abc import Sequence
from itertools import combinations

from tndpq import limits
from tndpq.errors import TndpqError


def subsets(names: Sequence[str]) -> list[tuple[str, ...]]:
    """All of them, the smallest first."""
    return [subset for size in range(len(names) + 1) for subset in combinations(names, size)]


def require_protected(protected: Sequence[str]) -> None:
    if not protected:
        raise TndpqError("usage", "no variable is protected", "name one or more: --protected sex,race")


def require_few_subsets(protected: Sequence[str], given: Sequence[str], every_subset: bool) -> None:
    givens = 2 ** len(given) if every_subset else 1
    if (2 ** len(protected) - 1) * givens > limits.FINDINGS:
        message = f"these variables have more than the limit of {limits.FINDINGS:,} subsets"
        raise TndpqError("limit", message, "name fewer in --protected or --given")
