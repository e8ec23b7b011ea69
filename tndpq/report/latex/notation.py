"""Users' text and judgments in LaTeX. The output is ASCII, and needs no font beyond Computer Modern."""

import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from itertools import groupby

from tndpq.graph_tools.formulas import Notation
from tndpq.kernel import judgments as j
from tndpq.kernel.context import Context
from tndpq.kernel.values import MISSING, Imposed, Value, Values
from tndpq.syntax import printer

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi mathit{o} pi rho varsigma "
    "sigma tau upsilon varphi chi psi omega"
)
_SPELT = (
    {char: "\\" + char for char in "#$%&_"}
    | {char: rf"\texttt{{\char{ord(char)}}}" for char in '"`{}^~'}
    | {"\\": r"\textbackslash{}", "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {"-": "-{}", "'": "'{}", " ": "\\ ", "…": r"\ldots{}", "–": "--{}", "—": "---{}", "’": "'{}"}
    | {"“": "``", "”": "''"}
    | {"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}"}
    | {"ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "£": r"\textit{\char36}"}
    | {chr(ord("α") + place): rf"\ensuremath{{\{name}}}" for place, name in enumerate(_GREEK.split())}
)
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvc", strict=True))
_UNBROKEN, _PARAGRAPH = 24, 2_000
_TOKENS = re.compile(r'"(?:\\.|[^"\\])*"|[^\s",:]+|[,:]')
_CODE_POINT = re.compile(r"\\codepoint\{(\w+)\}")
_COMMA = r",\ \allowbreak "


def _char(char: str) -> str:
    if char in _SPELT:
        return _SPELT[char]
    if "!" <= char <= "~":
        return char
    base, *marks = list(unicodedata.normalize("NFD", char))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        letter = rf"\{base}" if base in "ij" else base
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return rf"\codepoint{{{ord(char):04X}}}"


def escaped(text: str) -> str:
    """Return text that TeX only prints. A character that its fonts lack is shown as a code point."""
    return "".join(map(_char, unicodedata.normalize("NFC", text)))


def breakable(text: str) -> str:
    """Return escaped text that can be broken into lines, even inside a long word."""
    pieces = re.findall(rf"[!-~]{{1,{_UNBROKEN}}}|[ \n]+|.", unicodedata.normalize("NFC", text))
    text = "".join("\n" if piece[0] in " \n" else escaped(piece) + r"\allowbreak{}" for piece in pieces)
    return text.replace("\\allowbreak{}\n", "\n")


def paragraphs(text: str) -> list[str]:
    """Return a remark in parts of a size that TeX, which holds a whole paragraph in memory, can take."""
    return [text[start : start + _PARAGRAPH] for start in range(0, len(text), _PARAGRAPH)]


def width(text: str) -> int:
    """Return roughly how many letters wide `text` is in print."""
    return len(text) if text.isascii() else sum(4 if "codepoint" in _char(char) else 1 for char in text)


def _word(text: str, font: str) -> str:
    # Quotes stay where a file needs them, so that a value cannot pass for a piece of notation.
    text = printer.name(text)
    step = _UNBROKEN if text.isascii() else _UNBROKEN // 3
    parts = (escaped(text[start : start + step]) for start in range(0, len(text), step))
    return r"\allowbreak ".join(rf"\{font}{{{part}}}" for part in parts)


def _name(text: str) -> str:
    return _word(text, "textit")


def _names(texts: Iterable[str]) -> str:
    return _COMMA.join(map(_name, texts))


def _set(texts: Iterable[str]) -> str:
    return r"\{" + ",".join(map(_name, sorted(texts))) + r"\}"


def _value(atom: Value) -> str:
    return r"\textsf{missing}" if atom == MISSING else _word(atom.spelling, "textrm")


def _values(held: Values, bracketed: bool) -> str:
    text = " + ".join(map(_value, printer.members(held))) or r"\emptyset"
    if len(held.members) > 1 and (bracketed or held.negated):
        text = f"({text})"
    return text + (r"^{\bot}" if held.negated else "")


def _context(assignments: Context) -> str:
    def shown(name: str, held: Values) -> str:
        text = rf"{_name(name)}\,{{:}}\,{_values(held, False)}"
        return rf"\textsf{{do}}({text})" if isinstance(held, Imposed) else text

    return _COMMA.join(shown(name, held) for name, held in assignments)


def _event(assignments: Context) -> str:
    return r" \times ".join(rf"{_name(name)}\,{{:}}\,{_values(held, True)}" for name, held in assignments)


def _number(number: j.Number | int) -> str:
    return printer.number(number).replace("~", r"{\approx}")


def _query(claim: j.Query, index: str = "", labelled: bool = False) -> str:
    """Return σ, a turnstile, and the event with its probability or count as a subscript."""
    left = [r"{\triangleright_{\hat f}}"] if labelled else []
    if claim.context:
        left.append(_context(claim.context))
    right = _event(claim.event)
    if isinstance(claim, j.Conditional):
        right = rf"{_event(claim.condition)} \Rightarrow {right}"
    if index and (isinstance(claim, j.Conditional) or len(claim.event) > 1):
        right = f"({right})"
    if isinstance(claim, j.Versus | j.Excess):
        left = [rf"{_context(claim.context)} \keyword{{vs}} {_context(claim.other)}"]
    of_chances = isinstance(claim, j.Sequent | j.Conditional | j.Interval | j.Excess)
    turnstile = r"\nmvdash" if of_chances else r"\vdash"
    return f"{_COMMA.join(left)} {turnstile} {right}" + (rf"{{}}_{{\,{index}}}" if index else "")


def _spelt(claim: j.Judgment) -> str:
    """Return a verdict, which has no notation of its own, as a file spells it, with variables in italics."""
    variables, parts = {printer.name(name): name for name in claim.variables}, list[str]()
    for named, words in groupby(_TOKENS.findall(printer.judgment(claim)), variables.__contains__):
        if named:
            parts.append(
                r"\ ".join(_name(variables[word]) for word in words)
            )  # One may be spelt as a keyword.
        elif (
            text := "".join(escaped(word) if word == "," else f" {escaped(word)}" for word in words)
        ) == ",":
            parts[-1] += _COMMA.rstrip()
        else:
            parts.append(rf"\keyword{{{text.lstrip()}}}")
    return " ".join(parts)


def formula(claim: j.Judgment, labelled: bool = False) -> str:
    """Return a judgment in math mode. A `labelled` sequent has the graph's relations on its left."""
    match claim:
        case j.Sequent() | j.Conditional():
            return _query(claim, _number(claim.probability), labelled)
        case j.Prediction():
            return rf"{_context(claim.context)} \nmvdash {_name(claim.variable)} = {_number(claim.value)}"
        case j.Interval() if sequent := printer.irrational(claim):
            return formula(sequent, labelled)
        case j.Interval(low=low, high=high):
            if isinstance(low, Fraction) and isinstance(high, Fraction) and claim.level is not None:
                low, high = printer.rounded(low), printer.rounded(high)
            return _query(claim, rf"[{_number(low)},\,{_number(high)}]", labelled)
        case j.Cause(cause, effect):
            return rf"{_name(cause)} \triangleright {_name(effect)}"
        case j.Mediate(cause, effect, via):
            return rf"{_name(cause)} \blacktriangleright^{{{_set(via)}}} {_name(effect)}"
        case j.Path((start, end), via, colliders):
            opened = ",".join(f"{_name(node)},{_set(below)}" for node, below in sorted(colliders))
            labels = (f"^{{{_set(via)}}}" if via else "") + (rf"_{{\{{{opened}\}}}}" if opened else "")
            return rf"{_name(start)} \mathrel{{\Diamond{labels}}} {_name(end)}"
        case j.Frequency():
            return _query(claim, rf"{_number(claim.hits)}\textrm{{ of }}{_number(claim.runs)}")
        case j.Expectation():
            count = rf"{_number(claim.expected)}\textrm{{ of }}{_number(claim.runs)}"
            return rf"\keyword{{expect}} {_query(claim, count)}"
        case j.Trust():
            verdict, model = "trust" if claim.trusted else "untrust", _number(claim.probability)
            return rf"\keyword{{{verdict}}} {_query(claim)} \keyword{{against}} {model}"
        case j.Versus():
            return rf"\keyword{{{claim.verdict}}} {_query(claim)}"
        case j.Excess():
            return rf"\keyword{{excess}} {_query(claim)}"
        case j.Relation(left, right, given):
            denied = r"\not" if isinstance(claim, j.Dependence) else ""
            condition = rf" \mid {_names(given)}" if given else ""
            return rf"{_names(left)} \mathrel{{{denied}\perp\!\!\!\perp}} {_names(right)}{condition}"
        case j.Posterior():
            prior = _COMMA.join(f"{_number(rate)}{{:}}{_number(weight)}" for rate, weight in claim.prior)
            asked = rf"{_query(claim)} \keyword{{at}} {_number(claim.hypothesis)} \keyword{{prior}}"
            return rf"\keyword{{posterior}} {asked} \{{{prior}\}} = {_number(claim.probability)}"
    return _spelt(claim)


def effect_notation() -> Notation:
    """Return how the formula for an effect is set: with no command of ours, and breakable between terms."""
    return Notation(
        name=lambda text: _CODE_POINT.sub(r"\\textup{\\texttt{[\1]}}", _name(text)),
        given=r"{} \mid {}",
        do=r"\mathrm{{do}}({})",
        sum=r"\sum_{{{}}} {}",
        times=r" \, \allowbreak ",
        quotient=r"\Bigl( \Bigl[ {} \Bigr] \Big/ \allowbreak \Bigl[ {} \Bigr] \Bigr)",
        brackets=r"\Bigl[ {} \Bigr]",
        stacked=r"\frac{{{}}}{{{}}}",
    )
