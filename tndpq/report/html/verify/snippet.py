"""The result of `verify`, for a notebook."""

from functools import partial

from tndpq.audit.results import Verification
from tndpq.report import notebook
from tndpq.report.findings import basis_sentence, comparison_sentence, finding_sentences, input_sentences
from tndpq.report.sentences import crossed

_tag = partial(notebook.tag, style="text-align:left;vertical-align:top")


def verify_snippet(result: Verification) -> str:
    rows = [[_tag("th", head) for head in ("Protected", "Verdict", "Why")]]
    for each in result.findings:
        why = _tag("td", each.summary, *finding_sentences(each, result.target))
        rows.append([_tag("td", crossed(each.protected)), _tag("th", each.verdict), why])
    lead = _tag("p", f"Target {result.target}: {result.basis.rows_in_words}.", comparison_sentence(result))
    after = _tag("p", *input_sentences(result), basis_sentence(result), *result.notes)
    return notebook.snippet([_tag("h4", f"Verdict: {result.verdict}"), lead, notebook.table(rows), after])
