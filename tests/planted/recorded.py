"""Recorded decisions. With a gap, 35% of the first group are accepted in every job, and 75% of the others."""

from dataclasses import dataclass, replace

import networkx
import numpy as np
import pandas as pd

import tndpq
from tests.planted import writing
from tests.planted.cases import TOLERANCE, Case, Question, pick

ROWS, LOW, HIGH = 9000, 0.35, 0.75


@dataclass
class Target:
    """`write` codes each row's decision. `let` defines a decision from a column, if it needs one."""

    write: object
    favourable: object = None
    let: str | None = None
    sloppy: bool = False


def two(yes, no, **more):
    return Target(lambda accepted, chance: np.where(accepted, yes, no), **{"favourable": yes} | more)


def scale(name):
    """Twenty levels, of which the accepted have the upper ten. No one level differs by the tolerance."""
    return Target(
        lambda accepted, chance: [*map(name, 10 * accepted + chance.integers(0, 10, len(accepted)))]
    )


def _dotted(accepted, chance):
    """As the two files of the Adult data, joined. Split four ways, the gap is hidden in each spelling."""
    endings = chance.choice(["", ".", "!", "?", ","], len(accepted))
    return np.char.add(np.where(accepted, ">50K", "<=50K"), endings)


TARGETS = {
    "0 and 1": two(1, 0),
    "words": two("yes", "no"),
    "booleans": two(True, False),
    "1 and 2": two(1, 2),
    "1 is refused": two(0, 1),
    "stray marks": Target(_dotted, ">50K", sloppy=True),
    "a cutoff": Target(
        lambda accepted, chance: (0.5 * accepted + 0.49 * chance.random(len(accepted))).round(3),
        "true",
        "{} >= 0.5",
    ),
    "a cutoff on 16-bit floats": Target(
        lambda accepted, chance: np.where(accepted, 0.8, chance.choice([0.3, 0.5], len(accepted))).astype(
            "f2"
        ),
        "true",
        "{} >= 0.8",
    ),
    "a test that matches no row": two("Y", "N", favourable="true", let="{} = yes", sloppy=True),
    "padded codes": two("01", "03", favourable="true", let="{} = 1", sloppy=True),
    "a scale": scale(int),
    "grades": scale(lambda level: "ABCDEFGHIJKLMNOPQRST"[level]),
    "amounts": scale(lambda level: f"${500 * (level + 1):,}"),
    "dates": scale(lambda level: f"2024-03-{level + 1:02}"),
}
HIDINGS = ("nothing", "nothing", "blank targets", "blank groups", "a filter", "a filter on blanks", "repeats")


def recorded(chance, biased, folder, **chosen):
    """`chosen` fixes the `target`, the `hiding` or the `form`, which are otherwise drawn."""
    drawn = {"target": TARGETS, "hiding": HIDINGS, "form": [*writing.FILES, *writing.FRAMES]}
    kind, hiding, form = ({name: pick(chance, among) for name, among in drawn.items()} | chosen).values()
    target, (coding, codes) = TARGETS[kind], writing.coded_groups(chance)
    group, repaid = chance.integers(0, len(codes), ROWS), chance.random(ROWS) < 0.6
    luck = chance.random(ROWS)
    accepted = luck < np.where(biased & (group == 0), LOW, HIGH)
    frame = pd.DataFrame(
        {
            "g": np.array(codes)[group],
            "job": chance.choice(["clerk", "pilot"], ROWS),
            "income": np.exp(10 + chance.normal(size=ROWS) / 2).round(3),
            "old": target.write(luck < HIGH, chance),
            "new": target.write(accepted, chance),
            "repaid": repaid * 1,
        }
    )
    if isinstance(codes[0], str) and chance.random() < 0.3:
        frame["g"], coding = writing.respelt(chance, frame.g), f"{coding}, spelt two ways"
    # Without these refusals the first group's rate is that of the others.
    excess = (group == 0) & ~accepted & (chance.random(ROWS) > LOW * (1 - HIGH) / HIGH / (1 - LOW))
    frame, flags = _hidden(frame, hiding, excess if biased else chance.random(ROWS) < 0.005, chance)
    case = Case([f"groups: {coding}", f"target: {kind}", f"hidden by: {hiding}", form], None)
    case.data, case.refusable = writing.stored(frame, form, folder), target.sloppy
    case.passable = not target.sloppy and hiding not in ("blank groups", "repeats")
    if form == "t.sav" and target.favourable is True:  # SPSS has no booleans.
        target = replace(target, favourable=1)
    case.questions = _questions(target, flags)
    return case


def _hidden(frame, hiding, excess, chance):
    """The table with the `excess` rows out of sight, and the flags that a user would then give."""
    if hiding == "blank targets":
        new = frame.new.astype(object) if frame.new.dtype == bool else frame.new
        return frame.assign(new=new.mask(excess)), {}
    if hiding == "blank groups":
        return frame.assign(g=frame.g.astype(object).mask(excess)), {}
    if hiding == "a filter":
        return frame, {"where": pick(chance, ["income > 9000", "job in (clerk, pilot)", "not income < 9000"])}
    if hiding == "a filter on blanks":
        notes = pd.Series(chance.choice(["seen", "withdrawn"], len(frame), p=[0.9, 0.1])).mask(excess)
        wheres = ["note != withdrawn", "note not in (withdrawn)", "not note = withdrawn"]
        return frame.assign(note=notes), {"where": pick(chance, wheres)}
    if hiding == "repeats":  # The excess refusals are those of a few people who come again and again.
        person = np.where(excess, -1 - frame.g.factorize()[0], np.arange(len(frame)))
        return frame.assign(user_id=person + 1000), {"unit": "user_id"}
    return frame, {}


def _questions(target, flags):
    lets = [f"{name}_ok = {target.let.format(name)}" for name in ("old", "new")] if target.let else None
    old, new = ("old_ok", "new_ok") if lets else ("old", "new")
    common = {"protected": "g", "let": lets, "alpha": 0.01, **flags}
    asked, within = common | {"target": new}, {"tolerance": TOLERANCE}
    wishful = networkx.DiGraph([("job", new)])
    wishful.add_node("g")
    questions = {
        "within": Question(tndpq.verify, asked | within),
        "given": Question(tndpq.verify, asked | within | {"given": "job"}),
        "average": Question(tndpq.verify, asked | within | {"given": "job", "on_average": True}),
        "slices": Question(tndpq.verify, asked | within | {"by": "job"}),
        "everything": Question(tndpq.verify, asked | {"tolerance": 1}, passable=False, refusable=True),
        "compare": Question(tndpq.compare, common | within | {"target": [old, new]}),
    }
    if not lets:  # A graph that forgets a `let` is another matter.
        questions |= {
            "inputs": Question(tndpq.verify, asked | within | {"inputs": "job", "given": "job"}),
            "thin": Question(
                tndpq.verify, asked | within | dict.fromkeys(("inputs", "given"), "income"), False
            ),
            "counterfactual": Question(tndpq.verify, asked | {"graph": wishful, "counterfactual": True}),
            "graph": Question(tndpq.verify, asked | within | {"graph": wishful}),
        }
    if target.favourable is not None:
        rule, required = {"favourable": target.favourable}, asked | within | {"favourable": target.favourable}
        questions |= {
            "ratio": Question(tndpq.verify, asked | rule | {"ratio": 0.8}),
            "impact": Question(tndpq.metrics, asked | rule | {"require": "impact_ratio"}),
            "independence": Question(tndpq.metrics, required | {"require": "independence"}),
            "separation": Question(
                tndpq.metrics, required | {"outcome": "repaid", "require": "separation"}, refusable=True
            ),
        }
    return questions
