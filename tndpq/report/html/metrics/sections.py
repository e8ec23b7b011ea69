"""The report of `metrics`: its words, and the order of its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from tndpq.auditing.labels import subset_listing
from tndpq.auditing.slices.slicing import worst_verdict
from tndpq.numerals import percentage_points
from tndpq.observational.key_rates import rates_behind, rates_in_slice
from tndpq.observational.results import Metrics
from tndpq.observational.verdicts.cited import starkness
from tndpq.observational.verdicts.results import WORST_FIRST, Decided, worst_of
from tndpq.observational.verdicts.words import rates_sentence
from tndpq.report.adjusted import adjusted_sentences
from tndpq.report.criteria import lacking_sentences
from tndpq.report.html import basis, opening, slices
from tndpq.report.html.content import Card, Page, PageTable, Section, Verdicts
from tndpq.report.html.metrics import publication, rates, scores, tables
from tndpq.text import capitalised, counted, crossed, listing

_OVERVIEW_COLUMNS = 4
_OVERVIEW_SUBSETS = 16
_HEAT_MAPS = 6


def content(result: Metrics) -> Page:
    criteria = result.criteria
    whole = worst_of(result.judged).verdict
    worst = result.slices[0] if result.slices else None
    verdict = worst_verdict([whole, worst.verdict if worst else whole])
    facts = basis.facts(
        replace(result.basis, let=result.definitions), result.notes, lacking_sentences(result)
    )
    verdicts = _overview(criteria) if result.protected[1:] else Verdicts("Criteria", _cards(criteria))
    if result.by:
        verdicts = replace(verdicts, title="Criteria over all rows")
    if result.by and worst and worst.verdict == verdict and (verdict == "fails" or verdict != whole):
        behind = rates_in_slice(result.by, worst, result.given)
    else:
        behind = rates_behind(result, _leading(result, whole))
    return Page(
        title=f"Fairness report: {result.target}",
        source=result.basis,
        verdict=verdict,
        headline=" ".join([_headline(result, verdict), *result.reservations]),
        lead=list(_lead(result, verdict)),
        verdicts=replace(verdicts, intro=list(_intro(result))),
        meanings=basis.meanings(result.basis, result.tolerance, WORST_FIRST),
        cautions=list(_cautions(result)),
        basis=[("Question", list(_roles(result))), *facts],
        recheck=basis.recheck(result.basis),
        sections=list(_sections(result)),
        glance=opening.glance(behind, result.basis.alpha, result.controls),
        steps=[*slices.first_step(str(result.by), result.slices or ()), *_steps(result, verdict)],
    )


def _leading(result: Metrics, verdict: str) -> Decided:
    """The criterion whose rates stand on the first screen."""
    held = [each for each in result.tolerated if each in result.judged]
    return held[0] if verdict == "holds" and held else worst_of(result.judged)


def _steps(result: Metrics, verdict: str) -> list[str]:
    if verdict == "holds":
        return opening.after_no_gap(result.tolerance)
    if verdict == "fails":
        steps = opening.after_a_gap(result.controls, not result.basis.exact)
        choose = "Choose which checks matter most: here they cannot all hold exactly."
        return [choose, *steps] if result.conflicting else steps
    more = "Gather more rows, above all for the smallest groups, and audit again."
    if result.basis.exact:
        more = "Make sure that every group has rows to compare, and audit again."
    agree = "Agree on the largest gap that you would accept. No sample can show that there is none at all."
    return opening.after_no_answer([more] if result.tolerance or result.basis.exact else [agree, more])


def _headline(result: Metrics, verdict: str) -> str:
    if result.required:
        return result.required.summary
    return " ".join(filter(None, [_checks(result, verdict), result.slices_summary]))


def _checks(result: Metrics, verdict: str) -> str:
    criteria, tolerance = result.every_criterion, result.tolerance
    who = [each.protected for each in criteria if each.verdict == verdict]
    whom = subset_listing(who)
    checks = "The one check" if len(criteria) == 1 else f"{len(who):,} of {len(criteria):,} checks"
    if verdict == "fails":
        failures = [each for each in criteria if each.verdict == "fails"]
        said = f"Results differ by {whom}{', after adjusting' if result.adjust else ''}."
        if all(each.only_unknown for each in failures):
            names = dict.fromkeys(name for each in failures for name in each.only_unknown)
            said = f"Only the group of unknown {' or '.join(names)} is shown to differ."
        said += f" {checks} of fairness {'fails' if len(who) == 1 else 'fail'}."
        return f"{said} Bins may be the cause." if all(each.binned for each in failures) else said
    if verdict == "undecided":
        return f"Undecided by {whom}. {checks} of fairness could not be settled, and none fails."
    within = f", within {percentage_points(tolerance)}" if tolerance else ""
    said = f"Every check of fairness made here holds by {whom}{within}."
    said = " ".join([said, *dict.fromkeys(caveat for each in criteria for caveat in each.caveats)])
    lowest = min(
        (each.cited for each in criteria if (each.tolerated or each.ratio) and each.cited),
        key=starkness,
        default=None,
    )
    return f"{said} {rates_sentence(lowest, with_ratio=True)}" if lowest else said


def _lead(result: Metrics, verdict: str) -> Iterator[str]:
    failures = [each for each in result.every_criterion if each.verdict == "fails"]
    if result.required and (
        others := [each for each in failures if each.name not in result.required.criteria]
    ):
        yield f"Not required, but failing: {listing(list(dict.fromkeys(each.title for each in others)))}."
    for caveat in dict.fromkeys(caveat for each in failures for caveat in each.caveats):
        concerned = sum(caveat in each.caveats for each in failures)
        yield caveat if concerned == len(failures) else f"{caveat} This concerns {concerned} of the failures."
    if verdict != "holds" and result.tolerated and (cited := (held := result.tolerated[0]).cited):
        within = f"by {crossed(held.protected)} holds only within {percentage_points(result.tolerance)}"
        yield f"The check of {held.title} {within}. {rates_sentence(cited, with_ratio=True)}"
    if verdict != "holds":
        yield from result.narrowings
    for reason in dict.fromkeys(each.reason for each in result.criteria if each.hindered):
        yield f"{capitalised(reason)}."
    yield from lacking_sentences(result)


def _intro(result: Metrics) -> Iterator[str]:
    if undecided := sum(each.verdict == "undecided" for each in result.criteria):
        yield f"{counted(undecided, 'check is', 'checks are')} undecided. Undecided does not mean fair."
    if result.positive:
        outcome = f" “The outcome” means {result.outcome}." if result.outcome else ""
        yield f"“Selected” means {result.positive}, whether that helps or harms.{outcome}"
    if result.adjust:
        controls = listing(result.adjust, 100)
        yield f"The checks adjust for {controls}. The rates and pictures on this page are not adjusted."
    if result.given:
        yield f"Like individuals are compared: those with the same {listing(result.given)}."
    elif not result.adjust:
        yield "Whole groups are compared, so a gap may come from other differences between them."


def _question(criterion: Decided) -> str:
    """As a statement, it could be taken for the finding."""
    meaning = criterion.meaning.removesuffix(".")
    return f"Is it true that {meaning[:1].lower()}{meaning[1:]}?"


def _cards(criteria: Sequence[Decided]) -> list[Card]:
    details = [list(adjusted_sentences(each.adjusted)) if each.adjusted else [] for each in criteria]
    return [
        Card(
            each.verdict,
            _question(each),
            f"{capitalised(each.reason)}." if each.blocked else each.sentence,
            said,
        )
        for each, said in zip(criteria, details, strict=True)
    ]


def _overview(criteria: Sequence[Decided]) -> Verdicts:
    """Each criterion against each subset of the protected variables."""
    verdicts = {(each.name, crossed(each.protected)): each.verdict for each in criteria}
    names = {each.name: (_question(each), capitalised(each.title)) for each in criteria}
    subsets = list(dict.fromkeys(subset for _, subset in verdicts))
    shown = subsets[:_OVERVIEW_SUBSETS]
    rows = [[words, *(verdicts[name, subset] for subset in shown)] for name, words in names.items()]
    note = "Further down is the evidence for each variable, and for all of them together."
    if len(subsets) > len(shown):
        note += f" These are {len(shown)} of the {len(subsets):,} subsets of the variables; --json has all."
    table = PageTable(["What is checked", *shown], rows)
    return Verdicts("Criteria", [], note, table.blocks(_OVERVIEW_COLUMNS))


def _cautions(result: Metrics) -> Iterator[str]:
    if result.outcome:
        yield f"{result.outcome_note} An arrest, for one, is not the same as an offence."
    else:
        yield "No outcome was given, so nothing here says whether the results are right."
    if result.conflicting:
        yield (
            "Where the outcome is more common in one group than in another, as it is in these rows, the"
            " criteria conflict: a useful classifier cannot meet them all exactly."
            " Which matter most is a choice."
        )
    yield basis.PICTURES
    yield basis.NO_OPINION


def _roles(result: Metrics) -> Iterator[str]:
    within = basis.beyond(result.tolerance)
    given = basis.given(result.given)
    yield f"Does {result.target} differ{within} with {listing(result.protected)}{given}?"
    if result.outcome:
        yield f"Results are held against what then happened: {result.outcome}."
    if result.score:
        yield f"Scores are read from the column “{result.score.name}”."


def _sections(result: Metrics) -> Iterator[Section]:
    several = len(result.protected) > 1
    if result.by and result.slices:
        yield slices.section(result.by, result.slices, result.controls, result.basis.alpha)
    for part in [*result.singles, result.parts[result.protected]] if several else result.singles:
        pairs = list(combinations(part.protected, 2))[:_HEAT_MAPS]
        figures = [each for pair in pairs for each in rates.heat_maps(result, pair)]
        for more in (rates.rates, tables.selection, scores.figures, tables.conflicts, tables.distances):
            figures += more(result, part)
        yield Section(f"By {part.by}", [], figures, _cards(part.criteria) if several else [])
    if result.risk:
        yield Section("BRIO's index", [result.risk.note], [tables.risk(result.risk)])
    yield from publication.sheets(result)
