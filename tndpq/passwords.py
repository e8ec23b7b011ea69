"""Takes passwords out of text that repeats what a user has typed."""

import re

_IN_URL = r"(?<![\w+])([a-z][\w+]{1,30}:/{1,2}[^\s:/]*):(?:[^\s`]*|(?![0-9]*/)[^`\n]*)(?=@)"
_NAMED = r"(password\s?=\s?)(?:''[^']*''|'[^']*'|[^\s&`']+)"
_PASSWORD = re.compile(f"(?i){_IN_URL}|{_NAMED}")


def without_passwords(text: str) -> str:
    """Return the text, less the password of any URL or connection string. If it has none, it is itself."""
    if not _PASSWORD.search(text):
        return text
    return _PASSWORD.sub(lambda found: found[1] or f"{found[2]}***", text)
