"""What Tab offers: commands, files, rules, step names, variables and their values."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from tndpq.errors import TndpqError
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import Labelled, Said
from tndpq.kernel.rules import RULES
from tndpq.kernel.sources.model import ModelSource
from tndpq.kernel.values import Value
from tndpq.messages.explain.codes import CODES
from tndpq.messages.explain.topics import TOPICS
from tndpq.repl.commands import HELP
from tndpq.repl.work import Work
from tndpq.syntax import printer
from tndpq.syntax import statements as s
from tndpq.syntax.grammar import judgment_keywords, statement_keywords
from tndpq.syntax.spans import tokens
from tndpq.syntax.words import Slip, is_word, unquoted
from tndpq.text import printable, value_order

LINKS = (
    *("by", "given", "among", "on", "within", "beyond", "via", "colliders", "against", "vs", "of", "at"),
    *("prior", "not", "and", "or", "in", "bins", "from", "exact", "over"),
)
_PARTIAL = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"|[^"])*?("(?:[^"\\\n]|\\.)*|\w*)', re.DOTALL)
_FILE = re.compile(r'(?:\s*:(?:load|save)!?\s+"?|(?:data|graph\s+from)\s+")([^"]*)')
_MOST = 500


class Completions(Completer):
    def __init__(self, work: Work) -> None:
        self._work = work

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        text = document.text_before_cursor
        if file := _FILE.fullmatch(text):
            yield from PathCompleter(expanduser=True).get_completions(Document(file[1]), complete_event)
            return
        typed = found[1] if (found := _PARTIAL.fullmatch(text.rpartition("\n")[2][-500:])) else ""
        before = text[: len(text) - len(typed)]
        start = typed.lstrip('"').casefold()
        with suppress(TndpqError, Slip):
            every = self._offers(before)
            offers = (offer for offer in every if offer.lstrip('"').casefold().startswith(start))
            for offer in list(dict.fromkeys(offers))[:_MOST]:
                yield Completion(offer, -len(typed), printable(offer))

    def _offers(self, before: str) -> Iterable[str]:
        words = [token[0] for token in tokens(before)]
        if words[:1] == [":"]:
            return self._arguments(words[1]) if words[1:] else HELP
        if words[-1:] == ["by"]:
            return ["auto", *(rule for rule in RULES if rule != "assume")]
        if "by" in words[:-1] and words[words.index("by") + 1] in (*RULES, "auto"):
            return self._steps()
        if variable := _valued(words):
            return map(printer.value, self._values(unquoted(variable)))
        keywords = (
            statement_keywords() + judgment_keywords()
            if not words
            else judgment_keywords()
            if words[-1] == "."
            else LINKS
        )
        return [*self._variables(), *keywords]

    def _arguments(self, command: str) -> Iterable[str]:
        if command == "help":
            return [*RULES, "auto", *CODES, *TOPICS]
        return [*self._variables(), "given"] if command == "paths" else self._steps()

    def _steps(self) -> list[str]:
        return [entry.step.name for entry in reversed(self._work.kept) if entry.step]

    def _variables(self) -> list[str]:
        setting = self._work.session.setting
        theory = setting.theory
        names = [
            *(setting.table.variables if setting.table else ()),
            *(theory.source.plain.named if isinstance(theory.source, ModelSource) else ()),
            *(theory.graph.nodes if theory.graph else ()),
            *sorted(theory.protected),
            *filter(None, [theory.target]),
            *theory.ranges,
            *(variable for variable, _ in self._assignments()),
        ]
        return list(map(printer.name, dict.fromkeys(names)))

    def _values(self, variable: str) -> Iterable[Value]:
        setting = self._work.session.setting
        if declared := setting.theory.ranges.get(variable):
            return declared
        if isinstance(source := setting.theory.source, ModelSource):
            return source.values(variable)
        if setting.table and variable in setting.table.variables:
            return sorted(setting.table.found(variable), key=value_order)
        return [value for name, values in self._assignments() if name == variable for value in values.named]

    def _assignments(self) -> Context:
        """All that the statements so far give a value."""
        claims: list[Said] = []
        for entry in self._work.kept:
            match entry.statement:
                case s.Ground(claim) | s.ObservedLine(claim) | s.StepLine(claim=claim):
                    claims.append(claim.sequent if isinstance(claim, Labelled) else claim)
        return Context(pair for claim in claims for context in claim.contexts.values() for pair in context)


def _valued(words: list[str]) -> str | None:
    """The variable whose value comes next, if one does."""
    condition = words[3:] if words[:1] == ["let"] else words[1:] if words[:1] == ["where"] else []
    if condition[-1:] == ["="]:
        return next((word for word in reversed(words) if word not in ("=", "!", "<", ">")), None)
    if not words or words[-1] not in (":", "+", "not", "¬", "("):
        return None
    for at in reversed(range(1, len(words))):
        if words[at] == ":":
            return words[at - 1]
        if words[at] not in ("+", "¬", "(", ")") and not is_word(words[at]) and words[at][0] != '"':
            break
    return None
