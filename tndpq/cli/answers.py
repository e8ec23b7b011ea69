"""Prints an answer as JSON, or as its lines."""

import json
import sys
from collections.abc import Iterable
from typing import Any

from tndpq.cli.output import show


def show_json(result: dict[str, Any]) -> None:
    json.dump(result, sys.stdout, indent=2, allow_nan=False)
    sys.stdout.write("\n")


def show_answer(answer: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        from tndpq import serialisation

        show_json(serialisation.as_json(answer))
    else:
        show(lines)
