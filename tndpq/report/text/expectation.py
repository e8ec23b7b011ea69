"""Whether a proof file meets `--expect fair`, and how little its `fair` may say."""

from collections.abc import Iterator

from tndpq.checker.file_summary import FileSummary, verdicts_of
from tndpq.kernel.judgments import FairnessClaim
from tndpq.messages.reach import narrowings
from tndpq.messages.reservations import reports
from tndpq.report.text.file_summary import groups_text, names_text, verdicts_text
from tndpq.report.text.provenance import recodings
from tndpq.report.text.terminal import signalled
from tndpq.text import counted, listing


def expectation_lines(summary: FileSummary) -> Iterator[str]:
    """Yield the answer to `--expect fair`, for a file whose steps were all accepted."""
    groups = summary.groups
    if groups and groups.outcome == "unfair":
        unfair = verdicts_text(groups.unfair)
        yield _answer("UNFAIR", f": expected fair, but of whole groups {groups.file} proves {unfair}")
    elif summary.outcome == "unfair":
        yield _answer("UNFAIR", f": expected fair, but the file proves {verdicts_text(summary.unfair)}")
    elif summary.outcome == "fair":
        how = ", between twins" if summary.of_twins else ""
        how += ", on an assumption" if any(theorem.assumed for theorem in summary.fair) else ""
        if waived := [item.waiver for item in reports(summary.reservations, summary.waived)]:
            how += f", with a waiver ({', '.join(map(str, dict.fromkeys(waived)))})"
        subjects = dict.fromkeys(summary.theory.about(item) for item in verdicts_of(summary.fair))
        about = (
            f" ({'target' if [*subjects] == [summary.theory.target] else 'on'} {names_text((*subjects,))})"
        )
        proved = f"{verdicts_text(summary.fair)}{about}"
        yield _answer("FAIR", f" as expected{how}: the file proves {proved}, and no more")
        yield from (f"  {phrase}" for phrase in reach(summary))
        if groups:
            yield f"  whole groups: {groups_text(groups)}"
            yield from (f"    {phrase}" for phrase in _groups_reach(groups))
        elif summary.of_twins:
            yield "  whole groups are not compared"
    else:
        reserved = [*summary.reservations, *(groups.reservations if groups else ())]
        blocked = [item for item in reports(reserved, (groups or summary).waived) if not item.waived]
        lacks = {
            "proves no `fair`": not summary.fair,
            f"has {counted(len(blocked), 'reservation')}": blocked,
            f"leaves {counted(len(summary.open), 'question')} open": summary.open,
            f"has no verdict on {names_text(summary.without_verdict)}": summary.without_verdict,
            "proves that a gap has widened": summary.worse,
            "does not pass whole groups": groups and groups.outcome != "fair",
            "has a hole": summary.holes,
            "supposes a verdict that it does not prove": summary.supposed,
        }
        reasons = listing([why for why in lacks if lacks[why]])
        yield _answer("UNDECIDED", f": expected fair, but the file {reasons}")
        yield from (f"  {item.sentence()}" for item in blocked)


def _answer(verdict: str, rest: str) -> str:
    return signalled(verdict, verdict + rest)


def reach(summary: FileSummary) -> list[str]:
    """Return how the proved `fair`s' questions were narrowed. Each phrase follows the word "fair"."""
    phrases = [phrase for theorem in summary.fair for phrase in narrowings(theorem.judgment, summary.theory)]
    sets = {frozenset(verdict.protected) for verdict in verdicts_of(summary.fair)}
    if sets and (every := frozenset[str]().union(*sets)) not in sets:
        phrases.append(f"not shown for {names_text(tuple(sorted(every)))} together")
    counted_after = (f"after `{line}`" for line in summary.provenance.applied)
    handed = (f"if {recoding}" for recoding in recodings(summary.provenance.handed))
    framing = [*summary.framing, *counted_after, *handed] if summary.fair else []
    return list(dict.fromkeys([*phrases, *framing]))


def _groups_reach(groups: FileSummary) -> list[str]:
    """Return how the questions about whole groups were narrowed, be they proved or only tested."""
    asked = [question.claim for question in groups.open if isinstance(question.claim, FairnessClaim)]
    phrases = [phrase for claim in asked for phrase in narrowings(claim, groups.theory)]
    phrases += [f"after `{line}`" for line in groups.provenance.applied]
    return list(dict.fromkeys([*reach(groups), *phrases, "of counts that the model is not asked for again"]))
