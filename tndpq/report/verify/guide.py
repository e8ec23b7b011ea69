"""The guide to a page of `verify`: its first screen, what its verdicts mean, and what they rest on."""

from collections.abc import Iterator, Mapping, Sequence

from tndpq.auditing.headlines import leading
from tndpq.auditing.pictures import Pictures
from tndpq.auditing.results import Verification
from tndpq.numerals import at_most, percent, significant
from tndpq.report import guide
from tndpq.report.document import Guide, KeyFigures, Tile
from tndpq.report.slices import first_step
from tndpq.text import listing

WORST_FIRST = ("unfair", "undecided", "fair")
_OF_COUNTERFACTUALS = {
    "unfair": "If the graph is right, some people would have had other chances in another group. That does"
    " not say who, that it was intended, or that it is unlawful.",
    "undecided": "The graph and the table settle it neither way. Undecided is not fair.",
    "fair": "If the graph is right, nobody would have had other chances in another group. Whole groups may"
    " still fare differently, through a common cause.",
}
_CONFIRM = " Checked with the model's file as well, it confirms that the certificate is about that model."


def verify_guide(result: Verification, pictures: Pictures | None) -> Guide:
    key_figures, groups = _key_figures(result, pictures), result.groups
    if groups and result.groups_lead and not groups.in_units:
        key_figures = _key_figures(groups.compared, pictures and pictures.groups)
    return Guide(
        title=guide.title(
            f"{'Counterfactual fairness' if result.counterfactual else 'Fairness'} audit", result.protected
        ),
        basis=result.basis,
        verdict=result.verdict,
        headline=result.headline,
        key_figures=key_figures,
        steps=list(_steps(result)),
        meanings=_meanings(result),
        cautions=[*_cautions(result), guide.NO_OPINION],
        facts=_facts(result),
        recheck=guide.recheck(result.basis) + (_CONFIRM if result.model and result.basis.certificate else ""),
    )


def all_notes(result: Verification) -> list[str]:
    """Return the result's own notes, and then those that the comparison of whole groups adds."""
    return list(dict.fromkeys([*result.notes, *(result.groups.compared.notes if result.groups else ())]))


def _key_figures(result: Verification, pictures: Pictures | None) -> KeyFigures | None:
    finding = leading(result.findings)
    if pictures and pictures.key_rates:
        controls = (*finding.given, *(result.adjust or ()))
        return guide.key_figures(pictures.key_rates, result.basis.alpha, controls)
    twins, bounds, tiles = finding.individuals, finding.everywhere, []
    if twins:
        shares = {"Output changes": twins.changed, "Label flips": twins.flipped}
        tiles = [
            Tile(percent(share), what, "of the individuals")
            for what, share in shares.items()
            if share is not None
        ]
    if bounds and bounds.high is not None:
        tiles.append(
            Tile(significant(bounds.low), "Widest gap", f"proved to be at most {at_most(bounds.high)}")
        )
    return KeyFigures(f"When only {listing(finding.protected)} is changed", tiles) if tiles else None


def _steps(result: Verification) -> Iterator[str]:
    advice = leading(result.every_finding).advice
    if result.groups and result.groups_lead:
        advice = [*dict.fromkeys(block.advice for block in result.groups.reservations if not block.waived)]
    yield from first_step(result.by, result.slices)
    if result.counterfactual:
        yield "Have someone who knows the field check the graph, above all for a common cause that it lacks."
    if result.model and not result.groups:
        yield "Audit the model's decisions too: whole groups may fare differently where no twins do."
    yield from guide.steps(result.verdict, result.tolerance, advice, result.assuming)


def _meanings(result: Verification) -> Mapping[str, str]:
    if result.counterfactual:
        return _OF_COUNTERFACTUALS
    if not result.model:
        return guide.meanings(result.basis, result.tolerance, WORST_FIRST, result.measure)
    twins = {
        "unfair": "Changing only protected variables changes the model's answer for some input. That does not"
        " say why, that it was intended, or that it is unlawful.",
        "undecided": "No pair of twins shows it, and nothing rules it out. Undecided is not fair.",
        "fair": "Changing only those variables leaves the answer as it was, within any tolerance,"
        f" {result.model.scope}. Nothing else is covered.",
    }
    if not result.groups:
        return twins | {"fair": f"{twins['fair']} That says nothing of how whole groups fare."}
    groups = _meanings(result.groups.compared)
    return {verdict: f"Of twins: {twins[verdict]} Of whole groups: {groups[verdict]}" for verdict in twins}


def _cautions(result: Verification) -> Iterator[str]:
    yield guide.PROXY
    if any(finding.p_value is not None for finding in result.findings):
        yield "p is how often chance alone would give so large a gap; 3e-06 is 3 in a million."
    if result.given and not result.model:
        yield f"People count as alike if they have the same {listing(result.given)}."


def _question(result: Verification) -> str:
    if result.counterfactual:
        groups = " or ".join(result.protected)
        return f"Would anyone's {result.target} have been different with another {groups}?"
    adjusting = f", adjusting for {listing(result.adjust, 100)}" if result.adjust else ""
    differ = f"show a {result.measure}" if result.measure else f"differ{guide.beyond(result.tolerance)}"
    controls = guide.given(result.given) + adjusting
    return f"Does {result.target} {differ} with {listing(result.protected)}{controls}?"


def _facts(result: Verification) -> dict[str, Sequence[str]]:
    facts: dict[str, Sequence[str]] = {"Question": [_question(result)]}
    if model := result.model:
        facts["Model"] = [
            f"{model.name} ({model.kind})",
            *([f"SHA-256 {model.sha256}"] if model.sha256 else []),
        ]
    if result.review:
        reads = "is taken to read" if result.declared_inputs or model else "reads"
        facts["Inputs"] = [f"The classifier {reads} only {listing(result.review.inputs, 100)}."]
    facts |= guide.facts(result.basis, all_notes(result), model=bool(model))
    if result.groups:
        compared = result.groups.compared
        theirs = guide.facts(compared.basis, ())
        level, *looks = theirs["Level α"]
        facts["Question"] = [
            f"Between twins: {_question(result)}",
            f"Between whole groups: {_question(compared)}",
        ]
        facts["Level α"] = [f"For whole groups: {level}", *looks]
        facts |= {term: theirs[term] for term in ("Rows", "Definitions") if term in theirs}
    return facts
