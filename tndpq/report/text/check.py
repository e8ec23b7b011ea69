"""The result of `check`, for a terminal."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.kernel import judgments as j
from tndpq.kernel.step import lineage
from tndpq.messages.evidence import evidence_text
from tndpq.report.text.file_summary import cautions, open_lines, tests_text
from tndpq.report.text.terminal import WIDTH, bracketed, folded
from tndpq.syntax import printer
from tndpq.text import counted

Files = Sequence[tuple[CheckedFile, str]]
Named = Callable[[str], str]
"""Respells the paths in a line, for a bundle that lies unpacked."""

_PATH = 30
_STATISTICAL = (j.Trust, j.Versus, j.Excess, j.Interval, j.Posterior)


def step_lines(checked: CheckedStep, supports: bool = True) -> Iterator[str]:
    """Yield a step's conclusion, what was measured for it, and what it rests on."""
    label = f"{'theorem' if checked.step.theorem else 'step'} {checked.name}"
    if checked.theorem is None:
        why = "rejected" if checked.status == "rejected" else "it cites a rejected step"
        yield f"{label} is NOT PROVED ({why}): {printer.judgment(checked.step.claim)}"
        return
    judgment = checked.theorem.judgment
    text = printer.judgment(judgment)
    match judgment:
        case (
            j.Sequent(probability=n)
            | j.Conditional(probability=n)
            | j.Posterior(probability=n)
            | j.Prediction(value=n)
        ):
            if printer.is_ratio(j.exact(n)):
                text += f"  ({printer.number(printer.rounded(j.exact(n)))})"
    text += bracketed(checked.qualifiers)
    yield f"{label}{' is NOT PROVED (a hole)' if checked.theorem.hole else ''}: {text}"
    measured = evidence_text(checked.theorem.evidence)
    yield f"  by {checked.theorem.rule}" + (f": {measured}" if measured else "")
    if isinstance(judgment, j.Trust | j.Versus) and checked.theorem.rule == "trust":
        yield "  trust means not rejected at α; it does not show that the rates are equal"
    for index, support in enumerate(checked.rests_on if supports else ()):
        yield f"  {' ' * 8 if index else 'rests on'} {support}"


def _unreported_verdicts(steps: list[CheckedStep], reported: list[CheckedStep]) -> Iterator[CheckedStep]:
    """Yield the verdicts that are no `theorem`, and that no other step states or cites."""
    stated = {step.theorem.judgment for step in reported if step.theorem}
    cited = set(lineage(premise for step in steps if step.theorem for premise in step.theorem.premises))
    for step in steps:
        theorem = step.theorem
        if (
            theorem
            and isinstance(theorem.judgment, j.FairnessClaim)
            and theorem not in cited
            and theorem.judgment not in stated
        ):
            stated.add(theorem.judgment)
            yield step


def _reported(checked: CheckedStep) -> bool:
    """Return whether it is a theorem, or an accepted step whose result the file does not show."""
    if checked.step.theorem or checked.theorem is None:
        return checked.step.theorem
    claim = j.unlabelled(checked.step.claim)
    asked = any(
        getattr(claim, part, 0) is None for part in ("probability", "hits", "runs", "expected", "value")
    )
    return asked or checked.step.rule == "sorry" or isinstance(checked.theorem.judgment, _STATISTICAL)


def reported_steps(result: CheckedFile) -> list[CheckedStep]:
    """Return the theorems and other results of a file, or failing those its last step."""
    if result.invalid:
        return []
    reported = [step for step in result.steps if _reported(step)]
    no_theorem = not any(step.step.theorem for step in reported)
    names = {step.name for step in (*reported, *_unreported_verdicts(result.steps, reported))}
    reported = [step for step in result.steps if step.name in names]
    if result.validity == 0 and no_theorem and result.steps[-1] not in reported[-1:]:
        reported.append(result.steps[-1])
    return reported


def steps_lines(result: CheckedFile, steps: Iterable[CheckedStep]) -> Iterator[str]:
    before: CheckedStep | None = None
    for checked in steps:
        repeated = before is not None and len(checked.rests_on) > 1 and checked.rests_on == before.rests_on
        yield from step_lines(checked, supports=not repeated)
        if (source := checked.source) and source.file != result.summaries[0].file:
            yield f"  imported from line {source.line} of {source.file}, and checked again here"
        if repeated and before:
            yield f"  rests on the same as {before.name}"
        else:
            before = checked


def remark_lines(result: CheckedFile) -> Iterator[str]:
    """Yield the open questions, and how the tests share α."""
    for summary in result.summaries:
        yield from open_lines(summary)
        if 0 < summary.tests.made <= summary.tests.over:
            yield tests_text(summary.tests)
        if (groups := summary.groups) and groups.tests.made <= groups.tests.over > 1:
            yield f"of whole groups, {tests_text(groups.tests)}"


def status_parts(result: CheckedFile, file: str) -> list[str]:
    """Return whether the file is valid, and then all that keeps that from meaning "fair"."""
    if result.invalid:
        from tndpq.passwords import without_passwords

        return [f"{without_passwords(file)}: invalid, so nothing in it is proved"]
    statuses = Counter(step.status for step in result.steps)
    parts = [f"{counted(statuses['ok'], 'step')} accepted"]
    words = {"rejected": "rejected", "blocked": "blocked by a rejected step", "hole": "resting on a hole"}
    parts += [f"{count:,} {words[status]}" for status, count in statuses.items() if status in words]
    state = {0: "valid", 1: "rejected", 3: "incomplete"}[result.validity]
    return [f"{file}: {state}, {', '.join(parts)}", *cautions(result.summaries[0])]


def answer_lines(result: CheckedFile) -> Iterator[str]:
    """Yield the answer to `--expect fair`, if that was asked and every step is accepted."""
    if result.expects_fair and not (result.errors or result.invalid):
        from tndpq.report.text.expectation import expectation_lines

        yield from expectation_lines(result.summaries[0])


def whole_lines(result: CheckedFile, file: str, notes: Sequence[str], named: Named) -> list[str]:
    """Return all that is said of a file with no error, verdict first. It may be more than a screen."""
    steps = [*steps_lines(result, reported_steps(result))]
    below = [*remark_lines(result), *(f"note: {note}" for note in notes), next_step(result)]
    return folded_lines([*verdict_lines(result, named(file)), "", *steps, *[""] * bool(steps), *below], named)


def folded_lines(lines: Iterable[str], named: Named) -> list[str]:
    indented = ((named(line), " " * (len(line) - len(line.lstrip()) + 4)) for line in lines)
    return [part for line, rest in indented for part in folded(line, rest=rest)]


def verdict_lines(result: CheckedFile, file: str) -> list[str]:
    status, *rest = status_parts(result, file)
    answer = [*answer_lines(result)]
    status += f"; verdict: {result.verdict}" if result.verdict and not answer else ""
    if status.startswith(file) and (excess := min(len(status) - WIDTH, len(file) - _PATH)) > 0:
        status = f"…{status[excess + 1 :]}"  # Else the verdict would leave the first line.
    return [*answer, status, *(f"  {caution}" for caution in rest)]


def next_step(result: CheckedFile) -> str:
    if result.validity:
        return "Next: prove the steps that are left as holes."
    if any(
        own.of_twins and own.provenance.origin and not own.provenance.confirmed for own in result.summaries
    ):
        return "Next: make sure that this is about the model in use, with --model FILE."
    if result.verdict == "undecided" and result.expects_fair:
        return "Next: settle what the first lines name, and check again."
    if result.verdict != "unfair" and any(own.fair for own in result.summaries) and not result.expects_fair:
        return "Next: add --expect fair, to see how far this `fair` reaches."
    return "Next: see that these are the claims that you care about. `tndpq export` shows their steps."
