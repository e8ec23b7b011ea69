"""From a `log` line to the kernel's source."""

from pathlib import Path

from tndpq.checker.blame import invalid, placed
from tndpq.checker.declarations import Declarations
from tndpq.checker.log_files import read_log
from tndpq.errors import TndpqError
from tndpq.kernel.log.source import LogSource
from tndpq.syntax import statements as s

_BESIDE_A_LOG = (s.Version, s.Import, s.Protected, s.Target, s.Alpha, s.OpenLine)


def log_source(declared: Declarations, folder: Path) -> LogSource:
    named = declared.of(s.LogLine)[0]
    own = declared.line_of(named)
    for line in declared.lines:
        if line is not own and not isinstance(line.statement, _BESIDE_A_LOG):
            advice = "beside it, declare only `protected`, `target` and `alpha`"
            raise invalid(line, "this line does not go with a `log`, whose plan fixes all else", advice)
    try:
        source = read_log(folder / named.path, named.sha256).source
    except TndpqError as problem:
        if (error := problem.diagnostic).code == "file" and not error.help:
            advice = "a probe's certificate needs its log at that path; a bundle holds both"
            raise invalid(own, error.message, advice, error.code) from None
        raise placed(problem, own) from None
    source.name = named.path
    return source
