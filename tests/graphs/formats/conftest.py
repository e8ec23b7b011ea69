import pytest

from tndpq.graphs.files import read_graph


@pytest.fixture
def read(tmp_path):
    def from_text(text, name="graph.txt"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return read_graph(path)

    return from_text
