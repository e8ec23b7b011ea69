"""Takes passwords out of text that repeats what a user has typed."""

import re

_IN_URL = r"(?<![\w+])([a-z][\w+]{1,30}:/{1,2}[^\s:/]{0,300}):(?:\S{0,2000}|(?![0-9]*/)[^`\n]{0,300})(?=@)"
_NAMED = r"(\b(?:ssl|pg)?password\s?=\s?)(?:''[^']*''|'[^']*'|[^\s&`']+)"
_PASSWORD = re.compile(f"(?i){_IN_URL}|{_NAMED}")


def without_passwords(text: str) -> str:
    """Return the text, less the password of any URL or connection string. If it has none, it is itself."""
    if not _PASSWORD.search(text):
        return text
    return _PASSWORD.sub(lambda found: found[1] or f"{found[2]}***", text)
