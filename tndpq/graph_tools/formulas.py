"""The formula that a derivation gives for an effect, and its spelling."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tndpq import limits
from tndpq.errors import TndpqError
from tndpq.graphs.identification import Derivation
from tndpq.syntax import printer


@dataclass(frozen=True, order=True)
class Symbol:
    """A value of a `variable`. `primes` tell it from others of the same variable."""

    variable: str
    primes: int = 0


@dataclass(frozen=True)
class Probability:
    of: tuple[Symbol, ...]
    given: tuple[Symbol, ...]


@dataclass(frozen=True)
class Sum:
    """The product of the `factors`, summed `over` these symbols, if there are any."""

    over: tuple[Symbol, ...]
    factors: tuple["Formula", ...]


@dataclass(frozen=True)
class Quotient:
    numerator: "Formula"
    denominator: "Formula"


Formula = Probability | Sum | Quotient
_STACKED = 4
"""The most terms in a fraction, which cannot be broken into lines."""


class Notation(NamedTuple):
    """How a formula is spelt: its names, and a template for each of its other parts."""

    name: Callable[[str], str] = printer.name
    given: str = "{} | {}"
    do: str = "do({})"
    sum: str = "sum_{{{}}} {}"
    times: str = " * "
    quotient: str = "[{}] / [{}]"
    brackets: str = "[{}]"
    stacked: str | None = None
    """A quotient of few terms, if that is set another way."""

    def symbols(self, symbols: Iterable[Symbol]) -> str:
        return ", ".join(self.name(symbol.variable) + "'" * symbol.primes for symbol in symbols)

    def probability(self, of: Iterable[Symbol], *given: str) -> str:
        left, right = self.symbols(of), ", ".join(filter(None, given))
        return f"P({self.given.format(left, right) if right else left})"

    def spelt(self, formula: Formula) -> str:
        """Return the formula. A sum reaches to the end of the brackets that it stands in."""
        if isinstance(formula, Probability):
            return self.probability(formula.of, self.symbols(formula.given))
        if isinstance(formula, Quotient):
            template = self.stacked if self.stacked and _terms(formula) <= _STACKED else self.quotient
            return template.format(self.spelt(formula.numerator), self.spelt(formula.denominator))
        *first, last = formula.factors
        factors = [
            self.brackets.format(self.spelt(f)) if isinstance(f, Sum) else self.spelt(f) for f in first
        ]
        product = self.times.join([*factors, self.spelt(last)])
        return self.sum.format(self.symbols(formula.over), product) if formula.over else product


def _terms(formula: Formula) -> int:
    if isinstance(formula, Probability):
        return 1
    parts = formula.factors if isinstance(formula, Sum) else (formula.numerator, formula.denominator)
    return sum(map(_terms, parts))


def plain_symbols(variables: Iterable[str]) -> tuple[Symbol, ...]:
    return tuple(sorted(map(Symbol, variables)))


def formula_of(derivation: Derivation) -> tuple[Formula, tuple[str, ...]]:
    """Return the formula, and the variables in it that may have any value."""
    asked = {symbol.variable: symbol for symbol in plain_symbols(frozenset[str]().union(*derivation.shape))}
    reader = _Reader()
    reader.read(derivation, asked)
    # Once more, so that no sum is over a symbol that is free elsewhere.
    free = {symbol.variable: symbol for symbol in plain_symbols(reader.free)}
    return _Reader().read(derivation, asked | free), tuple(free)


class _Reader:
    def __init__(self) -> None:
        self.free, self._terms = set[str](), 0

    def read(self, derivation: Derivation, symbols: Mapping[str, Symbol]) -> Formula:
        shape, rule = derivation.shape, derivation.rule
        if rule == "observed":
            self._terms += 1
            if self._terms > limits.FORMULA_TERMS:
                message = f"the graph fixes this effect, by a formula of over {limits.FORMULA_TERMS:,} terms"
                raise TndpqError("limit", message, "join variables, or use a smaller graph")
            self.free |= (shape.right | shape.atomic) - symbols.keys()
            of, given = (
                [symbols.get(n, Symbol(n)) for n in sorted(part)] for part in (shape.right, shape.atomic)
            )
            return Probability(tuple(of), tuple(given))
        over: tuple[Symbol, ...] = ()
        if rule == "total":
            (name,) = derivation.premises[0].shape.right
            over = (Symbol(name, symbols[name].primes + 1 if name in symbols else 0),)
            symbols = {**symbols, name: over[0]}
        first, *others = (self.read(premise, symbols) for premise in derivation.premises)
        if rule == "same":
            return first
        if rule == "quotient":
            return Quotient(first, others[0])
        last = others[0]
        # Two sums become one, where that leaves the formula easy to read.
        if isinstance(last, Sum) and (not last.over or (over and isinstance(first, Probability))):
            return Sum((*over, *last.over), (first, *last.factors))
        return Sum(over, (first, last))
