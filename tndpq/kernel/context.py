"""Contexts and events: sets of values for some variables."""

from collections.abc import Container, Iterable, Sequence

from tndpq.kernel.refusal import Twice
from tndpq.kernel.values import Imposed, Value, Values

Names = tuple[str, ...]


class Context(tuple[tuple[str, Values], ...]):
    """A claim holds its pairs as they were written. `join` sorts them, and so does the kernel."""

    __slots__ = ()

    @staticmethod
    def of(variables: Sequence[str], key: Sequence[Value]) -> "Context":
        """Return the context with one value for each variable."""
        return Context(sorted((name, Values.of(value)) for name, value in zip(variables, key, strict=True)))

    @staticmethod
    def one(variable: str, values: Values) -> "Context":
        return Context([(variable, values)])

    @property
    def variables(self) -> Names:
        return tuple([variable for variable, _ in self])

    @property
    def atomic(self) -> "Context":
        """The part that blocks paths. The rest is compound."""
        return Context(pair for pair in self if pair[1].blocks)

    @property
    def single(self) -> "Context":
        """The part with one value, though that may be `missing`."""
        return Context(pair for pair in self if pair[1].single is not None)

    @property
    def imposed(self) -> "Context":
        """The part under `do`."""
        return Context(pair for pair in self if type(pair[1]) is Imposed)

    @property
    def observed(self) -> "Context":
        return Context(pair for pair in self if type(pair[1]) is not Imposed)

    @property
    def as_observed(self) -> "Context":
        """The same values, with none under `do`."""
        return Context((name, Values(values.members, values.negated)) for name, values in self)

    def join(self, *others: "Context") -> "Context":
        """Return one sorted context from several, which may not share a variable."""
        joined: dict[str, Values] = {}
        for part in (self, *others):
            for variable, values in part:
                if variable in joined:
                    raise Twice(variable)
                joined[variable] = values
        return Context(sorted(joined.items()))

    def admits(self, cell: Sequence[object]) -> bool:
        """Return whether it holds of a cell that begins with a value for each of its variables."""
        return all(cell[at] in values for at, (_, values) in enumerate(self))

    def only(self, variables: Container[str]) -> "Context":
        return Context(pair for pair in self if pair[0] in variables)

    def without(self, variables: Container[str | None]) -> "Context":
        return Context(pair for pair in self if pair[0] not in variables)

    def less(self, other: "Context") -> "Context":
        """Return the pairs that the other does not have."""
        held = set(other)
        return Context(pair for pair in self if pair not in held)


EVERYONE = Context()


def require_distinct(variables: Iterable[str]) -> None:
    seen: set[str] = set()
    for variable in variables:
        if variable in seen:
            raise Twice(variable)
        seen.add(variable)
