"""Turns a parser's complaint into a message that says what to write."""

import re
import unicodedata

from lark import UnexpectedInput

from tndpq.errors import TndpqError
from tndpq.syntax.spans import place, tokens
from tndpq.syntax.statements import Passage
from tndpq.syntax.words import Slip, is_word
from tndpq.text import nearest

STATEMENT_KEYWORDS = (
    *("tndpq", "protected", "target", "values", "graph", "latent", "ground", "observed", "data", "weight"),
    *("probability", "missing", "distinct", "let", "where", "alpha", "theorem", "assume", "open"),
)
_SHOWN = {
    **{"WORD": "a name, value or number", "STRING": 'a "string"', "LABEL": "a step's name and a full stop"},
    **{"_SEQUENT": "`|~`", "_RUNS": "`|-`", "CAUSES": "`->`", "CONFOUNDED": "`<->`", "_MEDIATE": "`->*`"},
    **{"_PATH": "`<>`", "_IMPLIES": "`=>`", "_TIMES": "`*`", "_ABOUT": "`~`", "OPERATOR": "a comparison"},
    **{"EQUAL": "`=`", "EQUALS": "`=`", "COMMA": "`,`", "COLON": "`:`", "PLUS": "`+`", "QMARK": "`?`"},
    **{"LPAR": "`(`", "RPAR": "`)`", "LBRACE": "`{`", "RBRACE": "`}`", "LSQB": "`[`", "RSQB": "`]`"},
    **{"_AT": "`@`", "$END": "the end of the statement"},
}
_KEYWORDS = (
    *("by", "of", "via", "colliders", "on", "given", "among"),
    *("within", "beyond", "against", "vs", "at", "prior"),
)
_KEYWORDS_IN_CONDITIONS = ("and", "or", "in", "not", "over", "exact")


def explain(problem: UnexpectedInput | Slip, source: Passage) -> TndpqError:
    text = source.text
    if isinstance(problem, Slip):
        start = getattr(problem.token, "start_pos", max(text.find(problem.token), 0))
        where = place(source, start, start + (len(problem.token) or len(text)))
        return TndpqError(problem.code, problem.message, problem.help, place=where)
    words = tokens(text)
    ended = getattr(getattr(problem, "token", None), "type", None) == "$END"
    start = (words[-1].end() if words else 0) if ended else problem.pos_in_stream or 0
    before = [word[0] for word in words if word.start() < start]
    after = [word[0] for word in tokens(text[start:])]
    found = after[0] if after else ""
    expected = _expected(problem)
    hidden = {"STRING"} if "WORD" in expected else set()
    shown = [_SHOWN[name] for name in _SHOWN if name in expected - hidden]
    shown += [f"`{word}`" for word in _KEYWORDS + _KEYWORDS_IN_CONDITIONS if word.upper() in expected]
    if not before and "LABEL" in expected:
        message = f"a statement cannot start with `{found[:40]}`"
    else:
        choices = " or ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
        message = f"expected {choices}, but " + (f"found `{found[:40]}`" if found else "the statement ends")
    advice = _advice(text, start, before, after, expected)
    return TndpqError("syntax", message, advice, place=place(source, start, start + len(found)))


def _expected(problem: UnexpectedInput) -> set[str]:
    """The terminals that could really come next; the parser's own table lists more."""
    try:
        return set(problem.interactive_parser.accepts())  # type: ignore[no-untyped-call]
    except (AttributeError, Slip, RecursionError):
        return set(getattr(problem, "expected", None) or getattr(problem, "allowed", None) or ())


def _advice(text: str, start: int, before: list[str], after: list[str], expected: set[str]) -> str:
    found, last = after[0] if after else "", before[-1] if before else ""
    rest, line_so_far = text[start:], text[:start].rpartition("\n")[2]
    in_condition = before[:1] in (["where"], ["let"])
    if found[:1] in tuple("“”„‘’'"):
        return 'write straight double quotes, as in "African-American"'
    if found == '"':
        return 'close this string with `"` on the same line'
    if found and not found.isprintable():
        return f"remove the invisible character, {unicodedata.name(found[0], 'a control character').lower()}"
    if before and not line_so_far.strip() and (found in STATEMENT_KEYWORDS or after[1:2] == ["."]):
        return "an indented line continues the one before; start a new statement in the first column"
    if "LABEL" in expected:
        if found == "by" or found in ("|~", "|-", "@", "vs"):
            return "indent this line, so that it continues the statement before"
        close = None if before else nearest(found, STATEMENT_KEYWORDS)
        if close and after[1:2] != [":"]:
            return f"did you mean `{close}`?"
        return "a step starts with its name and a full stop, as in `1. Age: 27 |~ Loan: yes @ ? by ground`"
    probability = (found == "|-" and "_SEQUENT" in expected) or ("|-" in before and found in ("~", "["))
    if "OF" in expected or probability:
        return "`|-` is for counts, `@ 12 of 60`; for a probability write `|~`"
    if found == "of" or (found == "|~" and "_RUNS" in expected):
        return "`|~` is for probabilities; for a count write `|-`"
    if found == "=" and "COLON" in expected:
        return f"write `:` between a variable and its value, as in `{last}: {''.join(after[1:2])}`"
    if found == ":" and ("EQUAL" in expected or "EQUALS" in expected):
        return "write `=` here"
    if found == "=" and last == "=":
        return "write a single `=`"
    if in_condition and found in ("&", "|", "!", "AND", "OR", "NOT", "IN", "[", "<>"):
        return "a condition is written like `race in (a, b) and not age < 18 or sex != f`"
    if rest.startswith("<-") and not rest.startswith("<->"):
        return "write the cause first: `cause -> effect`"
    if rest.startswith("--") or found[:1] in tuple("–—−"):
        return "write an edge as `->`, and a minus sign as `-`"
    if found in ("=>", "⇒") and {"=>", "⇒"} & set(before):
        return "`=>` does not nest; move the first event into the context"
    if last in ("not", "missing") and ("WORD" in expected or found == ":"):
        return f'if `{last}` is a name or a value here, quote it: "{last}"'
    if found == "," and re.fullmatch(r"[0-9],[0-9]", text[start - 1 : start + 2]):
        return "write a decimal point, as in 0.6"
    if "BY" in expected and is_word(found) and not text[start - 1 : start].strip():
        close = nearest(found, [word for word in _KEYWORDS if word.upper() in expected])
        return f"did you mean `{close}`?" if close else f"write `by` before the rule: `by {found}`"
    if "by" in before[-4:] and "COMMA" in expected:
        return "put commas between the premises"
    if last == "," and not found:
        return "remove the comma, or indent the next line to continue this statement"
    if before == ["data"] or before[:2] == ["graph", "from"]:
        return 'quote the name of the file: "loans.csv"'
    if is_word(last) and after[1:2] == [":"] and "COMMA" in expected:
        turnstile = "put `|~` before the conclusion, and `,` between the values of a context"
        return turnstile if "_SEQUENT" in expected else "put a comma here"
    if found and found not in ("|~", "|-", "@", ")", ",") and (is_word(last) or "WORD" in expected):
        return 'quote a name or value that holds spaces or punctuation: "African-American"'
    return "compare it with a statement in `tndpq explain RULE`, or in the language's manual"
