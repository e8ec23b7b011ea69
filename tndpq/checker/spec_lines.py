"""A table's specification as the lines of a proof. Checking a file never needs this."""

from tndpq.syntax import statements as s
from tndpq.table_spec import TableSpec


def spec_statements(path: str, spec: TableSpec) -> list[s.Declaration]:
    """Return the lines that declare this spec for the table at `path`."""
    in_slices = () if spec.slice_weight is None else (spec.slice_weight, spec.by)
    lines: list[s.Declaration | None] = [
        s.DataLine(path, spec.exact, spec.sha256, tuple(spec.options.items())),
        None if spec.weight is None else s.WeightLine(spec.weight, *in_slices),
        s.MissingLine(spec.missing) if spec.missing else None,
        s.DistinctLine(spec.distinct) if spec.distinct else None,
        None if spec.unit is None else s.UnitLine(spec.unit, spec.by),
        s.Looks(spec.looks) if spec.looks > 1 else None,
        s.Waive(tuple(sorted(spec.waived))) if spec.waived else None,
        *spec.lets,
        *spec.wheres,
        *spec.probabilities,
        *spec.memberships,
        *(s.Range(variable, values) for variable, values in spec.ranges.items()),
        None if spec.target is None else s.Target(spec.target),
    ]
    return [line for line in lines if line is not None]
