"""The parts of a document's frame that commands share: key figures, next steps, and what it rests on."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from tndpq.auditing.basis import AssumedGraph, Basis
from tndpq.auditing.key_rates import KeyRates
from tndpq.auditing.labels import stratum_words
from tndpq.auditing.rates import rate_of
from tndpq.messages.reservations import ReservationReport
from tndpq.numerals import percentage_points, percents_apart, significant
from tndpq.prose import prose
from tndpq.report.document import Block, Command, DotChart, KeyFigures, Table, Tile
from tndpq.report.figures import interval_words, ratio_text, rows_text
from tndpq.text import counted, listing, printable

NO_OPINION = "The verdicts are about these variables and these rows. They are not a legal opinion."
PROXY = "A recorded outcome may be a proxy for what matters: an arrest is not the same as an offence."
PICTURES = (
    "The pictures describe the data, and are not verdicts. A verdict allows for the number of comparisons"
    " made, which an interval in a picture does not."
)


def title(kind: str, protected: Sequence[str]) -> str:
    """Return a page's heading. It leaves out the target, whose name may read as a verdict: "approved"."""
    return f"{kind} by {listing(protected, 4)}"


def beyond(tolerance: float) -> str:
    return f" by more than {percentage_points(tolerance)}" if tolerance else ""


def given(names: Sequence[str]) -> str:
    return f", given {listing(names, 100)}" if names else ""


def closing(basis: Basis, notes: Iterable[str], *rests_on: Block) -> list[Block]:
    """Return a document's closing: the notes, what the result rests on, and how to check its certificate."""
    check = [Command("To re-check the certificate:", str(basis.recheck))] if basis.certificate else []
    return [*(prose("Note: ", note) for note in notes), *rests_on, *check]


def limits(tolerance: float, reservations: Iterable[ReservationReport] = (), **others: object) -> list[str]:
    """Return what narrows a verdict, in a word or two each. `others` are named if they apply."""
    waivers = dict.fromkeys(f"waived ({own.waiver})" for own in reservations if own.waived)
    named = [name.replace("_", " ") for name, applies in others.items() if applies]
    return [*named, *waivers, *([f"a tolerance of {significant(tolerance, 6)}"] if tolerance else [])]


def controls(given: Sequence[str], adjusted: Sequence[str] | None) -> Iterator[str]:
    yield from [f"among people alike in {listing(given)}"] if given else []
    yield from [f"adjusted for {listing(adjusted)}"] if adjusted else []


def next_step(verdict: str, advice: Sequence[str] = ()) -> str:
    """Return the one step that ends the default output: any `advice`, unless the verdict is a pass."""
    if verdict in ("fair", "holds", "not-worse"):
        return "Add --bundle audit.zip, for a page and a proof to hand over."
    return [*advice, *steps(verdict, 0)[verdict == "undecided" :]][0]


def worst_rows(rows: Sequence[Sequence[str]], most: int, noun: str = "finding") -> list[Block]:
    """Return the first of these rows, each led by its verdict, as a table, and a count of the others."""
    left = Counter(str(verdict) for verdict, *_ in rows[most:])
    kinds = listing([f"{count:,} {verdict}" for verdict, count in left.items()])
    count = f"… and {counted(left.total(), f'more {noun}')}" if most else counted(left.total(), noun)
    note = [f"{count}: {kinds}."] if left else []
    return [Table([], rows[:most], len(rows[0])), *note]


def key_figures(rates: KeyRates, alpha: float, controls: Sequence[str]) -> KeyFigures | None:
    """Return the rates behind a verdict that allows for the `controls`."""
    if not rates.groups:
        return None
    title = f"{rates.what}, where {stratum_words(rates.stratum)}" if rates.stratum else rates.what
    notes = []
    if ignored := [name for name in controls if name not in rates.stratum]:
        notes.append(f"These rates ignore {listing(ignored)}, which the verdict allows for.")
    if rates.largest_of > 1:
        notes.append(f"This is the largest of {rates.largest_of:,} sets of people who are alike.")
    if any(group.rate.sampled for group in rates.groups):
        notes.append(f"A line is a {interval_words(alpha)}.")
    if len(rates.groups) < rates.all_groups:
        notes.append(f"Of {rates.all_groups:,} groups, {len(rates.groups)} are shown.")
    ends = rates.ends or ()
    shares = percents_apart(*(end.rate.value for end in ends))
    tiles = [
        Tile(share, end.who.label, rows_text(rate_of(end.rate)))
        for share, end in zip(shares, ends, strict=True)
    ]
    if rates.ratio is not None:
        tiles.append(Tile(ratio_text(rates.ratio), "Ratio", "lower rate ÷ higher"))
    chart = DotChart("rates", [(group.who.label, [rate_of(group.rate)]) for group in rates.groups])
    return KeyFigures(title, tiles, chart, " ".join(notes))


def steps(
    verdict: str, tolerance: float, advice: Sequence[str] = (), assuming: str | None = None
) -> list[str]:
    """Return what to do next. The `advice` is on how to settle a verdict that is undecided."""
    if verdict in ("unfair", "fails", "worse"):
        return [
            "Find out what drives the gap, above all among people who are alike in what may rightly count.",
            "Decide, with whoever answers for the tool, whether that cause is justified.",
            "If not, change the tool or its cutoff, and audit it again.",
        ]
    if verdict == "undecided":
        settle = advice[:2] or [
            "Gather more rows of every group, agree on a gap that you accept, and audit again."
        ]
        return ["Do not report this as a pass: a real gap may be there, unseen.", *settle]
    checks: list[str] = [prose("Confirm that ", assuming, ": the verdict rests on it.")] if assuming else []
    if tolerance:
        checks.append("Check that you can accept the tolerance, and the ratio that it allows.")
    return [*checks, "Keep this report, and audit again when the tool or the people that it sees change."]


def meanings(
    basis: Basis, tolerance: float, verdicts: Sequence[str], measure: str | None = None
) -> dict[str, str]:
    """Return what the three verdicts, the worst first, mean and do not mean."""
    gap = measure or (f"gap of more than {percentage_points(tolerance)}" if tolerance else "gap")
    sure = "" if basis.exact else ", and chance does not explain it"
    sentences = (
        f"There is a {gap} between the groups compared{sure}. That does not say why, that it was intended,"
        " or that it is unlawful.",
        "The evidence settles it neither way. Undecided is not fair: a real gap may be there, unseen.",
        f"It is shown, on the assumptions below, that there is no {gap} between the groups compared."
        " That says nothing of other groups, other people or other ideas of fairness.",
    )
    return dict(zip(verdicts, sentences, strict=True))


def facts(
    basis: Basis, notes: Sequence[str], more_rows: Iterable[str] = (), model: bool = False
) -> dict[str, Sequence[str]]:
    """Return what the verdicts rest on, under each term that has something to say."""
    kind = "taken as the whole classifier, with no chance in it" if basis.exact else "taken as a sample"
    kind = "whose rows the model was asked about" if model else kind
    data = {"Data": ["None: the model alone is audited."]}
    if basis.rows.used:
        data = {
            "Data": [f"{basis.data}, {kind}"],
            "SHA-256": [basis.sha256 or "None: no one file holds these rows with their decisions."],
            "Rows": list(_rows(basis, more_rows)),
        }
    terms: dict[str, Sequence[str]] = {
        **data,
        "Filters": basis.where or ["None"],
        "Definitions": [*basis.let, *basis.probability],
        "Read as missing": basis.missing and [f"Empty cells, and {listing(basis.missing, 100)}"],
        "Spellings kept apart": basis.distinct and [f"In {listing(basis.distinct, 100)}"],
        "Causal graph": ["No verdict rests on one." if model else _graph(basis.graph)],
        "Level α": list(_level(basis)),
        "Notes": notes,
        "Version": [f"tndpq {_version()}"],
    }
    return {term: sentences for term, sentences in terms.items() if sentences}


def recheck(basis: Basis) -> str:
    """Return what is said of the command at the foot of a page."""
    if not basis.recheck:
        why = "No command is given, since an input was not a file or a model supplied the decisions."
        return f"{why} Ask for a certificate, to check that."
    sentence = "This command repeats the audit. Ask for a certificate to get a proof that others can check."
    if basis.certificate:
        sentence = "This command recounts the certificate's data and checks every step of its proof."
    if printable(basis.recheck) != basis.recheck:
        sentence += " (Its unprintable characters are written as escapes.)"
    return sentence


def _rows(basis: Basis, more_rows: Iterable[str]) -> Iterator[str]:
    rows = basis.rows
    some = rows.repeated or rows.filtered or rows.without_target or rows.empty or rows.zero_weight
    yield f"{basis.rows_in_words}{'' if some else '; none left out'}."
    yield from more_rows
    if basis.weight:
        yield f"Each line counts as many rows as its column {basis.weight} says."
    if basis.unit:
        yield f"One row was drawn for each {basis.unit}, so the rates are of people."


def _graph(graph: AssumedGraph | None) -> str:
    if not graph:
        return "None"
    size = f"{counted(len(graph.nodes), 'variable')} and "
    size += counted(len(graph.edges) + len(graph.confounded), "link")
    return f"{size}. It is an assumption: a verdict drawn from it is wrong if a link is missing."


def _level(basis: Basis) -> Iterator[str]:
    alpha, risk = significant(basis.alpha, 6), significant(100 * basis.alpha, 6)
    if basis.exact:
        yield "Not used: exact data need no statistical test."
    elif not basis.tests:
        yield f"α = {alpha}, but no test could be made."
    else:
        yield (
            f"α = {alpha}, shared by {counted(basis.tests, 'test')}. If the rows are a random sample, the"
            f" risk that chance alone makes any of them give a wrong verdict is held to {risk}%."
        )
    if basis.looks:
        yield f"It is shared by {basis.looks} looks at the data."


def _version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return version("tndpq")
    except PackageNotFoundError:
        return "(not installed, so of unknown version)"
