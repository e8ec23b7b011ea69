"""The part of UBJSON that XGBoost writes, read as data so that a model is checked before XGBoost sees it."""

import struct
from typing import Any

import numpy as np

from tndpq.models.loading.trees import DamagedModel

_NUMBERS = {b"i": ">b", b"U": ">B", b"I": ">h", b"l": ">i", b"L": ">q", b"d": ">f", b"D": ">d"}
_CONSTANTS = {b"Z": None, b"T": True, b"F": False}


def read_ubjson(content: bytes) -> Any:
    """Return the document, with a typed list as an array. Raise `ValueError` for damage."""
    return _Cursor(content).value()


class _Cursor:
    def __init__(self, content: bytes) -> None:
        self._content, self._at = content, 0

    def _take(self, size: int) -> bytes:
        if not 0 <= size <= len(self._content) - self._at:
            raise DamagedModel("UBJSON that ends too soon")
        self._at += size
        return self._content[self._at - size : self._at]

    def _skips(self, mark: bytes) -> bool:
        present = self._content.startswith(mark, self._at)
        self._at += present
        return present

    def _number(self, mark: bytes) -> Any:
        if mark not in _NUMBERS:
            raise DamagedModel(f"broken UBJSON at byte {self._at:,}")
        return struct.unpack(_NUMBERS[mark], self._take(struct.calcsize(_NUMBERS[mark])))[0]

    def _count(self) -> int:
        return int(self._number(self._take(1)))

    def _text(self) -> str:
        return self._take(self._count()).decode()

    def value(self) -> Any:
        mark = self._take(1)
        if mark == b"{":
            members = {}
            while not self._skips(b"}"):
                key = self._text()
                members[key] = self.value()
            return members
        if mark == b"[":
            return self._list()
        if mark == b"S":
            return self._text()
        return _CONSTANTS[mark] if mark in _CONSTANTS else self._number(mark)

    def _list(self) -> Any:
        if self._skips(b"$"):
            if (kind := _NUMBERS.get(self._take(1))) is None or not self._skips(b"#"):
                raise DamagedModel(f"broken UBJSON at byte {self._at:,}")
            return np.frombuffer(self._take(self._count() * struct.calcsize(kind)), kind)
        if self._skips(b"#"):
            return [self.value() for _ in range(self._count())]
        items = []
        while not self._skips(b"]"):
            items.append(self.value())
        return items
