"""The package's shape. Its layers are import-linter's to hold."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

TESTS = Path(__file__).parent
PACKAGE = TESTS.parent / "tndpq"
FILES = sorted(PACKAGE.rglob("*.py"))
EDGE = {"api", "cli", "serialisation.py"}
ADAPTERS = {
    "bundles/recheck.py",
    "models/asking/twins.py",
    "models/drivers/shapley.py",
    "models/loading/catboost.py",
    "models/translations/readers/onnx/graph.py",
}
"""Files whose untyped dicts, a foreign library's or the second checker's, stay inside their package."""
SUITES = {"conformance", "planted", "released"}
"""Folders of tests that try the whole product."""
UNTYPED = {f"{kind}[str, {value}]" for kind in ("dict", "Mapping") for value in ("Any", "object")}


def test_no_modules_import_each_other():
    """grimp also sees imports inside functions and under `TYPE_CHECKING`."""
    graph = grimp.build_graph("tndpq", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(imports) == len(FILES)
    assert set(TopologicalSorter(imports).static_order()) == graph.modules


def is_untyped(annotation, aliases):
    for node in ast.walk(annotation):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if node.value in aliases or any(untyped in node.value for untyped in UNTYPED):
                return True
        elif ast.unparse(node) in UNTYPED or getattr(node, "id", getattr(node, "attr", None)) in aliases:
            return True
    return False


def untyped_aliases(trees):
    named = [
        (node.targets[0].id, node.value)
        for tree in trees
        for node in tree.body
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and isinstance(node.value, ast.Subscript | ast.BinOp | ast.Name)
    ]
    aliases = set()
    while more := {name for name, value in named if is_untyped(value, aliases)} - aliases:
        aliases |= more
    return aliases


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def public_annotations(body):
    for node in body:
        if isinstance(node, ast.ClassDef) and not is_private(node.name):
            yield from public_annotations(node.body)
        elif isinstance(node, ast.AnnAssign) and not is_private(
            ast.unparse(node.target).removeprefix("self.")
        ):
            yield ast.unparse(node.target), node.annotation
        elif isinstance(node, ast.FunctionDef) and not is_private(node.name):
            arguments = [each.annotation for each in ast.walk(node.args) if isinstance(each, ast.arg)]
            yield from ((node.name, each) for each in (*arguments, node.returns) if each)
            assigned = [each for each in node.body if isinstance(each, ast.AnnAssign)]
            yield from public_annotations(each for each in assigned if isinstance(each.target, ast.Attribute))


def untyped_names(tree, aliases):
    return {name for name, annotation in public_annotations(tree.body) if is_untyped(annotation, aliases)}


def test_untyped_dicts_stay_at_the_edge():
    trees = {path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8")) for path in FILES}
    aliases = untyped_aliases(trees.values())
    inside = [path for path in trees if path.parts[0] not in EDGE and path.as_posix() not in ADAPTERS]
    assert [
        f"{path}: {name}" for path in inside for name in sorted(untyped_names(trees[path], aliases))
    ] == []


@pytest.mark.parametrize(
    ("code", "found"),
    [
        ("def f(rows: list[dict[str, Any]]): ...", {"f"}),
        ("Json = dict[str, Any]\nRows = list[Json]\ndef f() -> 'Rows': ...", {"f"}),
        ("class C:\n  field: Mapping[str, Any] | None", {"field"}),
        ("class C:\n  def __init__(self):\n    self.held: dict[str, Any] = {}", {"self.held"}),
        ("def _f(row: dict[str, Any]): ...\ndef g(row: dict[str, int]): ...", set()),
    ],
)
def test_an_untyped_dict_is_seen_wherever_it_stands(code, found):
    tree = ast.parse(code)
    assert untyped_names(tree, untyped_aliases([tree])) == found


def test_each_folder_of_tests_mirrors_a_package():
    folders = {path.parent.relative_to(TESTS) for path in TESTS.glob("*/**/test_*.py")}
    mirrors = [folder for folder in folders if folder.parts[0] not in SUITES]
    assert [folder for folder in mirrors if not (PACKAGE / folder / "__init__.py").exists()] == []
