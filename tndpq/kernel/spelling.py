"""Whether one name looks like a slip for another."""

import re
import unicodedata
from itertools import zip_longest


def _shared(one: str, other: str) -> int:
    return next((at for at, pair in enumerate(zip_longest(one, other)) if pair[0] != pair[1]), len(one))


def folded(name: str) -> str:
    """Return the name without letter case, spaces or Unicode form, as it finds its column."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_slip(one: str, other: str) -> bool:
    """Return whether they differ only in case, punctuation or one letter. Digits count: x1 is not x2."""
    one, other = (re.sub(r"[\W_]", "", name.casefold()) for name in (one, other))
    if one == other:
        return True
    if min(len(one), len(other)) < 2 or max(len(one), len(other)) < 3:
        return False
    start = _shared(one, other)
    one, other = one[start:][::-1], other[start:][::-1]
    end = _shared(one, other)
    one, other = one[end:], other[end:]
    swapped = len(one) == 2 and one == other[::-1]
    return (swapped or max(len(one), len(other)) == 1) and (one + other).isalpha()
