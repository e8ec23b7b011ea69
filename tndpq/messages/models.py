"""What a reader must know beside a result about a model."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tndpq.kernel.judgments import BaseJudgment, FairnessClaim
from tndpq.kernel.values import MISSING, Value
from tndpq.syntax import printer
from tndpq.text import listing

if TYPE_CHECKING:
    from tndpq.kernel.model.source import ModelSource

_CONDITIONS = 7


def narrowing_words(narrowing: Sequence[str]) -> str:
    """Return the conditions as one phrase. Of many, as a network has, it gives the first few."""
    if len(narrowing) > _CONDITIONS + 1:
        narrowing = [*narrowing[:_CONDITIONS], f"{len(narrowing) - _CONDITIONS:,} more such conditions"]
    return " and ".join(narrowing)


_MOST = 12


def model_text(source: "ModelSource") -> str:
    return f"the model {source.name}" + (f" (sha256 {source.sha256[:12]}…)" if source.sha256 else "")


def inputs_text(source: "ModelSource") -> str:
    plain = source.plain
    gives = f"the probability of {printer.listed(plain.classes)}" if plain.classes else "a value"
    return f"{source.name}: reads {printer.listed(plain.named, 20) or 'nothing'}; gives {gives}"


def domain_text(source: "ModelSource") -> str:
    """Return which inputs a `fair` is about."""
    declared = [(name, "in", source.ranges[name]) for name in source.declared]
    conditions = [_condition(*narrowing) for narrowing in (*declared, *source.narrowings)]
    return "only for inputs with " + " and ".join(conditions) if conditions else "for every input"


def _condition(variable: str, relation: str, values: tuple[Value, ...]) -> str:
    shown = [printer.name(value.written) if value else "missing" for value in values]
    if relation.endswith("in"):
        if run := _whole_run(shown[:-1] if shown[-1] == "missing" else shown):
            shown[2 : run - 1] = ["…"]
        more = f", and {len(shown) - _MOST:,} more" if len(shown) > _MOST else ""
        return f"{printer.name(variable)} {relation} ({', '.join(shown[:_MOST])}{more})"
    return f"{printer.name(variable)} {relation} {' or '.join(shown)}"


def _whole_run(texts: list[str]) -> int:
    """Return how many there are, if they are many and count up in whole numbers, and else 0."""
    if len(texts) <= _MOST or not texts[0].removeprefix("-").isdecimal() or len(texts[0]) > 18:
        return 0
    return len(texts) * (texts == [str(int(texts[0]) + step) for step in range(len(texts))])


def model_caveats(judgment: BaseJudgment, source: "ModelSource") -> Iterator[str]:
    named = [
        (name, value) for name, values in judgment.contexts.get("context", ()) for value in values.members
    ]
    if isinstance(judgment, FairnessClaim):
        if not judgment.fair:
            return
        yield domain_text(source)
        if unread := [printer.name(name) for name in judgment.protected if name not in source.plain.named]:
            yield f"the model has no input {listing(unread)}, though others may stand in for it"
        named = [(name, value) for name in source.declared for value in source.ranges[name]]
        named += [
            (narrowing.variable, value) for narrowing in source.narrowings for value in narrowing.values
        ]
    if unlisted := [
        f"{printer.name(name)} {printer.value(value)}"
        for name, value in named
        if _unlisted(source, name, value)
    ]:
        yield f"the model does not list {listing(unlisted, 6)}, and answers as for any other value"


def _unlisted(source: "ModelSource", name: str, value: Value) -> bool:
    return name in source.plain.listed and value != MISSING and value.written not in source.plain.listed[name]
