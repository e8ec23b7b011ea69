"""The error for a step that cites what is not there."""

from collections.abc import Reversible, Set
from itertools import islice

from tndpq.checker.blame import place_of
from tndpq.errors import Diagnostic
from tndpq.syntax.statements import Line
from tndpq.text import did_you_mean

_MOST_SUGGESTIONS = 200


def uncited(line: Line, name: str, index: int, names: Set[str], steps: Reversible[str]) -> Diagnostic:
    """Return why a premise is none of the earlier `steps`. `names` are those of the whole file."""
    place = place_of(line, "premise", index)
    if name in names:
        message = f"step {name} does not come before this one"
        return Diagnostic("premise", message, "cite an earlier step", (), place)
    recent = list(islice(reversed(steps), _MOST_SUGGESTIONS))
    citable = (earlier for earlier in recent if ":" not in earlier)
    advice = did_you_mean(name, citable) or "cite an earlier step by its name"
    if private := next((earlier for earlier in recent if earlier.endswith(f":{name}")), None):
        advice = f"only theorems are imported; write `theorem {name}.` in {private.rpartition(':')[0]}"
    return Diagnostic("premise", f"there is no step `{name}`", advice, (), place)
