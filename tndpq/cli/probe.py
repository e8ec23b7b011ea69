from typing import Any

import click

from tndpq.api.probe import PROBE, probe
from tndpq.cli.audits import Sectioned, parameters, show_audit
from tndpq.cli.output import json_option, verbose_option

_EXIT = {"fair": 0, "unfair": 1, "undecided": 3, None: 0}


@click.command("probe", cls=Sectioned, params=parameters(PROBE))
@click.argument("plan")
@verbose_option
@json_option
def command(plan: str, verbose: bool, as_json: bool, **flags: Any) -> int:
    """Audit a live, random classifier, by asking it about twins.

    PLAN is a TOML file with the people, the groups, the request and a budget of calls.
    Answers are logged as they come, and a second run resumes from them.

    Exits 0 if it is fair, 1 if it is unfair,
    2 on bad input, and otherwise 3: undecided.
    """
    result = probe(plan, **flags)
    show_audit(result, as_json, verbose)
    return _EXIT[result.verdict]
