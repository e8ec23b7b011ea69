"""The page as Chromium reads it. TNDPQ_CHROMIUM names the program, if it is not on the PATH."""

import os
import shutil
import subprocess
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

NAMES = (os.environ.get("TNDPQ_CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, NAMES)), None)
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--enable-logging=stderr"),
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture
def visit(tmp_path):
    """Serve a page, and give its DOM, its console's lines, and the paths that were asked for.

    The page's policy turns an attempt on any other host into a console line.
    """

    def call(source):
        asked = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                asked.append(self.path)
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.end_headers()
                self.wfile.write(source.encode())

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            address = f"http://127.0.0.1:{server.server_port}/"
            command = [CHROMIUM, *FLAGS, f"--user-data-dir={tmp_path}", "--dump-dom", address]
            try:
                ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=180)
            finally:
                server.shutdown()
        return ran.stdout, [line for line in ran.stderr.splitlines() if ":CONSOLE" in line], asked

    return call


def require_quiet(page, visit, parsed):
    dom, console, asked = visit(page.source)
    assert (console, asked) == ([], ["/"])
    built = parsed(dom)
    assert Counter(node.tag for node in built.all()) == Counter(node.tag for node in page.all())
    assert not {"planted", "script", "img"} & {node.tag for node in built.all()}
    assert built.text.split() == page.text.split()


def test_compas_loads_quietly(compas, visit, parsed):
    require_quiet(compas, visit, parsed)


def test_awkward_values_load_quietly(awkward, visit, parsed):
    require_quiet(awkward, visit, parsed)


def test_the_policy_stops_planted_markup_and_the_console_shows_it(compas, visit):
    planted = "<img src=/planted><script>document.title = 'r' + 'an!'</script></main>"
    dom, console, asked = visit(compas.source.replace("</main>", planted))
    assert asked == ["/"] and "ran!" not in dom
    assert sum("Content Security Policy" in line for line in console) >= 2
