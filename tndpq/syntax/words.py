"""Words, strings and numbers, as both the parser and the printer must see them."""

import json
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction

from tndpq.kernel.refusal import DIGITS
from tndpq.text import is_visible

NUMBER = re.compile(r"-?(?:[0-9]*\.[0-9]+|[0-9]+)(?:[eE][+-]?[0-9]+)?")
STRING = r'"(?:[^"\\]|\\.)*"'
_PLAIN = re.compile(r"[A-Za-z0-9_]+")


class Slip(Exception):
    """Text that fits the grammar and still cannot be read. `token` is the part at fault."""

    def __init__(self, token: str, message: str, help: str = "", code: str = "syntax") -> None:
        super().__init__(message)
        self.token, self.message, self.help, self.code = token, message, help, code


def is_letter(char: str) -> bool:
    return char == "_" or unicodedata.category(char)[0] in "LM" or char.isdecimal()


def is_word(text: str) -> bool:
    """Return whether this can be written without quotes."""
    if text.isascii():
        return bool(_PLAIN.fullmatch(text) or NUMBER.fullmatch(text))
    return is_visible(text) and all(map(is_letter, text))


def unquoted(token: str) -> str:
    """Return the text of a word or a string."""
    if token.startswith('"'):
        try:
            return str(json.loads(token, strict=False))
        except ValueError:
            raise Slip(token, "this string has an unknown escape", "write a backslash as `\\\\`") from None
    if not token.isascii() or "\x7f" in token:
        for char in token:
            if not is_letter(char):
                called = unicodedata.name(char, "a control character").lower()
                message = f"a word cannot hold U+{ord(char):04X} ({called})"
                raise Slip(token, message, "remove it, or quote the word")
    return str(token)


def quoted(text: str) -> str:
    """Return a string that stays on one line and hides nothing."""
    string = json.dumps(text, ensure_ascii=False)
    return "".join(char if is_visible(char) else json.dumps(char)[1:-1] for char in string)


def decimal(token: str) -> Decimal:
    if not NUMBER.fullmatch(token):
        raise Slip(token, f"`{token}` is not a number", "write a number such as 0.6, 3/5 or 60%")
    digits, _, exponent = token.lower().partition("e")
    if len(exponent) > 9 or len(digits) + abs(int(exponent or 0)) > DIGITS + 20:
        raise Slip(token, f"this number passes the limit of {DIGITS:,} digits", code="limit")
    return Decimal(token)


def whole(token: str) -> int:
    number = Fraction(decimal(token))
    if number.denominator != 1 or number < 0:
        raise Slip(token, f"`{token}` is not a whole number")
    return number.numerator
