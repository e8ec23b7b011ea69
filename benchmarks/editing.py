"""Times the language server as an editor meets it: from sending an edit to getting its diagnostics.

The diagnostics must equal those of a fresh check. The nine edits are a wrong number, a new step and a
half-typed step, at three places in a chain.
"""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

Errors = list[tuple[int, str]]


def edits(text: str) -> list[str]:
    """Three one-line edits at each of three places: a wrong number, a new step and a half-typed one."""
    lines, versions = text.split("\n"), []
    for at in (len(lines) // 10, len(lines) // 2, len(lines) * 9 // 10):
        new = f"new{at}. Age: 27, GAI: 40K, MS: new{at} |~ Loan: yes @ ? by weakening 0"
        for changed in ([lines[at].replace("0.60", "0.61")], [new, lines[at]], [new[:30], lines[at]]):
            versions.append("\n".join([*lines[:at], *changed, *lines[at + 1 :]]))
    return versions


def after_edits(command: list[str], path: Path, versions: list[str]) -> list[tuple[float, Errors]]:
    """For each version, the seconds and each error's line and code. The file's own text comes between."""
    with subprocess.Popen([*command, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(method: str, params: object, **more: object) -> None:
            body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
            server.stdin.flush()

        def receive() -> Any:
            headers = dict(line.split(b":", 1) for line in iter(server.stdout.readline, b"\r\n"))
            return json.loads(server.stdout.read(int(headers[b"Content-Length"])))

        text, named, results = path.read_text(), {"uri": path.resolve().as_uri(), "version": 0}, []
        send("initialize", {"capabilities": {}}, id=1)
        receive()
        send("textDocument/didOpen", {"textDocument": named | {"languageId": "tndpq", "text": text}})
        receive()
        for version in (each for edited in versions for each in (edited, text)):
            named["version"] += 1
            start = time.perf_counter()
            send("textDocument/didChange", {"textDocument": named, "contentChanges": [{"text": version}]})
            found = receive()["params"]["diagnostics"]
            errors = [(each["range"]["start"]["line"] + 1, each["code"]) for each in found]
            results.append((time.perf_counter() - start, errors))
        send("shutdown", None, id=2)
        receive()
        send("exit", None)
    if server.returncode:
        raise SystemExit(f"the server exited {server.returncode}")
    return results[::2]
