"""A real PostgreSQL on loopback, with its own folder, port and password."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

PASSWORD = "tr0ub/4dor@&3"


def programs():
    """Return the folder of the server's programs. Debian keeps them off the PATH."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")) or [shutil.which("initdb")]
    if not found[-1]:
        raise SystemExit("PostgreSQL is not installed. On Debian: apt-get install postgresql")
    return Path(found[-1]).parent


@contextmanager
def server():
    """Yield the URL of a new server. It refuses to run as root, so root runs it as `nobody`."""
    binaries, user = programs(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="tndpq-postgres-") as name, socket.socket() as free:
        folder = Path(name)
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        (folder / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
            shutil.chown(folder / "password", user)

        def run(program, *arguments):
            command = [binaries / program, "-D", folder / "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        access = ["-U", "auditor", "-A", "scram-sha-256", "--pwfile", folder / "password"]
        run("initdb", *access, "-E", "UTF8", "--locale", "C.UTF-8", "--no-sync")
        options = f"-h 127.0.0.1 -p {port} -k '' -c fsync=off"
        run("pg_ctl", "-w", "-l", folder / "log", "-o", options, "start")
        try:
            yield f"postgresql://auditor:{quote(PASSWORD, safe='')}@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "-w", "-m", "immediate", "stop")
