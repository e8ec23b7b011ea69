import pytest

from tndpq import TndpqError
from tndpq.toml_files import read_toml

TEXT = 'data = "é.csv"\r\n[require]\r\ntwins = 0.05\r\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_alike_however_it_was_saved(tmp_path, encoding):
    (path := tmp_path / "a.toml").write_bytes(TEXT.encode(encoding))
    assert read_toml(path).entries == {"data": "é.csv", "require": {"twins": 0.05}}


def test_an_unknown_key_names_its_table_and_the_nearest(tmp_path):
    (path := tmp_path / "a.toml").write_text("[require]\ntwin = 0.05\n")
    with pytest.raises(TndpqError, match=r"under \[require\].*`twin`") as caught:
        read_toml(path).table("require").only(["twins", "separation"])
    assert "`twins`" in caught.value.diagnostic.help


@pytest.mark.parametrize(
    ("value", "advice"),
    [
        ("approved", "in quotes"),
        ("“a”", "straight"),
        ("\u00a01", "no-break"),
        ("0,05", "0.05"),
        ('"C:\\Users"', "with /"),
    ],
)
def test_a_slip_is_placed_and_named(tmp_path, value, advice):
    (path := tmp_path / "a.toml").write_text(f"a = 1\ntarget = {value}\n", encoding="utf-8")
    with pytest.raises(TndpqError, match=f"(?s)line 2.*{advice}"):
        read_toml(path)
