"""A path of classifiers that was fixed before the rows were seen."""

from tndpq.kernel.context import Context, Names
from tndpq.kernel.record import Record
from tndpq.kernel.values import Value


class Sweep(Record):
    """Along the `path`, the share of `value` is expected to fall most for the first people in `order`."""

    path: Names
    value: Value
    order: tuple[Context, ...]
