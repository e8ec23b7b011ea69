"""The cases of `refusal_cases` that need a model."""

import json

from tndpq.files import bundled

_HEAD = {"format": "tndpq model", "version": 1, "link": "identity"}
_MANY = [str(number) for number in range(100_000)]

TABLES = {
    "lender.json": (bundled("proofs") / "lender.model.json").read_text(),
    "price.json": json.dumps(
        _HEAD | {"inputs": [{"name": "age", "missing": False}], "terms": [{"input": "age", "coefficient": 3}]}
    ),
    "folds.json": json.dumps(
        _HEAD
        | {
            "classes": ["no", "yes"],
            "inputs": [{"name": "sex", "values": ["f", "m"], "other": False, "missing": False}],
            "folds": [
                {
                    "link": "identity",
                    "terms": [{"input": "sex", "table": {"m": gap}}],
                    "calibration": {"points": [[0, 0], [1, 1]]},
                }
                for gap in (0.1, 0.3)
            ],
        }
    ),
    # relu(x + s) - relu(x), which is s for x from 0 up.
    "net.json": json.dumps(
        _HEAD
        | {
            "inputs": [{"name": "x", "missing": False}, {"name": "s", "missing": False}],
            "terms": [{"input": "x", "coefficient": 1}, {"input": "s", "coefficient": 1}],
            "network": [
                {"weights": [[1, 1], [1, 0]], "biases": [0, 0]},
                {"weights": [[1, -1]], "biases": [0]},
            ],
        }
    ),
    "wide.json": json.dumps(
        _HEAD
        | {
            "inputs": [{"name": "s", "missing": False}],
            "terms": [{"input": "s", "coefficient": 1}],
            "network": [
                {"weights": [[1]] * 200, "biases": [0] * 200},
                {"weights": [[1] * 200] * 200, "biases": [0] * 200},
                {"weights": [[1] * 200], "biases": [0]},
            ],
        }
    ),
    "many.splits": "layer:0 " + "layer:1 " * 1_000 + ".",
    "vast.json": json.dumps(
        _HEAD
        | {
            "inputs": [{"name": "zip", "values": _MANY, "other": False, "missing": False}],
            "terms": [{"input": "zip", "table": {"0": 1}}],
        }
    ),
}

LENDER = 'model "lender.json"\nprotected sex\ntarget loan\n'
PRICE = 'model "price.json"\nprotected age\ntarget price\nwhere age >= 0 and age <= 10\n'
FOLDS = 'model "folds.json"\nprotected sex\ntarget loan\n'
NET = 'model "net.json"\nprotected s\ntarget y\nvalues s = 0, 1\n'
AT = "1. age: 55, degree: none, sex: m |~ loan: yes"
FAIR = "1. fair sex given age, degree within"

CASES = [
    ("NoModel", "protected sex\ntarget loan\n1. fair sex by ⟨sorry¦splits⟩"),
    ("NoDistribution", f"{LENDER}{FAIR} 0.5 by ⟨splits¦exhaustion⟩"),
    ("NoInput", f"{LENDER}1. fair sex given age, degree⟨¦, pay⟩ within 0.5 by splits"),
    ("NoSuchEntry", f"{LENDER}{AT.replace('sex: m', 'sex: ⟨m¦M⟩')} @ ? by ground"),
    ("NoSuchEntry", f"{LENDER}{AT.replace('55', '⟨55¦old⟩')} @ ? by ground"),
    ("NoInputLeft", f"{LENDER}{FAIR} 0.5 by splits\nwhere age > 50 and age <= ⟨51¦50⟩"),
    ("NoOrder", f"{LENDER}{FAIR} 0.5 by splits\nwhere ⟨age¦degree⟩ > 2"),
    ("NarrowedAway", f"{LENDER}where age < ⟨60¦55⟩\n{AT} @ ? by ground"),
    ("OpenInput", f"{LENDER}1. age: ⟨40¦55⟩, degree: none |~ loan: yes @ ? by ground"),
    ("NotTheOutput", f"{LENDER}{AT.replace('loan', '⟨loan¦job⟩')} @ ? by ground"),
    ("OtherOutput", f"{PRICE}1. fair age within ⟨30 in value¦1⟩ by splits"),
    ("AgainstModel", f"{LENDER}assume {AT} @ [0.4, ⟨0.5¦0.45⟩]"),
    ("NotAllInputs", f"{LENDER}1. fair sex given age⟨, degree¦⟩ within 0.5 by splits"),
    ("OneGroupLeft", f"{LENDER}values sex = m, ⟨f¦female⟩\n{FAIR} 0.5 by splits"),
    ("OneGroupLeft", f"{PRICE}where age >= ⟨9¦10⟩\n1. fair age within 30 in value by splits"),
    ("BadSplit", f'{LENDER}{FAIR} 0.1 by splits "0:0-1 .⟨ .¦⟩"'),
    ("WideBox", f'{LENDER}{FAIR} 0.1 by splits "⟨0¦1⟩:0-1 . ."'),
    ("WideBox", f"{PRICE}1. fair age within ⟨30¦29.9⟩ in value by splits"),
    ("NoRange", f"{NET}where x >= 0⟨ and x <= 5¦⟩\n1. fair s given x within 1 in value by splits"),
    ("WideBox", f"{NET}values x = 0, 5\n1. fair s given x within ⟨1¦0.99⟩ in value by splits"),
    (
        "BadSplit",
        f'{NET}values x = 0, 5\n1. fair s given x within 1 in value by splits "⟨layer:0 ¦⟩gap:0,0,0,0"',
    ),
    ("BadSplit", f'{LENDER}{FAIR} 0.5 by splits "⟨¦layer:0 ⟩."'),
    (
        "NetworkTooLarge",
        'model "wide.json"\nprotected s\ntarget y\nvalues s = 0, 1\n'
        '1. fair s within 40000 in value by splits⟨¦ from "many.splits"⟩',
    ),
    ("WideFolds", f"{FOLDS}1. fair sex within ⟨0.2¦0.19⟩ by splits"),
    ("BadSplit", f'{FOLDS}1. fair sex within 0.2 by splits ".⟨ .¦⟩"'),
    ("BadSplit", f'{FOLDS}1. fair sex within 0.2 by splits ". .⟨¦ .⟩"'),
    (
        "ModelTooLarge",
        'model "vast.json"\nprotected zip\ntarget y\n1. fair zip within 1 in value by ⟨sorry¦splits⟩',
    ),
]
