"""The SQL by which a grouping makes fewer cells: of numbers, weights, times and filtered rows."""

from collections.abc import Sequence

from tndpq.tables.engines.raw import AS_IT_IS, Box, Key
from tndpq.tables.engines.sql import NUMERIC, as_text, literal


def filtered(relation: str, boxes: Sequence[Box], types: Sequence[str]) -> str:
    numbers, texts = ["*"], {}
    for key in boxes[0]:
        kind = types[key.column]
        texts[key] = as_text(f"c{key.column}", kind)
        if reducible(key, kind):
            numbers.append(f"{plain_number(key, kind)} AS number{key.column}")
            texts[key] = text_or_stand_in(texts[key], reduced(key, kind), key.stand_ins(kind == "FLOAT"))
    tests = (" AND ".join(f"{texts[k]} IN ({', '.join(map(literal, box[k]))})" for k in box) for box in boxes)
    return f"(FROM (SELECT {', '.join(numbers)} FROM {relation}) WHERE {' OR '.join(tests)})"


def reducible(key: Key, kind: str) -> bool:
    return bool(key.cuts and (kind == "VARCHAR" or NUMERIC.fullmatch(kind)))


def text_or_stand_in(text: str, slot: str, stand_ins: list[str]) -> str:
    return f"CASE WHEN {slot} = {AS_IT_IS} THEN {text} ELSE {stand_ins}[{slot} + 1] END"


def plain_number(key: Key, kind: str) -> str:
    """Return the cell as a float if it is a plain number, and else null."""
    cell = f"c{key.column}"
    if kind == "VARCHAR":
        digits = f"replace({cell}, ',', '.')" if key.mark == "," else cell
        return f"CASE WHEN regexp_full_match({cell}, '{key.plain}') THEN TRY_CAST({digits} AS DOUBLE) END"
    number = f"CAST({cell} AS DOUBLE)"
    return f"CASE WHEN isfinite({cell}) THEN {number} END" if kind in ("FLOAT", "DOUBLE") else number


def reduced(key: Key, kind: str) -> str:
    """Return the cell's slot: how many bands lie below its number, unless it is in one or has no number."""
    number, bands = f"number{key.column}", key.bands(kind == "FLOAT")
    cases = [f"WHEN {number} > '{bands[-1][1]!r}'::DOUBLE THEN {len(bands)}"]
    for slot, (low, high) in enumerate(bands):
        cases.append(f"WHEN {number} < '{low!r}'::DOUBLE THEN {slot}")
        cases.append(f"WHEN {number} <= '{high!r}'::DOUBLE THEN {AS_IT_IS}")
    return f"CASE {' '.join(cases)} ELSE {AS_IT_IS} END"


def summed(key: Key, kind: str, fractions: bool) -> tuple[str, list[str], str]:
    """Return a weight's slot, the unit that each slot stands for, and how many of its unit a row weighs."""
    cell = f"c{key.column}"
    text = as_text(cell, kind)
    if NUMERIC.fullmatch(kind):
        whole = f"{cell} BETWEEN 1 AND {2**24 if kind == 'FLOAT' else 10**15} AND {cell} = trunc({cell})"
    else:
        cell, zero = text, "([.]0)?" if key.mark == "." else ""
        whole = f"regexp_full_match({text}, ' *[1-9][0-9]{{0,14}}{zero} *')"
    cases = [(whole, "1", f"CAST({cell} AS BIGINT)")]
    if fractions and key.mark == ".":
        plain = f"regexp_full_match({text}, '(0|[1-9][0-9]{{0,7}})[.][0-9]{{1,20}}')"
        digits = f"split_part({text}, '.', 1) || rpad(split_part({text}, '.', 2), 20, '0')"
        cases.append((f"{plain} AND trim({text}, '0.') != ''", "1e-20", f"CAST({digits} AS HUGEINT)"))
    slots = " ".join(f"WHEN {test} THEN {slot}" for slot, (test, _, _) in enumerate(cases))
    shares = " ".join(f"WHEN slot{key.column} = {n} THEN {share}" for n, (_, _, share) in enumerate(cases))
    return f"CASE {slots} ELSE {AS_IT_IS} END", [unit for _, unit, _ in cases], f"CASE {shares} ELSE 1 END"


def shortened(relation: str, keys: Sequence[Key], types: Sequence[str]) -> str:
    """Return the relation with the times shortened in each column whose key has a clock."""

    def replaced(cell: str, rules: Sequence[tuple[str, str]]) -> str:
        for pattern, replacement in rules:
            cell = f"regexp_replace({cell}, {literal(pattern)}, {literal(replacement)})"
        return cell

    texts, short = [], []
    for column, clock in ((key.column, key.clock) for key in keys if key.clock):
        cell = f"c{column}"
        cases = [f"WHEN NOT contains({cell}, ':') THEN {cell}"]
        cases += [f"WHEN starts_with({cell}, {literal(text)}) THEN {cell}" for text in clock.kept]
        if clock.near:
            cases.append(
                f"WHEN regexp_matches({cell}, {literal(clock.near)}) THEN {replaced(cell, clock.close)}"
            )
        texts.append(f"{as_text(cell, types[column])} AS {cell}")
        short.append(f"CASE {' '.join(cases)} ELSE {replaced(cell, clock.far)} END AS {cell}")
    relation = f"(SELECT * REPLACE ({', '.join(texts)}) FROM {relation})"
    return f"(SELECT * REPLACE ({', '.join(short)}) FROM {relation})"
