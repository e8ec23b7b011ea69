"""Takes passwords out of text that repeats what a user has typed."""

import re

_SCHEME = r"(?<![\w+])[a-z][\w+]{1,30}:/{1,2}"
_USER = rf"({_SCHEME}[^\s:/]{{0,300}}):\S{{0,2000}}(?=@)|({_SCHEME}[^\s:/@]{{0,300}}):[^`\n/]{{0,300}}(?=@)"
_NO_SCHEME = r"(?<![^\s`])(?!\S{0,40}:/)([\w.-]{2,63}):\S{1,300}(?=@(?:[a-z]|\d+\.\d+\.)[\w.-]*(?::\d+)?/)"
_KEY = "".join(f"(?:{letter}|%{ord(letter):x})" for letter in "password")
# In a URL a password may hold quotes, so it runs to the next parameter, or to the quote that ends the URL.
_PARAMETER = rf"([?&](?:ssl)?{_KEY}=)\S*?(?=&\w+=|[`'\"]?[,.:;]?(?:\s|\Z))"
_SETTING = r"(\b(?:ssl|pg)?password\s?=\s?)(?:''[^']*''|'[^']*'|[^\s&`']+)"
_PASSWORD = f"(?i){_USER}|{_NO_SCHEME}|{_PARAMETER}|{_SETTING}"


def without_passwords(text: str) -> str:
    """Return the text, less the password of any URL or connection string. If it has none, it is itself."""
    if not re.search(_PASSWORD, text):
        return text
    return re.sub(_PASSWORD, lambda at: at[1] or at[2] or at[3] or f"{at[4] or at[5]}***", text)
