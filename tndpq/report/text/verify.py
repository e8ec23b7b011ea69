"""The result of `verify` in words, from its JSON form."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

from tndpq.numerals import amount
from tndpq.text import counted, listing, printable

Json = Mapping[str, Any]
WIDTH = 100
_PROXIES_SHOWN = 6
_FULL_FINDINGS = 8


def wrapped(text: str, indent: str = "", lead: str | None = None) -> list[str]:
    first = indent if lead is None else lead
    return textwrap.wrap(
        printable(text),
        WIDTH,
        initial_indent=first,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def group(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def title(finding: Json) -> str:
    return " × ".join(finding["protected"])


def percent(share: float) -> str:
    """A share that is not none, or not all, never reads as if it were."""
    text = f"{share:.1%}"
    return {"0.0%": "under 0.1%", "100.0%": "over 99.9%"}.get(text, text) if 0 < share < 1 else text


def pair_sentence(cell: Json, target: str, compared: str | None = None) -> str:
    """An individual and a twin. Without `compared`, rates of 1 and 0 are taken for two labels."""
    own, twin = sorted((cell["higher"], cell["lower"]), key=lambda side: not side["real"])
    digits = next((n for n in range(3, 12) if cell["gap"] >= 2 * 10**-n), 12)

    def answer(side: Json) -> str:
        if compared != "probabilities" and cell["gap"] == 1:
            return f"{target} is {side['answer']}"
        return f"P({target} is {cell['value']}) = {side['rate']:.{digits}f}"

    who = f"Row {cell['row']:,}, with" if cell["row"] else "Between two twins, neither in the table: with"
    flip = f" The label goes from {own['answer']} to {twin['answer']}."
    flip *= answer(own).startswith("P(") and own["answer"] != twin["answer"]
    same = f" Both have {group(cell['stratum'])}." if cell["stratum"] else ""
    first, second = (f"{group(side['group'])}: {answer(side)}." for side in (own, twin))
    return f"{who} {first} With {second}{flip}{same}"


def _individual_sentences(finding: Json, target: str) -> list[str]:
    found, said = finding["individuals"], []
    if found["changed"] or found["flipped"]:
        sentence = f"The output changes for {percent(found['changed'])} of the individuals"
        if found["largest"] is not None and found["changed"]:
            sentence += f" (largest gap between twins: {found['largest']:.3g})"
        if found["largest"] is not None and found["flipped"] is not None:
            sentence += f", and the label flips for {percent(found['flipped'])}"
        said.append(sentence + ".")
    return said + [pair_sentence(cell, target, found["compared"]) for cell in finding["cells"]]


def model_sentences(result: Json) -> list[str]:
    """What was asked of the model, and how noise is allowed for."""
    model = result["model"]
    noise = f"{model['noise']:.0e}".replace("e-0", "e-")
    if model["answers"] == "probabilities":
        beyond = ", on top of the tolerance" if result["tolerance"] else ""
        how = f"Probabilities may differ by {noise} as floating-point noise{beyond}."
    elif model["noise"]:
        how = f"Numbers within {noise} of each other, relative to their size, count as equal: that is noise."
    else:
        how = "Answers are compared exactly."
    return [
        f"Each individual is compared with twins that differ in nothing but {listing(result['protected'])}: "
        f"{counted(model['distinct_rows'], 'distinct row')} in "
        f"{counted(model['combinations'], 'combination')} of their values.",
        f"`fair` covers the rows tried, and no others. {how}",
    ]


def cell_sentence(cell: Json, target: str) -> str:
    if "row" in cell:
        return pair_sentence(cell, target)

    def side(found: Json) -> str:
        rows = (
            f"mean over {amount(found['n'])}"
            if found["k"] is None
            else f"{amount(found['k'])} of {amount(found['n'])}"
        )
        return f"{found['rate']:.1%} ({rows}) for {group(found['group'])}"

    among = f"With {group(cell['stratum'])}: " if cell["stratum"] else ""
    return f"{among}{target} is {cell['value']} in {side(cell['higher'])}, against {side(cell['lower'])}."


def effect_sentence(effect: Json, target: str) -> str:
    size = f"{100 * effect['gap']:.1f} points"
    if effect["low"] != effect["high"]:
        size += f" (interval {100 * effect['low']:.1f} to {100 * effect['high']:.1f})"
    over = f", on average over {effect['strata']:,} strata" if effect["strata"] > 1 else ""
    higher, lower = group(effect["higher"]), group(effect["lower"])
    return f"The rate of {target} {effect['value']} is {size} higher for {higher} than for {lower}{over}."


def finding_sentences(finding: Json, target: str) -> list[str]:
    """Everything that is said of a finding after its summary."""
    said = []
    if finding["gerrymandered"]:
        said.append("Gerrymandering: this intersection is unfair although none of its parts is shown to be.")
    if finding.get("individuals"):
        return said + _individual_sentences(finding, target) + list(finding["advice"])
    if (effect := finding["effect"]) and finding["verdict"] != "fair":
        repeats_cell = finding["cells"] and effect["strata"] == 1 and effect["low"] == effect["high"]
        said += [] if repeats_cell else [effect_sentence(effect, target)]
    said += [cell_sentence(cell, target) for cell in finding["cells"]]
    if finding["verdict"] == "unfair" and not finding["cells"]:
        said.append("No cell has enough rows to show it alone; the evidence is pooled over the strata.")
    if finding["given"]:
        said.append(f"Coverage: {finding['coverage']:.1%} of the rows have a counterpart in another group.")
    return said + list(finding["advice"])


def comparison_sentence(result: Json) -> str:
    if "model" in result:
        return " ".join(model_sentences(result))
    if result["every_subset"]:
        return f"People are compared given each subset of {listing(result['given']) or 'nothing'}."
    if result["given"]:
        return f"Like individuals are compared: those with the same {listing(result['given'])}."
    return (
        "Whole groups are being compared, not like individuals: a gap may come from other differences"
        " between the groups. Add --given to compare people who are alike."
    )


def input_sentences(result: Json) -> Iterator[str]:
    """Unawareness and proxies, where the classifier's inputs are known."""
    for each in result.get("unawareness", ()):
        name = each["protected"]
        if each.get("dropped") and each["unaware"]:
            yield f"Unaware of {name}: the model is handed it, and drops it unread."
        elif each["unaware"] and "model" in result:
            yield f"Unaware of {name}: the model is not handed it."
        elif "model" in result and not each["affects"]:
            yield f"Not shown to be unaware of {name}: the model is handed {listing(each['through'])}."
        elif each["unaware"]:
            yield f"Unaware of {name}: it is not among the inputs. That alone is not individual fairness."
        else:
            yield f"Not unaware of {name}: the classifier reads {listing(each['through'])}."
        found = [proxy for proxy in result["proxies"] if proxy["protected"] == name]
        shown = [f"{proxy['input']} {proxy['association']:.2f}" for proxy in found]
        if found:
            yield f"  Proxies for {name}, by association from 0 to 1: {listing(shown, _PROXIES_SHOWN)}."
        if paths := [proxy["path"] for proxy in found if proxy["open"]]:
            yield f"  Open paths: {listing(paths, 3)}."
    if "model" in result and result["proxies"]:
        yield "Twins share their proxies, so whole groups may fare differently where no individual does."
    if add := result.get("add_to_given"):
        yield f"To close the open paths, add to --given: {','.join(add)}"
        if both := [name for name in add if name in result["protected"]]:
            yield f"  That takes a run of its own, without {listing(both)} under --protected."
    elif add is None and any(proxy["open"] for proxy in result.get("proxies", ())):
        yield "No more given variables would close every path; a column with empty cells blocks nothing."


def basis_sentence(result: Json) -> str:
    basis = result["basis"]
    parts = [f"{basis['data']} " + ("as the whole classifier" if basis["exact"] else "as a sample")]
    if model := result.get("model"):
        pinned = f" (sha256 {model['sha256'][:12]}…)" if model["sha256"] else ""
        parts = [f"the answers of {model['name']}{pinned}", f"the rows of {basis['data']}"]
    parts += [f"sha256 {basis['sha256'][:12]}…"] if basis["sha256"] else []
    parts += [*basis["let"], *basis["where"], *basis["probability"]]
    parts += [f"weight {basis['weight']}"] if basis["weight"] else []
    if any(finding["rule"] == "separation" for finding in result["findings"]):
        parts.append("the causal graph" + (" with the stated inputs" if "inputs" in result else ""))
    if not basis["exact"]:
        parts.append(f"α = {basis['alpha']:g} for all findings together")
    return f"Rests on {'; '.join(parts)}."


def verify_lines(result: Json) -> Iterator[str]:
    target, findings = result["target"], result["findings"]
    yield from wrapped(f"Target {target}: {result['basis']['rows_in_words']}.")
    yield from wrapped(comparison_sentence(result))
    brief, told = len(findings) > _FULL_FINDINGS, set[str]()
    yield from [""] * brief
    for finding in findings:
        given = f" given {', '.join(finding['given']) or 'nothing'}" if result["every_subset"] else ""
        mark = " (gerrymandering)" if brief and finding["gerrymandered"] else ""
        heading = f"{finding['verdict'].upper():<9} {title(finding)}{given}{mark}"
        if brief:
            yield heading
        else:
            yield from ["", heading, *_details(finding, target, told)]
    if brief and (first := next((each for each in findings if each["verdict"] == result["verdict"]), None)):
        yield from [
            "",
            f"For example, {title(first)} (--json has every finding in full):",
            *_details(first, target, told),
        ]
    if inputs := list(input_sentences(result)):
        yield ""
        for sentence in inputs:
            yield from wrapped(sentence, "    ", "")
    yield ""
    yield from wrapped(basis_sentence(result))
    if result["basis"]["certificate"]:
        yield f"To re-check the certificate: {result['basis']['recheck']}"
    yield f"Verdict: {result['verdict']}"


def _details(finding: Json, target: str, told: set[str]) -> Iterator[str]:
    """Advice that was `told` for an earlier finding is not repeated."""
    yield from wrapped(finding["summary"], "  ")
    for sentence in finding_sentences(finding, target):
        if sentence not in told:
            yield from wrapped(sentence, "    ", "  - ")
    told.update(finding["advice"])
