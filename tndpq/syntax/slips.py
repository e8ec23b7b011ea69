"""Turns a parser's complaint into a message that says what to write."""

import re
import unicodedata

from lark import UnexpectedInput

from tndpq.errors import Diagnostic, TndpqError
from tndpq.syntax.keywords import STEP_KEYWORDS, keywords, next_keywords, statement_keywords
from tndpq.syntax.spans import place, tokens
from tndpq.syntax.statements import Broken, Passage
from tndpq.syntax.words import Slip, is_word
from tndpq.text import did_you_mean, listing, nearest

_SHOWN = {
    **{"WORD": "a name, value or number", "STRING": 'a "string"', "LABEL": "a step's name and a full stop"},
    **{"_SEQUENT": "`|~`", "_RUNS": "`|-`", "CAUSES": "`->`", "CONFOUNDED": "`<->`", "_MEDIATE": "`->*`"},
    **{"_PATH": "`<>`", "_IMPLIES": "`=>`", "_TIMES": "`*`", "_ABOUT": "`~`", "OPERATOR": "a comparison"},
    **{"EQUAL": "`=`", "EQUALS": "`=`", "COMMA": "`,`", "COLON": "`:`", "PLUS": "`+`", "QMARK": "`?`"},
    **{"LPAR": "`(`", "RPAR": "`)`", "LBRACE": "`{`", "RBRACE": "`}`", "LSQB": "`[`", "RSQB": "`]`"},
    **{"_AT": "`@`", "$END": "the end of the statement"},
}
_QUANTIFIERS = ("forall", "exists", "all", "every", "any", "∀", "∃")
_COMPARISONS = (">", "<", "!", "≥", "≤", "≠")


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
    current = after[0] if after else ""
    expected = _expected(problem)
    links = _links(problem, expected)
    hidden = {"STRING", "DATE"} if "WORD" in expected else set()
    shown = [_SHOWN[name] for name in _SHOWN if name in expected - hidden]
    shown += [f"`{word}`" for word in links]
    if not before and "LABEL" in expected:
        message = f"a statement cannot start with `{current[:40]}`"
    else:
        choices = listing(shown, len(shown), last="or")
        message = f"expected {choices}, but " + (
            f"found `{current[:40]}`" if current else "the statement ends"
        )
    advice = _advice(text, start, before, after, expected, links)
    return TndpqError("syntax", message, advice, place=place(source, start, start + len(current)))


def broken_statement(source: Passage, error: Diagnostic) -> Broken:
    """Return what a statement that cannot be used seems to have been meant as, by its first words."""
    known = statement_keywords()
    starts = (row.split()[0] for row in source.text.split("\n")[1:] if row.strip())
    swallowed = next((word for word in starts if word in known and word not in STEP_KEYWORDS), None)
    words = [*(unicodedata.normalize("NFC", token[0]) for token in tokens(source.text)), "", ""]
    keyword, step = words[0] if words[0] in known else nearest(words[0], known), None
    if words[1] == ".":
        keyword, step = None, words[0]
    elif keyword in STEP_KEYWORDS:
        step = words[1]
    elif words[0] not in known and (words[0].isdigit() or "by" in words[1:]):
        keyword, step = None, ""
    return Broken(error, keyword, step, swallowed=swallowed)


def _expected(problem: UnexpectedInput) -> set[str]:
    """Return the terminals that could really come next; the parser's own table lists more."""
    try:
        return set(problem.interactive_parser.accepts())
    except (AttributeError, Slip, RecursionError):
        return set(getattr(problem, "expected", None) or getattr(problem, "allowed", None) or ())


def _links(problem: UnexpectedInput, expected: set[str]) -> list[str]:
    """Return the keywords that could come next, but none where a name or a value could."""
    if "WORD" in expected:
        return []
    try:
        words = next_keywords(problem.interactive_parser)
    except (AttributeError, Slip, RecursionError):
        words = [word for name, word in keywords().items() if name in expected]
    return sorted(words, key=lambda word: word != "by")


def _borrowed(before: list[str], after: list[str], expected: set[str]) -> str:
    """Return advice for notation from logic, arithmetic or programming that is written otherwise here."""
    current, last = after[0] if after else "", before[-1] if before else ""
    in_condition = before[:1] in (["where"], ["let"])
    if current[:1] in ("∀", "∃") or (last in _QUANTIFIERS and before[-2:-1] != [":"] and current != "-"):
        return "there are no quantifiers: `fair a given x` speaks of every value of `a` and of `x`"
    if current == "(" and last == "do":
        return "`do` takes no brackets, and `:` gives the value, as in `do a: 1 |~ t: yes @ ?`"
    if current == "(" and last in ("P", "p", "Pr"):
        return "write P(t = yes | a = 1) as the sequent `a: 1 |~ t: yes @ ?`"
    if current == "(" and is_word(last) and not in_condition and "COLON" not in expected:
        return f"leave out the brackets after `{last}`"
    if current in _COMPARISONS and not in_condition:
        if "@" in before or last in ("within", "beyond", "against"):
            return "a step states a number, not a bound: write `@ ?`, `@ ~0.6` or `@ [0.5, 0.7]`"
        if current == "!" and after[1:2] != ["="]:
            return "write `not` before a value, as in `a: not x`"
        if after[1:2] == ["="] and current == "!":
            return "write `a: not x` for every value but one"
        if before[:1] == ["graph"] or before[-1:] == ["-"]:
            return "write an edge as `cause -> effect`"
        return "a context holds no comparison; define `let older = age > 30`, and write `older: true`"
    if current in ("*", "×") and last in (":", "given", "protected", "=", ","):
        return "there is no wildcard: list the values or variables, or ask the REPL with `a: ?`"
    if current in ("*", "×", "+", "/", "^") and ("@" in before or in_condition):
        return "there is no arithmetic: write the result, as in 0.3 or 3/10, or `?` in a step"
    if current in ("*", "×", "&", "∧", "and") and "COMMA" in expected:
        return "put `,` between the parts of a context or a list; `*` joins events, after `|~`"
    if current in ("&", "∧", "and", ",") and "_TIMES" in expected:
        return "join events with `*`, as in `a: x * b: y`"
    if current in ("|", "∨", "or") and "PLUS" in expected and not in_condition:
        return "join values with `+`, as in `a: x + y`; the turnstile is `|~`"
    if current == "?" and last == ":":
        return "`a: ?` asks the REPL for a table; a file needs a step for each value"
    if current == ";":
        return "put each statement on a line of its own, with no `;`"
    return ""


def _advice(
    text: str, start: int, before: list[str], after: list[str], expected: set[str], links: list[str]
) -> str:
    current, last = after[0] if after else "", before[-1] if before else ""
    rest, line_so_far = text[start:], text[:start].rpartition("\n")[2]
    in_condition = before[:1] in (["where"], ["let"])
    if current[:1] in tuple("“”„‘’'"):
        return 'write straight double quotes, as in "African-American"'
    if current == '"':
        return 'close this string with `"` on the same line'
    if unseen := next((char for char in current if not char.isprintable()), None):
        return f"remove the invisible character, {unicodedata.name(unseen, 'a control character').lower()}"
    if before and not line_so_far.strip() and (current in statement_keywords() or after[1:2] == ["."]):
        return "an indented line continues the one before; start a new statement in the first column"
    if rest.startswith(("//", "/*")):
        return "a comment starts with `#`"
    if rest.startswith(("_||_", "⫫", "⊥⊥")):
        return "write an independence as `independent a of b given c`"
    if "LABEL" in expected:
        if last in STEP_KEYWORDS and after[1:2] == [":"]:
            return f"put a full stop after the step's name, as in `{last} NAME. …`"
        if current == "by" or current in ("|~", "|-", "@", "vs"):
            return "indent this line, so that it continues the statement before"
        if not before and after[1:2] != [":"] and (advice := did_you_mean(current, statement_keywords())):
            return advice
        return "a step starts with its name and a full stop, as in `1. Age: 27 |~ Loan: yes @ ? by ground`"
    if "|-" in before and re.match(r"[0-9],[0-9]{3}", text[start - 1 : start + 4]):
        return "write a count without commas, as in 1364"
    probability = (current == "|-" and "_SEQUENT" in expected) or ("|-" in before and current in ("~", "["))
    if "OF" in expected or probability:
        return "`|-` is for counts, `@ 12 of 60`; for a probability write `|~`"
    if current == "of" or (current == "|~" and "_RUNS" in expected):
        return "`|~` is for probabilities; for a count write `|-`"
    if current == "=" and "COLON" in expected:
        return f"write `:` between a variable and its value, as in `{last}: {''.join(after[1:2])}`"
    if current == ":" and ("EQUAL" in expected or "EQUALS" in expected):
        return "write `=` here"
    if current == "=" and last == "=":
        return "write a single `=`"
    if in_condition and current in ("&", "|", "!", "AND", "OR", "NOT", "IN", "[", "<>"):
        return "a condition is written like `race in (a, b) and not age < 18 or sex != f`"
    if rest.startswith("<-") and not rest.startswith("<->"):
        return "write the cause first: `cause -> effect`"
    if rest.startswith("--") or current[:1] in tuple("–—−"):
        return "write an edge as `->`, and a minus sign as `-`"
    if in_condition and re.search(r"[0-9]+[/.-][0-9]+[/.-][0-9]+", text[max(0, start - 10) : start + 10]):
        return "write a date as 2024-06-01, and quote any other text"
    if advice := _borrowed(before, after, expected):
        return advice
    if current in ("=>", "⇒") and {"=>", "⇒"} & set(before):
        return "`=>` does not nest; move the first event into the context"
    if last in ("not", "missing") and ("WORD" in expected or current == ":"):
        return f'if `{last}` is a name or a value here, quote it: "{last}"'
    if current == "," and re.fullmatch(r"[0-9],[0-9]", text[start - 1 : start + 2]):
        return "write a decimal point, as in 0.6"
    if "counterfactually" in before and current == "given":
        return "`counterfactually` is of each person, and takes no `given`; `fair do` takes one"
    if current in ("given", "among", "on", "within", "beyond") and "BY" in expected:
        return f"`{current}` does not go here; the order is `on`, `given`, `among`, and then a tolerance"
    if "BY" in expected and is_word(current) and not text[start - 1 : start].strip():
        return did_you_mean(current, links) or f"write `by` before the rule: `by {current}`"
    if "by" in before[-4:] and "COMMA" in expected:
        return "put commas between the premises"
    if last == "," and not current:
        return "remove the comma, or indent the next line to continue this statement"
    if before[:1] in (["data"], ["import"]) or before[:2] == ["graph", "from"]:
        return 'quote the name of the file: "loans.csv"'
    if is_word(last) and after[1:2] == [":"] and "COMMA" in expected:
        turnstile = "put `|~` before the conclusion, and `,` between the values of a context"
        return turnstile if "_SEQUENT" in expected else "put a comma here"
    # Only what could be the inside of one name: a space between words, or punctuation that touches them.
    touching = current in tuple("-./&$%") and text[start + 1 : start + 2].strip()
    if (is_word(last) and (is_word(current) or touching)) or ("WORD" in expected and touching):
        return 'quote a name or value that holds spaces or punctuation: "African-American"'
    return "compare it with a statement in `tndpq explain RULE`, or in the language's manual"
