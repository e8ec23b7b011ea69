from itertools import count

import pytest


@pytest.fixture
def file(tmp_path):
    """Write text or bytes to a new file."""
    numbers = count()

    def write(content, name=None):
        path = tmp_path / (name or f"table{next(numbers)}.csv")
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
