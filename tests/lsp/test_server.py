"""One real server on pipes, as an editor drives it. `😀` and `𝒜` each take two UTF-16 columns."""

import asyncio
import itertools
import json
import re
import subprocess
import sys

import pytest
import pytest_lsp
from lsprotocol import types as t
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient, client_capabilities

from tests.prover.test_prove import TOTAL

pytestmark = pytest.mark.asyncio(loop_scope="module")

PROOF = """graph 𝒜 -> Loan, 𝒜 -> MS
ground 𝒜: "😀" |~ Loan: yes @ 1/3
𝒷. 𝒜: "😀" |~ Loan: yes @ ? by ground
theorem wide. 𝒜: "😀", MS: m |~ Loan: yes @ ? by weakening 𝒷
"""


@pytest_lsp.fixture(
    config=ClientServerConfig(server_command=[sys.executable, "-m", "tndpq", "lsp"]),
    scope="module",
    loop_scope="module",
)
async def client(lsp_client: LanguageClient):
    await lsp_client.initialize_session(t.InitializeParams(client_capabilities("visual-studio-code")))
    yield
    await lsp_client.shutdown_session()
    assert await lsp_client._server.wait() == 0


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Editor:
    """One open document. Columns are worked out here by encoding, apart from the server's own way."""

    def __init__(self, client, path):
        self.client, self.uri, self.versions, self.text = client, path.as_uri(), itertools.count(1), None
        self.id = t.TextDocumentIdentifier(self.uri)

    def send(self, text):
        if self.text is None:
            item = t.TextDocumentItem(self.uri, "tndpq", next(self.versions), text)
            self.client.text_document_did_open(t.DidOpenTextDocumentParams(item))
        else:
            named = t.VersionedTextDocumentIdentifier(next(self.versions), self.uri)
            change = t.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(t.DidChangeTextDocumentParams(named, [change]))
        self.text = text

    async def published(self):
        async with asyncio.timeout(60):
            while self.uri not in self.client.diagnostics:
                await asyncio.sleep(0.002)
        return list(self.client.diagnostics.pop(self.uri))

    async def type(self, text):
        self.send(text)
        return await self.published()

    def after(self, part):
        before = self.text[: self.text.rindex(part) + len(part)]
        return t.Position(before.count("\n"), units(before.rpartition("\n")[2]))

    def offset(self, position):
        rows = self.text.split("\n")
        row = rows[position.line].encode("utf-16-le")[: 2 * position.character].decode("utf-16-le")
        return sum(len(each) + 1 for each in rows[: position.line]) + len(row)

    def within(self, span):
        return self.text[self.offset(span.start) : self.offset(span.end)]

    def applied(self, edit):
        text = self.text
        for each in sorted(edit.changes[self.uri], key=lambda each: each.range.start, reverse=True):
            text = text[: self.offset(each.range.start)] + each.new_text + text[self.offset(each.range.end) :]
        return text

    async def hover(self, part):
        found = await self.client.text_document_hover_async(t.HoverParams(self.id, self.after(part)))
        return found and found.contents.value

    async def complete(self, part):
        found = await self.client.text_document_completion_async(
            t.CompletionParams(self.id, self.after(part))
        )
        return [item.label for item in found.items]

    async def hints(self):
        whole = t.Range(t.Position(0, 0), t.Position(9999, 0))
        return await self.client.text_document_inlay_hint_async(t.InlayHintParams(self.id, whole))

    async def actions(self, part):
        span = t.Range(self.after(part), self.after(part))
        asked = t.CodeActionParams(self.id, span, t.CodeActionContext([]))
        found = await self.client.text_document_code_action_async(asked)
        return {action.title: self.applied(action.edit) for action in found}

    async def definition(self, part):
        return await self.client.text_document_definition_async(t.DefinitionParams(self.id, self.after(part)))

    async def references(self, part):
        asked = t.ReferenceParams(t.ReferenceContext(True), self.id, self.after(part))
        return await self.client.text_document_references_async(asked)

    async def rename(self, part, name):
        return await self.client.text_document_rename_async(t.RenameParams(self.id, self.after(part), name))

    async def outline(self):
        return await self.client.text_document_document_symbol_async(t.DocumentSymbolParams(self.id))


@pytest.fixture
def editor(client, tmp_path):
    editor = Editor(client, tmp_path / "a proof.tndpq")
    yield editor
    client.text_document_did_close(t.DidCloseTextDocumentParams(editor.id))


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
async def test_each_fault_is_underlined_exactly(line_end, editor):
    bad = '# a\x0cb\u2028\n2. 𝒜: "😀" = x\n3. 𝒜: "😀" |~ Loan: yes @ 0.5 by ground\n4. |~ a: 1 @ 1 by sorry'
    found = await editor.type((PROOF + bad).replace("\n", line_end))
    said = [(each.code, editor.within(each.range)) for each in found]
    assert said == [("syntax", "="), ("mismatch", "0.5"), ("sorry", "sorry"), ("invisible", "#")]
    assert await editor.type(PROOF) == []


async def test_a_part_of_the_text_can_change(editor):
    await editor.type("# \x0c\u2028\n" + PROOF)
    part = t.Range(editor.after("@ "), editor.after("?"))
    named = t.VersionedTextDocumentIdentifier(next(editor.versions), editor.uri)
    changes = [t.TextDocumentContentChangePartial(part, text) for text in ("x", "0.5")]
    editor.client.text_document_did_change(t.DidChangeTextDocumentParams(named, changes))
    editor.text = editor.text.replace("? by weak", "0.5 by weak")
    assert [editor.within(each.range) for each in await editor.published()] == ["0.5", "#"]


async def test_hover_and_hints(editor):
    await editor.type(PROOF)
    assert "@ 1/3" in (step := await editor.hover("wide")) and "the causal graph" in step
    assert "step 𝒷" in await editor.hover("weakening 𝒷")
    assert "Condition 1" in await editor.hover("by weaken")
    assert "Judgment: sequent" in await editor.hover("|~")
    assert "MS: caused by 𝒜; values m" in await editor.hover(", MS")
    last = (await editor.hints())[-1]
    assert (last.position, last.label) == (editor.after("?"), "= 1/3 (~0.333)")
    await editor.type(PROOF + "protected")
    assert "NOT PROVED" in await editor.hover("wide") and not await editor.hints()


async def test_completion(editor):
    for typed, offers in [
        ('5. 𝒜: "😀", M', ["MS"]),
        ("5. 𝒜: ", ['"😀"']),
        ('5. 𝒜: "😀" |~ Loan: yes @ ?\n  by weak', ["weakening"]),
        ("5. |~ Loan: yes @ ? by sum ", ["wide", "𝒷"]),
        ("5. fair MS gi", ["given"]),
        ("prote", ["protected"]),
        ("# prote", []),
    ]:
        await editor.type(f"{PROOF}{typed}\nlater. 𝒜 -> MS by edge")
        assert await editor.complete(typed) == offers


async def test_navigation_and_renaming(editor):
    await editor.type(PROOF)
    assert (await editor.definition("weakening 𝒷")).range == t.Range(t.Position(2, 0), t.Position(2, 2))
    assert [editor.within(each.range) for each in await editor.references("wide. 𝒜")] == ["𝒜"] * 5
    assert editor.applied(await editor.rename("weakening 𝒷", "first")) == PROOF.replace("𝒷", "first")
    assert editor.applied(await editor.rename("wide. 𝒜", "an age")) == PROOF.replace("𝒜", '"an age"')
    for part, name in [("weakening 𝒷", "wide"), ("weakening 𝒷", "a b"), (", MS", "Loan"), ("by weak", "x")]:
        with pytest.raises(JsonRpcException):
            await editor.rename(part, name)
    names = [editor.within(each.selection_range) for each in await editor.outline()]
    assert names == ["graph", "ground", "𝒷", "wide"]


@pytest.mark.parametrize(
    ("step", "title", "mended"),
    [
        ("@ 1/3 by gruond", "Change to ground", "@ 1/3 by ground"),
        ("@ ? by ground", "Fill in 1/3", "@ 1/3 by ground"),
        ("@ 1/3 by auto # 😀", "Expand `by auto` in step 5", "@ 1/3 by ground # 😀"),
        ("@ 1/3 by sorry", "Prove step 5 `by auto`", "@ 1/3 by auto"),
    ],
)
async def test_code_actions(step, title, mended, editor):
    start = PROOF + '5. 𝒜: "😀" |~ Loan: yes '
    await editor.type(start + step)
    assert await editor.actions(step) == {title: start + mended}
    assert await editor.type(start + mended) == []


async def test_a_proof_that_is_offered_says_what_it_assumes(editor):
    await editor.type("graph a, t\nprotected a\ntarget t\n1. fair a by sorry")
    (title,) = await editor.actions("by sorry")
    assert "ASSUMED" in title and "untested" in title


async def test_expanding_raises_a_version_that_is_too_low(editor):
    await editor.type(f"tndpq 1\n{TOTAL}")
    text = (await editor.actions("by auto"))["Expand `by auto` in step 1, and write `tndpq 2`"]
    assert text.startswith("tndpq 2\n") and "by total" in text
    assert await editor.type(text) == []


async def test_imports_and_files_that_change(editor, tmp_path):
    (lemmas := tmp_path / "lemmas.tndpq").write_text(PROOF, encoding="utf-8")
    main = 'import "lemmas.tndpq"\n𝒷. 𝒜: "😀", MS: m |~ Loan: not yes @ 2/3 by negation wide\n'
    assert await editor.type(main) == []
    assert (await editor.definition("wide")).uri == (await editor.definition('"lem')).uri == lemmas.as_uri()
    assert set((await editor.rename("wide", "broad")).changes) == {editor.uri, lemmas.as_uri()}
    assert set((await editor.rename("𝒷", "c")).changes) == {editor.uri}
    lemmas.write_text(PROOF + "graph MS -> Loan", encoding="utf-8")
    (found,) = await editor.published()
    assert (found.code, found.range.start.line) == ("condition-1", 0)
    assert found.related_information[0].location.uri == lemmas.as_uri()


async def test_a_table_gives_names_and_values(editor, tmp_path):
    (tmp_path / "t.csv").write_text("Dept,Admit\n😀,yes\nb,no\nb,yes\n", encoding="utf-8")
    text = 'data "t.csv"\n1. Dept: b |- Admit: yes @ ? by observation\n'
    await editor.type(text)
    assert [hint.label for hint in await editor.hints()] == ["= 1 of 2"]
    assert (await editor.complete("Dept: "))[:2] == ["b", '"😀"']
    with pytest.raises(JsonRpcException, match=r"t\.csv"):
        await editor.rename("Dept", "x")
    for right, wrong in [("Dept", "Dep"), ("yes", "yess"), ("t.csv", "tt.csv")]:
        await editor.type(text.replace(right, wrong))
        assert list((await editor.actions(wrong)).values()) == [text]


async def test_half_typed_statements_get_answers(editor):
    for statement in (
        PROOF.splitlines()[-1].replace("wide", "w"),
        'let x = a in ("\\q😀", 1)',
        'import "\0"',
    ):
        for end in range(1, len(statement) + 1, 2):
            typed = statement[:end]
            assert all(each.code != "unchecked" for each in await editor.type(PROOF + typed))
            asked = (editor.hover, editor.complete, editor.actions, editor.definition, editor.references)
            await asyncio.gather(*(ask(typed) for ask in asked), editor.outline(), editor.hints())


async def test_a_long_check_blocks_nothing_and_gives_way(editor):
    editor.send(PROOF + "".join(f'{at}. 𝒜: "😀" |~ Loan: yes @ 0.5 by ground\n' for at in range(10_000)))
    assert (await editor.definition("9999")).range.start.line == 10_003
    assert editor.uri not in editor.client.diagnostics
    assert await editor.type(PROOF) == []


async def test_requests_out_of_turn_are_refused():
    def served(*methods):
        bodies = (
            json.dumps(
                {"jsonrpc": "2.0", "method": method, "params": params}
                | ({} if method == "exit" else {"id": n})
            )
            for n, (method, params) in enumerate(methods)
        )
        sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
        ran = subprocess.run([sys.executable, "-m", "tndpq", "lsp"], input=sent.encode(), capture_output=True)
        return re.findall(rb'"code": (-[0-9]+)', ran.stdout), ran.returncode

    ask = ("textDocument/documentSymbol", {"textDocument": {"uri": "file:///a.tndpq"}})
    start, end = ("initialize", {"capabilities": {}}), ("exit", None)
    assert served(ask, start, ("shutdown", None), ask, end) == ([b"-32002", b"-32600"], 0)
    assert served(start, end) == ([], 1)
