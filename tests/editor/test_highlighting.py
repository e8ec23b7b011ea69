import json
import re
import tomllib
from importlib.metadata import EntryPoint
from pathlib import Path

import pytest
from pygments import token

from tndpq.editor.highlighting import TndpqLexer, textmate

ROOT = Path(__file__).parents[2]
TEXTMATE = "editors/vscode/syntaxes/tndpq.tmLanguage.json"
GRAMMAR = re.sub("//.*", "", (ROOT / "grammar" / "tndpq.lark").read_text(encoding="utf-8"))
KEYWORDS = set(re.findall('"([a-z]+)"', GRAMMAR))


def styles(text):
    return {word: style for style, word in TndpqLexer().get_tokens(text)}


def test_the_textmate_grammar_is_up_to_date():
    written = (ROOT / TEXTMATE).read_text(encoding="utf-8")
    assert written == textmate(), f"run: python -m tndpq.editor.highlighting {TEXTMATE}"


def test_the_keywords_are_those_of_the_grammar():
    assert {word for word in KEYWORDS if styles(word)[word] is not token.Keyword} == set()
    lists = [rule["match"] for rule in json.loads(textmate())["patterns"] if "keyword.control" in str(rule)]
    assert {word for each in lists for word in re.findall(r"[(|]([a-z]+)(?=[|)])", each)} == KEYWORDS


def test_a_word_is_coloured_by_where_it_stands():
    found = styles('theorem 𝒷. target: no, x: "a # b" |~ byte: not y @ 0.5 by ground 1  # why')
    assert [found[word] for word in ("𝒷", "target", "no", '"a # b"', "byte", "not", "ground", "# why")] == [
        *(token.Name.Label, token.Name, token.String.Symbol, token.String.Double, token.Name),
        *(token.Keyword, token.Name.Builtin, token.Comment.Single),
    ]


@pytest.mark.parametrize("path", sorted((ROOT / "proofs").glob("*.tndpq")), ids=lambda path: path.name)
def test_lexing_keeps_the_text(path):
    text = path.read_text(encoding="utf-8")
    found = list(TndpqLexer().get_tokens(text))
    assert "".join(word for _, word in found) == text and token.Error not in dict(found)


def test_the_lexer_is_a_plug_in():
    points = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    assert EntryPoint("tndpq", points["pygments.lexers"]["tndpq"], "pygments.lexers").load() is TndpqLexer
