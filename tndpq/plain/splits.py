"""A tree of splits as text: `3:0-7,9` is a division, `3':1` one of the second twin's, and `.` a whole box."""

import hashlib
import re
from functools import lru_cache
from pathlib import Path

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.files import decode
from tndpq.kernel.step import Division, Hint, Splits
from tndpq.plain.documents import pinned_bytes

_DIVISION = re.compile(r"([0-9]{1,9})('?):([0-9,-]+)")
_HINT = re.compile(r"(layer|lemma|relu|gap|line|empty):((?:-?[0-9]{1,40},)*+(?:-?[0-9]{1,40})?)")
_RUN = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9}))?")


def splits_text(splits: Splits, between: str = " ") -> str:
    return between.join("." if division is None else _word(division) for division in splits)


def _word(division: Division | Hint) -> str:
    if isinstance(division, Hint):
        return f"{division.word}:{','.join(map(str, division.numbers))}"
    place, second, runs = division
    pieces = ",".join(str(low) if low == high else f"{low}-{high}" for low, high in runs)
    return f"{place}':{pieces}" if second else f"{place}:{pieces}"


def splits_bytes(splits: Splits) -> tuple[bytes, str]:
    """Return a file of splits, and its SHA-256."""
    raw = (splits_text(splits, "\n") + "\n").encode()
    return raw, hashlib.sha256(raw).hexdigest()


def parse_splits(text: str, name: str = "the text") -> Splits:
    words = text.split(maxsplit=2 * limits.SPLITS + 1)
    if len(words) > 2 * limits.SPLITS + 1:
        raise TndpqError("limit", f"{name} has more than the limit of {limits.SPLITS:,} splits")
    if not words:
        raise TndpqError("model", f"{name} holds no tree of splits")
    read, splits = lru_cache(2**16)(_division), list[Division | Hint | None]()
    for number, word in enumerate(words, 1):
        splits.append(None if word == "." else read(word))
        if word != "." and splits[-1] is None:
            message = f"{name} is no tree of splits: its entry {number:,} is neither `.` nor like `3:0-7,9`"
            raise TndpqError("model", message, "find the splits again with `by auto`")
    return tuple(splits)


def _division(word: str) -> Division | Hint | None:
    if match := _HINT.fullmatch(word):
        return Hint(match[1], tuple(map(int, filter(None, match[2].split(",")))))
    if not (match := _DIVISION.fullmatch(word)):
        return None
    parts = match[3].split(",", limits.MODEL_CATEGORIES)
    runs = [(int(run[1]), int(run[2] or run[1])) for part in parts if (run := _RUN.fullmatch(part))]
    return (int(match[1]), bool(match[2]), tuple(runs)) if len(runs) == len(parts) else None


def read_splits(path: Path, sha256: str | None = None) -> Splits:
    return parse_splits(decode(pinned_bytes(path, sha256), str(path)), f"`{path}`")
