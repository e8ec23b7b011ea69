"""Why twins that agree may still not show a model fair."""

from collections.abc import Iterator, Sequence

from tndpq.models.coding import half_coded
from tndpq.models.interview import Interview
from tndpq.models.strangers import Strangers
from tndpq.text import listing


def coding_doubts(interview: Interview, part: Sequence[str], given: Sequence[str]) -> Iterator[str]:
    twins = interview.twins
    return (doubt for name in part for doubt in half_coded(twins.rows, twins.roles, name, given))


def row_doubts(interview: Interview, part: Sequence[str], strangers: Sequence[Strangers]) -> Iterator[str]:
    """These bear only on a verdict that rests on the rows."""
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
