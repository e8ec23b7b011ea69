import sys
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import tndpq
from tndpq.models.asking import queries as model_queries

FAIR, UNFAIR = ["fair"] * 3, ["unfair"] * 3
BY_SEX = ["unfair", "fair", "unfair"]


def male(frame):
    return np.asarray(frame["sex"]) == "Male"


def known_male(frame):
    """It refuses any other text, and so is seen to know these."""
    return np.array([{"Male": True, "Female": False}[cell] for cell in frame["sex"]])


@pytest.mark.parametrize("seed", range(12))
def test_findings_agree_with_brute_force(audit, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.integers(0, k, 14) for name, k in (("sex", 2), ("race", 3), ("x", 4))})
    frame["n"] = rng.integers(1, 5, 14)
    lookup = np.broadcast_to(
        rng.choice([0.2, 0.45, 0.7], (1 + seed % 2, 1 + seed % 3 // 2 * 2, 4)), (2, 3, 4)
    )
    tolerance = [0, 0.3][seed // 6]
    result = audit(
        frame, lambda f: lookup[f.sex, f.race, f.x], weight="n", inputs="sex,race,x", tolerance=tolerance
    )
    sexes, races = frame.sex.unique(), frame.race.unique()
    assert result.rows == frame.n.sum()
    for finding in result.findings:

        def twins(sex, race, x, part=finding.protected):
            varied = product(sexes if "sex" in part else [sex], races if "race" in part else [race])
            return np.array([lookup[*group, x] for group in varied])

        widest = max(np.ptp(twins(*row)) for row in product(sexes, races, frame.x))
        assert finding.verdict == ("unfair" if widest > tolerance else "fair")
        rows = [(twins(*row[:3]), lookup[row[:3]], row[3]) for row in frame.itertuples(index=False)]
        changed = sum(n for others, own, n in rows if (others != own).any())
        flipped = sum(n for others, own, n in rows if ((others > 0.5) != (own > 0.5)).any())
        assert finding.individuals["changed"] == pytest.approx(changed / result.rows)
        assert finding.individuals["flipped"] == pytest.approx(flipped / result.rows)


def test_the_witness_is_a_real_row_and_its_twin(audit, people, fit, monkeypatch):
    monkeypatch.setattr(model_queries, "BATCH", 50)
    model = fit(people, ["sex", "race", "job"])
    finding = audit(people, model).findings[0]
    assert (finding.rule, finding.given) == ("witness", ["job", "age", "hours-worked", "race"])
    witness = finding.witness
    person = people.iloc[[witness["row"] - 1]]
    assert witness["stratum"]["age"] == str(person["age"].item())
    for side in (witness["higher"], witness["lower"]):
        twin = person.assign(**side["group"])[model.feature_names_in_]
        assert side["rate"] == pytest.approx(model.predict_proba(twin)[0, 1], abs=1e-11)
        assert side["real"] == (side["group"]["sex"] == person["sex"].item())
    gaps = [model.predict_proba(people.assign(sex=sex))[:, 1] for sex in ("Male", "Female")]
    assert witness["gap"] == pytest.approx(abs(gaps[0] - gaps[1]).max())


def test_an_unaware_model_is_fair_and_its_proxies_are_named(audit, people, fit):
    people["job"] = np.where(male(people) ^ (people.index < 12), "pilot", "cook")
    result = audit(people, fit(people, ["job"]))
    found = result.to_dict()
    assert result.verdicts == FAIR and {each.rule for each in result.findings} == {"splits"}
    assert all(each["unaware"] for each in found["unawareness"])
    assert (found["proxies"][0]["input"], found["proxies"][0]["association"]) == (
        "job",
        pytest.approx(0.8, abs=0.03),
    )
    assert result.headline.startswith("Fair between twins for every input:")


def test_handed_is_not_read(audit, people, fit):
    dropping = audit(people, fit(people, ["job"], handed=list(people.columns[:5])))
    assert dropping.verdicts == FAIR and "drops it unread" in dropping.text(verbose=True)
    function = audit(people, lambda frame: frame["age"] > 40)
    assert function.verdicts == FAIR and "Not shown to be unaware of sex" in function.text(verbose=True)
    assert any("every column but the target" in note for note in function.notes)
    assert "hired" not in function.to_dict()["inputs"]


@pytest.mark.parametrize("last", [LinearSVC(), RandomForestClassifier(10, random_state=0, n_jobs=2)])
def test_other_classifiers(audit, people, fit, last):
    assert audit(people, fit(people, ["sex", "job"], last=last)).verdicts == BY_SEX


def test_many_classes_and_regressors(audit, people, fit):
    assert audit(people, fit(people, ["sex"], y="job"), target="guess").verdicts == BY_SEX
    model = fit(people, ["sex"], ["age"], LinearRegression(), "hours-worked")
    result = audit(people, model, target="hours")
    assert result.verdicts == BY_SEX
    assert result.findings[0].individuals["largest"] == pytest.approx(np.ptp(model[-1].coef_[:2]))
    with pytest.raises(tndpq.TndpqError, match="bounds probabilities"):
        audit(people, model, tolerance=0.1)


def test_a_nameless_model_takes_its_order_from_inputs(audit, people):
    people["sex"] = male(people).astype(int)
    model = LogisticRegression().fit(people[["age", "sex"]].to_numpy(), people["hired"])
    assert audit(people, model, inputs="age,sex").verdicts == BY_SEX
    with pytest.raises(tndpq.TndpqError, match="does not name its 2 columns"):
        audit(people, model)
    with pytest.raises(tndpq.TndpqError, match="takes 2 columns"):
        audit(people, model, inputs="age")


@pytest.mark.parametrize(
    ("base", "step", "kind", "verdicts"),
    [
        (0.3000000000005, 1e-15, float, FAIR),  # On the edge between two roundings.
        (0.5 - 1e-13, 2e-13, float, FAIR),
        (0.3, 1e-8, float, BY_SEX),
        (0.3, 1e-7, np.float32, FAIR),
        (0.3, 1e-5, np.float32, BY_SEX),
        (50_000.5, 1e-9, float, FAIR),
        (50_000.5, 0.01, float, BY_SEX),
        (1e15, 1, float, BY_SEX),
    ],
)
def test_noise(audit, people, base, step, kind, verdicts):
    def model(frame):
        return (np.where(frame["age"] > 30, base, base / 2) + step * known_male(frame)).astype(kind)

    assert audit(people, model).verdicts == verdicts


def test_tolerance_and_gerrymandering(audit, people):
    people = people[people["race"] != "c"]

    def model(frame):
        return 0.4 + 0.05 * male(frame) + 0.05 * (frame["race"] == "a")

    result = audit(people, model, tolerance=0.05)
    assert result.verdicts == ["fair", "fair", "unfair"] and result.findings[2].gerrymandered
    assert "Not unaware of sex" in result.text(verbose=True)


class Thresholded:
    def __init__(self, chance, decide):
        self.chance, self.predict = chance, decide

    def predict_proba(self, frame):
        return np.column_stack([1 - self.chance(frame), self.chance(frame)])


@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_a_threshold_for_each_group_is_unfair(audit, people, tolerance):
    model = Thresholded(lambda f: f["age"] / 100, lambda f: f["age"] > np.where(male(f), 30, 50))
    result = audit(people, model, tolerance=tolerance)
    assert result.verdicts == BY_SEX
    assert result.findings[0].individuals["flipped"] == pytest.approx(people["age"].between(31, 50).mean())


def test_a_label_tipped_by_noise_is_undecided(audit, people):
    def chance(frame):
        return (frame["age"] > 30) / 2 + 1e-15 * known_male(frame)

    model = Thresholded(chance, lambda f: chance(f) > 0.5)
    assert audit(people, model).verdicts == ["undecided", "fair", "undecided"]


def test_combinations_that_no_row_has_are_tried(audit):
    frame = pd.DataFrame({"sex": ["Male", "Female"], "race": ["a", "b"], "x": [1, 2]})
    result = audit(frame, lambda f: male(f) & (f["race"] == "b") & (f["x"] == 1))
    assert result.verdicts == UNFAIR
    assert result.findings[0].witness["row"] is None and "neither in the table" in result.text(verbose=True)


@pytest.mark.parametrize(
    ("one", "other"),
    [("a", "A"), ("a", "a "), ("", None), (None, np.nan), (1, "1"), (1, True), (0.0, -0.0), ("(empty)", "")],
)
def test_merged_values_are_never_averaged(audit, one, other):
    x = pd.Series([one, other] * 2, dtype=object)
    frame = pd.DataFrame({"sex": ["Male", "Male", "Female", "Female"], "x": x})

    def cancelling(f):
        return np.array([repr(cell) == repr(one) for cell in f["x"]]) ^ male(f)

    assert audit(frame, cancelling, ["sex"]).findings[0].individuals["changed"] == 1
    assert audit(frame, lambda f: [repr(cell) == repr(one) for cell in f["x"]], ["sex"]).verdict == "fair"


def test_spellings_of_a_protected_value(audit):
    frame = pd.DataFrame({"sex": ["Male", "male", "Female", None], "x": 1})
    assert audit(frame, lambda f: f["sex"] == "male", ["sex"]).verdict == "unfair"
    assert audit(frame, lambda f: f["sex"].isna(), ["sex"]).verdict == "unfair"
    assert audit(frame.iloc[[0, 1, 3]], lambda f: f["x"], ["sex"]).verdict == "undecided"


def test_labels_that_differ_only_in_case(audit, people):
    assert audit(people, lambda f: np.where(male(f), "Yes", "yes")).verdicts == BY_SEX


def test_a_model_fitted_on_padded_text(audit, people, fit, tmp_path):
    people["sex"] = " " + people["sex"]
    people.to_csv(path := tmp_path / "padded.csv", index=False)
    assert audit(path, fit(people, ["sex", "job"])).verdicts == BY_SEX
    assert audit(path, lambda f: f["sex"] == " Male").verdicts == BY_SEX
    assert audit(path, lambda f: f["sex"].map({" Male": 1, " Female": 0})).verdicts == BY_SEX
    assert audit(path, male).verdicts == BY_SEX
    with pytest.raises(tndpq.TndpqError, match="NaN"):  # As written, this one would look fair.
        audit(path, lambda f: np.where(male(f), np.nan, 1))


def test_categories_that_the_model_would_ignore(audit, people, fit):
    model = fit(people, ["sex", "job"])
    result = audit(people.assign(sex=people["sex"].str.lower()), model)
    assert result.verdicts == BY_SEX and "does not know sex 'female' and 'male'" in result.headline
    assert audit(people.assign(sex=people["sex"].str[0]), model).verdicts == result.verdicts


def test_ways_to_select_columns(audit, people):
    steps = [(OneHotEncoder(), [2]), ("passthrough", make_column_selector("age")), ("passthrough", [])]
    for remainder, columns in (("drop", 5), ("passthrough", 4)):
        frame = people.assign(sex=male(people).astype(int), race=people["race"].map(ord)).iloc[:, :columns]
        model = make_pipeline(make_column_transformer(*steps, remainder=remainder), LogisticRegression())
        found = audit(frame, model.fit(frame, people["hired"])).to_dict()
        assert found["verdict"] == ("fair" if remainder == "drop" else "unfair")
        assert [each["unaware"] for each in found["unawareness"]] == [remainder == "drop"] * 2


def test_rows_where_and_weight(audit, people):
    people["n"] = np.arange(len(people)) % 4 / 2
    people.loc[::2, "hired"] = None
    result = audit(
        people, lambda f: (known_male(f) & (f["age"] < 30)) | (f["age"] > 50), where="age >= 30", weight="n"
    )
    assert result.verdicts == FAIR and result.rows == people["n"][people["age"] >= 30].sum()
    assert audit(people, male, where="sex = Male").verdicts[0] == "undecided"
    assert audit(people, lambda f: f["age"], values="sex = Male, Female, X").verdicts[0] == "fair"
    assert audit(people, known_male, where="sex = Male", values="sex = Male, X").verdicts[0] == "undecided"


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_lets(audit, people, convert):
    lets = ["man = sex = Male", "young_man = man = true and age < 30", "band = bins age at 40"]
    result = audit(convert(people), lambda f: f["young_man"], let=lets, inputs="young_man")
    assert result.verdicts == BY_SEX
    assert result.findings[0].individuals["changed"] == pytest.approx((people["age"] < 30).mean())
    assert (
        audit(convert(people), lambda f: f["band"] == "<40", ["band"], let=lets, inputs="band").verdict
        == "unfair"
    )
    assert audit(convert(people), lambda f: f["band"], ["age"], let=lets, inputs="band").verdict == "unfair"
    with pytest.raises(tndpq.TndpqError, match="--protected age"):
        audit(convert(people), lambda f: f["age"], ["band"], let=lets)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_function_gets_the_frame_that_was_passed(audit, people, convert):
    people = people.astype({"race": "category", "age": "Int16", "hours-worked": "float32"})
    people.loc[3, "age"] = None
    data = convert(people.drop(columns="hired"))

    def model(frame):
        assert type(frame) is type(data)
        assert (
            list(frame.dtypes) == list(data.dtypes)
            if hasattr(data, "dtypes")
            else frame.schema == data.schema
        )
        return male(frame)

    assert audit(data, model, confirm=False).verdicts == BY_SEX


def test_every_source_gives_the_same_findings(audit, people, fit, tmp_path):
    model = fit(people, ["sex", "race", "job"])
    people.to_csv(tmp_path / "t.csv", index=False)
    people.to_parquet(tmp_path / "t.parquet")
    sources = [people.set_index("race"), pl.from_pandas(people).lazy(), pa.Table.from_pandas(people)]
    found = [
        [(each.cells, each.individuals) for each in audit(data, model).findings]
        for data in (people, *sources, tmp_path / "t.csv", tmp_path / "t.parquet")
    ]
    assert all(each == found[0] for each in found)
    assert audit(people, model.predict_proba).findings[0].witness["value"] == "yes"


def test_given_and_graph_are_not_ignored(audit, people, fit):
    import networkx

    graph = networkx.DiGraph([("sex", "job"), ("race", "hired"), ("age", "hours-worked")])
    result = audit(people, fit(people, ["job"]), ["sex"], given="race", graph=graph, alpha=0.01)
    assert result.verdict == "fair" and "race" in result.findings[0].given
    assert [each["path"] for each in result.to_dict()["proxies"]] == ["sex -> job -> hired"]
    assert all(word in " ".join(result.notes) for word in ("--given", "graph only serves", "--alpha"))
    assert list(result.to_frame("pandas")["changed"]) == [0]


def fail(frame):
    raise KeyError("salary")


@pytest.mark.parametrize(
    ("model", "keywords", "said"),
    [
        (fail, {}, "failed with KeyError"),
        (LogisticRegression(), {}, "not fitted"),
        (LogisticRegression, {}, "is a class"),
        (3, {}, "not a model"),
        (lambda f: [1], {}, r"shape \(1,\)"),
        (lambda f: None, {}, "no array"),
        (lambda f: np.where(male(f), np.nan, 1), {}, "NaN"),
        (lambda f: [{}] * len(f), {}, "collection"),
        (lambda f: np.ones((len(f), 3)), {}, "not probabilities"),
        (lambda f: np.random.default_rng().random(len(f)), {}, "not deterministic"),
        (lambda f: np.random.default_rng(1).random(len(f)) < 0.5, {}, "not deterministic"),
        (lambda f: f["age"] - f.groupby("sex")["age"].transform("mean"), {}, "not deterministic"),
        (male, {"every_subset": True}, "--every-subset"),
        (male, {"probability": "hired: yes = age"}, "--probability"),
        (male, {"inputs": "sex,agee"}, "did you mean `age`"),
    ],
)
def test_refusals(audit, people, model, keywords, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        audit(people, model, **keywords)


def test_inputs_must_be_the_models_own(audit, people, fit):
    model = fit(people, ["sex", "job"])
    with pytest.raises(tndpq.TndpqError, match="reads `job`"):
        audit(people.drop(columns="job"), model)
    with pytest.raises(tndpq.TndpqError, match="says that it takes"):
        audit(people, model, inputs="job,age,hours-worked")
    with pytest.raises(tndpq.TndpqError, match="new name"):
        audit(people, model, target="job")
    assert audit(people, model, inputs="age,job,hours-worked,sex").verdicts == BY_SEX


def test_a_guard_that_lacks_scikit_learn_names_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    chance, man = np.random.default_rng(0), np.arange(2000) % 2
    frame = pd.DataFrame({"g": np.array(["f", "m"])[man], "a": chance.normal(1.5 * man)})
    frame["b"] = chance.normal(size=2000)
    with pytest.raises(tndpq.TndpqError, match="pip install"):
        tndpq.verify(frame, model=lambda rows: rows.a + rows.b > 0, inputs="a,b", target="t", protected="g")
