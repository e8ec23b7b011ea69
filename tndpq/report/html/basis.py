"""What the verdicts rest on, from a result's `basis`."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import PackageNotFoundError, version

from tndpq.auditing.basis import AssumedGraph, Basis
from tndpq.numerals import percentage_points, significant
from tndpq.text import counted, listing, printable

NO_OPINION = "The verdicts are about these variables and these rows. They are not a legal opinion."
PICTURES = (
    "The pictures describe the data, and are not verdicts. A verdict allows for the number of comparisons"
    " made, which an interval in a picture does not."
)


def beyond(tolerance: float) -> str:
    return f" by more than {percentage_points(tolerance)}" if tolerance else ""


def given(names: Sequence[str]) -> str:
    return f", given {listing(names, 100)}" if names else ""


def meanings(
    basis: Basis, tolerance: float, verdicts: Sequence[str], measure: str | None = None
) -> dict[str, str]:
    """What the three verdicts mean and do not mean, the worst first."""
    gap = measure or (f"gap of more than {percentage_points(tolerance)}" if tolerance else "gap")
    sure = "" if basis.exact else ", and chance does not explain it"
    said = (
        f"There is a {gap} between the groups compared{sure}. That does not say why, that it was intended,"
        " or that it is unlawful.",
        "The evidence settles it neither way. Undecided is not fair: a real gap may be there, unseen.",
        f"It is shown, on the assumptions below, that there is no {gap} between the groups compared."
        " That says nothing of other groups, other people or other ideas of fairness.",
    )
    return dict(zip(verdicts, said, strict=True))


def facts(
    basis: Basis, notes: Sequence[str], more_rows: Iterable[str] = (), model: bool = False
) -> Iterator[tuple[str, Sequence[str]]]:
    kind = "taken as the whole classifier, with no chance in it" if basis.exact else "taken as a sample"
    kind = "whose rows the model was asked about" if model else kind
    weight = [f"Each line counts as many rows as its column {basis.weight} says."] if basis.weight else []
    unit = [f"One row was drawn for each {basis.unit}, so the rates are of people."] if basis.unit else []
    if basis.rows.used:
        yield "Data", [f"{basis.data}, {kind}"]
        yield "SHA-256", [basis.sha256 or "None: no one file holds these rows with their decisions."]
        yield "Rows", [_rows(basis), *more_rows, *weight, *unit]
    else:
        yield "Data", ["None: the model alone is audited."]
    yield "Filters", basis.where or ["None"]
    if defined := [*basis.let, *basis.probability]:
        yield "Definitions", defined
    if basis.missing:
        yield "Read as missing", [f"Empty cells, and {listing(basis.missing, 100)}"]
    if basis.distinct:
        yield "Spellings kept apart", [f"In {listing(basis.distinct, 100)}"]
    yield "Causal graph", ["No verdict rests on one." if model else _graph(basis.graph)]
    looks = [f"It is shared by {basis.looks} looks at the data."] if basis.looks else []
    yield "Level α", [_level(basis), *looks]
    if notes:
        yield "Notes", notes
    yield "Version", [f"tndpq {_version()}"]


def recheck(basis: Basis) -> str:
    if not basis.recheck:
        why = "No command is given, since an input was not a file or a model supplied the decisions."
        return f"{why} Ask for a certificate, to check that."
    said = "This command repeats the audit. Add --certificate for a proof that others can check."
    if basis.certificate:
        said = "This command recounts the certificate's data and checks every step of its proof."
    if printable(basis.recheck) != basis.recheck:
        said += " (Its unprintable characters are written as escapes.)"
    return said


def _rows(basis: Basis) -> str:
    rows = basis.rows
    some = rows.repeated or rows.filtered or rows.without_target or rows.empty or rows.zero_weight
    return f"{basis.rows_in_words}{'' if some else '; none left out'}."


def _graph(graph: AssumedGraph | None) -> str:
    if not graph:
        return "None"
    size = f"{counted(len(graph.nodes), 'variable')} and "
    size += counted(len(graph.edges) + len(graph.confounded), "link")
    return f"{size}. It is an assumption: a verdict drawn from it is wrong if a link is missing."


def _level(basis: Basis) -> str:
    if basis.exact:
        return "Not used: exact data need no statistical test."
    alpha, risk = significant(basis.alpha, 6), significant(100 * basis.alpha, 6)
    if not basis.tests:
        return f"α = {alpha}, but no test could be made."
    return (
        f"α = {alpha}, shared by {counted(basis.tests, 'test')}. If the rows are a random sample, the"
        f" risk that chance alone makes any of them give a wrong verdict is held to {risk}%."
    )


def _version() -> str:
    try:
        return version("tndpq")
    except PackageNotFoundError:
        return "(not installed, so of unknown version)"
