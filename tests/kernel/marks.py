"""Compares a check with the marks in a proof's comments: `# rejected[: CODE]`, `# invalid`, `# hole`."""

import re

MARK = re.compile(r"# (rejected|invalid|hole)(?:: (\S+))?\s*$")
EXIT = {"invalid": 2, "rejected": 1, "hole": 3}


def assert_as_marked(text, result):
    lines = enumerate(text.splitlines(), 1)
    marks = {number: mark.groups() for number, line in lines if (mark := MARK.search(line))}
    found = {error.place.line: error for error in result.errors}
    expected = {number: code for number, (kind, code) in marks.items() if kind != "hole"}
    assert found.keys() == expected.keys(), [(line, error.message) for line, error in found.items()]
    for number, code in expected.items():
        assert code in (None, found[number].code), found[number]
    kinds = {kind for kind, _ in marks.values()}
    assert result.exit_code == next((status for kind, status in EXIT.items() if kind in kinds), 0)
