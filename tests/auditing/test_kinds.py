"""A claim that the kernel knows becomes a verdict of `verify` by one entry in the registry."""

import pandas as pd
import pytest

import tndpq
from tndpq.auditing import kinds
from tndpq.auditing.assessment import Assessment
from tndpq.kernel.judgments import Intervened


class IntervenedAssessment(Assessment):
    @classmethod
    def ask(cls, request, protected, given):
        return Intervened(True, protected, given) if request.graph else None

    def claim(self):
        return f"Setting {self.who} is {self.verdict}."


@pytest.mark.parametrize("by", [None, "site"])
@pytest.mark.parametrize(("edge", "hits", "verdict"), [("g -> t", 300, "unfair"), ("g; t", 500, "fair")])
def test_a_new_kind_needs_only_the_registry(edge, hits, verdict, by, monkeypatch, tmp_path, cli):
    monkeypatch.setattr(kinds, "KINDS", {Intervened: IntervenedAssessment, **kinds.KINDS})
    cells = [("a", 1, 500), ("a", 0, 500), ("b", 1, hits), ("b", 0, 1000 - hits)]
    frame = pd.DataFrame([(site, *cell) for site in "xy" for cell in cells], columns=["site", "g", "t", "n"])
    graph, certificate, report = (tmp_path / name for name in ("g.dot", "c.tndpq", "r.html"))
    graph.write_text(f"digraph {{ {edge}; site }}")
    asked = {"target": "t", "protected": "g", "weight": "n", "graph": graph, "by": by}
    result = tndpq.verify(frame, **asked, certificate=certificate, report=report)
    assert result.verdict == verdict and result.findings[0].judgment.startswith(f"{verdict} do g")
    assert f"Setting g is {verdict}." in report.read_text()
    assert cli("check", certificate).status == 0
