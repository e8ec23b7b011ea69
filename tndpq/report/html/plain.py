"""Sentences that were written for a terminal, as a reader who runs no command takes them.

`page` passes every sentence through here, so new advice needs no second wording.
"""

import re
from collections.abc import Iterable

from tndpq.text import capitalised

_NAME = r"--[a-z][a-z-]*[a-z]"
_QUOTED = r"""'(?:[^']|'"'"')*'"""
_ASIDE = re.compile(rf" \({_NAME}(?:(?:,| or| and) {_NAME})*\)")
_FLAG = re.compile(rf"(?<![\w-])({_NAME})(?: ({_QUOTED}|\d+(?:\.\d+)?(?!\w)))?")
_CODE = re.compile(r"`([^`]*)`")
_PHRASES = {
    r"--json (has|lists)": r"the audit's JSON output \1",
    r"Add --given(?: or --adjust)? to compare": "A further audit can compare",
    r"Add --certificate for": "Ask for a certificate to get",
    r"check --where": "check the filters",
    r"' --target (\w+)": r"', with “\1” as the target",
    r"with --distinct (\S+), or": r"in \1, or",
    r"--distinct (.+?) keeps them apart": r"a further audit can keep them apart in \1",
    r"Give --unit (.+?), or --independent if": r"A further audit can count each \1 once, or be told that",
    r"Leave out --weight (.+?), or give --independent if": r"Drop the weights \1, or state that",
    r"but --unit drew none of them": "but none of them was drawn",
    r"give --exact in place of --unit": "audit them all as an exact table",
    r"give --adjust (.+?) in place of --given": r"adjust for \1 instead of holding them equal",
    r"--given with --tolerance": "a comparison of like people within a tolerance",
    r"--given would hold": "a further audit could hold",
    r"what --given names": "the variables held equal",
    r"give --codes (\S+)": r"audit \1 again as codes",
    r"with --model": "by auditing the model",
    r"under --protected": "among the protected variables",
}
_ALONE = {
    "--given": "the variables held equal",
    "--protected": "the protected variables",
    "--where": "a filter",
    "--let": "a definition",
    "--tolerance": "a tolerance",
    "--alpha": "α",
    "--on-average": "on average",
    "--adjust": "an adjustment",
    "--model": "the model itself",
    "--graph": "a causal graph",
    "--inputs": "a list of inputs",
    "--probability": "a column of probabilities",
    "--json": "the audit's JSON output",
}
_WITH_ARGUMENT = {"--where": "the filter", "--let": "the definition", "--tolerance": "a tolerance of"}
_STAND_IN = re.compile("\ue000(\\d+)\ue001")


def looks_typed(text: str) -> bool:
    return "--" in text or "`" in text


def in_plain_words(sentence: str, own: Iterable[str] = ()) -> str:
    """Without flags and backticks. The user's `own` names and values stay as they are."""
    if not looks_typed(sentence):
        return sentence
    kept = sorted((name for name in own if name in sentence), key=len, reverse=True)
    for place, name in enumerate(kept):
        sentence = sentence.replace(name, f"\ue000{place}\ue001")
    sentence = _ASIDE.sub("", _CODE.sub(r"“\1”", sentence)).replace("`", "’")
    for phrase, words in _PHRASES.items():
        sentence = re.sub(phrase, words, sentence)
    sentence = _FLAG.sub(_option, sentence)
    return _STAND_IN.sub(lambda found: kept[int(found[1])], sentence) if kept else sentence


def _option(found: re.Match[str]) -> str:
    flag, argument = found.groups()
    name = f"the “{flag[2:].replace('-', ' ')}” option"
    if argument is None:
        words = _ALONE.get(flag, name)
    else:
        if argument.startswith("'"):
            argument = "“" + argument[1:-1].replace("'\"'\"'", "'") + "”"
        words = f"{_WITH_ARGUMENT.get(flag, f'{name} set to')} {argument}"
    opens = not found.start() or found.string[: found.start()].endswith(". ")
    return capitalised(words) if opens and words[0].isascii() else words
