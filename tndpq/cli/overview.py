"""The list of commands in `tndpq --help`. It has its own summaries, so that it loads no command."""

from collections.abc import Mapping, Sequence

import click

_SUMMARIES = {
    "demo": "See a lender's model audited and repaired. Start here.",
    "init": "Write a first audit file from a table's columns.",
    "audit": "Hold a classifier to the requirements in that file.",
    "remedy": "Repair an unfair classifier, and show what that costs.",
    "probe": "Audit a live service, by asking it about twins.",
    "verify": "Decide whether a table or a model is fair to each group.",
    "metrics": "Give rates by group, and decide the usual criteria.",
    "compare": "Decide whether a new classifier has widened a gap.",
    "causes": "Split a gap into direct, indirect and spurious parts.",
    "graph": "Ask about a causal graph, test it against data, or draw it.",
    "tradeoff": "See which error rates can be equal where base rates differ.",
    "check": "Check every step of a bundle, a certificate or a proof.",
    "repl": "Write a proof one statement at a time.",
    "prove": "Spell out the steps of each `by auto`.",
    "export": "Show derivations as trees, or as LaTeX.",
    "explain": "Explain a judgment, a rule or an error code.",
    "lsp": "Serve an editor, by the Language Server Protocol.",
}


def write_commands(groups: Mapping[str, Sequence[str]], formatter: click.HelpFormatter) -> None:
    longest = max(map(len, _SUMMARIES))
    for title, names in groups.items():
        with formatter.section(title):
            formatter.write_dl([(name.ljust(longest), _SUMMARIES[name]) for name in names])
