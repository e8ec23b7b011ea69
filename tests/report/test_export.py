import json
import re
import shutil
import subprocess

import pytest

from tests.graph_tools.test_effects import HARD
from tndpq.api.proofs import check_text
from tndpq.checker.results import CheckedStep
from tndpq.files import bundled
from tndpq.kernel.evidence import NOTHING_MEASURED
from tndpq.kernel.judgments import Cause
from tndpq.kernel.step import Theorem
from tndpq.report.latex.document import latex_lines
from tndpq.report.text.tree import tree_lines
from tndpq.syntax.statements import StepLine

PROOFS = bundled("proofs")
ODD = json.dumps('\\input{x} $&%#^_~<>|" ]]--\n\x1b[2J é ǘ 贷款 Ж 😀 \u202e')
HOLE = "assume h. |~ a: y @ 1/2\n1. |~ a: n @ 1/4 by sorry\ntheorem t. |~ a: y + n @ 3/4 by sum h, 1"
RUNS = range(40)
AWKWARD = {
    "odd text": f"graph {ODD} -> 贷款, Età\nassume 名_1. {ODD}: {ODD} |~ 贷款: not (sì + missing) @ 1/3\n"
    f"2. {ODD}: {ODD}, Età: 1 |~ 贷款: not (sì + missing) @ ? by weakening 名_1\n3. {ODD} -> 贷款 by edge",
    "hole": HOLE,
    "long text": f"assume {'h' * 500}. {'x' * 9000}: 1 |~ a: y @ 1/3\n"
    f"assume 2. {'贷' * 60}: 1 |~ a: y @ 1e-5000",
    "many premises": "".join(
        f"observed run: {at} |- e: y @ 1 of 1\nr{at}. run: {at} |- e: y @ ? by observation\n" for at in RUNS
    )
    + f"1. run: {' + '.join(map(str, RUNS))} |- e: y @ ? by update {', '.join(f'r{at}' for at in RUNS)}",
    "deep": "assume 0. |~ a: y @ 1/3\n"
    + "".join(f"{at + 1}. |~ a: {'y' if at % 2 else 'not y'} @ ? by negation {at}\n" for at in range(200)),
    "other judgments": "protected g\ntarget t\nassume 1. |~ a: y @ 1/3\n"
    "2. expect |- a: y @ ? of 9 by expectation 1\n"
    "assume 3. |~ a: y + n => b: y * c: y + not y @ 1",
}


@pytest.fixture
def proof(tmp_path):
    def write(text):
        (tmp_path / "p.tndpq").write_text(text, encoding="utf-8")
        return tmp_path / "p.tndpq"

    return write


def ladder(height, citations):
    """A chain in which each step cites the one before it so many times."""
    theorem = Theorem("0", Cause("a", "b"), "edge", (), frozenset(), NOTHING_MEASURED, False, 0)
    for at in range(1, height):
        cited = (theorem,) * citations
        theorem = Theorem(str(at), theorem.judgment, "chain", cited, frozenset(), NOTHING_MEASURED, False, 0)
    return CheckedStep(StepLine(theorem.name, theorem.judgment, theorem.rule), None, "ok", theorem)


def test_a_tree_puts_premises_under_their_conclusion():
    assert tree_lines(check_text(HOLE).steps[-1].theorem) == [
        "t. |~ a: y + n @ 0.75   by sum, NOT PROVED: it rests on a hole",
        "├─ h. |~ a: y @ 0.5   ASSUMED",
        "└─ 1. |~ a: n @ 0.25   HOLE: by sorry",
    ]


@pytest.mark.parametrize(("height", "citations"), [(20_000, 1), (300, 2)])
def test_deep_and_shared_derivations_show_each_step_once(height, citations):
    step = ladder(height, citations)
    lines = tree_lines(step.theorem)
    assert len({*re.findall(r"(\d+)\. a -> b", "\n".join(lines))}) == height
    assert len(lines) < 3 * height and max(map(len, lines)) < 100
    assert height <= sum("InfC" in line for line in latex_lines([step], "")) <= height + 1


def test_theorems_are_exported_unless_steps_are_named(cli):
    whole, one = cli("export", PROOFS / "loan.tndpq"), cli("export", PROOFS / "loan.tndpq", "1")
    assert re.findall(r"^(\w+)\. ", whole.out, re.MULTILINE) == ["married", "marriage"]
    assert one.out.splitlines() == [
        "1. Age: 27, GAI: 40K |~ Loan: yes @ 0.6   by ground",
        "rests on the listed ground sequents",
    ]
    assert "did you mean `married`?" in cli("export", PROOFS / "loan.tndpq", "maried").err


def test_without_theorems_the_uncited_steps_are_exported(cli, proof):
    assert cli("export", proof(HOLE.replace("theorem ", ""))).out.startswith("t. ")


@pytest.mark.parametrize(("text", "status"), [(HOLE.replace("3/4", "1"), 1), ("1. nonsense", 2)])
def test_a_file_that_does_not_check_is_not_exported(cli, proof, tmp_path, text, status):
    ran = cli("export", proof(text), "-o", tmp_path / "out.tex")
    assert (ran.status, ran.out) == (status, "")
    assert "error[" in ran.err and not (tmp_path / "out.tex").exists()


def test_latex_marks_holes_and_assumptions(cli, proof):
    ran = cli("export", proof(HOLE), "--format", "latex")
    assert ran.status == 3
    assert "HOLE" in ran.out and "assumed" in ran.out and "PROVED" in ran.out and "Theorem" not in ran.out


@pytest.mark.parametrize("name", ["p.tndpq", "t.csv"])
def test_no_input_is_overwritten(cli, proof, tmp_path, name):
    (tmp_path / "t.csv").write_text("a,b\ny,n\n")
    path = proof('data "t.csv"\n1. |~ a: y @ 1 by ground')
    before = (tmp_path / name).read_bytes()
    assert cli("export", path, "-o", tmp_path / name).status == 2
    assert (tmp_path / name).read_bytes() == before


def test_users_text_stays_text(cli, proof):
    path = proof(AWKWARD["odd text"])
    latex = cli("export", path, "--format", "latex").out
    assert latex.isascii() and "\\input" not in latex
    assert not {"\x1b", "\u202e"} & set(cli("export", path).out)


def require_latex(package):
    if (
        not shutil.which("pdflatex")
        or subprocess.run(["kpsewhich", f"{package}.sty"], capture_output=True).returncode
    ):
        pytest.skip(f"pdflatex or its package {package} is absent")


def test_pdflatex_compiles_everything_within_the_page(cli, proof, tmp_path):
    require_latex("bussproofs")
    documents = [cli("export", path, "--format", "latex").out for path in sorted(PROOFS.glob("*.tndpq"))]
    documents += [cli("export", proof(text), "--format", "latex").out for text in AWKWARD.values()]
    parts = [
        re.fullmatch(r"(.*\\begin\{document\})(.*)\\end\{document\}\n", text, re.DOTALL) for text in documents
    ]
    (tmp_path / "all.tex").write_text(parts[0][1] + "".join(part[2] for part in parts) + r"\end{document}")
    command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, check=False)
    log = (tmp_path / "all.log").read_text(errors="replace")
    assert done.returncode == 0, log[-1500:]
    assert not re.findall("Overfull.*|Missing character.*", log)


def test_the_formula_for_an_effect_compiles_in_a_plain_article(cli, proof, tmp_path):
    require_latex("amsmath")
    graphs = (HARD, "W -> R -> X -> Y, W <-> X, W <-> Y", 'X -> "性别 #1" -> Y, X <-> Y')
    answers = (cli("graph", "identify", proof(f"graph {g}"), "X", "Y", "--latex", "--json") for g in graphs)
    body = "".join(f"${answer.json['formula']}$\n\n" for answer in answers)
    (tmp_path / "f.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\raggedright {body}\end{{document}}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "f"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0 and b"Overfull" not in done.stdout, done.stdout[-2000:]


def test_a_fragment_has_the_graph_the_target_and_a_line_for_each_inference(cli):
    text = cli("export", "--fragment", PROOFS / "loan.tndpq").out
    checked = check_text((PROOFS / "loan.tndpq").read_text()).steps
    graph, steps = checked[0].theory.graph, re.findall(r"^\\step\{(\d+)\}.*\{(\w+)[~\d,]*\}$", text, re.M)
    assert [int(number) for number, _ in steps] == list(range(1, len(steps) + 1))
    assert {rule for _, rule in steps} >= {step.theorem.rule for step in checked if step.step.theorem}
    assert (text.count(r"\node"), text.count(r"\draw")) == (len(graph.nodes), len(graph.edges))
    assert r"The target is \textit{Loan}" in text and "documentclass" not in text
    assert cli("export", "--fragment", "--format", "tree", PROOFS / "loan.tndpq").status == 2


def test_fragments_mark_what_is_unproved_and_compile_in_an_article(cli, tmp_path):
    odd = f"protected {ODD}\ntarget t\ngraph {ODD} -> x, x <-> t, y\n1. {ODD} -> x by edge\n"
    for name, text in {"hole": HOLE + "\nopen fair a", "odd": odd}.items():
        (tmp_path / "p.tndpq").write_text(text, encoding="utf-8")
        cli("export", "--fragment", tmp_path / "p.tndpq", "-o", tmp_path / f"{name}.tex")
    hole = (tmp_path / "hole.tex").read_text()
    assert all(
        mark in hole
        for mark in ("NOT PROVED", "HOLE", "hypothesis of line (1)", "hole of line (2)", "Open question")
    )
    require_latex("tikz")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath,amssymb,tikz}\newcommand{\step}{own}"
        r"\begin{document}\input{hole}\input{odd}\step\end{document}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, input=b""
    )
    assert done.returncode == 0, done.stdout[-2000:]


def test_variables_spelt_as_keywords_do_not_run_together(cli, proof):
    text = cli("export", "--fragment", proof("protected a\ntarget t\n1. fair a given given by sorry")).out
    assert r"\textit{a}\ \textit{given}\ \textit{given}" in text


def test_export_reads_no_bundle_and_writes_no_text_under_a_picture_s_name(cli, tmp_path):
    assert "unpack it" in cli("export", tmp_path / "b.zip").err
    assert "pdflatex" in cli("export", PROOFS / "loan.tndpq", "-o", tmp_path / "loan.pdf").err
    assert not (tmp_path / "loan.pdf").exists()
