"""XGBoost and LightGBM as Boosters and in their own files."""

import json
import sys

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import tndpq
from tests.models.translations import zoo
from tests.models.translations.zoo import assert_same, translated, why_opaque
from tndpq.models.loading.load import load_model

pytestmark = pytest.mark.filterwarnings("ignore")
FRAME, TARGETS = zoo.table(1)
TYPED, TWO = zoo.typed(FRAME), TARGETS["two"]
ROLES = ("--target", "hired", "--protected", "sex")
LGB = {"objective": "binary", "verbose": -1, "min_data_in_leaf": 3, "num_leaves": 6, "num_threads": 1}
LGB |= {"min_data_per_group": 2}


def booster(library, frame=TYPED, target=TWO, **settings):
    if library == "lightgbm":
        return lightgbm.train(LGB | settings, lightgbm.Dataset(frame, target), 3)
    matrix = xgboost.DMatrix(frame, target, enable_categorical=True)
    return xgboost.train({"objective": "binary:logistic", "max_depth": 3, **settings}, matrix, 3)


def own(model, frame):
    is_xgboost = isinstance(model, xgboost.Booster)
    return model.predict(xgboost.DMatrix(frame, enable_categorical=True) if is_xgboost else frame)


def saved(model, folder, suffix):
    model.save_model(path := folder / f"model.{suffix}")
    return path


@pytest.mark.parametrize(
    ("library", "suffix"), [("xgboost", "json"), ("xgboost", "ubj"), ("lightgbm", "txt")]
)
def test_a_file_is_its_booster_whatever_the_order_and_types_of_the_columns(library, suffix, tmp_path):
    # Categories in no sorted order, of digits, and of whole numbers that are not their codes.
    frame = TYPED.rename(columns={"debt": "net debt"}).assign(
        sex=pd.Categorical(FRAME["sex"].map({"f": "2", "m": "1"}), ["2", "1"]),
        age=pd.Categorical(FRAME["age"].astype(int)),
    )
    model = booster(library, frame)
    path = saved(model, tmp_path, suffix)
    assert translated(path).plains == translated(model).plains
    assert_same(translated(model), frame, own(model, frame))
    turned = frame[frame.columns[::-1]]
    turned.to_csv(tmp_path / "t.csv", index=False)
    turned.to_parquet(tmp_path / "t.parquet")
    read = pd.read_csv(tmp_path / "t.csv")
    assert load_model(path).ask(read).output[:, 1] == pytest.approx(own(model, frame), abs=1e-7)
    twins = [own(model, frame.assign(sex=pd.Categorical([sex] * len(frame), ["2", "1"]))) for sex in "12"]
    for data in (tmp_path / "t.csv", tmp_path / "t.parquet"):
        (finding,) = tndpq.verify(data, model=path, target="hired", protected="sex").findings
        assert finding.verdict == "unfair"
        assert finding.individuals["largest"] == pytest.approx(abs(twins[0] - twins[1]).max(), abs=1e-6)


def test_a_boosters_own_method_gets_its_columns_by_name():
    model = booster("lightgbm")
    assert load_model(model.predict).ask(FRAME[FRAME.columns[::-1]]).output == pytest.approx(
        own(model, TYPED)
    )


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
@pytest.mark.parametrize("target", ["three", "number"])
def test_boosters_of_many_classes_and_of_numbers(library, target):
    objectives = {"xgboost": ("multi:softmax", "reg:squarederror"), "lightgbm": ("multiclass", "regression")}
    settings = {"objective": objectives[library][target == "number"]} | (
        {"num_class": 3} if target == "three" else {}
    )
    model = booster(library, target=TARGETS[target], **settings)
    found, answers = translated(model), own(model, TYPED)
    if target == "number":
        assert_same(found, FRAME, answers)
    else:
        labels = answers if answers.ndim == 1 else answers.argmax(axis=1)
        assert len(found.plains) == 3 and (zoo.exact_outputs(found, FRAME).argmax(axis=1) == labels).all()


def test_each_stops_at_the_iteration_that_its_own_predict_does(tmp_path):
    worse = [(TYPED, 1 - TWO)]
    model = xgboost.XGBClassifier(**zoo.CAT, early_stopping_rounds=2).fit(
        TYPED, TWO, eval_set=worse, verbose=False
    )
    bare = model.get_booster()
    assert [len(translated(each).plain.trees) for each in (model, bare)] == [1, 3]
    assert translated(saved(model, tmp_path, "json")).plain == translated(model).plain
    assert translated(saved(bare, tmp_path, "ubj")).plain == translated(bare).plain
    assert_same(translated(bare), FRAME, own(bare, TYPED))
    stop, rows = [lightgbm.early_stopping(2, verbose=False)], lightgbm.Dataset(TYPED, TWO)
    model = lightgbm.train(
        LGB, rows, 9, [rows.create_valid(*worse[0])], callbacks=stop, keep_training_booster=True
    )
    assert model.num_trees() == 3 and len(translated(model).plain.trees) == 1
    assert_same(translated(model), FRAME, own(model, TYPED))


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_categories_given_as_codes_in_an_array(library):
    frame = TYPED.assign(sex=TYPED["sex"].cat.codes, job=TYPED["job"].cat.codes.replace(-1, np.nan))
    if library == "xgboost":
        model = xgboost.XGBClassifier(**zoo.CAT, feature_types=["c", "c", "q", "q"]).fit(
            frame.to_numpy(), TWO
        )
    else:
        model = lightgbm.LGBMClassifier(**zoo.LGB).fit(frame.to_numpy(), TWO, categorical_feature=[0, 1])
    found = translated(model, list(frame))
    assert "2" in found.plain.listed["job"]
    frame.loc[:5, "job"] = [-1, 99, 4, 3, 0, -7]
    assert_same(found, frame, model.predict_proba(frame.to_numpy())[:, 1])


def test_pruned_nodes_are_no_damage(tmp_path):
    numbers = FRAME[zoo.NUMBERS]
    model = booster("xgboost", numbers, tree_method="exact", gamma=2, max_depth=6)
    assert '"num_deleted":"0"' not in model.save_raw("json").decode()
    assert_same(translated(saved(model, tmp_path, "json")), numbers, own(model, numbers))


def test_lightgbm_splits_an_ordered_category_as_a_number():
    frame = TYPED.assign(job=TYPED["job"].cat.as_ordered())
    model = booster("lightgbm", frame)
    assert_same(translated(model), FRAME, own(model, frame))
    # Now either of two columns could be the ordered one. The rows tell which, and the model does not.
    frame = frame.assign(age=(frame["age"] > 40).astype(int))
    model = booster("lightgbm", frame)
    assert "which columns" in why_opaque(model)
    assert load_model(model).ask(FRAME.assign(age=frame["age"])).output[:, 1] == pytest.approx(
        own(model, frame)
    )


def test_a_list_of_categories_taken_for_the_wrong_column_is_caught_on_the_rows():
    codes = pd.DataFrame({"sex": TYPED["sex"].cat.codes, "age": pd.Categorical(FRAME["age"], ordered=True)})
    model = lightgbm.LGBMClassifier(**zoo.LGB).fit(codes, TWO, categorical_feature=["sex"])
    assert load_model(model).ask(codes).output == pytest.approx(model.predict_proba(codes))
    assert "differs" in why_opaque(model, rows=codes)


def test_categories_that_xgboost_has_lost_are_never_guessed():
    frame = TYPED.assign(job=TYPED["job"].cat.rename_categories({"vet": "vétérinaire"}))
    model = booster("xgboost", frame)
    assert "not ASCII" in why_opaque(model)
    assert load_model(model).ask(frame).output[:, 1] == pytest.approx(own(model, frame))
    older = json.loads(booster("xgboost").save_raw("json"))
    del older["learner"]["gradient_booster"]["model"]["cats"]
    with pytest.raises(tndpq.TndpqError, match="does not record the categories of `job`"):
        load_model(xgboost.Booster(model_file=bytearray(json.dumps(older).encode()))).ask(FRAME)


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (lambda: booster("lightgbm", FRAME[zoo.NUMBERS], linear_tree=True), "linear models in their leaves"),
        (lambda: booster("xgboost", objective="binary:hinge"), "objective `binary:hinge`"),
        (lambda: booster("xgboost", target=np.c_[TWO, TWO]), "several targets"),
        (
            lambda: booster("xgboost", FRAME[["age"]], np.c_[TWO, TWO], multi_strategy="multi_output_tree"),
            "several targets",
        ),
        (lambda: lightgbm.LGBMClassifier(**zoo.LGB, pred_early_stop=True).fit(TYPED, TWO), "pred_early_stop"),
    ],
)
def test_what_is_opaque(model, said):
    assert said in why_opaque(model())


@pytest.mark.parametrize("model", [xgboost.XGBClassifier(), lightgbm.LGBMClassifier()])
def test_one_that_is_not_fitted(model):
    with pytest.raises(tndpq.TndpqError, match="not fitted"):
        load_model(model)


def test_a_file_as_windows_or_an_editor_saves_it(tmp_path):
    for library, suffix in (("lightgbm", "txt"), ("xgboost", "json")):
        path = saved(model := booster(library), tmp_path, suffix)
        text = path.read_text() if suffix == "txt" else json.dumps(json.loads(path.read_text()), indent=1)
        for encoding, end in (("utf-8-sig", "\r\n"), ("utf-8", "\r"), ("utf-8", " \t\n"), ("utf-16", "\n")):
            path.write_bytes(text.replace("\n", end).encode(encoding))
            assert translated(path).plain == translated(model).plain


@pytest.mark.parametrize(
    ("suffix", "old", "new", "said"),
    [
        ("json", b'"left_children":[1,', b'"left_children":[0,', "cycle"),
        ("json", b'"left_children":[1,', b'"left_children":[900,', "point outside"),
        ("json", b'"left_children":[1,', b'"left_children":[', "differ in length"),
        ("json", b'"num_feature":"4","num_t', b'"num_feature":"1","num_t', "do not match"),
        ("json", b'"tree_info":[0', b'"tree_info":[5', "class that is not there"),
        ("json", b'"version"', None, "cannot be read"),
        ("json", b'"left_children":[1,', b'"left_children":[null,', "cannot be read"),
        ("json", b'"loss_changes":[', b'"loss_changes":[1.5,', "damaged, or is of a version"),
        ("json", b'"num_class"', b'"classes"', "num_class"),
        ("json", b"{", b"```json\n{", "text before the model"),
        ("txt", b"tree", b"# saved today\ntree", "text before the model"),
        ("txt", b"\nthreshold=", b"\nthreshold=1,", "cannot be read"),
        ("ubj", b"split_type", None, "ends too soon"),
        ("txt", b"left_child=", b"left_child=0 ", "differ in length"),
        ("txt", b"\nright_child=", b"\nright_child=0 0 0 0 0\nwas=", "cycle"),
        ("txt", b"\nsplit_feature=", b"\nsplit_feature=4 4 4 4 4\nwas=", "column which is not there"),
        ("txt", b"Tree=2", None, "no end"),
    ],
)
def test_a_damaged_file_is_refused(cli, tmp_path, suffix, old, new, said):
    path = saved(booster("lightgbm" if suffix == "txt" else "xgboost"), tmp_path, suffix)
    content = path.read_bytes()
    path.write_bytes(content[: content.index(old)] if new is None else content.replace(old, new, 1))
    FRAME.to_csv(tmp_path / "t.csv", index=False)
    ran = cli("verify", tmp_path / "t.csv", *ROLES, "--model", path)
    assert ran.status == 2 and said in " ".join(ran.err.split())
    assert "Error" not in ran.err and "Stack trace" not in ran.err


@pytest.mark.parametrize(("library", "suffix"), [("xgboost", "ubj"), ("lightgbm", "txt")])
def test_an_absent_library_is_named(library, suffix, tmp_path, monkeypatch):
    path = saved(booster(library), tmp_path, suffix)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(tndpq.TndpqError, match=f"pip install {library}"):
        load_model(path)
