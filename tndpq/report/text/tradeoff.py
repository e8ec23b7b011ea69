"""The output of `tndpq tradeoff`."""

from collections.abc import Iterator

from tndpq.numerals import significant
from tndpq.observational.tradeoff import NAMES, Expression, Tradeoff

_APPLIES = {True: "Applies here", False: "Does not apply here", None: "In general"}
_MET = {True: " (met)", False: " (not met)", None: ""}


def _term(term: Expression) -> str:
    if term.value is None or "/" not in term.exact:
        return term.exact
    return f"{term.exact} ({significant(term.value, 4)})"


def _given(term: Expression) -> str:
    short = "" if term.value is None else significant(term.value, 6)
    return short if short and float(short) == term.value else term.exact


def tradeoff_lines(result: Tradeoff) -> Iterator[str]:
    for solution in result.solutions:
        given = ", ".join(f"{NAMES[name]} = {_given(term)}" for name, term in solution.given.items())
        answer = solution.result
        solved = f"{NAMES[solution.unknown]} = {_term(answer)}" if answer else solution.reason
        yield f"With {given}: {solved}" if given else str(solved)
    if two := result.two_base_rates:
        yield from ("", two.sentence)
        if two.must_differ:
            yield f"Were FNR and PPV equal, the second FPR would be {_term(two.odds_ratio)} times the first."
    yield from ("", f"Chouldechova's identity: {result.identity}")
    if two or not result.solutions[0].given:
        for theorem in result.impossibilities:
            yield from ("", f"{_APPLIES[theorem.applies]}: {theorem.conclusion.lower()}")
            for at, hypothesis in enumerate(theorem.hypotheses):
                yield f"  {'and' if at else 'if'} {hypothesis.statement}{_MET[hypothesis.met]}"
            if theorem.proof:
                yield f"  see {theorem.proof}"
