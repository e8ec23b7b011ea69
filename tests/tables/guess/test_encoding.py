"""Each file is compared with the text that it was encoded from."""

import random

import pytest

from tests.tables.helpers import counts, refusal
from tndpq.tables.guess.encoding import guess_encoding
from tndpq.tables.read.stored import CHUNK, Stored

WESTERN = ["f", "yes", "1", "Métis", "É", "ÀÉ", "€", "£5", "“x”", "–", "ü", "Ñ", "ß", "½", "°C", "™", "§"]
OTHER = ["女", "Łódź", "Мир", "✓", "😀", "≥5", "عربي", "charset=cp1252"]


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_small_files(file, encoding):
    draw = random.Random(encoding)
    for _ in range(150):
        words = draw.sample(WESTERN if encoding == "cp1252" else WESTERN + OTHER, 3)
        text = "g,y\n" + "".join(f"{draw.choice(words)},1\n" for _ in range(draw.randint(1, 12)))
        path = file(text.encode(encoding))
        assert path.read_bytes().decode(guess_encoding(Stored(path, "t"))).removeprefix("\ufeff") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [CHUNK - 1, CHUNK, 2 * CHUNK - 2])
def test_a_late_character_at_the_edge_of_a_piece(file, encoding, before):
    text = "g,y\n" + "x,1\n" * (before // 4 - 2) + "z" * (before % 4) + ",0\n\n€,1\n"
    assert counts(file(text.encode(encoding)), "g")["€"] == 1


@pytest.mark.parametrize(("early", "late"), [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_two_encodings_in_one_file_are_refused(file, early, late):
    content = "g,y\né,1\n".encode(early) + b"x,1\n" * 300_000 + "é,1\n".encode(late)
    assert refusal(file(content), "g").code == "encoding"


def test_bytes_of_no_encoding_are_refused(file):
    assert "line 2" in str(refusal(file(b"g,y\n\x81,1\n"), "g"))
