"""The check that a test for some values does not pass over another spelling of one, or of an empty cell."""

import re
import shlex
from collections.abc import Collection, Iterable

from tndpq.errors import TndpqError
from tndpq.kernel.values import Value
from tndpq.table_spec import TableSpec
from tndpq.tables.read.cells import NO_NUMBER, how_to_drop

_SHORT = {"y": "yes", "n": "no", "t": "true", "f": "false"}
_JOINTS = re.compile(r"(?<=[^\W\d_])[ _.-]+(?=[^\W\d_])")


def _bare(value: Value) -> str:
    """Without the marks that carry no meaning. Those of `A-` and `>50K` do."""
    word = _JOINTS.sub("", value.strip(" .,;:!'\"`"))
    return _SHORT.get(word, word)


def stray_value(
    spec: TableSpec, column: str, named: Collection[Value], found: Iterable[Value], about: object = None
) -> TndpqError | None:
    """The error, if a decision that tests for the `named` values passes over one. A declared one is meant."""
    if column in spec.ranges:
        return None
    words = {_bare(value): value for value in named if value and value.number is None}
    for value in sorted({each for each in found if each and each.number is None}.difference(named)):
        if value in NO_NUMBER:
            meaning, way = "an empty cell", how_to_drop(value.spelling)
        elif _bare(value) in words and column not in spec.distinct:
            meaning, way = f"`{words[_bare(value)]}`", "if it does, name both in the test"
        else:
            continue
        declared = f"--values {shlex.quote(f'{column} = …')}"
        return TndpqError(
            "no-positive",
            f"`{column}` holds `{value}`, which may mean {meaning}, but would count as any other value",
            f"{way}; if it is a value of its own, declare them all with {declared}",
            about=about,
        )
    return None
