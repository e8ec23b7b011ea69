"""Reading a file of settings in TOML: an audit's requirements, or a probe's plan."""

import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tndpq.errors import Place, TndpqError
from tndpq.files import read_text
from tndpq.text import suggest

BACKSLASHES = "write a path with / between its folders, or put it in 'single quotes'"
_SLIPS = {
    r'"[^"]*\\': BACKSLASHES,
    "[“”‘’]": 'write straight quotes: "approved"',
    "\u00a0": "replace the no-break space on this line by an ordinary one",
    r"=\s*[0-9]*(,[0-9]|\s*%)|=\s*\.[0-9]": "write a number as 0.05, with a point and no unit",
    r"=\s*(?!true|false)[^\W\d]": 'put text in quotes, as in target = "approved"; true and false have none',
}
"""What to do about a line that is not TOML, by a pattern in it."""


@dataclass(frozen=True)
class TomlTable:
    """A table of the `file`, and its `name` there. That of the whole file is empty."""

    file: Path
    name: str
    entries: Any

    def error(self, message: str, advice: str = "") -> TndpqError:
        within = f", under [{self.name}]" if self.name else ""
        return TndpqError("usage", f"in `{self.file}`{within}: {message}", advice)

    def only(self, keys: Collection[str]) -> None:
        """Refuse any key but these."""
        for key in self.entries:
            if key not in keys:
                raise self.error(f"there is no key `{key}`", suggest(key, list(keys), "keys"))

    def table(self, key: str) -> "TomlTable":
        """Return the table under this key, which is empty if the file has none."""
        entries = self.entries.get(key, {})
        name = f"{self.name}.{key}" if self.name else key
        if not isinstance(entries, dict):
            raise self.error(f"`{key}` must be a table", f"write [{name}] on a line, and its keys below")
        return TomlTable(self.file, name, entries)


def read_toml(path: Path) -> TomlTable:
    text = read_text(path)
    try:
        return TomlTable(path, "", tomllib.loads(text))
    except tomllib.TOMLDecodeError as problem:
        line = re.search(r"at line (\d+)", str(problem))
        place = Place(str(path), int(line[1])) if line else None
        written = text.split("\n")[int(line[1]) - 1] if line else ""
        advice = next((advice for slip, advice in _SLIPS.items() if re.search(slip, written)), "")
        raise TndpqError("syntax", f"`{path}` is not valid TOML: {problem}", advice, place=place) from None
    except RecursionError:
        raise TndpqError("limit", f"`{path}` is nested too deeply") from None
