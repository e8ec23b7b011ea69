import inspect
import shlex
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Annotated

import click
import numpy
import pytest

import tndpq
from tndpq.api.commands import Call, Command
from tndpq.auditing.flags import NAMES, Flag
from tndpq.auditing.request import Request
from tndpq.cli import tndpq as commands
from tndpq.cli.audits import Sectioned, parameters

GRAPH = Path(__file__).parents[2] / "examples" / "loans.dot"
LOANS = GRAPH.with_name("loans-synthetic.csv")
AUDITS = ["verify", "metrics", "compare", "causes"]


def test_one_declaration_adds_a_flag(capsys):
    @dataclass(frozen=True, kw_only=True)
    class Extended(Request):
        held_out: Annotated[tuple[str, ...], Flag(NAMES, "X,Y", "Leave these aside.", "New")] = ()

    command = Command("extended", Extended)
    typed = Sectioned("extended", params=parameters(command))
    assert "--held-out" not in typed.get_help(click.Context(typed))
    typed.main(["--help-all"], standalone_mode=False)
    assert "New:\n  --held-out X,Y  Leave these aside." in capsys.readouterr().out
    assert "held_out" in inspect.signature(command.lists_keywords(lambda data, **keywords: None)).parameters

    words = shlex.split("--target t --protected g --held-out a --held-out 'b c'")
    call = Call(command, typed.make_context("extended", words).params)
    assert call.read(Extended) == Extended(target="t", protected=("g",), held_out=("a", "b c"))
    assert call.flags(Extended) == ["--target", "t", "--protected", "g", "--held-out", 'a,"b c"']


@pytest.mark.parametrize("name", AUDITS)
def test_help_lists_every_flag_as_a_keyword(name):
    flags = {option.name for option in commands.get_command(None, name).params} - {
        "as_json",
        "verbose",
        "help_all",
    }
    assert inspect.signature(getattr(tndpq, name)).parameters.keys() >= flags > {"data", "let", "report"}


@pytest.mark.parametrize("name", AUDITS)
def test_an_unknown_or_a_missing_keyword_is_refused(name):
    asked = {"target": "t", "protected": "g"} | ({"graph": "g.dot"} if name == "causes" else {})
    with pytest.raises(TypeError, match="tolerence"):
        getattr(tndpq, name)("rows.csv", **asked, tolerence=0.1)
    with pytest.raises(TypeError, match="protected"):
        getattr(tndpq, name)("rows.csv", target="t")


def test_a_field_that_is_no_flag_is_no_keyword():
    with pytest.raises(TypeError, match="asked_model"):
        tndpq.verify("rows.csv", target="t", protected="g", asked_model=True)


RATIO, CAUSAL = {"ratio": 0.8, "favourable": 1}, {"counterfactual": True, "graph": GRAPH}
MEASURES = [{"on_average": True, "tolerance": 0.1}, RATIO, {"search": "s"}, {"adjust": "c"}, CAUSAL]


@pytest.mark.parametrize(
    "clashing",
    [
        *(one | other for one, other in combinations(MEASURES, 2)),
        *(CAUSAL | {flag: value} for flag, value in [("given", "x"), ("by", "x"), ("tolerance", 0.1)]),
        *(
            {flag: "c"} | known
            for flag in ("adjust", "search")
            for known in ({"graph": GRAPH}, {"inputs": "x"})
        ),
        RATIO | {"tolerance": 0.1},
    ],
)
def test_flags_that_ask_different_questions_are_refused(clashing):
    with pytest.raises(tndpq.TndpqError, match="different questions"):
        tndpq.verify("rows.csv", target="t", protected="g", **clashing)


def test_a_switch_takes_what_a_frame_or_a_config_file_gives():
    def findings(switch):
        asked = {"target": "approved", "protected": "gender", "given": "job", "every_subset": switch}
        return len(tndpq.verify(LOANS, **asked).findings)

    assert [findings(switch) for switch in (1, numpy.True_, 0, numpy.False_, None)] == [2, 2, 1, 1, 1]
    for switch in ("no", "0", "True", 2, [True]):
        with pytest.raises(tndpq.TndpqError, match="True or False"):
            findings(switch)


def test_results_hold_only_the_types_of_json():
    def types(value):
        parts = [*value, *value.values()] if type(value) is dict else value if type(value) is list else []
        return {type(value)}.union(*map(types, parts))

    audit = tndpq.verify(
        LOANS, target="approved", protected="gender", model=LOANS.with_name("loans.model.json")
    )
    checked = tndpq.check(LOANS.parents[1] / "proofs" / "bayes.tndpq")
    values = [audit.headline, audit.notes, audit.to_dict(), vars(audit.findings[0]), checked.to_dict()]
    sliced = tndpq.metrics(LOANS, target="approved", protected="gender", by="job", favourable="yes")
    values.append(sliced.to_frame("pyarrow").to_pydict())
    assert types(values) <= {dict, list, str, int, float, bool, type(None)}


@pytest.mark.parametrize("flag", ["--tolerance", "--given", "--where", "--certificate"])
def test_a_flag_without_its_argument_is_an_error(flag, cli, tmp_path):
    (table := tmp_path / "t.csv").write_text("g,t\nf,y\nm,n\n")
    ran = cli("verify", table, "--target", "t", "--protected", "g", flag)
    assert ran.status == 2 and "requires an argument" in ran.err
