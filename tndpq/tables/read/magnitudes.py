"""The numbers behind ordered values that are spelt as text: amounts, dates, durations, intervals."""

import re
from collections.abc import Callable, Collection, Mapping
from decimal import Decimal

from tndpq.dates import DAY, EPOCH, span_of
from tndpq.kernel.values import Value
from tndpq.tables.read.cells import readings
from tndpq.tables.read.times import holds_days

Numbers = dict[Value, Decimal]

_CODES = "USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR|KRW|SGD|HKD"
_SIGN = rf"(?:[A-Z]{{0,3}}[$¢£¤¥֏৳฿៛\u20a0-\u20c0円元]|{_CODES}|(?i:kr|zł|kč|ft|fr|rs|lei)\.?)"
_DIGITS = r"[+−-]?[0-9.,][0-9.,'’ \u00a0\u2009\u202f]*"
_AMOUNT = re.compile(rf"(\(?)([+−-]?)\s*(?:({_SIGN})\s*(\(?)({_DIGITS})\)?|({_DIGITS})({_SIGN})\)?)")
_WITH_POINTS = frozenset(("$", "US$", "USD", "£", "GBP", "¥", "₹"))
"""After these signs, a comma before three digits marks thousands."""
_LAKHS = re.compile(r"[+-]?[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}(?:\.[0-9]+)?")
_DURATION = re.compile(r"(?:(-?[0-9]+) days?,? )?([0-9]+):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?")
_INTERVAL = re.compile(r"[(\[]([^,]+), ?([^,]+)[)\]]")


def _amount(text: str) -> tuple[str, str] | None:
    """Return the currency and the number, as they are written. Brackets mean a negative amount."""
    if not (match := _AMOUNT.fullmatch(text)):
        return None
    outer, minus, before, inner, after, digits, sign = match.groups("")
    currency, number = before or sign, (after or digits).strip()
    number = number.replace(",", "") if _LAKHS.fullmatch(number) else number
    number = ("-" if outer or inner else minus) + number
    return (currency, number) if readings(number) else None


def amounts(values: Collection[Value], mark_of: Callable[[list[str], list[str]], str]) -> Numbers | None:
    """Return the numbers, if all are amounts of one currency or bare. An ambiguous mark is an error."""
    parsed = dict[Value, tuple[str, str]]()
    for value in values:
        if not (parts := ("", value.spelling) if readings(value.spelling) else _amount(value.spelling)):
            return None
        parsed[value] = parts
    if len(currencies := {currency for currency, _ in parsed.values()} - {""}) != 1:
        return None
    ways = {number: readings(number) for _, number in parsed.values()}
    written = list(ways)
    if all(len(by_mark) > 1 for by_mark in ways.values()):
        # No cell shows the mark. Money has no three decimals, so `€1.200` must not pass for 1.2.
        points = any("." in number for number in ways)
        written += ["0.5", "0,5"] if points else ["0.5"] if currencies <= _WITH_POINTS else []
    mark = mark_of([], written) or "."
    if not all(mark in by_mark for by_mark in ways.values()):
        return None
    return {value: Decimal(ways[number][mark]) for value, (_, number) in parsed.items()}


def may_be_dates(values: Collection[Value]) -> bool:
    return all(value.number is None and re.search("[0-9]", value) for value in values) and all(
        map(_is_date, values)
    )


def _is_date(value: Value) -> bool:
    text = value.spelling
    return bool(
        span_of(text) or holds_days([text]) or re.fullmatch("[0-9]{1,2}([/.-])[0-9]{1,2}\\1[0-9]{2}", text)
    )


def days(dates: Mapping[Value, Value]) -> Numbers:
    """The days since 1970 began, from each value's date in ISO 8601."""
    spans = {value: span_of(date.spelling) for value, date in dates.items()}
    return {value: round(Decimal(span.start - EPOCH) / DAY, 15) for value, span in spans.items() if span}


def seconds(values: Collection[Value]) -> Numbers | None:
    """If all are durations or times of day."""
    durations = Numbers()
    for value in values:
        if not (match := _DURATION.fullmatch(value)):
            return None
        whole_days, hours, minutes, rest = map(Decimal, match.groups("0"))
        durations[value] = ((whole_days * 24 + hours) * 60 + minutes) * 60 + rest
    return durations


def lower_ends(values: Collection[Value]) -> Numbers | None:
    """If all are intervals such as `(0, 5]`. One that has no lower end lies just below its upper end."""
    ends = Numbers()
    for value in values:
        if not (match := _INTERVAL.fullmatch(value)):
            return None
        unbounded = match[1] == "-inf"
        if (end := Value(match[2 if unbounded else 1]).number) is None:
            return None
        ends[value] = end - unbounded
    return ends


def lost_order(values: Collection[Value]) -> Value | None:
    """If most of these are amounts, dates or durations that got no numbers, the value most to blame."""
    texts = sorted(value for value in values if value and value.number is None)
    if len(values) < 3 or not texts:
        return None
    texts = texts[:: len(texts) // 1000 + 1]
    others = [
        value
        for value in texts
        if not (
            readings(text := value.spelling) or _amount(text) or _DURATION.fullmatch(text) or _is_date(value)
        )
    ]
    return (others or texts)[0] if 2 * len(others) < len(texts) else None
