"""The audit of a model in sentences."""

from collections.abc import Iterator

from tndpq.auditing.results import (
    AskedModel,
    Everywhere,
    Finding,
    Individuals,
    Region,
    TriedRange,
    TwinPair,
    TwinSide,
    Verification,
)
from tndpq.numerals import amount, at_most, fixed, percent, power_of_ten, significant
from tndpq.prose import option, prose, quoted
from tndpq.text import counted, group_words, listing

_RANGES, _VALUES = 20, 3
SHARED_PROXIES = "Twins share their proxies, so whole groups may fare differently where no individual does."


def _twin_sentence(cell: TwinPair, target: str, compared: str, flips: bool, lead: str) -> str:
    """Return the answers for an individual and a twin, and if `flips` count, their labels."""
    own, twin = sorted((cell.higher, cell.lower), key=lambda side: not side.real)
    digits = next((n for n in range(3, 12) if cell.gap >= 2 * 10**-n), 12)
    labels = compared != "probabilities" and cell.gap == 1

    def answer(side: TwinSide) -> str:
        if labels:
            return f"{target} is {side.answer}"
        return f"P({target} is {cell.value}) = {fixed(side.rate.value, digits)}"

    who = (
        f"Row {amount(cell.row)}, with"
        if cell.row
        else f"{lead or 'Between two twins, neither in the table'}: with"
    )
    flip = ""
    if flips and not labels and own.answer != twin.answer:
        flip = f" The label goes from {own.answer} to {twin.answer}."
    same = f" Both have {group_words(cell.stratum)}." if cell.stratum else ""
    first, second = (f"{group_words(side.who.group)}: {answer(side)}." for side in (own, twin))
    return f"{who} {first} With {second}{flip}{same}"


def _change_sentence(individuals: Individuals) -> str:
    sentence = f"The output changes for {percent(individuals.changed)} of the individuals"
    if individuals.largest is not None and individuals.changed:
        sentence += f" (largest gap between twins: {significant(individuals.largest)})"
    if individuals.largest is not None and individuals.flipped is not None:
        sentence += f", and the label flips for {percent(individuals.flipped)}"
    return f"{sentence}."


def _region_sentence(region: Region) -> str:
    share = "" if region.share is None else f" ({percent(region.share)} of the rows)"
    effects = [] if region.gap is None else [f"a twin gets {significant(region.gap)} more on average"]
    effects += [f"the label flips for {percent(region.flipped)}"] if region.flipped else []
    there = "There" if region.on_rows else "On the inputs tried there"
    return f"Where: {region.rule}{share}" + (f". {there}, {listing(effects)}." if effects else ".")


def _bounds_sentence(bounds: Everywhere) -> str:
    low, high = significant(bounds.low, 4), at_most(bounds.high or 0, 4)
    if not bounds.high:
        return "It is proved that no twins differ at all, on any input covered."
    return f"Over all inputs covered, a gap of {low} is found, and it is proved that none exceeds {high}."


def twin_sentences(finding: Finding, target: str) -> Iterator[str]:
    individuals, worst, bounds = finding.individuals, finding.worst, finding.everywhere
    compared = (
        individuals.compared if individuals else "numbers" if worst and worst.gap == 1 else "probabilities"
    )
    if individuals and (individuals.changed or individuals.flipped):
        yield _change_sentence(individuals)
    if bounds and bounds.high is not None:
        yield _bounds_sentence(bounds)
    yield from map(_region_sentence, finding.where or ())
    pairs = [cell for cell in finding.cells if isinstance(cell, TwinPair)]
    apart = worst is not None and all(worst.stratum != pair.stratum for pair in pairs)
    apart = apart and not (pairs and compared == "labels" and pairs[0].gap == 1)
    lead = "" if individuals else "Between two twins"
    flips = not individuals or individuals.flipped is not None
    yield from (
        _twin_sentence(cell, target, compared, flips, lead)
        for cell in pairs[: 1 if apart or finding.where else None]
    )
    if worst and apart:
        yield _twin_sentence(worst, target, compared, flips, "The worst pair found")


def _range_words(tried: TriedRange) -> str:
    if tried.low is not None and tried.high is not None:
        ends = dict.fromkeys(significant(end, 10) for end in (tried.low, tried.high))
        return f"{tried.input} {' to '.join(ends)}"
    if tried.count > _VALUES:
        return f"{counted(tried.count, 'value')} of {tried.input}"
    return f"{tried.input} {' or '.join(tried.values)}"


def _noise_sentence(model: AskedModel, tolerance: float) -> str:
    noise = power_of_ten(model.noise)
    if model.answers == "probabilities":
        beyond = ", on top of the tolerance" if tolerance else ""
        return f"Probabilities may differ by {noise} as floating-point noise{beyond}."
    if model.noise:
        return f"Numbers within {noise} of each other, relative to their size, count as equal: that is noise."
    return "Answers are compared exactly."


def _proof_sentences(model: AskedModel, result: Verification) -> Iterator[str]:
    values = [f"{name} is {listing(own, 6, 'or')}" for name, own in model.twin_values.items()]
    taken = f", where {listing(values)}" if values else ""
    twins = f"twins that differ in nothing but {listing(result.protected)}"
    yield f"The model itself is read, and {twins} are compared {model.scope}{taken}."
    beyond = ", on top of the tolerance" if result.tolerance else ""
    yield f"Answers may differ by {power_of_ten(model.noise)} as floating-point noise{beyond}."


def model_sentences(result: Verification) -> list[str]:
    """Return what was asked of the model, and how noise is allowed for."""
    if not (model := result.model):
        return []
    return list(_proof_sentences(model, result) if model.proved else _query_sentences(model, result))


def _query_sentences(model: AskedModel, result: Verification) -> Iterator[str]:
    if not model.distinct_rows:
        twins = f"twins that differ in nothing but {listing(result.protected)}"
        inputs = counted(model.new_inputs, "generated input")
        yield f"The model is read only as far as its scores, so it is asked about {twins}, on {inputs}."
        yield _noise_sentence(model, result.tolerance)
        return
    new = f" and {counted(model.new_inputs, 'new input')}" if model.new_inputs else ""
    yield (
        f"Each individual is compared with twins that differ in nothing but {listing(result.protected)}: "
        f"{counted(model.distinct_rows, 'distinct row')}{new} in "
        f"{counted(model.combinations, 'combination')} of their values."
    )
    if model.opaque:
        yield prose("The model is opaque, because ", model.opaque, ".")
    elif model.bound_skipped:
        yield prose(
            "The rows decide this, so no bound over every input was sought; ",
            option("--effort"),
            " asks for one.",
        )
    covered = "the rows tried and the new inputs" if new and not result.tolerance else "the rows tried"
    yield prose(
        quoted("fair"), f" covers {covered}, and no others. ", _noise_sentence(model, result.tolerance)
    )
    if model.tried and any(finding.verdict == "fair" for finding in result.findings):
        yield f"Tried: {listing([*map(_range_words, model.tried)], _RANGES)}."
