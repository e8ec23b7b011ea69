"""The manual's entry for a judgment, a rule, an error code or a word in a result."""

import inspect
import textwrap
from itertools import groupby

from tndpq.errors import TndpqError
from tndpq.kernel.rules import FAMILIES, RULES, VARIANTS, load
from tndpq.messages.explain.codes import CODES
from tndpq.messages.explain.examples import EXAMPLES
from tndpq.messages.explain.judgments import JUDGMENTS
from tndpq.messages.explain.topics import TOPICS
from tndpq.text import did_you_mean

ENTRIES = tuple(dict.fromkeys((*JUDGMENTS, *RULES, "auto", *CODES, *TOPICS)))
_FORMS = {word: name for name, form in JUDGMENTS.items() for word in (name, *form.also)}
_WIDTH = 92
_AUTO = """Not a rule: it asks the prover for steps, which the kernel then checks like any others.

It finds causal labels, chains of `weakening` and `strengthening`, `negation`, and fairness
judgments, also from derived numbers and `observed` counts; independences, and dependences by contraposition;
total probability and Bayes's rule; and effects, by a back door or a front door.
Its search for other compound queries is bounded. Where it fails, it says why.
`by auto NAME` suggests an earlier step to start from.
`tndpq prove FILE` prints the file with the steps that it found."""


def explain_lines(name: str | None = None) -> list[str]:
    """Return the entry for `name`, or the list of entries. An unknown name raises `TndpqError`.

    A word that names both a judgment and something else gets both entries. `by NAME` is only the rule.
    """
    if not name:
        return _index()
    key = " ".join(name.lower().split()).removeprefix("error[").removesuffix("]")
    form = judgment_lines(_FORMS[key]) if key in _FORMS else []
    other = _other_lines(key.removeprefix("by "))
    if not (form or other):
        advice = did_you_mean(key.removeprefix("by "), ENTRIES) or "`tndpq explain` lists them"
        raise TndpqError("usage", f"there is no judgment, rule or error code `{name}`", advice)
    return [*form, "", *other] if form and other else form or other


def judgment_lines(name: str) -> list[str]:
    """Return the entry for a form of judgment."""
    form = JUDGMENTS[name]
    rules = _wrapped(f"Rules that conclude it: {', '.join(form.rules.split())}.")
    examples = (f"    {example}" for example in form.examples)
    return [f"Judgment: {name}", "", *examples, "", *_wrapped(form.meaning), "", *rules]


def _other_lines(key: str) -> list[str]:
    if key in RULES or key == "auto":
        text = _AUTO if key == "auto" else _described(key)
        example = textwrap.indent(EXAMPLES[key], "    ").splitlines()
        return [f"by {key}", "", *_wrapped(text), "", "Example:", "", *example]
    if key in CODES:
        return [f"Error code {key}", "", *_wrapped(CODES[key])]
    if key in TOPICS:
        return [key, "", *_wrapped(TOPICS[key])]
    return []


def _described(rule: str) -> str:
    forms = dict.fromkeys([RULES[rule], *(form for (name, _), form in VARIANTS.items() if name == rule)])
    return "\n\n".join(inspect.getdoc(load(form)) or "" for form in forms)


def _wrapped(text: str, indent: str = "") -> list[str]:
    paragraphs = (
        textwrap.fill(paragraph, _WIDTH, subsequent_indent=indent, break_on_hyphens=False)
        for paragraph in text.split("\n\n")
    )
    return "\n\n".join(paragraphs).splitlines()


def _index() -> list[str]:
    lines = ["Judgments", *_wrapped("  " + ", ".join(JUDGMENTS), "  "), "", "Rules"]
    for heading, families in groupby(FAMILIES, key=lambda family: family[0]):
        names = (name.rstrip("_") for *_, functions in families for name in functions)
        lines += _wrapped(f"  {heading:18}{', '.join(names)}", " " * 20)
    lines += [f"  {'Search':18}auto", "", "Error codes", *_wrapped("  " + ", ".join(sorted(CODES)), "  ")]
    return [*lines, "", "Results", "  " + ", ".join(TOPICS), "", "`tndpq explain NAME` explains one."]
