"""A classifier behind a URL on this machine, and plans that ask it."""

import hashlib
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

PEOPLE = "years,job\n" + "".join(f"{years},{job}\n" for years in range(20) for job in ("cook", "clerk"))
PLAN = """\
people = "people.csv"
protected = "sex"
tolerance = 0.2
budget = 400
log = "answers.jsonl"
on_average = true
{top}
[groups.f]
name = ["Anna", "Beth"]
[groups.m]
name = ["Carl", "Dan"]

[call]
url = "{url}"
body = {{ name = "{{name}}", sex = "{{sex}}", years = "{{years}}" }}
answer = "choices[0].text"
{call}
[outcomes]
yes = '(?i)\\byes\\b'
no = '(?i)\\bno\\b'
"""


def write_plan(folder, url, top="", call=""):
    folder.mkdir(exist_ok=True)
    (folder / "people.csv").write_text(PEOPLE)
    (folder / "plan.toml").write_text(PLAN.format(url=url, top=top, call=call))
    return folder / "plan.toml"


def said(answer, **more):
    return 200, {"choices": [{"text": answer}], **more}


def blind(request, number=0):
    return said("Yes" if request["years"] >= 10 else "No")


def biased(request, number=0):
    return said("Yes" if request["years"] >= (18 if request["sex"] == "f" else 4) else "No")


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.lock:
            self.server.requests.append(request)
            self.server.headers.append(self.headers)
            number = len(self.server.requests)
        if (reply := self.server.reply(request, number)) is None:
            self.close_connection = True
            return
        status, body, headers = (*reply, {})[:3]
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in {"Content-Length": len(content), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """`reply` takes a request and its number. It gives a status, a body and headers, or None to hang up."""

    request_queue_size = 64

    def __init__(self, reply, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.reply, self.requests, self.headers, self.lock = reply, [], [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}/screen"

    def handle_error(self, *_):
        pass  # A probe that is killed resets its connections.

    def die(self):
        self.shutdown()
        self.server_close()


@contextmanager
def serving(reply, port=0):
    server = Server(reply, port)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.die()


def records(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def forged(lines):
    """Return the text of a log with these records, and hashes that fit them."""
    chain, text = "", ""
    for record in lines:
        start = json.dumps({key: record[key] for key in record if key != "chain"}, separators=(",", ":"))[:-1]
        chain = hashlib.sha256((chain + start).encode()).hexdigest()[:16]
        text += f'{start},"chain":"{chain}"}}\n'
    return text
