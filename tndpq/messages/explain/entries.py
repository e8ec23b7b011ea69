"""The manual's entry for a rule, an error code or a word in a result."""

import inspect
import textwrap
from itertools import groupby

from tndpq.errors import TndpqError
from tndpq.kernel.rules import FAMILIES, RULES, VARIANTS, load
from tndpq.messages.explain.codes import CODES
from tndpq.messages.explain.examples import EXAMPLES
from tndpq.messages.explain.topics import TOPICS
from tndpq.text import did_you_mean

ENTRIES = (*RULES, "auto", *CODES, *TOPICS)
_WIDTH = 92
_AUTO = """Not a rule: it asks the prover for steps, which the kernel then checks like any others.

It finds causal labels, chains of `weakening` and `strengthening`, `negation`, and fairness
judgments, also from derived numbers and `observed` counts; independences, and dependences by contraposition;
total probability and Bayes's rule; and effects, by a back door or a front door.
Its search for other compound queries is bounded. Where it fails, it says why.
`by auto NAME` suggests an earlier step to start from.
`tndpq prove FILE` prints the file with the steps that it found."""


def explain_lines(name: str | None = None) -> list[str]:
    """Return the entry for `name`, or the list of entries. An unknown name raises `TndpqError`."""
    if not name:
        return _index()
    key = name.strip().lower().removeprefix("error[").removesuffix("]")
    if key in RULES or key == "auto":
        text = _AUTO if key == "auto" else _described(key)
        example = textwrap.indent(EXAMPLES[key], "    ").splitlines()
        return [f"by {key}", "", *_wrapped(text), "", "Example:", "", *example]
    if key in CODES:
        return [f"Error code {key}", "", *_wrapped(CODES[key])]
    if key in TOPICS:
        return [key, "", *_wrapped(TOPICS[key])]
    advice = did_you_mean(key, ENTRIES) or "`tndpq explain` lists them"
    raise TndpqError("usage", f"there is no rule or error code `{name}`", advice)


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
    lines = ["Rules"]
    for heading, families in groupby(FAMILIES, key=lambda family: family[0]):
        names = (name.rstrip("_") for *_, functions in families for name in functions)
        lines += _wrapped(f"  {heading:18}{', '.join(names)}", " " * 20)
    lines += [f"  {'Search':18}auto", "", "Error codes", *_wrapped("  " + ", ".join(sorted(CODES)), "  ")]
    return [*lines, "", "Results", "  " + ", ".join(TOPICS), "", "`tndpq explain NAME` explains one."]
