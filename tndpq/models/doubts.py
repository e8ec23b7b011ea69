"""Why twins that agree may still not show a model fair."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tndpq.kernel.model.plain import PlainModel
from tndpq.models.asking.answers import DOUBLE_NOISE
from tndpq.models.cases import Cases
from tndpq.models.everywhere.survey import Survey
from tndpq.models.feeding.coding import half_coded
from tndpq.models.feeding.interview import Interview
from tndpq.models.feeding.strangers import Acquaintance, Strangers
from tndpq.models.translations import Opaque
from tndpq.text import listing, name_listing


def sibling_doubts(plain: PlainModel, part: Sequence[str], given: Sequence[str]) -> Iterator[str]:
    """With no table, only names can show that `race_a` was changed without `race_b`."""
    numbers = [name for name in plain.named if name not in plain.listed]
    for name in part:
        if name in numbers and (stem := re.match(r"(.+?)[_=.:]", name)):
            others = [each for each in numbers if each.startswith(stem[0]) and each not in (*part, *given)]
            if others:
                yield (
                    f"`{name}` may code one variable with {name_listing(others, 4)}, but changed alone. "
                    f"Protect `{stem[1]}` and list its --values, or hold the others fixed with --given."
                )


def coding_doubts(interview: Interview, part: Sequence[str], given: Sequence[str]) -> Iterator[str]:
    twins = interview.twins
    return (doubt for name in part for doubt in half_coded(twins.rows, twins.roles, name, given))


def with_doubts(interview: Interview, cases: Cases, met: Acquaintance, survey: Survey | Opaque) -> Cases:
    """For verdicts that rest on the rows."""
    request = cases.request
    for place, case in enumerate(cases.all):
        part = case.question.protected
        searched = survey.searched[part] if isinstance(survey, Survey) else None
        # A bound over every input covers the values that the model does not know, and those that it does.
        bounded = searched is not None and searched.decision.verdict == "fair"
        doubts = [*_row_doubts(interview, part, [] if bounded else met.strangers)]
        doubts += coding_doubts(interview, part, request.given)
        if isinstance(survey, Opaque) and request.everywhere:
            doubts.append(
                "No input tried shows it, but of an opaque model nothing is proved. Leave out --everywhere."
            )
        elif searched and not bounded and (request.everywhere or not request.tolerance):
            doubts.append(
                "No input tried shows it, but the scores behind the model's answers may differ between twins."
            )
            if searched.high is not None and searched.high <= DOUBLE_NOISE:
                doubts.append(
                    f"They differ by at most {float(searched.high):.2g}, perhaps by rounding in training. "
                    "Only equal scores prove equal answers; with --tolerance, the rows decide."
                )
        cases.all[place] = case if case.pairs else replace(case, doubts=[*case.doubts, *doubts])
    return cases


def _row_doubts(interview: Interview, part: Sequence[str], strangers: Sequence[Strangers]) -> Iterator[str]:
    twins = interview.twins
    columns = {name: twins.columns[name] for name in part}
    if all(len(set(filter(None, column.merged))) < 2 for column in columns.values()):
        yield f"There is only one group of {listing(part)}. Rows from a second would decide it."
        return
    for name, column in columns.items():
        declared = interview.source.recipe.ranges.get(name, ())
        if absent := [str(value) for value in declared if value not in column.merged]:
            yield f"No row used has {name} {listing(absent)}, so the model was not asked about that."
    # What the model is never handed cannot matter to it, whatever else it fails to know.
    if strangers and any(map(twins.roles.is_read, part)):
        yield from (each.sentence() for each in strangers)
        yield (
            "Values that a model does not know can hide how it treats the real ones. Spell and code each "
            "column as it was in training, or leave those rows out with --where."
        )
