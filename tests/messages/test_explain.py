import ast
import re
from pathlib import Path
from typing import get_args

import pytest

import tndpq
from tests.kernel.refusal_cases import kernel_refusals
from tndpq.api.proofs import check_text
from tndpq.editor.marks import form_at
from tndpq.files import bundled
from tndpq.kernel.judgments import Judgment
from tndpq.kernel.rules import RULES
from tndpq.messages.explain.codes import CODES
from tndpq.messages.explain.entries import explain_lines
from tndpq.messages.explain.examples import EXAMPLES
from tndpq.messages.explain.judgments import JUDGMENTS
from tndpq.messages.explain.topics import TOPICS
from tndpq.syntax.parser import parse_text
from tndpq.syntax.spans import tokens
from tndpq.syntax.statements import StepLine
from tndpq.syntax.versions import lowest_version


def codes_in_source():
    """Every literal that is passed as an error's code, or is the default of a parameter `code`."""
    trees = [ast.parse(path.read_text("utf-8")) for path in Path(tndpq.__file__).parent.rglob("*.py")]
    nodes = [node for tree in trees for node in ast.walk(tree)]
    places, found = {"TndpqError": 0, "Diagnostic": 0}, []
    for node in nodes:
        functions = [node] if isinstance(node, ast.FunctionDef) else []
        if isinstance(node, ast.ClassDef):
            functions = [part for part in node.body if getattr(part, "name", "") == "__init__"]
        for function in functions:
            parameters = [parameter.arg for parameter in function.args.args if parameter.arg != "self"]
            if "code" in parameters:
                places[node.name] = parameters.index("code")
                defaults = zip(parameters[::-1], function.args.defaults[::-1], strict=False)
                found += [default for parameter, default in defaults if parameter == "code"]
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        found += [keyword.value for keyword in call.keywords if keyword.arg == "code"]
        if (place := places.get(ast.unparse(call.func).rpartition(".")[2])) is not None:
            found += call.args[place : place + 1]
    found += [branch for node in found if isinstance(node, ast.IfExp) for branch in (node.body, node.orelse)]
    literals = {str(node.value) for node in found if isinstance(node, ast.Constant)}
    return {code for code in literals if re.fullmatch("[a-z][a-z0-9-]*", code)}


def test_every_code_in_the_package_is_explained_and_no_other():
    assert (codes_in_source() - ({*RULES, *TOPICS} - set(CODES))) | {
        reason.code for reason in kernel_refusals()
    } == set(CODES)


@pytest.mark.parametrize("rule", [*RULES, "auto"])
def test_a_rule_has_an_example_that_checks(rule):
    lines = explain_lines(rule)
    example = "\n".join(line[4:] for line in lines[lines.index("Example:") + 1 :])
    result = check_text(example, folder=bundled("examples").parent)
    assert result.exit_code == (3 if rule == "sorry" else 0), result.errors
    assert result.steps[-1].step.rule == rule
    assert lines[2]


@pytest.mark.parametrize("name", JUDGMENTS)
def test_a_judgment_s_examples_lead_back_to_its_entry(name):
    form = JUDGMENTS[name]
    assert set(form.rules.split()) <= set(RULES)
    assert {explain_lines(word)[0] for word in (name, *form.also)} == {f"Judgment: {name}"}
    for example in form.examples:
        text = f"1. {example} by sorry"
        assert name in {form_at(text, token.start()) for token in tokens(text)}


def test_every_kind_of_judgment_has_an_entry():
    steps = "\n".join(f"1. {example} by sorry" for form in JUDGMENTS.values() for example in form.examples)
    assert {type(line.statement.claim) for line in parse_text(steps, "")[0]} == set(get_args(Judgment))


def test_a_variable_spelt_as_a_keyword_is_no_judgment():
    assert form_at("1. independent fair of b by sorry", 16) is None


def test_a_word_for_a_judgment_and_a_rule_gets_both_entries():
    assert {"Judgment: ratio", "by ratio"} <= set(explain_lines("ratio"))
    assert explain_lines("by ratio")[0] == "by ratio"


def test_the_index_lists_every_entry(cli):
    ran = cli("explain")
    assert ran.status == 0
    assert {*JUDGMENTS, *RULES, *CODES, "auto"} <= set(re.split(r"[,\s]+", ran.out))


def test_a_code_may_be_pasted_as_it_was_printed(cli):
    assert "collider" in cli("explain", "error[condition-2]").out


def test_a_misspelt_name_suggests_the_nearest(cli):
    ran = cli("explain", "weakning")
    assert ran.status == 2 and "did you mean `weakening`?" in ran.err


FIRST_RULES = """ground observation assume sorry edge reflexive transitive chain fork collider transitivity
weakening strengthening separation exhaustion witness test average subset negation sum difference product
quotient abstraction application update expectation trust untrust excess interval contraction posterior"""


@pytest.mark.parametrize("rule", RULES)
def test_only_the_first_release_s_rules_are_of_version_1(rule):
    lines, _ = parse_text(EXAMPLES[rule], "")
    steps = [line.statement for line in lines if isinstance(line.statement, StepLine)]
    third = rule in ("bets", "frechet", "covariance", "narrowing")
    third |= rule in ("suppose", "contraposition", "intersection", "two_valued")
    assert lowest_version(steps) == (1 if rule in FIRST_RULES.split() else 3 if third else 2)


@pytest.mark.parametrize("rule", ["union", "contraction"])
def test_a_verdict_by_the_rules_of_independence_needs_version_2(rule):
    (line,), _ = parse_text(f"3. fair a given b by {rule} 1, 2", "")
    assert lowest_version([line.statement]) == 2
