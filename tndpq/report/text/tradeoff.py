"""The output of `tndpq tradeoff`."""

from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
_LETTERS = {"prevalence": "p", "fpr": "FPR", "fnr": "FNR", "ppv": "PPV"}
_APPLIES = {True: "Applies here", False: "Does not apply here", None: "In general"}
_MET = {True: " (met)", False: " (not met)", None: ""}


def _term(term: Json) -> str:
    exact, value = term["exact"], term["value"]
    return f"{exact} ({value:.4g})" if value is not None and "/" in exact else str(exact)


def _given(term: Json) -> str:
    short = f"{term['value']:.6g}" if term["value"] is not None else ""
    return short if short and float(short) == term["value"] else str(term["exact"])


def tradeoff_lines(result: Json) -> Iterator[str]:
    for solution in result["solutions"]:
        given = ", ".join(f"{_LETTERS[name]} = {_given(term)}" for name, term in solution["given"].items())
        found = solution["result"] and f"{_LETTERS[solution['unknown']]} = {_term(solution['result'])}"
        yield f"With {given}: " * bool(given) + (found or solution["reason"])
    if two := result["two_base_rates"]:
        yield from ("", two["sentence"])
        if two["must_differ"]:
            times = _term(two["odds_ratio"])
            yield f"Were FNR and PPV equal, the second FPR would be {times} times the first."
    yield from ("", f"Chouldechova's identity: {result['identity']}")
    if two or not result["solutions"][0]["given"]:
        for each in result["impossibilities"]:
            yield from ("", f"{_APPLIES[each['applies']]}: {each['conclusion'].lower()}")
            for at, hypothesis in enumerate(each["hypotheses"]):
                yield f"  {'and' if at else 'if'} {hypothesis['statement']}{_MET[hypothesis['met']]}"
