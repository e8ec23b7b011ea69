"""Chouldechova's identity, solved by SymPy for the quantity that is left out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy

from tndpq.auditing.flags import share
from tndpq.errors import TndpqError
from tndpq.observational.impossibilities import Impossibility, impossibilities
from tndpq.text import listing

NAMES = {"prevalence": "p", "fpr": "FPR", "fnr": "FNR", "ppv": "PPV"}
SYMBOLS = {name: sympy.Symbol(letters) for name, letters in NAMES.items()}
IDENTITY_TEXT = "FPR = p/(1 − p) · (1 − PPV)/PPV · (1 − FNR)"
_P, _FPR, _FNR, _PPV = SYMBOLS.values()
IDENTITY = sympy.Eq(_FPR, _P / (1 - _P) * (1 - _PPV) / _PPV * (1 - _FNR))
# Without its denominators, the identity also holds where PPV is 0.
_CLEARED = sympy.numer(sympy.together(IDENTITY.lhs - IDENTITY.rhs))
_FLAGGED = _P * (1 - _FNR) + (1 - _P) * _FPR
_MOST_DIGITS = 100


@dataclass(frozen=True)
class Expression:
    exact: str
    value: float | None


@dataclass(frozen=True)
class Solution:
    given: dict[str, Expression]
    unknown: str
    result: Expression | None
    reason: str | None


@dataclass(frozen=True)
class TwoBaseRates:
    odds_ratio: Expression
    must_differ: list[str]
    sentence: str


@dataclass(frozen=True)
class Tradeoff:
    identity: str
    solutions: list[Solution]
    two_base_rates: TwoBaseRates | None
    impossibilities: list[Impossibility]


def _term(text: str, flag: str) -> Any:
    """Return a number or a symbol for SymPy. The text is never evaluated."""
    if re.fullmatch(r"[^\W\d]\w{0,40}", text := text.strip()) and text.lower() not in ("nan", "inf"):
        return sympy.Symbol(text)
    number = share(text, flag)
    if number.denominator > 10**_MOST_DIGITS:
        raise TndpqError("limit", f"--{flag} has more than {_MOST_DIGITS} digits", "round it")
    if flag == "prevalence" and number in (0, 1):
        message = f"at a prevalence of {number}, {'FPR' if number else 'FNR'} is undefined"
        raise TndpqError("usage", message, "give one strictly between 0 and 1")
    return sympy.Rational(number.numerator, number.denominator)


def _shown(term: Any) -> Expression:
    return Expression(str(term), float(Fraction(term.p, term.q)) if term.is_Rational else None)


def _solve(unknown: str, known: Mapping[str, Any]) -> tuple[Any, str]:
    """Return the value of the unknown, or else the reason why it has none."""
    x, name = sympy.Dummy(), NAMES[unknown]
    terms = {SYMBOLS[quantity]: term for quantity, term in known.items()} | {SYMBOLS[unknown]: x}
    equation, flagged = (sympy.expand(formula.xreplace(terms)) for formula in (_CLEARED, _FLAGGED))
    solutions = sympy.solve(equation, x) if equation.has(x) else []
    if flagged == 0 or (solutions and sympy.simplify(flagged.xreplace({x: solutions[0]})) == 0):
        return None, "nobody would be flagged, so PPV is undefined"
    if not solutions:
        return None, f"these rates leave {name} open" if equation == 0 else f"no {name} gives these rates"
    value = sympy.factor(solutions[0])
    if value.is_Rational and not (0 < value < 1 if unknown == "prevalence" else 0 <= value <= 1):
        return None, f"no classifier has these rates: {name} would have to be {sympy.N(value, 4)}"
    return (value if value.is_Rational else _readable(unknown, known)), ""


def _readable(unknown: str, known: Mapping[str, Any]) -> Any:
    """Return the solution with each 1 − x kept whole, where SymPy would multiply it out."""
    terms, rests = {**SYMBOLS, **known, unknown: (x := sympy.Dummy())}, {unknown: 1 - x}
    for name in terms.keys() - {unknown}:
        term = terms[name]
        rests[name] = sympy.Symbol(f"(1 - {term})") if term.is_Symbol else 1 - term
        terms[name] = sympy.Symbol(f"({term})") if term.is_Add else term
    false, true = rests["prevalence"] * terms["fpr"], terms["prevalence"] * rests["fnr"]
    return sympy.solve(terms["ppv"] * false - rests["ppv"] * true, x)[0]


def tradeoff(
    prevalences: Sequence[str], rates: Mapping[str, str | None], solve: str | None = None
) -> Tradeoff:
    """Solve the identity. All the prevalences share the `rates`: `fpr`, `fnr` or `tpr`, and `ppv`."""
    shared = {name: _term(text, name) for name, text in rates.items() if text is not None}
    if "tpr" in shared:
        if "fnr" in shared:
            raise TndpqError("usage", "--tpr and --fnr say the same thing", "give one of them")
        shared["fnr"] = 1 - shared.pop("tpr")
    bases = [_term(text, "prevalence") for text in prevalences]
    if len(bases) > 2:
        raise TndpqError("usage", "there are more than two prevalences", "give one, or two to compare")
    left_out = [name for name in NAMES if name not in shared and not (name == "prevalence" and bases)]
    if not left_out or (solve and solve not in left_out):
        message = f"{NAMES[solve]} is both given and to be solved for" if solve else "all four are given"
        raise TndpqError("usage", message, "leave out the one to solve for")
    unknowns = [solve] if solve else left_out
    groups = [shared | {"prevalence": base} for base in bases] or [shared]
    solved = [(unknown, known, *_solve(unknown, known)) for unknown in unknowns for known in groups]
    if all(value is None for *_, value, _ in solved):
        raise TndpqError("no-solution", solved[0][3], "change one of the rates")
    completed = [known | {unknown: value} for unknown, known, value, _ in solved]
    quantities = completed if len(unknowns) == 1 else groups
    solutions = []
    for unknown, known, value, reason in solved:
        given = {name: _shown(known[name]) for name in NAMES if name in known}
        solutions.append(Solution(given, unknown, None if value is None else _shown(value), reason or None))
    two = _two_base_rates(quantities, shared) if len(bases) == 2 else None
    return Tradeoff(IDENTITY_TEXT, solutions, two, _impossibilities(quantities))


def _two_base_rates(groups: Sequence[Mapping[str, Any]], shared: Mapping[str, Any]) -> TwoBaseRates:
    first, second = (group["prevalence"] for group in groups)
    odds_ratio = sympy.factor(second / (1 - second) * (1 - first) / first)
    free = [name for name in ("fpr", "fnr", "ppv") if name not in shared]
    equal, letters = (listing([NAMES[name] for name in names]) for names in (shared, free))
    # The identity has no hold on a flag that is never wrong or never right.
    edges = {"fpr": (0,), "fnr": (1,), "ppv": (0, 1)}
    if first == second:
        return TwoBaseRates(_shown(odds_ratio), [], "The base rates are equal, so nothing has to differ.")
    if any(term in edges[name] for name, term in shared.items()):
        sentence = "A flag that is always right, or always wrong, can have these rates in both groups."
        return TwoBaseRates(_shown(odds_ratio), [], sentence)
    sentence = f"{letters} has to differ" if len(free) == 1 else f"at least one of {letters} has to differ"
    sentence = f"With the same {equal} in both groups, {sentence}" if shared else f"A{sentence[1:]}"
    sentence += "." if "ppv" in shared or len(free) == 1 else ", unless PPV is 0 or 1."
    sentence += "" if odds_ratio.is_Rational else " This takes the base rates to differ."
    return TwoBaseRates(_shown(odds_ratio), free, sentence)


def _impossibilities(groups: Sequence[Mapping[str, Any]]) -> list[Impossibility]:
    """Return the impossibility results, with the hypotheses that the numbers settle."""

    def numbers(name: str) -> list[Any]:
        terms = [group.get(name) for group in groups]
        return terms if all(term is not None and term.is_Rational for term in terms) else []

    bases, fprs, fnrs = numbers("prevalence"), numbers("fpr"), numbers("fnr")
    return impossibilities(
        differ=bases[0] != bases[1] if len(bases) == 2 else None,
        informative=any(a + b != 1 for a, b in zip(fprs, fnrs, strict=True)) if fprs and fnrs else None,
        fpr_inside=all(0 < fpr < 1 for fpr in fprs) if fprs else None,
    )
