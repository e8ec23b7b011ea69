"""Compares a check with the marks in a proof's comments: `# rejected[: CODE]`, `# invalid`, `# hole`.

A file with a line marked `# false` must be refused, whichever line is blamed.
"""

import re

MARK = re.compile(r"# (rejected|invalid|hole|false)(?:: (\S+))?\s*$")
EXIT = {"invalid": 2, "rejected": 1, "hole": 3}


def assert_as_marked(text, result):
    lines = enumerate(text.splitlines(), 1)
    marks = {number: mark.groups() for number, line in lines if (mark := MARK.search(line))}
    if any(kind == "false" for kind, _ in marks.values()):
        assert result.exit_code in (1, 2)
        return
    found = {error.place.line: error for error in result.errors}
    expected = {number: code for number, (kind, code) in marks.items() if kind != "hole"}
    assert found.keys() == expected.keys(), [(line, error.message) for line, error in found.items()]
    for number, code in expected.items():
        assert code in (None, found[number].code), found[number]
    kinds = {kind for kind, _ in marks.values()}
    assert result.exit_code == next((status for kind, status in EXIT.items() if kind in kinds), 0)
