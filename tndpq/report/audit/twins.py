"""Twins on the page of an audit, whether or not anything is required of them."""

from collections.abc import Iterator

from tndpq.numerals import percent, significant
from tndpq.prose import joined
from tndpq.report.document import Block, Detail, Figure, Section, Table
from tndpq.report.verify.twins import model_sentences, twin_sentences
from tndpq.requirements.results import AuditFindings, worst
from tndpq.text import crossed, listing

_WHAT = "Twins are two people who differ in nothing but what is protected."


def sections(result: AuditFindings, detail: Detail) -> Iterator[Section]:
    if detail.full and (result.twins or result.of_twins):
        yield Section("Twins", list(_blocks(result)))


def _blocks(result: AuditFindings) -> Iterator[Block]:
    yield _WHAT if result.of_twins else f"{_WHAT} Nothing is required of them, so this only describes."
    if blind := [own.protected[0] for own in result.twins if not own.protected[1:] and not own.handed]:
        yield (
            f"The model is not handed {listing(blind, last='or')}, so such twins get the same answer. Whole"
            " groups can still fare differently, through inputs that go with the group."
        )
    handed = [own for own in result.twins if own.handed and len(own.protected) in (1, len(result.protected))]
    if any(own.changed for own in handed):
        rows = [
            [
                crossed(own.protected),
                percent(own.changed),
                "–" if own.flipped is None else percent(own.flipped),
                "–" if own.largest is None else significant(own.largest),
            ]
            for own in handed
        ]
        table = Table(
            ["Changed", "Rows whose answer changes", "Rows whose decision flips", "Widest gap"], rows
        )
        yield Figure("Each row against its twins", "The model is asked again with only this changed.", table)
    elif handed:
        yield "No row's answer differs from that of a twin."
    if result.of_twins:
        finding = worst(result.by_name["twins"]).finding
        assert finding
        yield from twin_sentences(finding, result.of_twins.target)
        yield joined(model_sentences(result.of_twins))
