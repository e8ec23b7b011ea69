"""Each kind in `shipped`: its audit against enumeration with the library itself, and its certificate.

One kind of each family is tried. With TNDPQ_SEEDS=N all are, for N seeds.
"""

import hashlib
import json
import os
import re
from fractions import Fraction
from itertools import product
from math import inf, nextafter
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import tndpq
from tests.models.translations.shipped import KINDS
from tndpq.checker.origins import seal
from tndpq.plain.reading import parse_model

pytestmark = pytest.mark.filterwarnings("ignore")
SEEDS = int(os.environ.get("TNDPQ_SEEDS", 0))
QUICK = (
    *("isotonic folds", "sigmoid of xgboost", "fixed threshold", "bins", "target encoder", "logarithm"),
    *("catboost", "binomial of text", "onnx logistic of whole numbers", "onnx boosting"),
)
CASES = [
    (kind, 100 * seed + at) for seed in range(SEEDS or 1) for at, kind in enumerate(KINDS if SEEDS else QUICK)
]


def takes(answer, frame, name, cell):
    try:
        return np.isfinite(
            answer(pd.concat([frame[:1], frame[:1].assign(**{name: [cell]})], ignore_index=True))
        ).all()
    except Exception:
        return False


def enumerated(answer, frame, plain, whole):
    """The widest gap over the values that were fitted on, strange ones, and those beside a threshold."""
    values = {name: list(frame[name].dropna().unique()) for name in frame}
    nodes = (node for member in plain.members for tree in member.trees for node in tree)
    for name, cut in {(node.input, float(node.threshold)) for node in nodes if hasattr(node, "threshold")}:
        if abs(cut) < 1e9 and (cut > 0 or name == "debt"):  # A logarithm may refuse any other age.
            values[name] += [nextafter(cut, -inf), cut, nextafter(cut, inf)]
    values["age"] = sorted(set(np.floor(values["age"]) if whole else values["age"]))
    for name in ("job", "age", "debt"):
        strange = [np.nan, "strange"] if isinstance(values[name][0], str) else [np.nan, -7.0, 0.0, 99.0]
        values[name] += [
            cell for cell in strange[whole and name == "age" :] if takes(answer, frame, name, cell)
        ]
    rows = pd.DataFrame(product(*values.values()), columns=list(values))
    return np.ptp(answer(rows).reshape(len(values["sex"]), -1), axis=0).max()


@pytest.mark.parametrize(("kind", "seed"), CASES)
def test_the_bounds_enclose_the_librarys_gap_and_the_certificate_binds(kind, seed, tmp_path):
    model, frame, answer = KINDS[kind](seed, tmp_path)
    certificate, beside = tmp_path / "audit.tndpq", tmp_path / "audit.model.json"
    asked = {"model": model, "target": "t", "protected": "sex", "twins_only": True, "everywhere": True}
    result = tndpq.verify(frame, certificate=certificate, **asked)
    said = result.to_dict()
    assert said["model"]["proved"], said["model"]["opaque"]
    plain, bounds = (
        parse_model(beside.read_bytes(), "model"),
        SimpleNamespace(**said["findings"][0]["everywhere"]),
    )
    widest = enumerated(answer, frame, plain, "whole" in kind or kind == "onnx forest")
    assert widest <= bounds.high + 1e-5
    # A linear model's worst pair lies between the numbers that are listed here.
    assert bounds.low <= widest + 1e-5 or any(member.terms for member in plain.members)
    assert plain.folds or bounds.low >= 0.9 * bounds.high
    assert result.verdict == "unfair" or widest < 1e-5
    if result.verdict != "unfair":
        return
    text = certificate.read_text()
    assert not tndpq.check(certificate, model=model).errors

    if bounds.high < 1 or not plain.classes:
        understated, count = re.subn(
            r"within [0-9.e/-]+( in value)? by splits", rf"within {widest * 0.99:.9f}\1 by splits", text
        )
        certificate.write_text(understated)
        assert count == 1 and tndpq.check(certificate).errors

    # A changed weight fails by its hash. With the hash and the seal forged, it is still not this model's.
    document, pinned = json.loads(beside.read_text()), sha256(beside)
    document.get("folds", [document])[-1]["base"] = str(plain.members[-1].base + Fraction(1, 10**30))
    beside.write_text(json.dumps(document))
    certificate.write_text(text)
    with pytest.raises(tndpq.TndpqError, match="SHA-256 differs"):
        tndpq.check(certificate)
    own = sha256(model) if isinstance(model, Path) else None
    forged = text.replace(seal(own, pinned, None), seal(own, sha256(beside), None))
    certificate.write_text(forged.replace(pinned, sha256(beside)))
    errors = str(tndpq.check(certificate, model=model).errors)
    assert "does not translate" in errors or "'step'" in errors, errors


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()
