"""The report of `metrics`: its words, and the order of its parts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from tndpq.audit.basis import Basis
from tndpq.numerals import amount
from tndpq.report.html import basis
from tndpq.report.html.basis import Json
from tndpq.report.html.content import Card, Page, PageTable, Section, Verdicts
from tndpq.report.html.metrics import rates as metrics_rates
from tndpq.report.html.metrics import scores as metrics_scores
from tndpq.report.html.metrics import tables as metrics_tables
from tndpq.report.html.metrics.rates import about
from tndpq.text import counted, listing

_WORST_FIRST = ("fails", "undecided", "holds")
_OVERVIEW_COLUMNS = 4
_OVERVIEW_SUBSETS = 16
_HEAT_MAPS = 6


def content(result: Json, rests_on: Basis) -> Page:
    criteria, protected = result["criteria"], result["protected"]
    verdict = min((each["verdict"] for each in criteria), key=_WORST_FIRST.index)
    alone = len(protected) == 1
    return Page(
        title=f"Fairness report: {result['target']}",
        subtitle=f"{result['basis']['data']}: {result['basis']['rows_in_words']}",
        verdict=verdict,
        headline=_headline(criteria, verdict, result["tolerance"]),
        lead=list(_lead(result)),
        verdicts=Verdicts("Criteria", _cards(criteria)) if alone else _overview(criteria),
        meanings=basis.meanings(rests_on, result["tolerance"], _WORST_FIRST),
        cautions=list(_cautions(result)),
        basis=[
            *_roles(result),
            *basis.facts(_basis(result, rests_on), result["notes"], _further_rows(result)),
        ],
        command=result["basis"]["recheck"],
        recheck=basis.recheck(rests_on),
        sections=list(_sections(result)),
    )


def _headline(criteria: Sequence[Json], verdict: str, tolerance: float) -> str:
    who = [" × ".join(each["protected"]) for each in criteria if each["verdict"] == verdict]
    whom = listing(list(dict.fromkeys(who)), 4)
    checks = "The one check" if len(criteria) == 1 else f"{len(who):,} of {len(criteria):,} checks"
    if verdict == "fails":
        return f"Results differ by {whom}. {checks} of fairness fail{'s' * (len(who) == 1)}."
    if verdict == "undecided":
        return f"Undecided by {whom}. {checks} of fairness could not be settled, and none fails."
    within = f", within {basis.points(tolerance)}" * bool(tolerance)
    return f"Every check of fairness made here holds by {whom}{within}."


def _lead(result: Json) -> Iterator[str]:
    found = Counter(each["verdict"] for each in result["criteria"])
    if undecided := found["undecided"]:
        yield f"{counted(undecided, 'check is', 'checks are')} undecided. Undecided does not mean fair."
    if result["positive"]:
        outcome = f" “The outcome” means {result['outcome']}." if result["outcome"] else ""
        yield f"“Selected” means {result['positive']}, whether that helps or harms.{outcome}"
    if result["given"]:
        yield f"Like individuals are compared: those with the same {listing(result['given'])}."
    else:
        yield "Whole groups are compared, so a gap may come from other differences between them."


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def _question(criterion: Json) -> str:
    """As a statement, it could be taken for the finding."""
    meaning = criterion["meaning"].removesuffix(".")
    return f"Is it true that {meaning[:1].lower()}{meaning[1:]}?"


def _cards(criteria: Sequence[Json]) -> list[Card]:
    return [Card(each["verdict"], _question(each), each["sentence"]) for each in criteria]


def _overview(criteria: Sequence[Json]) -> Verdicts:
    """Each criterion against each subset of the protected variables."""
    verdicts = {(each["name"], " × ".join(each["protected"])): each["verdict"] for each in criteria}
    names = {each["name"]: (_question(each), _capital(each["title"])) for each in criteria}
    subsets = list(dict.fromkeys(subset for _, subset in verdicts))
    shown = subsets[:_OVERVIEW_SUBSETS]
    rows = [[words, *(verdicts[name, subset] for subset in shown)] for name, words in names.items()]
    note = "Further down is the evidence for each variable, and for all of them together."
    if len(subsets) > len(shown):
        note += f" These are {len(shown)} of the {len(subsets):,} subsets of the variables; --json has all."
    return Verdicts(
        "Criteria", [], note, PageTable(["What is checked", *shown], rows).blocks(_OVERVIEW_COLUMNS)
    )


def _cautions(result: Json) -> Iterator[str]:
    if result["outcome"]:
        yield f"{result['outcome_note']} An arrest, for one, is not the same as an offence."
    else:
        yield "No outcome was given, so nothing here says whether the results are right."
    if any(each["applies"] for part in result["conflicts"] for each in part["impossibilities"]):
        yield (
            "Where the outcome is more common in one group than in another, as it is in these rows, the"
            " criteria conflict: a useful classifier cannot meet them all. Which matter most is a choice."
        )
    yield basis.PICTURES
    yield basis.NO_OPINION


def _roles(result: Json) -> Iterator[tuple[str, list[str]]]:
    parts = [f"Target {result['target']}", f"protected {listing(result['protected'])}"]
    parts += [f"outcome {result['outcome']}"] if result["outcome"] else []
    parts += [f"score {result['score']['name']}"] if result["score"] else []
    parts += [f"given {listing(result['given'], 100)}"] if result["given"] else []
    parts += [f"tolerance {basis.points(result['tolerance'])}"] if result["tolerance"] else []
    yield "Question", ["; ".join(parts) + "."]


def _basis(result: Json, rests_on: Basis) -> Basis:
    """Without the `let` that `metrics` adds for each cutoff of a score, which would bury the user's own."""
    score = result["score"]
    added = tuple(f"let {quote}{score['name']}_from_" for quote in ("", '"')) if score else ()
    lets = [
        let
        for let in rests_on.let
        if not let.startswith(added) or let.startswith(f"let {result['target']} =")
    ]
    return replace(rests_on, let=lets)


def _further_rows(result: Json) -> Iterator[str]:
    lacking = {
        "outcome": result["without_outcome"],
        "score": result["score"] and result["score"]["without_score"],
    }
    for name, rows in lacking.items():
        if rows:
            yield f"Of those used, {amount(rows)} had no {name}, and count only where none is needed."


def _sections(result: Json) -> Iterator[Section]:
    protected = result["protected"]
    subsets = [[name] for name in protected] + [protected] * (len(protected) > 1)
    for names in subsets:
        by = " × ".join(names)
        figures = [*metrics_rates.rates(result, names), *metrics_tables.selection(result, names)]
        if len(names) > 1:
            pairs = list(combinations(names, 2))
            maps = [
                each for pair in pairs[:_HEAT_MAPS] for each in metrics_rates.heat_maps(result, list(pair))
            ]
            figures = [*maps, *figures]
        figures += [*metrics_scores.figures(result, names), *metrics_tables.conflicts(result, names)]
        figures += metrics_tables.distances(result, names)
        criteria = about(result["criteria"], names)
        yield Section(f"By {by}", [], figures, _cards(criteria) if len(protected) > 1 else [])
