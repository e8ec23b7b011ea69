import inspect

import pytest

import tndpq
from tndpq.api.keywords import TableKeywords
from tndpq.auditing.options import TableOptions


def test_a_type_checker_is_told_of_every_option():
    assert TableKeywords.__annotations__ == TableOptions.__annotations__


@pytest.mark.parametrize("name", ["verify", "metrics", "compare", "causes"])
def test_help_lists_every_option(name):
    assert inspect.signature(getattr(tndpq, name)).parameters.keys() >= TableOptions.__annotations__.keys()
