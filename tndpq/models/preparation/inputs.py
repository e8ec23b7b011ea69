"""Which variables a model is handed, and which of them vary between an individual and a twin."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tndpq.errors import TndpqError
from tndpq.models.loading.model import Model
from tndpq.models.preparation.cells import identifier
from tndpq.prose import Prose, Suggestion, filled, prose
from tndpq.table_spec import Let, columns_read, source_columns
from tndpq.tables import CountedTable
from tndpq.tables.counts.names import Names
from tndpq.text import counted, name_listing, suggest


@dataclass(frozen=True)
class ColumnRoles:
    """The parts that the user gave to the variables."""

    target: str
    protected: tuple[str, ...] = ()
    given: tuple[str, ...] = ()
    inputs: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Roles:
    """`held` stay as they are in a twin, and `derived` are worked out anew, in this order.

    Each of the `coded` columns moves with the protected variable that it codes.
    """

    inputs: tuple[str, ...]
    protected: tuple[str, ...]
    held: tuple[str, ...]
    derived: tuple[Let, ...]
    dropped: frozenset[str]
    notes: tuple[str, ...]
    coded: Mapping[str, str]

    @property
    def read(self) -> list[str]:
        """The inputs, less those that the model is seen to drop."""
        return [name for name in self.inputs if name not in self.dropped]

    def carriers(self, name: str) -> list[str]:
        """Return the inputs that move when this variable does."""
        moving = [name, *(column for column, coder in self.coded.items() if coder == name)]
        for let in self.derived:
            moving += [let.name] if set(moving) & set(columns_read(let.definition)) else []
        return [other for other in self.inputs if other in moving]

    def reaches_model(self, name: str) -> bool:
        return bool(self.carriers(name))


def assign_roles(
    model: Model,
    table: CountedTable,
    names: Names,
    request: ColumnRoles,
    coded: Mapping[str, str] | None = None,
) -> Roles:
    protected, notes, coded = request.protected, list[str](), coded or {}
    table.bind([*protected, *request.given, *(request.inputs or ())])
    label = names.columns(request.target)
    if model.names is not None:
        inputs = _named_inputs(model, table, names, request.inputs)
    elif request.inputs is not None:
        inputs = request.inputs
    elif model.width is None:
        columns = (name for place, name in enumerate(names.header) if name and place not in label)
        inputs = tuple(dict.fromkeys(columns))
        flag = Prose("--inputs", "a list of inputs")
        notes.append(prose("the model is handed every column but the target; to narrow that, give ", flag))
    else:
        how_many = counted(model.width, "column") if model.width else "columns"
        advice = "list them with --inputs, in the order that it was trained on"
        raise TndpqError("model", f"the model does not name its {how_many}", advice)
    if model.width and len(inputs) != model.width:
        message = f"the model takes {counted(model.width, 'column')}, but --inputs names {len(inputs)}"
        raise TndpqError("model", message, "list them all, in the order that it was trained on")
    table.bind(inputs)
    if len(set(inputs)) < len(inputs):
        message = f"two of the model's inputs, {name_listing(model.names or ())}, stand for one column"
        raise TndpqError("model", message, "give the table a column for each")
    for name in (*inputs, *protected, *request.given):
        if name == request.target or (label and names.columns(name) == label):
            message = f"`{name}` is the target, but the model is handed it or it has another role"
            raise TndpqError("usage", message, "give the model's answer a new name: --target prediction")
    if label or request.target in names.lets:
        note = "`{target}` stands for the model's answer, not for the column of that name"
        notes.append(filled(note, target=request.target))

    derived: dict[str, Let] = {}
    for let in names.needed(inputs)[1]:
        moved = {*protected, *coded, *derived} & set(columns_read(let.definition))
        if moved and let.name not in (*protected, *coded):
            derived[let.name] = let
    read = (name for let in derived.values() for name in columns_read(let.definition))
    held = [name for name in (*inputs, *read) if name not in (*protected, *derived, *coded)]
    held = list(dict.fromkeys([*held, *request.given]))
    _require_twins(table, protected, held)
    if derived:
        notes.append(prose("for each twin, ", name_listing(derived), " is worked out anew"))
    if request.given:
        given = Prose("what --given names", "the variables held equal")
        notes.append(prose("twins are alike in every other input, as well as in ", given))
    own_names = zip(inputs, model.names or inputs, strict=True)
    dropped = frozenset(name for name, own in own_names if own in model.dropped)
    return Roles(inputs, protected, tuple(held), tuple(derived.values()), dropped, tuple(notes), coded)


def _named_inputs(
    model: Model, table: CountedTable, names: Names, stated: tuple[str, ...] | None
) -> tuple[str, ...]:
    """Return the variable for each of the model's own names, in its order."""

    def variable(name: str) -> str | None:
        if table.has(name):
            place = names.columns(name)
            same = [other for other in stated or () if place and names.columns(other) == place]
            return same[0] if same else name if name in names.header else name.strip()
        free = [other for other in table.variables if other not in own]
        for spell in (identifier, _ascii_identifier):
            if spell(name) and (alike := [other for other in free if spell(other) == spell(name)]):
                return alike[0] if len(alike) == 1 else None
        return None

    own = model.names or ()
    matched = [variable(name) for name in own]
    inputs = tuple(name for name in matched if name is not None)
    if stated is None and len(inputs) < len(own):
        absent = [name for name, other in zip(own, matched, strict=True) if other is None]
        advice = "add it with --let, or list with --inputs the columns to hand over, in the model's order"
        message = f"the model reads {name_listing(absent)}, which {table.name} does not have"
        guess = suggest(absent[0], table.variables, "columns")
        guess = f"did you mean `{guess.meant}`" if isinstance(guess, Suggestion) else guess
        raise TndpqError("unknown-column", message, f"{guess}; {advice}")
    if stated is None or (len(inputs) == len(own) and set(stated) == set(inputs)):
        return inputs
    # Only a name that the table lacks may have another column stand in for it.
    others = [name for name in stated if name not in inputs]
    if len(stated) == len(own) and len(others) == matched.count(None):
        return tuple(others.pop(0) if name is None else name for name in matched)
    message = f"--inputs names {name_listing(stated)}, but the model says that it takes {name_listing(own)}"
    raise TndpqError("model", message, "leave out --inputs, or list all of those")


def _ascii_identifier(name: str) -> str:
    return identifier(re.sub(r"[^\x00-\x7f]", "_", unicodedata.normalize("NFC", name)))


def _require_twins(table: CountedTable, protected: Sequence[str], held: Sequence[str]) -> None:
    """Refuse to vary a variable while holding another that comes from the same column."""
    for place, name in enumerate(protected):
        sources = source_columns(table.spec, name)
        for other in (*protected[:place], *held):
            if shared := [column for column in source_columns(table.spec, other) if column in sources]:
                advice = f"protect the column itself, with --protected {shared[0]}"
                if sources == [name] and other in held:
                    advice = f"leave `{other}` out of --given"
                message = f"`{name}` cannot change while `{other}` stays as it is"
                raise TndpqError("usage", f"{message}: both come from `{shared[0]}`", advice)
