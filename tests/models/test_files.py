import hashlib
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import onnx
import pytest
import skops.io
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.ensemble import (
    GradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

import tndpq

BY_SEX = ["unfair", "fair", "unfair"]
ROLES = ("--target", "hired", "--protected", "sex,race")


@pytest.fixture
def table(people, tmp_path):
    people.to_csv(tmp_path / "people.csv", index=False)
    return tmp_path / "people.csv"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "model.bin").write_bytes(content)
        return tmp_path / "model.bin"

    return save


@pytest.mark.parametrize(("texts", "status"), [(["sex", "job"], 1), (["job"], 3)])
def test_a_skops_certificate_checks_alone(cli, people, fit, table, saved, tmp_path, texts, status):
    model, proof = saved(skops.io.dumps(fit(people, texts))), tmp_path / "proof.tndpq"
    ran = cli("verify", table, *ROLES, "--model", model, "--json")
    assert (ran.status, ran.json["rows"]) == (status, len(people))
    assert f"--model {model}" in ran.json["basis"]["recheck"]
    assert cli("verify", table, *ROLES, "--model", model, "--certificate", proof).status == status
    assert hashlib.sha256(model.read_bytes()).hexdigest() in proof.read_text()
    assert "1e-9 as floating-point noise" in proof.read_text()
    model.unlink()
    table.unlink()
    assert cli("check", proof).status == 0
    assert cli("check", proof, "--expect", "fair").status == status


@pytest.mark.parametrize("zipmap", [True, False])
def test_onnx_with_an_input_for_each_column(audit, people, fit, table, saved, zipmap):
    model = fit(people, ["sex", "job"], handed=list(people.columns[:5]))
    typed = people[model.feature_names_in_].astype({"age": "float32", "hours-worked": "float32"})
    graph = to_onnx(model, typed, options={"zipmap": zipmap})
    result, own = audit(table, saved(graph.SerializeToString())), audit(people, model)
    assert result.verdicts == BY_SEX and result.to_dict()["model"]["noise"] == 1e-6
    assert result.findings[0].witness["value"] == "yes"
    assert [each["unaware"] for each in result.to_dict()["unawareness"]] == [False, True]
    misspelt = audit(people.assign(sex=people["sex"].str[0]), saved(graph.SerializeToString()))
    assert misspelt.verdict == "unfair" and list(misspelt.to_dict()["model"]["unknown"]) == ["sex"]
    assert result.findings[0].individuals == pytest.approx(own.findings[0].individuals, abs=1e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("model", "y", "rows"),
    [
        (LogisticRegression(), "job", None),
        (LogisticRegression(), "hired", 7),
        (LinearSVC(), "hired", None),
        (RandomForestClassifier(30, random_state=0), "hired", None),
        (GradientBoostingClassifier(n_estimators=20), "hired", None),
        (LinearRegression(), "hours-worked", None),
        (MLPRegressor(hidden_layer_sizes=8, max_iter=20, random_state=0), "hours-worked", None),
    ],
)
def test_onnx_with_one_matrix(audit, people, saved, model, y, rows):
    people["sex"] = (people["sex"] == "Male").astype(int)
    model.fit(people[["age", "sex"]].to_numpy(np.float32), people[y])
    path = saved(to_onnx(model, initial_types=[("X", FloatTensorType([rows, 2]))]).SerializeToString())
    assert audit(people, path, inputs="age,sex").verdicts == BY_SEX
    with pytest.raises(tndpq.TndpqError, match="--inputs"):
        audit(people, path)
    with pytest.raises(tndpq.TndpqError, match="takes `job` as float"):
        audit(people, path, inputs="age,job")


def test_onnx_never_reads_external_data(audit, people, tmp_path, monkeypatch):
    make, kind = onnx.helper, onnx.TensorProto.FLOAT
    ends = [[make.make_tensor_value_info(name, kind, [None, 1])] for name in ("age", "y")]
    weights = onnx.numpy_helper.from_array(np.ones((1, 1), np.float32), "w")
    graph = make.make_graph([make.make_node("MatMul", ["age", "w"], ["y"])], "g", *ends, [weights])
    monkeypatch.chdir(tmp_path)
    onnx.save(make.make_model(graph), "m.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(tndpq.TndpqError, match="weights in other files"):
        audit(people, "m.onnx")


class Marker:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("how", [*range(6), "zlib", "gzip", "bz2", "xz", "lzma", False])
def test_a_pickle_is_refused_unread(cli, table, tmp_path, how):
    path, marker = tmp_path / "model.skops", Marker(tmp_path / "loaded")
    if type(how) is int:
        path.write_bytes(pickle.dumps(marker, how))
    else:
        joblib.dump(marker, path, compress=how and (how, 3))
    ran = cli("verify", table, *ROLES, "--model", path)
    assert ran.status == 2 and "pickle" in ran.err and "skops.io.dump" in ran.err
    assert not marker.path.exists()


def doubled(x):
    return 2 * x


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (lambda: skops.io.dumps(FunctionTransformer(doubled)), "does not trust: `.*doubled`"),
        (lambda: skops.io.dumps([1]), "cannot predict"),
        (lambda: skops.io.dumps(LogisticRegression()), "not fitted"),
        (lambda: skops.io.dumps([1])[:40], "neither"),
        (lambda: b"", "neither"),
        (lambda: b"\x08\x07\xff\xff", "as ONNX"),
    ],
)
def test_bad_files(audit, people, saved, content, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        audit(people, saved(content()))


@pytest.mark.parametrize("library", ["skops.io", "onnxruntime", "pandas"])
def test_missing_libraries(cli, table, saved, monkeypatch, library):
    path = saved(skops.io.dumps(LogisticRegression()) if library == "skops.io" else b"\x08\x07")
    monkeypatch.setitem(sys.modules, library, None)
    ran = cli("verify", table, *ROLES, "--model", path, "--json")
    assert ran.json["errors"][0]["code"] == "missing-extra"


def test_the_adult_example(public_data, tmp_path):
    lines = (public_data / "adult.csv").read_text().splitlines()[:400]
    (tmp_path / "adult.csv").write_text("\n".join(lines))
    script = Path(__file__).parents[2] / "examples" / "adult_pipelines.py"
    ran = subprocess.run(
        [sys.executable, script, "adult.csv", "out"], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    aware, unaware = ran.stdout.split("== The unaware pipeline ==")
    assert "Verdict: unfair" in aware and "Row " in aware
    assert all(
        text in unaware for text in ("unfair between whole groups", "Unaware of sex", "0 to 1: relationship")
    )
    assert ran.stdout.count(".tndpq checks.") == 2


def numbers(people):
    return people[["age"]].assign(sex=(people["sex"] == people["sex"].iloc[0]).astype(int))


@pytest.mark.parametrize("model", [RandomForestClassifier(3), GradientBoostingClassifier(n_estimators=3)])
def test_a_skops_file_of_trees_is_read_unless_a_node_points_outside(model, people, saved):
    rows = numbers(people)
    model.set_params(random_state=0).fit(rows, rows["sex"])
    roles = {"target": "hired", "protected": "sex"}
    assert tndpq.verify(rows, model=saved(skops.io.dumps(model)), **roles).verdict == "unfair"
    np.ravel(np.array(model.estimators_, dtype=object))[-1].tree_.children_left[0] = 10**6
    with pytest.raises(tndpq.TndpqError, match="point outside"):
        tndpq.verify(rows, model=saved(skops.io.dumps(model)), **roles)


def test_other_types_need_the_trust_that_the_error_spells_out(people, saved):
    rows = numbers(people)
    model = make_pipeline(FunctionTransformer(partial(np.multiply, 2)), LogisticRegression())
    path = saved(skops.io.dumps(model.fit(rows, rows["sex"])))
    with pytest.raises(tndpq.TndpqError, match="--trust") as refusal:
        tndpq.verify(rows, model=path, target="hired", protected="sex")
    trust = str(refusal.value).split("--trust ")[1]
    assert tndpq.verify(rows, model=path, trust=trust, target="hired", protected="sex").verdict == "unfair"
