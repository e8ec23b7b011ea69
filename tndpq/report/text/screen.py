"""The default output: a document on one screen, with its verdict first and one next step last."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from tndpq.numerals import significant
from tndpq.report.document import Block, Cell, Command, Detail, Document, Gist, Remark, Section, Table
from tndpq.report.text.columns import table
from tndpq.report.text.frame import Frame, Lines, narrowed
from tndpq.report.text.layout import block_lines, spaced, text_rows, without_charts
from tndpq.report.text.terminal import WIDTH, folded, width
from tndpq.report.written import WrittenFile, check_command, written_sentences
from tndpq.text import printable

_ASIDE_ROWS, _FEW = (6, 4, 3, 2), 3
_LONG_NAME = re.compile(r"(?<!\S)([^\s/\\]{28})[^\s/\\]{8,}([^\s/\\]{14})(?!\S)")
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")


def screen(build: Callable[[Detail], Document], written: Sequence[WrittenFile] = ()) -> Lines:
    """Return the screen. The sections with verdicts get as many rows as fit, and asides the room left.

    `build` gives the same sections at every short detail.
    """
    document = cache(lambda rows: build(Detail(rows, short=True)))
    frame = _frame(document(_ASIDE_ROWS[0]).gist(), written)

    def lines(rows: int) -> Lines:
        return _lines(section for section in document(rows).sections if not section.aside)

    rows, joined = frame.rows(lines), frame.with_notes_joined()
    if rows < _FEW and joined.rows(lines) > rows:
        frame, rows = joined, joined.rows(lines)
    sections = document(rows).sections
    shown = [Section("", []) if section.aside else section for section in sections]
    for at in (at for at, section in enumerate(sections) if section.aside):
        sizes = ([*shown[:at], document(size).sections[at], *shown[at + 1 :]] for size in _ASIDE_ROWS)
        if rows >= _FEW and frame.room(_lines(shown)) > 1:
            shown = next((tried for tried in sizes if frame.room(_lines(tried)) >= 0), shown)
    return frame.filled(_lines(shown))


def _frame(gist: Gist, written: Sequence[WrittenFile]) -> Frame:
    """Return the frame. Its margin has the verdict and its end the step, so no sentence repeats them."""
    step = _step(gist, written)
    lead = re.sub(f"(?i)^{gist.verdict.replace('-', '.')}[,:]? ", "", gist.headline)
    lead, *caveats = (text.removesuffix(f" {step}") for text in (lead, *gist.caveats))
    files = [*map(folded, written_sentences(written, short=True))]
    return Frame(
        verdict=_block(Remark(lead, gist.verdict)),
        caveats=[_block(Remark(caveat)) for caveat in caveats],
        notes=[f"Note: {note}" for note in gist.notes],
        fold=_block,
        closing=[*map(_block, _rests_on(gist)), *files[:1]],
        ending=[*files[1:], _step_lines(step)],
    )


def _rests_on(gist: Gist) -> Iterator[str]:
    """Yield what the verdict rests on. Users' own words come last, since they may be of any length."""
    if basis := gist.basis:
        chance = f"a sample, at α = {significant(basis.alpha, 6)}" if basis.tests else "a sample"
        chance += f" over {basis.looks} looks" if basis.looks else ""
        taken = "twins only" if gist.twins_only else f"taken as {'everyone' if basis.exact else chance}"
        parts = [basis.rows_in_words, taken, *gist.limits]
        parts += [f"one row drawn for each {basis.unit}"] if basis.unit else []
        parts += [f"weight {basis.weight}"] if basis.weight else []
        yield f"Basis: {'; '.join([*parts, *basis.where, *basis.let])}. --verbose says more."


def _step(gist: Gist, written: Sequence[WrittenFile]) -> str | Command:
    if isinstance(gist.step, Command) or gist.verdict == "undecided":
        return gist.step
    if bundle := next((file for file in written if file.members), None):
        return Command("To check the bundle:", check_command(bundle.name))
    if gist.basis and gist.basis.certificate:
        return Command("To re-check the certificate:", str(gist.basis.recheck))
    return next((Command("Next, read the page:", own.name) for own in written if own.is_page), gist.step)


def _step_lines(step: str | Command) -> Lines:
    """Return the step. A long command goes on after a backslash, so that it can still be copied."""
    if isinstance(step, str):
        return folded(f"Next: {step[:1].lower()}{step[1:]}")
    if width(whole := printable(f"{step.lead} {step.command}")) <= WIDTH:
        return [whole]
    lines = [step.lead, " "]
    for word in _SHELL_WORD.findall(printable(step.command)):
        if lines[-1].strip() and width(f"{lines[-1]} {word} \\") > WIDTH:
            lines[-1:] = [f"{lines[-1]} \\", " "]
        lines[-1] += f" {word}"
        while len(last := lines[-1]) > WIDTH - 2:
            quote = "'" * (last[: WIDTH - 4].count("'") % 2)
            lines[-1:] = [f"{last[: WIDTH - 4]}{quote}\\", f"{quote}{last[WIDTH - 4 :]}"]
    return lines


def _lines(sections: Iterable[Section]) -> Lines:
    blocks = (block for section in sections for block in (*section.blocks, ""))
    return spaced(line for block in without_charts(blocks) for line in _block(block))


def _block(block: Block) -> Lines:
    if isinstance(block, Table):
        return [*map(narrowed, block_lines(_narrow(block), _folded))] if block.rows else []
    return [*block_lines(block, _folded)]


def _folded(text: str, first: str, rest: str) -> Lines:
    return folded(_LONG_NAME.sub(r"\1…\2", text), first, rest)


def _narrow(whole: Table) -> Table:
    """Return the table with its longest cells cut until it fits. A last column of words runs on instead."""
    runs_on = whole.labels >= len(whole.rows[0]) and not whole.columns

    def cut(cells: Sequence[Cell], most: int) -> list[Cell]:
        return [_shortened(cell, most) for cell in cells]

    for most in range(WIDTH, 9, -5):
        rows = [cut(row[: -1 if runs_on else None], most) for row in whole.rows]
        narrow = replace(whole, columns=cut(whole.columns, most), rows=rows)
        if max(map(width, table(*text_rows(narrow)))) <= (WIDTH * 3 // 5 if runs_on else WIDTH):
            break
    if runs_on:
        return replace(narrow, rows=[[*row, own[-1]] for row, own in zip(rows, whole.rows, strict=True)])
    return narrow


def _shortened(cell: Cell, most: int) -> Cell:
    """Return a cell in so many columns. Its end stays, since that is often all that tells two apart."""
    if isinstance(cell, tuple):
        return str(_shortened(cell[0], most)), *cell[1:]
    label = printable(cell)
    end = label[-(most // 4) :]
    return cell if width(label) <= most else narrowed(label, most - width(end)) + end
