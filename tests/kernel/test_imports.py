import ast
import sys
from pathlib import Path

import tndpq.kernel

NODES = [
    node
    for path in Path(tndpq.kernel.__file__).parent.rglob("*.py")
    for node in ast.walk(ast.parse(path.read_text("utf-8")))
]


def test_the_kernel_imports_only_the_standard_library():
    modules = {alias.name for node in NODES if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in NODES if isinstance(node, ast.ImportFrom)}
    outside = {module.partition(".")[0] for module in modules if not module.startswith("tndpq.kernel")}
    assert "fractions" in outside and outside <= sys.stdlib_module_names


def test_no_side_condition_is_an_assert():
    assert not any(isinstance(node, ast.Assert) for node in NODES)
