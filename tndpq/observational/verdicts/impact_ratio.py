"""The criterion `impact_ratio` in words: the four-fifths rule as a verdict."""

from dataclasses import replace
from typing import cast

from tndpq.auditing.auditor import Auditor
from tndpq.auditing.headlines import alike_in
from tndpq.auditing.labels import stratum_words
from tndpq.auditing.ratios import ratio_bounds, ratio_cells
from tndpq.kernel.judgments import ByRatio
from tndpq.kernel.table.reasons import AbsentGroup, AbsentValue
from tndpq.numerals import proportions_apart, significant
from tndpq.observational.study.opening import Study
from tndpq.observational.verdicts.cited import cited_cells
from tndpq.observational.verdicts.criteria import Criterion
from tndpq.observational.verdicts.results import Decided
from tndpq.observational.verdicts.words import rates_sentence, stated


def by_ratio(study: Study, auditor: Auditor, criterion: Criterion, found: Decided) -> Decided:
    """`found` has what every criterion has, but speaks of gaps."""
    decision, least = criterion.decision, significant(cast(ByRatio, criterion.question).ratio, 6)
    among = alike_in(found.given, ",")
    meaning = f"Every group gets the favourable result at least {least} times as often as any other{among}."
    found = replace(found, meaning=meaning, gaps=[], cited=None, evidence="", measured=False)
    if decision is None:
        return found
    cells = ratio_cells(auditor, decision)
    cited = cited_cells(study, auditor, criterion, decision.question, cells) if cells else None
    reason, bounds = found.reason, ratio_bounds(auditor, decision)
    inherited = decision.theorem is not None and decision.theorem.rule == "subset"
    if not (found.hindered or inherited):
        reason = {
            "holds": f"no ratio is below {least}",
            "fails": f"a ratio is below {least}",
            "undecided": f"a ratio below {least} is neither shown nor ruled out",
        }[criterion.verdict]
        if isinstance(decision.shortfall, AbsentGroup | AbsentValue):
            reason += ", since some group lacks the rows to be compared"
    said = [f"{stated(found.title, criterion)}: {reason}.", *found.caveats]
    said += [rates_sentence(cited, with_ratio=True)] if cited else []
    said += [f"Allowing for chance, {words}."] if (words := bounds.words()) else []
    if cited and cited.ratio is not None and not found.hindered:
        where = stratum_words(cited.stratum)
        higher, lower = proportions_apart(cited.higher.rate.value, cited.lower.rate.value)
        reason += f"; {lower} ({cited.lower.who.label}) over {higher} ({cited.higher.who.label})"
        reason += f" is {proportions_apart(cited.ratio, bounds.threshold)[0]}"
        reason += f" where {where}" if where else ""
    return replace(found, reason=reason, sentence=" ".join(said), cited=cited, ratio=bounds)
