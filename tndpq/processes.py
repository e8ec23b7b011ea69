"""Running a library that may crash in a process of its own."""

from collections.abc import Sequence
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen

from tndpq.files import CHILDREN


def run_process(
    command: Sequence[str], given: bytes = b"", seconds: float | None = None, folder: Path | None = None
) -> CompletedProcess[bytes]:
    """As `subprocess.run`, but the process also ends if a signal ends ours."""
    with Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder) as child:
        CHILDREN.add(child.pid)
        try:
            output, complaints = child.communicate(given, seconds)
        finally:
            CHILDREN.discard(child.pid)
            child.kill()
    return CompletedProcess(command, child.returncode, output, complaints)
