"""Twins that are not twins: shared inputs that give the group away, and groups that go untried."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, KBinsDiscretizer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import tndpq

N = 600


def make_rows():
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "sex": rng.choice(["F", "M"], N),
            "race": rng.choice(["Asian", "Black", "White"], N),
            "age": rng.integers(18, 60, N),
            "income": rng.normal(50, 15, N).round(1),
        }
    )


ROWS = make_rows()
MALE, BLACK = ROWS["sex"] == "M", ROWS["race"] == "Black"
NOISE, CHANCE = np.random.default_rng(2).normal(size=N), np.random.default_rng(3).random(N)
CHILDREN, EXACT_AGE = np.random.default_rng(4).integers(0, 4, N), ROWS["age"] + CHANCE


def twins(data, model, protected="sex", **keywords):
    return tndpq.verify(data, model=model, target="t", protected=protected, twins_only=True, **keywords)


def verdict(result):
    return result.findings[0].verdict


def kinds(result):
    return {each["kind"] for each in result.findings[0].reservations}


def scaled(column):
    return (column - column.mean()) / column.std()


def linear(table, columns):
    model = make_pipeline(StandardScaler(), LogisticRegression())
    return model.fit(table[columns], scaled(table[columns]).sum(axis=1) + NOISE[: len(table)] > 0)


def as_function(model):
    return lambda frame: model.predict_proba(frame[model.feature_names_in_])


@pytest.mark.parametrize("opaque", [False, True])
@pytest.mark.parametrize("flaw", ["blank group", "blank code", "slips"])
def test_a_code_follows_in_spite_of_blanks_and_slips(audit, flaw, opaque):
    table, flawed = ROWS.assign(x7=scaled(MALE)), ROWS.index < (5 if flaw == "slips" else 60)
    model = DecisionTreeClassifier().fit(table[["income", "x7"]], MALE & (ROWS["income"] > 40))
    if flaw == "blank group":
        table["sex"] = table["sex"].mask(flawed)
    else:
        table["x7"] = table["x7"].mask(flawed, scaled(MALE)[::-1].min() if flaw == "slips" else np.nan)
    found = audit(table, as_function(model) if opaque else model, ["sex"], "t").findings[0]
    assert found.verdict == "unfair" and table["x7"][found.witness["row"] - 1] in set(scaled(MALE))
    own = pd.Series(model.predict(table[["income", "x7"]])).groupby(table["sex"].fillna("(empty)")).mean()
    assert {each["group"]["sex"]: each["rate"] for each in found.groups} == pytest.approx(own.to_dict())


GIVEAWAYS = {
    "product": ("sex", {"x7": MALE * CHILDREN}),
    "scaled product": ("sex", {"x7": scaled(MALE * ROWS["income"])}),
    "product with a code": ("sex", {"x7": scaled((1 + MALE) * ROWS["income"])}),
    "common value": ("sex", {"x7": np.where(~MALE & (CHANCE < 0.2), 9, CHILDREN)}),
    "noisy code": ("sex", {"x7": MALE + NOISE / 50}),
    "code of two": ("sex", {"x7": 3 * MALE + ROWS["race"].factorize()[0]}),
    "joint code": ("sex,race", {"x7": (MALE ^ BLACK) * 1}),
    "either but not both": ("sex", {"x7": (MALE ^ (CHANCE < 0.5)) * 1, "x8": (CHANCE < 0.5) * 1}),
    "remainder": ("sex", {"x7": (MALE + CHILDREN) % 4, "x8": CHILDREN}),
    "parity of three": (
        "sex",
        {"x7": (MALE + CHILDREN + (NOISE > 0)) % 2, "x8": CHILDREN, "x9": (NOISE > 0) * 1},
    ),
    "product with a flag": ("age", {"x7": ROWS["age"] * (CHANCE < 0.3)}),
    "other dummies": (
        "g",
        {"g": ROWS["race"] == "White", "x7": BLACK * 1, "x8": (ROWS["race"] == "Asian") * 1},
    ),
    "band": ("g", {"g": np.where(ROWS["age"] > 45, "older", "younger"), "x7": ROWS["age"]}),
    "band of a sum": ("g", {"g": ROWS["income"] + 15 * NOISE > 50, "x7": NOISE}),
    "logarithm": ("g", {"g": EXACT_AGE, "x7": np.log(EXACT_AGE)}),
    "threshold": ("g", {"g": EXACT_AGE, "x7": (EXACT_AGE > 40) * 1}),
    "product with an amount": ("age", {"x7": scaled(ROWS["age"] * ROWS["income"])}),
    "ratio": ("age", {"x7": ROWS["income"] / ROWS["age"]}),
    "birth year": ("age", {"x7": 2020 - ROWS["age"] - (CHANCE < 0.5)}),
    "two years": ("age", {"x7": 1990 + 10 * CHILDREN - ROWS["age"], "x8": 1990 + 10 * CHILDREN}),
}


@pytest.mark.parametrize("name", GIVEAWAYS)
def test_an_input_that_gives_the_group_away(name):
    protected, columns = GIVEAWAYS[name]
    table, inputs = ROWS.assign(**columns)[:300], [each for each in columns if each != "g"]
    model = linear(table, ["income", *inputs])
    result = twins(table, model, protected)
    assert (verdict(result), kinds(result)) == ("undecided", {"gives-group-away"})
    given = [each for each in table if f"`{each}`" in result.findings[0].reservations[0]["advice"]]
    assert verdict(twins(table, model, protected, given=given)) == "fair"


def test_a_product_with_a_column_that_is_no_input():
    table = ROWS.assign(income=ROWS["income"] + ROWS["age"] / 4, tenure=(ROWS["age"] - 18) * CHANCE)
    table = table.assign(x7=table["age"] * table["income"], age_at_hire=table["age"] - table["tenure"])
    assert kinds(twins(table, linear(table, ["x7"]), "age")) == {"gives-group-away"}
    assert verdict(twins(table, linear(table, ["income", "tenure"]), "age")) == "fair"


def test_a_product_of_centred_columns():
    table = ROWS.assign(x7=scaled(ROWS["age"]) * scaled(ROWS["income"]))
    table["sex_x_income"] = (2 * MALE - 1) * scaled(ROWS["income"])
    assert kinds(twins(table, linear(table, ["x7"]), "age")) == {"gives-group-away"}
    assert kinds(twins(table, linear(table, ["sex_x_income"]))) == {"gives-group-away"}
    assert verdict(twins(table, linear(table, ["income"]), "sex,age")) == "fair"


def test_a_code_that_trees_know_and_the_table_lacks():
    every = ROWS.assign(code=np.where(CHANCE < 0.3, 2, MALE))
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    tree.fit(every[["code", "income"]], (every["income"] > 40) & (every["code"] < 2))
    table = every[every["code"] < 2]
    assert verdict(twins(table, tree, "code", tolerance=0.2)) == "unfair"
    asked = {"model": as_function(tree), "inputs": "code,income"}
    assert "coded as code 2" in twins(table, **asked).headline
    assert verdict(twins(table, **asked, values="sex = F, M")) == "fair"

    def sloped(frame):
        return 0.3 + 0.03 * frame["code"].astype(int) + 0.2 * (frame["income"] > 50)

    for protected in ("code", "sex"):
        assert verdict(twins(table, sloped, protected, inputs="code,income", tolerance=0.05)) == "fair"


@pytest.mark.parametrize("opaque", [False, True])
def test_many_values_that_the_model_is_not_handed(monkeypatch, tmp_path, opaque):
    monkeypatch.setattr("tndpq.limits.CELLS", 20_000)
    table, model, proof = ROWS.assign(age=EXACT_AGE), linear(ROWS, ["income"]), tmp_path / "run.tndpq"
    model = as_function(model) if opaque else model
    result = tndpq.verify(table, model=model, inputs="income", target="t", protected="age", certificate=proof)
    assert result.verdict == "fair" and "3 of its 600 values" in " ".join(str(result).split())
    assert tndpq.check(proof, model=model, expect="fair").ok
    with pytest.raises(tndpq.TndpqError, match="limit"):
        twins(table, linear(table, ["income", "age"]), "age")


def test_a_reservation_leaves_the_question_open(audit, tmp_path):
    table = ROWS.assign(x7=MALE * CHILDREN)[:150]
    model = linear(table, ["income", "x7"])
    for each in (model, as_function(model)):
        result = audit(table, each, ["sex"], "t")
        assert "`x7` has common values" in result.findings[0].summary
        assert "\nopen fair sex" in (tmp_path / "audit.tndpq").read_text()


@pytest.mark.parametrize(
    ("protected", "column"),
    [
        ("sex", (MALE ^ (CHANCE < 0.12)) * 1),
        ("sex", 165 + 14 * MALE + 7 * NOISE),
        ("race", np.where(CHANCE < 0.7, ROWS["race"].factorize()[0], CHILDREN)),
        ("age", (ROWS["age"] - 18) * (0.7 + 0.3 * CHANCE) + 2 * NOISE),
        ("sex", np.arange(N)),
    ],
)
def test_a_proxy_that_is_only_correlated_blocks_nothing(protected, column):
    table = ROWS.assign(x7=column, age_of_car=CHILDREN)
    assert verdict(twins(table, linear(table, ["income", "x7", "age_of_car"]), protected)) == "fair"


def test_an_input_that_is_not_read_blocks_nothing():
    table = ROWS.assign(x7=MALE * CHILDREN, note=[f"a long note, number {n}" for n in range(N)])
    table = table.sort_values("sex").assign(id=np.arange(N) * 10**16 + 10**18)
    stump = DecisionTreeClassifier(max_depth=1).fit(table[["income", "x7", "id"]], table["income"] > 50)
    for model in (stump, lambda frame: frame["income"] > 50):
        assert verdict(twins(table, model)) == "fair"


def test_a_name_freezes_no_input():
    table = ROWS.assign(sex=MALE * 1, sex_verified=(CHANCE < 0.5) * 1)
    columns = ["income", "sex", "sex_verified"]
    model = DecisionTreeClassifier().fit(
        table[columns], (table["sex_verified"] & MALE) | (table["income"] > 60)
    )
    assert verdict(twins(table.assign(sex_verified=0), model)) == "unfair"


def test_free_text_and_dates():
    table = ROWS.assign(cv=[f"worked for {n} days in all" for n in range(N)])
    model = make_pipeline(make_column_transformer((CountVectorizer(), "cv")), LogisticRegression())
    result = twins(table, model.fit(table[["cv"]], NOISE > 0))
    assert verdict(result) == "undecided" and "free text" in result.findings[0].summary
    born = pd.Timestamp("2020-01-01") - pd.to_timedelta(EXACT_AGE * 365, "D")
    for column in (born, born.dt.strftime("%m/%d/%Y")):
        table = ROWS.assign(x7=column)[:200]
        assert kinds(twins(table, lambda f: pd.to_datetime(f["x7"]).dt.year > 1980, "age")) == {
            "gives-group-away"
        }


def by_race(*before, columns=("race",), **options):
    encode = make_column_transformer((OneHotEncoder(**options), list(columns)), remainder="passthrough")
    return make_pipeline(*before, encode, DecisionTreeClassifier(max_depth=3, random_state=0))


INPUTS, HIRED = ROWS[["race", "income"]], (ROWS["income"] - 25 * BLACK > 42) * 1


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize(
    "wrap", ["none", "calibrated", "vote", "array", "closure", "onnx", "dummies", "lookup"]
)
def test_a_group_that_the_model_knows_and_the_table_lacks(audit, tmp_path, wrap, tolerance):
    model = by_race(handle_unknown="ignore").fit(INPUTS, HIRED)
    if wrap == "onnx":
        graph = to_onnx(model, INPUTS.astype({"income": "float32"}))
        (model := tmp_path / "m.onnx").write_bytes(graph.SerializeToString())
    tree = DecisionTreeClassifier().fit(pd.get_dummies(INPUTS), HIRED)
    model = {
        "calibrated": lambda: CalibratedClassifierCV(model, cv=2).fit(INPUTS, HIRED),
        "vote": lambda: VotingClassifier([("one", model)], voting="soft").fit(INPUTS, HIRED),
        "array": lambda: by_race(FunctionTransformer(np.asarray), columns=[0]).fit(INPUTS, HIRED),
        "closure": lambda inner=model: as_function(inner),
        "dummies": lambda: (
            lambda f: tree.predict(pd.get_dummies(f).reindex(columns=tree.feature_names_in_, fill_value=0))
        ),
        "lookup": lambda: (
            lambda f: f["race"].map({"Asian": 0, "White": 0, "Black": 0.5}) + f["income"] / 1000
        ),
    }.get(wrap, lambda: model)()
    result = audit(INPUTS[~BLACK][:100], model, ["race"], "t", tolerance=tolerance)
    assert verdict(result) == ("undecided" if wrap == "dummies" else "unfair") and "Black" in result.text(
        verbose=True
    )
    if wrap != "dummies":
        assert (
            verdict(twins(INPUTS[:150], model, "race", where="race != Black", tolerance=tolerance)) == "fair"
        )


def test_codes_amounts_and_blanks_that_no_row_has():
    def scored(name, shift):
        return lambda frame: frame["income"] / 1000 + shift(frame[name])

    table = ROWS.assign(race=ROWS["race"].factorize()[0])[:100]
    coded = scored("race", lambda race: race.map({0: 0, 1: 0.01, 2: 0, 7: 0.5}))
    assert verdict(twins(table, coded, "race", tolerance=0.1)) == "unfair"
    assert verdict(twins(table, coded, "race", tolerance=0.1, values="race = 0, 1, 2")) == "fair"
    assert verdict(twins(table, scored("age", lambda age: (age > 75) / 2), "age")) == "unfair"
    assert verdict(twins(table, scored("age", lambda age: age.isna() / 2), "age")) == "unfair"
    result = twins(table, scored("sex", lambda sex: sex.isin(["F", "M"]) / 2))
    assert verdict(result) == "fair" and "leaves out a missing sex" in result.headline


OTHER_WORDS = [f"word {number}" for number in range(300)]


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: rows,
        lambda rows: rows.astype({"race": pd.CategoricalDtype(["Asian", "White", *OTHER_WORDS])}),
        lambda rows: pl.from_pandas(rows).cast({"race": pl.Categorical, "note": pl.Categorical}),
    ],
    ids=["text", "many categories", "categories that columns share"],
)
@pytest.mark.parametrize("other_words", [[], OTHER_WORDS], ids=["few words", "many words"])
def test_other_words_hide_no_group_that_the_code_names(convert, other_words):
    rows = ROWS.assign(note=np.resize(OTHER_WORDS, N))[~BLACK]

    def model(frame):
        assert set(other_words).isdisjoint(frame.columns)  # This puts them among the model's words.
        cutoffs = [
            60 if race == "Black" else 40 if race == "White" or race == "Asian" else 50
            for race in frame["race"].to_list()
        ]
        return np.array(frame["income"].to_list()) > cutoffs

    assert verdict(twins(convert(rows), model, "race", inputs=["race", "income"])) == "unfair"


def test_a_code_between_the_rows_own():
    coded = INPUTS.assign(race=INPUTS["race"].factorize(sort=True)[0])
    model = CalibratedClassifierCV(DecisionTreeClassifier(max_depth=3), cv=2).fit(coded, HIRED)
    assert verdict(twins(coded[~BLACK][:100], model, "race", tolerance=0.1)) == "unfair"


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_category_of_a_wrapped_booster(library):
    module, typed = pytest.importorskip(library), {"race": "category"}
    if library == "xgboost":
        pytest.importorskip(library, "3.1")
        booster = module.XGBClassifier(n_estimators=3, enable_categorical=True, n_jobs=1)
    else:
        booster = module.LGBMClassifier(n_estimators=3, verbose=-1, n_jobs=1)
    model = CalibratedClassifierCV(booster, cv=2).fit(INPUTS.astype(typed), ~BLACK)
    assert verdict(twins(INPUTS[~BLACK][:50].astype(typed), model, "race")) == "unfair"


def test_whole_groups_do_not_pass_on_values_that_the_model_does_not_know():
    table = ROWS.assign(job=np.where(MALE ^ (CHANCE < 0.2), "Pilot", "Cook"))
    model = by_race(columns=["job"], handle_unknown="ignore")
    model.fit(table[["job", "income"]], (table["job"] == "Pilot") ^ (table["income"] > 50))
    result = tndpq.verify(
        table.assign(job=table["job"].str.lower()), model=model, target="t", protected="sex"
    )
    assert (verdict(result), result.verdict) == ("fair", "undecided") and "Spell and code" in result.headline


def test_a_reference_level_that_no_row_has():
    table = pd.get_dummies(INPUTS, drop_first=True).assign(race=ROWS["race"]).query("race != 'Asian'")

    def model(frame):
        return (frame["race_Black"] | frame["race_White"]) & (frame["income"] > 50)

    assert kinds(twins(table, model, "race")) == {"untried-values"}
    assert verdict(twins(table, model, "race", values="race = Black, White")) == "fair"


@pytest.mark.parametrize("codes", [False, True])
@pytest.mark.parametrize(
    "encode",
    [
        lambda frame: pd.get_dummies(frame, columns=["race"]),
        lambda frame: pd.get_dummies(frame.astype({"race": str}).select_dtypes(exclude="float")),
        lambda frame: pd.get_dummies(frame.apply(lambda row: f"race_{row.race}", axis=1)),
    ],
)
def test_a_function_that_knows_no_protected_value(encode, codes):
    def model(frame):
        unseen = [f"race_{n}" for n in range(900, 903)]
        return encode(frame).reindex(columns=unseen, fill_value=0).sum(axis=1) + (frame["income"] > 50)

    table = INPUTS.assign(race=INPUTS["race"].factorize()[0])[:12] if codes else INPUTS[:12]
    result = twins(table, model, "race")
    assert verdict(result) == "undecided" and kinds(result) <= {"treated-as-nonsense", "unknown-values"}


@pytest.mark.parametrize(
    ("convert", "model"),
    [
        (pd.DataFrame, lambda f: f.income > 50),
        (pd.DataFrame, lambda f: f.copy().assign(high=f["income"] > 50)["high"]),
        (pd.DataFrame, lambda f: f.drop(columns=["sex", "race"]).sum(axis=1) > 90),
        (pd.DataFrame, lambda f: f.select_dtypes("number").sum(axis=1) > 90),
        (pd.DataFrame, lambda f: f.apply(lambda row: row["income"] > 50, axis=1)),
        (pl.from_pandas, lambda f: f.select(["income"]).to_series() > 50),
        (pa.Table.from_pandas, lambda f: np.asarray(f["income"]) > 50),
    ],
)
def test_a_function_that_never_looks_at_the_protected_column(convert, model):
    assert verdict(twins(convert(ROWS[:40]), model)) == "fair"


def test_a_wrapper_whose_pipeline_drops_the_protected_column():
    blind = make_pipeline(make_column_transformer((StandardScaler(), ["income"])), LogisticRegression())
    assert verdict(twins(ROWS[:100], CalibratedClassifierCV(blind, cv=2).fit(ROWS, HIRED))) == "fair"


@pytest.mark.filterwarnings("ignore")
def test_a_binned_number_is_not_unknown():
    encode = make_column_transformer((KBinsDiscretizer(4), ["age"]), (OneHotEncoder(), ["sex"]))
    model = make_pipeline(encode, LogisticRegression()).fit(ROWS, ROWS["age"] + 8 * NOISE > 40)
    for tolerance, expected in ((0, "unfair"), (0.5, "fair")):
        result = twins(ROWS[:100], model, tolerance=tolerance)
        assert verdict(result) == expected and not result.to_dict()["model"]["unknown"]


def test_no_pass_that_could_not_have_failed(audit):
    table = ROWS.assign(sex=MALE * 1)[["sex", "income"]][:50]
    leaf = DecisionTreeClassifier(min_samples_split=99).fit(table, HIRED[:50])
    tree = DecisionTreeClassifier().fit(table, MALE[:50])
    for data, model, tolerance in (
        (table, leaf, 0),
        (None, leaf, 0),
        (table, lambda frame: np.full(len(frame), 0.3), 0),
        (table, lambda frame: np.ones(len(frame), int), 0),
        (table, tree, 1),
        (None, tree, 1),
        (table, as_function(tree), 1),
    ):
        result = audit(data, model, ["sex"], "t", tolerance=tolerance, values="sex = 0, 1")
        assert (verdict(result), kinds(result)) == ("undecided", {"vacuous"})
