"""Takes passwords out of text that repeats what a user has typed."""

import re

_SCHEME = r"(?<![\w+])[a-z][\w+]{1,30}:/{1,2}"
_IN_URL = rf"({_SCHEME}[^\s:/]{{0,300}}):\S{{0,2000}}(?=@)|({_SCHEME}[^\s:/@]{{0,300}}):[^`\n/]{{0,300}}(?=@)"
_PASSWORD = re.compile(rf"(?i){_IN_URL}|(\b(?:ssl|pg)?password\s?=\s?)(?:''[^']*''|'[^']*'|[^\s&`']+)")


def without_passwords(text: str) -> str:
    """Return the text, less the password of any URL or connection string. If it has none, it is itself."""
    return _PASSWORD.sub(lambda at: at[1] or at[2] or f"{at[3]}***", text) if _PASSWORD.search(text) else text
