"""The result of `check` in full, or where it has errors, several files or more than a screen."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tndpq.checker.results import CheckedFile, CheckedStep
from tndpq.kernel.judgments import FairnessClaim
from tndpq.report.text import check
from tndpq.report.text.diagnostics import diagnostic
from tndpq.report.text.expectation import reach
from tndpq.report.text.frame import Frame, Lines
from tndpq.text import counted

_STATES = {2: "invalid", 1: "rejected", 3: "incomplete"}
_NO_PROOFS = (".csv", ".html", ".json", ".jsonl", ".toml")
_WORST_FIRST = (
    "invalid",
    "rejected",
    "valid and unfair",
    "incomplete and unfair",
    "valid and worse",
    "incomplete and worse",
    "incomplete",
    "valid and undecided",
    "valid and fair",
    "valid",
)


def verbose_lines(files: check.Files) -> Iterator[str]:
    for index, (result, file) in enumerate(files):
        yield from [""] if index else []
        yield from (line for error in result.errors for line in (*diagnostic(error), ""))
        if steps := check.reported_steps(result):
            yield from (*check.steps_lines(result, steps), "")
        yield from () if result.invalid else check.remark_lines(result)
        yield "; ".join(check.status_parts(result, file))
        yield from check.answer_lines(result)


def fitted_lines(files: check.Files, notes: Sequence[str], named: check.Named) -> Lines:
    """Return one screen, or more if the errors need it, since every one is shown."""

    def folded(*lines: str) -> Lines:
        return check.folded_lines(lines, named)

    ranked = sorted(files, key=lambda pair: _WORST_FIRST.index(_state(pair[0])))
    (worst, file), said = ranked[0], [f"note: {note}" for note in notes]
    if files[1:]:
        states = Counter(_state(result) for result, _ in ranked)
        above = [f"Of {len(files):,} files: {', '.join(f'{n:,} {state}' for state, n in states.items())}."]
        count, noun, step = len(files), "more file", "Next: add --verbose, to see what each proves."
    else:
        above = _about_file(worst, file, named)
        steps = sorted(check.reported_steps(worst), key=lambda checked: _rank(checked, worst))
        count, noun, step = len(steps), "more result", check.next_step(worst)
        said += () if worst.invalid else [*check.remark_lines(worst)]

    def findings(most: int) -> Lines:
        if files[1:]:
            shown = [line for pair in ranked[:most] for line in _about_file(*pair, named)]
        else:
            shown = [*check.steps_lines(worst, steps[:most])]
        left = [f"… and {counted(count - most, noun)}, which --verbose shows."] if count > most else []
        return folded(*shown, *left)

    problems = [error for result, _ in ranked for error in result.errors]
    if problems:
        step = f"Next: mend the first error. `tndpq explain {problems[0].code}` says what it means."
        if not files[1:] and problems[0].code == "syntax" and file.lower().endswith(_NO_PROOFS):
            problems, step = (
                problems[:1],
                "Next: this is no proof; check a certificate (.tndpq) or a bundle (.zip).",
            )
    errors = [named(line) for error in problems for line in (*diagnostic(error, fold=True), "")]
    frame = Frame(
        verdict=folded(above[0]),
        caveats=[*map(folded, above[1:])],
        notes=said,
        fold=folded,
        ending=[folded(step)],
    )

    def body(most: int) -> Lines:
        return [*errors, *below] if (below := findings(most)) else errors[:-1]

    shown = body(frame.rows(body))
    if errors and frame.room(shown) < 0:
        return frame.around(shown)
    return frame.filled(shown)


def _state(result: CheckedFile) -> str:
    """Return whether it is valid, and its verdict. A hole elsewhere takes nothing from a bad one."""
    state = _STATES.get(result.validity, "valid")
    if result.invalid or result.errors:
        return state
    verdict = "worse" if result.summaries[0].worse and result.verdict != "unfair" else result.verdict
    told = verdict in ("unfair", "worse") or (verdict and not result.validity)
    return f"{state} and {verdict}" if told else state


def _about_file(result: CheckedFile, file: str, named: check.Named) -> list[str]:
    """Return its verdict, with what narrows a `fair`: the theorems that would show that may be left out."""
    lines = check.verdict_lines(result, named(file))
    if result.verdict == "fair" and not result.expects_fair:
        lines += (f"  limit: {phrase}" for phrase in reach(result.summaries[0]))
    return lines


def _rank(checked: CheckedStep, result: CheckedFile) -> int:
    """Return its place: first what is not proved, then bad verdicts, other verdicts, and the rest."""
    if checked.theorem is None or checked.theorem.hole:
        return 0
    if checked.theorem in (*result.summaries[0].unfair, *result.summaries[0].worse):
        return 1
    return 2 if isinstance(checked.theorem.judgment, FairnessClaim) else 3
