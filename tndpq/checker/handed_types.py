"""The types in which a certificate says that a model was handed its inputs."""

from collections.abc import Iterator, Set

from tndpq.checker.origins import Provenance
from tndpq.kernel.values import Value
from tndpq.syntax.statements import Handed


def telling_types(provenance: Provenance, protected: Set[str]) -> Iterator[Handed]:
    """Yield the inputs whose type could hide a gap: a model that knows 1 may ignore "1".

    They are any text that passes for numbers or truth values, and what is protected and not text.
    """
    for handed in provenance.handed:
        if provenance.table is None or not provenance.table.has(handed.variable):
            continue
        if handed.kind in ("text", "category"):
            cells = provenance.table.count([provenance.table.spelling(handed.variable)])
            if all(_passes_for_typed(cell) for (cell,) in cells):
                yield handed
        elif handed.variable in protected:
            yield handed


def _passes_for_typed(cell: object) -> bool:
    return isinstance(cell, Value) and (cell.number is not None or cell in ("true", "false", "(empty)"))
