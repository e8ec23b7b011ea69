"""Which column or `let` each name stands for."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from copy import copy

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.kernel.names import Internal
from tndpq.table_spec import Let, TableSpec, columns_read
from tndpq.text import name_listing, suggest

_SUFFIX = "\0as written"


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold()).split())


class Names:
    """Checks a spec against a header, and keeps each column to one name."""

    def __init__(self, header: Sequence[str], spec: TableSpec, label: str, notes: Sequence[str] = ()) -> None:
        self.header, self._label, self._notes = header, label, tuple(notes)
        self.probability_variable = spec.probabilities[0].variable if spec.probabilities else None
        self.lets: dict[str, Let] = {}
        self._bound: dict[int, str] = {}
        self._alike: dict[str, list[int]] = {}
        for place, name in enumerate(header):
            self._alike.setdefault(folded(name), []).append(place)
        self.memberships: Set[str] = {line.variable for line in spec.memberships}
        for name in self.memberships:  # It stands for its probabilities, and not for a column of that name.
            self._alike.pop(folded(name), None)
        for let in spec.lets:
            self._add(let)
        for let in spec.lets:
            self._bind_read(columns_read(let.definition), let)
        self._depths: dict[str, int] = {}
        for let in spec.lets:
            self._depth(let, ())
        for where in spec.wheres:
            self._bind_read(columns_read(where.condition), where)
        if spec.weight is not None:
            self._bind_column(spec.weight, ("weight", spec.weight))
        if spec.unit is not None:
            self.bind(filter(None, [spec.unit, spec.by]), "unit")
        for line in spec.probabilities:
            self._bind_column(line.column, line)
        for group in spec.memberships:
            self._bind_column(group.column, group)
        if spec.target is not None:
            self.bind([spec.target], "target")
        self.bind(spec.ranges, "values")
        numbers = {spec.weight, self.probability_variable, *(line.column for line in spec.probabilities)}
        for name in spec.distinct:
            if name in self.lets or name in numbers:
                kind = "is a `let`" if name in self.lets else "stands for weights or probabilities"
                message = f"`{name}` {kind}, so it has no spellings to keep apart"
                advice = "name the column that it reads" if name in self.lets else "leave it out"
                raise TndpqError("declaration", message, advice, about=("distinct", name))
        self.bind(spec.distinct, "distinct")
        self._own = self._bound

    def renewed(self) -> "Names":
        """Return a copy in which only the spec's own names are bound."""
        twin = copy(self)
        twin._bound = self._own
        return twin

    @property
    def variables(self) -> list[str]:
        chance = [] if self.probability_variable is None else [self.probability_variable]
        return list(dict.fromkeys([*filter(None, self.header), *self.lets, *chance]))

    def has(self, name: str) -> bool:
        return name == self.probability_variable or name in self.lets or bool(self.columns(name))

    def columns(self, name: str) -> list[int]:
        """Return the copies of the column of this name: spelt just so, or else the only one spelt alike."""
        alike = self._alike.get(folded(name), [])
        exact = [place for place in alike if self.header[place] == name]
        trimmed = [place for place in alike if self.header[place] == name.strip()]
        return exact or trimmed or (alike if len({self.header[place] for place in alike}) == 1 else [])

    def spelling(self, name: str) -> str:
        """Return the name under which this one's column is already in use, if it is."""
        return next((self._bound.get(place, name) for place in self.columns(name)), name)

    def bind(self, names: Iterable[str], role: str = "variable") -> None:
        bound = dict(self._bound)
        for name in names:
            if name != self.probability_variable and name not in self.lets:
                self._claim(name, (role, name), bound)
        self._bound = bound

    @contextmanager
    def tentatively(self) -> Iterator[None]:
        """Forget the names bound within, if it fails."""
        before = self._bound
        try:
            yield
        except BaseException:
            self._bound = before
            raise

    def needed(self, names: Sequence[str]) -> tuple[list[str], list[Let]]:
        """Return the columns that these names come from, and the `let`s between, in their order."""
        seen, waiting = dict.fromkeys(names), list(names)
        while waiting:
            if let := self.lets.get(waiting.pop()):
                new = [name for name in columns_read(let.definition) if name not in seen]
                seen.update(dict.fromkeys(new))
                waiting += new
        lets = sorted((name for name in seen if name in self.lets), key=self._depths.__getitem__)
        return [name for name in seen if name not in self.lets], [self.lets[name] for name in lets]

    def _add(self, let: Let) -> None:
        if let.name in self.lets:
            raise TndpqError("let", f"`{let.name}` is defined twice", "rename or remove one", about=let)
        if let.name == self.probability_variable:
            message = f"`{let.name}` is both a `let` and the variable of a `probability` line"
            raise TndpqError("let", message, "give it another name", about=let)
        if alike := self._alike.get(folded(let.name)):
            message = f"`let {let.name}` would shadow the column `{self.header[alike[0]]}`"
            raise TndpqError("let", message, "give it another name", about=let)
        self.lets[let.name] = let

    def _depth(self, let: Let, above: tuple[str, ...]) -> int:
        if let.name in above:
            loop = above[above.index(let.name) :]
            last = next(other for other in reversed(self.lets.values()) if other.name in loop)
            message = f"`{let.name}` depends on itself: {' -> '.join((*loop, let.name))}"
            raise TndpqError("let", message, "define it from columns", about=last)
        if let.name not in self._depths and len(above) < limits.NESTING:
            read = (self.lets[name] for name in columns_read(let.definition) if name in self.lets)
            below = max((self._depth(other, (*above, let.name)) for other in read), default=0)
            self._depths[let.name] = 1 + below
        if self._depths.get(let.name, limits.NESTING + 1) > limits.NESTING:
            message = f"`let`s read one another deeper than the limit of {limits.NESTING}"
            raise TndpqError("limit", message, "define them from columns", about=let)
        return self._depths[let.name]

    def _bind_read(self, names: Iterable[str], about: object) -> None:
        for name in names:
            if name == self.probability_variable and not self.columns(name):
                fault = "has probabilities, not one value in each row, so a condition cannot read it"
                advice = "compare its probability column instead"
                raise TndpqError("unknown-column", f"`{name}` {fault}", advice, about=about)
            if name not in self.lets:
                self._claim(name, about, self._bound)

    def _bind_column(self, name: str, about: object) -> None:
        if name in self.lets:
            message = f"`{name}` is a `let`, but a column of numbers is needed here"
            raise TndpqError("let", message, about=about)
        self._claim(name, about, self._bound)

    def _claim(self, name: str, about: object, bound: dict[int, str]) -> None:
        columns = self.columns(name)
        if not columns and (alike := self._alike.get(folded(name))):
            spellings = name_listing(self.header[place] for place in alike)
            message = f"`{name}` could be any of the columns {spellings}"
            raise TndpqError("ambiguous-column", message, "write it exactly as the header does", about=about)
        if name in self.memberships:
            message = f"`{name}` is known only by probability, so no row has a value of it"
            raise TndpqError(
                "unknown-column", message, "it can only be protected, in whole groups", about=about
            )
        if not columns:
            advice = suggest(name, [other for other in self.variables if other != name], "columns")
            message = f"{self._label} has no column `{name}`"
            raise TndpqError("unknown-column", message, advice, notes=self._notes, about=about)
        if (first := bound.setdefault(columns[0], name)) != name:
            message = f"`{first}` and `{name}` are two names for the column `{self.header[columns[0]]}`"
            raise TndpqError("two-names", message, "use one spelling throughout", about=about)


def hidden_name(variable: str) -> str:
    """Return the name of the variable that keeps this one's merged spellings apart."""
    return Internal(variable + _SUFFIX)


def plain_name(variable: str) -> str:
    return variable.removesuffix(_SUFFIX) if isinstance(variable, Internal) else variable
