"""Whether a proof file meets `--expect fair`, and how little its `fair` may say."""

from collections.abc import Iterator

from tndpq.checker.file_summary import FileSummary, verdicts_of
from tndpq.kernel.judgments import FairnessClaim
from tndpq.messages.origins import recodings
from tndpq.messages.reach import narrowings
from tndpq.messages.reservations import reports
from tndpq.report.text.file_summary import groups_text, names_text, verdicts_text
from tndpq.text import counted, listing


def expectation_lines(standing: FileSummary) -> Iterator[str]:
    """The answer to `--expect fair`, for a file whose steps were all accepted."""
    groups = standing.groups
    if groups and groups.outcome == "unfair":
        unfair = verdicts_text(groups.unfair)
        yield f"UNFAIR: expected fair, but of whole groups {groups.file} proves {unfair}"
    elif standing.outcome == "unfair":
        yield f"UNFAIR: expected fair, but the file proves {verdicts_text(standing.unfair)}"
    elif standing.outcome == "fair":
        how = ", between twins" if standing.of_twins else ""
        how += ", on an assumption" if any(theorem.assumed for theorem in standing.fair) else ""
        if waived := [each.waiver for each in reports(standing.reservations, standing.waived)]:
            how += f", with a waiver ({', '.join(map(str, dict.fromkeys(waived)))})"
        subjects = dict.fromkeys(standing.theory.about(each) for each in verdicts_of(standing.fair))
        about = (
            f" ({'target' if [*subjects] == [standing.theory.target] else 'on'} {names_text((*subjects,))})"
        )
        yield f"FAIR as expected{how}: the file proves {verdicts_text(standing.fair)}{about}, and no more"
        yield from (f"  {phrase}" for phrase in reach(standing))
        if groups:
            yield f"  whole groups: {groups_text(groups)}"
            yield from (f"    {phrase}" for phrase in _groups_reach(groups))
        elif standing.of_twins:
            yield "  whole groups are not compared"
    else:
        reserved = [*standing.reservations, *(groups.reservations if groups else ())]
        blocked = [each for each in reports(reserved, (groups or standing).waived) if not each.waived]
        lacks = {
            "proves no `fair`": not standing.fair,
            f"has {counted(len(blocked), 'reservation')}": blocked,
            f"leaves {counted(len(standing.open), 'question')} open": standing.open,
            f"has no verdict on {names_text(standing.without_verdict)}": standing.without_verdict,
            "proves that a gap has widened": standing.worse,
            "does not pass whole groups": groups and groups.outcome != "fair",
            "has a hole": standing.holes,
            "supposes a verdict that it does not prove": standing.supposed,
        }
        yield f"UNDECIDED: expected fair, but the file {listing([why for why in lacks if lacks[why]])}"
        yield from (f"  {each.sentence()}" for each in blocked)


def reach(standing: FileSummary) -> list[str]:
    """How the questions behind the proved `fair`s were narrowed. Each phrase follows the word "fair"."""
    said = [phrase for theorem in standing.fair for phrase in narrowings(theorem.judgment, standing.theory)]
    sets = {frozenset(verdict.protected) for verdict in verdicts_of(standing.fair)}
    if sets and (every := frozenset[str]().union(*sets)) not in sets:
        said.append(f"not shown for {names_text(tuple(sorted(every)))} together")
    counted_after = (f"after `{line}`" for line in standing.provenance.applied)
    handed = (f"if {each}" for each in recodings(standing.provenance.handed))
    framing = [*standing.framing, *counted_after, *handed] if standing.fair else []
    return list(dict.fromkeys([*said, *framing]))


def _groups_reach(groups: FileSummary) -> list[str]:
    """How the questions about whole groups were narrowed, be they proved or only tested."""
    asked = [each.claim for each in groups.open if isinstance(each.claim, FairnessClaim)]
    said = [phrase for claim in asked for phrase in narrowings(claim, groups.theory)]
    said += [f"after `{line}`" for line in groups.provenance.applied]
    return list(dict.fromkeys([*reach(groups), *said, "of counts that the model is not asked for again"]))
