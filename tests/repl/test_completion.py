import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from tndpq.repl.commands import Commands
from tndpq.repl.completion import Completions
from tndpq.repl.prompt import TypedInput
from tndpq.repl.shell import Shell


@pytest.mark.parametrize(
    ("typed", "offers"),
    [
        (":sa", ["save"]),
        (":tree ", ["first"]),
        (":help weak", ["weakening"]),
        (":paths g J", ["job"]),
        (":load t.c", ["sv"]),
        ("prot", ["protected"]),
        ("fair g giv", ["given"]),
        ("job: ", ["a", '"b c"']),
        ('job: a + "b', ['"b c"']),
        ("job: not b", ['"b c"']),
        ("job: a |~ t: y * g: ", ["f", "m"]),
        ("where g != ", ["f", "m"]),
        ("job: a |~ t: y @ ? by we", ["weakening"]),
        ("job: a |~ t: y @ ? by sum first, f", ["first"]),
        ('"\\q": ', []),
    ],
)
def test_what_tab_offers(typed, offers, repl):
    commands = Commands(Shell(list, list))
    TypedInput(commands).enter('data "t.csv"\nfirst. |~ t: y @ ?')
    found = Completions(commands.work).get_completions(Document(typed), CompleteEvent())
    assert [completion.text for completion in found] == offers
